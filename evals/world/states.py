"""A state of the intrinsic evaluation: a page on the way through a task, its right action and some wrong ones."""

from pathlib import Path
from typing import Self

from pydantic import BaseModel, Field, model_validator

from ...core.errors import UsageError
from ...core.validation import validating
from ...tools.tables.files.text import read_text

LARGEST_FILE = 1_000_000_000


class WorldState(BaseModel):
    id: str = Field(min_length=1)  # of the task, so its states share it
    site: str = "own"
    task: str = Field(min_length=1)
    done: list[str] = []  # the actions that led here
    page: str = Field(min_length=1)  # as the model sees it
    right: str = Field(min_length=1)
    wrong: list[str] = Field(min_length=1)
    screenshot: Path | None = None  # a JPEG; in a file of states, relative to that file

    @property
    def actions(self) -> list[str]:
        return [self.right, *self.wrong]

    @model_validator(mode="after")
    def _right_is_not_wrong(self) -> Self:
        if self.right in self.wrong:
            raise ValueError("the right action is also among the wrong ones")
        return self


def read_states(path: Path) -> list[WorldState]:
    states = []
    for number, line in enumerate(read_text(path, LARGEST_FILE).split("\n"), 1):
        if line.strip():
            with validating(f"{path}, line {number}"):
                state = WorldState.model_validate_json(line)
            state.screenshot = state.screenshot and path.parent.resolve() / state.screenshot
            states.append(state)
    if not states:
        raise UsageError(f"{path} holds no states")
    return states
