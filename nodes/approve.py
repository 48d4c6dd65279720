"""Takes the verdict on a write that the dream has passed, and asks the user where that leaves it held."""

from langgraph.runtime import Runtime

from ..core.replay.recording import signature
from ..core.state import State, Update
from ..core.writes.record import Write
from ..tools.gate import Verdict, asking
from .context import Run
from .interrupts import ask_once
from .job import job_after
from .patterns import store_patterns
from .performer import Performer
from .rehearsal import rehearse
from .scoring import abandoned


async def approve(state: State, runtime: Runtime[Run]) -> Update:
    """Grants or refuses the write. It needs no page, so that an answer counts whatever has become of the browser."""
    run, performer, holds = runtime.context, Performer(state, runtime.context), state.simulation.holds
    write = await performer.held_write()
    write = write.model_copy(update={"repeats": performer.sent_on_another_branch(write)})
    lacked = len(run.blocked)
    if (decision := run.verdict(write)).state == "held":
        decision = await _ask(state, run, write)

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
        if decision.by == "job" and write.row:
            run.journal.allow_rows(write.row)
        run.record.detail(policy="ask" if decision.by == "user" else decision.by, approved=True)
    run.record.detail(at=state.ref, action=write.action, decided=write)
    await run.journal.on_disk()
    # The page has been without what the answer also lets pass. A new load would lose what a change has left in it.
    has_change = decision.state == "granted" or any(each.is_change for each in run.journal.writes)
    reload = len(run.blocked) < lacked and not has_change
    return state.with_simulation(write=write, holds=holds) | ({"reload": True} if reload else {})


async def _ask(state: State, run: Run, write: Write) -> Verdict:
    """Returns the verdict once the user has answered."""
    control = write.steps[-1].element if write.steps else None
    link = (control and control.href) or ""
    is_preview, shown = run.bounds.dry_run and not write.paging, run.journal.jobs.get(write.id)
    if shown is None or is_preview != bool(shown.preview):  # Otherwise the answer is to the job as it was shown.
        job = await job_after(write, state, run)
        job.preview = await rehearse(write, state, run) if is_preview else None
        run.journal.show_job(job)
    question = asking.question_about(write, run.journal, state.task, state.edge.prediction, link)
    if run.journal.decision(write.id) is None:
        run.journal.decide(write)
    answer = await ask_once(question, asking.is_decision)
    await store_patterns(run, asking.chosen_patterns(answer, question), remember=True)
    return asking.verdict_after(answer, question, write, run.bounds, run.journal, run.record.scrub)


async def _refuse(write: Write, decision: Verdict, run: Run) -> None:
    for request in write.main_requests if decision.by == "bounds" and not write.needed else []:
        run.journal.suggest(request, "read", decision.why)
    needed, before = write.needed and not write.leaves_for, len(run.journal.writes)
    refused = write.becomes("refused", by=decision.by, why=decision.why, needed=needed, writes_before=before)
    run.journal.decide(refused)
    await run.journal.on_disk()
    run.record.detail(policy=run.write_mode, approved=False, decided=refused)
