"""Spans for what the browser does, in the trace of the node that asked for it."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from langsmith import get_current_run_tree, trace


@contextmanager
def browser_span(name: str, **inputs: Any) -> Iterator[dict[str, Any]]:
    """Yields the span's outputs, to be filled in. With tracing off it does nothing."""
    outputs: dict[str, Any] = {}
    if (parent := get_current_run_tree()) is None:
        yield outputs
        return
    with trace(f"browser.{name}", "tool", inputs=inputs, parent=parent, client=parent.client) as span:
        try:
            yield outputs
        except BaseException as error:  # noqa: BLE001 - raised below, since its own text may hold a secret
            span.end(error=type(error).__name__)
            failure = error
        else:
            span.end(outputs=outputs)
            return
    raise failure
