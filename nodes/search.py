"""The phases of MCTS that touch no page: selection, expansion, ConActU, the five branches and backpropagation."""

from collections.abc import Awaitable, Callable

from ..core import closing, uncertainty
from ..core import tree as trees
from ..core.actions import Action, Step, ground, merge_duplicates
from ..core.page import Observation
from ..core.state import State, Trial
from ..core.tree import Edge
from ..core.uncertainty import Branch
from ..prompts.schemas import Candidates
from .context import Changes, Run

MOST_FAILURES_SHOWN = 10


async def select(state: State, run: Run) -> Changes:
    """Equations 2 and 3, unless the last branch has said where to go. No cursor means that no way was found."""
    tree, settings, cursor = state.tree, run.settings, state.steer
    can_expand = tree.expansions < settings.max_expansions
    if tree.simulations >= settings.max_simulations:
        cursor = None
    elif cursor is None or (cursor.edge is None and not can_expand):
        cursor = trees.select(tree, settings.w_puct, can_expand)
    run.record.detail(at=cursor)
    return {"cursor": cursor, "steer": None, "trial": Trial()}


async def expand(state: State, run: Run) -> Changes:
    await run.reach(state.node.place, state)
    page = run.browser.page
    reply = await run.ask("actor", "actor", Candidates, state, failures=_failures(state))
    state.tree.expansions += 1
    proposed = _edges(reply, state, run, page)
    run.record.detail(at=state.ref, proposed=len(reply.candidates))
    return {"tree": state.tree, "proposed": proposed}


def _failures(state: State) -> list[str]:
    """What failed in this search, with what failed on this very page last, where it is kept longest."""
    lines = []
    for node in sorted(state.tree.nodes, key=lambda node: node is state.node):
        where = "" if node is state.node else f"(on {node.place.title or node.place.url}) "
        lines += [f"{where}{edge.action} → {edge.reason}" for edge in node.edges if edge.failed]
    return lines[-MOST_FAILURES_SHOWN:]


def _edges(reply: Candidates, state: State, run: Run, page: Observation) -> list[Edge]:
    actions = []
    for candidate in reply.candidates:
        action = ground([Step(**step.model_dump()) for step in candidate.steps], page)
        action.irreversible, action.repeat = candidate.irreversible and bool(action.steps), candidate.repeat
        actions.append((action, candidate.confidence))
    edges = []
    for action, confidence in sorted(merge_duplicates(actions), key=lambda each: -each[1])[: run.settings.candidates]:
        edge = Edge(action=action, confidence=confidence)
        edge.may_repeat = closing.repeatable(run.journal.writes, action, state.warned)
        edge.reason = closing.why_closed(state, action, page)
        edge.failed = bool(edge.reason)
        edge.closed = edge.failed or any(_tried_before(action, old) for old in state.node.edges)
        edges.append(edge)
    return edges


def _tried_before(action: Action, old: Edge) -> bool:
    look_alike = action.document == old.action.document and any(
        new.target != step.target for new, step in zip(action.steps, old.action.steps, strict=False)
    )
    return old.score is not None and not old.may_return and action.key == old.action.key and not look_alike


async def conactu(state: State, run: Run) -> Changes:
    """Equations 4 and 5. The new candidates replace any that the node had left untried."""
    node, edges = state.node, state.proposed
    eu, au, priors = uncertainty.conactu([edge.confidence for edge in edges])
    for old in node.edges:
        old.closed = old.closed or old.untried
    for edge, prior in zip(edges, priors, strict=True):
        edge.prior, edge.eu, edge.au = prior, eu, au
    node.edges += edges
    node.expanded = True
    candidates = [{"action": str(edge.action), "confidence": edge.confidence, "prior": edge.prior} for edge in edges]
    run.record.detail(at=state.ref, eu=eu, au=au, candidates=candidates)
    return {"tree": state.tree, "proposed": []}


def branch_node(branch: Branch) -> Callable[[State, Run], Awaitable[Changes]]:
    async def take(state: State, run: Run) -> Changes:
        tree, edge, trial, closed = state.tree, state.edge, state.trial, state.closed
        assert edge.score is not None
        trial.reward = uncertainty.reward(branch, edge.score)
        trial.subgoal_done = trial.subgoal_done and branch == "accept"
        edge.branch, edge.failed = branch, branch != "accept"
        edge.closed = branch not in ("accept", "retry_sibling")
        if trial.reached and not edge.closed:
            tree.grow(state.ref, trial.reached)
        if branch == "penalize" and not edge.may_return:
            closed = state.with_closed([closing.penalty_key(edge.action, state.node.place.fingerprint)], edge.reason)
        run.record.detail(
            at=state.ref,
            branch=branch,
            action=str(edge.action),
            score=edge.score,
            reward=trial.reward,
            reason=edge.reason,
        )
        run.record.detail(eu=edge.eu, au=edge.au, child=edge.child)
        return {"tree": tree, "trial": trial, "closed": closed, "steer": trees.steer(tree, state.ref, branch)}

    take.__name__ = branch
    return take


async def backprop(state: State, run: Run) -> Changes:
    """Equations 6 and 7."""
    trees.backpropagate(state.tree, state.ref, state.trial.reward)
    run.record.detail(at=state.ref, path=[{"n": edge.n, "q": edge.q} for edge in state.tree.path(state.ref)])
    return {"tree": state.tree}
