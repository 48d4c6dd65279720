"""Which samples are one move, what the tally makes of them, and which moves are rivals for one write."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from webuncertainty.core import moves
from webuncertainty.core.actions import OPS
from webuncertainty.core.pages.observation import Line, Observation
from webuncertainty.core.rivals import au_between, where_they_part
from webuncertainty.core.uncertainty import conactu
from webuncertainty.core.votes import is_same_move, tally
from webuncertainty.prompts.turn import Move

seeded = settings(derandomize=True, database=None, deadline=None)
LINES = [
    Line("Name", role="textbox"),
    Line("Ort", role="textbox"),
    Line("Größe", role="combobox", options=["Klein", "Groß"]),
    Line("Speichern", role="button"),
    Line("Löschen", role="button", context="Rechnung 17", around=["Rechnung 17"]),
    Line("Löschen", role="button", context="Rechnung 18", around=["Rechnung 18"]),
    Line("Rechnung 17", role="link", href="http://shop.test/17"),
    Line("Anzeigen", role="link", href="http://shop.test/17"),
    Line("Rechnung 18", role="link", href="http://shop.test/18"),
    Line("Bar", role="radio"),
    Line("Karte", role="radio"),
]
for number, line in enumerate(LINES, 1):
    line.id = number
PAGE = Observation("http://shop.test/list", "Liste", LINES, document="first load")


def move(*steps, write=False):
    read = Move.model_validate({"steps": [list(step) for step in steps], "confidence": 1})
    return moves.begun(moves.as_move(read.steps, PAGE, OPS, write, False), PAGE, OPS)


SAVE, NAME, TOWN = ("click", 4), ("type", 1, "Ada"), ("type", 2, "Bonn")


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ([SAVE], [("click", "speichern")]),
        ([SAVE], [("click", "", "Speichern")]),
        ([SAVE], [("click", 4, "Speichern")]),
        ([("click", 5)], [("click", "'Löschen' in 'Rechnung 17'")]),
        ([("click", 7)], [("click", 8)]),
        ([("click", 7)], [("goto", "/17")]),
        ([NAME, TOWN, SAVE], [("type", "Ort", "Bonn"), ("click", 1), NAME, ("scroll", "down"), SAVE]),
        ([("select", 3, "Klein")], [("select", "Größe", "klein")]),
        ([("click", 7), ("click", "Bezahlen")], [("click", "Rechnung 17"), ("wait",), ("click", 'button "bezahlen"')]),
    ],
)
def test_two_spellings_of_one_move_are_one(one, other):
    assert is_same_move(move(*one), move(*other), PAGE) and is_same_move(move(*other), move(*one), PAGE)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ([("click", 5)], [("click", 6)]),
        ([("click", 5)], [("click", "Löschen")]),
        ([SAVE], [("click", 4, "double")]),
        ([NAME], [("type", 1, "ada")]),
        ([NAME], [NAME, SAVE]),
        ([NAME, SAVE], [SAVE, NAME]),
        ([NAME, ("type", 1, "Bo")], [("type", 1, "Bo"), NAME]),
        ([("click", 10), ("click", 11)], [("click", 11), ("click", 10)]),
        ([("scroll", "down")], [("scroll", "up")]),
        ([("click", 7), ("type", "Betrag", "5")], [("click", 7), ("type", "Betrag", "50")]),
    ],
)
def test_moves_that_would_do_different_things_are_two(one, other):
    assert not is_same_move(move(*one), move(*other), PAGE)


def test_a_link_that_writes_is_not_another_link_to_its_address():
    assert not is_same_move(move(("click", 7)), move(("click", 8), write=True), PAGE)


def test_a_confidence_is_the_share_of_the_samples_times_what_they_state():
    a, b = move(("click", 7)), move(("click", 9))
    rated = tally([[(a, 0.9)], [(move(("goto", "/17")), 0.7)], [(b, 1), (a, 0.4)], [], [(b, 0.5)]], PAGE)
    assert rated == [(a, 0.4), (b, 0.3)]


@pytest.mark.parametrize("steps", [[SAVE], [("click", "Speichern")], [("click", 7), ("click", "Bezahlen")]])
def test_one_sample_that_warns_of_a_write_flags_the_move(steps):
    [(kept, _)] = tally([[(move(*steps), 0.9)], [(move(*steps, write=True), 0.9)], [(move(*steps), 0.9)]], PAGE)
    assert (kept.is_flagged, kept.irreversible) == (True, move(*steps, write=True).irreversible)


some_steps = st.sampled_from([SAVE, NAME, TOWN, ("click", 7), ("click", 8), ("click", "Rechnung 18"), ("wait",)])
some_moves = st.lists(some_steps, min_size=1, max_size=3).map(lambda steps: move(*steps))


@seeded
@given(st.lists(st.tuples(some_moves, st.floats(0, 1)), min_size=1, max_size=6), st.randoms())
def test_the_order_of_samples_changes_no_uncertainty_and_their_shares_add_up(votes, chance):
    rated = tally([[vote] for vote in votes], PAGE)
    shuffled = tally([[vote] for vote in chance.sample(votes, len(votes))], PAGE)
    assert sum(each for _, each in rated) == pytest.approx(sum(each for _, each in votes) / len(votes), abs=1e-6)
    assert conactu([each for _, each in rated]).eu == pytest.approx(conactu([each for _, each in shuffled]).eu)


@pytest.mark.parametrize(
    ("one", "other", "words"),
    [
        ([("click", 5)], [("click", 6)], 'button "Löschen" in "Rechnung 18"'),
        ([("click", 7), ("click", "Bezahlen")], [("click", 9), ("click", "Bezahlen")], 'link "Rechnung 18"'),
        ([("click", 10), SAVE], [("click", 11), SAVE], 'radio "Karte"'),
        ([("select", 3, "Klein"), SAVE], [("select", 3, "Groß"), SAVE], 'combobox "Größe": Groß'),
        ([SAVE], [("click", 5)], None),
        ([NAME, SAVE], [("type", 2, "Ada"), SAVE], None),
        ([NAME, SAVE], [("type", 1, "Bo"), SAVE], None),
        ([NAME, SAVE], [SAVE], None),
        ([("click", 7), ("click", "Bezahlen")], [("click", 9), ("click", "Stornieren")], None),
        ([("click", 5)], [("click", 99)], None),
    ],
)
def test_rivals_make_the_same_change_to_another_record(one, other, words):
    parting = where_they_part(move(*one), move(*other), PAGE)
    assert (parting and parting[1].words) == words


@pytest.mark.parametrize("records", range(2, 6))
def test_an_even_split_has_a_high_au_among_any_number_of_records(records):
    assert au_between(0.9 / records, [0.9 / records] * (records - 1)) > 0.3 > au_between(0.9, [0.05])
