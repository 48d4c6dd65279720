"""What a written reply is held to, in llguidance's Lark syntax."""

import json
import re
from collections.abc import Iterable
from typing import Any

_PIECE = re.compile(r"[A-Za-z\d]+|.", re.DOTALL)


def json_grammar(schema: dict[str, Any]) -> str:
    """Without free white space, which a small model can fill its whole reply with."""
    layout = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
    return f"start: %json {json.dumps(schema | {'x-guidance': layout})}"


def quote_grammar(passages: Iterable[str], wholes: Iterable[str] = ()) -> str:
    """A run of whole words from one of the passages, or one of the wholes, and then a closing quotation mark."""
    parts = [part.strip() for passage in passages for part in passage.split('"') if part.strip()]
    options = [f"%regex {json.dumps({'substring_chunks': _PIECE.findall(part)})}" for part in dict.fromkeys(parts)]
    options += [json.dumps(whole) for whole in wholes]
    if not options:
        return 'start: "\\""'
    names = " | ".join(f"PART{index}" for index in range(len(options)))
    rules = "".join(f"PART{index}: {option}\n" for index, option in enumerate(options))
    return f'start: QUOTE\nQUOTE: (({names}) & /\\S(.*\\S)?/) "\\""\n{rules}'
