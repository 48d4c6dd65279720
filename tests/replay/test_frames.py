"""Whether a line shows a new value as the recorded line showed the old one."""

import random
import re

import pytest
from batches.registry import LOOK_ALIKES, STEMS

from webuncertainty.core.pages.observation import Line
from webuncertainty.core.replay.frames import frame_of
from webuncertainty.core.writes.replies import seconds_to_wait

LINES = ("{}", "## {}", "Results for “{}”", "| 4 | {} | Lab |", "{} – Bolt", "Bug #21 (New): {}", "Part {} was found")


def fits(recorded, old, new, shown, role=""):
    return bool(re.fullmatch(frame_of(Line(recorded, role=role), {old: new}), shown))


def test_a_line_fits_with_the_new_value_and_with_no_look_alike():
    draw = random.Random(0)
    for _ in range(1500):
        stem, line = STEMS[draw.choice(list(STEMS))], draw.choice(LINES)
        old, new = stem(draw), stem(draw)
        alike = draw.choice(LOOK_ALIKES).format(new)
        assert fits(line.format(old), old, new, line.format(new)), (line, old, new)
        assert not fits(line.format(old), old, new, line.format(alike)), (line, old, alike)


@pytest.mark.parametrize(
    ("recorded", "shown", "role", "same"),
    [
        ("Bug #21 (In Progress): Jam", "Support #22 (New): Leak", "link", True),
        ("Owner: Jam", "Manager: Leak", "", False),
        ("| Jam | Lab |", "| Lab | Leak |", "", False),
        ("Jam (open)", "Leak (closed)", "link", True),
        ("Jam: delete", "Leak: restore", "button", False),
        ("Jam", "LEAK", "link", False),
        ("JAM", "LEAK", "link", True),
    ],
)
def test_only_words_that_tell_of_the_record_may_differ(recorded, shown, role, same):
    assert fits(recorded, "Jam", "Leak", shown, role) == same


@pytest.mark.parametrize(
    ("header", "seconds"), [("7", 7), ("Wed, 21 Oct 2015 07:28:00 GMT", 0), ("", None), ("x", None)]
)
def test_retry_after(header, seconds):
    assert seconds_to_wait(header) == seconds
