"""Running a task from Python."""

import asyncio
import json
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .batches.results import BatchResult, RowResult
from .batches.run import BatchSetup, run_batch
from .batches.sheet import Rows
from .core.config.result_schema import Shape, model_of
from .core.config.settings import Settings, make_settings
from .core.errors import UsageError
from .core.results.result import Result
from .graph.runner import Caller, OnInterrupt, follow_up_run, replay_run, resume_run, start_run
from .tools.browser.sign_in.saved import with_saved_session
from .tools.follow_ups import last_of
from .tools.kept.loops import wait_for
from .tools.own_ops import OwnOp

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel
    from langgraph.checkpoint.base import BaseCheckpointSaver
    from playwright.async_api import Page

OnEvent = Callable[[dict[str, Any]], object]


async def arun(
    task: str,
    url: str = "",
    settings: Settings | None = None,
    *,
    model: "BaseChatModel | str | None" = None,
    page: "Page | None" = None,
    on_event: OnEvent | None = None,
    on_interrupt: OnInterrupt | None = None,
    schema: Shape | None = None,
    ops: Sequence[OwnOp] = (),
    checkpointer: "BaseCheckpointSaver | None" = None,
    **changes: Any,
) -> Result:
    """Carries out `task`, starting at `url`. Any setting can be given by name.

    `page` is a Chromium page of Playwright's async API to work in; it is never closed. `on_event` gets each line of
    events.jsonl. `on_interrupt` gets an approval or a question, and returns the answer, or None to stop the run there.
    `schema` is a pydantic model, a JSON Schema or its file, for the result's `data`. `ops` are made with `@op`.
    `checkpointer` is an async one to use in place of the SQLite file in the run's folder.
    """
    model, changes = _as_settings(model, schema, changes)
    caller = Caller(
        model, page, on_event, on_interrupt, ops=ops, shape=model_of(schema), checkpointer=checkpointer, keeps=True
    )
    settings = make_settings(settings, **changes)
    if page is None and isinstance(url, str):
        settings = await asyncio.to_thread(with_saved_session, settings, url)
    return _typed(await start_run(task, url, settings, caller), caller)


async def aresume(
    run_dir: str | Path,
    *,
    approve: bool | None = None,
    reason: str = "",
    job: bool = False,
    only_reads: bool = False,
    is_routine: bool = False,
    as_sorted: bool = False,
    answer: str | None = None,
    then: str | None = None,
    model: "BaseChatModel | str | None" = None,
    page: "Page | None" = None,
    on_event: OnEvent | None = None,
    on_interrupt: OnInterrupt | None = None,
    schema: Shape | None = None,
    ops: Sequence[OwnOp] = (),
    checkpointer: "BaseCheckpointSaver | None" = None,
    **changes: Any,
) -> Result:
    """Continues a run where it stopped, with its own settings and spent budget. A finished run gives its result.

    `job` approves the waiting write and the rest of the job that was shown with it.
    `only_reads` says that the waiting request only reads, and `is_routine` that it is always allowed.
    `as_sorted` accepts the sorting of blocked requests. These are remembered for the site, and so are new patterns.
    With new patterns or permits, a run goes on that failed for want of them.
    `then` is a further task, for a new run that goes on from this one's end. `run_dir` stands for that from then on.
    What cannot be stored has to be given again: a chat model, ops, a checkpointer, and a pydantic model for `data`.
    """
    approve = True if (job or only_reads or is_routine or as_sorted) and approve is None else approve
    if approve is not None and answer is not None:
        raise UsageError("Give approve or answer, not both")
    decision = {"approve": approve, "reason": reason, "job": job, "read": only_reads, "routine": is_routine}
    decision |= {"remember": True} if as_sorted else {}
    reply = {"answer": answer} if approve is None else decision
    model, changes = _as_settings(model, schema, changes)
    caller = Caller(
        model, page, on_event, on_interrupt, ops=ops, shape=model_of(schema), checkpointer=checkpointer, keeps=True
    )
    given = None if approve is None and answer is None else reply
    if then is not None and given is not None:
        raise UsageError("Give an answer or then, not both")
    path = await asyncio.to_thread(last_of, run_dir)
    work = resume_run(path, given, changes, caller) if then is None else follow_up_run(path, then, changes, caller)
    return _typed(await work, caller)


async def areplay(
    run_dir: str | Path,
    values: Mapping[str, str] | None = None,
    *,
    model: "BaseChatModel | str | None" = None,
    page: "Page | None" = None,
    on_event: OnEvent | None = None,
    on_interrupt: OnInterrupt | None = None,
    schema: Shape | None = None,
    ops: Sequence[OwnOp] = (),
    **changes: Any,
) -> Result:
    """Repeats the path of a run that ended as done, as a new run. `values` maps old inputs to new ones."""
    model, changes = _as_settings(model, schema, changes)
    caller = Caller(model, page, on_event, on_interrupt, ops=ops, shape=model_of(schema), keeps=True)
    return _typed(await replay_run(Path(run_dir), values or {}, changes, caller), caller)


async def abatch(
    task: str,
    rows: Rows,
    url: str,
    out: str | Path,
    settings: Settings | None = None,
    *,
    jobs: int | None = None,
    ray: str | None = None,
    model: "BaseChatModel | str | None" = None,
    on_row: Callable[[RowResult], object] | None = None,
    on_interrupt: OnInterrupt | None = None,
    ops: Sequence[OwnOp] = (),
    **changes: Any,
) -> BatchResult:
    """Carries out `task`, whose `{placeholders}` name columns, for each row. The same call again does what is left.

    `rows` is a CSV, XLSX or JSON file, or a list of dicts. `on_row` gets each row's result as it comes. An answer of
    `on_interrupt` with `"all": True` also allows the like write of the other rows. Settings hold for each row.
    """
    model, changes = _as_settings(model, None, changes)
    setup = BatchSetup(jobs, ray, Caller(model, on_interrupt=on_interrupt, ops=ops), on_row or (lambda _: None))
    return await run_batch(task, rows, url, Path(out), make_settings(settings, **changes), setup)


def run(task: str, url: str = "", settings: Settings | None = None, **arguments: Any) -> Result:
    """`arun` for sync code."""
    return wait_for(arun(task, url, settings, **arguments))


def resume(run_dir: str | Path, **arguments: Any) -> Result:
    """`aresume` for sync code."""
    return wait_for(aresume(run_dir, **arguments), last_of(run_dir))


def replay(run_dir: str | Path, values: Mapping[str, str] | None = None, **arguments: Any) -> Result:
    """`areplay` for sync code."""
    return wait_for(areplay(run_dir, values, **arguments))


def batch(
    task: str, rows: Rows, url: str, out: str | Path, settings: Settings | None = None, **arguments: Any
) -> BatchResult:
    """`abatch` for sync code."""
    return wait_for(abatch(task, rows, url, out, settings, **arguments))


def _typed(result: Result, caller: Caller) -> Result:
    if caller.shape and result.data is not None:
        result.data = caller.shape.model_validate_json(json.dumps(result.data))
    return result


def _as_settings(
    model: "BaseChatModel | str | None", schema: Shape | None, changes: dict[str, Any]
) -> "tuple[BaseChatModel | None, dict[str, Any]]":
    changes = changes if schema is None else changes | {"result_schema": schema}
    return (None, changes | {"model": model}) if isinstance(model, str) else (model, changes)
