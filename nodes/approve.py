"""Takes the verdict on a write that the dream has passed, and asks the user where that leaves it held."""

from collections import Counter
from typing import Any

from langgraph.runtime import Runtime

from ..core.replay.recording import signature
from ..core.state import State, Update
from ..core.writes.approvals import differences
from ..core.writes.record import Write
from ..core.writes.redacted import needing_permits
from ..tools.gate import Verdict
from ..tools.gate.rules import standing_approval
from .context import Run
from .interrupts import ask_once, is_decision
from .patterns import allow_patterns, chosen_patterns
from .performer import Performer
from .scoring import abandoned

HOW_TO_ANSWER = 'Resume with {"approve": true} or {"approve": false, "reason": "..."}'


async def approve(state: State, runtime: Runtime[Run]) -> Update:
    """It needs no page, so that an answer counts whatever has become of the browser."""
    run, performer, holds = runtime.context, Performer(state, runtime.context), state.simulation.holds
    write = await performer.held_write()
    write = write.model_copy(update={"repeats": performer.sent_on_another_branch(write)})
    if (decision := run.verdict(write)).state == "held":
        decision = await _ask(_question(state, run, write), write, run)

    if decision.state == "dropped":
        run.record.detail(decided=write.becomes("dropped", why=decision.why))
        return await abandoned(state, run, decision.why)
    if decision.state == "refused":
        await _refuse(write, decision, run)
        return await abandoned(state, run, f"Not sent: {decision.why}")
    if decision.state == "routine" and write.has_password:
        write = write.becomes("granted", by="routine", sign_in=True)
    elif decision.state in ("read", "routine"):
        write = write.becomes(decision.state, read_by="user" if decision.by == "user" else write.read_by)
        holds = holds | {signature(write): True}
        run.record.detail(read=True)
    else:
        confirmed = [*write.confirmed, write.dialog] if write.dialog else write.confirmed
        run.journal.decide(write := write.becomes("granted", by=decision.by, confirmed=confirmed))
        run.record.detail(policy="ask" if decision.by == "user" else decision.by, approved=True)
    run.record.detail(at=state.ref, action=write.action, decided=write)
    await run.journal.on_disk()
    return state.with_simulation(write=write, holds=holds)


async def _ask(question: dict[str, Any], write: Write, run: Run) -> Verdict:
    """Returns the verdict once the user has answered."""
    if run.journal.decision(write.id) is None:
        run.journal.decide(write)
    answer = await ask_once(question, is_decision)
    if not answer["approve"]:
        said = run.record.scrub(str(answer.get("reason") or "").strip())
        return Verdict("refused", "user", f"the user said no: {said}" if said else "the user said no")
    if chosen := chosen_patterns(answer, question):
        await allow_patterns(run, chosen, remember=True)
        # Of several held requests, those whose pattern was not chosen stay held, and come up again.
        return decision if (decision := run.verdict(write)).state == "routine" else Verdict("read")
    if write.requests and (answer.get("read") or answer.get("routine")):
        return Verdict("refused", "user", "the user took it for a read or a routine request, which it cannot be")
    if write.paging:
        return Verdict("read", "user")
    if answer.get("all") is True:
        run.journal.trust()
    # The user's last word on a form counts, or its request would be stopped by an earlier no.
    for no in filter(write.same_form, run.journal.refusals):
        run.journal.decide(no.becomes("refused", by=""))
    return run.verdict(write.becomes("granted", by="user"))


def _question(state: State, run: Run, write: Write) -> dict[str, Any]:
    edge, standing = state.edge, standing_approval(write, run.journal)
    requests = [request.model_dump(include={"method", "url", "fields"}) for request in write.requests]
    # A flagged action has not been performed, so what is known of its request is the form's values.
    last = edge.action.steps[-1].element if edge.action.steps else None
    form = {"method": None, "url": (last and last.href) or write.page, "fields": write.values}
    leaving = [f"It takes text to {write.leaves_for}, a host that you did not name"] if write.leaves_for else []
    own = [] if write.dialog else needing_permits(write.requests, write.page)
    patterns = list(dict.fromkeys(each.read_pattern for each in own)) if all(each.read_pattern for each in own) else []
    opener = next((each for each in reversed(write.openers) if write.about not in each or not write.about), "")
    question = {
        "action": write.action,
        "about": " ".join(filter(None, [write.about, f"(opened by {opener})" if opener else ""])),
        "task_text": state.task,
        "changes": write.changes,
        "differs": {name: list(values) for each in own[:1] for name, values in each.differs.items()},
        "warnings": [*write.mismatches.values(), *leaving],
        "sent_before": write.sent_before,
        "repeats": write.repeats or None,
        "differences": differences(standing, write) if standing else [],
        "request": requests[0] if requests else form,
        "requests": requests,
        "prediction": edge.prediction,
        "read_patterns": patterns if all(each.nature != "write" for each in own) else [],
        "routine_patterns": patterns if not write.paging and all(each.acts_as != "DELETE" for each in own) else [],
        "sign_in": write.sign_in,
        "dialog": write.dialog,
        "url": write.page,
        "how": HOW_TO_ANSWER,
    }
    return question | _dry_run_report(run, write) if run.bounds.dry_run and not write.paging else question


def _dry_run_report(run: Run, write: Write) -> dict[str, Any]:
    """Returns the permits for an unattended run: this write's, after those for the sign-ins that led to it."""
    earlier = (each for each in run.journal.writes if each.sign_in and not each.is_routine)
    own = needing_permits(write.requests, write.page)
    counts = Counter(each.permit for each in (*(one for sent in earlier for one in sent.deciding), *own) if each.permit)
    permits = {pattern: f"{count} {pattern}" for pattern, count in counts.items()}
    permitted = bool(own) and run.bounds.assign_permits(own, run.journal.permits_used) is not None
    permit = permits.get(own[0].permit) if own else None
    return {"dry_run": True, "permit": permit, "permits": list(permits.values()), "permitted": permitted}


async def _refuse(write: Write, decision: Verdict, run: Run) -> None:
    for request in write.deciding if decision.by == "bounds" and not write.needed else []:
        run.journal.suggest(request, "read", decision.why)
    needed, before = write.needed and not write.leaves_for, len(run.journal.writes)
    refused = write.becomes("refused", by=decision.by, why=decision.why, needed=needed, writes_before=before)
    run.journal.decide(refused)
    await run.journal.on_disk()
    run.record.detail(policy=run.write_mode, approved=False, decided=refused)
