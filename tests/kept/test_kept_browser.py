"""The page that asked is still there when the answer comes, in each interface."""

import asyncio
import json
import shutil
import time
from datetime import datetime
from itertools import product

import pytest
from aiohttp import web
from embedding.test_studio import serving
from kept.keeping import FINISHED, WIZARD, drop_connections, sent, wizard
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from mcp_server.stepping import stepping
from mcp_server.test_mcp import call, over_stdio
from support.scripted import click, done, dreamt, fill, impossible, write
from writes.gate.agent import until

from webuncertainty import aresume, build_chat_graph, build_graph, resume, run
from webuncertainty.tools.browser.sign_in.saved import keep, saved_path
from webuncertainty.tools.kept import keeper

THREAD = {"configurable": {"thread_id": "one"}}
PRICES = "20,00 €", "900,00 €"
slow = pytest.mark.slow


def loads(site):
    return len(site.requests("/"))


async def test_a_wizard_is_finished_through_three_resumes_with_one_draft(agent, kept):
    wizard(agent)
    result = await agent.run(writes=None)
    for answered in range(3):
        left = datetime.fromisoformat(result.pending["kept_until"]).timestamp() - time.time()
        assert 590 < left <= 601 and sent(agent.site) == FINISHED[:answered]
        result = await agent.resume(approve=True)
    assert result.status == "done" and sent(agent.site) == FINISHED
    await until(lambda: not kept.processes())


@slow
@pytest.mark.parametrize("in_a_loop", [False, True])
async def test_sync_code_keeps_it_too(agent, kept, in_a_loop):
    def finish():
        result = run("Do it", agent.site.url, agent.settings(writes=None))
        while result.pending:
            result = resume(result.run_dir, approve=True)
        return result

    wizard(agent)
    result = finish() if in_a_loop else await asyncio.to_thread(finish)
    assert result.status == "done" and sent(agent.site) == FINISHED


@slow
@pytest.mark.parametrize("is_sync", [False, True])
@pytest.mark.parametrize("build", [build_graph, build_chat_graph])
async def test_a_graph_keeps_it_between_its_interrupts(agent, build, is_sync):
    wizard(agent)
    graph = build(agent.settings(writes=None), checkpointer=InMemorySaver())
    given = {"task": "Do it", "url": agent.site.url, "messages": [("user", f"Do it at {agent.site.url}")]}
    for _ in range(4):
        state = await (asyncio.to_thread(graph.invoke, given, THREAD) if is_sync else graph.ainvoke(given, THREAD))
        assert all("kept_until" in each.value for each in state.get("__interrupt__", []))
        given = Command(resume={"approve": True})
    assert "__interrupt__" not in state and sent(agent.site) == FINISHED


@slow
async def test_a_new_message_in_place_of_an_answer_ends_the_kept_browser(agent, kept):
    agent.site["/"] = "<form method=post action=/buy><button>Buy</button></form>"
    agent.llm.add(write(click("Buy")), done())
    graph = build_chat_graph(agent.settings(writes=None), checkpointer=InMemorySaver())
    await graph.ainvoke({"messages": [("user", f"Buy it at {agent.site.url}")]}, THREAD)
    assert kept.processes()
    await graph.ainvoke({"messages": [("user", "Never mind")]}, THREAD)
    await until(lambda: not kept.processes())
    assert not agent.site.writes


@slow
async def test_the_page_sends_nothing_and_no_time_or_call_is_spent_meanwhile(agent):
    agent.site["/"] = """<button onclick="fetch('/buy', {method: 'POST'})">Buy</button><script>
      setInterval(() => { fetch('/poll'); fetch('/alive', {method: 'POST'}); fetch('/other', {method: 'POST'}) }, 6000)
      </script>"""
    agent.llm.add(write(click("Buy")), done())
    waiting = await agent.run(writes="ask", routine=["POST /alive"])
    before = len(agent.site.seen), len(agent.llm.calls)
    await asyncio.sleep(13)
    assert (len(agent.site.seen), len(agent.llm.calls)) == before
    result = await agent.resume(approve=True)
    assert result.usage.seconds < waiting.usage.seconds + 10
    assert len(agent.site.requests("/buy")) == 1 and not agent.site.requests("/other")


@slow
async def test_a_refusal_sends_nothing(agent, order_form):
    agent.llm.add(write(fill("Item", "tea"), click("Buy")), impossible("It was refused"))
    agent.llm.always(("Candidates", {"candidates": []}))
    await agent.run(writes=None)
    assert (await agent.resume(approve=False)).status != "done" and not order_form.writes


@slow
async def test_a_price_that_has_changed_meanwhile_is_asked_about_again(agent):
    agent.site["/"] = """<form method=post action=/buy><p>Total: $<span>20.00</span></p><button>Buy</button></form>
      <script>setInterval(() => fetch('/price').then(reply => reply.json()).then(price => {
        document.querySelector('span').textContent = price }), 2000)</script>"""
    price = ["20.00"]
    agent.site["/price"] = lambda _: web.json_response(price[0])
    agent.llm.add(write(click("Buy"), irreversible=True))
    agent.llm.always(*dreamt())
    await agent.run(writes=None)
    price[0] = "900.00"
    await asyncio.sleep(2.5)
    result = await agent.resume(approve=True)
    assert "900.00" in json.dumps(result.pending["differences"]) and not agent.site.writes


@pytest.mark.slow
@pytest.mark.parametrize(
    ("price", "way"),
    [("900,00 €", "form"), *(pytest.param(*each, marks=slow) for each in product(PRICES, ("script", "flagged")))],
)
async def test_a_sum_of_money_is_compared_with_the_server(agent, price, way):
    def offer(price):
        script = "onsubmit=\"fetch('/buy', {method: 'POST'}); return false\"" if way == "script" else ""
        agent.site["/"] = f"<form method=post action=/buy {script}><p>Summe: {price}</p><button>Buy</button></form>"

    offer(PRICES[0])
    agent.llm.add(write(click("Buy"), irreversible=way == "flagged"))
    agent.llm.always(*dreamt(), done())
    assert (await agent.run(writes=None)).pending["kept_until"]
    offer(price)
    result = await agent.resume(approve=True)
    if price != PRICES[0]:
        assert "900,00" in json.dumps(result.pending["differences"]) and not agent.site.writes
        await agent.resume(approve=True)
    assert len(agent.site.writes) == 1


@slow
async def test_a_wizard_that_shows_a_price_is_not_lost_for_that(agent):
    wizard(agent)
    agent.site["/"] = f"<p>Your plan: $20.00</p>{WIZARD}"
    result = await agent.run(writes=None)
    for _ in FINISHED:
        result = await agent.resume(approve=True)
    assert result.status == "done" and sent(agent.site) == FINISHED


@slow
async def test_a_request_that_the_page_gave_up_on_is_made_again_and_sent_once(agent):
    agent.site["/"] = """<button onclick="fetch('/buy', {method: 'POST', signal: AbortSignal.timeout(5000)})">Buy"""
    agent.llm.add(write(click("Buy")), done())
    await agent.run(writes=None)
    await asyncio.sleep(5)
    result = await agent.resume(approve=True)
    assert [each["outcome"] for each in result.writes] == ["sent"] and len(agent.site.writes) == 1


@slow
async def test_a_message_whose_socket_was_closed_meanwhile_is_made_again(agent):
    agent.site["/"] = """<button onclick="socket.send('buy tea')">Buy</button>
      <script>const socket = new WebSocket(`ws://${location.host}/socket`)</script>"""
    agent.llm.add(write(click("Buy")), done())
    await agent.run(writes=None)
    await asyncio.sleep(1)
    drop_connections(agent.site)
    await agent.resume(approve=True)
    assert sent(agent.site) == [("/socket", "buy tea")]


@slow
async def test_new_bounds_hold_in_the_kept_browser(agent):
    wizard(agent)
    await agent.run(writes=None)
    result = await agent.resume(permit=["POST /drafts", "POST /title"])
    assert "Publish" in result.pending["action"] and sent(agent.site) == FINISHED[:2]
    agent.llm.always(("Candidates", {"candidates": []}))
    await agent.resume(approve=True, max_writes=2)
    assert sent(agent.site) == FINISHED[:2]


@slow
@pytest.mark.parametrize("change", ["secret", "viewport", "copy"])
async def test_a_browser_that_no_longer_fits_is_rebuilt(agent, order_form, kept, monkeypatch, change):
    monkeypatch.setenv("WORD", "first-word")
    agent.llm.add(write(fill("Item", "{{WORD}}"), click("Buy")), done())
    await agent.run(writes=None, secret=["WORD"])
    word = "second-word" if change == "secret" else "first-word"
    monkeypatch.setenv("WORD", word)
    folder = shutil.copytree(agent.run_dir, agent.folder / "copy") if change == "copy" else agent.run_dir
    await aresume(folder, approve=True, **{"viewport": "900x700"} if change == "viewport" else {})
    assert [each.form for each in order_form.writes] == [{"item": word}]
    assert bool(keeper.kept_until(agent.run_dir)) == (change == "copy")


@slow
async def test_a_look_at_the_waiting_run_and_a_wrong_answer_leave_it_kept(agent):
    wizard(agent)
    first = await agent.run(writes=None, har=True)
    assert json.loads((agent.run_dir / "network.har").read_text())["log"]["entries"]
    await agent.resume(approve=True)
    assert agent.cli("report", agent.run_dir).returncode == 0
    with pytest.raises(ValueError, match="waiting for a write"):
        await agent.resume(answer="yes")
    assert (await agent.resume()).pending["kept_until"] >= first.pending["kept_until"]
    await agent.resume(approve=True)
    assert sent(agent.site) == FINISHED[:2] and loads(agent.site) == 1


@slow
@pytest.mark.parametrize("why", ["off", "dry_run", "attached", "profile", "too_many"])
async def test_none_is_kept(agent, order_form, kept, why, cdp_url, monkeypatch):
    monkeypatch.setattr(keeper, "MOST_KEPT", 0 if why == "too_many" else 8)
    given = {"off": {"keep_browser": 0}, "dry_run": {"dry_run": True}, "attached": {"cdp_url": cdp_url}}
    given |= {"profile": {"user_data_dir": agent.folder / "profile"}, "too_many": {}}
    agent.llm.add(write(click("Buy")))
    agent.llm.always(done())
    result = await agent.run(writes="ask", **given[why])
    assert "kept_until" not in (result.pending or {})
    await until(lambda: not kept.processes())
    assert not order_form.writes


@slow
async def test_a_graphs_server_keeps_it(agent, tmp_path):
    wizard(agent)
    context = {"model": "scripted", "base_url": agent.llm.base_url, "profile": "paper"}
    with serving(tmp_path) as studio:
        thread = studio.threads.create()["thread_id"]
        state = studio.runs.wait(thread, "webuncertainty", input={"task": "Do", "url": agent.site.url}, context=context)
        for _ in range(3):
            assert state["__interrupt__"][0]["value"]["kept_until"]
            state = studio.runs.wait(thread, "webuncertainty", command={"resume": {"approve": True}})
    assert state["result"]["status"] == "done" and sent(agent.site) == FINISHED


@slow
async def test_a_session_that_was_saved_meanwhile_is_used(agent, order_form):
    def log_in(sid):
        keep(
            saved_path(order_form.url), {"cookies": [{"name": "sid", "value": sid, "domain": "127.0.0.1", "path": "/"}]}
        )

    log_in("old")
    agent.llm.add(write(click("Buy")), done())
    await agent.run(writes=None)
    log_in("new")
    await agent.resume(approve=True)
    assert [each.headers["Cookie"] for each in order_form.writes] == ["sid=new"]


@slow
async def test_the_mcp_server_keeps_it_for_an_answer_at_a_terminal(agent):
    wizard(agent)
    async with over_stdio(agent) as client:
        waiting = await call(client, "browse", {"task": "Do it", "url": agent.site.url})
        assert waiting["pending"]["kept_until"]
        for _ in range(3):
            await asyncio.to_thread(agent.cli, "resume", waiting["run_dir"], "--approve")
        assert (await call(client, "resume", {"run_dir": waiting["run_dir"]}))["status"] == "done"
    assert sent(agent.site) == FINISHED


@slow
async def test_an_assistant_finishes_a_wizard_by_steps_with_each_approval_at_a_terminal(agent, kept, tmp_path):
    wizard(agent)
    moves = [[("click", 'button "New project"')], [("type", 'textbox "Title"', "Birds"), ("click", 'button "Next"')]]
    async with stepping(tmp_path) as steps:
        await steps.open(agent.site.url)
        for move in (*moves, [("click", 'button "Publish"')]):
            await steps.act(*move)
            await asyncio.to_thread(agent.cli, "resume", steps.run_dir, "--approve")
            await steps.call("look")
        assert (await steps.finish())["status"] == "done"
    assert sent(agent.site) == FINISHED
