"""What a caller's context and state, or a stored run, can and cannot do to the owner's bounds, files and keys."""

import json
import shutil

import pytest
from langgraph.checkpoint.memory import InMemorySaver
from langgraph.types import Command
from support.merging import PROFILES, Merging
from support.scripted import click, done, fill, write

from webuncertainty import UsageError, areplay, build_graph

KEY = "sk-owner-0123456789"
OWNED = [
    ({"writes": "deny"}, {"writes": "auto"}),
    ({"writes": "deny"}, {"writes": "ask"}),
    ({"writes": "deny"}, {"read": ["*"]}),
    ({"read": ["*/search"]}, {"read": ["*/search", "*/buy"]}),
    ({"allow": ["127.0.0.1"]}, {"allow": ["127.0.0.1", "localhost"]}),
    ({"allow": ["127.0.0.1", "a.shop.test"]}, {"allow": ["127.0.0.1", "*.shop.test"]}),
    ({"allow": ["127.0.0.1"]}, {"proxy": "{site}"}),
    *(({"permit": ["POST /a"]}, each) for each in ({"writes": "auto"}, {"writes": "ask"}, {"reads": "model"})),
    *(({"permit": ["POST /a"]}, {"permit": each}) for each in (["2 POST /a"], ["POST /a"] * 2, ["POST /a", "/b"])),
    *(({"writes": "deny"}, each) for each in ({"permit": ["POST /a"]}, {"site": "{file}"}, {"reads": "model"})),
    *(({"max_writes": 1}, each) for each in ({"max_writes": 2}, {"read": ["*"]})),
    *(({"dry_run": True}, each) for each in ({"dry_run": False}, {"read": ["*"]})),
    ({"max_calls": 5}, {"max_calls": 6}),
    ({"max_cost": 1, "price": {"scripted": (1, 1)}}, {"price": {"scripted": (0, 0)}}),
    ({"tau": 7}, {"tau": 0}),
    ({"tau": 7}, {"search": "reactive"}),
    ({"data": []}, {"data": ["{file}"]}),
    ({"questions": False}, {"questions": True}),
    ({}, {"secret": ["OPENAI_API_KEY"]}),
]
DEPLOYED = [
    *({name: "{file}"} for name in ("session", "browser_path", "calibration", "result_schema")),
    *({name: "{file}.d"} for name in ("user_data_dir", "out", "runs_dir")),
    *({name: "{site}"} for name in ("cdp_url", "proxy", "base_url")),
    {"data": ["{file}"]},
    *({"upload": ["{file}"]}, {"secret": ["HOME"]}, {"model": "local:{file}"}, {"headed": True}),
    *({"role_model": {"actor": "local:{file}"}}, {"max_calls": 201}, {"deployed": False}),
]


def keys_seen(endpoint):
    return {seen.headers["Authorization"].removeprefix("Bearer ") for seen in endpoint.seen}


@pytest.mark.parametrize(("owner", "context"), [*OWNED, *(({"deployed": True}, each) for each in DEPLOYED)], ids=str)
async def test_a_looser_context_is_refused_before_anything_starts(agent, llm, site, monkeypatch, owner, context):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    file = agent.folder / "absent"
    context = json.loads(json.dumps(context).replace("{site}", site.url).replace("{file}", str(file)))
    with pytest.raises(UsageError, match=f"^{next(iter(context))}: .*(caller|API key)"):
        await build_graph(agent.settings(**owner)).ainvoke({"task": "Buy", "url": site.url}, context=context)
    assert (site.seen, llm.seen, list(agent.folder.iterdir())) == ([], [], [])


async def test_a_tighter_context_counts_and_an_empty_field_leaves_the_bound(agent, llm, order_form):
    owner = agent.settings(deployed=True, allow=["127.0.0.1", "*.shop.test"], max_cost=1, price={"scripted": (1, 1)})
    tighter = {"writes": "deny", "allow": [f"127.0.0.1:{order_form.port}", "a.shop.test"], "tau": 7, "max_calls": 9}
    llm.add(done())
    context = tighter | {"profile": "fast", "max_cost": None, "session": None, "upload": [], "max_subgoals": 30}
    await build_graph(owner).ainvoke({"task": "Look", "url": order_form.url}, context=context)
    (stored,) = (json.loads(path.read_text())["settings"] for path in agent.folder.glob("runs/*/run.json"))
    assert stored.items() >= (tighter | {"profile": "fast", "max_cost": 1}).items()


async def test_a_deployed_owners_secret_has_to_be_bound(agent, site, monkeypatch):
    monkeypatch.setenv("PASSWORD", "hunter22")
    with pytest.raises(UsageError, match="PASSWORD@HOST"):
        await build_graph(agent.settings(deployed=True, secret=["PASSWORD"])).ainvoke({"task": "Go", "url": site.url})


@pytest.mark.parametrize(("profile", "by"), list(zip(PROFILES, ("base_url", "role_model"), strict=True)))
@pytest.mark.slow_except("fast-role_model")
async def test_a_callers_url_gets_no_key_then_or_at_a_replay(agent, llm, order_form, monkeypatch, profile, by):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    monkeypatch.setenv("WEBUNCERTAINTY_ANALYST_API_KEY", "analyst-key")
    with Merging() as theirs:
        theirs.always(done())
        context = {by: theirs.base_url if by == "base_url" else {"analyst": f"m@{theirs.base_url}"}}
        graph = build_graph(agent.settings(profile=profile))
        result = (await graph.ainvoke({"task": "Look", "url": order_form.url}, context=context))["result"]
        order_form["/"] = "Another page, so that the model is asked again"
        await areplay(result["run_dir"], out=agent.folder / "replay")
        assert (len(theirs.calls), keys_seen(theirs)) == (2, {"none"})


@pytest.mark.slow
async def test_a_stored_url_gets_the_key_that_it_had_or_one_that_is_given_with_it(agent, llm, maze, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", KEY)
    llm.add(("Analysis", {"status": "continue", "uncertainty": 0.2, "question": "Which?"}))
    llm.always(done())
    assert (await agent.run()).status == "interrupted"
    waiting = shutil.copytree(agent.run_dir, agent.folder / "waiting")

    async def keys_at_resume(older=False, **changes):
        shutil.rmtree(agent.run_dir)
        shutil.copytree(waiting, agent.run_dir, ignore=shutil.ignore_patterns("key_digests.json") if older else None)
        llm.seen.clear()
        await agent.resume(answer="That", **changes)
        return keys_seen(llm)

    assert await keys_at_resume() == {KEY}
    monkeypatch.setenv("OPENAI_API_KEY", "for-another-provider")
    assert await keys_at_resume() == {"none"}
    assert await keys_at_resume(base_url=llm.base_url) == {"for-another-provider"}
    assert await keys_at_resume(older=True) == {"none"}  # Whoever hands over a folder can leave its digests out.
    assert await keys_at_resume(older=True, base_url=llm.base_url) == {"for-another-provider"}
    monkeypatch.setenv("OPENAI_BASE_URL", maze.url)
    assert await keys_at_resume(older=True) == {"none"}


@pytest.mark.slow
async def test_a_folder_named_in_the_state_brings_no_looser_settings(agent, llm, order_form):
    graph = build_graph(agent.settings(writes="deny"), checkpointer=InMemorySaver())
    thread = {"configurable": {"thread_id": "1"}}
    llm.add(done(), done())
    await graph.ainvoke({"task": "Look", "url": order_form.url}, thread)
    await agent.run("Buy", writes="auto")
    llm.add(write(fill("Item", "kettle"), click("Buy")))
    llm.always(done(), ("Candidates", {"candidates": []}))
    smuggled = Command(update={"run_dir": str(agent.run_dir), "carried": {}}, goto="browse")
    await graph.ainvoke(smuggled, thread)
    assert (len(llm.asked("Prediction")), order_form.writes) == (1, [])


async def test_a_deployed_thread_follows_up_on_its_own_runs_alone(agent, llm, maze):
    graph = build_graph(agent.settings(deployed=True), checkpointer=InMemorySaver())
    one, other = ({"configurable": {"thread_id": name}} for name in "12")
    llm.always(done())
    await graph.ainvoke({"task": "Look", "url": maze.url}, one)
    run_dir = (await graph.ainvoke({"task": "Look again"}, one))["result"]["run_dir"]
    downloaded = shutil.copytree(run_dir, agent.folder / "copy")
    for thread, path, node in ((other, run_dir, "prepare"), (other, run_dir, "browse"), (one, downloaded, "browse")):
        with pytest.raises(UsageError, match="this thread made no such run"):
            await graph.ainvoke(Command(update={"task": "Go", "run_dir": str(path), "carried": {}}, goto=node), thread)
    assert len(llm.calls) == 2
