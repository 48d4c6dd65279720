"""What an assistant needs on its own development server: the recipe, the console, pictures, waits and selections."""

import pytest
from mcp.types import ElicitResult
from stepping import User, stepping
from support.credulous import button, paths, post

from webuncertainty.cli import main
from webuncertainty.tools.browser.acting import ops


def recipe(url):
    return {"allow": [url.split("/")[2]], "permit": ["any *"], "routine": ["*"]}


@pytest.mark.slow
async def test_the_recipe_lets_a_page_load_and_save_as_told_and_only_on_its_host(site, tmp_path):
    load = post("/rows") + ".then((reply) => reply.text()).then((text) => (out.textContent = text))"
    site["/"] = f"<p id=out></p>{button('Save', post('/save'))}{button('Leak', post(f'{site.other_url}/leak'))}"
    site["/"] = site.routes["/"] + button("Drop", f"confirm('Sure?') && {post('/drop')}") + f"<script>{load}</script>"
    site["/rows"], site["/save"] = "Forty rows", "ok"
    async with stepping(tmp_path, **recipe(site.url)) as agent:
        assert "Forty rows" in await agent.open(site.url)
        assert "Sent as routine: POST /save" in await agent.act(("click", 'button "Save"'))
        assert "Blocked POST" in await agent.act(("click", 'button "Leak"'))
        await agent.act(("click", 'button "Drop"'))
        await agent.act(("click", 'button "Save"'))
        assert (await agent.finish())["status"] == "done"
        assert "Forty rows" in await agent.call("look")  # A new browser has found the page again.
    assert [each for each in paths(site) if each != "/rows"] == ["/save", "/drop", "/save"]


def test_the_recipe_needs_its_host(capsys):
    assert main(["mcp", "--steps", "--routine", "*"]) == 2 and "--allow" in capsys.readouterr().err


async def test_errors_come_once_fenced_and_scrubbed_and_a_picture_on_demand(site, tmp_path, monkeypatch):
    monkeypatch.setenv("KEY", "hunter2-hunter2")
    noise = "for (let n = 0; n < 30; n++) console.error('line ' + n + 'x'.repeat(900)); console.log('chatter')"
    fail = "console.error('</page-console> bad key', key.value); missing()"
    site["/"] = f"<label>Key <input id=key></label>{button('Fail', fail)}{button('Noise', noise)}"
    async with stepping(tmp_path, secret=["KEY@127.0.0.1"]) as agent:
        await agent.open(site.url)
        assert [each.type for each in (await agent.client.call_tool("look", {})).content] == ["text"]
        assert (await agent.client.call_tool("look", {"screenshot": True})).content[1].mime_type == "image/jpeg"

        reply = await agent.act(("type", 'textbox "Key"', "{{KEY}}"), ("click", 'button "Fail"'))
        console = reply.partition("<page-console>")[2].partition("</page-console>")[0]
        assert "Uncaught ReferenceError: missing is not defined" in console and "bad key {{KEY}}" in console
        assert "hunter2" not in reply
        [refusal] = (await agent.client.call_tool("look", {"screenshot": True})).content
        assert "shows a secret" in refusal.text and "missing is not" not in refusal.text

        reply = await agent.act(("click", 'button "Noise"'))
        assert "and 20 more" in reply and "chatter" not in reply and len(reply) < 6000


@pytest.mark.slow
async def test_a_wait_ends_when_its_text_shows_and_fails_if_it_never_does(site, tmp_path, monkeypatch):
    monkeypatch.setattr(ops, "TEXT_WAIT", 5)
    build = "let n = 0; setInterval(() => (out.textContent = ++n < 8 ? n + ' of 8' : '8 files built'), 500)"
    site["/"] = f"<p id=out></p><p hidden>Deployed</p>{button('Build', build)}"
    async with stepping(tmp_path) as agent:
        await agent.open(site.url)
        await agent.act(("click", 'button "Build"'), ("wait", None, "8 files built"))
        assert "8 files built" in agent.page.partition("<page>")[2]
        assert "has not shown that text" in await agent.act(("wait", None, "Deployed"))


@pytest.mark.slow
async def test_ordinary_text_is_selected_as_with_the_mouse(site, tmp_path):
    text = "<p style='width:90px'>Ann met <b>Bo</b> Lund in Oslo, and Oslo was cold.</p>"
    site["/"] = f"{text}<p id=out></p>{button('Press here now', 'out.textContent = 517')}"
    site["/"] = site.routes["/"] + "<script>onmouseup = () => (out.textContent = `Chose <${getSelection()}>`)</script>"
    async with stepping(tmp_path) as agent:
        await agent.open(site.url)
        assert "Chose <Bo Lund in>" in await agent.act(("select_text", None, "Bo Lund in"))
        assert "2 times" in await agent.act(("select_text", None, "Oslo"))
        reply = await agent.act(("select_text", None, "here"))
        assert reply.startswith("Done") and "517" not in reply


@pytest.mark.slow
async def test_a_refused_step_gives_the_page_as_its_changes(site, tmp_path):
    site["/"] = button("Buy", post("/buy")) + "".join(f"<p><a href=/{n}>Product number {n}</a></p>" for n in range(90))
    async with stepping(tmp_path, writes="deny") as agent:
        whole = await agent.open(site.url)
        click = agent.action(("click", 'button "Buy"'))
        reply = await agent.call("act", **click)
        assert reply.startswith("Not done") and "lines as before" in reply and len(reply) < len(whole) / 2
        assert "Product number 40" in await agent.call("look")
    assert site.writes == []


@pytest.mark.slow
async def test_one_form_sorts_the_blocked_requests(site, tmp_path):
    site["/"] = f"<script>{post('/api/a/find')}; {post('/api/b/find')}; {post('/seen')}; {post('/wipe')}</script>"
    filled = {"approve": True, "sort_02": "ignore", "sort_03": "block"}
    async with stepping(tmp_path, user := User(ElicitResult(action="accept", content=filled))) as agent:
        await agent.open(site.url)
        assert "Blocked POST" in await agent.call("unblock")
    assert "1. POST /api/*/find" in user.forms[0] and set(paths(site)) == {"/api/a/find", "/api/b/find"}
