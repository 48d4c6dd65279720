"""Opens and closes all that a run needs, whatever happens in between."""

import asyncio
import os
import sqlite3
from collections.abc import AsyncIterator, Awaitable, Callable, Iterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager, contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from langchain_core.language_models import BaseChatModel
from playwright.async_api import Page
from pydantic import BaseModel

from ..core.config.result_schema import reply_for
from ..core.config.settings import Settings
from ..core.errors import DiskOutage, Outage
from ..core.hosts import is_web_page
from ..core.replay.recording import Recording
from ..core.results.result import Ending, Result
from ..core.results.unsent import missing_writes, reconcile
from ..core.secrets.logins import Login
from ..core.secrets.secrets import Secrets
from ..core.strategies import STRATEGIES
from ..core.writes.patterns import notices_about_reads
from ..core.writes.requests import Request
from ..nodes.conclude import result_of
from ..nodes.context import Run
from ..nodes.policies import choose_policy
from ..nodes.policies.calling_agent import CallingAgentPolicy
from ..nodes.policies.protocol import Policy, PolicyContext
from ..tools import recordings, step_runs
from ..tools.browser.launch import Launched
from ..tools.browser.opening import open_browser
from ..tools.browser.run_browser import RunBrowser
from ..tools.browser.sign_in.saved import notices_of_use
from ..tools.clock import Clock
from ..tools.gate import Bounds, Journal
from ..tools.gate.journal import NAME as JOURNAL
from ..tools.gate.rules import still_blocked, still_unsent
from ..tools.kept import keeper
from ..tools.kept.relay import Work
from ..tools.kept.ticket import withdraw
from ..tools.model.client import Models
from ..tools.model.meter import Meter
from ..tools.own_ops import OwnOp
from ..tools.recorder import Recorder
from ..tools.run_folder import BackgroundWriter, RunFolder
from ..tools.site_profiles.memory import SiteMemory
from ..tools.site_profiles.profile import PATTERNS, SiteProfile, load_profile

UNBOUNDED = (
    "Under --writes auto, changes are sent to the site without asking. "
    "To bound that, use --permit, --max-writes or --dry-run, or --writes ask or deny."
)
NOBODY_TO_ASK = 'nobody can be asked in a graph with no checkpointer. Give it one, a permit, or writes="auto"'


@dataclass
class RunResources:
    """All that a run has open but its browser, so that a result can be written when that is gone."""

    folder: RunFolder
    settings: Settings
    secrets: Secrets
    journal: Journal
    record: Recorder
    clock: Clock
    meter: Meter
    models: Models
    recording: Recording | None
    profile: SiteProfile
    memory: SiteMemory
    by_steps: bool  # Its actions come from another agent.
    url: str = ""
    closing: AsyncExitStack = field(default_factory=AsyncExitStack)  # closes its browser, unless that is kept

    @property
    def patterns(self) -> Bounds:
        """The patterns of the settings, with those that the user has added during the run."""
        stored = self.folder.spec.settings
        return Bounds(**{name: getattr(self.settings, name) + stored.get(name, []) for name in PATTERNS})

    async def keep(self, run: Run, resume: Work | None = None) -> None:
        """Keeps the browser for the answer, if it can be. `resume` goes on with the run for another process."""
        await keeper.keep(self.folder.path, run.browser, self.closing, resume)

    async def kept_until(self) -> dict[str, str]:
        """Returns what a pending question says of its browser."""
        until = await asyncio.to_thread(keeper.kept_until, self.folder.path)
        return {"kept_until": until.isoformat()} if until else {}

    async def stopped(
        self, reason: str | Outage, pending: dict[str, Any] | None = None, resumable: bool = True
    ) -> Result:
        """Returns the result of a run that did not reach `conclude`. One that never got going has failed."""
        never_began = isinstance(reason, Outage) and not self.meter.usage.calls and not self.journal.writes
        ending = Ending(
            status="interrupted" if resumable and not never_began else "failed", reason=self.secrets.scrub(str(reason))
        )
        usage, url = self.record.timed(self.meter.usage), self.url or self.folder.spec.url
        missing = missing_writes(self.journal.writes, still_unsent(self.patterns, self.journal))
        ending = reconcile(ending, self.journal.writes, missing, [])
        blocked = [each.model_dump() for each in still_blocked(self.patterns, self.journal)]
        result = await result_of(
            ending, url, usage, self.folder, self.journal, missing, pending=pending, blocked=blocked
        )
        with suppress(OSError):  # The caller has to hear of the writes, above all when the disk is full.
            await asyncio.to_thread(self.folder.save, "result.json", result)
        return result

    @contextmanager
    def on_disk(self, resumable: bool = True) -> Iterator[None]:
        """Turns a failure of the run's folder into an outage that says what was sent, and how to go on."""
        try:
            yield
        except (OSError, sqlite3.DatabaseError) as error:
            cause, sent = getattr(error, "strerror", None) or error, "; ".join(map(str, self.journal.writes)) or "none"
            then = "resume the run" if resumable else "ask only for what is left"
            raise DiskOutage(
                f"The run's folder could not be used ({cause}). Writes so far: {sent}. "
                f"Do not start the task again: make room or mend {self.folder.path}, and {then}"
            ) from None


@asynccontextmanager
async def open_resources(
    folder: RunFolder, settings: Settings, model: BaseChatModel | None, given_url: str = ""
) -> AsyncIterator[RunResources]:
    """Locks the folder and opens its files and models. `given_url` may hold a login that the folder does not keep."""
    # A login in the stored URL is in the stored approvals too, whose requests would not match if it were scrubbed.
    login = None if Login.in_url(folder.spec.url) else Login.in_url(given_url)
    secrets = keeper.secrets_for(folder.path, Secrets.of(settings, folder.spec.url, os.environ, login))
    profile = await asyncio.to_thread(load_profile, settings.site, folder.spec.url)
    settings = profile.applied_to(settings)
    if by_steps := await asyncio.to_thread(step_runs.is_by_steps, folder):
        settings = step_runs.for_steps(settings)
    async with AsyncExitStack() as stack:
        stack.push_async_callback(asyncio.to_thread, (await asyncio.to_thread(folder.lock)).release)
        writer = BackgroundWriter()
        stack.push_async_callback(asyncio.to_thread, writer.close)
        spent = await asyncio.to_thread(folder.usage)
        clock = Clock(settings.timeout, spent.seconds if spent else 0)
        record = Recorder(folder, writer, clock, secrets.scrub)
        meter = Meter(settings, spent, record.usage)
        recording = await asyncio.to_thread(recordings.stored_recording, folder)
        lazy, on_handover = bool(recording) or by_steps, partial(record.extend, "handovers")
        models = await asyncio.to_thread(
            Models, settings, meter, model, record.exchange, secrets.scrub, lazy, on_handover
        )
        stack.push_async_callback(models.aclose)
        lines = await asyncio.to_thread(lambda: list(folder.lines(JOURNAL)))
        journal = Journal(lines, partial(writer.do, folder.append, JOURNAL))
        memory = SiteMemory(profile, settings, folder, writer, secrets.scrub)
        yield RunResources(
            folder, settings, secrets, journal, record, clock, meter, models, recording, profile, memory, by_steps
        )


@asynccontextmanager
async def open_run(
    resources: RunResources,
    page: Page | None = None,
    can_interrupt: bool = True,
    ops: Sequence[OwnOp] = (),
    shape: type[BaseModel] | None = None,
    ready: Awaitable[Launched] | None = None,
    make_policy: Callable[[PolicyContext], Policy] | None = None,
) -> AsyncIterator[Run]:
    """Yields the graph's context, with a browser. `can_interrupt` is False in a graph with no checkpointer."""
    settings, secrets, journal, record = resources.settings, resources.secrets, resources.journal, resources.record
    schema = await asyncio.to_thread(reply_for, settings.result_schema, shape) if settings.result_schema else None

    if resources.by_steps:
        make_policy, journal.may_fork = make_policy or CallingAgentPolicy, bool(journal.inherited)

    async with resources.closing as closing:
        kept = None if page or ready else await keeper.take(record, ops, settings, secrets, journal, closing)
        await asyncio.to_thread(withdraw, resources.folder.path)
        opening = open_browser(
            settings, secrets, record.folder.path, journal, page, ready, partial(RunBrowser, record, ops)
        )
        browser = kept or await closing.enter_async_context(opening)
        can_ask = can_interrupt and settings.questions
        notes, memory = resources.profile.notes, resources.memory
        context = PolicyContext(settings, resources.models, browser, journal, record, can_ask, schema, notes, memory)
        policy = make_policy(context) if make_policy else choose_policy(context, resources.recording)
        strategy = STRATEGIES[settings.search](settings)
        run = Run(**vars(context), policy=policy, strategy=strategy, clock=resources.clock, meter=resources.meter)
        browser.driver.seconds_left = lambda: settings.timeout - resources.clock.seconds
        _set_up_gate(run, can_interrupt)
        if not await asyncio.to_thread((resources.folder.path / "events.jsonl").exists):
            _announce_bounds(run, resources.profile)
            for notice in await asyncio.to_thread(notices_of_use, settings.session):
                record.extend("notices", notice)
        try:
            if kept:
                await kept.wake()
            yield run
        finally:
            resources.url = browser.page.url if is_web_page(browser.page.url) else ""


def _set_up_gate(run: Run, can_interrupt: bool) -> None:
    gate, writes = run.gate, run.journal.writes
    gate.judge, gate.bounds.told = partial(_only_reads, run), run.record.folder.spec.task
    if gate.bounds.writes == "ask" and not can_interrupt:
        gate.bounds.writes, gate.bounds.why_denied = "deny", NOBODY_TO_ASK
    for notice in notices_about_reads(run.settings.read):
        run.record.extend("notices", notice)
    # The journal is ahead of the checkpoint after a crash.
    sent = (request for write in writes if not write.leaves_for for request in write.requests)
    gate.spent_urls |= {request.url for request in sent if request.method == "GET"}
    firsts = (request for write in writes for request in write.main_requests[:1])
    gate.memory.committed |= {request.loose_key for request in firsts if request.loose_key}


def _announce_bounds(run: Run, profile: SiteProfile) -> None:
    """Adds to the run's first event what the user may not expect."""
    settings = run.settings
    if profile.exists:
        run.record.extend("notices", f"Using the site profile {profile.path}")
    if run.write_mode == "auto" and settings.max_writes is None and not settings.dry_run:
        run.record.detail(warning=UNBOUNDED)


async def _only_reads(run: Run, request: Request) -> bool | None:
    """Returns the policy's verdict on a request that no action caused, if it has one. It is asked outside the graph."""
    reads = await run.policy.reads(request) if run.model_clears_reads else None
    if reads is not None:
        run.record.append("verdicts.jsonl", {"shape": request.shape, "reads": reads})
    return reads
