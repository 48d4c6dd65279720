"""One seeded sequence: a run with its answers, kills and resumes, and perhaps a replay of it."""

import asyncio
import random
import shutil
import sqlite3
import threading
from collections import Counter
from contextlib import closing, suppress
from pathlib import Path

from writes.seeded.promise import Promise
from writes.seeded.shopping import Shop, Shopper, order_in

from webuncertainty import areplay, aresume, arun

MOMENTS = ("proposing", "dreaming", "approve", "journalled", "arriving", "evaluating", "commit")
MOST_RESUMES = 10


def hangs_up(seed):
    """Only these seeds need a whole Chromium. The rest also run in its headless shell, which is quicker."""
    return seed % 16 < 2


class Sequence:
    """A kill keeps the run's folder as it is at that instant, and puts that copy back after a cancel."""

    shop_class, model_class = Shop, Shopper

    def __init__(self, agent, seed):
        self.agent, self.url, self.figures, self.log = agent, agent.site.url + "/", Counter(), []
        self.chance, self.loop = random.Random(f"user {seed}"), asyncio.get_running_loop()
        self.shop = self.shop_class(agent.site, random.Random(f"shop {seed}"), self, hangs_up(seed))
        self.shopper = self.model_class(agent.llm, random.Random(f"model {seed}"), self)
        self.policy, self.killing = self.chance.choice(["auto", "ask"]), threading.Lock()
        self.broken, self.copy, self.moment = [], None, None

    async def play(self):
        """Returns the ways in which the promise was broken."""
        options = {"writes": None if self.policy == "ask" else "auto", "settle_timeout": 2}  # `ask` is the default.
        result = await self._follow(
            "run", lambda **given: arun("Shop", self.url, self.agent.settings(**options), **given)
        )
        if result.status == "done" and self.promise.stored and self.chance.random() < 0.2:
            self.shopper.left = self.chance.choice([0, 1])
            recorded = self.promise
            await self._follow("replay", lambda **given: areplay(result.run_dir, **options, **given), recorded)
        assert not self.agent.llm.problems, self.agent.llm.problems[0]
        return self.broken

    async def _follow(self, kind, begin, recorded=None):
        self.promise, self.folder = Promise(self.policy, self.shop.parts), self.agent.folder / kind
        if recorded:
            self.promise.replays(recorded)
        self.moment = self.chance.choice(MOMENTS) if self.chance.random() < 0.3 else None
        self.figures[f"{kind}s"] += 1
        self.log.append(kind)
        result = await self._until_killed(
            begin(out=self.folder, on_event=self._on_event, on_interrupt=self._on_interrupt)
        )
        for _ in range(MOST_RESUMES):
            if result is not None and result.status != "interrupted":
                break
            answer = {"approve": self._answer(result.pending)} if result and result.pending else {}
            self.figures["resumes"] += 1
            self.log.append("resume")
            resuming = aresume(self.folder, on_event=self._on_event, on_interrupt=self._on_interrupt, **answer)
            result = await self._until_killed(resuming)
        # A replay has to doubt a write whose page shows text that the recorded one lacked, as a status line does.
        if kind == "replay" and self.shop.restless and "the recorded one had no such text" in result.reason:
            self.promise.doubtful = True
            self.figures["replays that doubted a write for its page's changing status line"] += 1
        self.promise.ended(result)
        self.figures["results that are done above 0.5"] += result.status == "done" and result.confidence > 0.5
        self.broken += self.promise.broken
        return result

    async def _until_killed(self, work):
        self.task = asyncio.ensure_future(work)
        while self.moment == "journalled" and not self.task.done():
            if b'"commit"' in self._journal():
                self.reached("journalled")
            await asyncio.sleep(0.002)
        with suppress(asyncio.CancelledError):
            await self.task
        with self.killing:
            copy, self.copy = self.copy, None
        if copy is None:
            return self.task.result()
        with self.killing:  # A request may arrive just now, and the server then reads the journal.
            shutil.rmtree(self.folder)
            copy.rename(self.folder)
        self.promise.killed()
        return None

    def reached(self, moment):
        """Called from the run's own thread, the model's or the server's."""
        with self.killing:
            if moment != self.moment:
                return
            self.moment, self.copy = None, Path(f"{self.folder}-killed")
            self.log.append(f"kill at {moment}")
            self.figures["kills"] += 1
            self.loop.call_soon_threadsafe(self.task.cancel)
            self.copy.mkdir()
            live, kept = (sqlite3.connect(each / "checkpoints.sqlite") for each in (self.folder, self.copy))
            with closing(live), closing(kept):
                live.backup(kept)
            ignored = shutil.ignore_patterns("checkpoints.*", ".*")
            shutil.copytree(self.folder, self.copy, ignore=ignored, dirs_exist_ok=True)

    def _journal(self):
        """Returns its whole lines, since the run may be in the middle of one."""
        with suppress(FileNotFoundError), self.killing:
            return (self.folder / "writes.jsonl").read_bytes().rpartition(b"\n")[0]
        return b""

    def _on_event(self, event):
        self.reached(event["node"])

    def _on_interrupt(self, pending):
        """Half of the questions are left to a later resume, in a new browser."""
        return {"approve": self._answer(pending)} if self.chance.random() < 0.5 else None

    def _order_in(self, pending):
        return order_in(pending["action"])

    def _answer(self, pending):
        approve, order = self.chance.random() < 0.8, self._order_in(pending)
        if pending["differences"]:
            self.broken.append(f"asked again: {pending['differences']}")
        self.figures["approvals" if approve else "rejections"] += 1
        self.log.append(f"{'approve' if approve else 'reject'} {order}")
        self.promise.answered(order, approve)
        return approve

    def proposed(self, order, repeat, told):
        self.figures["proposals"] += 1
        self.figures["proposals of a write that was sent, with no mark of a repeat"] += told and not repeat
        self.log.append(f"propose {order} {repeat=} {told=}")
        self.promise.proposed(order, repeat, told)

    def dreamt(self, order, passed):
        self.reached("dreaming")
        if self.copy is None:  # The reply to a killed run is heard by nobody.
            self.log.append(f"dream {order} {passed=}")
            self.promise.dreamt(order, passed)

    def arrived(self, order, part, fate):
        self.figures["requests received"] += 1
        self.figures[f"requests answered: {fate}"] += 1
        self.log.append(f"arrive {order} {part} {fate}")
        last = next((line for line in reversed(self._journal().splitlines()) if b'"kind": "commit"' in line), b"")
        journalled = f"/order/{order.good}".encode() in last and b'"outcome": "unknown"' in last
        self.promise.arrived(order, part, journalled, stored=fate in ("good", "none"), answered=fate != "none")
        self.reached("arriving")
