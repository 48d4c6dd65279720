"""Lets a stopped run begin again at `analyze`, without the action or the ending that it had stopped at."""

from ..core.state import SimulationState, State, SubgoalState
from ..tools.gate import Journal


def give_up_action(state: State, journal: Journal) -> None:
    """A write that was still waiting for approval is journalled as unsent, and may be proposed again."""
    task, attempt, write = state.task, state.attempt, state.simulation.write
    if write and state.simulation.next in ("dream", "approve") and not write.paging:
        journal.decide(write.becomes("refused", by="", why="nobody approved it"))
    if attempt.ending and attempt.ending.status in ("done", "impossible") and task.result:
        for refusal in journal.refusals:  # They stay closed, and no longer decide the status of what is done next.
            journal.decide(refusal.becomes("refused", needed=False))
    task.result, attempt.ending, attempt.blocked, attempt.lookahead = None, None, [], None
    state.subgoal, state.simulation = SubgoalState(), SimulationState()
