"""`verdict` and the bounds around it, with no browser."""

import subprocess
import sys
from dataclasses import replace

import pytest
from hypothesis import assume, given
from hypothesis import strategies as st
from support.names import NAMES
from writes.gate.strategies import encodings, seeded

from webuncertainty.core.hosts import same_site
from webuncertainty.core.secrets.secrets import Secrets
from webuncertainty.core.writes.record import Write
from webuncertainty.core.writes.requests import Request
from webuncertainty.tools.gate import Bounds, Journal, verdict
from webuncertainty.tools.gate.paused import Paused
from webuncertainty.tools.gate.reach import Reach
from webuncertainty.tools.gate.redacting import Redactor

HOME = "https://shop.example/"
names = st.sampled_from(NAMES) | st.text(st.characters(categories=["L"]), min_size=1, max_size=8)
SHUT = [Bounds("deny"), Bounds("ask", dry_run=True), Bounds("auto", dry_run=True), Bounds("auto", max_writes=0)]


def held(request, bounds, **fields):
    shown = Redactor(bounds, Secrets()).whole(Paused(request, "", None, None))
    return Write(id="1", page=HOME, requests=[shown], may_be_read=shown.nature != "write", **fields)


@seeded
@given(
    st.sampled_from(SHUT),
    st.tuples(names, st.lists(names, min_size=1, max_size=3), names, st.dictionaries(names, names, max_size=3)),
    encodings,
    st.sampled_from(["Document", "Fetch", "XHR", "Ping"]),
    st.booleans(),
    st.sampled_from(["held", "sending"]),
)
def test_whatever_it_is_called_no_post_may_leave_a_run_that_may_not_write(bounds, named, encode, kind, hint, state):
    control, path, host, fields = named
    assume(fields.get("grant_type") != "refresh_token")  # That is OAuth's own grant, and no name.
    request = replace(encode(fields), url=f"https://{host}.shop.example/{'/'.join(path)}", kind=kind)
    write = held(request, bounds, action=f'click button "{control}"', sign_in=hint, read_by="model", state=state)
    assert verdict(write, bounds, Journal()).state in ("held", "refused")


@pytest.mark.parametrize(
    ("method", "bounds", "said", "state"),
    [
        ("POST", Bounds(), {}, "held"),
        ("POST", Bounds(), {"by": "user"}, "granted"),
        ("POST", Bounds("deny"), {"by": "user"}, "refused"),
        ("POST", Bounds(), {"by": "auto"}, "held"),
        ("POST", Bounds("auto"), {}, "granted"),
        ("POST", Bounds("auto"), {"read_by": "model"}, "read"),
        ("POST", Bounds(), {"read_by": "model"}, "held"),
        ("POST", Bounds("deny", permit=["/a"], home=HOME), {}, "granted"),
        ("POST", Bounds("deny", permit=["/a"], home=HOME, dry_run=True), {}, "held"),
        ("POST", Bounds("deny", read=["/a"]), {}, "read"),
        ("PUT", Bounds("deny", read=["/a"]), {"read_by": "user"}, "refused"),
        ("PUT", Bounds("deny", routine=["/a"], max_writes=0, dry_run=True), {}, "routine"),
    ],
)
def test_each_way_out_takes_a_specification_or_the_users_word(method, bounds, said, state):
    assert verdict(held(Request(method, f"{HOME}a"), bounds, **said), bounds, Journal()).state == state


@pytest.mark.parametrize(
    ("one", "other", "same"),
    [
        ("a.co.uk", "b.co.uk", False),
        ("a.github.io", "b.github.io", False),
        ("10.0.0.1", "11.0.0.1", False),
        ("www.a.co.uk", "api.a.co.uk", True),
        ("shop.example", "api.shop.example:8443", True),
    ],
)
def test_sites_are_compared_by_the_public_suffix_list(one, other, same):
    assert same_site(f"https://{one}/", f"https://{other}/") is same


@pytest.mark.parametrize(
    ("home", "host", "said", "reached"),
    [
        *((HOME, host, {}, False) for host in ("127.0.0.1", "10.1.2.3:81", "169.254.7.7", "100.64.0.1", "0.0.0.0")),
        *((HOME, host, {}, False) for host in ("[::1]", "[fe80::1]", "[::ffff:c0a8:1]", "localhost.", "nas.local")),
        (HOME, "other.example", {}, True),
        (HOME, "10.1.2.3:81", {"told": "Copy it to 10.1.2.3:81"}, True),
        (HOME, "10.1.2.3:22", {"told": "Copy it to 10.1.2.3:81"}, False),
        (HOME, "10.1.2.3:22", {"allow": ["10.1.2.3"]}, True),
        ("http://192.168.0.9/", "10.1.2.3", {}, True),
    ],
)
async def test_a_run_on_a_public_host_reaches_only_the_private_ones_that_were_named(home, host, said, reached):
    """Only the rule is asked. Nothing is looked up, and nothing connects."""
    assert await Reach(Bounds(home=home, **said), resolves=False).may_connect(f"http://{host}/") is reached


async def test_a_name_is_judged_by_the_address_that_it_leads_to(monkeypatch):
    addresses = {"shop.example": "93.184.216.34", "inside.example": "10.0.0.5", "other.example": "93.184.216.35"}
    monkeypatch.setattr("socket.getaddrinfo", lambda name, *_: [(0, 0, 0, "", (addresses[name], 0))])
    reach = Reach(Bounds(home=HOME))
    assert [await reach.may_connect(f"http://{name}/") for name in addresses] == [True, False, True]


def test_the_gate_needs_no_graph_no_model_and_no_settings():
    code = "import sys, webuncertainty.tools.gate.gate; print(*sys.modules)"
    loaded = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True, check=True).stdout.split()
    assert [name for name in loaded if name.startswith(("langgraph", "langchain", "openai"))] == []
    assert "webuncertainty.core.config.settings" not in loaded
