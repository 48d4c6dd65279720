"""`--allow` opens the host that it names, however that is spelled, and no look-alike. Nothing here connects."""

import pytest
from hypothesis import given
from hypothesis import strategies as st
from writes.gate.strategies import seeded, text, words

from webuncertainty.core.hosts import host_of, is_allowed, is_web_page, parse_host, with_scheme

names = st.lists(words, min_size=1, max_size=3).map(lambda labels: ".".join([*labels, "test"]))
ports = st.integers(1, 65535)
tails = st.builds(str.__add__, st.sampled_from("/?#"), text)
LOOK_ALIKES = [
    "https://{}.other.example/",
    "https://x{}/",
    "https://{}@other.example/",
    "https://{}:443@other.example/",
    "https://other.example\\@{}/",
    "https://other.example#@{}/",
    "https://other.example?@{}/",
    "https://other.example/https://{}/",
    "file://{}/notes",
    "javascript://{}/%0Aalert(1)",
    "view-source:https://{}/",
]


@seeded
@given(names, st.sampled_from(["http", "HTTPS", "wss"]), st.sampled_from(["", "ann:pw@"]), st.booleans(), tails)
def test_a_host_is_allowed_in_any_spelling(name, scheme, login, dotted, tail):
    url = f"{scheme}://{login}{name.upper()}{'.' * dotted}{tail}"
    assert all(is_allowed(url, [pattern]) for pattern in (name, f" {name.title()} ", f"https://{name}/page"))


@seeded
@given(names)
def test_no_look_alike_is_allowed(name):
    assert [url for url in LOOK_ALIKES if is_allowed(url.format(name), [name, f"*.{name}"])] == []


@seeded
@given(names, words)
def test_subdomains_take_a_wildcard_which_leaves_out_the_domain_itself(name, label):
    assert is_allowed(f"https://{label}.{name}/", [f"*.{name}"])
    assert not is_allowed(f"https://{label}.{name}/", [name])
    assert not is_allowed(f"https://{name}/", [f"*.{name}"])


@seeded
@given(names | st.sampled_from(["127.0.0.1", "[::1]"]), ports, ports)
def test_a_port_narrows_a_host(name, port, other):
    assert is_allowed(f"http://{name}:{other}/", [name])
    assert is_allowed(f"http://{name}:{other}/", [f"{name}:{port}"]) == (port == other)
    assert is_allowed(f"https://{name}/", [f"{name}:{port}"]) == (port == 443)


@seeded
@given(st.sampled_from(["", "http://", "https://[", "file:", "chrome://", "javascript:", "data:"]), text)
def test_any_text_gets_an_answer_and_only_a_web_address_a_yes(start, rest):
    assert not is_allowed(start + rest, ["shop.test"])
    assert not is_web_page(start + rest) or start.startswith("http")


def test_a_name_is_read_as_a_browser_reads_it():
    assert host_of("https://faß.test/") == ("xn--fa-hia.test", 443)
    assert is_allowed("https://a.xn--bcher-kva.test/", ["*.Bücher.test"])
    assert not is_allowed("https://fass.test/", ["faß.test"])


@pytest.mark.parametrize("pattern", ["", "*", "a b", "shop.test:http", "shop.test:70000", "a.test,b.test", "s*.test"])
def test_a_pattern_that_names_no_host_is_refused(pattern):
    with pytest.raises(ValueError, match="is not HOST"):
        parse_host(pattern)


@pytest.mark.parametrize(
    ("typed", "scheme"),
    [("shop.test/a", "https://"), ("shop.test:8443", "https://"), ("localhost:3000/a", "http://"), ("file:/a", "")],
)
def test_an_address_with_no_scheme_gets_the_likely_one(typed, scheme):
    assert with_scheme(typed) == scheme + typed
