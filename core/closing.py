"""What may not be tried again: penalized actions, writes that were dreamt and rejected, refusals and repeats."""

import re
from collections.abc import Collection, Sequence

from .actions import Action, control_key, form_values
from .page import Observation, stable_url
from .state import State
from .text import digest
from .writes import Hold, Write

_SIGN_IN = re.compile(r"(log|sign)[\s_-]?(in|on)(?![a-z])|authenticate|anmelden|connexion|iniciar|登录|ログイン", re.I)


def penalty_key(action: Action, fingerprint: str) -> str:
    return digest(fingerprint, action.key)


def write_keys(action: Action, page: Observation, hold: Hold | None = None) -> list[str]:
    """Names a write both by its control and by its request, since Enter and a click send the same form."""
    return [control_key(action, page), *(request.key for request in (hold.requests[:1] if hold else []))]


def dream_keys(action: Action, page: Observation, hold: Hold | None = None) -> list[str]:
    """These hold until the page changes. Typing into it is no change, since the values are part of the key."""
    text = [line.identity() for line in page.lines if line.id is None and not line.fleeting and not line.gap]
    return [digest(page.layout, text, key) for key in write_keys(action, page, hold)]


def why_closed(state: State, action: Action, page: Observation, hold: Hold | None = None) -> str:
    for refusal in state.refusals:
        if set(refusal.keys) & set(write_keys(action, page, hold)):
            return f"This was refused, and stays closed for the whole run: {refusal.reason}"
    keys = [penalty_key(action, page.fingerprint), *dream_keys(action, page, hold)]
    return next((f"This was ruled out earlier: {state.closed[key]}" for key in keys if key in state.closed), "")


def repeated(writes: Sequence[Write], action: Action, page: Observation, hold: Hold) -> Write | None:
    """The latest earlier write that this one would repeat. Where an outcome is unknown, a near match counts."""
    control, first = control_key(action, page), next(iter(hold.requests), None)
    for write in reversed(writes):
        if write.control == control or (first and first.key in {request.key for request in write.requests[:1]}):
            return write
        if write.outcome != "unknown":
            continue
        if first and write.requests:
            if any(request.url.partition("?")[0] == first.url.partition("?")[0] for request in write.requests):
                return write
        elif stable_url(write.page) == stable_url(page.url):
            return write
    return None


def repeatable(writes: Sequence[Write], action: Action, warned: Collection[str]) -> list[str]:
    """The writes that a newly proposed action may send again. One that may be a purchase takes both signs of intent."""
    return [
        write.id
        for write in writes
        if (all if write.outcome == "unknown" and not write.sign_in else any)((action.repeat, write.id in warned))
    ]


def is_sign_in(action: Action, page: Observation, hold: Hold) -> bool:
    """One filled password field, and a control or an endpoint that is named like a login."""
    values = form_values(action, page)
    passwords = [line for line in page.elements.values() if line.locator.password and str(line.locator) in values]
    control = action.steps[-1].element if action.steps else None
    names = [control.name if control else "", *(request.url.partition("?")[0] for request in hold.requests[:1])]
    names += [page.url.partition("?")[0]] * (not hold.requests)
    return len(passwords) == 1 and any(_SIGN_IN.search(name) for name in names)
