"""The `each` of a move: steps that are run for every row of a table."""

from uuid import uuid4

from pydantic import BaseModel, Field

from .actions import Step

Cells = dict[str, str]  # by column


class Loop(BaseModel):
    """An `each` that has begun. The journal keeps it, since one approval may cover its rows."""

    id: str = Field(default_factory=lambda: uuid4().hex[:12])
    steps: list[Step]  # with {column} for a row's cell
    rows: list[Cells]
    caveat: str = ""  # why the table that the rows come from may lack some
    url: str = ""  # of the page from which each row starts
    way_back: list[Step] = []  # what had been done there since it was loaded
    irreversible: bool = False  # of the last step
    repeat: bool = False
