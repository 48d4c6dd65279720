"""What a download that never finished means for a result."""

from collections.abc import Sequence

from .result import Ending
from .unsent import UNCONFIRMED_CONFIDENCE


def with_unfinished(ending: Ending, names: Sequence[str], delivered: Sequence[str]) -> Ending:
    """Returns the ending with the files named, and unsure unless the model said that it delivers something else."""
    if not names:
        return ending
    reason = f"{ending.reason.rstrip('.')}. These downloads did not finish: {', '.join(names)}"
    may_matter = "download" in delivered or not delivered
    confidence = min(ending.confidence, UNCONFIRMED_CONFIDENCE) if may_matter else ending.confidence
    return ending.model_copy(update={"reason": reason, "confidence": confidence})
