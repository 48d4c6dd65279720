"""Which steps carry which of a task's values, in what form, and when that is in doubt."""

import pytest

from webuncertainty import UsageError
from webuncertainty.core.actions import Action, Step
from webuncertainty.core.pages.observation import Line, Locator, Observation
from webuncertainty.core.replay.expected import unexpected
from webuncertainty.core.replay.parameters import with_values
from webuncertainty.core.replay.recording import RecordedAction, RecordedOutcome, Recording
from webuncertainty.core.replay.relocating import relocated
from webuncertainty.core.values.formats import respell
from webuncertainty.core.writes.redacted import RedactedRequest


def typed(label, value, op="type"):
    return Step(op=op, value=value, element=Locator(role="textbox", name=label, field=label.lower()))


def clicked(role, name, **more):
    return Step(op="click", element=Locator(role=role, name=name, **more))


def post(url="/save", **fields):
    return [RedactedRequest(method="POST", url=f"http://shop.test{url}", fields=fields)]


def script(task, changes, *actions, requests=()):
    """The last action writes."""
    moves = [
        RecordedAction(subgoal="", action=Action(steps=each), outcome=RecordedOutcome(url="", seconds=0))
        for each in actions
    ]
    moves[-1].outcome.write, moves[-1].requests = "1", list(requests)
    return with_values(Recording(task=task, moves=moves, complete=True, reads=False, confidence=1), changes)


@pytest.mark.parametrize(
    ("old", "entered", "new", "expected"),
    [
        ("1.250,50", "1250.50", "2.000", "2000.00"),
        ("1,250", "1 250", "12,500.5", "12 500.5"),
        ("2", "2.00", "1,250", None),
        ("12", "١٢", "305", "٣٠٥"),
        ("13/05/2027", "2027-05-13", "04/06/2027", "2027-06-04"),
        ("5 March 2027", "2027-03-05", "04/06/2027", None),
        ("5 March 2027", "2027-03-05", "31 April 2027", None),
        ("3 March 2027", "03/03/2027", "3 April 2027", None),
        ("03/03/2027", "03/03/2027", "03/04/2027", None),
        ("2027-03-01", "March 1st, 2027", "2027-04-22", "April 22nd, 2027"),
        ("3pm", "15:00", "12:30 am", "00:30"),
        ("2025550147", "(202) 555-0147", "312-555-0120", "(312) 555-0120"),
        ("Oslo", "OSLO", "Bern", "BERN"),
        ("1,250", "1250", "many", None),
    ],
)
def test_a_new_value_takes_the_form_of_the_old_or_none(old, entered, new, expected):
    assert respell(old, entered, new) == expected


@pytest.mark.parametrize(
    ("task", "entered", "changes", "expected"),
    [
        ("2 kettles on 2 May 2027", ["2", "2027-05-02"], {"2": "3"}, ["3", "2027-05-02"]),
        ("2 kettles on 2 May 2027", ["2", "2027-05-02"], {"2 May": "3 June"}, ["2", "2027-06-03"]),
        ("Born 5 May 1990", ["5", "May", "1990"], {"5 May 1990": "6 June 1991"}, ["6", "June", "1991"]),
        ("Adults 2, children 2", ["2", "2"], {"children 2": "children 0"}, ["2", "0"]),
        ("Add Ann, ann@a.test", ["Ann", "ann@a.test"], {"Ann": "Bob"}, ["Bob", "ann@a.test"]),
        ("Greet Ann", ["Hello Ann!", "Thanks"], {"Ann": "Bob"}, ["Hello Bob!", "Thanks"]),
        ("Pay 1,250 dollars", ["$1250.00"], {"1,250": "900"}, ["$900.00"]),
        ("On 5 May 2027 at 3pm", ["2027-05-05T15:00"], {"3pm": "9:30am"}, ["2027-05-05T09:30"]),
        ("京都から東京都へ", ["京都", "東京都"], {"京都": "大阪"}, ["大阪", "東京都"]),
        ("Order two", ["2"], {"2": "3"}, ["3"]),
        ("From 5 May 2027", ["2027-05-05", "2"], {"May": "June", "2": "2"}, ["2027-06-05", "2"]),
        # In doubt:
        ("Adults 2, children 2", ["2", "2"], {"2": "3"}, "more than one thing"),
        ("From York to New York", ["York", "New York"], {"York": "Leeds"}, "more than one thing"),
        ("The March report, due 5 March 2027", ["March", "2027-03-05"], {"March": "May"}, "more than one thing"),
        ("A week from 5 May 2027", ["2027-05-05", "2027-05-12"], {"May": "June"}, "may have followed"),
        ("Post Good News", ["Good News", "good-news"], {"Good News": "Bad News"}, "may have followed"),
        ("Order 2", ["2", "2"], {"2": "3"}, "entered in both"),
        ("Add Ann Lee", ["Ann", "Lee"], {"Ann Lee": "Bob van Dyke"}, "not clear how to write"),
        ("Order the cheapest to Oslo", ["Oslo"], {"cheapest": "best"}, "no recorded step carries"),
    ],
)
def test_each_entry_gets_its_own_value_or_the_agent_takes_over(task, entered, changes, expected):
    steps = [typed(label, value) for label, value in zip(("Adults", "Children", "Other"), entered, strict=False)]
    (move,) = script(task, changes, steps).moves
    if isinstance(expected, str):
        assert expected in move.doubt
    else:
        assert (move.doubt, [step.value for step in move.action.steps]) == ("", expected)


def test_a_doubt_stops_the_replay_before_its_first_write_and_the_task_says_what_changed():
    steps = [typed("Town", "Oslo"), typed("Country", "Norway", "select")]
    assert "may have followed" in script("Ship to Oslo", {"Oslo": "Bern"}, steps).moves[0].doubt
    made = script("Ship to Oslo", {"Oslo": "Bern", "Norway": "Switzerland"}, steps)
    assert (made.moves[0].doubt, made.task) == ("", 'Ship to Bern\nThis time use "Switzerland" in place of "Norway".')
    made.moves.append(made.moves[0].model_copy(update={"action": Action(steps=[typed("Total", "4500")])}))
    assert "4500" in with_values(made, {"Bern": "Basel", "Switzerland": "Switzerland"}).moves[0].doubt
    with pytest.raises(UsageError, match="a part of another OLD"):
        script("Ship to New York", {"New York": "Bern", "York": "Leeds"}, steps)


def test_a_login_does_not_change_with_a_name_that_it_happens_to_share():
    made = script("Invite ann", {}, [typed("User", "ann")], [typed("Guest", "ann")])
    made.moves[0].sign_in = True
    assert "entered in both" in with_values(made, {"ann": "bob"}).moves[0].doubt


def found(made, *lines):
    steps = relocated(made.moves[-1], Observation("", "", list(lines)))
    return None if isinstance(steps, str) or made.moves[0].doubt else steps.steps[0].target


def test_a_name_follows_a_value_only_where_it_stands_for_it():
    search = [typed("Search", "kettle")]
    made = script("Buy a kettle", {"kettle": "toaster"}, search, [clicked("link", "Kettle $29", href="/p/1")])
    cover, toaster = Line("Toaster cover $5", 1, "link", href="/p/2"), Line("Toaster $45", 2, "link", href="/p/3")
    assert (found(made, cover, toaster), found(made, cover)) == (2, None)

    wizard = script("Call it Draft", {"Draft": "Publish"}, [typed("Title", "Draft")], [clicked("button", "Draft")])
    assert found(wizard, Line("Draft", 1, "button"), Line("Publish", 2, "button")) is None

    links = Line("Kettle", 1, "link", href="/items/2"), Line("Mixer", 2, "link", href="/items/3")
    for task, expected in (("Order 2 kettles", None), ("Order 2 of the best", None), ("Order item 2", 2)):
        assert found(script(task, {"2": "3"}, [clicked("link", "Kettle", href="/items/2")]), *links) == expected
    rows = [Line("Add", number, "button", context=f"{number} {name}") for number, name in ((2, "Kettle"), (3, "Mixer"))]
    assert found(script("Order 2 kettles", {"2": "3"}, [clicked("button", "Add", context="2 Kettle")]), *rows) is None

    nested = script("Close issue 2", {"2": "3"}, [clicked("link", "Jam", href="/project/2/issue2")])
    assert found(nested, Line("Leak", 1, "link", href="/project/3/issue3")) is None

    goto = [Step(op="goto", value="http://oslo.test/v2/find?town=Oslo&n=1")]
    (move,) = script("Look in Oslo", {"Oslo": "St. Gallen & co"}, goto).moves
    assert move.action.steps[0].value == "http://oslo.test/v2/find?town=St.%20Gallen%20%26%20co&n=1"


@pytest.mark.parametrize(
    ("now", "part"),
    [
        (post("/issue/1207", due="05/04/2027", size="b", note="Done", json='{"text": "See 1207"}'), None),
        (post("/issue/1042", due="05/04/2027", size="b", note="Done", json='{"text": "See 1207"}'), "path"),
        (post("/issue/1207", due="05/03/2027", size="b", note="Done", json='{"text": "See 1207"}'), "due"),
        (post("/issue/1207", due="05/04/2027", size="a", note="Done", json='{"text": "See 1207"}'), "size"),
        (post("/issue/1207", due="05/04/2027", size="b", note="", json='{"text": "See 1207"}'), "note"),
        (post("/issue/1207", due="05/04/2027", size="b", note="Done", json='{"text": "See 1042"}'), "json"),
    ],
)
def test_the_held_request_has_each_new_value_where_the_recorded_one_had_the_old(now, part):
    steps = [typed("Due", "2027-03-05"), typed("Size", "Small", "select"), typed("Note", "Done")]
    then = post("/issue/1042", due="05/03/2027", size="a", note="Done", json='{"text": "See 1042"}')
    changes = {"1042": "1207", "March": "April", "Small": "Large"}
    opening = [clicked("link", "Jam", href="/issue/1042")]
    move = script("Issue 1042: Small, due 5 March 2027, note Done", changes, opening, steps, requests=then).moves[-1]
    why = unexpected(now, move.requests, move.expected)
    assert (move.doubt, bool(why)) == ("", bool(part))
    assert not part or f"{part}, where" in why
