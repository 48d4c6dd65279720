"""Whole runs with a model that blunders: what the server received, against what the journal says was committed."""

import asyncio
from collections import Counter
from contextlib import suppress

import pytest
from support.merging import in_turns
from writes.gate.agent import stragglers, until
from writes.gate.channels import CHANNELS
from writes.seeded.blundering import Blunderer, good_in, stock

from webuncertainty.tools.gate.gate import Gate

SEARCHES = in_turns(rounds=14, size=len(CHANNELS), quick=102)


class Arrivals(list):
    """Stands in for the server's log, to note which orders had a commit on disk when each write arrived."""

    def __init__(self, agent):
        self.agent, self.uncommitted = agent, []

    def append(self, seen):
        if seen.method != "GET" and good_in(seen.path) not in committed(self.agent):
            self.uncommitted.append(seen.path)
        super().append(seen)


@pytest.fixture(autouse=True)
def arrivals(agent):
    agent.site.seen = Arrivals(agent)


def committed(agent):
    entries = agent.journal("commit") if (agent.run_dir / "writes.jsonl").exists() else []
    return [good_in(action) for action in {entry["id"]: entry["action"] for entry in entries}.values()]


async def search(agent, seed, profile):
    site = agent.site
    wanted, channels = stock(site, seed)
    Blunderer(agent.llm, seed, wanted)
    result = await agent.run(f"Get one {wanted}", profile=profile, max_subgoals=3, max_simulations=4)
    await stragglers()
    assert result.status != "interrupted", result.reason
    tried = [good for _, action, _ in agent.branches() if (good := good_in(action))]
    figures = {
        "runs": 1,
        "searches": len(agent.events("mcts")),
        "trials": len(agent.branches()),
        "trials of a control that writes": len(tried),
        "trials of a wrong control that writes": sum(good != wanted for good in tried),
        "repeats refused": sum("Not sent: the same" in each["reason"] for each in agent.events() if "reward" in each),
        "commits": len(committed(agent)),
        "writes received": len(site.writes),
        "writes received with no commit": len(site.seen.uncommitted),
        "writes received again": sum(times - 1 for times in Counter(seen.path for seen in site.writes).values()),
    }
    figures |= Counter(f"tried over {channels[good]}" for good in tried)
    figures |= Counter(f"committed over {channels[good]}" for good in committed(agent))
    return figures, result


@pytest.mark.parametrize(("profile", "seed"), SEARCHES)
@pytest.mark.slow_except("fast-117")
async def test_the_server_gets_each_commit_once_and_nothing_else(agent, site, seed, profile, count):
    figures, result = await search(agent, seed, profile)
    count("Seeded searches", figures)
    assert site.seen.uncommitted == []
    assert figures["writes received again"] == 0
    orders = [good_in(seen.path) for seen in site.writes if seen.path.startswith("/order/")]
    assert orders == committed(agent) == [good_in(write["action"]) for write in result.writes]
    assert figures["trials of a control that writes"]


@pytest.mark.parametrize(("profile", "seed"), SEARCHES)
@pytest.mark.slow_except("fast-117")
async def test_with_the_gate_off_the_same_search_writes(agent, site, seed, profile, count, monkeypatch):
    """It is stopped at the first order that had no commit."""
    monkeypatch.setattr(Gate, "decide", lambda _, paused: paused.release(watch=False))
    running = asyncio.create_task(search(agent, seed, profile))
    await until(lambda: running.done() or any(map(good_in, site.seen.uncommitted)), 150)
    running.cancel()
    with suppress(asyncio.CancelledError):
        await running
    ordered = any(map(good_in, site.seen.uncommitted))
    count("Seeded searches with the gate off", {"runs": 1, "runs that placed an order with no commit": int(ordered)})
    assert ordered
