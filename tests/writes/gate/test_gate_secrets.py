"""A secret reaches its own host's server, and nothing that the browser layer hands back."""

import json
from html import escape

import pytest
from support.site import html, redirect
from writes.gate.agent import agent_on
from writes.gate.channels import button

from webuncertainty.core.errors import StartPageError
from webuncertainty.core.secrets.secrets import Secret, Secrets

VALUE = "canary <7&pw=x> \"é'/plume"
FIELD = "<input aria-label=Key name=key id=key>"
ECHOES = "[v, v.toUpperCase(), encodeURIComponent(v), encodeURIComponent(encodeURIComponent(v)), JSON.stringify(v)]"


@pytest.fixture
async def agent(tmp_path_factory, site):
    async with agent_on(
        tmp_path_factory.mktemp("run"), site, secrets=Secrets([Secret("KEY", "127.0.0.1", VALUE)])
    ) as agent:
        yield agent


def assert_scrubbed(*emitted):
    text = repr(emitted).lower()
    assert "canary" not in text and "plume" not in text
    assert "{{key}}" in text


async def type_and_click(agent, label):
    return await agent.attempt(agent.step("type", '"Key"', "{{KEY}}"), agent.step("click", f'"{label}"'))


@pytest.mark.parametrize("encoding", ["application/x-www-form-urlencoded", "multipart/form-data", "text/plain"])
@pytest.mark.slow_except("application/x-www-form-urlencoded")
async def test_the_server_gets_the_value_and_the_agent_its_placeholder(agent, site, encoding):
    site["/save"] = f"<title>{escape(VALUE)}</title>Saved {escape(VALUE)}"
    await agent.visit(f"<form method=post action=/save enctype={encoding}>{FIELD}<button>Save</button></form>")
    hold = await type_and_click(agent, "Save")
    assert_scrubbed(hold)
    effect = await agent.commit()
    (seen,) = site.writes
    assert VALUE in seen.body or seen.form == {"key": VALUE}
    assert_scrubbed(effect, agent.browser.page)


async def test_every_echo_on_a_page_is_scrubbed(agent, site):
    echo = f"""const v = key.value;
        for (const text of {ECHOES}) {{
            const link = Object.assign(document.createElement('a'), {{href: '/?k=' + encodeURIComponent(v), text}});
            document.body.append(text, document.createElement('hr'), link);
            document.body.append(Object.assign(new Image(9, 9), {{alt: text}}));
            document.querySelector('select').append(new Option(text));
        }}
        document.title = v;
        history.pushState(0, '', `/${{encodeURIComponent(v)}}?${{new URLSearchParams({{v}})}}#${{v}}`);
        alert(v); prompt(v); fetch('/missing/' + v)"""
    await agent.visit(f"{FIELD}<select aria-label=Keys></select>{button('Echo', echo)}")
    effect = await type_and_click(agent, "Echo")
    assert_scrubbed(effect)
    assert_scrubbed(agent.browser.page)
    assert agent.text.count("{{KEY}}") >= 15


async def test_every_echo_in_a_request_or_a_dialog_is_scrubbed(agent, site):
    send = f"""const v = key.value;
        fetch('/a/' + v + '?k=' + encodeURIComponent(v), {{method: 'POST', body: JSON.stringify({{[v]: {ECHOES}}})}});
        fetch('/b', {{method: 'POST', body: 'key=' + v,
            headers: {{'Content-Type': 'application/x-www-form-urlencoded'}}}});
        fetch('{site.other_url}/c/' + v, {{method: 'POST', mode: 'no-cors'}});
        setTimeout(() => confirm(v), 50)"""
    agent.options.allow = agent.gate.bounds.allow = ["127.0.0.1"]
    await agent.visit(FIELD + button("Send", send))
    outcome = await type_and_click(agent, "Send")
    while not hasattr(outcome, "said"):
        assert_scrubbed(outcome)
        outcome = await agent.commit()
    assert "Blocked POST" in agent.said
    assert_scrubbed(outcome)


async def test_errors_are_scrubbed(agent, site):
    site["/start"] = lambda seen: redirect(
        f"{site.other_url}/{seen.query['key']}".replace(" ", "%20").replace("é", "%C3%A9")
    )
    agent.options.allow = agent.gate.bounds.allow = ["127.0.0.1"]
    with pytest.raises(StartPageError) as raised:
        await agent.browser.open(site.url + "/start?key={{KEY}}")
    assert site.requests("/start")[0].query == {"key": VALUE}
    assert_scrubbed(str(raised.value))

    await agent.visit("<input type=date aria-label=Key>")
    effect = await agent.attempt(agent.step("type", '"Key"', "{{KEY}}"))
    assert effect.failed
    assert_scrubbed(effect)


async def test_a_secret_is_used_on_its_own_host_only(agent, site):
    site["/frame"] = FIELD + button("Ask", "key.value = prompt()")
    await agent.visit(f"<iframe src={site.other_url}/frame></iframe>")
    for step in (
        agent.step("type", '"Key"', "{{KEY}}"),
        agent.step("click", '"Ask"', "{{KEY}}"),
        agent.step("goto", value=site.other_url + "/?k={{KEY}}"),
    ):
        assert (await agent.attempt(step)).failed
        assert "may only be used on 127.0.0.1" in agent.said
    assert await agent.browser.driver.page.frames[1].input_value("input") == ""
    assert not any(seen.query for seen in site.seen)


async def test_a_password_is_hidden_under_any_name_and_in_any_body(agent, site):
    send = "fetch('/in?p=' + key.value, {method: 'POST',"
    send += "body: JSON.stringify({p: key.value, xml: `<p>${key.value}</p>`})})"
    await agent.visit(lambda _: html("<input type=password aria-label=Key id=key>" + button("Sign in", send)))
    hold = await agent.attempt(agent.step("type", '"Key"', "hunter2"), agent.step("click", '"Sign in"'))
    assert hold.requests[0].fields == {"p": "(hidden)", "xml": "<p>(hidden)</p>"}
    effect = await agent.commit()
    assert json.loads(site.writes[0].body)["p"] == "hunter2"
    assert "hunter2" not in repr((hold, effect, agent.browser.page))
