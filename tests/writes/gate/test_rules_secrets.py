"""A secret is scrubbed in every spelling that a page may echo, and revealed on its own host only."""

import base64
import html
import json
from urllib.parse import quote, quote_plus, unquote

import pytest
from hypothesis import given
from hypothesis import strategies as st
from writes.gate.strategies import seeded, text, words

from webuncertainty.core.config.options import SafetyOptions
from webuncertainty.core.errors import StepError, UsageError
from webuncertainty.core.secrets.secrets import Secrets

START = "https://shop.test/login"
values = text.filter(lambda middle: "\0" not in middle).map(lambda middle: f"Kx7{middle}Qz9")
SPELLINGS = {
    "as typed": str,
    "upper case": str.upper,
    "lower case": str.lower,
    "in a path": quote,
    "in a form": quote_plus,
    "in a URL in a URL": lambda value: quote(quote_plus(value), safe=""),
    "in HTML": html.escape,
    "in ASCII HTML": lambda value: html.escape(value).encode("ascii", "xmlcharrefreplace").decode(),
    "in JSON": lambda value: json.dumps(value)[1:-1],
    "in UTF-8 JSON": lambda value: json.dumps(value, ensure_ascii=False)[1:-1],
    "in JSON in a URL": lambda value: quote(json.dumps(value)[1:-1], safe=""),
    "with folded white space": lambda value: " ".join(value.split()),
    "in base64": lambda value: base64.b64encode(value.encode()).decode().rstrip("="),
    "in URL-safe base64": lambda value: base64.urlsafe_b64encode(value.encode()).decode().rstrip("="),
}


def holding(value, spec="KEY", start=START):
    return Secrets.of(SafetyOptions(secret=[spec]), start, {"KEY": value})


@seeded
@given(values)
def test_every_spelling_is_scrubbed_and_the_rest_is_kept(value):
    secrets = holding(value)
    scrubbed = {name: secrets.scrub(f"Hello, {spell(value)}!") for name, spell in SPELLINGS.items()}
    assert scrubbed == dict.fromkeys(SPELLINGS, "Hello, {{KEY}}!")


@seeded
@given(values, words)
def test_a_secret_is_found_in_basic_authentication(value, user):
    header = base64.b64encode(f"{user}:{value}-long".encode()).decode()
    before, _, after = holding(f"{value}-long").scrub(header).partition("{{KEY}}")
    assert len(before) <= (len(user) + 1) * 4 // 3 + 1 and len(after) <= 3


@seeded
@given(st.lists(st.sampled_from(["hunter", "hunter22", "TOKEN", " ", "{{", "}}", "2"])).map("".join))
def test_overlapping_secrets_are_scrubbed_once_and_for_all(page):
    environment = {"SHORT": "hunter", "LONG": "hunter22", "A_TOKEN": "token"}
    secrets = Secrets.of(SafetyOptions(secret=list(environment)), START, environment)
    once = secrets.scrub(page)
    assert "hunter" not in once and "{{SHORT}}22" not in once
    assert secrets.scrub(once) == once


@seeded
@given(values)
def test_a_placeholder_is_filled_in_exactly_and_other_braces_stay(value):
    secrets = holding(value)
    assert secrets.reveal("{{KEY}} {{OTHER}}", START) == value + " {{OTHER}}"
    assert unquote(secrets.reveal("{{KEY}}", START, in_url=True)) == value
    assert "Kx7" not in repr(secrets.all)


@pytest.mark.parametrize(
    ("spec", "start", "page", "usable"),
    [
        ("KEY", START, "https://shop.test/other", True),
        ("KEY", START, "http://shop.test/login", False),
        ("KEY", START, "https://www.shop.test/", False),
        ("KEY", START, "about:blank", False),
        ("KEY", "http://shop.test", "https://shop.test/", True),
        ("KEY", "http://shop.test", "http://shop.test:8080/", False),
        ("KEY", "http://[::1]:3000", "http://[::1]:3000/", True),
        ("KEY", "http://localhost:3000", "http://localhost:3001/", False),
        ("KEY@*.id.test", START, "https://eu.id.test/", True),
        ("KEY@id.test", START, START, False),
    ],
)
def test_a_secret_is_bound_to_one_host(spec, start, page, usable):
    secrets = holding("hunter2", spec, start)
    if usable:
        assert secrets.reveal("{{KEY}}", page) == "hunter2"
    else:
        with pytest.raises(StepError, match="may only be used on"):
            secrets.reveal("{{KEY}}", page)


@pytest.mark.parametrize(
    ("spec", "value", "start", "said"),
    [
        ("KEY=hunter2", "hunter2", START, "never its value"),
        ("hunter2", "hunter2", START, "never its value"),
        ("hunter2@home", "hunter2@home", START, "never its value"),
        ("OTHER", "hunter2", START, "OTHER: that environment variable is not set"),
        ("KEY", "", START, "not set"),
        ("KEY", " ab ", START, "under 4 characters"),
        ("KEY", "hunter2", "", "name its host"),
        ("KEY@a b", "hunter2", START, "is not HOST"),
    ],
)
def test_a_wrong_secret_is_refused_without_repeating_a_value(spec, value, start, said):
    with pytest.raises(UsageError, match=said) as refusal:
        holding(value, spec, start)
    assert "hunter2" not in str(refusal.value)
