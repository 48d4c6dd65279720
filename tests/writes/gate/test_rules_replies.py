"""What a reply says of a write, and what makes a missing write good."""

import json

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from writes.gate.strategies import URL, encodings, fields, in_json, seeded, words

from webuncertainty.core import repeats
from webuncertainty.core.actions import Action
from webuncertainty.core.results.result import Ending
from webuncertainty.core.results.unsent import missing_writes, reconcile
from webuncertainty.core.secrets.secrets import Secrets
from webuncertainty.core.writes.record import Write
from webuncertainty.core.writes.replies import SIGNED_OUT, error_in_reply
from webuncertainty.core.writes.requests import Request
from webuncertainty.tools.gate import Bounds
from webuncertainty.tools.gate.redacting import Redactor

ORDER = in_json({"item": "book"})
documents = st.recursive(
    st.none() | st.booleans() | st.integers() | words,
    lambda inner: (
        st.lists(inner, max_size=3)
        | st.dictionaries(st.sampled_from(["ok", "data", "errors", "error", "status", "message", "a"]), inner)
    ),
    max_leaves=10,
)


MUTATION = in_json({"query": "mutation { add { id } pay { id } }"})
PERSISTED = in_json({"extensions": {"persistedQuery": {"version": 1, "sha256Hash": "ab"}}})
CALL = {"jsonrpc": "2.0", "method": "order", "id": 1}
DENIED = {"error": {"code": -1, "message": "Denied"}}
ERRORS = {"errors": [{"message": "One"}, {"message": "Two"}]}


@pytest.mark.parametrize(
    ("sent", "reply", "message"),
    [
        (ORDER, {"ok": False}, '{"ok": false}'),
        (ORDER, {"success": False, "errors": {"email": ["ist vergeben"]}}, "email: ist vergeben"),
        (in_json(CALL), DENIED, "Denied"),
        (in_json([CALL, CALL]), [{"jsonrpc": "2.0", "result": 1}, {"jsonrpc": "2.0"} | DENIED], "Denied"),
        (in_json({"method": "order", "params": [], "id": 1}), {"result": None, "error": "Nein"}, "Nein"),
        (MUTATION, ERRORS, "One; Two"),
        (MUTATION, {"data": None} | ERRORS, "One; Two"),
        (MUTATION, {"data": {"add": {"id": 1}, "pay": None}} | ERRORS, "One; Two"),
        (PERSISTED, {"data": {"add": None}} | ERRORS, "One; Two"),
    ],
)
def test_a_protocols_own_error_and_a_false_flag_are_failures(sent, reply, message):
    assert error_in_reply(sent, 200, "", json.dumps(reply)) == message


@pytest.mark.parametrize(
    ("sent", "reply"),
    [
        (ORDER, {"status": "error", "message": "No stock"}),
        (ORDER, {"id": 7, "status": "declined"}),
        (ORDER, {"code": 500}),
        (ORDER, DENIED),
        (ORDER, {"data": None} | ERRORS),
        (ORDER, {"succeeded": False}),
        (ORDER, {"data": {"ok": False}}),
        (ORDER, [{"ok": True}, {"ok": False, "error": "Row 2"}]),
        (ORDER, {"ok": 0, "success": None}),
        (in_json({"query": "red lamps"}), ERRORS),
        (in_json(CALL), {"result": {"error": "of the record"}, "error": None}),
        (MUTATION, {"data": {"add": {"cart": None, "userErrors": [{"message": "Sold out"}]}}}),
        (MUTATION, {"data": {"add": {"id": 1}, "pay": {"id": None}}} | ERRORS),
        (MUTATION, {"data": {"add": None}, "errors": []}),
    ],
)
def test_no_other_name_or_word_of_a_reply_is_a_failure(sent, reply):
    assert error_in_reply(sent, 200, "", json.dumps(reply)) == ""


def test_a_journals_doubt_from_an_earlier_release_is_passed_over():
    request = {"method": "POST", "url": URL, "status": 200, "doubt": "status: declined"}
    assert str(Write.model_validate({"state": "sent", "requests": [request]})).endswith("HTTP 200): SENT")


def test_a_record_that_comes_back_as_it_was_sent_is_no_verdict():
    result = {"status": "failed", "success": False, "error": "Timed out"}
    assert error_in_reply(in_json(result), 201, "", json.dumps(result | {"id": 3})) == ""


@seeded
@given(documents, st.sampled_from([None, 200, 422]), st.sampled_from([ORDER, MUTATION, in_json(CALL)]))
def test_any_reply_can_be_read(reply, status, sent):
    assert isinstance(error_in_reply(sent, status, "", json.dumps(reply)), str)


@pytest.mark.parametrize(
    ("path", "location", "signed_out"),
    [
        ("/save", "/users/sign_in", True),
        ("/save", "/wp-login.php?redirect_to=a", True),
        ("/save", "/blog/login-tips", False),
        ("/logout", "/login", False),
        ("/password/reset", "/login", False),
    ],
)
def test_a_redirect_to_sign_in(path, location, signed_out):
    request = Request("POST", f"https://shop.test{path}")
    assert (error_in_reply(request, 302, f"https://shop.test{location}", "") == SIGNED_OUT) == signed_out


@seeded
@given(fields, encodings, st.sampled_from(["request_id", "msg_id", "trace_id", "timestamp", "annonce", "to_token"]))
def test_a_value_that_may_tell_writes_apart_does(sent, encode, name):
    assert encode(sent | {name: "REQ-1001"}).key != encode(sent | {name: "REQ-1002"}).key


@seeded
@given(fields, fields, encodings)
def test_other_values_are_the_same_operation_and_another_name_is_not(one, other, encode):
    assert encode(one | {"payment_method": "card"}).operation == encode(other | {"payment_method": "cash"}).operation
    assert encode(one | {"action": "order"}).operation != encode(one | {"action": "wish"}).operation


def write(number, path, status):
    sent = [
        Redactor(Bounds(), Secrets())
        .plain(Request("POST", f"https://shop.test/{path}"))
        .model_copy(update={"status": status})
    ]
    return Write(id=str(number), action=path, page=URL).answered(sent)


@seeded
@given(st.lists(st.tuples(st.sampled_from("abc"), st.sampled_from([200, 200, 422, 500, None])), max_size=6))
def test_a_sure_ending_needs_each_failed_operation_to_be_sent_later(history):
    writes = [write(number, *each) for number, each in enumerate(history)]
    lacking = {
        path for at, (path, status) in enumerate(history) if (status or 0) > 400 and (path, 200) not in history[at:]
    }
    missing = missing_writes(writes, [])
    ending = reconcile(Ending(status="done", reason="Done", confidence=0.9), writes, missing, [])
    assert {each.action for each in missing} == lacking
    assert (ending.confidence > 0.5) == (not lacking and None not in [status for _, status in history])


@seeded
@given(st.lists(st.sampled_from([200, 422, None]), min_size=1, max_size=14), st.booleans(), st.sets(st.integers(0, 13)))
def test_a_repeat_takes_the_mark_and_having_been_told(statuses, repeat, warned):
    writes = [write(number, "buy", status) for number, status in enumerate(statuses)]
    allowed = repeats.repeatable(writes, Action(repeat=repeat), set(map(str, warned)))
    assume(allowed)
    assert repeat
    for number in set(map(int, allowed)) - warned:
        assert statuses[number] is not None and number >= len(statuses) - repeats.MOST_WRITES_SHOWN
