"""The `each` of a move: steps that are run for every row of a table."""

import json
import re
from collections.abc import Collection, Sequence
from urllib.parse import quote
from uuid import uuid4

from pydantic import BaseModel, Field

from .actions import Action, Row, Step
from .errors import StepError
from .hosts import address_from
from .secrets.secrets import PLACEHOLDER
from .text import digest, one_line, shorten

Cells = dict[str, str]  # by column
MOST_ROWS = 1000
FIRST_SHOWN, LAST_SHOWN, LONGEST_ROW = 30, 3, 80
_COLUMN = re.compile(r"\{\{\w+\}\}|\{([^{}]+)\}")  # The first is a secret, and stays.


class Loop(BaseModel):
    """An `each` that has begun. The journal keeps it, since one approval may cover its rows."""

    id: str = Field(default_factory=lambda: uuid4().hex[:12])
    move: str = ""  # the id of the one that it ends
    steps: list[Step]  # with {column} for a row's cell
    rows: list[Cells]
    caveat: str = ""  # why the table that the rows come from may lack some
    url: str = ""  # of the page from which each row starts
    document: str = ""  # the load of that page in which the loop began
    way_back: list[Step] = []  # what had been done there since it was loaded
    irreversible: bool = False  # of the last step
    repeat: bool = False
    left_out: int = 0  # rows that would do what another has done

    def at(self, index: int, step: int = 0) -> Row:
        """Returns a point in a row. The steps before the first, which lead back to the page, count up to -1."""
        key = Action(steps=self.steps_for(self.rows[index])).key
        return Row(loop=self.id, index=index, step=step, key=digest("" if self.begins_by_goto else self.url, key))

    @property
    def begins_by_goto(self) -> bool:
        return self.steps[0].op == "goto"

    @property
    def return_step(self) -> int:
        return -1 - len(self.way_back)

    def step_at(self, row: Row) -> Step:
        if row.step < 0:
            return [Step(op="goto", value=self.url), *self.way_back][row.step]
        return self.steps_for(self.rows[row.index])[row.step]

    def steps_for(self, cells: Cells) -> list[Step]:
        """Returns the steps with a row's cells in them. Raises StepError."""
        steps = []
        for step in self.steps:
            value = step.value and _filled(step.value, cells, in_address=step.op == "goto")
            name = step.name and step.name.model_copy(
                update={part: _filled(getattr(step.name, part), cells) for part in ("text", "within")}
            )
            if name and step.name and step.name.within and not name.within.strip():
                raise StepError(f"a row has nothing for {step.name}")
            value = address_from(self.url, value) if value and step.op == "goto" else value
            steps.append(step.model_copy(update={"value": value, "name": name}))
        return steps

    def without_repeats(self, done: Collection[str]) -> "Loop":
        """Returns the loop without the rows whose keys are among those `done`, or equal an earlier row's."""
        distinct: dict[str, Cells] = {}
        for index, cells in enumerate(self.rows):
            distinct.setdefault(self.at(index).key, cells)
        rows = self.rows if self.repeat else [cells for key, cells in distinct.items() if key not in done]
        return self.model_copy(update={"rows": rows, "left_out": len(self.rows) - len(rows)})

    def progress(self, finished: Collection[int], begun: Collection[int]) -> str:
        """Returns which rows are done, in words. Those that are `begun` have sent a write."""
        groups: dict[str, list[int]] = {"Done": [], "Begun and not finished": [], "Not done": []}
        for index in range(len(self.rows)):
            name = "Done" if index in finished else "Begun and not finished" if index in begun else "Not done"
            groups[name].append(index)
        parts = [f"For each of {len(self.rows)} rows: {shorten(str(Action(steps=self.steps)), 400)}"]
        parts += [f"{self.left_out} more were left out, as their steps are another row's"] if self.left_out else []
        parts += [f"Rows may be missing: {self.caveat}"] if self.caveat else []
        parts += [f"{name} ({len(indexes)}): {self._listed(indexes)}" for name, indexes in groups.items() if indexes]
        return ". ".join(parts)

    def _listed(self, indexes: list[int]) -> str:
        shown = [shorten(one_line(" | ".join(self.rows[index].values())), LONGEST_ROW) for index in indexes]
        if len(shown) > FIRST_SHOWN + LAST_SHOWN:
            shown[FIRST_SHOWN:-LAST_SHOWN] = ["…"]
        return "; ".join(shown)


def rows_in(text: str) -> list[Cells]:
    """Returns the rows of a JSON list of objects. Raises StepError."""
    try:
        rows = json.loads(text, parse_int=str, parse_float=str)  # 1.50 stays as it is spelt.
    except (ValueError, RecursionError) as error:
        raise StepError(f"its list is no JSON: {error}") from None
    if not all(isinstance(row, dict) and not any(isinstance(c, list | dict) for c in row.values()) for row in rows):
        raise StepError("its list has to be of objects with plain values")
    return [{name: _as_cell(cell) for name, cell in row.items()} for row in rows]


def _as_cell(value: str | bool | None) -> str:
    return json.dumps(value) if isinstance(value, bool) else value or ""


def checked(rows: Sequence[Cells]) -> list[Cells]:
    if not 0 < len(rows) <= MOST_ROWS:
        raise StepError(f"it has {len(rows)} rows, and takes 1 to {MOST_ROWS}")
    return list(rows)


def _filled(template: str, cells: Cells, in_address: bool = False) -> str:
    """Returns the text with the row's cells. A cell stays text: it is no column, no secret and no part of a URL."""

    def cell(found: re.Match[str]) -> str:
        if found[1] is None or not (found[1] in cells or found[1].isidentifier()):
            return found[0]  # Braces are common in code and JSON.
        if found[1] not in cells:
            raise StepError(f"there is no column {found[1]}. The columns: {', '.join(cells)}")
        return quote(cells[found[1]], safe="") if in_address and found.start() else cells[found[1]]

    text = _COLUMN.sub(cell, template)
    if PLACEHOLDER.findall(text) != PLACEHOLDER.findall(template):
        raise StepError("a cell has the spelling of a secret, {{NAME}}, and would be taken for one")
    return text
