"""Running a task from Python."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

from .core.errors import UsageError
from .core.result import Result
from .core.settings import Settings, make_settings
from .graph.runner import Caller, OnInterrupt, start, take_up
from .graph.threads import wait_for

if TYPE_CHECKING:
    from langchain_core.language_models import BaseChatModel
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
    **changes: Any,
) -> Result:
    """Carries out `task`, starting at `url`. Any setting can be given by name.

    `page` is a Chromium page of Playwright's async API to work in; it is never closed. `on_event` gets each line of
    events.jsonl. `on_interrupt` gets an approval or a question, and returns the answer, or None to stop the run there.
    """
    model, changes = _by_name(model, changes)
    return await start(task, url, make_settings(settings, **changes), Caller(model, page, on_event, on_interrupt))


async def aresume(
    run_dir: str | Path,
    *,
    approve: bool | None = None,
    reason: str = "",
    answer: str | None = None,
    model: "BaseChatModel | str | None" = None,
    page: "Page | None" = None,
    on_event: OnEvent | None = None,
    on_interrupt: OnInterrupt | None = None,
    **changes: Any,
) -> Result:
    """Takes a run up where it stopped, with its own settings and spent budget. A finished run gives its result."""
    if approve is not None and answer is not None:
        raise UsageError("Give approve or answer, not both")
    reply = {"answer": answer} if approve is None else {"approve": approve, "reason": reason}
    model, changes = _by_name(model, changes)
    given = None if approve is None and answer is None else reply
    return await take_up(Path(run_dir), given, changes, Caller(model, page, on_event, on_interrupt))


def run(task: str, url: str = "", settings: Settings | None = None, **arguments: Any) -> Result:
    """`arun` for sync code."""
    return wait_for(arun(task, url, settings, **arguments))


def resume(run_dir: str | Path, **arguments: Any) -> Result:
    """`aresume` for sync code."""
    return wait_for(aresume(run_dir, **arguments))


def _by_name(
    model: "BaseChatModel | str | None", changes: dict[str, Any]
) -> "tuple[BaseChatModel | None, dict[str, Any]]":
    return (None, changes | {"model": model}) if isinstance(model, str) else (model, changes)
