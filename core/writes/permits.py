"""Permits, `[COUNT] [METHOD] URL_GLOB [BODY_GLOB]`: the writes that a run may send without asking."""

import math
import re
from collections.abc import Sequence

from .. import shell
from .patterns import parse


def parse_permit(text: str) -> tuple[float, str]:
    """Returns the count and the pattern. Raises ValueError with the cause."""
    words, count = text.split(), 1.0
    if words and (words[0].lower() == "any" or re.fullmatch(r"[-+]?\d+(?:[.,]\d+)?x?", words[0])):
        given = words.pop(0).lower()
        if given != "any" and not re.fullmatch(r"[1-9]\d{0,8}", given):
            raise ValueError(f"its count has to be a whole number from 1, or any, and is {given}")
        count = math.inf if given == "any" else int(given)
    if not words:
        raise ValueError("a permit is [COUNT] [METHOD] URL_GLOB [BODY_GLOB], such as '1 POST /comments'")
    parse(pattern := " ".join(words))
    return count, pattern


def as_flags(flag: str, patterns: Sequence[str]) -> str:
    """Returns the patterns as a user pastes them on the command line."""
    return " ".join(f"{flag} {shell.quote(pattern)}" for pattern in dict.fromkeys(patterns))
