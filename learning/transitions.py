"""Transitions, the data of a world model: a page, an action on it, and what changed."""

from pathlib import Path
from typing import Literal

from pydantic import BaseModel, ValidationError

from ..core.errors import UsageError
from ..core.pages.site_map import url_pattern
from ..core.writes.redacted import FOR_COMPARING, Hold
from ..tools.files import json_lines

FILE = "transitions.jsonl"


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
    from .runs import transitions_of_run

    folder = Path(folder)
    if not folder.is_dir():
        raise UsageError(f"{folder} is not a folder: give one that `learn` or `run` wrote")
    if (folder / FILE).exists():
        found, lack = read_file(folder / FILE), f"its {FILE} is empty"
    else:
        runs = sorted(path.parent for path in folder.rglob("run.json"))
        if not runs:
            raise UsageError(f"{folder} has neither a {FILE} nor a run: give a folder that `learn` or `run` wrote")
        found = [transition for run in runs for transition in transitions_of_run(run)]
        lack = "no run there has performed an action whose page a model was shown before and after"
    if not found:
        raise UsageError(f"{folder} holds no transitions: {lack}")
    return found


def read_file(path: Path) -> list[Transition]:
    """Returns the file's transitions, without a line that a crash cut short."""
    transitions = []
    for number, entry in enumerate(json_lines(path), 1):
        try:
            transition = Transition.model_validate(entry)
        except ValidationError as error:
            first = error.errors()[0]
            raise UsageError(f"{path}, entry {number}: {'.'.join(map(str, first['loc']))}: {first['msg']}") from None
        transition.kind = transition.kind or url_pattern(transition.url)
        transitions.append(transition)
    return transitions
