"""The end of a subgoal's search: where the run now stands, and what the analyst is told."""

from ..core.place import Place
from ..core.replay.recording import PathEntry, RecordedAction
from ..core.state import MOST_REMEMBERED, Episode, SearchState, State, Update
from ..core.text import shorten
from ..core.tree import Edge, Ref
from .context import Run

MOST_EPISODES = 8
MOST_LINES = 6
GOES_ON = "under way"


async def leave_search(state: State, run: Run, took_notes: bool, lost: str) -> Update:
    """Returns what the task level keeps of a search. `lost` says why that was cut short, if it was."""
    simulation, tree, root = state.simulation, state.tree, state.tree.nodes[0].place
    wrote = run.journal.find(simulation.id)
    place, path, outcome = await _final_position(state, run, lost)
    learned = bool(path) and (place.view not in (*state.seen, root.view) or took_notes)
    learned = learned or any(each.action.tables for edge in path for each in _recorded(edge, ""))
    progress = learned or (wrote is not None and wrote.outcome != "failed" and not wrote.unfinished)
    bad_write = wrote is not None and (wrote.outcome not in ("sent", "local") or any(e.failed for e in path[-1:]))
    actions = [action for edge in path for action in _recorded(edge, state.subgoal)]
    astray, trail = bool(lost) or bad_write, [each.model_dump(mode="json", exclude_defaults=True) for each in actions]
    run.record.detail(subgoal=state.subgoal, outcome=outcome, progress=progress, tree=tree.drawn(), url=place.url)
    run.record.detail(trail=trail, astray=astray)
    run.record.path(PathEntry(attempt=state.attempt_number, actions=actions, repeatable=not astray))

    failed = [edge for node in tree.nodes for edge in node.edges if edge.failed and all(edge is not e for e in path)]
    episode = Episode(subgoal=shorten(state.subgoal, 400), outcome=outcome, did=_lines(path), failed=_lines(failed))
    episode.steps = [step for edge in path[-MOST_LINES:] for step in edge.action.steps]
    lookahead = state.lookahead if state.lookahead and state.lookahead.view == place.view and not lost else None
    reopened = state.closed_links if place.fingerprint != root.fingerprint else []
    return SearchState.blank() | {
        "place": place,
        "history": _with_episode(state.history, episode)[-MOST_EPISODES:],
        "seen": list(dict.fromkeys([*state.seen, root.view, place.view]))[-MOST_REMEMBERED:],
        "stalls": 0 if progress or simulation.as_expected else state.stalls + 1,
        "lookahead": lookahead,
        "closed": {key: why for key, why in state.closed.items() if key not in reopened},
        "closed_links": [] if reopened else state.closed_links,
        "known_commits": [*state.known_commits, *([simulation.id] if wrote and simulation.committed else [])],
    }


async def _final_position(state: State, run: Run, lost: str) -> tuple[Place, list[Edge], str]:
    """Returns the place from which the run goes on, the actions that led there, and how the subgoal went."""
    simulation, tree, wrote = state.simulation, state.tree, run.journal.find(state.simulation.id)
    if lost or (wrote and simulation.reached is None):
        await run.browser.drop("the search ended")
        # With no place, the browser is in the middle of an action, and `analyze` takes it back to where that began.
        place = run.browser.place or (state.node if state.cursor else tree.nodes[0]).place
        return place, [], lost or state.edge.reason
    if state.cursor and (simulation.subgoal_done or wrote):
        went_well = wrote is not None and wrote.outcome in ("sent", "local") and not state.edge.failed
        outcome = "done" if simulation.subgoal_done else GOES_ON if went_well else "stopped at a write that went wrong"
        return simulation.reached or state.node.place, tree.path(state.ref), outcome
    is_ahead = state.lookahead is not None and state.lookahead.view == tree.nodes[-1].place.view
    best = len(tree.nodes) - 1 if is_ahead else run.strategy.best_node(tree)
    return tree.nodes[best].place, tree.path(Ref(best)), "only partly done" if best else "no way was found"


def _recorded(edge: Edge, subgoal: str) -> list[RecordedAction]:
    if edge.outcome is None:
        return []
    last = RecordedAction(subgoal=subgoal, action=edge.action, prediction=edge.prediction, outcome=edge.outcome)
    return [*edge.passed, last]


def _with_episode(history: list[Episode], episode: Episode) -> list[Episode]:
    """Returns the history with the episode. A write ends a search, and the subgoal that goes on stays one episode."""
    if not history or (history[-1].subgoal, history[-1].outcome) != (episode.subgoal, GOES_ON):
        return [*history, episode]
    return [*history[:-1], episode.model_copy(update={"did": [*history[-1].did, *episode.did][-MOST_LINES:]})]


def _lines(edges: list[Edge]) -> list[str]:
    return [edge.line for edge in edges[-MOST_LINES:]]
