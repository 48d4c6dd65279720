"""Imagines what must not be tried: a held write, rival flagged actions, or with `--simulate dream` every candidate."""

from langgraph.runtime import Runtime

from ..core import blocklist
from ..core.replay.recording import signature
from ..core.rivals import WHICH
from ..core.state import Choice, State, Update
from ..core.tree import Edge, Ref, Tree
from ..core.writes.hold import Hold
from ..core.writes.record import Write
from ..tools.gate.allowances import is_approved_move
from ..tools.gate.rules import repeated
from . import rows
from .choosing import SEVERAL_FIT, fitting_records, which_one
from .context import Run
from .job import next_move
from .performer import Performer
from .policies.protocol import Dream
from .scoring import abandoned, as_write, scored, why_closed
from .sorting import with_offers

MOST_PAGING_DREAMS = 8  # A page whose requests all differ must not be able to spend the run's budget.
BEYOND_DOUBT = 9
ENDLESS = "The page kept making new requests, so the action was given up"


async def dream(state: State, runtime: Runtime[Run]) -> Update:
    run, write = runtime.context, state.simulation.write
    if run.browser.simulating != state.simulation.id:  # The action has not been performed, or not in this browser.
        await (Performer(state, run).rebuild(write) if write and write.control else run.browser.reach(state.origin))
    if write is None:
        return await _choose_among_all(state, run)
    known = run.policy.precedent(state, write)
    if write.paging:
        return await _weigh_paging(state, run, write, known)
    is_routine = run.verdict(write).state == "routine"
    if rows.was_read(state, write):
        known = Dream("It only reads, as in the first row", reads=True)
    elif rows.checked_writes(write, run) and not is_routine:
        if why := rows.difference(state, run, write):
            run.record.detail(decided=write.becomes("dropped"), said=why)
            return await abandoned(state, run, f"Not sent, since this row differs from the first: {why}")
        known = Dream("The same as for the first row, with this row's values")
    if known or not run.strategy.looks_first or is_routine:
        if known and known.reads and write.may_be_read:
            write = _taken_for_read(write, run)
        return _passed(state, run, write) | state.with_edge(prediction=(known or state.edge).prediction)
    if write.requests or write.dialog:
        return await _weigh_held(state, run, write)
    if run.policy.compares_rivals or state.edge.imagined is not None:
        return await _choose_among_flagged(state, run, write)
    return await _weigh_flagged(state, run, write)


def _taken_for_read(write: Write, run: Run) -> Write:
    """Returns a write that the model calls a read. It stays held unless its verdict heeds that."""
    write = write.model_copy(update={"needed": False})
    heeded = run.verdict(write.becomes("held", read_by="model")).state == "read"
    return write.becomes("read", read_by="model") if heeded else write


def _passed(state: State, run: Run, write: Write, reads: bool = False) -> Update:
    """Returns the simulation with a write that has had its dream, and with that decision for a later replay."""
    if write.state == "read":
        run.record.detail(decided=write)
    holds = state.simulation.holds | {signature(write): reads or write.state == "read"}
    return state.with_simulation(write=write, dreamt=True, holds=holds)


async def _weigh_paging(state: State, run: Run, write: Write, dreamt: Dream | None) -> Update:
    """Lets a request of `collect` pass as a read, has it put to the user as one, or leaves it unsent."""
    state = state.updated(state.with_simulation(dreams=state.simulation.dreams + 1))
    can_ask = run.write_mode == "ask"
    if not dreamt and (can_ask or run.model_clears_reads) and state.simulation.dreams <= MOST_PAGING_DREAMS:
        [dreamt] = await run.policy.imagine(state, [(state.edge.action, write)], True)
    dreamt = dreamt or Dream(state.edge.prediction)
    write = _taken_for_read(write, run) if dreamt.reads else write
    if write.state != "read" and not (dreamt.reads and can_ask):
        write = write.becomes("dropped")
    run.record.detail(at=state.ref, action=str(state.edge.action))
    run.record.detail(prediction=dreamt.prediction, read=write.state == "read")
    return _passed(state, run, write, dreamt.reads) | state.with_edge(prediction=dreamt.prediction)


async def _weigh_held(state: State, run: Run, write: Write) -> Update:
    # An action's first dream is part of its simulation. Each further one counts against the subgoal's budget.
    is_further = state.simulation.dreams > 0
    if is_further and state.tree.simulations >= run.settings.max_simulations:
        run.record.detail(decided=write.becomes("dropped", why=ENDLESS))
        return await abandoned(state, run, ENDLESS)
    may_pass = write.may_be_read and run.model_clears_reads
    [dreamt] = await run.policy.imagine(state, [(state.edge.action.first(write.steps_done), write)], may_pass)
    tree = state.tree.with_simulations(1 if is_further else 0).with_edge(state.ref, prediction=dreamt.prediction)
    state = state.updated(state.with_simulation(dreams=state.simulation.dreams + 1))
    if dreamt.reads and may_pass and (read := _taken_for_read(write, run)).state == "read":
        run.record.detail(at=state.ref, action=str(state.edge.action), prediction=dreamt.prediction, read=True)
        return _passed(state, run, read) | {"tree": tree}
    if dreamt.incidental and _may_be_left_out(state, write):
        run.record.detail(at=state.ref, action=str(state.edge.action), prediction=dreamt.prediction, incidental=True)
        return _passed(state, run, write.becomes("dropped")) | {"tree": tree}
    tree = tree.with_edge(state.ref, imagined=dreamt.score, reason=dreamt.reason)
    write = write.model_copy(update={"needed": not dreamt.looks_like_read})
    # The user has approved the next move as it was shown, so no later dream names another.
    is_settled = (later := next_move(state)) and later.rest and is_approved_move(later.rest.move, run.journal)
    update = Update(tree=tree, foreseen=state.foreseen if is_settled else dreamt.lookahead)
    return update | await _pass_or_reject(state.updated(update), run, write)


def _may_be_left_out(state: State, write: Write) -> bool:
    """Returns whether the action can go on without its requests. That of a flagged one is meant to be sent."""
    is_meant = state.edge.action.irreversible or state.simulation.committed
    return bool(write.requests) and not (is_meant or write.dialog or write.leaves_for)


async def _weigh_flagged(state: State, run: Run, write: Write) -> Update:
    """Dreams a flagged action by itself, and its rivals only if it passes with some doubt."""
    weighed = state.updated(update := await _weigh_held(state, run, write))
    if weighed.edge.branch or (weighed.edge.imagined or 0) >= BEYOND_DOUBT:
        return update
    update |= await _choose_among_flagged(weighed, run, write)
    return update if update.get("cursor") == state.ref else update | {"foreseen": None}


async def _choose_among_flagged(state: State, run: Run, write: Write) -> Update:
    """Compares a flagged action with its flagged siblings, and lets the best of them go on."""

    def is_rival(edge: Edge) -> bool:
        return edge.action.irreversible and run.verdict(_flagged(edge, run)).state != "dropped"

    tree, rivals = state.tree, [state.ref]
    if not (state.simulation.chosen or state.edge.move):
        rivals = [ref for ref in _open_siblings(state, run) if ref == state.ref or is_rival(tree.edge(ref))]
        tree = await _imagine_all(state, run, rivals, prepaid=state.ref)
    elif state.edge.imagined is None:
        tree = await _imagine_all(state, run, rivals, prepaid=state.ref)
    rivals = [ref for ref in rivals if tree.edge(ref).imagined is not None]
    update: Update = {"cursor": (best := _best(tree, rivals))}
    for ref in rivals:
        if ref != best and (tree.edge(ref).imagined or 0) < run.settings.tau:
            tree = tree.with_edge(ref, closed=True, failed=True)
            update |= _ruled_out(state.updated(update), run, tree.edge(ref), Hold())
    update["tree"] = tree
    chosen = state.updated(update)
    if best != state.ref:
        write = await Performer(chosen, run).describe(Hold())
    return update | await _pass_or_reject(chosen, run, write)


async def _choose_among_all(state: State, run: Run) -> Update:
    """WebDreamer in full: refines the candidates, imagines each, and hands the best to `simulate`."""
    tree, refs = state.tree, _open_siblings(state, run)
    if len(refs) > 1 and all(tree.edge(ref).imagined is None for ref in refs):
        kept = await run.policy.refine(state, [tree.edge(ref).action for ref in refs])
        for index, ref in enumerate(refs):
            tree = tree.with_edge(ref, closed=bool(kept) and index not in kept)
    state = state.updated({"tree": tree})
    if not (refs := [ref for ref in refs if not tree.edge(ref).closed]):
        return scored(state, run, 0, why_closed(state.edge.action, state.closed, run))
    tree = await _imagine_all(state, run, refs)
    best = _best(tree, [ref for ref in refs if tree.edge(ref).imagined is not None])
    run.record.detail(at=best, action=str(tree.edge(best).action), imagined=tree.edge(best).imagined)
    return state.with_simulation(chosen=True) | {"tree": tree, "cursor": best}


def _open_siblings(state: State, run: Run) -> list[Ref]:
    return [
        Ref(state.ref.node, index)
        for index, edge in enumerate(state.node.edges)
        if edge.untried and not edge.action.problem and not why_closed(edge.action, state.closed, run)
    ]


def _flagged(edge: Edge, run: Run) -> Write:
    write = as_write(edge.action, run.browser)
    write.may_repeat, write.leaves_for = edge.may_repeat, edge.action.leaves_for
    write.sent_before = len(repeated(write, run.journal.writes))
    return write


async def _imagine_all(state: State, run: Run, refs: list[Ref], prepaid: Ref | None = None) -> Tree:
    """Returns the tree with as many of the edges imagined as the subgoal's budget allows, the likeliest first."""
    tree = state.tree
    fresh = [ref for ref in refs if tree.edge(ref).imagined is None]
    fresh.sort(key=lambda ref: (ref != prepaid, -tree.edge(ref).prior))
    free = 1 if prepaid in fresh else 0
    fresh = fresh[: run.settings.max_simulations - tree.simulations + free]
    edges = [tree.edge(ref) for ref in fresh]
    dreams = await run.policy.imagine(state, [(edge.action, _flagged(edge, run)) for edge in edges], False)
    rivals = []
    for ref, edge, dreamt in zip(fresh, edges, dreams, strict=True):
        tree = tree.with_edge(ref, imagined=dreamt.score, prediction=dreamt.prediction, reason=dreamt.reason)
        rivals.append({"action": str(edge.action), "imagined": dreamt.score, "prediction": dreamt.prediction})
    run.record.detail(rivals=rivals)
    return tree.with_simulations(len(fresh) - free)


def _best(tree: Tree, refs: list[Ref]) -> Ref:
    return max(refs, key=lambda ref: (tree.edge(ref).imagined or 0, tree.edge(ref).prior))


async def _pass_or_reject(state: State, run: Run, write: Write) -> Update:
    edge, score = state.edge, state.edge.imagined or 0
    run.record.detail(at=state.ref, action=str(edge.action), prediction=edge.prediction, imagined=score)
    if score >= run.settings.tau:
        if choices := await fitting_records(state, run, write):
            return await _left_to_the_user(state, run, write, choices)
        return _passed(state, run, await with_offers(state, run, write))
    for request in [] if write.needed else write.requests:
        run.journal.suggest(request, "read", "it was taken for a write, and its dream rejected it")
    run.record.detail(decided=write.becomes("dropped"), said=edge.reason)
    update = _ruled_out(state, run, edge, write) | _passed(state, run, write.becomes("dropped"))
    return update | await abandoned(state, run, f"Not sent, since its predicted outcome is wrong: {edge.reason}", score)


async def _left_to_the_user(state: State, run: Run, write: Write, choices: list[Choice]) -> Update:
    """Returns the end of a simulation whose write is not sent. Its move may come again once it has been chosen."""
    run.record.detail(decided=write.becomes("dropped", why=SEVERAL_FIT))
    state = state.updated(state.with_edge(may_return=True))
    update = _passed(state, run, write.becomes("dropped")) | which_one(WHICH, choices, run)
    return update | await abandoned(state, run, f"Not sent yet: {SEVERAL_FIT}")


def _ruled_out(state: State, run: Run, edge: Edge, hold: Hold) -> Update:
    """Returns the blocklist with a rejected write on it. A plain link comes off it again on another page.

    The dream of an `each` also judges its other rows and steps, so it rules out that move and not its first write.
    """
    if edge.action.row:
        return state.with_closed([blocklist.penalty_key(edge.proposed, state.node.place.fingerprint)], edge.reason)
    keys = blocklist.dream_keys(edge.action, run.browser.acted_on, hold)
    last = next(reversed(edge.action.first(hold.steps_done).steps), None)
    is_link = last is not None and (last.op == "goto" or bool(last.element and last.element.href))
    is_plain = not (hold.dialog or hold.sent_before) and all(each.method == "GET" for each in hold.requests)
    links = [*state.closed_links, *keys] if is_link and is_plain else state.closed_links
    return state.with_closed(keys, edge.reason) | {"closed_links": links}
