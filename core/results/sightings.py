"""Looks for an answer's figures and names in what the site and the user have said."""

import re
import unicodedata
from collections.abc import Iterable, Iterator
from datetime import date, time
from decimal import Decimal
from functools import cache, cached_property

from ..text import words
from ..values.formats import readings
from ..values.mentions import literals
from .result import Check
from .terms import Term, plain, terms_in

_NUMBER = re.compile(r"\d+(?:[.,]\d+)*")
_HASH = re.compile(r"\b(?=[\da-f]*\d[a-f]+\d)[\da-f]{7,}\b")  # would vouch for any small number


def unseen_terms(answer: str, texts: Iterable[str], reports: bool = False) -> list[Check]:
    """Returns a check for each figure or name of the answer that is in none of the texts."""
    if not (terms := terms_in(answer, reports)):
        return []
    corpus = Corpus(texts)
    unseen = (term for term in terms if not corpus.has(term, answer))
    return [Check(claim=text, kind=kind, found=False) for text, kind in dict.fromkeys(term[:2] for term in unseen)]


class Corpus:
    """The distinct lines of many texts. Parsing is slow, so only a line with a term's digits or letters is parsed."""

    def __init__(self, texts: Iterable[str]) -> None:
        self._lines = list(map(plain, dict.fromkeys(line for text in texts for line in text.split("\n"))))
        self._values_in, self._words_in = cache(_values_in), cache(words)

    def has(self, term: Term, answer: str) -> bool:
        if term.kind == "figure":
            return self._has_figure(term.text)
        if self._has_name(term.text):
            return True
        if term.labels and all(self._has_in_lower_case(word, answer) for word in term.text.split()):
            return True
        first, _, rest = term.text.partition(" ")
        if not term.opens:
            return False
        # "The Lamp" has an ordinary first word. "Alice Miller" has not, where the only Miller is "Bob Miller".
        is_ordinary = " " in rest or self._has_in_lower_case(first, answer)
        return self._has_name(rest) if is_ordinary else self._has_alone(re.escape(rest))

    @cached_property
    def _digits(self) -> list[tuple[str, str]]:
        digits = ((re.sub(r"\D+", "", line), line) for line in self._lines)
        return [(_ascii(each), line) for each, line in digits if each]

    @cached_property
    def _folded(self) -> list[tuple[str, str]]:
        return [(unicodedata.normalize("NFKC", line).casefold(), line) for line in self._lines]

    def _has_figure(self, figure: str) -> bool:
        values = _values(figure)
        # A page may leave the year out.
        for value in [*values, *((each.month, each.day) for each in values if isinstance(each, date))]:
            key, wanted = _sure_digits(value), value if value in values else ("yearless", value)
            if any(wanted in self._values_in(line) for digits, line in self._digits if key in digits):
                return True
        return False

    def _holding(self, name: str) -> Iterator[str]:
        """Yields the lines that may hold the name."""
        key = max(words(name).split(), key=len, default="")
        return (line for folded, line in self._folded if key in folded)

    def _has_name(self, name: str) -> bool:
        """Returns whether one line has the name's words in a row, but for initials, or has it as "Miller, Alice"."""
        parts = words(name).split()
        pattern = re.compile(r"(?<!\S)" + r" (?:[a-z] )?".join(map(re.escape, parts)) + r"(?!\S)")
        if any(pattern.search(self._words_in(line)) for line in self._holding(name)):
            return True
        given, _, family = name.rpartition(" ")
        return bool(given) and self._has_alone(rf"{re.escape(family)}[ ,|]+{re.escape(given)}", family)

    def _has_alone(self, pattern: str, name: str = "") -> bool:
        """Returns whether a line has the pattern with no capitalised word just before it."""
        search = re.compile(rf"(?:\b(\w+) )?(?<!\w){pattern}(?!\w)", re.IGNORECASE)
        found = (each for line in self._holding(name or pattern) for each in search.finditer(line))
        return any(not (each[1] or "")[:1].isupper() for each in found)

    def _has_in_lower_case(self, word: str, answer: str) -> bool:
        search = re.compile(rf"(?<!\S){re.escape(word.lower())}(?![\w@-]|\.\w)")
        return any(map(search.search, [answer, *self._holding(word)]))


def _values(figure: str) -> set[object]:
    """Returns what a figure may mean, without its sign, which is as often said in words. `1.2.3` means itself."""
    figure = _ascii(figure.removeprefix("-"))
    return {*readings(figure).values()} or {figure}


def _values_in(line: str) -> set[object]:
    values: set[object] = set()
    for figure in literals(_HASH.sub(" ", line)):
        meant = _values(figure)
        values |= meant | {("yearless", each) for each in meant if isinstance(each, tuple)}
        if days := [each for each in meant if isinstance(each, date)]:
            values |= {part for day in days for part in (Decimal(day.year), (day.month, day.day))}
        elif not any(isinstance(each, time | tuple) for each in meant):
            # "3 250" may be two numbers.
            values |= {value for part in _NUMBER.findall(figure) for value in _values(part)}
    return values


def _sure_digits(value: object) -> str:
    """Returns digits that every spelling of the value has in a row."""
    match value:
        case date(day=number) | (_, number) | time(minute=number):
            return str(number).strip("0")
        case _:
            return re.sub(r"\D", "", f"{value:f}" if isinstance(value, Decimal) else str(value)).strip("0")


def _ascii(text: str) -> str:
    return text if text.isascii() else re.sub(r"\d", lambda digit: str(int(digit[0])), text)
