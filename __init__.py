"""A web agent that searches before it acts, gates every write and says how sure it is."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from .api import abatch, areplay, aresume, arun, batch, replay, resume, run
    from .batches.results import BatchResult
    from .core.config.settings import Settings
    from .core.errors import UsageError
    from .core.results.result import Result
    from .graph.chat.wiring import build_chat_graph
    from .graph.owner import build_graph
    from .graph.tool import as_tool
    from .tools.guard import guard
    from .tools.own_ops import op

__all__ = [
    "BatchResult",
    "Result",
    "Settings",
    "UsageError",
    "abatch",
    "areplay",
    "aresume",
    "arun",
    "as_tool",
    "batch",
    "build_chat_graph",
    "build_graph",
    "guard",
    "op",
    "replay",
    "resume",
    "run",
]

_HOMES = {
    "BatchResult": ".batches.results",
    "Result": ".core.results.result",
    "Settings": ".core.config.settings",
    "UsageError": ".core.errors",
    "as_tool": ".graph.tool",
    "build_chat_graph": ".graph.chat.wiring",
    "build_graph": ".graph.owner",
    "guard": ".tools.guard",
    "op": ".tools.own_ops",
}


def __getattr__(name: str) -> Any:
    """Names load at first use, since LangGraph takes seconds to import and `--help` must not."""
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(_HOMES.get(name, ".api"), __name__), name)
