"""Running and resuming a task by itself, checkpointed in its run folder. The browser outlives a wait for the user."""

import asyncio
import inspect
import os
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping, Sequence
from contextlib import asynccontextmanager, nullcontext
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from langchain_core.language_models import BaseChatModel
from langchain_core.runnables import RunnableConfig
from langgraph.checkpoint.base import BaseCheckpointSaver
from langgraph.checkpoint.sqlite.aio import AsyncSqliteSaver
from langgraph.types import Command, Interrupt, StateSnapshot
from playwright.async_api import Page
from pydantic import BaseModel

from ..core.config.options import BOUNDS
from ..core.config.settings import Settings, make_settings
from ..core.errors import Outage, UsageError
from ..core.replay.recording import Recording
from ..core.replay.starting import sign_in_length
from ..core.results.result import Result
from ..core.secrets.logins import without_login
from ..core.verification.sought import changes_among
from ..core.writes.approval_text import why_waiting
from ..core.writes.reviews import own_answer
from ..nodes.context import Run
from ..nodes.patterns import chosen_after_the_end, store_bounds
from ..nodes.policies.protocol import Policy, PolicyContext
from ..nodes.reopening import for_another_look, under_wider_bounds, without_last_action
from ..tools import follow_ups, terminal
from ..tools.browser.launch import Launched
from ..tools.browser.sign_in.saved import saved_path, with_saved_session
from ..tools.gate.rules import still_blocked
from ..tools.kept.keeper import kept_for
from ..tools.kept.relay import Front, Message, resume_at_keeper
from ..tools.migrations import StoredState
from ..tools.model.keys import ENDPOINT, with_recorded_keys
from ..tools.own_ops import OwnOp, checked_ops
from ..tools.recordings import recording_of
from ..tools.run_folder import RunFolder
from ..tools.site_profiles.profile import check_profile
from .agent import RECURSION_LIMIT, wired
from .following import new_follow_up
from .new_run import new_folder
from .opening import RunResources, open_resources, open_run
from .steps import for_checkpoint
from .threads import detached

Answer = dict[str, Any]
OnInterrupt = Callable[[dict[str, Any]], Answer | Awaitable[Answer | None] | None]
CHECKPOINTS = "checkpoints.sqlite"


@dataclass
class Caller:
    model: BaseChatModel | None = None
    page: Page | None = None
    on_event: Callable[[dict[str, Any]], object] | None = None
    on_interrupt: OnInterrupt | None = None
    absorbs_cancel: bool = False  # Ctrl-C gives an interrupted result and not an exception
    ops: Sequence[OwnOp] = ()
    shape: type[BaseModel] | None = None
    ready: Awaitable[Launched] | None = None  # a browser that is already being launched
    make_policy: Callable[[PolicyContext], Policy] | None = None  # in place of the one that the settings choose
    checkpointer: BaseCheckpointSaver | None = None  # in place of the SQLite file in the run's folder
    starts_anew: bool = False  # A resumed run gives up the action or the ending that it had stopped at.
    keeps: bool = False  # A run that is left waiting keeps its browser.
    stays: bool = False  # So does a run by steps that has stopped for its agent's next call.
    is_holder: bool = False  # This process is there for the run alone, so it takes on a later command's environment.

    def __post_init__(self) -> None:
        self.ops = checked_ops(self.ops)
        if self.on_interrupt is None and terminal.is_terminal():
            self.on_interrupt = terminal.ask


async def start_run(
    task: str, url: str, settings: Settings, caller: Caller, recording: Recording | None = None
) -> Result:
    settings = settings.model_copy(update={"writes": settings.write_mode(can_ask=caller.on_interrupt is not None)})
    url = url or (caller.page.url if caller.page else "")
    folder = await asyncio.to_thread(new_folder, task, url, settings, caller.model, recording)
    return await detached(_drive(folder, settings, caller, None, url))


async def replay_run(path: Path, values: Mapping[str, str], changes: dict[str, Any], caller: Caller) -> Result:
    """Starts a run that follows a finished one's path, with that run's settings but its own policy on writes."""
    folder = await asyncio.to_thread(RunFolder, path)
    recording, spec = await asyncio.to_thread(recording_of, folder, values), folder.spec
    needs = {"simulate": "browser", "max_subgoals": spec.settings["max_subgoals"] + len(recording.moves)}
    kept = {name: value for name, value in spec.settings.items() if name not in ("writes", "dry_run")}
    if kept.get("saved_session") and kept["session"] == [str(saved_path(spec.url))]:
        kept["session"] = []  # It is looked up anew, since it may have been forgotten or turned off.
    settings = await asyncio.to_thread(with_recorded_keys, folder, make_settings(**kept | needs | changes), changes)
    if not (caller.page or sign_in_length(recording.moves)):  # A path that signs in starts signed out.
        settings = await asyncio.to_thread(with_saved_session, settings, spec.url)
    return await start_run(recording.task, spec.url, settings, caller, recording)


async def follow_up_run(path: Path, task: str, changes: dict[str, Any], caller: Caller) -> Result:
    """Starts a run that goes on where an ended one stands, with that run's settings and a budget of its own."""
    can_ask = caller.on_interrupt is not None
    folder, settings = await asyncio.to_thread(new_follow_up, path, task, changes, caller.model, can_ask)
    return await detached(_drive(folder, settings, caller, None))


async def resume_run(path: Path, answer: Answer | None, changes: dict[str, Any], caller: Caller) -> Result:
    """Continues a run. `changes` go on top of its stored settings, which the environment does not override."""
    folder = await asyncio.to_thread(RunFolder, path)
    if _can_be_done_elsewhere(caller, folder):
        front = Front(caller.on_event, caller.on_interrupt)
        if result := await resume_at_keeper(folder.path, answer, changes, front, caller.absorbs_cancel):
            return result
    return await _resume_here(folder, answer, changes, caller)


def _can_be_done_elsewhere(caller: Caller, folder: RunFolder) -> bool:
    kept = kept_for(folder.path)
    objects = (caller.model, caller.page, caller.checkpointer, caller.make_policy, caller.ready, *caller.ops)
    return all(each is None for each in objects) and not (kept and kept.loop is asyncio.get_running_loop())


async def _resume_for(resources: RunResources, own: Caller, request: Message, front: Front) -> Result | None:
    """Resumes a run for another process. A program's own process serves only with the model that it has."""
    changes, key = request["changes"], resources.settings.api_key
    if own.is_holder:
        front.is_vital = True
        os.environ.clear()
        os.environ.update(request["environment"])
        await asyncio.to_thread(os.chdir, request["folder"])
    elif changes.keys() & ENDPOINT:
        return None
    elif key:
        changes = {"api_key": key} | changes
    caller = replace(own, on_event=front.on_event, absorbs_cancel=True, ready=None, starts_anew=False, make_policy=None)
    caller.on_interrupt = front.on_interrupt  # And not this process's terminal.
    folder = await asyncio.to_thread(RunFolder, resources.folder.path)
    return await _resume_here(folder, request["answer"], changes, caller)


async def _resume_here(folder: RunFolder, answer: Answer | None, changes: dict[str, Any], caller: Caller) -> Result:
    stored = folder.spec.settings
    if late := await asyncio.to_thread(chosen_after_the_end, answer, folder):
        answer, changes = None, changes | {name: [*changes.get(name, stored[name]), *late[name]] for name in late}
    # Under `auto` a permit would bound nothing, and after a dry run it is meant for a run that nobody attends.
    unbounded = stored.get("writes") == "auto" or (stored.get("dry_run") and answer is None)
    if changes.get("permit") and "writes" not in changes and unbounded:
        changes = changes | {"writes": "ask" if caller.on_interrupt else "deny"}
    settings = make_settings(**stored | changes)
    settings = await asyncio.to_thread(with_recorded_keys, folder, settings, changes)
    if "site" in changes:
        await asyncio.to_thread(check_profile, settings, folder.spec.url)
    bounds = {}
    if changes.keys() & BOUNDS:
        bounds = settings.model_dump(mode="json", include=changes.keys() & {*BOUNDS, "writes"})
        bounds |= {"site": str(settings.site.resolve())} if bounds.get("site") and settings.site else {}
    return await detached(_drive(folder, settings, caller, answer, bounds=bounds))


async def _drive(
    folder: RunFolder,
    settings: Settings,
    caller: Caller,
    answer: Answer | None,
    url: str = "",
    bounds: dict[str, Any] | None = None,
) -> Result:
    """`bounds` are the settings among BOUNDS that a resume changes. They are stored, so that a later one keeps them."""
    saving = nullcontext(caller.checkpointer) if caller.checkpointer else _own_checkpointer(folder)
    async with open_resources(folder, settings, caller.model, url) as resources:
        try:
            with resources.on_disk():
                async with saving as checkpointer:
                    graph = wired().compile(checkpointer, name="webuncertainty")
                    if bounds:
                        await store_bounds(bounds, resources.settings, resources.record)
                    return await _RunLoop(resources, caller, graph).run(answer, rebounded=bool(bounds))
        except Outage as outage:
            return await resources.stopped(outage)
        except asyncio.CancelledError:
            result = await resources.stopped("The run was stopped")
            if caller.absorbs_cancel:
                return result
            raise


@asynccontextmanager
async def _own_checkpointer(folder: RunFolder) -> AsyncIterator[BaseCheckpointSaver]:
    path = await asyncio.to_thread(_checkpoint_file, folder)
    async with AsyncSqliteSaver.from_conn_string(str(path)) as checkpointer:
        yield checkpointer


def _checkpoint_file(folder: RunFolder) -> Path:
    path = folder.path / CHECKPOINTS
    if not path.exists() and (folder.path / "events.jsonl").exists():
        raise UsageError(
            f"{folder.path} keeps its checkpoints elsewhere: in the graph or checkpointer that it ran with"
        )
    os.close(os.open(path, os.O_WRONLY | os.O_CREAT, 0o600))
    return path


@dataclass
class _RunLoop:
    """Runs the graph until it ends or waits for an answer that the caller cannot give."""

    resources: RunResources
    caller: Caller
    graph: Any

    @property
    def config(self) -> RunnableConfig:
        return {"configurable": {"thread_id": self.resources.folder.spec.id}, "recursion_limit": RECURSION_LIMIT}

    async def run(self, answer: Answer | None, rebounded: bool) -> Result:
        spec, snapshot = self.resources.folder.spec, await self.graph.aget_state(self.config, subgraphs=True)
        state = StoredState.model_validate({"task": spec.task} | _innermost(snapshot))
        state.record_decisions(self.resources.journal)
        pending = _pending(snapshot)
        if answer is not None:
            _check_fits(answer, pending)
        begun = bool(snapshot.values or snapshot.next)
        carried = await asyncio.to_thread(follow_ups.left_in, self.resources.folder)
        given: Any = None if begun else {"task": spec.task, "url": spec.url} | carried
        if begun and self.caller.starts_anew:
            update = without_last_action(state, self.resources.journal)
            given, pending = state.model_dump(mode="json") | for_checkpoint(state, update), None
        elif stored := snapshot.values.get("result"):
            if not (given := self._reopened(result := Result.model_validate(stored), state, rebounded)):
                return result
        elif rebounded and answer is None:
            pending = None  # The node that asked runs again, and asks only if it still has to.
        if pending and (answer := answer or await self._ask(pending)) is None:
            return await self._waiting(pending)
        caller = self.caller
        async with open_run(
            self.resources, caller.page, True, caller.ops, caller.shape, caller.ready, caller.make_policy
        ) as run:
            if not begun and caller.page is not None and without_login(caller.page.url) == spec.url:
                await run.browser.open("")
            while True:
                # By its id, so that an answer can never be taken for that to a later interrupt.
                await self._advance(Command(resume={pending.id: answer}) if pending else given, run)
                snapshot = await self.graph.aget_state(self.config, subgraphs=True)
                if (pending := _pending(snapshot)) is None:
                    await asyncio.to_thread(follow_ups.leave, self.resources.folder, snapshot.values)
                    result = Result.model_validate(snapshot.values["result"])
                    if caller.stays and result.status == "interrupted":
                        await self.resources.keep(run)
                    return result
                if (answer := await self._ask(pending)) is None:
                    break
            if caller.keeps:
                resume = None if caller.checkpointer else partial(_resume_for, self.resources, caller)
                await self.resources.keep(run, resume)
        return await self._waiting(pending)

    def _reopened(self, result: Result, state: StoredState, rebounded: bool) -> dict[str, Any] | None:
        """Returns the input with which an ended run goes on: its bounds have changed, or a write is still open."""
        journal = self.resources.journal
        blocked = still_blocked(self.resources.patterns, journal)
        stopped = result.blocked or any(refusal.by == "bounds" for refusal in journal.refusals)
        changed = rebounded or len(blocked) < len(result.blocked)  # The profile may have been edited.
        if result.status != "done" and stopped and changed:
            return for_checkpoint(state, under_wider_bounds(state, journal))
        is_open = any(write.is_open for write in changes_among(journal.writes).values())
        may_settle = is_open and result.status in ("failed", "impossible")
        return for_checkpoint(state, for_another_look()) if may_settle else None

    async def _advance(self, given: Any, run: Run) -> None:
        options = {"context": run, "durability": "sync", "stream_mode": "custom", "subgraphs": True}
        async for _, event in self.graph.astream(given, self.config, **options):
            if self.caller.on_event:
                self.caller.on_event(event)

    async def _ask(self, pending: Interrupt) -> Answer | None:
        if self.caller.on_interrupt is None or pending.value.get("dry_run"):
            return None
        with self.resources.clock.stopped():
            answer = self.caller.on_interrupt(pending.value)
            answer = await answer if inspect.isawaitable(answer) else answer
        if answer is not None:
            _check_fits(answer, pending)
        return answer

    async def _waiting(self, pending: Interrupt) -> Result:
        value = pending.value | await self.resources.kept_until()
        self.resources.url = value["url"]
        return await self.resources.stopped(why_waiting(value), value)


def _pending(snapshot: StateSnapshot) -> Interrupt | None:
    """Returns what the innermost graph waits for. After a crash, the outer one keeps an answered question."""
    inner = next((task.state for task in snapshot.tasks if isinstance(task.state, StateSnapshot)), None)
    if inner is not None:
        return _pending(inner)
    return next((each for task in snapshot.tasks if task.result is None for each in task.interrupts), None)


def _innermost(snapshot: StateSnapshot) -> dict[str, Any]:
    """Returns the latest state, which the search has if one is under way."""
    inner = (task.state.values for task in snapshot.tasks if isinstance(task.state, StateSnapshot))
    return next(filter(None, inner), snapshot.values)


def _check_fits(answer: Any, pending: Interrupt | None) -> None:
    if pending is None:
        raise UsageError("This run is not waiting for an approval or an answer")
    answer = own_answer(answer, pending.value)
    if isinstance(answer, dict) and answer.get("remember") and not pending.value.get("blocked"):
        raise UsageError(f"This run is not waiting for blocked requests to be sorted. {pending.value['how']}")
    name, kind = ("answer", str) if "question" in pending.value else ("approve", bool)
    if not isinstance(answer, dict) or not isinstance(answer.get(name), kind):
        waiting_for = "an answer to a question" if name == "answer" else "a write to be approved or rejected"
        raise UsageError(f"This run is waiting for {waiting_for}. {pending.value['how']}")
