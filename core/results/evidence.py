"""Checks the model's claims against what was really seen, sent and downloaded."""

import re
from bisect import bisect_left
from collections.abc import Collection, Iterable, Sequence
from dataclasses import replace
from typing import Self
from urllib.parse import parse_qsl

from pydantic import BaseModel

from ..pages.observation import LONGEST_VALUE, Line
from ..text import as_data, one_line, quoted, words
from ..writes.record import Write
from .result import Check, Ending

CONTRADICTED = 0.2  # the most that is claimed when the record lacks a write or a download
SOME_UNSEEN, ALL_UNSEEN = 0.7, 0.4  # factors on the confidence when quotes are on no page
UNSEEN_TERM = 0.5  # the factor when the answer has a figure or a name that is on no page
_ELLIPSIS = re.compile(r"\[?(?:…|\.{3})\]?")
_STRUCK = re.compile(r"~~(?=[^\s~])(.+?)(?<=\S)~~")


class SeenText(BaseModel):
    """A line of pages.jsonl: what the model was shown of a page or a table."""

    url: str
    text: str
    seconds: float = 0
    readings: list[str] = []  # the same rows without their marks, and as plain text
    content: str | None = None  # the site's own words in it, if it has ours too
    on_screen: list[int] | None = None  # the rows that a screenshot shows, if that is known

    @classmethod
    def of(cls, url: str, text: str, lines: Sequence[Line]) -> Self:
        """Returns the record of a text that shows some of those lines of a page."""
        near = {str(line) for line in lines if not line.away}
        beyond = {str(line) for line in lines} - near
        on_screen = [number for number, row in enumerate(text.split("\n")) if row not in beyond] if lines else None
        return cls(url=url, text=text, readings=readings_of(text, lines), on_screen=on_screen)

    def only(self, rows: Sequence[int]) -> "SeenText":
        texts = (each.split("\n") for each in (self.text, *self.readings))
        text, *readings = ("\n".join(each[row] for row in rows if row < len(each)) for each in texts)
        return SeenText(url=self.url, text=text, readings=readings)


def content_of(shown: str, lines: Sequence[Line], typed: Collection[str]) -> str:
    """Returns the words of the lines that were shown, without our numbers and notes and without what was typed."""
    rows = set(shown.split("\n"))
    cut = tuple(row.removesuffix("…") for row in rows if row.endswith("…") and len(row) > 1)
    parts = [heading for row in shown.split("\n")[1:4] if (heading := _heading(row, typed))]
    for line in lines:
        if (row := str(line)) in rows or row.startswith(cut):
            value = "" if one_line(line.value or "") in typed else line.value
            parts += [line.text, value, *line.options, line.context]
    return "\n".join(filter(None, parts))


def _heading(row: str, typed: Collection[str]) -> str:
    """Returns a row that gives the page's address, title or status, or "". A search puts what was typed in a URL."""
    if row.startswith("URL: "):
        address, _, query = row.partition("?")
        return address if any(value in typed for _, value in parse_qsl(query)) else row
    return row if row.startswith(("Title: ", "HTTP status: ")) else ""


def readings_of(shown: str, lines: Sequence[Line]) -> list[str]:
    """Returns the other ways in which a quote may give a page. A line counts only if all of it was shown."""
    by_row = {str(line): line for line in lines}
    rows = [by_row.get(row, row) for row in shown.split("\n")]
    unmarked = "\n".join(row if isinstance(row, str) else str(replace(row, mark="")) for row in rows)
    plain = "\n".join(row if isinstance(row, str) else _plain(row) for row in rows)
    return [each for each in dict.fromkeys([unmarked, plain]) if each != shown]


def _plain(line: Line) -> str:
    return as_data(line.text) if line.id is None else f"{quoted(line.text)} {quoted(line.value or '', LONGEST_VALUE)}"


def _marked_words(text: str) -> str:
    """Returns `words`, with a mark on each one that is struck, so that it matches only a struck one."""
    pieces = [words(piece).split() for piece in _STRUCK.split(text)]
    return " ".join(f"~{word}" if at % 2 else word for at, piece in enumerate(pieces) for word in piece)


def find_quotes(quotes: Sequence[str], sources: Iterable[SeenText]) -> list[Check]:
    """Returns a check for each quote. It is found if one source holds it, as shown to the model or as plain text.

    A quote may leave struck words out. If it has them, it has to strike them too.
    """
    checks = [Check(claim=quote, kind="quote", found=False) for quote in quotes]
    for source in sources:
        if not (missing := [check for check in checks if not check.found]):
            break
        marked = [f" {_marked_words(text)} " for text in (source.text, *source.readings)]
        readings = {*marked, *(re.sub(r" ~\S+", "", text) for text in marked)}
        for check in missing:
            parts = [part for part in map(_marked_words, _ELLIPSIS.split(check.claim)) if part]
            if any(_in_order(parts, reading) for reading in readings) if parts else check.claim in source.text:
                check.found, check.where = True, source.url
    return checks


def rows_with(quote: str, seen: SeenText) -> range:
    """Returns the first rows of the text that hold the quote, or none."""

    def holds(start: int, end: int) -> bool:
        return find_quotes([quote], [seen.only(range(start, end))])[0].found

    if not holds(0, count := seen.text.count("\n") + 1):
        return range(0)
    end = bisect_left(range(count), True, key=lambda end: holds(0, end))
    return range(max(bisect_left(range(end), True, key=lambda start: not holds(start, end)) - 1, 0), end)


def is_on_screen(quote: str, seen: SeenText) -> bool | None:
    """Returns whether a screenshot of the page shows the quote, or None if that is not known."""
    return None if seen.on_screen is None else find_quotes([quote], [seen.only(seen.on_screen)])[0].found


def sources_of(pages: Sequence[SeenText], writes: Sequence[Write]) -> list[SeenText]:
    """Returns where a quote may come from: the pages that were seen, the latest first, and the replies to writes."""
    replies = (SeenText(url=write.page, text=write.aftermath) for write in writes)
    return [*reversed(pages), *replies]


def _in_order(parts: list[str], text: str) -> bool:
    position = 0
    for part in parts:
        if (position := text.find(f" {part} ", position)) < 0:
            return False
        position += len(part) + 1
    return True


def find_deliveries(delivered: Sequence[str], writes: Sequence[Write], downloads: Sequence[str]) -> list[Check]:
    checks = []
    if "write" in delivered:
        # Signing in may be all that a task asks for, but it changes nothing else.
        sent = [write for write in writes if write.outcome in ("sent", "unknown") and not write.sign_in]
        where = sent[-1].action if sent else ""
        checks.append(Check(claim="The site was changed", kind="write", found=bool(sent), where=where))
    if "download" in delivered:
        where = downloads[-1] if downloads else ""
        checks.append(Check(claim="A file was downloaded", kind="download", found=bool(downloads), where=where))
    return checks


def discounted(ending: Ending, checks: Sequence[Check], needs_quotes: bool) -> Ending:
    """Returns the ending with its checks, and with a lower confidence and a reason for those that were not found.

    Where quotes are not needed, missing ones cost nothing either, or else it would pay to quote nothing.
    """
    factor, doubts = _quote_doubts(checks) if needs_quotes else (1, [])
    confidence, missing = ending.confidence * factor, [check for check in checks if not check.found]
    if terms := [check for check in missing if check.kind in ("figure", "name")]:
        confidence *= UNSEEN_TERM
        doubts.append(f"the answer has {_listed(terms)}, found on no page, in no table and not in the task")
    for check in missing:
        if check.kind in ("write", "download"):
            confidence = min(confidence, CONTRADICTED)
            doubts.append(f"it claims a {check.kind}, and the record has none")
    reason = f"{ending.reason.rstrip('.')}. The confidence was lowered: {'; '.join(doubts)}" if doubts else None
    changes = {"confidence": round(confidence, 9), "reason": reason or ending.reason, "checks": list(checks)}
    return ending.model_copy(update=changes)


def _quote_doubts(checks: Sequence[Check]) -> tuple[float, list[str]]:
    """Returns the factor that the quotes put on the confidence, and why."""
    quotes = [check for check in checks if check.kind == "quote" and words(check.claim)]
    if not quotes:
        return ALL_UNSEEN, ["it quotes no page"]
    if unseen := [check for check in quotes if not check.found]:
        factor = ALL_UNSEEN if len(unseen) == len(quotes) else SOME_UNSEEN
        return factor, [f"no page that was seen holds {_listed(unseen)}"]
    return 1, []


def _listed(checks: Sequence[Check]) -> str:
    return ", ".join(quoted(check.claim, 80) for check in checks[:3])
