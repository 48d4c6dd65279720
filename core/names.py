"""The names of columns and keys, as people spell them."""

import re
from collections.abc import Iterable, Mapping
from typing import Any

from .errors import UsageError


def spelling(name: str) -> str:
    """Returns the name without case and separators, so that `Read only?`, `readOnly` and `read_only` are equal."""
    return re.sub(r"[\W_]+", "", name.casefold())


def respelt(fields: Mapping[str, Any], known: Iterable[str]) -> dict[str, Any]:
    """Returns the fields, each under the known name that it is a spelling of. Others keep their own."""
    proper, found = {spelling(name): name for name in known}, {}
    for name, value in fields.items():
        if (key := proper.get(spelling(name), name)) in found and found[key] != value:
            raise UsageError(f"it gives {key} twice")
        found[key] = value
    return found
