"""The two planners. Each names the subgoal that is searched next, and plants its tree."""

from ..core.state import State
from ..core.tree import Node, Tree
from ..prompts.schemas import Plan, Subgoal
from .context import Changes, Run


async def plan_explicit(state: State, run: Run) -> Changes:
    await _stand(state, run)
    reply = await run.ask("planner", "plan_explicit", Plan, state)
    return _begin(state, run, "explicit", reply.subgoals)


async def plan_implicit(state: State, run: Run) -> Changes:
    await _stand(state, run)
    reply = await run.ask("planner", "plan_implicit", Subgoal, state)
    return _begin(state, run, "implicit", [reply.subgoal])


async def _stand(state: State, run: Run) -> None:
    """After a resume the browser is new. Whatever page it can get to becomes the root."""
    assert state.place is not None
    await run.browser.go_to(state.place, state.url or state.place.url)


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
