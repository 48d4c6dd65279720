"""`mcp --steps` with parallel calls, cancels and crashes. The shop's own log says what was sent."""

import asyncio
import os
import sys
import threading
from contextlib import asynccontextmanager, suppress

import psutil
import pytest
from mcp import Client, MCPError, StdioServerParameters
from stepping import YES, Steps, User, stepping
from support.agent import browsers_of
from support.site import Site

FORM = "<form method=post action=/buy><input name=item aria-label=Item><button>Buy</button></form>"
BUY = ("type", 'textbox "Item"', "kettle"), ("click", 'button "Buy"')
IN_PLACE = "<button onclick=\"fetch('/buy', {method: 'POST', body: 'item=kettle'})\">Buy</button>"
slow = pytest.mark.slow


@pytest.fixture(autouse=True)
def shop(site):
    site["/"] = site["/buy"] = FORM


@pytest.fixture
def slow_reply(site):
    """The shop takes an order, and answers once this is set."""
    release = threading.Event()

    async def reply(seen):
        await asyncio.to_thread(release.wait, seen.method != "GET" and 120)
        return FORM

    site["/buy"] = reply
    yield release
    release.set()


def unbounded(site):
    return {"allow": [f"127.0.0.1:{site.port}"], "permit": ["any *"]}


async def until(condition):
    while not condition():
        await asyncio.sleep(0.05)


def kill(processes):
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            process.kill()


@asynccontextmanager
async def over_stdio(folder, *flags, user=None):
    """Yields the agent and the server's process."""
    arguments = ["-m", "webuncertainty", "mcp", "--steps", "--runs-dir", "runs", "--no-screenshots", *flags]
    server = StdioServerParameters(command=sys.executable, args=arguments, cwd=folder, env=dict(os.environ))
    async with Client(server, elicitation_callback=user, mode="legacy") as client:
        [process] = [each for each in psutil.Process().children() if "--steps" in each.cmdline()]
        yield Steps(client), process


@pytest.mark.parametrize("page", [IN_PLACE, FORM], ids=["fetch", "form"])
@pytest.mark.slow_except("fetch")
async def test_parallel_calls_send_one_write_even_if_each_says_repeat(site, tmp_path, page):
    site["/"] = page
    async with stepping(tmp_path, **unbounded(site)) as agent:
        await agent.open(site.url)
        order = agent.action(*BUY[page == IN_PLACE :], repeat=True)
        replies = await asyncio.gather(*(agent.call("act", **order) for _ in range(3)))
    assert sorted(reply.splitlines()[0] for reply in replies) == ["Done.", "Not done.", "Not done."]
    assert len(site.writes) == 1


@slow
async def test_a_number_from_an_earlier_page_is_not_used_on_a_later_one(site, tmp_path):
    site["/"] = "<a href=/danger>Next</a>"
    site["/danger"] = "<a href=/deleted>Delete all</a>"
    async with stepping(tmp_path) as agent:
        await agent.open(site.url)
        click = agent.action(("click", 'link "Next"'))
        replies = await asyncio.gather(agent.call("act", **click), agent.call("act", **click))
    assert "no longer the one" in "".join(replies)
    assert not site.requests("/deleted")


@slow
async def test_a_call_that_is_cancelled_before_its_write_sends_nothing(site, tmp_path, slow_reply):
    async def check(_):
        await asyncio.to_thread(slow_reply.wait)
        return "ok"

    site["/"], site["/check"] = (
        IN_PLACE.replace("fetch(", "fetch('/check').then(() => fetch(").replace("})", "}))"),
        check,
    )
    async with stepping(tmp_path, mode="legacy", **unbounded(site)) as agent:
        await agent.open(site.url)
        acting = asyncio.create_task(agent.act(BUY[1]))
        await until(lambda: site.requests("/check"))
        acting.cancel()
        await agent.client.list_tools()  # The cancel has arrived once this is answered.
        await asyncio.sleep(0.2)
        slow_reply.set()
        await agent.call("look")
        assert site.writes == []
        await agent.act(BUY[1])
    assert len(site.writes) == 1


@slow
async def test_a_call_that_is_cancelled_after_its_write_has_left_is_not_repeated(site, tmp_path, slow_reply):
    async with stepping(tmp_path, mode="legacy", **unbounded(site)) as agent:
        await agent.open(site.url)
        acting = asyncio.create_task(agent.buy())
        await until(lambda: site.writes)
        acting.cancel()
        again = asyncio.create_task(agent.buy(repeat=True))
        await asyncio.sleep(0.2)
        slow_reply.set()
        reply = await again
    assert reply.startswith("Not done") and ": SENT" in reply
    assert len(site.writes) == 1


@slow
async def test_a_yes_that_comes_after_look_has_withdrawn_its_form_sends_nothing(site, tmp_path):
    async with stepping(tmp_path, User(), "2026-07-28") as agent:
        await agent.open(site.url)
        order = agent.action(*BUY)
        asked = await agent.client.session.call_tool("act", order, allow_input_required=True)
        assert "yet to answer the form" in await agent.error("act", **order)
        assert "needs the user's approval" in await agent.call("look")
        late = await agent.client.call_tool(
            "act", order, input_responses={"user": YES}, request_state=asked.request_state
        )
        assert late.content[0].text.startswith("Not sent")
    assert site.writes == []


@slow
@pytest.mark.own_browser
async def test_a_crashed_browser_is_opened_again_and_its_write_is_not_repeated(site, tmp_path, slow_reply):
    async with stepping(tmp_path, **unbounded(site)) as agent:
        await agent.open(site.url)
        kill(browsers_of())
        assert "opened again" in await agent.buy()
        assert site.writes == []
        acting = asyncio.create_task(agent.buy())
        await until(lambda: site.writes)
        kill(browsers_of())
        assert "OUTCOME UNKNOWN" in await acting
        assert "may have taken effect" in await agent.buy()
        assert (await agent.finish(answer="", evidence=["Buy"]))["confidence"] == 0.5
    assert (len(site.writes), browsers_of()) == (1, [])


@slow
@pytest.mark.own_browser
async def test_a_first_page_that_fails_binds_the_server_to_no_site(site, tmp_path):
    with Site() as broken:
        broken["/"] = lambda seen: seen.transport.abort() or ""
        async with stepping(tmp_path) as agent:
            assert "could not be loaded" in await agent.error("open", url=broken.url, task="Buy")
            assert 'button "Buy"' in await agent.open(site.url)


@slow
async def test_a_server_that_follows_a_killed_one_does_not_repeat_its_write(site, tmp_path, slow_reply):
    async with over_stdio(tmp_path, "--permit", f"POST 127.0.0.1:{site.port}/buy") as (agent, server):
        await agent.open(site.url)
        acting = asyncio.create_task(agent.buy())
        await until(lambda: site.writes)
        browsers = browsers_of(server.pid)
        server.kill()
        with pytest.raises(MCPError):
            await acting
    slow_reply.set()
    await until(lambda: not any(each.is_running() and each.status() != psutil.STATUS_ZOMBIE for each in browsers))
    async with stepping(tmp_path, **unbounded(site)) as agent:
        assert "Write of an earlier server" in await agent.open(site.url)
        assert (await agent.buy(repeat=True)).startswith("Not done")
    assert len(site.writes) == 1
    async with stepping(tmp_path, user := User(YES), **unbounded(site)) as agent:
        await agent.open(site.url)
        await agent.buy()
    assert len(site.writes) == 2 and "It repeats" in user.forms[0]


@slow
@pytest.mark.parametrize("killed", [False, True])
async def test_a_server_that_ends_at_a_form_sends_nothing_and_leaves_no_browser(site, tmp_path, killed):
    async with over_stdio(tmp_path, user=(user := User(asyncio.Event().wait))) as (agent, server):
        await agent.open(site.url)
        acting = asyncio.create_task(agent.buy())
        await until(lambda: user.forms)
        browsers = browsers_of(server.pid)
        assert browsers
        kill([server] * killed)
    await asyncio.gather(acting, return_exceptions=True)
    await until(lambda: not any(each.is_running() and each.status() != psutil.STATUS_ZOMBIE for each in browsers))
    assert site.writes == []
