"""Imagines what must not be tried: a held write, rival flagged actions, or with `--simulate dream` every candidate."""

from ..core import blocklist
from ..core.replay.recording import signature
from ..core.state import State, SubgoalState
from ..core.tree import Edge, Ref
from ..core.writes.record import Write
from ..core.writes.redacted import Hold
from ..tools.gate.rules import repeated
from .context import Run
from .rebuilding import describe, rebuild
from .scoring import abandon, as_write, set_score, why_closed

MOST_PAGING_DREAMS = 8  # A page whose requests all differ must not be able to spend the run's budget.


async def dream(state: State, run: Run) -> None:
    simulation, write = state.simulation, state.simulation.write
    if run.browser.simulating != simulation.id and write and write.control:
        await rebuild(state, run, write)
    elif run.browser.simulating != simulation.id:
        await run.browser.reach(state.subgoal.node.place)
    if write is None:
        return await _choose_among_all(state, run)
    was_read = run.policy.precedent(state, write)
    if write.paging:
        return await _weigh_paging(state, run, write, was_read)
    if was_read is not None or not run.strategy.looks_first or run.verdict(write).state == "routine":
        simulation.next = "simulate" if was_read and write.may_be_read and _takes_for_read(run, write) else "approve"
    elif write.requests or write.dialog:
        await _weigh_held(state, run, write)
    else:
        await _choose_among_flagged(state, run)
    simulation.holds[signature(write)] = write.state == "read"


def _takes_for_read(run: Run, write: Write) -> bool:
    """Notes the model's word that a write only reads, and returns whether that lets it pass."""
    write.needed = False
    if run.verdict(write.becomes("held", read_by="model")).state == "read":
        write.state, write.read_by = "read", "model"
    return write.state == "read"


async def _weigh_paging(state: State, run: Run, write: Write, reads: bool | None) -> None:
    """A collect's request passes as a read, is put to the user as one, or is left unsent while the collect goes on."""
    edge, simulation = state.subgoal.edge, state.simulation
    simulation.dreams += 1
    may_pass = run.write_mode == "ask" or run.model_clears_reads
    if reads is None and may_pass and simulation.dreams <= MOST_PAGING_DREAMS:
        [dreamt] = await run.policy.imagine(state, [(edge.action, write)], True)
        edge.prediction, reads = dreamt.prediction, dreamt.reads
    simulation.holds[signature(write)] = bool(reads)
    passes = bool(reads) and _takes_for_read(run, write)
    simulation.next = "approve" if reads and run.write_mode == "ask" and not passes else "simulate"
    run.record.detail(at=state.subgoal.ref, action=str(edge.action), prediction=edge.prediction, read=passes)


async def _weigh_held(state: State, run: Run, write: Write) -> None:
    tree, edge, simulation = state.subgoal.tree, state.subgoal.edge, state.simulation
    # An action's first dream is part of its simulation. Each further one counts against the subgoal's budget.
    simulation.dreams += 1
    if simulation.dreams > 1 and tree.simulations >= run.settings.max_simulations:
        return await abandon(state, run, "The page kept making new requests, so the action was given up")
    tree.simulations += simulation.dreams > 1
    may_pass = write.may_be_read and run.model_clears_reads
    [dreamt] = await run.policy.imagine(state, [(edge.action, write)], may_pass)
    edge.prediction = dreamt.prediction
    if dreamt.reads and may_pass and _takes_for_read(run, write):
        simulation.next = "simulate"
        return run.record.detail(at=state.subgoal.ref, action=str(edge.action), prediction=edge.prediction, read=True)
    edge.imagined, edge.reason, write.needed = dreamt.score, dreamt.reason, not dreamt.looks_like_read
    await _pass_or_reject(state, run, write)


async def _choose_among_flagged(state: State, run: Run) -> None:
    """Compares a flagged action with its flagged siblings, and lets the best of them go on."""
    subgoal, simulation, selected = state.subgoal, state.simulation, state.subgoal.edge

    def is_rival(edge: Edge) -> bool:
        return edge.action.irreversible and run.verdict(_flagged(run, edge)).state != "dropped"

    rivals = [edge for edge in _open_siblings(state, run) if edge is selected or is_rival(edge)]
    rivals = [selected] if simulation.chosen else await _imagine_all(state, run, rivals, prepaid=selected)
    _select_best(subgoal, rivals)
    for edge in rivals:
        if edge is not subgoal.edge and (edge.imagined or 0) < run.settings.tau:
            edge.closed = edge.failed = True
            _rule_out(state, run, edge, Hold())
    if simulation.write is None or subgoal.edge is not selected:
        simulation.write = await describe(state, run, Hold())
    await _pass_or_reject(state, run, simulation.write)


async def _choose_among_all(state: State, run: Run) -> None:
    """WebDreamer in full: refines the candidates, imagines each, and hands the best to `simulate`."""
    subgoal, edges = state.subgoal, _open_siblings(state, run)
    if len(edges) > 1 and all(edge.imagined is None for edge in edges):
        kept = await run.policy.refine(state, [edge.action for edge in edges])
        for index, edge in enumerate(edges):
            edge.closed = bool(kept) and index not in kept
    if not (edges := [edge for edge in edges if not edge.closed]):
        return set_score(state, run, 0, why_closed(state, subgoal.edge.action, run.browser))
    _select_best(subgoal, await _imagine_all(state, run, edges))
    state.simulation.chosen, state.simulation.next = True, "simulate"
    run.record.detail(at=subgoal.ref, action=str(subgoal.edge.action), imagined=subgoal.edge.imagined)


def _open_siblings(state: State, run: Run) -> list[Edge]:
    untried = (edge for edge in state.subgoal.node.edges if edge.untried and not edge.action.problem)
    return [edge for edge in untried if not why_closed(state, edge.action, run.browser)]


def _flagged(run: Run, edge: Edge) -> Write:
    write = as_write(edge.action, run.browser)
    write.may_repeat, write.leaves_for = edge.may_repeat, edge.action.leaves_for
    write.sent_before = len(repeated(write, run.journal.writes))
    return write


async def _imagine_all(state: State, run: Run, edges: list[Edge], prepaid: Edge | None = None) -> list[Edge]:
    """Imagines as many as the subgoal's budget allows, the likeliest first. Returns all that have a score."""
    tree = state.subgoal.tree
    fresh = sorted((edge for edge in edges if edge.imagined is None), key=lambda e: (e is not prepaid, -e.prior))
    free = bool(fresh) and fresh[0] is prepaid
    fresh = fresh[: run.settings.max_simulations - tree.simulations + free]
    tree.simulations += len(fresh) - free
    dreams = await run.policy.imagine(state, [(edge.action, _flagged(run, edge)) for edge in fresh], False)
    for edge, dreamt in zip(fresh, dreams, strict=True):
        edge.imagined, edge.prediction, edge.reason = dreamt.score, dreamt.prediction, dreamt.reason
    rivals = [{"action": str(e.action), "imagined": e.imagined, "prediction": e.prediction} for e in fresh]
    run.record.detail(rivals=rivals)
    return [edge for edge in edges if edge.imagined is not None]


def _select_best(subgoal: SubgoalState, edges: list[Edge]) -> None:
    best = max(edges, key=lambda edge: (edge.imagined or 0, edge.prior))
    subgoal.cursor = Ref(subgoal.ref.node, next(at for at, edge in enumerate(subgoal.node.edges) if edge is best))


async def _pass_or_reject(state: State, run: Run, write: Write) -> None:
    edge, score = state.subgoal.edge, state.subgoal.edge.imagined or 0
    run.record.detail(at=state.subgoal.ref, action=str(edge.action), prediction=edge.prediction, imagined=score)
    if score >= run.settings.tau:
        state.simulation.next = "approve"
    else:
        for request in [] if write.needed else write.requests:
            run.journal.suggest(request, "read", "it was taken for a write, and its dream rejected it")
        _rule_out(state, run, edge, write)
        await abandon(state, run, f"Not sent, since its predicted outcome is wrong: {edge.reason}", score)


def _rule_out(state: State, run: Run, edge: Edge, hold: Hold) -> None:
    keys = blocklist.dream_keys(edge.action, run.browser.acted_on, hold)
    state.attempt.close(keys, edge.reason)
    last = edge.action.steps[-1] if edge.action.steps else None
    is_link = last is not None and (last.op == "goto" or bool(last.element and last.element.href))
    if is_link and not (hold.dialog or hold.sent_before) and all(each.method == "GET" for each in hold.requests):
        state.attempt.closed_links += keys
