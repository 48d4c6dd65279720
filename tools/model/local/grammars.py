"""What a written reply is held to, in llguidance's Lark syntax."""

import json
import re
from collections.abc import Iterable, Sequence
from typing import Any

_LETTER = r"[^\W\u2e80-\U0010ffff]"  # of a script that puts spaces between words
_PIECE = re.compile(rf"{_LETTER}(?:\S*{_LETTER})?|.", re.DOTALL)  # so an address or a date stays whole


def json_grammar(schema: dict[str, Any]) -> str:
    """Returns a grammar for the schema. It allows no free white space, which a small model can fill a reply with."""
    layout = {"whitespace_flexible": False, "item_separator": ", ", "key_separator": ": "}
    return f"start: %json {json.dumps(schema | {'x-guidance': layout})}"


def quote_grammar(passages: Iterable[str], wholes: Sequence[str] = ()) -> str:
    """Returns a grammar for whole words from one passage, or one of the wholes, and a closing quotation mark."""
    breaks = re.compile("|".join(map(re.escape, ['"', *wholes])))
    parts = [part.strip() for passage in passages for part in breaks.split(passage) if part.strip()]
    options = [f"%regex {json.dumps({'substring_chunks': _PIECE.findall(part)})}" for part in dict.fromkeys(parts)]
    options += [json.dumps(whole) for whole in wholes]
    if not options:
        return 'start: "\\""'
    names = " | ".join(f"PART{index}" for index in range(len(options)))
    rules = "".join(f"PART{index}: {option}\n" for index, option in enumerate(options))
    return f'start: QUOTE\nQUOTE: (({names}) & /\\S(.*\\S)?/) "\\""\n{rules}'
