"""What a request's fields are, when two requests are one write, and what the rules settle."""

import json
from urllib.parse import urlencode

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from writes.gate.strategies import URL, encodings, fields, seeded, text, words

from webuncertainty.core.writes.nature import nature_of
from webuncertainty.core.writes.patterns import parse
from webuncertainty.core.writes.requests import Request

documents = st.recursive(
    st.none() | st.booleans() | st.integers() | text,
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.sampled_from(["query", "type", "a"]), inner),
    max_leaves=8,
)
graphql_like = st.fixed_dictionaries(
    {"query": st.sampled_from(["{a}", "query A {a} mutation B {b}", "{", ""])},
    optional={"operationName": documents, "variables": documents, "extensions": documents},
)
CONTENT_TYPES = ["", "application/json", "application/graphql", "application/x-www-form-urlencoded"]
CONTENT_TYPES += ["multipart/form-data", "multipart/form-data; boundary=b"]


def as_json(document, method="POST", url=URL):
    return Request(method, url, json.dumps(document).encode(), "application/json")


@seeded
@given(
    st.binary(max_size=60) | (documents | graphql_like).map(lambda each: json.dumps(each).encode()),
    st.sampled_from(CONTENT_TYPES) | text,
    st.sampled_from(["POST", "WS", "GET"]),
    text,
)
def test_any_request_can_be_named_and_judged(body, content_type, method, query):
    request = Request(method, f"{URL}?{query}", body, content_type)
    assert all(isinstance(name, str) and isinstance(value, str) for name, value in request.fields)
    assert request.key and request.loose_key and request.shape
    assert nature_of(request) in ("safe", "write", "unclear")


@seeded
@given(fields, encodings)
def test_fields_come_back_from_any_encoding(sent, encode):
    assert dict(encode(sent).fields) == sent


@seeded
@given(fields, encodings, st.sampled_from(["csrf", "_csrf", "authenticity_token", "__VIEWSTATE", "nonce"]), st.data())
def test_order_tokens_and_boundaries_do_not_make_another_write(sent, encode, token, data):
    first, second = (dict(data.draw(st.permutations([*sent.items(), (token, data.draw(words))]))) for _ in range(2))
    assert encode(first).key == encode(second).key


@seeded
@given(fields, encodings, text, st.data())
def test_another_value_is_another_write_of_the_same_shape(sent, encode, value, data):
    name = data.draw(st.sampled_from(list(sent)))
    assume(value != sent[name] and not {value.lower(), sent[name].lower()} & {"true", "false"})
    first, second = encode(sent), encode(sent | {name: value})
    assert first.key != second.key
    assert first.shape == second.shape


@pytest.mark.parametrize(("name", "one", "other"), [("token", "ETH", "BTC"), ("msg_id", "7", "8"), ("sid", "1", "2")])
def test_a_short_value_under_a_tokens_name_says_what_is_written(name, one, other):
    assert as_json({name: one}).key != as_json({name: other}).key


@seeded
@given(fields, st.uuids(), st.uuids(), st.integers(1_600_000_000_000, 1_900_000_000_000))
def test_a_new_id_clock_or_count_is_the_same_try(sent, one, other, now):
    assume(all(set(each.hex) & set("abcdef") for each in (one, other)))
    first = as_json(sent | {"uuid": str(one), "at": now, "attempt": 1})
    second = as_json(sent | {"uuid": str(other), "at": now + 900, "attempt": 2})
    assert first.loose_key == second.loose_key
    assert first.key != second.key


@seeded
@given(fields, encodings, st.sampled_from(["action", "op", "method", "wpAction", "cmd", "operationName", "intent"]))
def test_another_operation_is_another_shape(sent, encode, name):
    assert encode(sent | {name: "list"}).shape != encode(sent | {name: "delete"}).shape


@seeded
@given(fields, encodings)
def test_no_rule_takes_a_plain_post_for_a_read(sent, encode):
    assert nature_of(encode(sent)) == "unclear"


@seeded
@given(st.sampled_from(["PUT", "PATCH", "DELETE"]), graphql_like, st.booleans())
def test_these_methods_write_whatever_they_carry(method, document, disguised):
    request = as_json(document, "GET", f"{URL}?_method={method}") if disguised else as_json(document, method)
    assert nature_of(request) == "write"


QUERIES = ["{ a }", "query mutation { a }", '# mutation\nquery { a(b: "mutation { c }") }', "subscription { a }"]
MUTATIONS = ["mutation { a }", "# query\nmutation query { a }", "fragment F on T { a } ,mutation{ ...F }"]


@seeded
@given(st.lists(st.sampled_from(QUERIES + MUTATIONS), min_size=1, max_size=4))
def test_a_graphql_batch_reads_only_if_all_of_it_does(batch):
    expected = "write" if set(batch) & set(MUTATIONS) else "safe"
    assert nature_of(as_json([{"query": each, "variables": {}} for each in batch])) == expected


@pytest.mark.parametrize("document", QUERIES + MUTATIONS)
def test_graphql_is_judged_alike_in_every_envelope(document):
    form = urlencode({"query": document})
    envelopes = [
        as_json({"query": document}),
        as_json({"id": "1", "type": "subscribe", "payload": {"query": document}}, "WS"),
        Request("POST", URL, document.encode(), "application/graphql"),
        Request("POST", URL, form.encode(), "application/x-www-form-urlencoded"),
        Request("GET", f"{URL}?{form}"),
    ]
    assert set(map(nature_of, envelopes)) == {"safe" if document in QUERIES else "write"}


@pytest.mark.parametrize(
    ("payload", "verdict"),
    [
        ({"query": "query A { a } mutation B { b }", "operationName": "A"}, "safe"),
        ({"query": "query A { a } mutation B { b }", "operationName": "B"}, "write"),
        ({"query": "query A { a } mutation B { b }"}, "unclear"),
        ({"query": "query A { a } mutation A { b }", "operationName": "A"}, "unclear"),
        ({"query": "{ a }", "title": "My saved query"}, "unclear"),
        ({"extensions": {"persistedQuery": {"sha256Hash": "ab12"}}}, "unclear"),
        ({"query": "DROP TABLE users"}, "unclear"),
        ({"query": "{a" * 5000 + "}" * 5000}, "unclear"),
        ([], "unclear"),
    ],
)
def test_graphql_that_is_in_doubt_is_left_to_the_model(payload, verdict):
    assert nature_of(as_json(payload)) == verdict


@pytest.mark.parametrize(
    ("pattern", "path", "reads"),
    [
        ("/search", "/search?q=a", True),
        ("*/search", "/api/search", True),
        ("shop.test/api/*", "/api/search", True),
        ("POST /search", "/search", True),
        ("/rpc *list*", "/rpc", True),
        ("/rpc?op=list", "/rpc?op=list", True),
        ("PUT /search", "/search", False),
        ("/search", "/search/save", False),
        ("*/search", "/delete?next=/search", False),
        ("/rpc *find*", "/rpc", False),
        ("/rpc?op=list", "/rpc?op=delete", False),
        ("other.test/*", "/other.test/search", False),
    ],
)
def test_a_read_pattern_opens_only_what_it_names(pattern, path, reads):
    assert parse(pattern).matches(as_json({"do": "list"}, url=f"https://shop.test{path}")) == reads
