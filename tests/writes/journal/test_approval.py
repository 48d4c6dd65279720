"""`--writes ask`: at a terminal, from Python and from a new process."""

import json
import os
import pty
from itertools import count

import pytest
from support.agent import browsers_of
from support.scripted import click, do, done, dreamt, fill, go_on, predict, propose, score, subgoal, write
from support.site import redirect

from webuncertainty import UsageError


@pytest.fixture
def shop(site):
    """Needs a cookie, and gives a new token with each form."""
    tokens, site.price = count(), "12"
    site["/"] = "<form method=post action=/login><button>Enter</button></form>"

    def login(_):
        reply = redirect("/shop")
        reply.set_cookie("sid", "cookie-canary", httponly=True)
        return reply

    def page(seen):
        if "cookie-canary" not in seen.headers.get("Cookie", ""):
            return "Please sign in"
        return f"""<form method=post action=/buy enctype=multipart/form-data><input name=item aria-label=Item>
            <input type=hidden name=price value={site.price}><input type=hidden name=csrf value=t{next(tokens)}x>
            <button>Buy</button></form>"""

    site["/login"], site["/shop"] = login, page
    return site


BUY = (fill("Item", "kettle"), click("Buy"))


async def wait_at_purchase(agent, llm, **flag):
    llm.add(write(click("Enter")), write(*BUY, **flag), done())
    result = await agent.run(on_interrupt=lambda pending: {"approve": True} if "Enter" in pending["action"] else None)
    assert result.status == "interrupted"
    assert not agent.site.requests("/buy")
    assert not browsers_of()
    return result


@pytest.mark.slow_except("fast")
async def test_a_callback_sees_the_action_request_and_prediction_while_the_browser_waits(agent, llm, shop):
    asked = []
    llm.add(write(click("Enter")), write(*BUY), done())
    result = await agent.run(
        on_interrupt=lambda pending: asked.append((pending, len(shop.writes))) or {"approve": True}
    )
    pending, sent_before = asked[1]
    assert pending["action"] == 'type textbox "Item" with "kettle", then click button "Buy"'
    assert pending["request"] == {
        "method": "POST",
        "url": shop.url + "/buy",
        "fields": {"item": "kettle", "price": "12", "csrf": "(hidden)"},
    }
    assert (pending["prediction"], sent_before) == ("The site stores it.", 1)
    until_sent = shop.seen[: shop.seen.index(shop.requests("/buy")[0])]
    loads = [seen for seen in until_sent if seen.path == "/shop"]
    assert (result.status, len(shop.requests("/buy")), len(loads)) == ("done", 1, 1)


@pytest.mark.parametrize("flagged", [False, True])
@pytest.mark.slow
async def test_approval_from_a_new_browser_sends_a_fresh_request_still_logged_in(agent, llm, shop, flagged):
    waiting = await wait_at_purchase(agent, llm, irreversible=flagged)
    assert "kettle" in waiting.pending["request"]["fields"].values()
    assert (await agent.resume()).status == "interrupted"
    result = await agent.resume(approve=True)
    [purchase] = shop.requests("/buy")
    assert "t0x" not in purchase.body
    assert "kettle" in purchase.body
    assert "cookie-canary" in purchase.headers["Cookie"]
    assert (result.status, result.usage.calls) == ("done", len(llm.calls))
    assert (await agent.resume()).model_dump() == result.model_dump()
    with pytest.raises(UsageError, match="not waiting"):
        await agent.resume(approve=True)


@pytest.mark.slow
async def test_a_request_that_has_changed_since_the_approval_is_asked_about_again(agent, llm, shop):
    await wait_at_purchase(agent, llm)
    shop.price = "999"
    llm.add(dreamt())
    result = await agent.resume(approve=True)
    assert (result.status, result.pending["request"]["fields"]["price"]) == ("interrupted", "999")
    assert (await agent.resume()).status == "interrupted"
    assert not shop.requests("/buy")


@pytest.mark.slow
async def test_a_rejection_tells_the_agent_why_and_closes_only_those_values(agent, llm, shop):
    answers = iter([{"approve": True}, {"approve": False, "reason": "I meant the teapot"}, {"approve": True}])
    llm.add(write(click("Enter")), subgoal("Buy"), do(*BUY), dreamt())
    llm.add(do(fill("Item", "teapot"), click("Buy")), dreamt(), score(9, done=True), done())
    result = await agent.run(on_interrupt=lambda _: next(answers))
    assert "I meant the teapot" in llm.asked("Candidates")[-1].user
    assert ["teapot" in seen.body for seen in shop.requests("/buy")] == [True]
    assert result.status == "done"


async def test_a_read_verdict_never_bypasses_ask(agent, llm, shop):
    llm.scores_reads = True
    llm.add(subgoal("Enter"), do(click("Enter")), predict(read_only=True), score(9))
    assert (await agent.run(writes="ask")).status == "interrupted"
    assert not shop.writes


async def test_only_a_real_boolean_approves(agent, llm, shop):
    llm.add(write(click("Enter")))
    with pytest.raises(UsageError, match="approve"):
        await agent.run(on_interrupt=lambda _: {"approve": "false"})
    assert not shop.writes


@pytest.mark.slow
def test_with_no_terminal_the_run_is_interrupted_and_a_new_process_rejects(agent, llm, shop):
    llm.add(subgoal("Enter"), do(click("Enter")), dreamt(), propose(), done())
    first = agent.cli(*agent.run_arguments("--writes", "ask"))
    assert first.returncode == 1
    assert f"webuncertainty resume {agent.run_dir} --approve" in first.stdout
    second = agent.cli("resume", agent.run_dir, "--reject", "not today", "--json")
    result = json.loads(second.stdout)
    assert (second.returncode, result["status"]) == (1, "failed")
    assert "not today" in result["reason"]
    assert not shop.writes


@pytest.mark.slow
def test_at_a_terminal_asking_is_the_default_and_all_allows_the_rest(agent, llm, shop):
    llm.add(write(click("Enter")), write(*BUY), done())
    ours, theirs = pty.openpty()
    process = agent.spawn(*agent.run_arguments("--json", by_default=True), stdin=theirs, stderr=theirs)
    shown = ""
    while "Allow it?" not in shown:
        shown += os.read(ours, 4096).decode()
    assert f"It sends: POST {shop.url}/login" in shown
    assert not shop.writes
    os.write(ours, b"a\n")
    assert json.loads(process.communicate()[0])["status"] == "done"
    assert [seen.path for seen in shop.writes] == ["/login", "/buy"]
    os.close(ours)
    os.close(theirs)


async def test_the_agent_can_ask_for_a_detail(agent, llm, shop):
    llm.add(go_on(question="What is the code?"), done())
    waiting = await agent.run()
    assert (waiting.status, waiting.pending["question"]) == ("interrupted", "What is the code?")
    with pytest.raises(UsageError, match="waiting for an answer"):
        await agent.resume(approve=True)
    assert (await agent.resume(answer="48151")).status == "done"
    assert "answered: 48151" in llm.asked("Analysis")[1].user
