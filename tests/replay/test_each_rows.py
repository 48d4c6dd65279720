"""When a row's write is the first row's with other values, and what one approval allows. No browser is used."""

import json
import random
from copy import deepcopy
from datetime import UTC, datetime
from urllib.parse import urlencode

import pytest

from webuncertainty.core.actions import Row, Step
from webuncertainty.core.loops import Loop
from webuncertainty.core.pages.names import Name
from webuncertainty.core.pages.observation import Line, Observation
from webuncertainty.core.replay.expected import Expected, unexpected
from webuncertainty.core.replay.outcomes import Repetition
from webuncertainty.core.replay.recording import RecordedOutcome
from webuncertainty.core.replay.rows import how_it_differs, how_outcome_differs
from webuncertainty.core.secrets.secrets import Secrets
from webuncertainty.core.writes.approval_text import in_words
from webuncertainty.core.writes.record import Write
from webuncertainty.core.writes.requests import Request
from webuncertainty.core.writes.served import Form
from webuncertainty.tools.gate import Bounds, Journal, verdict
from webuncertainty.tools.gate.asking import question_about, verdict_after
from webuncertainty.tools.gate.paused import Paused
from webuncertainty.tools.gate.redacting import Redactor

URL = "https://desk.test"
STEPS = [Step(op="click", name=Name(text="{name}")), Step(op="type", name=Name(text="Note"), value="For {name}")]
LOOP = Loop(id="l", url=URL, steps=STEPS, rows=[{"id": str(n), "name": f"Zoë {'ABCD'[n - 7]}"} for n in (7, 8, 9, 10)])
NAMES_ONLY = LOOP.model_copy(update={"rows": [{"name": row["name"]} for row in LOOP.rows]})


def page_of(*texts, url=URL, document="1"):
    return Observation(url, "", [each if isinstance(each, Line) else Line(each) for each in texts], document)


def held(index, path=None, seen=None, hidden=None, set_by_page=None, shows=(), linked=True, **fields):
    """A row's form. `seen` and `hidden` are the fields that its page has served."""
    cells, served = LOOP.rows[index], (seen or {}) | (hidden or {})
    path = path or f"/items/{cells['id']}/close"
    body = {"note": f"For {cells['name']}", "state": "5"} | served | (set_by_page or {})
    request = Request("POST", URL + path, urlencode(body).encode(), "application/x-www-form-urlencoded")
    given = [path, *(hidden or {}).values()] if linked else []
    form = Form({name: [value] for name, value in served.items()}, [*(hidden or {})], {}, given, [])
    page = page_of(*shows, url=f"{URL}/items/{cells['id']}")
    shown = Redactor(Bounds(home=URL), Secrets()).whole(Paused(request, "", None, None), (form, page))
    return Write(id=f"w{index}", page=URL, row=LOOP.at(index, 1), requests=[shown], **fields)


def both(first, later, loop=LOOP):
    """Whether a later row needs no dream, and whether the first one's approval covers it."""
    journal = approved(first, loop)
    return not how_it_differs(later, loop, journal.writes), verdict(later, Bounds(), journal).by == "each"


def approved(first, loop=LOOP):
    journal = Journal()
    journal.begin_loop(loop)
    question = question_about(first, journal)
    decision = verdict_after({"approve": True}, question, first, Bounds(), journal, str)
    send(first.becomes("sent", by=decision.by), journal)
    return journal


def send(write, journal):
    journal.take({"kind": "commit"} | write.model_dump(mode="json"))


SAME = {
    "cells": ({}, {}),
    "own text": ({"seen": {"title": "Crash"}}, {"seen": {"title": "Hang"}}),
    "own long text": ({"seen": {"text": "a " * 2000}}, {"seen": {"text": "b " * 2000}}),
    "own version": ({"hidden": {"version": "3", "last_id": ""}}, {"hidden": {"version": "12", "last_id": "57"}}),
    "own past the 60th": tuple({"seen": {f"f{n}": f"{word} {n}" for n in range(70)}} for word in ("a", "b")),
    "the next record's id": ({}, {"hidden": {"next": "9"}, "shows": [Line("»", 1, "link", href=f"{URL}/items/9")]}),
}
OTHER = {
    "record": ({}, {"path": "/items/9/close"}),
    "same record": ({}, {"path": "/items/7/close"}),
    "record in a served field": ({"path": "/x", "hidden": {"n": "7"}}, {"path": "/x", "hidden": {"n": "9"}}),
    "endpoint": ({}, {"path": "/items/8/delete"}),
    "operation": ({"hidden": {"was": "schliessen"}}, {"hidden": {"was": "удалить"}}),
    "further field": ({}, {"hidden": {"cascade": "1"}}),
    "constant": ({}, {"set_by_page": {"state": "6"}}),
    "typed text": ({}, {"set_by_page": {"note": "For Zoë C"}}),
    "named amount": ({"seen": {"price": "20"}}, {"seen": {"price": "5000"}}),
    "whole amount": ({"hidden": {"kwota": "20"}}, {"hidden": {"kwota": "5000"}}),
    "decimal amount": ({"hidden": {"kwota": "20,00"}}, {"hidden": {"kwota": "50,00"}}),
    "shown amount": tuple({"hidden": {"kwota": n}, "shows": [f"Razem {n} zł"]} for n in ("20", "5000")),
    "labelled amount": tuple(
        {"seen": {"b": n}, "shows": [Line("Betrag (€)", 1, "textbox", field_name="b")]} for n in ("20", "50")
    ),
    "number from a script": ({"set_by_page": {"kwota": "20"}}, {"set_by_page": {"kwota": "5000"}}),
    "text from a script": ({"seen": {"to": "ada@x.test"}}, {"seen": {"to": "bo@x.test"}, "set_by_page": {"to": "eve"}}),
    "past the 60th": tuple({"set_by_page": {f"f{n}": "x" for n in range(70)} | {"z": word}} for word in "ab"),
    "question": ({"dialog": "Close Zoë A?"}, {"dialog": "Close Zoë B and 3 more?"}),
}


@pytest.mark.parametrize("case", SAME)
def test_a_row_with_its_own_values_needs_neither_dream_nor_question(case):
    first, later = SAME[case]
    assert both(held(0, **first), held(1, **later)) == (True, True)


@pytest.mark.parametrize("case", OTHER)
def test_any_other_difference_needs_both(case):
    first, later = OTHER[case]
    assert both(held(0, **first), held(1, **later)) == (False, False)


@pytest.mark.parametrize(
    ("first", "later", "passes"),
    [(True, True, (True, True)), (False, False, (True, False)), (True, False, (False,) * 2)],
)
def test_an_id_that_is_in_no_cell_is_approved_only_if_the_page_gives_it(first, later, passes):
    assert both(held(0, linked=first), held(1, linked=later), NAMES_ONLY) == passes


def test_a_yes_covers_each_later_row_once_at_that_step_and_within_the_bounds():
    journal, second = approved(held(1)), held(2)
    elsewhere = [held(0), second.model_copy(update={"row": Row(loop="l", index=2, step=0)})]
    assert [verdict(each, Bounds(), journal).state for each in elsewhere] == ["held", "held"]
    bounds = [Bounds(), Bounds(max_writes=1), Bounds("deny"), Bounds(dry_run=True)]
    assert [verdict(second, each, journal).state for each in bounds] == ["granted", "refused", "refused", "held"]
    send(second.becomes("sent", by="each"), journal)
    again = second.model_copy(update={"id": "again", "may_repeat": [second.id]})
    assert [verdict(each, Bounds(), journal).state for each in (again, held(3))] == ["held", "granted"]


def test_only_what_was_compared_leaves_with_a_row():
    journal, second = approved(held(0)), held(1).becomes("sending", by="each")
    send(second, journal)
    further = second.model_copy(update={"requests": held(1, "/items/8/delete").requests})
    assert [verdict(each, Bounds(), journal).state for each in (second, further)] == ["granted", "held"]


def test_a_yes_to_a_row_that_differs_is_for_that_row_alone():
    journal, odd = approved(held(0)), held(1, hidden={"cascade": "1"})
    question = question_about(odd, journal)
    assert "rows" not in question and "other fields" in in_words(question)[0]
    send(odd.becomes("sent", by=verdict_after({"approve": True}, question, odd, Bounds(), journal, str).by), journal)
    later = held(2, hidden={"cascade": "1"}), held(2)
    assert [verdict(each, Bounds(), journal).state for each in later] == ["held", "granted"]


def test_the_question_has_the_rows():
    journal = Journal()
    journal.begin_loop(LOOP.model_copy(update={"caveat": "page 2 did not load"}))
    question = question_about(held(0, seen={"title": "Crash"}), journal)
    lines = in_words(question)
    assert question["rows"] == LOOP.rows and "    10 | Zoë D" in lines and any(n.endswith(": title") for n in lines)
    assert "page 2 did not load" in lines[0] and lines[1].endswith("for each of 4 rows")


def test_what_a_page_has_served_is_recorded_without_its_tokens():
    assert "9f8e7d6c5b4a" not in held(0, "/x", hidden={"csrf": "9f8e7d6c5b4a"}).model_dump_json()


class App:
    """It sends its whole state at each change."""

    def __init__(self, draw, size):
        names = [f"{draw.choice(['Zoë', 'Иван', '田中'])} {n}x" for n in draw.sample(range(1000), size)]
        items = [{"id": f"i{n}", "name": name, "open": True, "sum": 5, "log": []} for n, name in enumerate(names)]
        self.state, self.redactor = {"items": items, "next": size}, Redactor(Bounds(), Secrets())
        self.loop = LOOP.model_copy(update={"rows": [{"name": name} for name in draw.sample(names, 3)]})
        self.redactor.remember(self._request(self.state), was_sent=False)

    def _request(self, state):
        return Request("PUT", f"{URL}/state", json.dumps(state).encode(), "application/json")

    def write(self, index, change, of=None, sent=False):
        state, name = deepcopy(self.state), self.loop.rows[index if of is None else of]["name"]
        change(state, next(each for each in state["items"] if each["name"] == name))
        paused = Paused(self._request(state), "", None, None)
        if sent:
            self.state = state
            self.redactor.remember(paused.request, was_sent=True)
        return Write(id=f"w{index}", page=URL, row=self.loop.at(index, 1), requests=[self.redactor.whole(paused)])


def close(state, item):
    state["next"] += 1
    item["open"] = False
    item["log"].append({"id": f"e{state['next']}", "at": datetime.now(UTC).isoformat(), "of": item["name"]})


def remove(state, item):
    state["items"].remove(item)


def copy(state, item):
    state["items"].insert(0, {"id": f"i{len(state['items'])}", "name": f"Re: {item['name']}", "open": True})


@pytest.mark.parametrize("seed", range(12))
def test_a_whole_state_is_compared_and_shown_by_what_it_changes(seed):
    change = [close, remove, copy][seed % 3]
    app = App(random.Random(seed), [5, 60][seed % 2])
    first, other = app.write(0, change, sent=True), close if change is remove else remove
    assert both(first, app.write(1, change), app.loop) == (True, True)
    wrong = [app.write(1, change, of=2), app.write(1, other)]
    wrong.append(app.write(1, lambda state, item: (change(state, item), state["items"][-1].update(sum=6))))
    assert [both(first, each, app.loop) for each in wrong] == [(False, False)] * 3
    old, new = (row["name"] for row in app.loop.rows[:2])
    assert unexpected(wrong[0].requests, first.requests, [Expected(old=old, new=new)])
    described = first.requests[0].describe()
    assert seed % 2 == 0 or (old in described and new not in described and len(described) < 300)


@pytest.mark.parametrize("column", ["id", "name"])
def test_a_record_that_a_state_refers_to_may_be_given_by_its_id_or_by_its_name(column):
    def save(state, item):
        state["saved"].append(item["id"])

    app = App(random.Random(0), 30)
    app.state["saved"] = []
    app.redactor.remember(app._request(app.state), was_sent=True)
    items = {each["name"]: each for each in app.state["items"]}
    loop = app.loop.model_copy(update={"rows": [{"name": items[row["name"]][column]} for row in app.loop.rows]})
    first = app.write(0, save, sent=True)
    assert [both(first, app.write(1, save, of=of), loop) for of in (1, 2)] == [(True, True), (False, False)]


FORM = ["# Bestellen", "Lager", Line("Senden", 1, "button")]


@pytest.mark.parametrize(
    ("texts", "status", "differs"),
    [
        (["# Danke", "Zoë B ist bestellt.", "12 Artikel"], 200, False),
        (["# Danke", "Zoë B ist nicht vorrätig.", "12 Artikel"], 200, True),
        (["在庫切れ"], 200, True),
        (["# Danke", "Zoë B ist bestellt.", "12 Artikel"], 302, True),
    ],
)
def test_an_outcome_may_differ_only_in_the_rows_values_and_in_counts(texts, status, differs):
    def outcome(index, texts, status):
        write = held(index, state="sent")
        write.requests[0].status = status
        before, after = page_of(*FORM), page_of(*texts, url=f"{URL}/items/{index + 7}", document="2")
        return Repetition(RecordedOutcome.of(before, after, write, {}, 0), write, before, after)

    first = outcome(0, ["# Danke", "Zoë A ist bestellt.", "3 Artikel"], 200)
    assert bool(how_outcome_differs(outcome(1, texts, status), first.write, first.outcome, LOOP)) is differs
