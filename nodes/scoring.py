"""What follows an action: the evaluator scores what happened, a rule settles it, or a held write goes to `dream`."""

from ..core import blocklist
from ..core.actions import Action
from ..core.replay.recording import RecordedOutcome
from ..core.results.performed import PerformedAction
from ..core.state import State
from ..core.text import shorten
from ..core.writes import approvals
from ..core.writes.record import Write
from ..core.writes.redacted import FOR_COMPARING, Hold
from ..tools.browser.run_browser import RunBrowser
from ..tools.browser.session import Effect
from ..tools.gate.rules import ALREADY_SENT, MAYBE_SENT, repeated, why_refused
from .context import Run
from .rebuilding import describe

IN_EVENTS = {"requests", "dialog", "paging", "mismatches", "sent_before", "leaves_for"}


def set_score(state: State, run: Run, score: float, reason: str) -> None:
    """Ends the simulation, and chooses its branch."""
    edge, simulation = state.subgoal.edge, state.simulation
    edge.score, edge.reason = score, shorten(reason, 400)
    simulation.next = run.strategy.branch(edge, score, simulation.reached is not None)
    run.record.detail(at=state.subgoal.ref, action=str(edge.action), score=score, reason=edge.reason)
    if simulation.next != "accept":
        run.policy.on_failure(state, edge.reason)


async def abandon(state: State, run: Run, reason: str, score: float = 0) -> None:
    """Ends a simulation whose write, if one is held, is not going to be sent."""
    await run.browser.drop(reason)
    set_score(state, run, score, reason)


async def take_outcome(state: State, run: Run, outcome: Effect | Hold, failure: str = "") -> None:
    """`failure` is what the journal knows to have gone wrong, whatever the page and the evaluator make of it."""
    await (_hold(state, run, outcome) if isinstance(outcome, Hold) else _evaluate(state, run, outcome, failure))


async def _evaluate(state: State, run: Run, effect: Effect, failure: str) -> None:
    edge, simulation, browser, tau = state.subgoal.edge, state.simulation, run.browser, run.settings.tau
    browser.simulating, write = None, run.journal.find(simulation.id)
    edge.outcome = RecordedOutcome.of(browser.before, browser.page, write, simulation.holds, run.clock.seconds)
    performed = PerformedAction(
        seconds=edge.outcome.seconds,
        action=str(edge.action),
        before=browser.before or browser.page,
        after=browser.after if write else browser.page,
        failed=effect.failed,
        hold=simulation.write,
        write=write.id if write else None,
    )
    run.record.performed(performed)
    edge.action.tables = effect.tables
    happened = effect.said or ["Nothing on the page changed." if edge.action.steps else "Nothing was done."]
    failure = failure or (effect.said[0] if effect.failed else "")
    async with browser.photographing():
        verdict = await run.policy.evaluate(state, effect, happened, failure)
    if write and verdict.unconfirmed:
        await run.journal.commit(write.becomes("unknown", message=run.record.scrub(verdict.unconfirmed)))
    score = min(verdict.score, tau / 2) if failure else verdict.score
    simulation.subgoal_done, simulation.as_expected = verdict.subgoal_done and score >= tau, verdict.as_expected
    simulation.reached = effect.place if effect.changed or simulation.committed else None
    if (ahead := verdict.lookahead) and (score >= tau or not run.strategy.looks_first):
        state.attempt.lookahead, state.subgoal.plan = ahead, verdict.plan
        simulation.subgoal_done |= bool(ahead.ending or ahead.question)
        simulation.reached = effect.place  # Even an unchanged page is where the proposals apply.
    state.attempt.add_notes(verdict.notes)
    edge.outcome.noted = bool(verdict.notes)
    run.record.detail(happened=happened, url=effect.place.url, notes=verdict.notes)
    run.record.saw(effect.place.url, "\n".join(effect.said[effect.failed :]))
    set_score(state, run, score, f"{failure}. {verdict.reason}" if failure else verdict.reason)


async def _hold(state: State, run: Run, hold: Hold) -> None:
    """Sends a would-be write to `dream`, unless it is ruled out or its verdict drops it."""
    task, edge, simulation, journal = state.task, state.subgoal.edge, state.simulation, run.journal
    write = await describe(state, run, hold)
    dropped = decision.why if (decision := run.verdict(write)).state == "dropped" else ""
    if dropped in (ALREADY_SENT, MAYBE_SENT):
        edge.may_return = True
        task.warned = sorted({*task.warned, *(each.id for each in repeated(write, journal.writes))})
        # A flagged action may be approved before its request shows it to be a repeat.
        for approval in (each for each in journal.approvals if each.commit_id == simulation.id):
            journal.decide(approval.becomes("dropped"))
    if why := dropped or blocklist.why_ruled_out(state, edge.action, run.browser.acted_on, hold):
        return await abandon(state, run, why)
    simulation.write, simulation.next = write, "dream"
    shown = write.model_dump(include=IN_EVENTS, exclude={"requests": {"__all__": FOR_COMPARING}})
    run.record.detail(at=state.subgoal.ref, action=str(edge.action), held=shown)


def as_write(action: Action, browser: RunBrowser) -> Write:
    """Returns an action that has not been performed as the write that it might be."""
    return approvals.describe(action, browser.acted_on, browser.steps_on_page, Hold())


def why_closed(state: State, action: Action, browser: RunBrowser) -> str:
    """Returns why an action is not even tried, or "": it was refused, or has been ruled out."""
    journal = browser.driver.gate.journal
    refused = why_refused(as_write(action, browser), journal) if journal.refusals else ""
    return refused or blocklist.why_ruled_out(state, action, browser.page)
