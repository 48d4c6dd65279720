"""Text from pages: making it safe to quote, sizing it, and telling what in it is only a clock or a token."""

import hashlib
import json
import re
import unicodedata
from itertools import islice

_INVISIBLE = re.compile(
    "[\x00-\x08\x0e-\x1f\x7f-\x9f\u200b\u202a-\u202e\u2060-\u2069\ufeff\ud800-\udfff\U000e0000-\U000e007f]"
)
_ELEMENT_ID = re.compile(r"\[(\s*\d+\s*)\]")
_FENCE = re.compile(r"<(?=\s*/?\s*page)", re.IGNORECASE)
_TOKEN = re.compile(r"[A-Za-z]{1,7}|\d{1,2}|[^\w\s]{1,2}|\n|\S")

_UNIT = r"(?:sec(?:ond)?|min(?:ute)?|hour|hr|day|week|month|year|[smhd])s?"
_PASSING = re.compile(
    rf"\b(?:\d+|an?|a few|less than an?)\s?{_UNIT}(?:,? \d+\s?{_UNIT})? ago\b|\b(?:just|right) now\b"
    r"|\b\d+(?:\.\d+)?\s?(?:ms|µs)\b|(?<=\bin )\d+\.\d+\s?s(?:ec(?:ond)?s?)?\b",
    re.IGNORECASE,
)
_CLOCK = re.compile(r"(?<![\d:])\d{1,2}:\d\d(?::\d\d(?:\.\d+)?)?(?:\s?[AP]M)?|\b1\d{9}(?:\d{3}|\.\d+)?\b", re.I)
_RANDOM = re.compile(r"\b(?=[\w-]*\d)(?=[\w-]*[a-zA-Z])(?:[a-zA-Z\d]{20,}|[\da-fA-F]{16,}|[\da-fA-F-]{36})\b")
TOKEN_NAME = re.compile(
    r"csrf|xsrf|nonce|(?:token|timestamp|signature)(?![a-z])|idempotency|viewstate|eventvalidation"
    r"|(?:request|msg|trace|mutation)[_-]?id|form_?key|^(?:_|ts|sid|jsessionid|phpsessid)$",
    re.IGNORECASE,
)
# Scripts that put no space between words count by the character.
_UNSPACED = "\u0e00-\u0e7f\u2e80-\u9fff\uf900-\ufaff"
_WORD = re.compile(rf"[{_UNSPACED}]|(?:(?<!\w)-(?=\d))?(?:[^\W{_UNSPACED}]|(?<=\d)[.,](?=\d))+|[^\x00-\u25ff]")


def one_line(text: str) -> str:
    return " ".join(_INVISIBLE.sub("", text).split())


def shorten(text: str, limit: int) -> str:
    return text if len(text) <= limit else text[: limit - 1].rstrip() + "…"


def as_data(text: str) -> str:
    """Returns one line that can neither pass for an element nor open or close the page's fence."""
    return _FENCE.sub("&lt;", _ELEMENT_ID.sub(r"\\[\1\\]", one_line(text)))


def quoted(text: str, limit: int = 200) -> str:
    # Only a backslash that could be read as escaping a quote is doubled, so that paths and code stay legible.
    escaped = re.sub(r'(\\+)(?="|$)', r"\1\1", as_data(shorten(text, limit)))
    return '"' + escaped.replace('"', '\\"') + '"'


def estimate_tokens(text: str) -> int:
    """Returns a count that needs no tokenizer, and errs high for scripts other than Latin."""
    return len(_TOKEN.findall(text))


def fit(text: str, tokens: int) -> str:
    """Returns the text, cut to about that many tokens."""
    end = next(islice(_TOKEN.finditer(text), tokens, None), None) if len(text) > tokens else None
    return text if end is None else text[: end.start()].rstrip() + "…"


def pieces(text: str, tokens: int) -> list[str]:
    """Returns the text in parts of at most that many tokens, cut between words where there are any."""
    parts, start = [], 0
    while len(text) - start > tokens and (end := next(islice(_TOKEN.finditer(text, start), tokens, None), None)):
        space = text.rfind(" ", (start + end.start()) // 2, end.start() + 1)
        cut = space if space > start else end.start()
        parts.append(text[start:cut].strip())
        start = cut
    return [*parts, text[start:].strip()]


def clocks_and_tokens(text: str) -> list[str]:
    """Returns what `without_clocks_and_tokens` drops, apart from ages."""
    text = without_ages(text)
    return _CLOCK.findall(text) + _RANDOM.findall(text)


def could_have_ticked(then: str, now: str, seconds: float) -> bool:
    """Returns whether a clock or a countdown that showed `then` may show `now` that much later."""
    if not (_CLOCK.fullmatch(then) and _CLOCK.fullmatch(now)):
        return False
    readings = [[int(part) for part in re.findall(r"(?<![.\d])\d{1,10}", text)] for text in (then, now)]
    first, second = (sum(part * 60**place for place, part in enumerate(reversed(parts))) for parts in readings)
    moved = abs(second - first)
    return abs(moved - seconds) <= 2 or (len(readings[0]) == 2 and moved <= seconds / 60 + 1)


def without_ages(text: str) -> str:
    """Drops what changes as time passes, such as "3 minutes ago" and render times."""
    return _PASSING.sub("~", text)


def without_clocks_and_tokens(text: str) -> str:
    return _RANDOM.sub("~", _CLOCK.sub("~", without_ages(text)))


def digest(*parts: object) -> str:
    return hashlib.sha256(json.dumps(parts, sort_keys=True).encode()).hexdigest()[:16]


def words(text: str) -> str:
    """Returns the text without its case, spacing and punctuation. 1.50 stays apart from 150, and -5 from 5."""
    return " ".join(_WORD.findall(unicodedata.normalize("NFKC", text).casefold()))
