"""What follows an action: the evaluator scores what happened, a rule settles it, or its write is held."""

from collections.abc import Mapping

from ..core import blocklist, moves
from ..core.actions import FILLING_OPS, Action
from ..core.replay.recording import RecordedAction, RecordedOutcome
from ..core.results.performed import PerformedAction
from ..core.state import State, Update
from ..core.text import shorten
from ..core.tree import Edge
from ..core.writes import approvals
from ..core.writes.hold import Hold
from ..core.writes.reasons import ALREADY_SENT, MAYBE_SENT
from ..core.writes.record import Write
from ..tools.browser.run_browser import RunBrowser
from ..tools.browser.session import Effect
from ..tools.gate.rules import repeated, why_refused
from .context import Run
from .going_on import ahead_of, sequel_of, within_the_edge
from .moving import steps_after
from .performer import Performer
from .policies.protocol import Judgement

NO_CHANGE, AS_PLANNED = "Nothing on the page changed.", "It went as planned"
HALF_DONE = "Nothing was sent, as the move would stop half done. Mend it, or repeat it if its steps bring this up"


def scored(state: State, run: Run, score: float, reason: str) -> Update:
    """Returns the end of a simulation: its edge has a score, and with that a branch. Its move goes no further."""
    branch, reason = run.strategy.branch(state.edge, score, state.simulation.reached is not None), shorten(reason, 400)
    run.record.detail(at=state.ref, action=state.edge.performed, score=score, reason=reason)
    if branch != "accept":
        run.policy.on_failure(reason)
    return state.with_edge(score=score, reason=reason, branch=branch) | {"each": None, "foreseen": None}


async def abandoned(state: State, run: Run, reason: str, score: float = 0) -> Update:
    """Returns the end of a simulation whose write, if one is held, is not going to be sent. The browser drops it."""
    await run.browser.drop(reason)
    return scored(state, run, score, reason)


async def outcome_of(state: State, run: Run, outcome: Effect | Hold) -> Update:
    """Returns a score for what the action did, or the write that it holds."""
    if isinstance(outcome, Hold):
        return await held(state, run, await Performer(state, run).describe(outcome))
    return await evaluated(state, run, outcome)


async def held(state: State, run: Run, write: Write) -> Update:
    """Returns the simulation with a write that waits for its dream, unless a rule or its verdict drops the write."""
    decision, journal, update = run.verdict(write), run.journal, Update()
    why = decision.why if decision.state == "dropped" else ""
    if why in (ALREADY_SENT, MAYBE_SENT):
        warned = sorted({*state.warned, *(each.id for each in repeated(write, journal.writes))})
        update = state.with_edge(may_return=True) | {"warned": warned}
        # A flagged action may be approved before its request shows it to be a repeat.
        for approval in (each for each in journal.approvals if each.commit_id == state.simulation.id):
            journal.decide(approval.becomes("dropped"))
        run.record.detail(decided=write.becomes("dropped", why=why))
    if why := why or blocklist.why_ruled_out(state.closed, state.edge.action, run.browser.acted_on, write):
        return update | await abandoned(state.updated(update), run, why)
    if (why := _stops_half_done(state, run, write)) and why not in state.warned:
        update = state.with_edge(may_return=True) | {"warned": [*state.warned, why]}
        return update | await abandoned(state.updated(update), run, f"{HALF_DONE}: {why}")
    run.record.detail(at=state.ref, action=write.action, held=write)
    return state.with_simulation(write=write, dreamt=False)


def _stops_half_done(state: State, run: Run, write: Write) -> str:
    """Returns why a form that writes as it is filled in could not be finished, unless that write changes it."""
    if not (write.requests and write.steps and write.steps[-1].op in FILLING_OPS) or state.simulation.committed:
        return ""
    return moves.misfit_ahead(steps_after(state.edge.action, len(write.steps), run), run.browser.acted_on)


async def evaluated(state: State, run: Run, effect: Effect, committed: Write | None = None) -> Update:
    """Returns the score of what the action did, or the simulation at the next action of its move."""
    simulation, edge, write = state.simulation, state.edge, run.journal.find(state.simulation.id)
    run.browser.simulating = None
    action, failure = _as_performed(edge, effect, committed)
    outcome = _record_performed(state.updated(state.with_edge(action=action)), run, effect, write)
    happened = _record_said(run, effect, committed) or [NO_CHANGE if action.steps else "Nothing was done."]
    sequel = await sequel_of(state, run, effect, write, outcome)
    effect.place = run.browser.place or effect.place  # A name that did not fit at once has had the page seen again.
    run.record.detail(at=state.ref, action=str(action), happened=happened, url=effect.place.url, failure=failure)
    if sequel.action and not simulation.committed:
        done = RecordedAction(subgoal=state.subgoal, action=action, prediction=edge.prediction, outcome=outcome)
        return within_the_edge(state, run, effect, done, sequel.action)

    ahead, move = ahead_of(state, run, sequel, write, outcome), edge.proposed if edge.action.rest else edge.move
    state = state.updated(state.with_edge(action=action, outcome=outcome, move=move))
    run.record.detail(happened=(happened := [*simulation.told, *happened, *filter(None, [sequel.stop])]))
    async with run.browser.photographing(not (action.row and action.row.index and sequel.action)):
        if ahead:
            judged = Judgement(10, AS_PLANNED, as_expected=True, lookahead=ahead.get("lookahead"), plan=state.plan)
        else:
            judged = await run.policy.evaluate(state, effect, happened, failure)
    if write and judged.unconfirmed:
        await run.journal.record_commit(write.becomes("unknown", message=run.record.scrub(judged.unconfirmed)))
    return _with_judgement(state, run, effect, judged, failure) | (ahead or {"unjudged": []})


def _as_performed(edge: Edge, effect: Effect, committed: Write | None) -> tuple[Action, str]:
    """Returns the part of the action that counts as done, and the failure that rules out a good score, or ""."""
    # A move that fails on its way has got somewhere, and the model says whether that helps.
    has_begun = effect.failed and bool(edge.passed) and not committed
    is_cut = has_begun or (edge.action.rest is not None and not effect.failed)
    action = edge.action.first(effect.steps_done or (len(edge.action.steps) - len(effect.left) if is_cut else None))
    failure = effect.said[0] if effect.failed and not has_begun else ""
    failure = committed.failure if committed and committed.state == "failed" else failure
    return action.model_copy(update={"tables": effect.tables}), failure


def _record_said(run: Run, effect: Effect, committed: Write | None) -> list[str]:
    """Returns what the model is told of the action, and keeps that for checking its quotes."""
    said = list(effect.said)
    if committed:
        said += [f"Its write{committed.aftermath}", *filter(None, committed.typed.values())]
    seen, told = ("\n".join(each[1:] if effect.failed else each) for each in (said, effect.told))
    run.record.saw(effect.place.url, seen, content=told)
    return said


def _with_judgement(state: State, run: Run, effect: Effect, judged: Judgement, failure: str) -> Update:
    """Returns the end of a simulation. A step or a write that has failed keeps its score under the threshold."""
    tau, outcome = run.settings.tau, state.edge.outcome
    assert outcome is not None
    run.record.detail(notes=judged.notes, said=judged.reason)
    score = min(judged.score, tau / 2) if failure else judged.score
    ahead = judged.lookahead if score >= tau or not run.strategy.looks_first else None
    update = state.with_simulation(
        subgoal_done=(judged.subgoal_done and score >= tau) or bool(ahead and (ahead.ending or ahead.question)),
        as_expected=judged.as_expected,
        # Even an unchanged page is where a lookahead's proposals apply.
        reached=effect.place if effect.changed or state.edge.via or state.simulation.committed or ahead else None,
    )
    update |= state.with_notes(judged.notes)
    update |= state.with_edge(outcome=outcome.model_copy(update={"noted": bool(judged.notes)}))
    update |= state.with_criteria(judged.lookahead.criteria if judged.lookahead else [], run.journal.writes)
    if ahead:
        update |= Update(lookahead=ahead, plan=judged.plan)
    reason = f"{failure}. {judged.reason}" if failure else judged.reason
    return update | scored(state.updated(update), run, score, reason)


def _record_performed(state: State, run: Run, effect: Effect, write: Write | None) -> RecordedOutcome:
    """Stores the pages before and after the action, and returns the outcome that a replay has to match."""
    browser, seconds = run.browser, run.clock.seconds
    performed = PerformedAction(
        seconds=seconds,
        action=str(state.edge.action),
        before=browser.before or browser.page,
        after=browser.after if write else browser.page,
        failed=effect.failed,
        hold=state.simulation.write,
        write=write.id if write else None,
    )
    run.record.performed(performed)
    run.record.typed(state.edge.action.steps)
    return RecordedOutcome.of(browser.before, browser.page, write, state.simulation.holds, seconds)


def as_write(action: Action, browser: RunBrowser) -> Write:
    """Returns an action that has not been performed as the write that it might be."""
    return approvals.describe(action, browser.acted_on, browser.steps_on_page, Hold())


def why_closed(action: Action, closed: Mapping[str, str], run: Run) -> str:
    """Returns why an action is not even tried, or "": it was refused, or has been ruled out."""
    refused = why_refused(as_write(action, run.browser), run.journal) if run.journal.refusals else ""
    return refused or blocklist.why_ruled_out(closed, action, run.browser.page)
