"""Transitions, the data of a world model: a page, an action on it, and what changed."""

from contextlib import suppress
from pathlib import Path
from typing import Literal

from pydantic import BaseModel

from ..core.config.options import Options
from ..core.errors import UsageError
from ..core.pages.changes import MOST_CHANGES, describe_changes
from ..core.pages.rendering import render
from ..core.pages.site_map import merge_patterns, url_pattern
from ..core.results.performed import PerformedAction
from ..core.validation import validating
from ..core.writes.hold import Hold
from ..core.writes.record import Write
from ..core.writes.redacted import FOR_COMPARING
from ..tools.browser.sign_in.storage import load_session
from ..tools.files import json_lines
from ..tools.run_folder import RunFolder
from ..tools.run_writes import writes_in
from .hiding import Hider

TRANSITIONS = "transitions.jsonl"


class Transition(BaseModel):
    url: str
    page: str
    """The page before the action, as the agent's model sees it."""
    action: str
    changes: list[str]
    kind: str = ""
    """The URL pattern of the page's kind."""
    source: Literal["walk", "run"] = "walk"
    described_by: Literal["diff", "model"] = "diff"
    hold: Hold | None = None
    """What the gate held, as the world prompt takes it. Only a run has any."""
    read_only: bool = False
    """Whether the held requests were let through as reads."""
    screenshots: list[str] = []
    """The pictures before and after, as paths within the folder."""

    def line(self) -> dict[str, object]:
        """Returns the transition as `transitions.jsonl` has it."""
        unused = {name: True for name in ("hold", "read_only", "screenshots") if not getattr(self, name)}
        return self.model_dump(mode="json", exclude={"hold": {"requests": {"__all__": FOR_COMPARING}}} | unused)


def read_transitions(folder: Path | str) -> list[Transition]:
    """Returns the transitions of a folder that `learn` wrote, of a run's folder, or of all the runs below a folder.

    Raises UsageError if it holds none.
    """
    folder = Path(folder)
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder: give one that `learn` or `run` wrote")
    if (folder / TRANSITIONS).exists():
        found, lack = _read_file(folder / TRANSITIONS), f"its {TRANSITIONS} is empty"
    else:
        runs = sorted(path.parent for path in folder.rglob("run.json"))
        if not runs:
            raise UsageError(f"{folder} has neither {TRANSITIONS} nor a run: give one that `learn` or `run` wrote")
        found = [transition for run in runs for transition in _transitions_of_run(RunFolder(run))]
        lack = "no run there has performed an action that changed its page"
    if not found:
        raise UsageError(f"{folder} holds no transitions: {lack}")
    return found


def _read_file(path: Path) -> list[Transition]:
    """Returns the file's transitions, without a line that a crash cut short."""
    transitions = []
    for number, entry in enumerate(json_lines(path), 1):
        with validating(f"{path}, entry {number}"):
            transition = Transition.model_validate(entry)
        transition.kind = transition.kind or url_pattern(transition.url)
        transitions.append(transition)
    return transitions


def _transitions_of_run(folder: RunFolder) -> list[Transition]:
    """Returns a transition for each action that the run performed. Only a run commits, so only these show writes."""
    hider, writes = Hider(), {write.id: write for write in writes_in(folder)}
    with suppress(UsageError):  # A run in the user's own browser keeps no session.
        hider.add_session(load_session(folder.path / "session.json"))
    page_tokens = folder.spec.settings.get("page_tokens", Options().page_tokens)
    made = (_transition(each, writes.get(each.write or ""), hider, page_tokens) for each in folder.performed())
    found = [each for each in made if each]
    kinds = merge_patterns(each.kind for each in found)
    return [each.model_copy(update={"kind": kinds[each.kind]}) for each in found]


def _transition(performed: PerformedAction, write: Write | None, hider: Hider, page_tokens: int) -> Transition | None:
    if performed.failed or performed.after is None or (write and write.outcome in ("unknown", "withdrawn")):
        return None
    hider.page(performed.before)  # Either page may show that a text of the other is a secret.
    after, before, hold = hider.page(performed.after), hider.page(performed.before), performed.hold
    changes = describe_changes(before, after)
    if write and write.requests:
        hold = hold or Hold(requests=write.main_requests)
        sent = f"The site accepts {write.main_requests[0].method} {url_pattern(write.main_requests[0].url)}"
        changes = [f"{write.failure if write.outcome == 'failed' else sent}.", *changes][:MOST_CHANGES]
    if not changes:
        return None
    return Transition(
        url=before.url,
        page=hider.text(render(before, page_tokens)),
        action=hider.text(performed.action),
        changes=[hider.text(change) for change in changes],
        kind=url_pattern(before.url),
        source="run",
        hold=hold and hider.hold(hold),
        read_only=bool(hold and hold.requests) and write is None,
    )
