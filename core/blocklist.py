"""What the search may not try again: penalized actions, and writes whose dreams were rejected."""

from collections.abc import Mapping

from .actions import Action, control_key
from .pages.observation import Observation
from .text import digest
from .writes.hold import Hold


def penalty_key(action: Action, fingerprint: str) -> str:
    return digest(fingerprint, action.key)


def dream_keys(action: Action, page: Observation, hold: Hold | None = None) -> list[str]:
    """Returns the keys under which a rejected write is ruled out. They differ once the page's text has changed.

    They name it both by its control and by its request, since Enter and a click send the same form.
    """
    text = [line.identity() for line in page.lines if line.id is None and not line.fleeting and not line.gap]
    hold = hold or Hold()
    keys = [control_key(action.first(hold.steps_done), page), *(request.key for request in hold.requests[:1])]
    return [digest(page.layout, text, key) for key in keys]


def why_ruled_out(closed: Mapping[str, str], action: Action, page: Observation, hold: Hold | None = None) -> str:
    """Returns why the action or its request is among the `closed` keys, or ""."""
    keys = [penalty_key(action, page.fingerprint), *dream_keys(action, page, hold)]
    return next((f"This was ruled out earlier: {closed[key]}" for key in keys if key in closed), "")
