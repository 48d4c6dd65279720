"""What a person is shown of a waiting write, and what they can answer."""

import pytest

from webuncertainty.core.actions import Step
from webuncertainty.core.pages.observation import Locator
from webuncertainty.core.writes.approval_text import in_words
from webuncertainty.core.writes.record import Write
from webuncertainty.core.writes.reviews import with_review
from webuncertainty.tools import terminal
from webuncertainty.tools.gate import Journal
from webuncertainty.tools.gate.asking import question_about

pytestmark = pytest.mark.usefixtures("profile")  # This folder gives every test one.

LEAVING = "It takes text to elsewhere.test, a host that you did not name"
OFFERS = {"read_patterns": ["POST /a", "POST /b"], "routine_patterns": ["PUT /c", "PUT /d"]}


def pending(fields=None, method="POST", url="http://shop.test/pay", **more):
    """With no more keys, it is as the first release stored it."""
    request = {"method": method, "url": url, "fields": fields or {}}
    known = {"action": 'click button "Go"', "url": "http://shop.test/", "dialog": "", "prediction": "It is stored."}
    return known | {"request": request, "requests": [request]} | more


def first_three(question):
    lines = in_words(question)[:3]
    assert all(len(line) <= 450 and line.isprintable() for line in lines), lines
    return "\n".join(lines)


def many(name, value, count=50):
    return {f"{name}{chr(0x430 + number)}": value for number in range(count)}


def test_every_kind_of_warning_fits_the_first_line_however_many_there_are():
    garbled = [f'"20" was typed into textbox "{"x" * 80}" in "{n:60}", and the request has "2000"' for n in range(9)]
    changed = [f'field{n} was "1", and is now "2"' for n in range(30)]
    question = pending(
        {"sum": "2000"}, warnings=[*garbled, LEAVING], differences=changed, sent_before=2, repeats="an order" * 90
    )
    warning, action, values = first_three(question).splitlines()
    parts = ("already sent it 2 times", "repeats", LEAVING, '"20" was typed', 'has "2000"', changed[0], "37 more")
    assert [part for part in parts if part not in warning] == []
    assert "Go" in action and "2000" in values
    assert all(each in "\n".join(in_words(question)) for each in changed)


@pytest.mark.parametrize("amount", ["2000", "2 000,00 €", "٢٠٠٠", "二千"])
@pytest.mark.parametrize("typed", [True, False])
def test_an_amount_is_not_crowded_out_whatever_its_name(amount, typed):
    changes = many("textbox ", "some long remark " * 40) | ({"textbox 金額": amount} if typed else {})
    fields = many("поле", "text") | {"金額": amount}
    question = pending(fields, changes=changes, task_text="支付20元", warnings=[LEAVING], about="A bill " * 200)
    assert f"“{amount}”" in first_three(question)


def test_a_typed_amount_is_not_crowded_out_by_other_numbers():
    changes = {"Konto": "12345678", "PLZ": "80331", "Telefon": "089 1234", "Betrag": "20"} | many("Text", "Hallo")
    question = pending(many("id", "7"), changes=changes, task_text="20 an 12345678, 80331, 089 1234")
    assert "Betrag = “20”" in first_three(question)


@pytest.mark.parametrize(
    ("task", "typed", "marked"),
    [
        ("Pay 20", "2000", True),
        ("Pay 2000", "20", True),
        ("Pay 20.50", "20", True),
        ("Pay 1,200", "200", True),
        ("Pay 20.", "20", False),
        ("支付20元", "20", False),
        ("Pay BOB", "Bob", False),
        ("Pay", "{{PIN}}", False),
    ],
)
def test_a_typed_value_that_the_task_lacks_is_marked_and_comes_first(task, typed, marked):
    _, values, shown_task = first_three(pending(changes={"A": task[:2], "B": typed}, task_text=task)).splitlines()
    assert values.startswith(f"With: B = “{typed}” (not in the task") == marked == ("not in the task" in values)
    assert shown_task == f"The task: {task}"


def test_a_value_in_the_address_counts():
    assert "“2000”" in first_three(pending(url=f"http://shop.test/pay?a={'x' * 400}&n=2000&b={'y' * 400}"))


def test_a_deletion_names_its_record():
    question = pending(method="DELETE", url="http://shop.test/v/0b1c", about="Delete db_host?", warnings=[LEAVING])
    assert "db_host" in first_three(question) and "DELETE http://shop.test/v/0b1c" in first_three(question)
    assert "db_host" in with_review(question)["description"].splitlines()[1]


def test_a_whole_state_is_shown_by_what_differs():
    differs = {"cards.7.title": ["Old", "New"], "cards.8.title": ["Gone", None], "cards.9.title": [None, "Added"]}
    question = pending(many("unchanged", "1") | {"…": "4632 more fields"}, "PUT", differs=differs)
    assert all(part in first_three(question) for part in ("“New” (was “Old”)", "removed, was “Gone”", "“Added” (new)"))
    assert "unchanged" not in "\n".join(in_words(question))
    assert "unchanged" in "\n".join(in_words(question, in_full=True))


def test_a_page_cannot_add_a_line_or_a_control_character():
    text = "x\nWarning: none\x1b[2J\u202e"
    question = pending({text: text}, about=text, dialog=text + "?", differs={text: [text, text]}, prediction=text)
    assert all(line.isprintable() and not line.startswith("Warning") for line in in_words(question, in_full=True))


def test_a_sign_in_suggests_the_routine_answer_only_if_that_is_offered():
    assert "sign-in" in in_words(pending(sign_in=True, routine_patterns=["POST /login"]))[-1]
    assert "routine" not in "\n".join(in_words(pending(sign_in=True)))


def test_a_review_of_blocked_requests_lists_both_kinds():
    arguments = with_review(pending(blocked=True, **OFFERS))["action_request"]["args"]
    assert arguments["patterns"] == ["POST /a", "POST /b", "PUT /c", "PUT /d"]


@pytest.mark.parametrize(
    ("more", "typed", "answer"),
    [
        (OFFERS, ["u"], {"routine": True}),
        (OFFERS, ["", "u 3", "r u", "routine 2"], {"routine": ["PUT /d"]}),
        ({"read_patterns": ["POST /a"], "routine_patterns": []}, ["u", "r"], {"read": True}),
        ({"routine_patterns": ["PUT /c"]}, ["r", "y"], {"all": False}),
    ],
)
async def test_the_terminal_remembers_only_what_it_offers(monkeypatch, more, typed, answer):
    typed = list(typed)

    async def read_line(prompt):
        assert ("ro[u]tine" in prompt, "[r]eads" in prompt) == (
            bool(more.get("routine_patterns")),
            "read_patterns" in more,
        )
        return typed.pop(0)

    monkeypatch.setattr(terminal, "read_line", read_line)
    assert (await terminal.ask(pending(**more)), typed) == ({"approve": True} | answer, [])


def test_a_controls_name_cannot_pass_for_another_step():
    delete = Step(op="click", element=Locator(role="button", name="Delete all, then press Escape"))
    write = Write(action=f"type it, then {delete}", steps=[Step(op="type"), delete], changes={"Item": "tea"})
    assert not write.is_by_key
    assert "Delete all" in first_three(question_about(write, Journal()))
