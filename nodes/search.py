"""The phases of MCTS that perform no action: selection, expansion, ConActU and backpropagation."""

from langgraph.runtime import Runtime

from ..core import tree as trees
from ..core import uncertainty
from ..core.actions import Action
from ..core.state import Simulation, State, Update
from ..core.tree import Edge
from .context import Run
from .moving import prepared, repeatable
from .scoring import why_closed


async def select(state: State, runtime: Runtime[Run]) -> Update:
    """Equations 2 and 3, unless the last branch has said where to go. No cursor means that no way was found."""
    settings, cursor = runtime.context.settings, state.steer
    can_expand = state.tree.expansions < settings.max_expansions
    # A reply that has named its next move is making progress, so a spent budget ends the search on that page.
    if state.tree.simulations >= settings.max_simulations or (state.lookahead and not can_expand):
        cursor = None
    elif cursor is None or (cursor.edge is None and not can_expand):
        cursor = trees.select(state.tree, settings.w_puct, can_expand)
    runtime.context.record.detail(at=cursor)
    return {"cursor": cursor, "steer": None, "simulation": Simulation()}


async def expand(state: State, runtime: Runtime[Run]) -> Update:
    """Asks for candidate actions. Those that are ruled out still count in ConActU, and are never selected."""
    run, browser, edges, learnt = runtime.context, runtime.context.browser, [], Update()
    await browser.reach(state.node.place)
    goes_on = state.lookahead is not None and state.lookahead.goes_on and state.proposed_ahead
    for proposal in goes_on or await run.policy.propose(state):
        learnt |= state.with_notes(proposal.notes) | state.with_criteria(proposal.criteria, run.journal.writes)
        learnt["by_strong"] = state.by_strong if goes_on else proposal.by_strong
        action = prepared(proposal.action, state, run)
        why = why_closed(action, state.closed, run)
        tried = any(_tried_before(action, old) for old in state.node.edges)
        edge = Edge(action=action, confidence=proposal.confidence, reason=why, failed=bool(why))
        edge.closed = edge.failed or tried or edge.confidence < run.settings.confidence_floor
        edge.may_repeat = repeatable(action, state, run)
        edges.append(edge)
    run.record.detail(at=state.ref)
    tree = state.tree.model_copy(update={"expansions": state.tree.expansions + 1})
    return learnt | {"proposed": edges, "tree": tree, "lookahead": None}


def _tried_before(action: Action, old: Edge) -> bool:
    look_alike = action.document == old.proposed.document and any(
        new.target != step.target for new, step in zip(action.steps, old.proposed.steps, strict=False)
    )
    return old.score is not None and not old.may_return and action.key == old.proposed.key and not look_alike


async def conactu(state: State, runtime: Runtime[Run]) -> Update:
    """Equations 4 and 5. The new candidates replace any that the node had left untried."""
    run, tree = runtime.context, state.tree.model_copy(deep=True)
    eu, au, priors = uncertainty.conactu([edge.confidence for edge in state.proposed])
    rated = zip(state.proposed, run.strategy.priors(priors), strict=True)
    edges = [edge.model_copy(update={"prior": prior, "eu": eu, "au": au}) for edge, prior in rated]
    node = tree.nodes[state.ref.node]
    for old in node.edges:
        old.closed = old.closed or old.untried
    node.edges, node.expanded = node.edges + edges, True
    candidates = [
        {"action": str(edge.action), "steps": edge.action.steps, "confidence": edge.confidence, "prior": edge.prior}
        for edge in edges
    ]
    run.record.detail(at=state.ref, eu=eu, au=au, candidates=candidates)
    return {"tree": tree, "proposed": []}


async def backprop(state: State, runtime: Runtime[Run]) -> Update:
    """Equations 6 and 7."""
    tree = state.tree.model_copy(deep=True)
    trees.backpropagate(tree, state.ref, state.simulation.reward)
    runtime.context.record.detail(at=state.ref, path=[{"n": edge.n, "q": edge.q} for edge in tree.path(state.ref)])
    return {"tree": tree}
