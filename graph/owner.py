"""The graph that others embed and that Studio shows. Its owner node opens the browser, and keeps it for an answer."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Any, NotRequired

from langchain_core.language_models import BaseChatModel
from langgraph.errors import GraphInterrupt
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import get_runtime
from langgraph.types import Checkpointer
from pydantic import GetPydanticSchema
from typing_extensions import TypedDict

from ..core.config.bounds import Context, within_bounds
from ..core.config.result_schema import Shape, json_schema_of, model_of
from ..core.config.settings import Settings, make_settings
from ..core.errors import Outage, UsageError
from ..core.results.recap import recap
from ..core.results.result import Result
from ..core.writes.approval_text import why_waiting
from ..nodes.context import Run
from ..tools import follow_ups
from ..tools.langgraph_internals import current_checkpointer
from ..tools.own_ops import OwnOp, checked_ops
from ..tools.run_folder import RunFolder
from ..tools.run_writes import inherit
from .agent import AGENT, RECURSION_LIMIT
from .callers import carried_in_state, claim, folder_in_state, guarding_keys, settings_for
from .forks import writes_left_behind
from .new_run import new_folder
from .opening import RunResources, open_resources, open_run
from .threads import AsyncNode


class Input(TypedDict):
    """A task in words, and the page to start from. A follow-up on the same thread may leave the URL out."""

    task: str
    url: NotRequired[str]


class Output(TypedDict):
    result: Annotated[dict[str, Any], GetPydanticSchema(lambda _, schema_of: schema_of(Result))]  # as plain JSON


class Thread(Input, Output):
    run_dir: str
    carried: dict[str, Any]  # what a follow-up starts from: the last place and the notes


@dataclass
class Owner:
    settings: Settings | None
    model: BaseChatModel | None
    schema: Shape | None
    ops: Sequence[OwnOp]
    stays: bool = False  # The browser is kept for the next task too.

    async def prepare(self, state: Thread, attended: bool = False, must_ask: bool = False) -> dict[str, Any]:
        """Makes the run's folder. `attended` asks also beside a permit, and `must_ask` in place of `auto`."""
        can_interrupt = current_checkpointer() is not None
        own = await asyncio.to_thread(make_settings, self.settings)
        settings = await asyncio.to_thread(_settings, own, get_runtime().context, self.schema)
        if settings.dry_run and not settings.writes:  # No answer of the graph's caller may let a request out.
            settings = settings.model_copy(update={"writes": "deny"})
        elif can_interrupt and ((attended and not settings.writes) or (must_ask and settings.writes == "auto")):
            settings = settings.model_copy(update={"writes": "ask"})
        folder, carried = await asyncio.to_thread(_prepare, state, own, settings, self.model, can_interrupt)
        await asyncio.to_thread(inherit, folder, await writes_left_behind(folder, settings.runs_dir))
        return {"run_dir": str(folder.path), "carried": carried}

    async def browse(self, state: Thread) -> dict[str, Any]:
        can_interrupt = current_checkpointer() is not None
        folder, stored = await asyncio.to_thread(_reopen, state, self.settings)
        start = {"task": folder.spec.task, "url": folder.spec.url} | carried_in_state(state["carried"], stored)
        async with open_resources(folder, stored, self.model, state.get("url") or "") as resources:
            try:
                with resources.on_disk(resumable=False):
                    async with open_run(resources, None, can_interrupt, self.ops, model_of(self.schema)) as run:
                        run.journal.may_fork = can_interrupt
                        if not (start["place"] or resources.meter.usage.calls):
                            run.browser.place = None  # A browser that has stayed is on the last task's page.
                        final = await _until_asked(start, run, resources)
                        await asyncio.to_thread(follow_ups.leave, folder, final)
                        if self.stays:
                            await resources.keep(run)
            except GraphInterrupt as interrupt:
                # As an interrupt, a dry run's write could be approved by the graph's caller.
                if not (pending := interrupt.args[0][0].value).get("dry_run"):
                    raise
                result = await resources.stopped(why_waiting(pending), pending)
                return {"result": result.model_dump(mode="json"), "url": ""}
            except Outage as outage:
                result = await resources.stopped(outage, resumable=False)
                sent = recap(folder.spec.task, None, resources.journal.writes) if resources.journal.writes else []
                carried = state["carried"] | {"notes": [*start["notes"], *sent]}
                return {"result": result.model_dump(mode="json"), "url": "", "carried": carried}
        carried = await asyncio.to_thread(follow_ups.carried_from, folder, Result.model_validate(final["result"]))
        return {"result": final["result"], "url": "", "carried": carried}


def build_graph(
    settings: Settings | None = None,
    *,
    model: BaseChatModel | None = None,
    checkpointer: Checkpointer = None,
    schema: Shape | None = None,
    ops: Sequence[OwnOp] = (),
) -> CompiledStateGraph[Thread, Context, Input, Output]:
    """Returns a graph from `{"task", "url"}` to `{"result"}`, in plain JSON. `model` is any LangChain chat model."""
    owner = Owner(settings, model, schema, checked_ops(ops))
    graph = StateGraph(Thread, context_schema=Context, input_schema=Input, output_schema=Output)
    graph.add_node("prepare", AsyncNode(owner.prepare))
    graph.add_node("browse", AsyncNode(owner.browse, AGENT))
    graph.add_edge(START, "prepare")
    graph.add_edge("prepare", "browse")
    graph.add_edge("browse", END)
    return graph.compile(checkpointer, name="webuncertainty")


async def _until_asked(start: dict[str, Any], run: Run, resources: RunResources) -> dict[str, Any]:
    """Returns the agent's last state. If it interrupts, its browser is kept for the answer."""
    try:
        return await AGENT.ainvoke(start, {"recursion_limit": RECURSION_LIMIT}, context=run)
    except GraphInterrupt as interrupt:
        await resources.keep(run)
        interrupt.args[0][0].value.update(await resources.kept_until())
        raise


def _settings(own: Settings, context: object, schema: Shape | None) -> Settings:
    settings = settings_for(own, context)
    return settings if schema is None else settings.model_copy(update={"result_schema": json_schema_of(schema)})


def _reopen(state: Thread, settings: Settings | None) -> tuple[RunFolder, Settings]:
    """Returns the run's folder and its stored settings, within the owner's bounds. A resume brings no context."""
    own = make_settings(settings)
    folder = folder_in_state(own, state["run_dir"])
    return folder, guarding_keys(own, within_bounds(own, folder.spec.settings))


def _prepare(
    state: Thread, own: Settings, settings: Settings, model: BaseChatModel | None, can_interrupt: bool
) -> tuple[RunFolder, dict[str, Any]]:
    if settings.writes == "ask" and not can_interrupt:
        raise UsageError('writes="ask" needs a checkpointer, on this graph or on its parent')
    if settings.out and (settings.out / "run.json").exists():
        settings = settings.model_copy(update={"out": None, "runs_dir": settings.out})
    earlier = folder_in_state(own, state["run_dir"]) if state.get("run_dir") else None
    carried, url = state.get("carried", {}), state.get("url")
    if url:
        carried = carried | {"place": None}
    # Secrets stay bound to the URL that the user gave, wherever the last task ended.
    folder = new_folder(state.get("task"), url or (earlier and earlier.spec.url), settings, model)
    claim(folder)
    if earlier:
        follow_ups.take_over(earlier, folder)
    return folder, carried
