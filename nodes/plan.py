"""The two planners. Each names the subgoal that is searched next, and plants its tree."""

from ..core.state import State
from ..core.tree import Node, Tree
from ..prompts.schemas import Plan, Subgoal
from .context import Changes, Run


async def plan_explicit(state: State, run: Run) -> Changes:
    planned = await _planned(state, run) or (await run.ask("planner", "plan_explicit", Plan, state)).subgoals
    return _begin(state, run, "explicit", planned)


async def plan_implicit(state: State, run: Run) -> Changes:
    planned = await _planned(state, run) or [(await run.ask("planner", "plan_implicit", Subgoal, state)).subgoal]
    return _begin(state, run, "implicit", planned[:1])


async def _planned(state: State, run: Run) -> list[str]:
    """The subgoals that an earlier reply has named for this page, if any."""
    assert state.place is not None
    # After a resume the browser is new. Whatever page it can get to becomes the root.
    reached = await run.browser.go_to(state.place, state.url or state.place.url)
    return state.ahead.plan if state.ahead and reached else []


def _begin(state: State, run: Run, mode: str, subgoals: list[str]) -> Changes:
    place = run.browser.place
    assert place is not None
    run.record.detail(mode=mode, u_plan=state.u_plan, subgoal=subgoals[0], plan=subgoals, url=place.url)
    return {
        "plan": subgoals[1:],
        "subgoal": subgoals[0],
        "subgoals": state.subgoals + 1,
        "place": place,
        "tree": Tree(nodes=[Node(place=place)]),
    }
