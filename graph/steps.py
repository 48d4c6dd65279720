"""What the graph does around each node: the time limit, the node's event, and the checkpoint."""

from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from functools import wraps
from typing import Any

from langgraph.runtime import Runtime
from langsmith import get_current_run_tree
from pydantic import TypeAdapter

from ..core.errors import OutOfBudget, WebUncertaintyError
from ..core.results.result import Ending
from ..core.state import State, Update
from ..nodes.context import Run
from ..tools.migrations import StoredState

Node = Callable[[State, Runtime[Run]], Awaitable[Update]]
TRACED = ("u_plan", "mode", "eu", "au", "score", "imagined", "branch", "reward", "input_tokens", "output_tokens")
TRACED += ("verified", "checks", "unasked", "handovers", "choices", "models")
_UPDATE = TypeAdapter(Update)


def step(node: Node, *, timed: bool = True, ends_run: bool = False) -> Any:
    """Returns the node as the graph runs it. If the node raises, nothing is stored.

    A node that is not `timed` also runs once the time limit has been reached.
    With `ends_run`, a spent budget becomes the run's ending. Inside the search it is raised, for `mcts` to catch.
    """

    @wraps(node, assigned=("__name__", "__doc__"))
    async def recorded(state: StoredState, runtime: Runtime[Run]) -> dict[str, Any]:
        run = runtime.context
        _restore(run, state)
        try:
            async with run.clock.within_limit() if timed else nullcontext():
                update = await node(state, runtime)
        except WebUncertaintyError as error:
            run.record.detail(stopped=str(error))
            if not (ends_run and isinstance(error, OutOfBudget)):
                announce(node.__name__, runtime)
                raise
            update = out_of_budget(state, error)
        run.gate.missed.journal_follow_ups()
        announce(node.__name__, runtime)
        return for_checkpoint(state, _learnt(run, state) | update)

    return recorded


def _restore(run: Run, state: StoredState) -> None:
    """Gives the run's live objects what the checkpoint knows, since the run may have been resumed or forked."""
    state.record_decisions(run.journal)
    run.gate.memory.recall(state.gate, trust_model=run.model_clears_reads)
    run.replay.restore(state.replay)
    hosts = (spec.partition("@")[2] for spec in run.settings.secret_specs)
    run.bounds.told = " ".join([state.task, run.bounds.home, *hosts, *(answer for _, answer in state.answers)])


def _learnt(run: Run, state: State) -> Update:
    """Returns what the gate and a replay have learnt during a node."""
    learnt = Update()
    if run.gate.memory.model_dump() != state.gate.model_dump():
        learnt["gate"] = run.gate.memory
    if run.replay.model_dump() != state.replay.model_dump():
        learnt["replay"] = run.replay
    return learnt


def for_checkpoint(state: StoredState, update: Update) -> dict[str, Any]:
    """Returns an update as plain JSON, so that no checkpoint depends on the name of a class."""
    return state.upgrade() | _UPDATE.dump_python(update, mode="json")


def out_of_budget(state: State, error: OutOfBudget) -> Update:
    left = f". Still to do: {state.remaining}" if state.remaining else ""
    return {"ending": Ending(status="budget", reason=str(error).rstrip(".") + left)}


def announce(name: str, runtime: Runtime[Run]) -> None:
    """Gives the node's event to the run folder, to whoever streams the graph, and to the trace."""
    run = runtime.context
    event = run.record.event(name)
    run.record.usage(run.meter.usage)
    runtime.stream_writer(event)
    if span := get_current_run_tree():
        span.add_metadata({key: event[key] for key in TRACED if key in event})
