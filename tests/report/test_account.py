"""The account of changes as a pure function of a run's records."""

import random
import re

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from webuncertainty.core.actions import OPS, Action, Step
from webuncertainty.core.pages.observation import Locator
from webuncertainty.core.results.result import Result, summarize
from webuncertainty.core.results.values import values_of
from webuncertainty.core.results.wording import control_name, plain_action
from webuncertainty.core.writes.record import Write
from webuncertainty.core.writes.redacted import RedactedRequest
from webuncertainty.tools.migrations.actions import steps_in
from webuncertainty.tools.run_writes import account_in, account_of

SAVE = 'type textbox "Town" with "Leith", then click button "Save"'
TEXTS = st.lists(st.sampled_from(['"', "\\", "[3]", ", then", " with", " in", "é", "a"]), max_size=8).map("".join)


def request(status=None, url="http://shop.test/save", **fields):
    return {"method": "POST", "url": url, "fields": fields or {"city": "Leith"}, "status": status}


def write(id, state, *requests, **more):
    known = {"id": id, "state": state, "action": SAVE, "steps": steps_in(SAVE), "page": "http://shop.test/"}
    return known | {"requests": list(requests)} | more


def commit(id, state, *requests, **more):
    return {"kind": "commit"} | write(id, state, *requests, **more)


def steps_of(action):
    return list(map(Step.model_validate, steps_in(action)))


def searching(id, *events):
    """The events of one action that is held."""
    return [{"node": "select"}, {"node": "simulate", "held": write(id, "held", request())}, *events]


def decided(id, state, **more):
    return {"node": "approve", "decided": write(id, state, request(), **more)}


@settings(max_examples=100, derandomize=True, database=None, deadline=None)
@given(st.lists(st.tuples(TEXTS.map(str.strip), TEXTS.map(str.strip), TEXTS.map(str.strip)), min_size=1, max_size=3))
def test_an_actions_text_gives_back_its_steps(fields):
    steps = [Step(op="type", element=Locator(role="textbox", name=n, context=c), value=v) for n, c, v in fields]
    assert steps_of(str(Action(steps=steps))) == steps


@pytest.mark.parametrize("op", [*OPS, "own_op"])
@pytest.mark.parametrize("element", [None, Locator(role="button", name="Go")])
def test_every_op_has_everyday_words(op, element):
    step = Step(op=op, element=element, value="{x}")
    assert '"' not in plain_action([step]) + control_name(step)


def test_a_token_in_a_requests_query_is_not_described():
    held = RedactedRequest(method="GET", url="http://shop.test/menu?authenticity_token=KjAOn9V5RAt2&ids=7")
    assert held.describe() == "GET http://shop.test/menu?authenticity_token=(hidden)&ids=7"


def test_values_take_a_label_only_when_it_is_certain_and_tokens_are_left_out():
    action = 'type textbox "Town" with "Leith", then type spinbutton "Count" with "1", then click button "Save"'
    fields = {"page": "1", "n": "1", "city": "Leith", "note": "", "pw": "(hidden)", "pin": "{{PIN}}"}
    sent = RedactedRequest(**request(url="http://shop.test/save?id=a+b&access_token=abc", **fields))
    assert values_of(steps_of(action), [sent]) == ([("page", "1"), ("n", "1"), ("Town", "Leith"), ("id", "a b")], 3)
    emptied = RedactedRequest(**request(phone=""))
    assert values_of(steps_of('type textbox "Phone" with ""'), [emptied]) == ([("Phone", "(empty)")], 0)
    assert values_of(steps_of('type textbox "Word" with a password, then click button "Go"'), []) == ([], 1)


@pytest.mark.parametrize(
    ("entry", "kind", "why"),
    [
        (commit("a", "unknown", request(504)), "unknown", "gave up waiting (HTTP 504)"),
        (commit("a", "sent", request(200), unfinished=True), "unknown", "Only a part"),
        (commit("a", "failed", request(200), request(403)), "failed", "Of its 2 requests, 1 met no error"),
        (commit("a", "failed", request(200), message="No"), "failed", "reply reported a problem"),
        (commit("a", "dropped", landed=""), "unsent", "nothing left the browser"),
        (commit("a", "sent", request() | {"method": "WS"}), "sent", "no reply to check"),
        (commit("a", "sent", request(200), typed={"Town": "It was garbled"}), "sent", "It was garbled"),
    ],
)
def test_a_commit_is_listed_as_no_surer_than_its_record(entry, kind, why):
    [change] = account_of([entry], [], None).changes
    assert change.kind == kind and why in change.why


def test_a_failure_that_was_made_good_stays_listed_and_a_routine_sign_in_is_no_change():
    journal = [commit("s", "sent", request(302), by="routine"), commit("a", "failed", request(422))]
    account = account_of([*journal, commit("b", "sent", request(200))], [], None)
    assert (account.headline, len(account.sign_ins)) == ("1 change sent, 1 refused by the site.", 1)
    assert account.changes[0].why.endswith("A later try was sent.")


def test_a_lost_or_damaged_journal_never_reads_as_nothing_sent():
    entry = commit("a", "sent", request(200))
    events = searching("a", decided("a", "granted"), {"node": "commit", "write": entry, "happened": ["Saved"]})
    result = Result(status="done", reason="", writes=[summarize(Write.model_validate(entry))])
    assert account_of([], events, result).headline == "1 change sent."
    damaged = account_of([{"kind": "commit"}, []], events, None)
    assert damaged.headline == "1 change with an unknown outcome." and "damaged" in damaged.lines()[-1]
    assert account_of([{"kind": "commit"}], [], None).headline == "The damaged record shows no change as sent."


def test_a_folder_that_cannot_be_read_never_reads_as_nothing_sent(tmp_path):
    assert account_in(tmp_path).headline == "The damaged record shows no change as sent."


def test_a_request_that_passed_as_a_read_is_no_change_and_is_named():
    events = searching("a", decided("a", "read"), {"node": "simulate", "happened": ["Found"], "score": 8})
    account = account_of([{"kind": "read", **request()}], events, None)
    assert account.changes == [] and account.caveats[0].endswith("POST http://shop.test/save")


def test_a_pages_text_cannot_control_the_terminal():
    entry = commit("a", "failed", request(400, note="a\x1b[2J\nSent."), message="\x9b1m\rDone")
    assert all(line.isprintable() for line in account_of([entry], [], None).lines())


@pytest.mark.parametrize("seed", range(30))
def test_each_write_is_listed_once_and_the_headline_counts_the_list(seed):
    chance, journal, events, expected = random.Random(seed), [], [], []
    for id in map(str, range(chance.randint(1, 8))):
        fate = chance.choice(["sent", "failed", "killed", "refused", "refused with no journal", "dropped"])
        if fate in ("sent", "failed"):
            last = commit(id, fate, request(200 if fate == "sent" else 500))
            journal += [commit(id, "sending", request()), last]
            events += searching(id, decided(id, "granted"), {"node": "commit", "write": last, "happened": ["Saved"]})
        elif fate == "killed":
            journal.append(commit(id, "sending", request()))
            events += searching(id, decided(id, "granted"))
        elif fate == "dropped":
            events += searching(id, decided(id, "dropped"))
        else:
            events += searching(id, refusal := decided(id, "refused", why="the user said no"))
            journal += [{"kind": "unsent"} | refusal["decided"]] if fate == "refused" else []
        expected.append({"sent": "sent", "failed": "failed", "killed": "unknown"}.get(fate, "unsent"))
    account = account_of(journal, events, None)
    assert [change.kind for change in account.changes] == expected
    assert list(map(int, re.findall(r"\d+", account.headline))) == [len(each) for each in account.groups.values()]
