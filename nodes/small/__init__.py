"""How an embedded model answers the nodes: by scoring a few choices after a short prompt, in place of writing JSON."""

from collections.abc import Awaitable, Callable
from typing import Any

# By the template that each stands in for. Any other question is put to the model as it is to a large one.
ANSWERS: dict[str, Callable[..., Awaitable[Any]]] = {}
