"""What the search may not try again, penalized actions and rejected dreams, and which writes it may repeat."""

from collections.abc import Collection, Sequence

from .actions import Action, control_key
from .pages.observation import Observation
from .state import State
from .text import digest
from .writes.record import Write
from .writes.redacted import Hold

MOST_WRITES_SHOWN = 10


def penalty_key(action: Action, fingerprint: str) -> str:
    return digest(fingerprint, action.key)


def dream_keys(action: Action, page: Observation, hold: Hold | None = None) -> list[str]:
    """Returns the keys under which a rejected write is ruled out. They differ once the page's text has changed.

    They name it both by its control and by its request, since Enter and a click send the same form.
    """
    text = [line.identity() for line in page.lines if line.id is None and not line.fleeting and not line.gap]
    keys = [control_key(action, page), *(request.key for request in (hold.requests[:1] if hold else []))]
    return [digest(page.layout, text, key) for key in keys]


def why_ruled_out(state: State, action: Action, page: Observation, hold: Hold | None = None) -> str:
    keys, closed = [penalty_key(action, page.fingerprint), *dream_keys(action, page, hold)], state.attempt.closed
    return next((f"This was ruled out earlier: {closed[key]}" for key in keys if key in closed), "")


def listed(writes: Sequence[Write]) -> list[Write]:
    """Returns the writes that a prompt lists: the latest, and all whose outcome is unknown."""
    older = [write for write in writes[:-MOST_WRITES_SHOWN] if write.outcome == "unknown"]
    return [*older, *writes[-MOST_WRITES_SHOWN:]]


def repeatable(writes: Sequence[Write], action: Action, warned: Collection[str]) -> list[str]:
    """Returns the ids of the writes that this action may send again: it is marked `repeat`, and the model was told.

    The prompt's list tells of a write. One whose outcome is unknown takes a warning as well, to look first.
    """
    told = {write.id for write in listed(writes) if write.outcome != "unknown"} | set(warned)
    return [write.id for write in writes if action.repeat and write.id in told]
