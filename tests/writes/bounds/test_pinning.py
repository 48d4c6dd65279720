"""A dry run's permits allow the requests that it saw, and none with another record, value or field."""

import json
import random
from collections import Counter
from urllib.parse import urlencode

import pytest

from webuncertainty.core.secrets.secrets import Secrets
from webuncertainty.core.writes.patterns import parse
from webuncertainty.core.writes.permits import parse_permit
from webuncertainty.core.writes.pinning import exact_permits
from webuncertainty.core.writes.requests import Request
from webuncertainty.tools.gate import Bounds
from webuncertainty.tools.gate.paused import Paused
from webuncertainty.tools.gate.redacting import Redactor

HOME = "https://example.com"
PIECES = [*"*?[]|&={}+ \n\t\"'\\%#;,é田✓", "a", "b=", " +served", "{id}", "sha256=", "word ", "x" * 200]


def request(path, fields, as_json):
    body, kind = (json.dumps(fields), "application/json") if as_json else (urlencode(fields), "x-www-form-urlencoded")
    return Request("POST", HOME + path, body.encode(), kind)


def permits_of(requests):
    redactor = Redactor(Bounds(dry_run=True, home=HOME), Secrets())
    return exact_permits([(redactor.whole(Paused(each, "", None, None)), ()) for each in requests], HOME)


def allowed(permits, each):
    return any(parse(parse_permit(permit)[1]).matches(each) for permit in permits)


@pytest.mark.parametrize("seed", range(60))
def test_permits_hold_for_what_was_seen_and_no_more(seed):
    draw = random.Random(seed)
    as_json, name = draw.random() < 0.5, draw.choice(["note", "a[b]", "Größe", "two words"])
    fields = {name: "".join(draw.choices(PIECES, k=draw.randint(1, 6))), "state": "5"}
    ids = draw.sample(range(1, 2000), draw.choice([1, 2, 5, 900 if seed < 3 else 9]))

    def of(number, **changes):
        in_path = seed % 2
        return request(
            f"/r/{number if in_path else 0}", fields | ({} if in_path else {"id": number}) | changes, as_json
        )

    permits = permits_of(map(of, ids))
    assert sum(parse_permit(each)[0] for each in permits) == len(ids)
    assert all(allowed(permits, of(number)) for number in ids[:20] + ids[-2:])
    others = [of(2000), of(f"{ids[0]}0000"), of(ids[0], state="6"), of(ids[0], admin="1")]
    others += [of(ids[0], **{name: text}) for text in ("other", fields[name] + "x", "x" + fields[name])]
    assert not any(allowed(permits, each) for each in others), permits


def test_records_and_values_that_both_differ_are_not_crossed():
    pairs = [(1, "a"), (2, "b"), (3, "b")]
    permits = permits_of(request(f"/r/{number}", {"to": value}, False) for number, value in pairs)
    assert Counter(permits) == Counter(["1 POST /r/1 to=a +served", "2 POST /r/{2|3} to=b +served"])


def test_a_graphql_document_is_named_whole():
    def call(query, number):
        return request("/graphql", {"query": query, "variables": {"id": number}}, True)

    closing = "mutation ($id: ID!) { close(id: $id) { ok } }"
    permits = permits_of([call(closing, 1), call(closing, 2)])
    tried = [call(closing, 2), call(closing, 3), call(closing.replace("close", "purge"), 1)]
    assert [allowed(permits, each) for each in tried] == [True, False, False]


def test_a_password_is_in_no_permit():
    [permit] = permits_of([request("/me", {"password": "hunter2!", "csrf": "9f8e7d6c5b4a", "name": "Ann"}, False)])
    assert permit == "1 POST /me password=* name=Ann +served"
