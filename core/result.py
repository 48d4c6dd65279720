"""How a run ends."""

from collections.abc import Sequence
from typing import Any, Literal

from pydantic import BaseModel

from .writes import Write, own_requests, unmended_failure

Status = Literal["done", "impossible", "failed", "budget", "interrupted"]
# The most that is claimed for a task that rests on a write which the server never confirmed.
UNCONFIRMED_CONFIDENCE = 0.5


class Usage(BaseModel):
    calls: int = 0
    input_tokens: int = 0
    output_tokens: int = 0
    cost: float | None = None  # USD; None if any model's price is unknown
    estimated: bool = False  # an endpoint did not report its usage, so some tokens were counted here
    seconds: float = 0


class Check(BaseModel):
    """One claim of the model's, looked up in the run's record."""

    claim: str
    kind: Literal["quote", "write", "download"]
    found: bool
    where: str = ""  # the page's URL, the write's action or the file's path


class Ending(BaseModel):
    status: Status
    reason: str
    answer: str = ""
    confidence: float = 0
    raw_confidence: float = 0  # the model's own, before checks and calibration
    evidence: list[str] = []
    checks: list[Check] = []


class Result(Ending):
    data: Any = None  # the answer in the shape that the caller asked for
    url: str = ""
    attempts: int = 1
    writes: list[dict[str, Any]] = []
    downloads: list[str] = []
    usage: Usage = Usage()
    run_dir: str = ""
    pending: dict[str, Any] | None = None  # what an interrupted run is waiting to be told

    def __getitem__(self, name: str) -> Any:
        """Reads like the JSON object that the graph and `--json` give."""
        return self.model_dump(mode="json", include={name})[name]


class Refusal(BaseModel):
    action: str
    reason: str
    needed: bool  # the model took it for a real write that the task calls for
    writes_before: int
    keys: list[str] = []


def summarize(write: Write) -> dict[str, Any]:
    first = next(iter(own_requests(write.requests, write.page)), None)
    return {
        "action": write.action,
        "method": first.method if first else None,
        "url": first.url if first else write.page,
        "fields": first.fields if first else {},
        "status": write.status,
        "outcome": write.outcome,
        "sign_in": write.sign_in,
    }


def reconcile(ending: Ending, writes: Sequence[Write], refusals: Sequence[Refusal]) -> Ending:
    """Holds the model's account against the record of what was sent and refused."""
    claims = ending.status in ("done", "impossible", "failed")
    for refusal in reversed(refusals):
        made_good = any(write.outcome != "failed" and not write.sign_in for write in writes[refusal.writes_before :])
        if claims and (refusal.needed or ending.status != "done") and not made_good:
            reason = f"A write that the task needs was refused ({refusal.reason}): {refusal.action}"
            ending = Ending(status="failed", reason=reason)
            break
    if ending.status == "done" and (failed := unmended_failure(writes)):
        ending = Ending(status="failed", reason=f"The server answered HTTP {failed.status} to: {failed.action}")
    unknown = [write.action for write in writes if write.outcome == "unknown" and not write.sign_in]
    if not unknown:
        return ending
    reason = (
        f"{ending.reason.rstrip('.')}. No reply was seen to this write, so its outcome is unknown: {'; '.join(unknown)}"
    )
    return ending.model_copy(update={"reason": reason, "confidence": min(ending.confidence, UNCONFIRMED_CONFIDENCE)})
