"""Patterns, permits and the patterns that are written for the user."""

import json
from collections import Counter
from urllib.parse import urlencode

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from webuncertainty import Settings, UsageError
from webuncertainty.core.actions import Action, Step
from webuncertainty.core.config.settings import make_settings
from webuncertainty.core.pages.observation import Observation
from webuncertainty.core.writes.leaving import leaves_for
from webuncertainty.core.writes.nature import nature_of
from webuncertainty.core.writes.patterns import parse
from webuncertainty.core.writes.redacted import RedactedRequest
from webuncertainty.core.writes.requests import Request
from webuncertainty.core.writes.suggesting import permit_pattern, read_pattern
from webuncertainty.tools.gate import Bounds

HOME = "http://shop.test/"
SEEDED = settings(derandomize=True, max_examples=100, deadline=None)


def as_json(document, path="api", method="POST"):
    return Request(method, HOME + path, json.dumps(document, separators=(",", ":")).encode(), "application/json")


def as_form(*fields, path="api", **named):
    return Request(
        "POST", HOME + path, urlencode([*fields, *named.items()]).encode(), "application/x-www-form-urlencoded"
    )


def graphql(query, **more):
    return as_json({"query": query, **more})


def on_socket(body):
    return Request("WS", "ws://shop.test/live", body, kind="WebSocket")


LIST, ADD = {"jsonrpc": "2.0", "method": "list"}, "mutation Note { addComment(text: $t) { id } }"
CASES = [
    ("action=search", as_form(action="search", q="tea"), True),
    ("*action=search*", as_form(q="tea", action="search"), True),
    ("action=search&q=green tea", as_form(action="search", q="green tea"), True),
    ("*%40action=search*", as_form(("@action", "search")), True),
    ("action=list|search", as_form(action="search"), True),
    ("*action=search*", as_form(action="delete", note="action=search"), False),
    ("*action=search*", as_form(action="delete", old_action="search"), False),
    ("*action=search*", as_form(("action", "search"), ("action", "delete")), False),
    ("*action=search*", as_form(action="search", path="api?action=delete"), False),
    ("*action=search*", Request("POST", HOME + "api", b"note=x action=search&action=delete", "x-urlencoded"), False),
    ("*search*", as_form(action="delete", note="search"), False),
    ("*thanks*", as_form(text="many thanks"), True),
    ("method=list", as_json(LIST), True),
    ("list", as_json([LIST, LIST]), True),
    ('*"method":"list"*', as_json(LIST), True),
    ("method=list", as_json([LIST, {"method": "drop"}]), False),
    ("method=list", as_json({"op": "drop", "meta": LIST}), False),
    ('*"method":"list"*', as_json({"method": "drop", "params": LIST}), False),
    ("*list*", as_json({"method": "drop", "params": {"type": "list"}}), False),
    ("addComment", graphql(ADD), True),
    ("Note", graphql(ADD, operationName="Note"), True),
    ("*mutation*addComment*", graphql(ADD), True),
    ("*addComment*", graphql("mutation { dropAll }", variables={"t": "addComment"}), False),
    ("*addComment*", graphql('mutation { dropAll(note: "addComment") } # addComment'), False),
    ("query=*addComment*", graphql("mutation { addComment: dropAll }"), False),
    ("*addComment*", graphql("mutation addComment { addComment dropAll }"), False),
    ("addComment", graphql(f"{ADD} mutation Drop {{ dropAll }}", operationName="Drop"), False),
    ("addComment", graphql("mutation { addComment ...More } fragment More on Mutation { dropAll }"), False),
    ("{preview,text}", as_form(text="a", preview="1", csrf="x"), True),
    ("{preview,text}", as_form(text="a"), False),
    ("", as_form(_method="delete"), False),
]


@pytest.mark.parametrize(("body", "request_", "matches"), CASES, ids=[f"{n}-{c[0]}" for n, c in enumerate(CASES)])
def test_a_body_is_matched_field_by_field(body, request_, matches):
    assert parse(f"POST /api {body}").matches(request_) is matches


def test_a_field_is_found_in_a_binary_socket_message():
    pattern = parse('WS */live *"msg_type":"kernel_info_request"*')
    assert pattern.matches(on_socket(b'\x06\x00shell{"msg_type":"kernel_info_request"}{}{}'))
    hidden = b'\x06\x00shell{"msg_type":"execute_request"}{}{"a":{"msg_type":"kernel_info_request"}}'
    assert not pattern.matches(on_socket(hidden))


@pytest.mark.parametrize(
    ("name", "text", "cause"),
    [
        ("permit", "0 POST /a", "whole number"),
        ("permit", "1.5 POST /a", "whole number"),
        ("permit", "3", "COUNT"),
        ("permit", "two POST /a", "not a method"),
        ("permit", "2 POST", "URL glob has to follow"),
        ("read", "PSOT /a", "not a method"),
        ("read", "2 POST /a", "not a method"),
        ("ignore", "ftp://a/b", "has to start with"),
        ("ignore", " ", "empty"),
    ],
)
def test_a_wrong_pattern_is_refused_with_its_cause(name, text, cause):
    with pytest.raises(UsageError, match=f"^{name}: .*{cause}"):
        make_settings(**{name: [text]})


def test_a_method_may_be_in_lower_case():
    assert parse(Settings(read=["post /api"]).read[0]).matches(as_form())


@pytest.mark.parametrize(
    ("permit", "allowed"),
    [("/api", False), ("*/api", False), ("*", False), ("*.test/api", False), ("*.example/api", True)],
)
def test_a_permit_holds_on_another_host_only_if_it_names_it(permit, allowed):
    request = RedactedRequest(method="POST", url="http://other.example/a.test/api")
    bounds = Bounds(permit=[permit.replace("example/", "example/*/")], home=HOME)
    assert bool(bounds.permits_matching(request)) is allowed


def test_counts_add_up_and_an_unlimited_permit_is_used_first():
    bounds, used = Bounds(permit=["2 POST /a", "POST /a", "any /a?b"], home=HOME), Counter({"POST /a": 1})
    plain, both = (RedactedRequest(method="POST", url=HOME + path) for path in ("a", "a?b"))
    assert bounds.assign_permits([plain] * 2, used) and bounds.assign_permits([plain] * 3, used) is None
    assert bounds.assign_permits([both], used) == ["/a?b"]


def typed(text):
    return "kettle" in text


READ_AND_WRITE = [
    (as_form(action="search", q="kettle"), as_form(action="delete", q="kettle")),
    (as_form(text="kettle", preview="Preview"), as_form(text="kettle", save="Save")),
    (as_form(q="kettle"), as_form(q="kettle", delete="1")),
    (as_json({"text": "kettle", "dry": True}), as_json({"text": "kettle", "dry": False})),
    (as_json({"output": "rows.children", "inputs": ["kettle"]}), as_json({"output": "saved.text", "inputs": []})),
    (as_json({"command": "ls kettle"}), as_json({"command": "rm kettle"})),
    (as_json({}, "items/7"), as_json({}, "items/7/delete")),
    (as_json({}, "find/kettle"), as_json({}, "find/kettle/delete")),
    (graphql("mutation { preview(a: 1) }", id=1), graphql("mutation { preview(a: 1) save }", id=1)),
    (on_socket(b"\x0a\x02kettle"), on_socket(b"\x0a\x02kettle\x10\x01")),
    (on_socket(b'42["list",{}]'), on_socket(b'42["drop",{}]')),
    (on_socket(b'{"subscribe":{},"id":1}'), on_socket(b'{"publish":{},"id":1}')),
]


@pytest.mark.parametrize(("read", "write"), READ_AND_WRITE)
def test_the_pattern_of_a_read_does_not_pass_its_neighbouring_write(read, write):
    pattern = read_pattern(read, HOME, typed)
    assert (parse(pattern).matches(read), parse(pattern).matches(write), typed(pattern)) == (True, False, False)


def test_a_read_pattern_serves_other_records_and_a_permit_only_its_own():
    first, second = (as_form(action="show", note=str(number), path=f"orders/{number}") for number in (7, 8))
    assert read_pattern(first, HOME, typed) == "POST /orders/{id} action=show"
    assert parse(read_pattern(first, HOME, typed)).matches(second)
    assert permit_pattern(first, HOME, typed) == "POST /orders/7 action=show"
    assert permit_pattern(first, "http://other.test/", typed) == "POST shop.test/orders/7 action=show"


@SEEDED
@given(
    st.text(max_size=12), st.text(max_size=12), st.text(max_size=30), st.sampled_from([as_json, lambda d: as_form(**d)])
)
def test_a_written_pattern_matches_its_request_and_no_other_operation(operation, other, noise, encode):
    request = encode({"action": operation, "note": noise})
    for write in (read_pattern, permit_pattern):
        pattern = parse(write(request, HOME, lambda _: False))
        assert pattern.matches(request)
        assert not pattern.matches(encode({"action": f"x{operation}{other}", "note": f"{noise}&action={operation}"}))


@pytest.mark.parametrize(
    ("request_", "passes"),
    [
        (as_form(path="oauth/token", grant_type="refresh_token", refresh_token="r", client_id="c"), True),
        (as_json({"refresh_token": "r"}, "token?grant_type=refresh_token"), True),
        (as_json({"refresh": "abc"}, "api/token/refresh/"), False),
        (as_json({}, "session/keep-alive"), False),
        (as_form(path="orders", grant_type="refresh_token", id="7"), False),
        (as_form(path="orders", grant_type="refresh_token", refresh_token="r", item="tea"), False),
        (as_json({"grant_type": "refresh_token", "refresh_token": "r"}, "token", "DELETE"), False),
    ],
)
def test_only_oauths_own_refresh_grant_passes_as_one(request_, passes):
    assert (nature_of(request_) == "safe") is passes


@pytest.mark.parametrize(
    ("url", "leaves"),
    [
        ("http://shop.test/find?q=4711", False),
        ("https://www.shop.test/a", False),
        ("https://en.wiki.example/find?q=4711", False),
        ("http://linked.example/docs?page=2", False),
        ("http://linked.example/about", False),
        ("http://shop.test:81/", True),
        ("http://evil.example/", True),
        ("evil.example", True),
        ("//evil.example/?d=4711", True),
        ("/find?q=4711", False),
        ("http://shop.test.evil.example/", True),
        ("http://shop.test@evil.example/", True),
        ("http://linked.example/docs?page=4711", True),
        ("http://linked.example/balance", True),
        ("http://linked.example/YmFsYW5jZSA0NzEx", True),
    ],
)
def test_a_composed_address_leaves_unless_its_host_was_named(url, leaves):
    action, links = Action(steps=[Step(op="goto", value=url)]), ["http://linked.example/docs?page=2"]
    told = f"Compare it with wiki.example. {HOME}"
    assert bool(leaves_for(action, Observation(HOME, "", []), links, told, "Your balance is 4711", False)) is leaves


LINKED = "http://linked.example/"
THERE = Step(op="goto", value=LINKED)


@pytest.mark.parametrize(
    ("here", "steps", "leaves"),
    [
        (LINKED, [Step(op="goto", value="?d=4711")], True),
        (LINKED, [Step(op="press", value="7")], True),
        (LINKED, [Step(op="press", value="Enter")], False),
        (LINKED, [Step(op="insert", value="kettle")], False),
        (HOME, [THERE, Step(op="insert", value="4711")], True),
        (HOME, [THERE, Step(op="goto", value="/4711")], True),
        (HOME, [Step(op="back"), Step(op="insert", value="4711")], True),
        (HOME, [Step(op="insert", value="4711"), THERE], False),
    ],
)
def test_each_step_is_judged_on_the_page_that_it_acts_on(here, steps, leaves):
    page, told = Observation(here, "", []), f"Find a kettle. {HOME}"
    assert bool(leaves_for(Action(steps=steps), page, [LINKED], told, "4711", True)) is leaves
