"""Makes LangGraph nodes and routers of plain functions."""

import inspect
from collections.abc import Awaitable, Callable
from contextlib import nullcontext
from typing import Any

from langgraph.runtime import Runtime
from langsmith import get_current_run_tree

from ..core.errors import OutOfBudget, WebUncertaintyError
from ..core.results.result import Ending
from ..core.state import AttemptState, State
from ..nodes.context import Run
from ..tools import migrations
from .channels import Values, changes, read_state

TRACED = ("u_plan", "mode", "eu", "au", "score", "imagined", "branch", "reward", "input_tokens", "output_tokens")


def step(job: Callable[..., Awaitable[None]], *, may_end: bool = False, timed: bool = True) -> Any:
    """Returns a node that calls `job` with what its parameters name, and returns what it changed in the state.

    A parameter is `state`, one of the state's groups, `run`, or one of the run's attributes.
    With `may_end`, a spent budget becomes the run's ending. Inside the search it is raised, for `mcts` to catch.
    """
    name, wanted = job.__name__, list(inspect.signature(job).parameters)

    async def node(values: Values, runtime: Runtime[Run]) -> Values:
        state, run = read_state(values), runtime.context
        gate = run.browser.driver.gate
        gate.memory.recall(state.task.gate, trust_model=run.model_clears_reads)
        run.journal.adopt(migrations.decisions(values))
        hosts = (spec.partition("@")[2] for spec in run.settings.secret_specs)
        gate.bounds.told = " ".join(
            [state.task.text, gate.bounds.home, *hosts, *(each for _, each in state.task.answers)]
        )
        given = {"state": state, "run": run, **vars(state)}
        try:
            async with run.clock.within_limit() if timed else nullcontext():
                await job(*(given[each] if each in given else getattr(run, each) for each in wanted))
        except WebUncertaintyError as error:
            run.record.detail(stopped=str(error))
            if not (may_end and isinstance(error, OutOfBudget)):
                announce(name, runtime)
                raise
            state = read_state(values)
            end_out_of_budget(state.attempt, error)
        gate.missed.journal_follow_ups()
        announce(name, runtime)
        state.task.gate = gate.memory
        return changes(values, state)

    node.__name__ = name
    return node


def router(choose: Callable[[State], str]) -> Any:
    """Returns a conditional edge. LangGraph reads the nodes that it may lead to from the return type."""

    def route(values: Values) -> str:
        return choose(read_state(values))

    route.__name__, route.__annotations__["return"] = choose.__name__, choose.__annotations__["return"]
    return route


def end_out_of_budget(attempt: AttemptState, error: OutOfBudget) -> None:
    left = f". Still to do: {attempt.remaining}" if attempt.remaining else ""
    attempt.ending = Ending(status="budget", reason=str(error).rstrip(".") + left)


def announce(name: str, runtime: Runtime[Run]) -> None:
    """Gives the node's event to the run folder, to whoever streams the graph, and to the trace."""
    run = runtime.context
    event = run.record.event(name)
    run.record.usage(run.meter.usage)
    runtime.stream_writer(event)
    if span := get_current_run_tree():
        span.add_metadata({key: event[key] for key in TRACED if key in event})
