"""How a run ends."""

from typing import Any, Literal

from pydantic import BaseModel, Field

from ..writes.record import Write
from ..writes.redacted import FOR_COMPARING

Status = Literal["done", "impossible", "failed", "budget", "interrupted"]
CheckVerdict = Literal["holds", "fails", "unseen"]
DONE = "The task is done"  # the reason of a run that has nothing more to say
_COUNTS = ("calls", "input_tokens", "output_tokens")


class ModelUsage(BaseModel):
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None  # USD; None if any model's price is unknown


def _sums(one: ModelUsage, other: ModelUsage) -> dict[str, Any]:
    counts = {name: getattr(one, name) + getattr(other, name) for name in _COUNTS}
    costs = [each.cost for each in (one, other) if each.calls]
    return counts | {"cost": None if None in costs or not costs else sum(filter(None, costs))}


class Usage(ModelUsage):
    """What all models have used together."""

    estimated: bool = False  # an endpoint did not report its usage, so some tokens were counted here
    seconds: float = 0
    models: dict[str, ModelUsage] = {}  # by name
    handovers: list[str] = []  # for each question that went to the strong model, why it did

    def __add__(self, other: "Usage") -> "Usage":
        added = {name: _sums(self.models.get(name, ModelUsage()), own) for name, own in other.models.items()}
        return Usage(
            **_sums(self, other),
            estimated=self.estimated or other.estimated,
            seconds=self.seconds + other.seconds,
            models=self.models | {name: ModelUsage(**sums) for name, sums in added.items()},
            handovers=self.handovers + other.handovers,
        )


class Check(BaseModel):
    """One claim, looked up in the run's record, or with the kind `site` on pages that were loaded anew."""

    claim: str
    kind: Literal["site", "quote", "figure", "name", "write", "download"]
    found: bool
    where: str = ""  # the page's URL, the write's action or the file's path
    # Only a check of the site has these.
    verdict: CheckVerdict | None = Field(default=None, exclude_if=lambda verdict: verdict is None)
    quote: str = Field(default="", exclude_if=lambda quote: not quote)


class Ending(BaseModel):
    status: Status
    reason: str
    answer: str = ""
    verified: bool | None = None  # None if nothing was written, or the site does not show it
    confidence: float = 0
    raw_confidence: float = 0  # the model's own, before checks and calibration
    evidence: list[str] = []
    checks: list[Check] = []


class Result(Ending):
    data: Any = None  # the answer in the shape that the caller asked for
    url: str = ""
    attempts: int = 1
    writes: list[dict[str, Any]] = []
    unsent: list[dict[str, Any]] = []  # writes that were refused, failed or blocked, and never made good
    blocked: list[dict[str, Any]] = []  # requests that the gate kept back and that the page may need
    downloads: list[str] = []
    tables: list[str] = []  # the CSV files that collect and query made, in that order
    usage: Usage = Usage()
    run_dir: str = ""
    pending: dict[str, Any] | None = None  # what an interrupted run is waiting to be told

    def __getitem__(self, name: str) -> Any:
        """Reads like the JSON object that the graph and `--json` give."""
        return self.model_dump(mode="json", include={name})[name]


def summarize(write: Write) -> dict[str, Any]:
    """Returns a write as the result lists it. It leads with the request that failed, if one did."""
    first = min(write.counted, key=lambda request: not request.failed, default=None)
    return {
        "action": write.action,
        "record": write.record,
        "changes": [edit.model_dump(exclude={"ticked"}) for edit in write.edits],
        "method": first.method if first else None,
        "url": first.url if first else write.page,
        "fields": first.fields if first else {},
        "status": write.status,
        "outcome": write.outcome,
        "arrived": write.arrived,
        "sign_in": write.sign_in,
        "message": write.message,
        "requests": [request.model_dump(exclude={*FOR_COMPARING, "beacon"}) for request in write.requests],
    }
