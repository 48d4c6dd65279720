"""A further task, as a new run that goes on where an earlier one has ended."""

from pathlib import Path
from typing import Any

from langchain_core.language_models import BaseChatModel

from ..core import shell
from ..core.config.settings import Settings, make_settings
from ..core.errors import UsageError
from ..core.results.result import Result
from ..core.writes.approval_text import why_waiting
from ..tools import follow_ups
from ..tools.model.keys import with_recorded_keys
from ..tools.run_folder import RunFolder
from .callers import carried_in_state
from .new_run import new_folder


def new_follow_up(
    path: Path, task: str, changes: dict[str, Any], model: BaseChatModel | None, can_ask: bool
) -> tuple[RunFolder, Settings]:
    """Returns the new run's folder and settings. Raises UsageError if nothing can follow that run now."""
    earlier = RunFolder(path)
    lock = earlier.lock()
    try:
        result, settings = _ended(earlier), _settings(earlier, changes, can_ask)
        carried = carried_in_state(follow_ups.carried_from(earlier, result), settings)
        folder = new_folder(task, earlier.spec.url, settings, model)
        follow_ups.take_over(earlier, folder)
        follow_ups.leave(folder, carried)
        follow_ups.note_followed(earlier, folder)
        return folder, settings
    finally:
        lock.release()


def _ended(earlier: RunFolder) -> Result:
    resume = f"webuncertainty resume {shell.quote(str(earlier.path))}"
    if (result := earlier.result()) is None or follow_ups.last_of(earlier.path) != earlier.path:
        raise UsageError(f"This run has not ended, so nothing can follow it yet. Go on with: {resume}")
    if result.pending and result.pending.get("dry_run"):
        raise UsageError("A dry run has changed nothing, so nothing can follow it. Carry out its task first")
    if result.pending:
        how = "--answer TEXT" if "question" in result.pending else "--approve, or --reject REASON"
        raise UsageError(
            f"This run is still waiting. {why_waiting(result.pending)}\nAnswer that first, with: {resume} {how}"
        )
    return result


def _settings(earlier: RunFolder, changes: dict[str, Any], can_ask: bool) -> Settings:
    """A permit that is given now adds to what is left of the earlier ones. The answer's shape was that task's."""
    own = earlier.spec.settings | follow_ups.bounds_left(earlier)
    own |= {"runs_dir": earlier.path.parent, "result_schema": None}
    if changes.get("permit"):
        changes = changes | {"permit": [*own["permit"], *changes["permit"]]}
        own |= {"writes": None} if own.get("writes") == "auto" else {}  # Under `auto` it would bound nothing.
    settings = with_recorded_keys(earlier, make_settings(**own | changes), changes)
    return settings.model_copy(update={"writes": settings.write_mode(can_ask)})
