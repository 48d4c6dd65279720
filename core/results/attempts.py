"""BrowseConf: whether to try the task again, and which attempt's answer is returned."""

from collections import defaultdict
from collections.abc import Sequence

from pydantic import BaseModel

from ..config.options import ConfidenceOptions
from ..place import Place
from ..text import words
from ..writes.record import Write
from .result import Ending

ANSWERED = ("done", "impossible")


class Attempt(BaseModel):
    """One try at the whole task."""

    ending: Ending
    place: Place | None = None
    summary: str = ""


def wants_another(attempts: Sequence[Attempt], options: ConfidenceOptions) -> bool:
    last = attempts[-1].ending
    if len(attempts) >= options.attempts or last.status == "budget":
        return False
    sure = last.status in ANSWERED and round(last.confidence, 9) >= options.confidence_threshold
    return options.vote is not None or not sure


def may_start_again(writes: Sequence[Write], refusals: Sequence[Write]) -> bool:
    """Returns whether a new attempt is safe: no write but a routine one was sent, and no needed write was refused."""
    return all(write.is_routine for write in writes) and not any(refusal.needed for refusal in refusals)


def choose(attempts: Sequence[Attempt], options: ConfidenceOptions) -> Attempt:
    """Returns the most confident attempt, or under a vote that of the winning group. Ties go to the earlier."""
    answered = [attempt for attempt in attempts if attempt.ending.status in ANSWERED]
    if not answered:
        return attempts[-1]
    if options.vote:
        groups: dict[tuple[str, str], list[Attempt]] = defaultdict(list)
        for attempt in answered:
            ending = attempt.ending
            groups[ending.status, words(ending.answer) if ending.status == "done" else ""].append(attempt)
        weighted = options.vote == "weighted"
        answered = max(groups.values(), key=lambda group: sum(a.ending.confidence if weighted else 1 for a in group))
    return max(answered, key=lambda attempt: attempt.ending.confidence)
