"""What may not be tried again: penalized actions, writes that were dreamt and rejected, refusals and repeats."""

from collections.abc import Collection, Sequence

from .actions import Action, control_key, form_values
from .pages.observation import Observation, stable_url
from .state import State
from .text import digest
from .writes.approvals import Identity
from .writes.redacted import Hold, Write, deciding
from .writes.replies import SIGN_IN

MOST_WRITES_SHOWN = 10


def penalty_key(action: Action, fingerprint: str) -> str:
    return digest(fingerprint, action.key)


def write_keys(action: Action, page: Observation, hold: Hold | None = None) -> list[str]:
    """Returns keys that name a write both by its control and by its request. Enter and a click send the same form."""
    return [control_key(action, page), *(request.key for request in (hold.requests[:1] if hold else []))]


def dream_keys(action: Action, page: Observation, hold: Hold | None = None) -> list[str]:
    """Returns the keys under which a rejected write is ruled out. They differ once the page's text has changed."""
    text = [line.identity() for line in page.lines if line.id is None and not line.fleeting and not line.gap]
    return [digest(page.layout, text, key) for key in write_keys(action, page, hold)]


def why_refused(state: State, action: Action, page: Observation, hold: Hold | None = None) -> str:
    keys = set(write_keys(action, page, hold))
    refusal = next((each for each in state.task.refusals if keys & set(each.keys)), None)
    return f"This was refused, and stays closed for the whole run: {refusal.reason}" if refusal else ""


def why_closed(state: State, action: Action, page: Observation, hold: Hold | None = None) -> str:
    if why := why_refused(state, action, page, hold):
        return why
    keys = [penalty_key(action, page.fingerprint), *dream_keys(action, page, hold)]
    return next(
        (f"This was ruled out earlier: {state.attempt.closed[key]}" for key in keys if key in state.attempt.closed), ""
    )


def repeated(writes: Sequence[Write], identity: Identity, hold: Hold) -> list[Write]:
    """Returns the earlier writes that this one would repeat. Where an outcome is unknown, a near match counts."""
    held = deciding(hold.requests, identity.page)
    endpoints = {request.endpoint for write in writes for request in write.requests}

    def is_same(write: Write) -> bool:
        if write.outcome == "local" and write.unfinished:
            return False  # It only opened a dialog.
        if write.control == identity.control or {each.key for each in held} & {each.key for each in write.deciding}:
            return True
        # The form may hold a nonce that no rule knows, and may have come back under the URL that it was sent to.
        pages = {stable_url(write.page), stable_url(identity.page)}
        same_form = (len(pages) == 1 or pages & endpoints) and identity.same_form(write.action, write.inputs)
        flagged_enter = not held and identity.sender.startswith("press ") and write.outcome != "local"
        if same_form and (
            flagged_enter or {each.loose_key for each in held} & {each.loose_key for each in write.deciding}
        ):
            return True
        if write.outcome != "unknown":
            return False
        if held and write.requests:
            return bool({each.endpoint for each in held} & {each.endpoint for each in write.deciding})
        return len(pages) == 1 or bool(same_form)

    return [write for write in writes if is_same(write)]


def listed(writes: Sequence[Write]) -> list[Write]:
    """Returns the writes that a prompt lists: the latest, and all whose outcome is unknown."""
    older = [write for write in writes[:-MOST_WRITES_SHOWN] if write.outcome == "unknown"]
    return [*older, *writes[-MOST_WRITES_SHOWN:]]


def repeatable(writes: Sequence[Write], action: Action, warned: Collection[str]) -> list[str]:
    """Returns the ids of the writes that this action may send again: it is marked `repeat`, and the model was told.

    The prompt's list tells of a write. One whose outcome is unknown takes a warning as well, to look first.
    """
    told = {write.id for write in listed(writes) if write.outcome != "unknown" or write.sign_in} | set(warned)
    return [write.id for write in writes if action.repeat and write.id in told]


def unwanted_repeat(earlier: Sequence[Write], may_repeat: Collection[str]) -> Write | None:
    """Returns the earlier write that the model has not asked to repeat. Only the latest and unknown ones count."""
    binding = [write for write in earlier if write.outcome == "unknown" or write is earlier[-1]]
    return next((write for write in reversed(binding) if write.id not in may_repeat), None)


def barred_follow_ups(writes: Sequence[Write], state: State) -> set[str]:
    """Returns the keys of the requests that a commit must not carry along: earlier writes, and refused ones."""
    earlier = [write for write in writes if write.id not in (*state.subgoal.edge.may_repeat, state.simulation.id)]
    sent = {request.key for write in earlier for request in write.deciding[:1]}
    return sent | {key for refusal in state.task.refusals for key in refusal.keys}


def is_sign_in(action: Action, page: Observation, hold: Hold) -> bool:
    """Returns whether one password field is filled, and the control or the endpoint is named like a login."""
    values = form_values(action, page)
    passwords = [line for line in page.elements.values() if line.locator.password and str(line.locator) in values]
    control = action.steps[-1].element if action.steps else None
    names = [control.name if control else "", *(request.url.partition("?")[0] for request in hold.requests[:1])]
    names += [page.url.partition("?")[0]] * (not hold.requests)
    return len(passwords) == 1 and any(SIGN_IN.search(name) for name in names)
