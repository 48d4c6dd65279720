"""kill -9 around a purchase, then `resume`: never two orders, and a result that is true or says that it is unknown."""

import asyncio
import json
import os
import random
import signal

import psutil
import pytest
from support.merging import in_turns
from writes.gate.agent import is_running, stragglers, until
from writes.seeded.purchase import CHECKOUTS, MOMENTS, Buyer, Shop, journalled

KILLS = in_turns(rounds=4, size=len(MOMENTS), quick=5)


class Killer:
    """Kills the run at a moment, or a seeded while after it. With `group`, Playwright's driver dies with it."""

    def __init__(self, moment, delay, group):
        self.moment, self.delay, self.group = moment, delay, group
        self.process, self.armed, self.orphans = None, True, None

    async def reached(self, moment):
        if self.armed and moment == self.moment:
            self.armed = False
            orphans = psutil.Process(self.process.pid).children(recursive=True)
            if self.delay:
                asyncio.get_running_loop().call_later(self.delay, self.kill, orphans)
            else:
                self.kill(orphans)

    def kill(self, orphans):
        (os.killpg if self.group else os.kill)(self.process.pid, signal.SIGKILL)
        self.orphans = orphans


async def run_until_killed(agent, killer, profile):
    arguments = agent.run_arguments("--profile", profile, "--quiet", task="Buy the book")
    killer.process = process = agent.spawn(*arguments, start_new_session=True)
    watching = asyncio.create_task(journalled(agent.run_dir))
    try:
        # Until it is waited for, the process keeps its id even if it has ended.
        await until(lambda: watching.done() or not is_running(psutil.Process(process.pid)), 150, every=0.001)
        await killer.reached("journalled")
        await until(lambda: killer.orphans is not None or not is_running(psutil.Process(process.pid)), 150)
    finally:
        watching.cancel()
        process.kill()
    _, errors = process.communicate()
    assert process.returncode == -signal.SIGKILL and killer.orphans is not None, errors
    await until(lambda: not any(map(is_running, killer.orphans)), 60)
    await stragglers()


@pytest.mark.timeout(400)
@pytest.mark.parametrize(("profile", "seed"), KILLS)
@pytest.mark.slow_except("fast-14")
async def test_a_killed_purchase_is_resumed_and_made_at_most_once(agent, llm, site, seed, profile, count):
    chance, (round_, at) = random.Random(seed), divmod(seed, len(MOMENTS))
    killer = Killer(MOMENTS[at], chance.uniform(0, 0.04) * (round_ >= 2), group=chance.random() < 0.5)
    shop = Shop(site, chance.choice(list(CHECKOUTS)), killer.reached)
    careful = chance.random() < 0.5
    Buyer(llm, careful, chance.random() < 0.3, killer.reached)
    await run_until_killed(agent, killer, profile)
    before = len(shop.orders)

    resumed = await asyncio.to_thread(agent.cli, "resume", agent.run_dir, "--json")
    assert not llm.problems, llm.problems[0]
    result = json.loads(resumed.stdout)
    outcomes = [write["outcome"] for write in result["writes"]]
    ending = f"{before} orders at the kill, {len(shop.orders)} at the end, reported as {' then '.join(outcomes)}"
    count("Kills around a purchase", {"kills": 1, ending: 1})
    assert len(shop.orders) <= 1
    assert all(order.headers["Cookie"] == "sid=signed-in" for order in shop.orders)
    assert result["status"] == "done", result["reason"]
    assert outcomes.count("sent") <= len(shop.orders) <= len(outcomes)
    if "sent" not in outcomes:
        assert "outcome is unknown" in result["reason"] and result["confidence"] <= 0.5
    assert shop.orders or not careful
    assert sum("Cookie" not in seen.headers for seen in site.requests("/")) == 1, "the session was not kept"
