"""Carries out the verdict on each request: it passes, is held for a decision, or is aborted.

A request that may write leaves the browser in two places only: `_pass`, for reads and routine ones, and `_send`, for
commits. Everything else, an exception included, leaves it paused or aborts it.
"""

import asyncio
from collections.abc import Awaitable, Callable
from contextlib import suppress

from playwright.async_api import Error as PlaywrightError

from ...core.hosts import host_of
from ...core.secrets.secrets import Secrets
from ...core.text import digest, without_clocks_and_tokens
from ...core.writes.gate_memory import GateMemory
from ...core.writes.guesses import names_preference
from ...core.writes.nature import is_ignored
from ...core.writes.record import ReadBy, Write
from ...core.writes.requests import SOCKET, Request
from ..background import Tasks
from . import commands
from .attribution import FLAGGED, Attribution
from .bounds import Bounds
from .journal import Journal, Noted
from .missed import Missed
from .paused import UNNOTICED, Paused
from .reach import Reach
from .redacting import Redactor
from .rules import Verdict, model_clears_reads, verdict

UNCAUSED = "no committed action caused it"
MAY_READ = (
    ". Go on without it. If the page then lacks what the task needs, end as impossible at once, with no question: "
    "the user is then offered to allow it"
)
OWN_SAVE = ". The page saved by itself. That does not hinder the task, and what your actions save is not affected"
IDLE_SAVE = "it holds no change, which does not hinder the task. To send such a save, mark its action as a write"
NO_PERMIT = "no permit allows it"
MAYBE_RETRY = "it may be the page's retry of a request that was sent, or another write"
WOULD_REPEAT = "loading it again would repeat a committed action; if the task needs that, set irreversible and repeat"
# Questions to the model between two actions. A page whose requests all differ would otherwise cause them without end.
MOST_QUESTIONS = 16
PASSING = ("read", "routine")


class Gate:
    def __init__(
        self,
        bounds: Bounds,
        journal: Journal,
        secrets: Secrets,
        notify: Callable[[str], None],
        before_sending: Callable[[], Awaitable[None]],
    ) -> None:
        self.bounds, self.journal, self._notify, self._before_sending = bounds, journal, notify, before_sending
        self.attribution: Attribution | None = None
        self.judge: Callable[[Request], Awaitable[bool | None]] | None = None  # asks the model whether one only reads
        self.screen: Callable[[Paused], Awaitable[str]] | None = None  # gives a further reason to block a request
        self.observe: Callable[[Noted, Paused, str], None] | None = None  # hears of each one that is noted
        self.spent_urls: set[str] = set()  # of page loads that were committed as writes, and must not be repeated
        self.reach, self.redactor, self.memory = Reach(bounds), Redactor(bounds, secrets), GateMemory()
        self.missed, self.judging = Missed(journal, self.memory, self.redactor), Tasks()
        self._closed, self._questions = False, 0
        self._judged: dict[str, asyncio.Future[bool | None]] = {}
        self._undecided: list[Paused] = []
        self._polled: set[str] = set()
        self._standing: set[tuple[str, str]] = set()  # preferences that the page names in its own requests
        self._idle: set[str] = set()  # the endpoints of saves with no change that the model has been told of

    def record_in(self, journal: Journal) -> None:
        self.journal = self.missed.journal = journal

    async def decide(self, paused: Paused, cause: Attribution | None = None) -> None:
        """Passes, holds or blocks a request. With no `cause`, that is the current action, if it has caused it."""
        self._undecided = [*(each for each in self._undecided if not each.decided), paused]
        request = paused.request
        if is_ignored(request, self.bounds.ignore):
            self._note("ignored", paused)
            return await paused.answer_locally()
        if why := await self.reach.why_not(request) or (self.screen and await self.screen(paused)):
            return await self._block(paused, why)
        if cause is None and self.attribution and self.attribution.caused(paused):
            cause = self.attribution
        if request.url in self.spent_urls and request.method == "GET" and not (cause and cause.committing):
            return await self._block(paused, WOULD_REPEAT)
        if request.method in ("GET", "HEAD") and paused.nature == "safe":
            paused.mark = self._why_command(paused, cause)
        # A load would end the page whose request is waiting.
        waits = cause is not None and cause.checking and bool(cause.held) and request.kind == "Document"
        if not (paused.mark or waits) and paused.nature == "safe":
            return await self._release(paused, watch=False)
        await (self._decide_caused(paused, cause) if cause else self._decide_uncaused(paused))

    def _why_command(self, paused: Paused, cause: Attribution | None) -> str:
        """Returns why a GET is held, or "". One that the page also makes by itself, as in a poll, is no command."""
        url = without_clocks_and_tokens(paused.request.url) if paused.request.kind in ("XHR", "Fetch") else None
        if cause is None or url in self._polled:
            self._polled |= {url} if url else set()
            self._standing |= {field for field in paused.request.query if url and names_preference(field[0])}
            return ""
        earlier = [*self.journal.writes, *(no for no in self.journal.refusals if no.needed)]
        standing = {value for name, value in paused.request.query if (name, value) in self._standing}
        return commands.why_held(paused, cause, earlier, self.redactor.typed | standing)

    def verdict_on(self, paused: Paused, write: Write | None = None, read_by: ReadBy = "") -> Verdict:
        """Returns the verdict on one request, as a part of the write that is being sent or by itself."""
        part = {"requests": [self.redactor.facts(paused)], "dialog": "", "read_by": read_by, "may_be_read": True}
        return verdict((write or Write()).model_copy(update=part), self.bounds, self.journal)

    @property
    def _remembered_by(self) -> ReadBy:
        """Whose word the remembered reads rest on. The model's are remembered only while it counts."""
        return "model" if model_clears_reads(self.bounds, self.journal) else "user"

    async def _decide_caused(self, paused: Paused, cause: Attribution) -> None:
        request, memory = paused.request, self.memory
        if self._is_idle_save(paused, cause):
            is_known, self._idle = request.endpoint in self._idle, self._idle | {request.endpoint}
            return await self._block(paused, IDLE_SAVE, quietly=is_known)
        if cause.committing:
            is_first = cause.checking and (request.method != "GET" or bool(cause.held))
            waits = request.kind == "Document" and bool(cause.held)
            if is_first and (waits or cause.has_password or self.verdict_on(paused).state not in PASSING):
                return cause.hold(paused)
            return await self._send(paused, cause)
        paused.is_search, cleared = cause.is_search(request), digest(cause.control, request.shape) in memory.cleared
        state = self.verdict_on(paused, read_by=self._remembered_by if cleared else "").state
        # A routine sign-in is committed like a write, so that its outcome is known.
        if state not in PASSING or (state == "routine" and cause.has_password):
            return cause.hold(paused)
        if paused.is_search or cleared:  # Going back sends it again, with no action.
            (memory.searches if paused.is_search else memory.reads).add(request.loose_key)
        await self._pass(paused, state, noted=cleared)

    def _is_idle_save(self, paused: Paused, cause: Attribution) -> bool:
        """Returns whether the page saves its whole state again with no change, as some do at every click.

        A flagged action may be meant to send what was blocked, or to repeat what was sent.
        """
        if not self.redactor.has_no_change(paused.request) or self.verdict_on(paused).state in PASSING:
            return False
        is_repeat = paused.request.loose_key in self.memory.committed and not (cause.write and cause.write.may_repeat)
        return is_repeat or not (cause.flagged or cause.committing)

    async def _decide_uncaused(self, paused: Paused) -> None:
        request, memory = paused.request, self.memory
        may_read = paused.nature != "write" and request.loose_key not in memory.committed and not self._closed
        paused.is_search = may_read and request.loose_key in memory.searches
        cleared = may_read and (request.loose_key in memory.reads or memory.verdicts.get(request.shape, False))
        if (state := self.verdict_on(paused, read_by=self._remembered_by if cleared else "").state) in PASSING:
            return await self._pass(paused, state, noted=cleared)
        is_new = request.shape not in self._judged
        has_asked = request.shape in memory.verdicts or (is_new and self._questions >= MOST_QUESTIONS)
        if has_asked or not may_read or self.judge is None:
            return await self._block(paused, UNCAUSED)
        if is_new:
            self._questions += 1
            self._judged[request.shape] = asyncio.ensure_future(self.judge(request))
        self.judging.start(self._await_model(paused, self._judged[request.shape]))

    async def _await_model(self, paused: Paused, answer: Awaitable[bool | None]) -> None:
        reads = None
        try:
            reads = await answer
        finally:
            if reads is None:  # There is nothing to remember.
                self._judged.pop(paused.request.shape, None)
            else:
                self.memory.verdicts[paused.request.shape] = reads
            passes = reads and self.verdict_on(paused, read_by="model").state == "read"
            await (self._pass(paused, "read") if passes else self._block(paused, UNCAUSED))

    async def _pass(self, paused: Paused, state: str, noted: bool = True) -> None:
        """Lets a read or a routine request leave. A read by pattern is not `noted`, since there may be thousands."""
        if noted or paused.is_search or state == "routine":
            why = "the page marks it as a search" if paused.is_search else ""
            self._note("routine" if state == "routine" else "read", paused, why)
        if state == "routine":
            if self.attribution and self.attribution.caused(paused):
                self.attribution.routine = True
            await self.journal.on_disk()
        await self._release(paused, watch=False)

    async def _send(self, paused: Paused, cause: Attribution) -> None:
        request, first, write = paused.request, paused.follows, cause.write
        assert write is not None
        decision = self.verdict_on(paused, write)
        if decision.state == "read" or (decision.state == "routine" and not write.is_routine):
            return await self._pass(paused, decision.state, noted=False)
        if cause.repeats(paused):
            return await self._block(paused, "it repeats a request that was just sent")
        if cause.may_repeat(paused):
            self.missed.follow_ups.append((paused, MAYBE_RETRY))
            return await self._block(paused, "it may repeat a request that was just sent")
        if first is not None and first in cause.sent and host_of(first.request.url) == host_of(request.url):
            decision = Verdict("granted")  # The server has redirected the same write.
        elif write.is_routine and decision.state != "routine":
            return await self._decide_uncaused(paused)
        elif decision.state not in ("granted", "routine"):
            return await self._stop(paused, cause, write, decision)
        cause.sent.append(paused)
        if decision.state == "routine":
            self._note("routine", paused)
        for permit in decision.permits:
            await self.journal.use_permit(permit, self.redactor.plain(request))
        if request.method != SOCKET:
            await self._before_sending()
        await self._release(paused, watch=True)

    async def _stop(self, paused: Paused, cause: Attribution, write: Write, decision: Verdict) -> None:
        """Holds a request that its commit does not cover, or blocks it if that is all that could come of asking."""
        is_asset = paused.mark == FLAGGED and paused.request.kind not in commands.DATA_KINDS
        incidental = paused.is_incidental(cause.page_url) or is_asset
        # Until a write has been seen, any request of a flagged action may be that write.
        is_beside = bool(cause.sent) or any(each.method != "GET" for each in write.requests)
        if not ((incidental and is_beside) or (cause.sent and decision.state == "refused")):
            return cause.hold(paused)
        if not incidental:
            self.missed.follow_ups.append((paused, NO_PERMIT))
        await self._block(paused, NO_PERMIT, may_read=not incidental)

    async def _release(self, paused: Paused, watch: bool) -> None:
        if paused.request.kind == "Document":
            self.missed.loaded.add(paused.frame)
            for parting in self.attribution.leave(paused) if self.attribution else []:
                await self._block(parting, "the page sent it while leaving; to send it, mark the action irreversible")
        if paused.request.body:
            self.redactor.remember(paused.request, was_sent=True)
        await paused.release(watch)

    async def _block(self, paused: Paused, why: str, may_read: bool = False, quietly: bool = False) -> None:
        request, uncaused = paused.request, why == UNCAUSED
        if request.kind not in UNNOTICED and not quietly:
            missed = (may_read or uncaused) and not paused.is_incidental(self.bounds.home)
            suggested = missed and self.missed.suggest(paused, why, uncaused)
            hint = "" if not suggested else OWN_SAVE if paused.nature == "write" else MAY_READ
            # The notice goes first, since code that waits for the request resumes before the abort returns.
            self._notify(f"Blocked {request.method} {request.endpoint}: {why}{hint}")
            if uncaused and missed:
                self.missed.on_uncaused(paused)
                self.redactor.remember(request, was_sent=False)
        await self._abort(paused)
        self._note("blocked", paused, why)

    async def _abort(self, paused: Paused) -> None:
        if self.attribution is not None and not paused.gone:
            self.attribution.aborted[paused.request.method, paused.request.url] += 1
        await paused.abort()

    def _note(self, kind: Noted, paused: Paused, why: str = "") -> None:
        self.journal.note(kind, self.redactor.plain(paused.request), self.redactor.scrub(why))
        if self.observe:
            self.observe(kind, paused, why)

    async def pass_held(self, cause: Attribution, keys: set[str], read_by: ReadBy) -> None:
        """Releases the held requests that are now reads or routine. `read_by` says that those with these keys read."""
        held, live, cause.held = cause.held, cause.live, []
        said: dict[Paused, ReadBy] = {each: read_by if each.request.key in keys else "" for each in held}
        states = {each: self.verdict_on(each, read_by=said[each]).state for each in held}
        passing = [each for each in held if states[each] in PASSING]
        cleared = [each.request for each in passing if said[each]]
        self.memory.cleared |= {digest(cause.control, request.shape) for request in cleared}
        self.memory.reads |= {request.loose_key for request in cleared}
        for paused in _loads_last(held):
            if paused in passing and paused in live:
                await self._pass(paused, states[paused])
            elif paused in live and not (passing and paused.is_incidental(cause.page_url)):
                cause.held.append(paused)
            else:  # The page has given up on it, or it only tracks what has passed.
                await self._abort(paused)

    async def block_held(self, requests: list[Paused], why: str, may_read: bool = True) -> None:
        """Aborts those of the held requests, and lets their action go on."""
        assert self.attribution is not None
        self.attribution.held = [each for each in self.attribution.held if each not in requests]
        for paused in requests:
            await self._block(paused, why, may_read)

    async def commit(self, cause: Attribution, write: Write) -> None:
        """Sends what is held, and what the action goes on to cause, as far as the verdict on each request allows."""
        held, live, dialog = cause.held, cause.live, cause.dialog
        cause.write, cause.held, cause.dialog = write.becomes("sending"), [], None
        self.missed.on_commit()
        # A page that asks "are you sure" has flagged the action itself.
        cause.flagged |= dialog is not None and dialog.type == "confirm"
        self.memory.committed |= {paused.request.loose_key for paused in live if paused.request.method != "GET"}
        for paused in _loads_last(live):
            await self._send(paused, cause)
        for paused in held:
            if paused not in live:
                await self._abort(paused)
        if dialog is not None:
            await dialog.accept()

    async def drop(self, why: str) -> None:
        """Stops attributing requests to the action, and aborts those that are held."""
        cause, self.attribution, self._questions = self.attribution, None, 0
        if cause is None:
            return
        self.memory.committed |= {paused.request.loose_key for paused in cause.unrepeatable}
        self.spent_urls |= {paused.request.url for paused in cause.written if paused.request.method == "GET"}
        self.missed.autosaves |= {each.request.shape for each in (*cause.held, *cause.sent) if cause.awaited_texts}
        self.missed.on_end()
        await asyncio.gather(*(paused.abort() for paused in cause.held))
        if cause.dialog is not None:
            with suppress(PlaywrightError):  # Its page has closed.
                await cause.dialog.dismiss()
        for paused in cause.held:
            self._note("dropped", paused, why)

    async def close(self) -> None:
        """Aborts every paused request, since Chromium sends them when the interception ends."""
        self.judge, self._closed = None, True
        self.judging.cancel()
        for answer in self._judged.values():
            answer.cancel()
        try:
            await self.drop("the run stopped")
        finally:
            await asyncio.gather(*(paused.abort() for paused in self._undecided))
        await self.judging.wait()

    def on_cancelled(self, method: str, url: str) -> None:
        if self.attribution:
            self.attribution.on_cancelled(method, url)


def _loads_last(requests: list[Paused]) -> list[Paused]:
    """Returns the requests with page loads last, since a load ends the page that the others belong to."""
    return sorted(requests, key=lambda each: each.request.kind == "Document")
