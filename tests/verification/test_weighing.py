"""The rules that weigh fresh pages, on seeded lists and with no browser."""

import random

import pytest

from webuncertainty.core.pages.observation import Line, Observation
from webuncertainty.core.verification.findings import Claim
from webuncertainty.core.verification.pages import FreshPage, PageLoad, without_echoes
from webuncertainty.core.verification.sought import shows
from webuncertainty.core.verification.weighing import weighed, without_model
from webuncertainty.core.writes.edits import Edit
from webuncertainty.core.writes.record import Write

URL = "https://club.test/"
NAMES = ["Ada", "Zoë Müller", "Иван", "田中", "AB-120", "Omar al-Rashid", "1042", "Inès"]


def fresh(before, after):
    then, now = (Observation(URL, "", list(map(Line, texts))) for texts in (before, after))
    return FreshPage(URL, now, [PageLoad(url=URL, writes_before=0, page=then)])


def adding(name, state="sent"):
    return {0: Write(id="w", state=state, page=URL, landed=URL, edits=[Edit(field="Name", after=name)])}


@pytest.mark.parametrize("seed", range(60))
def test_no_claim_verifies_or_settles_a_list_in_which_only_the_clocks_have_moved(seed):
    draw = random.Random(seed)
    listed = draw.choices(NAMES, k=draw.randint(1, 6))  # The new name may be among them already.
    before, after = ([f"{name}, {draw.randint(2, 59)} minutes ago" for name in listed] for _ in range(2))
    pages, changes = [fresh(before, after)], adding(draw.choice(NAMES), "unknown")
    quote = draw.choice([*listed, *after])
    for findings in (
        weighed([Claim("It is there", "holds", quote, draw.choice([[], [0]]))], pages, changes),
        without_model([quote], pages, changes),
    ):
        assert (findings.verified, findings.arrived) == (None, {})


@pytest.mark.parametrize("seed", range(60))
def test_a_name_that_has_come_is_verified_and_is_never_taken_for_missing(seed):
    draw = random.Random(seed)
    name, before = draw.choice(NAMES), draw.choices(NAMES, k=draw.randint(0, 6))
    at = draw.randint(0, len(before))
    pages, changes = [fresh(before, [*before[:at], name, *before[at:]])], adding(name, "unknown")
    findings = weighed([Claim("It is there", "holds", name)], pages, changes)
    assert (findings.verified, findings.arrived) == (True, {"w": True})
    assert weighed([Claim("It is there", "fails")], pages, changes).arrived == {}


@pytest.mark.parametrize(("extra", "is_kept"), [("Saved", False), ("Zoë", True)])
def test_a_page_that_is_another_but_for_a_message_is_left_out(extra, is_kept):
    unchanged = fresh(["Ada", "Bo"], ["Ada", "Bo"])
    landed = FreshPage(f"{URL}?ok=1", Observation(f"{URL}?ok=1", "", list(map(Line, [extra, "Ada", "Bo"]))), [])
    changes = adding("Zoë" if is_kept else "Ada")
    assert (landed in without_echoes([landed, unchanged], changes)) is is_kept


@pytest.mark.parametrize(
    ("text", "value", "is_shown"),
    [
        ("Total: $1,250.00", "1250", True),
        ("Due 5 March 2027", "2027-03-05", True),
        ("A bold idea", "A **bold** idea", True),
        ("Printer on the seco…", "Printer on the second floor", True),
        ("田中さん", "田中", True),
        ("Printer on the thi…", "Printer on the second floor", False),
        ("Total: 11250", "1250", False),
        ("Version 1.7", "7", False),
        ("Adam", "Ada", False),
    ],
)
def test_a_value_shows_in_any_spelling_and_never_as_a_part_of_another(text, value, is_shown):
    assert shows(text, value) is is_shown
