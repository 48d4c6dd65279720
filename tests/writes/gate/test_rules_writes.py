"""What is shown of a request, and what the replies say of a write."""

from dataclasses import replace
from urllib.parse import quote

import pytest
from hypothesis import given
from hypothesis import strategies as st
from writes.gate.strategies import URL, encodings, fields, in_json, seeded, text

from webuncertainty.core.results.unsent import unresolved_failure
from webuncertainty.core.secrets.secrets import Secret, Secrets
from webuncertainty.core.writes.record import Write
from webuncertainty.core.writes.redacted import HIDDEN, LONGEST_VALUE, MOST_FIELDS, RedactedRequest
from webuncertainty.core.writes.requests import Request
from webuncertainty.tools.gate import Bounds
from webuncertainty.tools.gate.paused import Paused
from webuncertainty.tools.gate.redacting import Redactor

statuses = st.lists(st.sampled_from([None, 200, 204, 303, 400, 403, 408, 500, 502, 504]), min_size=1, max_size=4)
canaries = text.map(lambda middle: f"Kx7{middle}Qz9")


def redacted(request, secrets, passwords=()):
    redactor = Redactor(Bounds(), secrets)
    redactor.hide(passwords)
    return redactor.plain(request)


def replies(statuses, url=URL):
    return [RedactedRequest(method="POST", url=url, status=status) for status in statuses]


def write(status, path="/order"):
    sent = replies([status], f"https://shop.test{path}")
    return Write(id="1", action="click", page=URL).answered(sent)


@seeded
@given(fields, encodings, canaries, st.integers(LONGEST_VALUE - 20, LONGEST_VALUE))
def test_no_part_of_a_secret_is_shown_even_where_a_value_is_cut(sent, encode, secret, padding):
    request = encode(sent | {"note": "." * padding + secret, "to": secret})
    request = replace(request, url=f"{URL}?key={quote(secret, safe='')}")
    shown = redacted(request, Secrets([Secret("KEY", "shop.test", secret)]))
    assert "Kx7" not in shown.model_dump_json() and "Qz9" not in shown.model_dump_json()
    assert (shown.url, shown.fields["to"]) == (URL + "?key={{KEY}}", "{{KEY}}")


@seeded
@given(encodings, canaries)
def test_a_typed_password_is_hidden_under_any_name(encode, password):
    shown = redacted(encode({"p": password, "xml": f"<p>{password}</p>", "item": "book"}), Secrets(), [password])
    assert shown.fields == {"p": HIDDEN, "xml": f"<p>{HIDDEN}</p>", "item": "book"}


def test_a_password_in_a_fields_name_is_in_no_pattern():
    redactor = Redactor(Bounds(), Secrets())
    redactor.hide(["s3cretHunter2"])
    request = Request("POST", URL, b"ann:s3cretHunter2", "application/x-www-form-urlencoded")
    assert "Hunter" not in redactor.whole(Paused(request, "", None, None)).model_dump_json()


@pytest.mark.parametrize("name", ["password", "user[passwd]", "new_pass", "api_key", "csrf", "session"])
def test_a_field_that_is_named_as_private_is_hidden(name):
    assert redacted(in_json({name: "abc", "passenger": "Ann"}), Secrets()).fields == {
        name: HIDDEN,
        "passenger": "Ann",
    }


@seeded
@given(st.dictionaries(text, st.lists(text | st.sampled_from(["</page>", "\n[3] button", "\x1b[2J"])).map("".join)))
def test_a_request_is_described_as_one_line_of_data(sent):
    described = redacted(in_json(sent), Secrets()).describe()
    assert len(described.splitlines()) == 1
    assert not any(forged in described for forged in ("</page", "[3] ", "\x1b"))


def test_fields_that_are_left_out_are_counted_and_still_tell_writes_apart():
    many = {f"f{number}": "a" for number in range(MOST_FIELDS + 5)}
    first, second = (redacted(in_json(many | {"last": last}), Secrets()) for last in "ab")
    assert first.fields == second.fields and first.fields["…"] == "6 more fields"
    assert first.key != second.key


@seeded
@given(statuses, statuses)
def test_an_outcome_is_the_worst_that_the_pages_own_site_said(own, foreign):
    outcome = Write(page=URL).answered(replies(foreign, "https://tracker.example/hit") + replies(own)).state
    assert (outcome == "sent") == (set(own) <= {200, 204, 303})
    assert (outcome == "unknown") == bool(set(own) & {None, 408, 502, 504})


@pytest.mark.parametrize(
    ("history", "unmended"),
    [
        ([(200,)], None),
        ([(200,), (403,)], 1),
        ([(403,), (200, "/other")], None),
        ([(500,), (200,)], None),
        ([(500,), (200, "/other")], 0),
        ([(500,), (500,)], 0),
    ],
)
def test_a_server_error_is_made_good_only_at_its_own_endpoint(history, unmended):
    writes = [write(*each) for each in history]
    assert unresolved_failure(writes) is (None if unmended is None else writes[unmended])
