"""Puts text from pages into Markdown so that it stays text. A chat window would load an image that it named."""

import re
from collections.abc import Iterable

from .text import one_line

_MARKUP = re.compile(r"[\\`*\[<~]|(?<![^\W_])_|_(?![^\W_])|&(?=#?\w+;)")


def plain(text: str) -> str:
    """Returns the text on one line, for the middle of a paragraph."""
    return _MARKUP.sub(r"\\\g<0>", one_line(text))


def code(text: str) -> str:
    """Returns the text as a code span, in which paths and addresses need no escapes."""
    text = one_line(text)
    ticks = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    padding = " " if "`" in text else ""
    return f"{ticks}{padding}{text}{padding}{ticks}" if text else ""


def quotation(text: str) -> str:
    """Returns the text as a block quote, so that none of its lines can pass for one of ours."""
    return "  \n".join(f"> {plain(line)}".rstrip() for line in text.strip().splitlines())


def code_block(lines: Iterable[str]) -> str:
    """Returns the lines as an indented block, which no text can close and which also reads well unrendered."""
    return "\n".join(f"    {line[: len(line) - len(line.lstrip(' '))]}{one_line(line)}" for line in lines)
