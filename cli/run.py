"""`run`, `resume` and `replay`."""

import argparse
import asyncio
import gc
import os
from collections.abc import Coroutine
from functools import partial
from importlib import import_module
from pathlib import Path
from typing import Any

from ..core.config.options import BOUNDS, BudgetOptions, ModelOptions, SafetyOptions
from ..core.config.settings import Settings, make_settings
from ..core.config.start import checked_task, checked_url
from ..core.errors import UsageError
from ..core.results.result import Result
from ..core.secrets.logins import Login
from ..core.secrets.secrets import Secrets
from ..tools.follow_ups import last_of
from ..tools.kept.relay import Front, resume_at_keeper
from ..tools.run_folder import RunFolder
from ..tools.terminal import ask, is_terminal
from . import flags
from .holder import Start, can_fork, in_holder, stoppable

GC_ALLOCATIONS = 50_000  # between collections, which would otherwise slow the later import of the model's SDK


def declare_run(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("task", help="What to do, in words.")
    parser.add_argument("--url", required=True, help="The page to start from.")
    add_output(parser)
    flags.add_settings(parser)
    parser.set_defaults(handle=run)


def declare_resume(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run_dir", type=Path, help="The run's folder.")
    reply = parser.add_mutually_exclusive_group()
    reply.add_argument("--approve", action="store_true", help="Allow the write that is waiting.")
    reply.add_argument("--job", action="store_true", help="Allow it, and the rest of the job that was shown.")
    reply.add_argument("--only-reads", action="store_true", help="It only reads: remember that for this site.")
    reply.add_argument("--is-routine", action="store_true", help="Allow it, and its like in every run on this site.")
    reply.add_argument("--as-sorted", action="store_true", help="Accept the sorting of blocked requests for this site.")
    reply.add_argument("--reject", metavar="REASON", help="Refuse it. The agent is told the reason.")
    reply.add_argument("--answer", metavar="TEXT", help="Answer the agent's question.")
    reply.add_argument("--then", metavar="TASK", help="A further task, which knows what this run has done.")
    add_output(parser)
    fixed = SafetyOptions.model_fields.keys() - {*BOUNDS, "writes"}
    common = set(flags.COMMON) - {"base_url"}
    flags.add_settings(parser, (ModelOptions, SafetyOptions, BudgetOptions), fixed, config=False, common=common)
    parser.set_defaults(handle=resume)


def declare_replay(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("run_dir", type=Path, help="The folder of a run that ended as done.")
    parser.add_argument("--set", action="append", default=[], metavar="OLD=NEW", help="A new value for an input.")
    add_output(parser)
    flags.add_settings(parser, config=False)
    parser.set_defaults(handle=replay)


def add_output(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--json", action="store_true", help="Print the result, and nothing else, as JSON.")
    parser.add_argument("--quiet", action="store_true", help="Show no progress.")


def run(arguments: argparse.Namespace) -> int:
    from ..tools.browser.sign_in.saved import with_saved_session
    from ..tools.site_profiles.profile import check_profile

    settings = flags.settings(arguments)
    checked_task(arguments.task)  # What is wrong is refused before the browser starts.
    url = checked_url(arguments.url, settings.allow)
    Secrets.of(settings, url, os.environ, Login.in_url(url))
    check_profile(settings, url, is_terminal())
    return finish(partial(_start, arguments, with_saved_session(settings, url)), arguments, settings.keeps_browser)


async def _start(arguments: argparse.Namespace, settings: Settings, front: Front | None) -> Result:
    """Runs the task. LangGraph is imported while the browser starts, since both take about as long."""
    from ..tools.browser.launch import launching
    from ..tools.browser.sign_in.storage import load_sessions

    async with launching(settings, load_sessions(settings.session)) as ready:
        runner = await asyncio.to_thread(import_runner)
        caller = caller_for(arguments, front)
        caller.ready = ready
        return await runner.start_run(arguments.task, arguments.url, settings, caller)


def import_runner() -> Any:
    # What the imports make lives as long as the process, so collecting among it is wasted time.
    gc.disable()
    try:
        return import_module("..graph.runner", __package__)
    finally:
        gc.freeze()
        gc.set_threshold(GC_ALLOCATIONS)
        gc.enable()


def resume(arguments: argparse.Namespace) -> int:
    changes = flags.from_flags(arguments)
    arguments.run_dir = last_of(arguments.run_dir)
    stored, answer = RunFolder(arguments.run_dir).spec.settings, None
    added = {"read", "routine", "ignore"} | ({"permit"} if arguments.then is None else set())
    for name in changes.keys() & added:  # These add to the run's own, and a follow-up's permits to what is left.
        changes[name] = [*stored.get(name, []), *(each for each in changes[name] if each not in stored.get(name, []))]
    if arguments.only_reads or arguments.is_routine:
        answer = {"approve": True, "read": arguments.only_reads, "routine": arguments.is_routine}
    elif arguments.as_sorted:
        answer = {"approve": True, "remember": True}
    elif arguments.approve or arguments.job or arguments.reject is not None:
        answer = {"approve": arguments.reject is None, "job": arguments.job, "reason": arguments.reject or ""}
    elif arguments.answer is not None:
        answer = {"answer": arguments.answer}
    if arguments.then is not None:
        return _finish_stored("follow_up_run", arguments.then, changes, arguments)
    at_keeper = resume_at_keeper(arguments.run_dir, answer, changes, _front(arguments))
    if result := asyncio.run(stoppable(at_keeper, on_hangup=True)):  # That is quick, since it imports no graph.
        return _show(result, arguments)
    return _finish_stored("resume_run", answer, changes, arguments)


def _finish_stored(work: str, given: Any, changes: dict[str, Any], arguments: argparse.Namespace) -> int:
    """Calls one of the runner's functions on the run's folder."""

    def start(front: Front | None) -> Coroutine[Any, Any, Result]:
        return getattr(import_runner(), work)(arguments.run_dir, given, changes, caller_for(arguments, front))

    return finish(start, arguments, make_settings(**RunFolder(arguments.run_dir).spec.settings | changes).keeps_browser)


def replay(arguments: argparse.Namespace) -> int:
    changes = flags.from_flags(arguments)
    values: dict[str, str] = {}
    for old, separator, new in (map(str.strip, pair.partition("=")) for pair in arguments.set):
        if not separator:
            raise UsageError("--set takes OLD=NEW")
        if values.setdefault(old, new) != new:
            raise UsageError(f"--set gives {old!r} two new values")
    return _finish_stored("replay_run", values, changes, arguments)


def caller_for(arguments: argparse.Namespace, front: Front | None = None) -> Any:
    """`front` is the command's process, if this one is its holder."""
    from ..graph.runner import Caller

    shown, is_holder = front or _front(arguments), front is not None
    return Caller(None, None, shown.on_event, shown.on_interrupt, True, keeps=is_holder, is_holder=is_holder)


def _front(arguments: argparse.Namespace) -> Front:
    from .progress import Progress

    return Front(None if arguments.quiet else Progress(), ask if is_terminal() else None)


def finish(start: Start, arguments: argparse.Namespace, keeps_browser: bool) -> int:
    if keeps_browser and not is_terminal() and can_fork():
        return _show(in_holder(start, _front(arguments)), arguments)
    # A closed terminal must abort what is held, since an attached browser would send it.
    return _show(asyncio.run(stoppable(start(None), on_hangup=True)), arguments)


def _show(result: Result, arguments: argparse.Namespace) -> int:
    from .progress import show

    return show(result, arguments.json, arguments.quiet)
