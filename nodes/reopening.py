"""The updates with which a run that has stopped begins again at `analyze`."""

from ..core.state import SearchState, State, Update
from ..tools.gate import Journal

TRY_AGAIN = "The user has now allowed requests that were blocked or refused before, and the page has been loaded anew."


def under_wider_bounds(state: State, journal: Journal) -> Update:
    """Returns the state without what the user's new patterns or permits have made untrue, and lifts their refusals."""
    for refusal in (each for each in journal.refusals if each.by == "bounds"):
        journal.decide(refusal.becomes("refused", by=""))
    reset = Update(stalls=0, closed={}, closed_links=[], reload=True)
    return _not_ended() | reset | state.with_notes([TRY_AGAIN])


def without_last_action(state: State, journal: Journal) -> Update:
    """Returns the state without the action or the ending that the run had stopped at.

    A write that was still waiting for approval is journalled as unsent, and may be proposed again.
    """
    write = state.simulation.write
    if write and write.state == "held" and not write.paging and not state.edge.branch:
        journal.decide(write.becomes("refused", by="", why="nobody approved it"))
    if state.ending and state.ending.status in ("done", "impossible") and state.result:
        for refusal in journal.refusals:  # They stay closed, and no longer decide the status of what is done next.
            journal.decide(refusal.becomes("refused", needed=False))
    return _not_ended() | SearchState.blank() | {"each": None}


def for_another_look() -> Update:
    """Returns the state with its ending, and without what was found on the site, so that `verify` comes next."""
    return {"result": None, "findings": None, "sent_back": False}


def _not_ended() -> Update:
    unasked = Update(blocked=[], offers=[], choices=[])
    return for_another_look() | unasked | {"ending": None, "lookahead": None, "foreseen": None}
