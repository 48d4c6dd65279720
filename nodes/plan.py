"""The two planners. Each names the subgoal that is searched next, and starts its tree."""

from langgraph.runtime import Runtime

from ..core.planning import Mode
from ..core.state import SearchState, State, Update
from ..core.tree import Node, Tree
from .context import Run
from .going_on import after_interruption


async def plan_explicit(state: State, runtime: Runtime[Run]) -> Update:
    return await _plan("explicit", state, runtime.context)


async def plan_implicit(state: State, runtime: Runtime[Run]) -> Update:
    return await _plan("implicit", state, runtime.context)


async def _plan(mode: Mode, state: State, run: Run) -> Update:
    assert state.place is not None
    # After a resume the browser is new. Whatever page it can get to becomes the root.
    arrived = await run.browser.go_to(state.place, run.browser.start_url)
    lookahead = state.lookahead if arrived else await after_interruption(state, run)
    going_on = lookahead.plan if lookahead and lookahead.goes_on else []
    subgoals = going_on or await run.policy.plan(state.updated({"lookahead": lookahead}), mode)
    subgoals, place = subgoals if mode == "explicit" else subgoals[:1], run.browser.place
    assert place is not None
    run.record.detail(mode=mode, u_plan=state.u_plan, subgoal=subgoals[0], plan=subgoals, url=place.url)
    return SearchState.blank() | {
        "place": place,
        "lookahead": lookahead,
        "foreseen": state.foreseen if arrived else None,
        "subgoals": state.subgoals + (0 if going_on else 1),
        "subgoal": subgoals[0],
        "plan": subgoals[1:],
        "tree": Tree(nodes=[Node(place=place)]),
    }
