"""The graph that others embed and that Studio shows. Its owner node opens the browser and always closes it."""

import asyncio
import shutil
from pathlib import Path
from typing import Any, NotRequired

from langchain_core.language_models import BaseChatModel
from langgraph.graph import END, START, StateGraph
from langgraph.graph.state import CompiledStateGraph
from langgraph.runtime import Runtime
from langgraph.types import Checkpointer
from typing_extensions import TypedDict

from ..core.errors import Outage, UsageError
from ..core.options import Options
from ..core.settings import Settings, make_settings
from ..nodes.interrupts import has_checkpointer
from ..tools.run_folder import RunFolder
from .agent import AGENT, RECURSION_LIMIT
from .opening import new_folder, open_books, open_run


class Input(TypedDict):
    """A task in words, and the page to start from. A follow-up on the same thread may leave the URL out."""

    task: str
    url: NotRequired[str]


class Output(TypedDict):
    result: dict[str, Any]


class Thread(Input, Output):
    run_dir: str
    carried: dict[str, Any]  # what a follow-up starts from: the last place and the notes


def build_graph(
    settings: Settings | None = None, *, model: BaseChatModel | None = None, checkpointer: Checkpointer = None
) -> CompiledStateGraph[Thread, Options, Input, Output]:
    """Takes `{"task", "url"}` and gives `{"result"}`. `model` may be any LangChain chat model."""

    async def prepare(state: Thread, runtime: Runtime[Options]) -> dict[str, Any]:
        return await asyncio.to_thread(_prepare, state, _settings(settings, runtime.context), model, has_checkpointer())

    async def browse(state: Thread) -> dict[str, Any]:
        folder = await asyncio.to_thread(RunFolder, Path(state["run_dir"]))
        # A resume brings no context, so the settings come from the run's folder.
        stored = await asyncio.to_thread(make_settings, settings, **folder.order.settings)
        start = {"task": folder.order.task, "url": folder.order.url} | state["carried"]
        async with open_books(folder, stored, model) as books:
            try:
                async with open_run(books, can_interrupt=has_checkpointer()) as run:
                    final = await AGENT.ainvoke(start, {"recursion_limit": RECURSION_LIMIT}, context=run)
            except Outage as outage:
                result = await books.stopped(outage, resumable=False)
                return {"result": result.model_dump(mode="json"), "url": ""}
        return {"result": final["result"], "url": "", "carried": _carried(final)}

    graph = StateGraph(Thread, context_schema=Options, input_schema=Input, output_schema=Output)
    graph.add_node(prepare)
    graph.add_node(browse)
    graph.add_edge(START, "prepare")
    graph.add_edge("prepare", "browse")
    graph.add_edge("browse", END)
    return graph.compile(checkpointer, name="webuncertainty")


def _settings(settings: Settings | None, context: object) -> Settings:
    """Embedded, a graph is handed its parent's context, which is none of our business."""
    given = {name: getattr(context, name) for name in context.model_fields_set} if isinstance(context, Options) else {}
    return make_settings(settings, **given)


def _prepare(state: Thread, settings: Settings, model: BaseChatModel | None, can_interrupt: bool) -> dict[str, Any]:
    if settings.writes == "ask" and not can_interrupt:
        raise UsageError('writes="ask" needs a checkpointer, on this graph or on its parent')
    if settings.out and (settings.out / "run.json").exists():
        settings = settings.model_copy(update={"out": None, "runs_dir": settings.out})
    earlier = RunFolder(Path(state["run_dir"])) if state.get("run_dir") else None
    carried, url = state.get("carried", {}), state.get("url")
    if url:
        carried = carried | {"place": None}
    # Secrets stay bound to the URL that the user gave, wherever the last task ended.
    folder = new_folder(state.get("task"), url or (earlier and earlier.order.url), settings, model)
    if earlier and (earlier.path / "session.json").exists():
        shutil.copy(earlier.path / "session.json", folder.path)
    return {"run_dir": str(folder.path), "carried": carried}


def _carried(final: dict[str, Any]) -> dict[str, Any]:
    result = final["result"]
    note = f"An earlier task, which is over ({result['status']}): {final['task']} Answer: {result['answer'] or 'none'}"
    return {"place": final.get("place"), "notes": [*final.get("notes", []), note]}
