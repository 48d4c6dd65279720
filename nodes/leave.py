"""The end of a subgoal's search: where the run now stands, and what the analyst is told."""

from ..core.replay.recording import PathEntry, RecordedAction
from ..core.state import MOST_EPISODES, MOST_REMEMBERED, Episode, SimulationState, State, SubgoalState
from ..core.text import shorten
from ..core.tree import Edge, Ref
from .context import Run

MOST_LINES = 6


async def leave(state: State, run: Run, notes_before: list[str], lost: str = "") -> None:
    """`lost` says why the search was cut short, if it was."""
    task, attempt, subgoal, simulation = state.task, state.attempt, state.subgoal, state.simulation
    tree, root, wrote = subgoal.tree, subgoal.tree.nodes[0].place, run.journal.find(simulation.id)
    if lost or (wrote and simulation.reached is None):
        await run.browser.drop("the search ended")
        # With no place, the browser is in the middle of an action, and `analyze` takes it back to where that began.
        place = run.browser.place or (subgoal.node.place if subgoal.cursor else root)
        path, outcome = [], lost or subgoal.edge.reason
    elif subgoal.cursor and (simulation.subgoal_done or wrote):
        place, path = simulation.reached or subgoal.node.place, tree.path(subgoal.ref)
        outcome = "done" if simulation.subgoal_done else "stopped at a write, before it was seen to be done"
    else:
        best = run.strategy.best_node(tree)
        place, path = tree.nodes[best].place, tree.path(Ref(best))
        outcome = "only partly done" if best else "no way was found"

    learned = bool(path) and (place.view not in (*attempt.seen, root.view) or attempt.notes != notes_before)
    learned = learned or any(edge.action.tables for edge in path)
    progress = learned or (wrote is not None and wrote.outcome != "failed" and not wrote.unfinished)
    bad_write = wrote is not None and (wrote.outcome not in ("sent", "local") or any(e.failed for e in path[-1:]))
    run.record.detail(subgoal=subgoal.text, outcome=outcome, progress=progress, tree=tree.drawn(), url=place.url)
    _record_path(state, run, path, astray=bool(lost) or bad_write)

    failed = [edge for node in tree.nodes for edge in node.edges if edge.failed and all(edge is not e for e in path)]
    episode = Episode(subgoal=shorten(subgoal.text, 400), outcome=outcome, did=_lines(path), failed=_lines(failed))
    attempt.place, attempt.history = place, [*attempt.history, episode][-MOST_EPISODES:]
    attempt.seen = list(dict.fromkeys([*attempt.seen, root.view, place.view]))[-MOST_REMEMBERED:]
    attempt.stalls = 0 if progress or simulation.as_expected else attempt.stalls + 1
    if lost or (attempt.lookahead and attempt.lookahead.view != place.view):
        attempt.lookahead = None
    attempt.surprised = attempt.lookahead is None and not simulation.as_expected
    if place.fingerprint != root.fingerprint:
        attempt.closed = {key: why for key, why in attempt.closed.items() if key not in attempt.closed_links}
        attempt.closed_links = []
    task.sent += [simulation.id] * bool(wrote and simulation.committed)
    state.subgoal, state.simulation = SubgoalState(), SimulationState()


def _lines(edges: list[Edge]) -> list[str]:
    return [f"{shorten(str(edge.action), 500)} → {edge.reason}" for edge in edges[-MOST_LINES:]]


def _record_path(state: State, run: Run, path: list[Edge], astray: bool) -> None:
    actions = [
        RecordedAction(subgoal=state.subgoal.text, action=edge.action, prediction=edge.prediction, outcome=edge.outcome)
        for edge in path
        if edge.outcome
    ]
    run.record.detail(trail=[each.model_dump(mode="json", exclude_defaults=True) for each in actions], astray=astray)
    run.record.path(PathEntry(attempt=state.task.attempt_number, actions=actions, repeatable=not astray))
