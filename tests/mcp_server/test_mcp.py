"""The MCP server, driven by the SDK's client: in a process of its own, and in this one where that is enough."""

import asyncio
import json
import os
import sys
import threading

import pytest
from mcp import Client, StdioServerParameters
from mcp.types import ElicitResult
from support.agent import browsers_of
from support.scripted import click, do, done, dreamt, fill, go_on, propose, subgoal, write

from webuncertainty import aresume
from webuncertainty.cli import main
from webuncertainty.cli.mcp import asking, calls, job, step_tools
from webuncertainty.cli.mcp.server import build_server

BUY = (fill("Item", "kettle"), click("Buy"))
YES = ElicitResult(action="accept", content={"approve": True})


@pytest.fixture(autouse=True)
def shop(site):
    site["/"] = "<form method=post action=/buy><input name=item aria-label=Item><button>Buy</button></form>"


class User:
    """Fills in forms with the replies given, and notes what the site had received by then."""

    def __init__(self, site, *replies):
        self.site, self.replies, self.forms, self.sent_before = site, list(replies), [], []

    async def __call__(self, context, form):
        self.forms.append(form.message)
        self.sent_before.append(len(self.site.writes))
        return self.replies.pop(0)


def over_stdio(agent, **options):
    flags = ["--model", "scripted", "--base-url", agent.llm.base_url, "--profile", "paper", "--no-screenshots"]
    server = StdioServerParameters(
        command=sys.executable,
        args=["-m", "webuncertainty", "mcp", *flags, "--runs-dir", "runs"],
        cwd=agent.folder,
        env=dict(os.environ),
    )
    return Client(server, **options)


def in_process(agent, user=None, mode="auto", writes=None, **settings):
    return Client(build_server(agent.settings(writes=writes, **settings)), elicitation_callback=user, mode=mode)


def order(agent):
    return {"task": "Buy a kettle", "url": agent.site.url}


async def call(client, tool, arguments, **options):
    reply = await client.call_tool(tool, arguments, **options)
    assert not reply.is_error, reply.content
    return reply.structured_content


async def refusal(client, tool, arguments):
    reply = await client.call_tool(tool, arguments)
    assert reply.is_error
    return reply.content[0].text


async def until(condition):
    while not condition():
        await asyncio.sleep(0.05)


@pytest.mark.parametrize(("mode", "version"), [("legacy", "2025-11-25"), ("2026-07-28", "2026-07-28")])
@pytest.mark.slow
async def test_over_stdio_a_question_and_an_approval_reach_the_user_while_the_page_stays(
    agent, llm, site, mode, version
):
    user, progress = User(site, ElicitResult(action="accept", content={"answer": "kettle"}), YES), []

    async def note(count, total, message):
        progress.append((count, message))

    llm.add(go_on(question="Which item?"), write(*BUY), done("Bought"))
    async with over_stdio(agent, elicitation_callback=user, mode=mode) as client:
        assert client.protocol_version == version
        result = await call(client, "browse", order(agent), progress_callback=note)
    assert (result["status"], result["answer"], result["writes"][0]["outcome"]) == ("done", "Bought", "sent")
    assert result["run_dir"].startswith(str(agent.folder / "runs"))
    assert "Which item?" in user.forms[0] and "answered: kettle" in llm.asked("Analysis")[1].user
    assert all(part in user.forms[1] for part in (f"POST {site.url}/buy", "item = kettle", "The site stores it."))
    assert user.sent_before == [0, 0]
    assert [seen.form for seen in site.writes] == [{"item": "kettle"}]
    assert len(site.requests("/")) == 2  # The second load looks for the order.
    counts, messages = zip(*progress, strict=True)
    assert list(counts) == sorted(set(counts))
    assert "Subgoal: Send it (explicit, u_plan 0.20)" in messages
    assert not browsers_of()


async def test_a_form_that_is_submitted_unticked_refuses_the_write(agent, llm, site):
    llm.add(subgoal("Buy"), do(*BUY), dreamt(), propose(), done())
    async with in_process(agent, User(site, ElicitResult(action="accept", content={"approve": False}))) as client:
        result = await call(client, "browse", order(agent))
    assert (result["status"], site.writes) == ("failed", [])
    assert "the user said no" in result["reason"]


@pytest.mark.parametrize("mode", ["legacy", "2026-07-28"])
@pytest.mark.parametrize("action", ["decline", "cancel"])
@pytest.mark.slow
async def test_a_form_that_the_client_answers_by_itself_leaves_the_write_to_a_terminal(agent, llm, site, action, mode):
    llm.add(write(*BUY), done())
    async with in_process(agent, User(site, ElicitResult(action=action)), mode) as client:
        waiting = await call(client, "browse", order(agent))
        assert (waiting["status"], waiting["unsent"], site.writes) == ("interrupted", [], [])
        assert "said no" not in waiting["reason"]
        assert f"webuncertainty resume {waiting['run_dir']}" in waiting["pending"]["how"]
        await aresume(waiting["run_dir"], approve=True)
        assert (await call(client, "resume", {"run_dir": waiting["run_dir"]}))["status"] == "done"
    assert [seen.form for seen in site.writes] == [{"item": "kettle"}]


@pytest.mark.parametrize("pending", [{"action": "click"}, {"question": "Which item?"}])
@pytest.mark.parametrize(
    "reply",
    [
        None,
        ElicitResult(action="decline"),
        ElicitResult(action="cancel"),
        ElicitResult(action="decline", content={"approve": True, "answer": "kettle"}),
        ElicitResult(action="accept"),
        ElicitResult(action="accept", content={"trust": True}),
        ElicitResult(action="accept", content={"approve": "true"}),
    ],
)
def test_only_a_form_that_was_filled_in_is_the_users_word(reply, pending):
    assert asking.answer_from(reply, pending) is None


@pytest.mark.slow
async def test_a_late_or_repeated_yes_is_dropped_and_resume_asks_again(agent, llm, site, monkeypatch):
    monkeypatch.setattr(job, "ANSWER_SECONDS", 0.05)
    llm.add(write(*BUY), done())
    async with in_process(agent, user := User(site, YES)) as client:
        asked = await client.session.call_tool("browse", order(agent), allow_input_required=True)
        await until(lambda: not browsers_of())
        again = {"input_responses": {calls.FORM: YES}, "request_state": asked.request_state}
        late = await call(client, "browse", order(agent), **again)
        assert (late["status"], site.writes) == ("interrupted", [])
        assert (await client.call_tool("browse", order(agent), **again)).is_error
        monkeypatch.undo()
        result = await call(client, "resume", {"run_dir": late["run_dir"]})
    assert (result["status"], len(site.writes), user.sent_before) == ("done", 1, [0])


@pytest.mark.slow
async def test_with_no_forms_the_model_can_pass_an_answer_but_cannot_approve(agent, llm, site):
    llm.add(go_on(question="Which item?"), write(*BUY), done())
    async with in_process(agent) as client:
        waiting = await call(client, "browse", order(agent))
        assert waiting["pending"]["question"] == "Which item?"
        run = {"run_dir": waiting["run_dir"]}
        waiting = await call(client, "resume", run | {"answer": "kettle"})
        assert waiting["pending"]["request"]["fields"] == {"item": "kettle"}
        assert "waiting for a write" in await refusal(client, "resume", run | {"answer": "yes"})
        assert (await call(client, "resume", run | {"approve": True}))["status"] == "interrupted"
        assert not site.writes
        await aresume(waiting["run_dir"], approve=True)
        assert (await call(client, "resume", run))["status"] == "done"


@pytest.mark.slow
async def test_under_auto_a_write_needs_no_form_and_data_takes_the_shape_asked_for(agent, llm, site):
    llm.add(write(*BUY), done("One kettle"))
    llm.add(("Data", {"data": {"count": 1}}))
    schema = {"type": "object", "properties": {"count": {"type": "integer"}}, "required": ["count"]}
    async with in_process(agent, writes="auto") as client:
        result = await call(client, "browse", order(agent) | {"result_schema": schema})
    assert (result["status"], result["data"], len(site.writes)) == ("done", {"count": 1}, 1)


@pytest.mark.own_browser
@pytest.mark.slow
async def test_a_silent_run_keeps_reporting_and_a_cancel_closes_its_browser(agent, llm, monkeypatch):
    monkeypatch.setattr(job, "HEARTBEAT_SECONDS", 0.05)
    monkeypatch.setattr(calls, "MOST_JOBS", 1)
    beats, release = [], threading.Event()

    async def note(*beat):
        beats.append(beat)

    llm.add(("Analysis", lambda _: asyncio.to_thread(release.wait)))
    async with in_process(agent, mode="legacy") as client:
        running = asyncio.create_task(client.call_tool("browse", order(agent), progress_callback=note))
        try:
            await until(lambda: llm.calls and len(beats) > 3)
            assert "limit" in await refusal(client, "browse", order(agent))
            running.cancel()
            await until(lambda: list(agent.folder.glob("runs/*/result.json")))
        finally:
            release.set()
        assert not browsers_of()
    assert json.loads(next(agent.folder.glob("runs/*/result.json")).read_text())["status"] == "interrupted"


@pytest.mark.own_browser
@pytest.mark.slow
async def test_a_client_that_leaves_at_a_form_leaves_no_browser(agent, llm, site):
    llm.add(write(*BUY))
    async with in_process(agent, User(site)) as client:
        await client.session.call_tool("browse", order(agent), allow_input_required=True)
        assert browsers_of()
    assert (browsers_of(), site.writes) == ([], [])


async def test_the_tools_state_their_limits_and_wrong_calls_name_the_cause(agent, site, monkeypatch):
    monkeypatch.setenv("SHOP_PASSWORD", "canary")
    async with in_process(agent, allow=[f"127.0.0.1:{site.port}"], secret=["SHOP_PASSWORD"]) as client:
        browse, resume = (await client.list_tools()).tools
        assert set(browse.input_schema["properties"]) == {"task", "url", "result_schema"}
        assert set(resume.input_schema["properties"]) == {"run_dir", "answer"}
        assert "confidence" in browse.output_schema["properties"]
        assert "{{SHOP_PASSWORD}}" in browse.description and "canary" not in browse.description
        assert "task is empty" in await refusal(client, "browse", order(agent) | {"task": " "})
        assert "--allow" in await refusal(client, "browse", order(agent) | {"url": site.other_url})
        assert "Only the runs in" in await refusal(client, "resume", {"run_dir": "one/downloads"})
        assert "not a run folder" in await refusal(client, "resume", {"run_dir": "one"})
    assert not site.seen


def test_a_secret_must_be_bound_to_a_host(capsys, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    assert main(["mcp", "--secret", "SHOP_PASSWORD"]) == 2
    assert "SHOP_PASSWORD@HOST" in capsys.readouterr().err


async def test_the_servers_permit_holds_whatever_the_calling_model_passes(agent, llm, site):
    llm.add(write(*BUY), subgoal("Again"), do(fill("Item", "toaster"), click("Buy")), dreamt(), propose(), done())
    site["/buy"] = site.routes["/"]
    async with in_process(agent, permit=["POST /buy"]) as client:
        result = await call(client, "browse", order(agent) | {"permit": ["any *"], "writes": "auto"})
    assert ([seen.form for seen in site.writes], result["status"]) == ([{"item": "kettle"}], "failed")


async def test_a_form_can_say_that_a_request_only_reads(agent, llm, site):
    llm.add(write(*BUY), done())
    user = User(site, ElicitResult(action="accept", content={"approve": True, "read": True}))
    async with in_process(agent, user) as client:
        result = await call(client, "browse", order(agent))
    assert (len(site.writes), result["writes"]) == (1, [])
    assert "POST /buy {item}" in user.forms[0]


WRITE = {"action": "click", "url": "", "dialog": "", "prediction": "", "requests": []}
WRITE |= {"request": {"method": "POST", "url": "http://shop.test/a", "fields": {}}}
OFFERS = {"read_patterns": ["POST /a"], "routine_patterns": ["POST /a"]}


@pytest.mark.parametrize("label", [asking.ALL_WRITES, step_tools.ALL_WRITES])
def test_in_any_order_of_a_forms_fields_the_approval_is_first_and_trusting_is_last(label):
    fields = asking.form_for(WRITE | OFFERS, label).requested_schema["properties"]
    assert set(fields) == {"approve", "reason", "read", "routine", "trust"}
    for keys in (list(fields), sorted(fields), sorted(fields, key=lambda key: fields[key]["title"])):
        assert (keys[0], keys[-1]) == ("approve", "trust")
    assert list(asking.form_for(WRITE, label).requested_schema["properties"]) == ["approve", "reason", "trust"]


@pytest.mark.parametrize(("pending", "kept"), [({}, set()), (OFFERS, {"routine"})])
def test_a_form_remembers_only_what_it_offered(pending, kept):
    reply = ElicitResult(action="accept", content=dict.fromkeys(("approve", "read", "routine", "trust"), True))
    assert asking.answer_from(reply, pending) == dict.fromkeys({"approve", "all", *kept}, True) | {
        "reason": "",
        "job": False,
    }
