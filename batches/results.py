"""How a batch and its rows end."""

from typing import Any, Literal

from pydantic import BaseModel

from ..core.results.result import Status, Usage


class RowResult(BaseModel):
    """How a row stands. A `pending` one is still to be run, and an `unknown` one may have taken effect."""

    key: str
    where: str = ""  # in the sheet, such as "line 7"
    status: Status | Literal["pending", "unknown"] = "pending"
    answer: str = ""
    verified: bool | None = None
    confidence: float | None = None
    reason: str = ""
    run_dir: str = ""
    usage: Usage = Usage()
    pending: dict[str, Any] | None = None  # what it waits to be told
    wrote: bool = False  # the site has accepted a write of it, a sign-in aside
    signed_in: bool = False
    guides: bool = False  # the model or the user had a part in it, so its path may serve other rows
    outage: bool = False  # the site, the model, the browser or the sign-in failed, which is no fault of this row
    throttled: bool = False  # the site keeps answering that there are too many requests


class BatchResult(BaseModel):
    rows: int
    done: int
    statuses: dict[str, int]  # how many rows have each
    calls: int  # to the model, by all rows
    stopped: str = ""  # why the pending rows were not begun
    notes: list[str] = []  # lines of the sheet that were not taken for rows, and why the model does the rows
    results_csv: str
    results: list[RowResult]  # in the sheet's order

    def __getitem__(self, name: str) -> Any:
        """Reads like the JSON object that `--json` gives."""
        return self.model_dump(mode="json", include={name})[name]
