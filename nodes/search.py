"""The phases of MCTS that perform no action: selection, expansion, ConActU, the five branches and backpropagation."""

from collections.abc import Awaitable, Callable

from ..core import blocklist, uncertainty
from ..core import tree as trees
from ..core.actions import Action
from ..core.config.settings import Settings
from ..core.state import RECENT_SIMULATIONS, SimulationState, State, SubgoalState
from ..core.strategies import Strategy
from ..core.tree import Edge
from ..core.uncertainty import Branch
from ..core.writes.leaving import leaves_for
from ..tools.browser.run_browser import RunBrowser
from ..tools.gate import Journal
from ..tools.recorder import Recorder
from .policies.protocol import Policy
from .scoring import why_closed


async def select(state: State, settings: Settings, record: Recorder) -> None:
    """Equations 2 and 3, unless the last branch has said where to go. No cursor means that no way was found."""
    subgoal, tree, cursor = state.subgoal, state.subgoal.tree, state.subgoal.steer
    can_expand = tree.expansions < settings.max_expansions
    if tree.simulations >= settings.max_simulations:
        cursor = None
    elif cursor is None or (cursor.edge is None and not can_expand):
        cursor = trees.select(tree, settings.w_puct, can_expand)
    subgoal.cursor, subgoal.steer, state.simulation = cursor, None, SimulationState()
    record.detail(at=cursor)


async def expand(
    state: State, policy: Policy, browser: RunBrowser, journal: Journal, settings: Settings, record: Recorder
) -> None:
    """Asks for candidate actions. Those that are ruled out still count in ConActU, and are never selected."""
    subgoal = state.subgoal
    await browser.reach(subgoal.node.place)
    browser.links |= {browser.page.url, *(line.href for line in browser.page.lines if line.href)}
    for proposal in await policy.propose(state):
        edge = Edge(action=proposal.action, confidence=proposal.confidence)
        edge.action.leaves_for = _leaves_for(edge.action, state, browser, journal, settings)
        edge.action.irreversible |= bool(edge.action.leaves_for)
        edge.may_repeat = blocklist.repeatable(journal.writes, edge.action, state.task.warned)
        edge.reason = why_closed(state, edge.action, browser)
        edge.failed = bool(edge.reason)
        tried = any(_tried_before(edge.action, old) for old in subgoal.node.edges)
        edge.closed = edge.failed or tried or edge.confidence < settings.confidence_floor
        subgoal.proposed.append(edge)
    subgoal.tree.expansions += 1
    state.attempt.lookahead = None
    record.detail(at=subgoal.ref)


def _leaves_for(action: Action, state: State, browser: RunBrowser, journal: Journal, settings: Settings) -> str:
    """Returns the unnamed host that the action would take text to, which makes it a write. `--allow` names them all."""
    if settings.allow:
        return ""
    auto, told = settings.writes == "auto", [browser.driver.gate.bounds.told]
    told += [each.url.split("/")[2] for write in journal.writes if auto and write.leaves_for for each in write.requests]
    seen = [*state.attempt.notes, *(line.text for line in browser.page.lines)]
    return leaves_for(action, browser.page, browser.links, " ".join(told), " ".join(seen), typing_counts=not auto)


def _tried_before(action: Action, old: Edge) -> bool:
    look_alike = action.document == old.action.document and any(
        new.target != step.target for new, step in zip(action.steps, old.action.steps, strict=False)
    )
    return old.score is not None and not old.may_return and action.key == old.action.key and not look_alike


async def conactu(subgoal: SubgoalState, strategy: Strategy, record: Recorder) -> None:
    """Equations 4 and 5. The new candidates replace any that the node had left untried."""
    node, edges = subgoal.node, subgoal.proposed
    eu, au, priors = uncertainty.conactu([edge.confidence for edge in edges])
    for old in node.edges:
        old.closed = old.closed or old.untried
    for edge, prior in zip(edges, strategy.priors(priors), strict=True):
        edge.prior, edge.eu, edge.au = prior, eu, au
    node.edges, node.expanded, subgoal.proposed = node.edges + edges, True, []
    candidates = [{"action": str(edge.action), "confidence": edge.confidence, "prior": edge.prior} for edge in edges]
    record.detail(at=subgoal.ref, eu=eu, au=au, candidates=candidates)


def branch_node(branch: Branch) -> Callable[..., Awaitable[None]]:
    """Returns the node of one of the five branches, which sets the reward and steers the next selection."""

    async def take(state: State, strategy: Strategy, settings: Settings, record: Recorder) -> None:
        attempt, subgoal, simulation = state.attempt, state.subgoal, state.simulation
        tree, ref, edge = subgoal.tree, subgoal.ref, subgoal.edge
        assert edge.score is not None
        simulation.reward = uncertainty.reward(branch, edge.score)
        simulation.subgoal_done &= branch == "accept"
        edge.branch, edge.failed, edge.closed = branch, branch != "accept", branch not in ("accept", "retry_sibling")
        if simulation.reached and not edge.closed:
            tree.grow(ref, simulation.reached)
        if branch == "penalize" and not edge.may_return:
            attempt.close([blocklist.penalty_key(edge.action, subgoal.node.place.fingerprint)], edge.reason)
        subgoal.steer = strategy.steer(tree, ref, branch)
        if trees.close_if_ignorant(tree, ref, settings.ignorance_limit):
            simulation.reward, subgoal.steer = uncertainty.reward("penalize", edge.score), None
        attempt.failures = [*attempt.failures, edge.failed][-RECENT_SIMULATIONS:]
        record.detail(at=ref, branch=branch, action=str(edge.action), score=edge.score, reward=simulation.reward)
        record.detail(reason=edge.reason, eu=edge.eu, au=edge.au, child=edge.child)

    take.__name__ = branch
    return take


async def backprop(subgoal: SubgoalState, simulation: SimulationState, record: Recorder) -> None:
    """Equations 6 and 7."""
    trees.backpropagate(subgoal.tree, subgoal.ref, simulation.reward)
    record.detail(at=subgoal.ref, path=[{"n": edge.n, "q": edge.q} for edge in subgoal.tree.path(subgoal.ref)])
