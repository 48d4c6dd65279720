"""A job: the steps that a run means to take after a write, as the user is shown them and may approve them at once."""

from typing import Any

from pydantic import BaseModel

from ..actions import TYPING_OPS, Step
from ..hosts import host_of
from ..loops import Cells
from ..pages.names import fitting
from ..pages.observation import Observation
from ..secrets.secrets import PLACEHOLDER
from .guesses import PASSWORD
from .record import Write


class Part(BaseModel):
    """Steps of one move, in words. With `rows`, they are taken for each of those."""

    move: str  # its id, which no other move has
    steps: list[str]
    rows: list[Cells] = []


class Preview(BaseModel):
    """What the steps have requested in a dry run."""

    requests: int = 0
    permits: list[str] = []  # that allow those with their values
    open_permits: list[str] = []  # that allow them with any values
    permitted: bool = False  # The run's own permits would allow them all.
    stop: str = ""  # why some steps were not tried


class Job(BaseModel):
    id: str  # of the write that it was shown with
    parts: list[Part] = []
    beyond: str = ""  # why the steps that follow those cannot be shown
    entered: dict[str, str] = {}  # values that were set earlier, and that no question has shown
    expects: list[str] = []  # the model's words for what the whole task brings about
    preview: Preview | None = None

    def has(self, write: Write, cells: Cells | None) -> bool:
        """Returns whether one of its steps has caused the write. `cells` are those of the write's row."""
        own = [part for part in self.parts if part.move == write.move]
        if write.row is None:
            return any(not part.rows for part in own)
        return write.row.step >= 0 and any(cells in part.rows for part in own)

    def shown(self) -> dict[str, Any]:
        parts = [part.model_dump(exclude={"move"}) for part in self.parts]
        return {"parts": parts} | self.model_dump(include={"beyond", "entered", "expects"})


def unshown_in(write: Write, first: Write) -> str:
    """Returns what a later write of a job has that its steps do not show, nor its `first` write, or ""."""
    hosts = {host_of(first.page), *(host_of(each.url) for each in first.main_requests)}
    if write.leaves_for or write.outside:
        return f"it takes text to {write.leaves_for}" if write.leaves_for else "it acts outside the browser"
    if other := next((each.url for each in write.main_requests if host_of(each.url) not in hosts), None):
        return f"it goes to another host, {host_of(other)}"
    if write.repeats or write.sent_before:
        return "it has been sent before"
    if write.dialog and write.dialog not in (first.dialog, *first.confirmed):
        return "the page asks a question that you have not seen"
    if amounts := [each for each in write.amounts if each not in first.amounts]:
        return f"its page shows {', '.join(amounts)}"
    return next(iter(write.mismatches.values()), "")


def hides_text(step: Step, page: Observation) -> bool:
    """Returns whether a step may type a password that is no placeholder, and so must not be shown."""
    if step.op not in TYPING_OPS or not step.value or PLACEHOLDER.fullmatch(step.value):
        return False
    if step.name is None:
        return step.may_be_password
    fields = fitting(page, step.op, step.name)
    return bool(PASSWORD.search(step.name.text)) or any(each.locator.password for each in fields)
