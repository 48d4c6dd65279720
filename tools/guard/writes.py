"""Carries out the verdict on each write of a guarded page. Nobody marks actions, so each request counts as one."""

import asyncio
import inspect
import logging
from collections.abc import Callable
from dataclasses import replace
from pathlib import Path
from typing import Any
from uuid import uuid4

from pydantic import BaseModel

from ...core.errors import UsageError
from ...core.hosts import is_web_page
from ...core.writes.record import Decider, Write, WriteState
from ...core.writes.requests import SAFE_METHODS, Request
from ...core.writes.reviews import own_answer, with_review
from ..background import Tasks, wait_until
from ..gate import Verdict, asking, verdict
from ..gate.attribution import Attribution
from ..gate.gate import Gate
from ..gate.journal import SEEN, Noted
from ..gate.paused import Paused
from ..gate.rules import repeated

OnInterrupt = Callable[[dict[str, Any]], Any]
HOW_TO_ANSWER = 'Return {"approve": True} or {"approve": False, "reason": "..."}'
LONGEST_WAIT = 10  # seconds for which a load, or the end of the block, waits for decisions
REPLY_SECONDS = 1
STOPPED = "the guard had stopped"
logger = logging.getLogger("webuncertainty.guard")


class GuardedWrite(BaseModel):
    """A write as `Guard.writes` lists it."""

    id: str
    state: WriteState
    by: Decider
    method: str
    url: str
    fields: dict[str, str]
    status: int | None
    why: str  # it was not sent, or the server's words if it failed
    permit: str  # that allows it

    def __getitem__(self, name: str) -> Any:
        """Reads like an entry of a result's `writes`."""
        return self.model_dump()[name]


class Guard:
    """The record of a guarded block. `writes`, `permits` and `out` are its public part."""

    def __init__(self, gate: Gate, on_interrupt: OnInterrupt | None, out: Path) -> None:
        self.out, self._gate, self._on_interrupt = out, gate, on_interrupt
        self.tasks, self._turn, self._stopped = Tasks(), asyncio.Lock(), False
        self._writes: dict[Paused, Write] = {}
        self._redirecting: dict[Paused, tuple[Paused, Attribution]] = {}  # by request that was sent, its write
        self._first_load: Paused | None = None
        gate.observe = self._on_noted

    @property
    def writes(self) -> list[GuardedWrite]:
        """Each write of the block in its latest state, oldest first."""
        return [
            GuardedWrite(
                **write.model_dump(include={"id", "state", "by"}),
                **write.requests[0].model_dump(include={*SEEN, "permit"}),
                status=write.requests[-1].status,
                why=write.why or write.message,
            )
            for write in self._writes.values()
        ]

    @property
    def permits(self) -> list[str]:
        """The permits under which all of these writes would be sent."""
        needing = (each for each in self._writes.values() if each.state not in ("read", "routine"))
        return list(asking.permits_for(each.requests[0] for each in needing).values())

    async def take(self, paused: Paused, page_url: str, part_of_load: bool) -> None:
        """Shows a request to the gate, and starts to decide on it if the gate holds it."""
        gate, request = self._gate, paused.request
        if request.kind == "Document":
            await self._await_writes_of(paused.frame)
        is_load = (request.kind, request.method) == ("Document", "GET") and is_web_page(request.url)
        if (is_load and not gate.bounds.home) or (paused.follows and paused.follows is self._first_load):
            # As the start URL of a run is, it is the user's own choice, and no action has caused it.
            gate.bounds.home, self._first_load = gate.bounds.home or request.url, paused
            return await gate.decide(paused)
        if part_of_load and paused.nature == "safe":  # Only an action's GET is taken for a command.
            return await gate.decide(paused)
        first, cause = self._redirecting.pop(paused.follows or paused, (paused, Attribution("", page_url)))
        await gate.decide(paused, cause)
        if paused in cause.sent:
            self.tasks.start(self._await_reply(first, cause))
        elif paused in cause.held:
            self._note(paused, page_url)
            self.tasks.start(self._carry_out(paused, Attribution("", page_url, held=[paused])))

    async def _await_writes_of(self, frame: str) -> None:
        """Waits for a frame's writes to leave and to be answered, since its next load would end them."""
        earlier = [each for each in self._writes if each.frame == frame and each.request.kind != "Document"]
        await wait_until(lambda: all(each.decided for each in earlier), LONGEST_WAIT)
        sent = [each for each in earlier if self._writes[each].state == "sending"]
        await wait_until(lambda: all(each.answered.is_set() for each in sent), REPLY_SECONDS)

    def _note(self, paused: Paused, page_url: str) -> Write:
        request = self._gate.redactor.whole(paused)
        page = self._gate.redactor.plain(Request("GET", page_url)).url
        write = self._writes[paused] = Write(id=uuid4().hex[:12], action=f"send {request.line}", page=page)
        write.requests = [request]
        return write

    def _on_noted(self, kind: Noted, paused: Paused, why: str) -> None:
        """Lists the writes that the gate has passed as routine, or has blocked, by itself."""
        if kind == "blocked":
            logger.warning("Blocked %s: %s", self._gate.redactor.plain(paused.request).line, why)
        is_write = paused.mark or paused.request.method not in SAFE_METHODS
        if kind in ("routine", "blocked") and is_write and paused not in self._writes:
            write = self._note(paused, "")
            write.state, write.by, write.why = ("routine", "routine", "") if kind == "routine" else ("refused", "", why)

    async def _carry_out(self, paused: Paused, cause: Attribution) -> None:
        """Writes take turns, so that they leave in order and two cannot spend one count of a permit."""
        try:
            async with self._turn:
                await self._settle(paused, cause)
        except BaseException:
            self._stopped = True
            await paused.abort()
            if self._writes[paused].state in ("held", "sending"):
                await self._record(paused, "unknown" if cause.sent else "dropped", why=STOPPED)
            raise
        if cause.sent:
            await self._await_reply(paused, cause)

    async def _settle(self, paused: Paused, cause: Attribution) -> None:
        gate, write = self._gate, self._writes[paused]
        # Nothing tells a page's retry from a second click, so each uses a count or is asked about.
        write.may_repeat = [each.id for each in gate.journal.writes]
        write.sent_before, write.writes_before = len(repeated(write, gate.journal.writes)), len(gate.journal.writes)
        decision = Verdict("dropped", why=STOPPED) if self._stopped else verdict(write, gate.bounds, gate.journal)
        if decision.state == "held":
            decision = await self._ask(write)
        if decision.state == "granted":
            await gate.commit(cause, await self._record(paused, "sending", by=decision.by))
        elif decision.state in ("read", "routine"):
            await self._record(paused, decision.state, by=decision.by)
            await gate.pass_held(cause, set(), "")
        if not cause.sent and (cause.held or decision.state == "granted"):
            await self._refuse(paused, decision)

    async def _ask(self, write: Write) -> Verdict:
        bounds, journal = self._gate.bounds, self._gate.journal
        if bounds.dry_run or self._on_interrupt is None:
            return Verdict("refused", why="a dry run sends no write" if bounds.dry_run else "nobody can be asked")
        question = asking.question_about(write, journal) | {"how": HOW_TO_ANSWER}
        journal.decide(write)
        answer = self._on_interrupt(with_review(question))
        if (answer := await answer if inspect.isawaitable(answer) else answer) is None:
            return Verdict("refused", why="the question got no answer")
        if not asking.is_decision(answer := own_answer(answer, question)):
            raise UsageError(f"on_interrupt has to approve or reject the write. {HOW_TO_ANSWER}")
        return asking.verdict_after(answer, question, write, bounds, journal, self._gate.redactor.scrub)

    async def _refuse(self, paused: Paused, decision: Verdict) -> None:
        write, bounds = self._writes[paused], self._gate.bounds
        request = write.requests[0]
        with_permit = replace(bounds, permit=[f"any {request.permit}"], dry_run=False) if request.permit else bounds
        helps = decision.state == "refused" and verdict(write, with_permit, self._gate.journal).state == "granted"
        how = f". To allow it, give permit=[{request.permit!r}]" if helps and decision.by != "user" else ""
        # The record comes first, since code that waits for the request resumes before the abort returns.
        write = await self._record(paused, "refused", by=decision.by, why=decision.why + how)
        logger.warning("Refused %s: %s", request.line, write.why)
        await paused.abort()

    async def _await_reply(self, first: Paused, cause: Attribution) -> None:
        self._redirecting[cause.sent[-1]] = first, cause
        try:
            await cause.sent[-1].answered.wait()
        finally:
            write = self._writes[first].answered([self._gate.redactor.whole(each) for each in cause.sent])
            why = "no reply was seen, or the page had given up on it" if write.state == "unknown" else ""
            await self._record(first, write.state, requests=write.requests, message=write.message, why=why)

    async def _record(self, paused: Paused, state: WriteState, **changes: Any) -> Write:
        """Gives a write its next state, and returns it once that is on disk."""
        journal, before = self._gate.journal, self._writes[paused]
        write = self._writes[paused] = before.becomes(state, **changes)
        if state == "sending" or journal.find(write.id):
            await journal.record_commit(write)
        else:
            journal.decide(write)
            await journal.on_disk()
        return write

    async def stop(self) -> None:
        """Drops the writes that wait, and refuses all later ones. One that has no reply yet stays `unknown`."""
        self._stopped = True
        await asyncio.sleep(0)  # A task that is cancelled before its first step could record nothing.
        self.tasks.cancel()
        await self.tasks.wait()
