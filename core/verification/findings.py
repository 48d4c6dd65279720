"""What a look at the site has found, and what that makes of a run's ending."""

from collections.abc import Sequence
from typing import NamedTuple

from pydantic import BaseModel

from ..results.result import Check, CheckVerdict, Ending
from ..results.unsent import UNCONFIRMED_CONFIDENCE
from ..text import shorten
from ..writes.record import Write

UNVERIFIED_CONFIDENCE = 0.7  # the most for a change that the site does not show
VERIFIED_CONFIDENCE = 0.8  # the least for one that a verifier has seen there
MOST_NAMED = 3
LONGEST_CLAIM = 300


class Claim(NamedTuple):
    """What someone says of the fresh pages. It becomes a check once its quote has been looked up."""

    text: str
    verdict: CheckVerdict
    quote: str = ""
    writes: Sequence[int] = ()  # the places in the journal of those that were to bring it about

    def as_check(self, where: str = "") -> Check:
        claim, quote = shorten(self.text, LONGEST_CLAIM), shorten(self.quote, LONGEST_CLAIM)
        found = self.verdict == "holds"
        return Check(claim=claim, kind="site", found=found, where=where, verdict=self.verdict, quote=quote)


class Findings(BaseModel):
    checks: list[Check] = []
    arrived: dict[str, bool] = {}  # by id, of the writes whose outcome was open
    unasked: list[str] = []  # the actions of the writes that serve no part of the task
    by_model: bool = False
    writes: int = 0  # how many the journal had
    pages: str = ""  # a digest of those that were looked at

    @property
    def verified(self) -> bool | None:
        verdicts = {check.verdict for check in self.checks}
        if self.unasked or "fails" in verdicts:
            return False
        return True if verdicts == {"holds"} else None

    def claims(self, verdict: CheckVerdict) -> list[str]:
        return [check.claim for check in self.checks if check.verdict == verdict]

    def are_of(self, writes: Sequence[Write]) -> bool:
        """Returns whether no write has been sent since."""
        return self.writes == len(writes)


def doubt(why: str) -> Claim:
    """Returns a claim that keeps a run from being verified, whatever else holds."""
    return Claim(f"The change, since {why}", "unseen")


def nothing_seen(why: str) -> Findings:
    return Findings(checks=[doubt(why).as_check()])


def with_findings(ending: Ending, findings: Findings) -> Ending:
    """Returns the ending of a run whose writes were looked for on the site."""
    unasked = [Claim(f"The task asks for this write: {action}", "fails").as_check() for action in findings.unasked]
    ending = ending.model_copy(update={"checks": [*findings.checks, *unasked, *ending.checks]})
    if findings.verified is False:
        lead = [] if ending.status == "done" else [ending.reason.rstrip(".")]
        reasons = [
            *lead,
            *_listed("The site shows that this is not so", findings.claims("fails")),
            *_listed("A write was sent that the task does not ask for", findings.unasked),
        ]
        refuted = {"status": "failed", "verified": False, "confidence": 0, "answer": ""}
        return ending.model_copy(update=refuted | {"reason": ". ".join(reasons)})
    if ending.status != "done":
        return ending
    if findings.verified:
        return ending.model_copy(update={"verified": True})
    unseen = _listed("Not confirmed on the site", findings.claims("unseen") or ["any part of the task"])
    reason, confidence = ". ".join([ending.reason.rstrip("."), *unseen]), min(ending.confidence, UNVERIFIED_CONFIDENCE)
    return ending.model_copy(update={"reason": reason, "confidence": confidence})


def without_a_write(ending: Ending) -> Ending:
    """Returns the ending of a run that has listed what the site has to show, and has then sent nothing."""
    reason = f"{ending.reason.rstrip('.')}. The task was taken to change the site, and no change was sent"
    return ending.model_copy(update={"reason": reason, "confidence": min(ending.confidence, UNCONFIRMED_CONFIDENCE)})


def _listed(lead: str, texts: Sequence[str]) -> list[str]:
    more = [f"and {len(texts) - MOST_NAMED} more"] if len(texts) > MOST_NAMED else []
    named = (shorten(text, LONGEST_CLAIM).rstrip(".") for text in texts[:MOST_NAMED])
    return [f"{lead}: {'; '.join([*named, *more])}"] if texts else []
