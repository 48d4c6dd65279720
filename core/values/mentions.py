"""Where a text mentions a value: never inside a word or a number, and in any spelling of a number or date."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Mapping
from typing import NamedTuple

from ..text import words
from .amounts import SPACES
from .dates import SHAPES, TIME
from .formats import PHONE, readings, respell

Span = tuple[int, int]
UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\u9fff\uf900-\ufaff]")
LONGEST_SHORT = 3  # digits of a number that may well occur by chance
_FILLERS = ("to", "of", "is", "as")

_DATE = re.sub(r"\(\?P<\w+>", "(?:", "|".join(shape.pattern for shape in SHAPES.values()))
_FIGURE = re.compile(
    rf"(?<!\d)(?:{TIME}|(?P<grouped>\d{{1,3}}(?:[{SPACES}]\d{{3}})+(?:[.,]\d+)?(?![ -]\d))|{PHONE})(?!\d)"
    r"|(?P<number>(?:(?<![\w)-])-)?\d+(?:[.,]\d+)*)",
    re.IGNORECASE,
)
_CANDIDATE = re.compile(rf"(?<!\d)(?:{_DATE})|{_FIGURE.pattern}", re.IGNORECASE)
_LETTER = rf"(?:(?!{UNSPACED.pattern})\w)"
_COMPOUND = re.compile(rf"{_LETTER}+(?:(?:[-@./:+&]|['\u2019](?!s\b)){_LETTER}+)*")


class Mention(NamedTuple):
    start: int
    end: int
    whole: Span  # the date, address or code that it is a part of, or else itself

    @property
    def span(self) -> Span:
        return self.start, self.end

    @property
    def is_part(self) -> bool:
        return self.whole != self.span


def mentions(text: str, value: str) -> list[Mention]:
    """Returns each place where the text has the value, in order."""
    pattern, meant = r"\s+".join(map(re.escape, value.split())), {*readings(value).values()}
    spelt = [each.span() for each in re.finditer(pattern, text, re.IGNORECASE)] if pattern else []
    if not spelt and not meant:
        return []
    found = list(_literals(text))
    numbers = [each.span() for each in found if _is_number(each)]
    spans = {span for span in spelt if all(_is_edge(text, edge, numbers) for edge in span)}
    spans |= {each.span() for each in found if meant and meant & {*readings(each[0]).values()}}
    units = [each.span() for each in (*found, *_COMPOUND.finditer(text))] if spans else []
    return [Mention(*span, _widened(span, units)) for span in sorted(spans)]


def free_mentions(text: str, value: str) -> list[Mention]:
    """Returns the mentions that are not inside a date, address or code. A long number counts anywhere but in a date."""
    found = mentions(text, value)
    if not found or not readings(value) or is_short(value):
        return [each for each in found if not each.is_part]
    dates = [each.span() for each in _literals(text) if not _is_number(each)]
    return [each for each in found if not any(within(each.span, date) for date in dates)]


def values_in(text: str, values: Iterable[str]) -> dict[Span, str]:
    """Returns the value that stands at each place of the text. Of two that overlap, the longer counts."""
    found: dict[Span, str] = {}
    for value in sorted(values, key=len, reverse=True):
        for each in free_mentions(text, value):
            if not any(overlap(each.span, taken) for taken in found):
                found[each.span] = value
    return found


def literals(text: str) -> list[str]:
    """Returns the text's numbers, dates, times and phone numbers."""
    return [each[0] for each in _literals(text)]


def is_short(value: str) -> bool:
    return "." in readings(value) and sum(each.isdecimal() for each in value) <= LONGEST_SHORT


def within(inner: Span, outer: Span) -> bool:
    return inner != outer and outer[0] <= inner[0] and inner[1] <= outer[1]


def overlap(one: Span, other: Span) -> bool:
    return one[0] < other[1] and other[0] < one[1]


def spliced(text: str, pieces: Iterable[tuple[Span, str]]) -> str:
    for (start, end), new in sorted(pieces, reverse=True):
        text = text[:start] + new + text[end:]
    return text


def substitute(text: str, changes: Mapping[str, str]) -> str:
    """Returns the text with all changes made at once, to whole values only: 1=2 leaves 17 and 1.50 alone."""
    pieces = []
    for (start, end), old in values_in(text, changes).items():
        spelt = respell(old, text[start:end], changes[old]) if readings(old) else None
        pieces.append(((start, end), spelt or changes[old]))
    return spliced(text, pieces)


def is_labelled(text: str, span: Span, label: str, after: bool = False) -> bool:
    """Returns whether the word before the span, or else the one after it, is in the label, as in "titled Draft"."""
    before = [word for word in words(text[: span[0]]).split() if word not in _FILLERS]
    beside = words(text[span[1] :]).split()[:1] if after else before[-1:]
    return any(akin(word, each) for word in beside for each in words(label).split())


def akin(one: str, other: str) -> bool:
    """Returns whether two words are equal but for a short ending."""
    short, long = sorted((one, other), key=len)
    return one == other or (len(short) >= max(3, len(long) - 2) and short.isalpha() and long.startswith(short))


def _literals(text: str) -> Iterator[re.Match[str]]:
    """Yields the figures and dates. A word beside a number is a date only if it names a month."""
    at = 0
    while candidate := _CANDIDATE.search(text, at):
        shaped = (shape.match(text, candidate.start()) for shape in SHAPES.values())
        whole = (each for each in shaped if each and not text[each.end() : each.end() + 1].isdecimal())
        dates = (each for each in whole if each["m"].isdecimal() or readings(each[0]))
        if found := next(dates, None) or _FIGURE.match(text, candidate.start()):
            yield found
        at = found.end() if found else candidate.start() + 1


def _is_number(literal: re.Match[str]) -> bool:
    return literal.lastgroup in ("number", "grouped")


def _is_edge(text: str, at: int, numbers: list[Span]) -> bool:
    if any(start < at < end for start, end in numbers):
        return False
    if not 0 < at < len(text):
        return True
    pair = text[at - 1 : at + 1]
    joined = all(unicodedata.category(each)[0] in "LMN" for each in pair) and not UNSPACED.search(pair)
    return not joined or pair[0].isdecimal() != pair[1].isdecimal()


def _widened(span: Span, units: list[Span]) -> Span:
    touched = [span, *(unit for unit in units if overlap(span, unit))]
    return min(start for start, _ in touched), max(end for _, end in touched)
