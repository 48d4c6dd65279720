"""Applies the user's policy to a write that the dream has passed."""

from typing import Any

from ..core import closing
from ..core.actions import form_values
from ..core.result import Refusal
from ..core.state import State
from ..core.writes import Hold, Write
from .context import Changes, Run
from .interrupts import ask_once
from .scoring import abandoned

HOW_TO_ANSWER = 'Resume with {"approve": true} or {"approve": false, "reason": "..."}'


async def approve(state: State, run: Run) -> Changes:
    trial, hold = state.trial, state.trial.hold
    assert hold is not None
    if run.in_hand != trial.id:
        await run.reach(state.node.place, state)
    repeats = sent_on_another_branch(state, run, hold)
    if (run.policy == "auto" or trial.approved) and not repeats:
        return _granted(state, run)
    if run.policy == "deny":
        return await _refused(state, run, hold, "writes are not allowed in this run")
    answer = await ask_once(_question(state, run, hold) | {"repeats": repeats and str(repeats)}, _is_decision)
    if not answer["approve"]:
        said = run.secrets.scrub(str(answer.get("reason") or "").strip())
        return await _refused(state, run, hold, f"the user said no: {said}" if said else "the user said no")
    if answer.get("all") is True:
        await run.journal.trust()
    trial.repeat_approved = repeats is not None
    return _granted(state, run)


def sent_on_another_branch(state: State, run: Run, hold: Hold) -> Write | None:
    """After a fork, only the user can say whether a write is wanted a second time."""
    if not run.may_fork or state.trial.repeat_approved or run.journal.find(state.trial.id):
        return None
    unknown = [write for write in run.journal.writes if write.id not in state.sent]
    foreign = [write for write in run.journal.inherited + unknown if not write.sign_in and write.outcome != "failed"]
    return closing.repeated(foreign, state.edge.action, run.browser.page, hold)


def _is_decision(answer: Any) -> bool:
    """Nothing else counts: the text "false" would be true."""
    return isinstance(answer, dict) and isinstance(answer.get("approve"), bool)


def _question(state: State, run: Run, hold: Hold) -> dict[str, Any]:
    edge, page = state.edge, run.browser.page
    requests = [request.model_dump(include={"method", "url", "fields"}) for request in hold.requests]
    # A flagged action has not been performed, so what is known of its request is the form's values.
    last = edge.action.steps[-1].element if edge.action.steps else None
    form = {"method": None, "url": (last and last.href) or page.url, "fields": form_values(edge.action, page)}
    return {
        "action": str(edge.action),
        "request": requests[0] if requests else form,
        "prediction": edge.prediction,
        "requests": requests,
        "dialog": hold.dialog,
        "url": page.url,
        "how": HOW_TO_ANSWER,
    }


def _granted(state: State, run: Run) -> Changes:
    state.trial.approved, state.trial.next = True, "commit"
    run.record.detail(at=state.ref, action=str(state.edge.action), policy=run.policy, approved=True)
    return {"trial": state.trial}


async def _refused(state: State, run: Run, hold: Hold, why: str) -> Changes:
    refusal = Refusal(
        action=str(state.edge.action),
        reason=why,
        needed=not state.trial.looks_like_read,
        writes_before=len(run.journal.writes),
        keys=closing.write_keys(state.edge.action, run.browser.page, hold),
    )
    run.record.detail(policy=run.policy, approved=False)
    return await abandoned(state, run, 0, f"Not sent: {why}") | {"refusals": [*state.refusals, refusal]}
