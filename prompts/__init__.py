"""A template for each role. Its `system` block is the same for a whole run, so that providers can cache it."""

import json
from functools import cache, partial
from importlib.resources import files
from typing import Any

from jinja2 import DictLoader, Environment, StrictUndefined

from ..core.text import as_data


class Fenced(str):
    """Text that is already safe, such as a rendered page. Every other value is printed as one line of data."""


def _printed(value: object) -> str:
    return value if isinstance(value, Fenced) else as_data(str(value))


_SOURCES = {each.name: each.read_text("utf-8") for each in files(__name__).iterdir() if each.name.endswith(".jinja")}


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=DictLoader(_SOURCES),
        undefined=StrictUndefined,
        finalize=_printed,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.filters["json"] = partial(json.dumps, ensure_ascii=False)
    return environment


def render(name: str, **values: Any) -> tuple[str, str]:
    """Returns the system text and the user text."""
    template = _environment().get_template(f"{name}.jinja")
    system, user = ("".join(template.blocks[part](template.new_context(values))).strip() for part in ("system", "user"))
    return system, user
