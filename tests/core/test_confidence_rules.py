"""The pure rules behind attempts, evidence and the planning switch."""

import random

import pytest

from webuncertainty.core import planning
from webuncertainty.core.config.options import Options
from webuncertainty.core.pages.observation import Line
from webuncertainty.core.results import attempts
from webuncertainty.core.results.attempts import Attempt
from webuncertainty.core.results.evidence import SeenText, find_quotes, readings_of
from webuncertainty.core.results.result import Ending

PAGE = [
    Line("| Phone | 555-0114 |"),
    Line("Assigned to"),
    Line("Support desk", 12, "link", mark="new"),
    Line("Total", 13, "textbox", value="£1.50"),
    Line("Balance -5, of 312 in all"),
    Line("订单已经发货了 ✅"),
]


def is_found(quote, lines):
    shown = "\n".join(map(str, lines))
    return find_quotes([quote], [SeenText(url="here", text=shown, readings=readings_of(shown, lines))])[0].found


@pytest.mark.parametrize(
    ("quote", "found"),
    [
        ("Phone: 555-0114", True),
        ("assigned to  SUPPORT desk", True),
        ('[12] link "Support desk"', True),
        ("Total £1.50", True),
        ("Phone … 312 in all", True),
        ("已经发货", True),
        ("✅", True),
        ("❌", False),
        ("Total 150", False),
        ("Balance 5", False),
        ("12 in all", False),
        ("312 in all ... Phone", False),
        ("555-0115", False),
        ("...", False),
    ],
)
def test_a_quote_is_found_whatever_its_punctuation_but_not_with_other_figures(quote, found):
    assert is_found(quote, PAGE) is found


@pytest.mark.parametrize(
    ("quote", "found"),
    [
        ("is not cancelled", False),
        ("is cancelled", True),
        ("is ~~not~~ cancelled", True),
        ("is not ~~cancelled~~", False),
        ("Plan €80", False),
        ("Plan €70", True),
        ("Plan ~~€80~~", True),
        ("９００円", False),
        ("about ~~ 5 or ~~ 6", True),
        ("5 or", True),
    ],
)
def test_struck_words_support_only_a_quote_that_strikes_them(quote, found):
    page = [Line("It is ~~not~~ cancelled"), Line("Plan ~~€80 net~~ €70", 1, "radio")]
    page += [Line("~~９００円~~ ７００円"), Line("about ~~ 5 or ~~ 6")]
    assert is_found(quote, page) is found


def test_what_the_model_was_not_shown_of_a_page_is_no_evidence():
    lines = [Line("Note", 1, "textbox", value="It starts here and ends there"), Line("Far below")]
    shown = str(lines[0])[:40] + "…"
    page = SeenText(url="here", text=shown, readings=readings_of(shown, lines))
    assert [each.found for each in find_quotes(["starts here", "ends there", "Far below"], [page])] == [1, 0, 0]


def made(*answers):
    return [Attempt(ending=Ending(status="done", reason="", answer=text, confidence=sure)) for text, sure in answers]


@pytest.mark.parametrize(("vote", "winner"), [(None, "Rome"), ("majority", "oslo."), ("weighted", "Bern")])
def test_each_way_of_choosing_has_its_own_winner(vote, winner):
    answers = made(("Oslo", 0.1), ("Rome", 0.9), ("oslo.", 0.3), ("Bern", 0.6), ("OSLO", 0.2), ("Bern", 0.5))
    assert attempts.choose(answers, Options(vote=vote)).ending.answer == winner


def test_a_vote_makes_every_attempt():
    assert attempts.wants_another(made(("a", 1)), Options(attempts=2, vote="majority"))
    assert not attempts.wants_another(made(("a", 1)), Options(attempts=2))


def test_by_default_the_switch_is_the_papers():
    rng = random.Random(1)
    for _ in range(500):
        stated, last = round(rng.random(), 2), rng.choice([None, "explicit", "implicit"])
        u_plan = planning.task_uncertainty(stated, rng.random(), rng.random(), [True, False], Options())
        assert u_plan == stated
        assert planning.choose_mode(u_plan, last, Options()) == ("explicit" if stated <= 0.4 else "implicit")


def test_hysteresis_holds_the_mode_inside_its_band():
    mode, modes = None, []
    for u_plan in (0.4, 0.5, 0.51, 0.31, 0.3, 0.45):
        modes.append(mode := planning.choose_mode(u_plan, mode, Options(hysteresis=0.1)))
    assert "".join(each[0] for each in modes) == "eeiiee"


def test_the_blend_and_the_smoothing_match_a_worked_example():
    options = Options(smoothing=0.3, novelty_weight=0.2, failure_weight=0.4)
    familiar = planning.familiarity([planning.page_kind("http://shop/order/17?tab=1")], "http://shop/order/230")
    # 0.4 * 0.5 + 0.2 * (1 - 1/2) + 0.4 * 3/4 = 0.6, and 0.7 * 0.6 + 0.3 * 0.1 = 0.45.
    assert planning.task_uncertainty(0.5, 0.1, familiar, [True, True, False, True], options) == 0.45
