"""Requests that look like writes and only read."""

import json

import pytest
from writes.gate.agent import paths
from writes.gate.channels import button, post

from webuncertainty.core.writes.hold import Hold


def send_json(path, payload, headers=None):
    return f"fetch('{path}', {json.dumps({'method': 'POST', 'body': json.dumps(payload), 'headers': headers or {}})})"


async def test_a_graphql_page_reads_freely_while_its_mutations_are_held(agent, site):
    query = send_json("/graphql", {"query": "query Books($n: Int) { books(first: $n) { id } }", "variables": {"n": 2}})
    mutation = send_json("/graphql", {"query": "mutation { buy(id: 1) { id } }"})
    await agent.visit(f"<script>{query}; {mutation}</script>" + button("More", query) + button("Buy", mutation))
    effect = await agent.click("More")
    assert effect.sent == []
    assert not (await agent.hold("Buy")).may_be_read
    assert ["mutation" in seen.body for seen in site.writes] == [False, False]
    await agent.commit()
    assert "mutation" in site.writes[-1].body


async def test_a_read_verdict_cannot_release_what_a_rule_calls_a_write(agent, site):
    await agent.visit(button("Delete", "fetch('/book', {method: 'DELETE'})"))
    assert isinstance(await agent.browser.pass_as_read(await agent.hold("Delete")), Hold)
    assert not site.writes


@pytest.mark.parametrize("submit", [("click", "button"), ("press", "box", "Enter")])
@pytest.mark.slow_except("submit0")
async def test_a_search_form_passes_and_can_be_gone_back_to(agent, site, submit):
    site["/find"] = lambda seen: f"Results for {seen.form.get('q')} <a href=/>Home</a>"
    await agent.visit("<form method=post action=/find role=search><input name=q><button>Go</button></form>")
    effect = await agent.attempt(agent.step("type", "box", "kettle"), agent.step(*submit))
    assert (effect.sent, agent.recorded("read")) == ([], ["/find"])
    assert "Results for kettle" in agent.text
    await agent.click("Home")
    assert await agent.go_to(effect.place)
    assert "Results for kettle" in agent.text


@pytest.mark.parametrize(
    "markup",
    [
        "<form method=post action=/find><input name=q><button>Go</button></form>",
        "<form method=post action=/find role=search><input name=q><button formaction=/save>Go</button></form>",
        "<form method=post action=/find role=search><input name=q><button>Go</button><button>Save</button></form>",
    ],
    ids=["undeclared", "another endpoint", "two buttons"],
)
async def test_a_form_that_is_not_surely_a_search_is_held(agent, site, markup):
    await agent.visit(markup)
    assert (await agent.hold("Go")).may_be_read
    assert not site.writes


async def test_read_patterns_pass_on_load_and_on_a_click(agent, site):
    agent.gate.bounds.read = ["POST */list", "/rpc *list_books*"]
    controls = button("List", send_json("/rpc", {"call": "list_books"})) + button(
        "Buy", send_json("/rpc", {"call": "buy"})
    )
    await agent.visit(f"<script>{post('/list')}; {post('/buy?next=/list')}</script>{controls}")
    assert not isinstance(await agent.click("List"), Hold)
    await agent.hold("Buy")
    assert paths(site) == ["/list", "/rpc"]


PREVIEW = {"action": "preview", "text": "a"}
OTHERS = {
    "endpoint": send_json("/other", PREVIEW),
    "operation": send_json("/rpc", PREVIEW | {"action": "publish"}),
    "operation in a header": send_json("/rpc", PREVIEW, {"X-Amz-Target": "Publish"}),
    "body shape": send_json("/rpc", PREVIEW | {"publish": "now"}),
}


@pytest.mark.parametrize("other", [*OTHERS, "control"])
@pytest.mark.slow_except("endpoint")
async def test_a_verdict_is_reused_for_other_values_but_not_for_another(agent, site, other):
    sends = [send_json("/rpc", PREVIEW), send_json("/rpc", PREVIEW | {"text": "b"}), OTHERS.get(other, "0")]
    script = f"<script>sends = [{', '.join(f'() => {each}' for each in sends)}]</script>"
    await agent.visit(script + button("Preview", "sends.shift()()") + button("Publish", sends[0]))
    hold = await agent.hold("Preview")
    assert hold.may_be_read and not site.writes
    assert (await agent.browser.pass_as_read(hold)).sent == []
    assert not isinstance(await agent.click("Preview"), Hold)
    await agent.hold("Publish" if other == "control" else "Preview")
    assert paths(site) == ["/rpc", "/rpc"]


async def test_a_write_that_follows_a_read_is_held_in_its_turn(agent, site):
    await agent.visit(button("Buy", f"{post('/validate')}.then(() => {post('/buy')})"))
    second = await agent.browser.pass_as_read(await agent.hold("Buy"))
    assert [request.url for request in second.requests] == [f"{site.url}/buy"]
    assert paths(site) == ["/validate"]
    assert [request.url for request in (await agent.commit()).sent] == [f"{site.url}/buy"]


async def test_a_heartbeat_passes_and_a_bare_number_does_not(agent, site):
    script = "<script>s = new WebSocket(`ws://${location.host}/live`); up = new Promise(ok => s.onopen = ok)</script>"
    await agent.visit(script + button("Vote", "up.then(() => (s.send('ping'), s.send('3')))"))
    assert [request.fields for request in (await agent.hold("Vote")).requests] == [{"body": "3"}]
    await agent.commit()
    assert [seen.body for seen in site.writes] == ["ping", "3"]
