"""What follows an action with no call: the rest of its move, or what the dream of its write has foreseen."""

from dataclasses import dataclass

from ..core.actions import Action, Step
from ..core.moves import acts
from ..core.replay.recording import RecordedAction, RecordedOutcome
from ..core.state import MOST_STALLS, Assessment, LoopProgress, Proposal, Simulation, State, Update
from ..core.text import quoted, shorten
from ..core.verification.sought import changes_among
from ..core.writes.record import Write
from ..tools.browser.session import Effect
from . import rows
from .context import Run
from .moving import action_after, begin_row, prepared, repeatable

MOST_UNJUDGED = 8


@dataclass
class Sequel:
    """How a move goes on after one of its actions. With neither field it has ended."""

    action: Action | None = None
    stop: str = ""  # why it has stopped short


async def sequel_of(state: State, run: Run, effect: Effect, write: Write | None, outcome: RecordedOutcome) -> Sequel:
    """Returns what comes after the selected action, which has sent `write`."""
    done, rest = state.edge.action, state.edge.action.rest
    if rest is None and done.row is None:
        return Sequel()
    went_wrong = write is not None and (write.outcome in ("failed", "unknown") or any(write.typed.values()))
    if effect.failed or went_wrong or (effect.left and run.browser.page.document != done.document):
        return Sequel(stop=_stopped("", done.later))
    if why := rows.other_outcome(state, run, write, outcome):
        return Sequel(stop=_stopped(f"This row differs from the first: {why}", []))
    if rest and effect.left:
        done = done.model_copy(update={"rest": rest.model_copy(update={"steps": effect.left + rest.steps})})
    following = await action_after(done, run)
    if following and following.problem:
        return Sequel(stop=_stopped(following.problem, following.steps + following.later))
    return Sequel(following and prepared(following, state, run))


def _stopped(why: str, left: list[Step]) -> str:
    undone = f". Not done: {shorten(str(Action(steps=left)), 400)}" if left else ""
    return f"The move stopped here{f': {why}' if why else ''}{undone}"


def with_action(state: State, run: Run, action: Action) -> Update:
    """Returns the selected edge with the next action of its move."""
    move, may_repeat = state.edge.move or state.edge.action, repeatable(action, state, run)
    each = action.row and LoopProgress(row=action.row, outcomes=state.each.outcomes if state.each else {})
    via = None if run.browser.place == state.node.place else run.browser.place
    return state.with_edge(move=move, action=action, may_repeat=may_repeat, via=via) | {"each": each}


def within_the_edge(state: State, run: Run, effect: Effect, done: RecordedAction, following: Action) -> Update:
    """Returns the simulation at its move's next action. The move gets one score, so a low one undoes all of it."""
    progress = state.each and state.each.model_copy(update={"outcomes": rows.outcomes_with(state, done.outcome)})
    state = state.updated({"each": progress})
    state = state.updated(update := with_action(state, run, following))
    passed = [*state.edge.passed, done]
    update |= state.with_edge(passed=passed, imagined=None, prediction="", reason="")
    notices = effect.told[1:] if effect.left else effect.told  # The steps that were left are going to be done.
    told = list(dict.fromkeys([*state.simulation.told, *notices]))[-MOST_UNJUDGED:]
    return update | {"simulation": Simulation(chosen=True, told=told)}


def ahead_of(state: State, run: Run, sequel: Sequel, write: Write | None, outcome: RecordedOutcome) -> Update | None:
    """Returns the lookahead with which the run goes on unjudged, or None if the model has to see the outcome."""
    assert run.browser.place is not None
    foreseen, following = state.foreseen, sequel.action
    # A flagged click that has sent nothing may have been turned down by its form.
    went_well = not sequel.stop and (write is None or (write.outcome == "sent" and not write.unfinished))
    may_go_on = went_well and not run.browser.looked_at
    ahead = _going_on(state, run, following) if following else foreseen if may_go_on else None
    # For an ending, only a look at the site can stand in for the model's.
    if ahead is None or (ahead.ending and not changes_among(run.journal.writes)):
        return None
    row = following.row if following else None
    update = Update(each=row and LoopProgress(row=row, outcomes=rows.outcomes_with(state, outcome)))
    update["foreseen"] = foreseen if following or ahead.ending else None
    here = {"view": run.browser.place.view, "plan": [state.subgoal, *state.plan], "u_plan": state.u_plan}
    update["lookahead"] = ahead.model_copy(update=here)
    if write and outcome.appeared and not (write.row and write.row.index):
        shown = f"After {write.last_step} the page showed {', '.join(quoted(each, 100) for each in outcome.appeared)}"
        update["unjudged"] = [*state.unjudged, shown][-MOST_UNJUDGED:]
    return update


def _going_on(state: State, run: Run, action: Action) -> Assessment:
    assert run.browser.place is not None
    subgoal = state.subgoal or state.history[-1].subgoal
    ahead = {"view": run.browser.place.view, "plan": [subgoal], "proposals": [Proposal(action=action, confidence=1)]}
    return Assessment(u_plan=state.u_plan, estimated=False, remaining=state.remaining, goes_on=True, **ahead)


async def after_interruption(state: State, run: Run) -> Assessment | None:
    """Returns how an `each` goes on once its page has been lost, as in a crash.

    A row that has sent something is never begun again. It is left for the model, and the next one follows.
    """
    if state.each is None or not state.history or state.stalls >= MOST_STALLS - 1:
        return None
    row, journal = state.each.row, run.journal
    loop = journal.loops[row.loop]
    writes = [each for each in journal.writes if each.row and each.row.loop == loop.id]
    last = writes[-1] if writes else None
    if last and last.row and not acts(loop.steps[last.row.step + 1 :]) and last.state == "sent" and not last.unfinished:
        journal.finish_row(last.row)
    used = [*journal.finished[loop.id], *(each.row.index for each in writes if each.row)]
    action = await begin_row(loop, max([row.index, *(index + 1 for index in used)]), run)
    return None if action is None or action.problem else _going_on(state, run, prepared(action, state, run))
