"""Applies `--writes` and the run's bounds to a write that the dream has passed."""

from collections import Counter
from typing import Any

from ..core import blocklist
from ..core.errors import Lost
from ..core.replay.recording import signature
from ..core.results.result import Refusal
from ..core.state import State
from ..core.writes import approvals
from ..core.writes.approvals import Approval
from ..core.writes.blocked import is_cleared
from ..core.writes.redacted import Hold, Write, deciding, needing_permits
from ..core.writes.unsent import Unsent, still_approved
from . import bounds
from .context import Run
from .interrupts import ask_once, is_decision
from .rebuilding import approval_needed
from .scoring import abandon
from .simulate import still_held
from .unblock import allow_reads, chosen_reads

HOW_TO_ANSWER = 'Resume with {"approve": true} or {"approve": false, "reason": "..."}'


async def approve(state: State, run: Run) -> None:
    """Grants or refuses the write. It needs no page, so that an answer counts whatever has become of the browser."""
    simulation, hold = state.simulation, state.simulation.hold
    assert hold is not None
    needed = simulation.approval = simulation.approval or await _from_older_checkpoint(state, run, hold)
    cleared = hold.requests and all(is_cleared(each, run.browser.driver.gate.reads) for each in hold.requests)
    if cleared and not still_held(simulation, run.browser):
        # The run was resumed with a pattern for it. The action is tried again, and the gate decides.
        simulation.next, simulation.hold, simulation.approval = "simulate", None, None
        return
    if why := bounds.over_limit(state, run, needed):
        return await _refuse(state, run, needed, why)
    granted = (each for each in still_approved(state.task.approvals, run.journal.writes) if not each.by_permit)
    standing = next((each for each in granted if _is_for(each, needed)), None)
    differences = approvals.differences(standing, needed) if standing else []
    covered = simulation.approved or (standing is not None and not differences)
    repeats, dry = sent_on_another_branch(state, run, needed), bounds.stops_dry_run(run, needed)
    if not repeats:
        if (covered and run.write_mode != "deny") or (run.write_mode == "auto" and not run.settings.dry_run):
            simulation.approved_by_person |= covered
            return _grant(state, run, needed)
        if (permits := bounds.permits_to_send_by(state, run, needed)) is not None:
            return _grant(state, run, needed, permits)
    if run.write_mode == "deny" and not dry:
        return await _refuse(state, run, needed, _why_denied(run, hold))
    question = _question(state, needed) | {"repeats": repeats and str(repeats), "differences": differences}
    simulation.repeat_approved = repeats is not None
    await _ask(state, run, needed, question | (_dry_run_report(state, run, needed) if dry else {}))


async def _ask(state: State, run: Run, needed: Approval, question: dict[str, Any]) -> None:
    answer = await ask_once(question, is_decision)
    if not answer["approve"]:
        said = run.record.scrub(str(answer.get("reason") or "").strip())
        return await _refuse(state, run, needed, f"the user said no: {said}" if said else "the user said no", False)
    if reads := chosen_reads(answer, question["read_patterns"]):
        await allow_reads(run, reads, remember=True)
        return _pass_as_read(state, run, needed, reads)
    if run.write_mode == "deny":
        return await _refuse(state, run, needed, _why_denied(run, needed.hold))
    if answer.get("all") is True:
        await run.journal.trust()
    # The user's last word on a form counts, or its request would be stopped by an earlier no.
    state.task.refusals = [no for no in state.task.refusals if not needed.identity.same_form(no.action, no.keys)]
    state.simulation.approved_by_person = True
    _grant(state, run, needed)


def _pass_as_read(state: State, run: Run, needed: Approval, chosen: list[str]) -> None:
    """Of several held requests, those whose pattern the user did not choose stay held, and come up again."""
    simulation, hold = state.simulation, needed.hold
    simulation.holds[signature(hold)] = simulation.reads = True
    undecided = [each for each in deciding(hold.requests, needed.page) if each.read_pattern not in chosen]
    simulation.hold = hold.model_copy(update={"requests": [each for each in hold.requests if each not in undecided]})
    simulation.next, simulation.approval = "simulate", None
    run.record.detail(at=state.subgoal.ref, action=needed.action, read=True)


def _why_denied(run: Run, hold: Hold) -> str:
    if hold.leaves_for:
        return f"it would take text to {hold.leaves_for}, a host that the user did not name"
    if not (run.settings.permit or run.settings.writes):
        return 'nobody can be asked in a graph with no checkpointer. Give it one, a permit, or writes="auto"'
    if not run.settings.permit:
        return "writes are not allowed in this run"
    used_up = any(each.permits for each in hold.requests) or not run.permits(run.settings.permit).any_left
    return "the permits for such writes are used up" if used_up else "no permit allows it"


def _dry_run_report(state: State, run: Run, needed: Approval) -> dict[str, Any]:
    """Returns the permits for an unattended run: this write's, after those for the sign-ins that led to it."""
    signing_in = [each for write in run.journal.writes if write.sign_in for each in write.deciding]
    own = needing_permits(needed.hold.requests, needed.page)
    counts = Counter(request.permit for request in (*signing_in, *own) if request.permit)
    permits = {pattern: f"{count} {pattern}" for pattern, count in counts.items()}
    permitted = bool(own) and run.permits(run.settings.permit).assign(each.permits for each in own) is not None
    permit = permits.get(own[0].permit) if own else None
    return {"dry_run": True, "permit": permit, "permits": list(permits.values()), "permitted": permitted}


async def _from_older_checkpoint(state: State, run: Run, hold: Hold) -> Approval:
    """Returns the approval for a checkpoint of the first release, which stored only the held requests."""
    try:
        await run.browser.reach(state.subgoal.node.place)
    except Lost:
        if not hold.requests:  # Only the unchanged page shows what a flagged action would send.
            raise
    return await approval_needed(state, run, hold)


def _is_for(approval: Approval, needed: Approval) -> bool:
    keys = [{request.key for request in each.hold.requests[:1]} for each in (approval, needed)]
    return approval.control == needed.control or bool(keys[0] & keys[1])


def sent_on_another_branch(state: State, run: Run, needed: Approval) -> Write | None:
    """Returns the write that this one would repeat after a fork. Only the user can say whether that is wanted."""
    if not run.journal.may_fork or state.simulation.repeat_approved or run.journal.find(state.simulation.id):
        return None
    unknown = [write for write in run.journal.writes if write.id not in state.task.sent]
    foreign = [write for write in run.journal.inherited + unknown if not write.sign_in]
    return next(reversed(blocklist.repeated(foreign, needed.identity, needed.hold)), None)


def _question(state: State, needed: Approval) -> dict[str, Any]:
    edge, hold = state.subgoal.edge, needed.hold
    requests = [request.model_dump(include={"method", "url", "fields"}) for request in hold.requests]
    # A flagged action has not been performed, so what is known of its request is the form's values.
    last = edge.action.steps[-1].element if edge.action.steps else None
    form = {"method": None, "url": (last and last.href) or needed.page, "fields": needed.values}
    leaving = f"It takes text to {hold.leaves_for}, a host that you did not name"
    reads = [each.read_pattern * (each.method != "GET") for each in needing_permits(hold.requests, needed.page)]
    return {
        "action": needed.action,
        "changes": needed.changes,
        "warnings": [*hold.mismatches.values(), *[leaving] * bool(hold.leaves_for)],
        "sent_before": hold.sent_before,
        "request": requests[0] if requests else form,
        "prediction": edge.prediction,
        "requests": requests,
        "read_patterns": list(dict.fromkeys(reads)) if all(reads) and not hold.dialog else [],
        "dialog": hold.dialog,
        "url": needed.page,
        "how": HOW_TO_ANSWER,
    }


def _grant(state: State, run: Run, needed: Approval, permits: list[str] | None = None) -> None:
    simulation = state.simulation
    simulation.next, simulation.permits = "commit", permits
    simulation.approved, needed.by_permit = permits is None, permits is not None
    simulation.dialogs += [needed.hold.dialog] * bool(needed.hold.dialog)
    run.record.detail(
        at=state.subgoal.ref, action=needed.action, policy="permit" if permits else run.write_mode, approved=True
    )
    state.task.approvals = [*_others(state, needed), needed]


def _others(state: State, needed: Approval) -> list[Approval]:
    return [each for each in state.task.approvals if not _is_for(each, needed)]


async def _refuse(state: State, run: Run, needed: Approval, why: str, by_bounds: bool = True) -> None:
    requests = deciding(needed.hold.requests, needed.page)
    for request in requests if by_bounds and state.simulation.looks_like_read else []:
        run.journal.note_maybe_read(request, why)
    refusal = Refusal(
        action=needed.action,
        reason=why,
        needed=not (state.simulation.looks_like_read or needed.hold.leaves_for),
        by_bounds=by_bounds,
        writes_before=len(run.journal.writes),
        keys=[needed.identity.control, *needed.identity.inputs, *(request.key for request in requests[:1])],
    )
    unsent = Unsent(action=needed.action, why="refused", reason=why, page=needed.page, requests=requests)
    await run.journal.miss(unsent.model_copy(update={"sign_in": needed.sign_in and by_bounds}))
    run.record.detail(policy=run.write_mode, approved=False)
    state.task.refusals, state.task.approvals = [*state.task.refusals, refusal], _others(state, needed)
    await abandon(state, run, f"Not sent: {why}")
