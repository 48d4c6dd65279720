"""Takes a run's values out of the texts that a route keeps: its task, its controls' names and its addresses."""

import re
from collections.abc import Iterable
from itertools import pairwise
from urllib.parse import parse_qsl, unquote, urlsplit

from ...core.pages.site_map import url_pattern
from ...core.text import TOKEN_NAME, one_line, words
from ...core.values.mentions import Span, mentions

BLANK = "…"
LONGEST_NAME = 3  # words
_WORD = re.compile(r"[^\W_]+")
_QUOTED = re.compile(r"\"[^\"]*\"|“[^”]*”|„[^“”]*[“”]|«[^»]*»|「[^」]*」|`[^`]*`|(?<!\w)['\u2018].*?['\u2019](?!\w)")
# Numbers, codes, addresses and the placeholders of secrets are values wherever they stand.
_DATUM = re.compile(r"(?<![^\s(])[^\s()]*?(?:\d|@|://|\{\{)[^\s()]*?(?=[.,;:!?]*(?:[\s()]|$))")
_NUMBERED_FIELD = re.compile(r"[a-z_]+[-_\[]\d\d?[-_\]\[]+[a-z_\]]+")  # such as lines-0-quantity
_AFTER_A_WORD = re.compile(r"(?<=[^.!?] )[^\W\d_][\w'-]*")
_BLANKS = re.compile(rf"{BLANK}(?:[\s,]*{BLANK})+")
_PLAIN = re.compile(r"[a-z_-]{1,16}")


class Masker:
    """Blanks out values, which are what the run typed, chose or answered."""

    def __init__(self, values: Iterable[str]) -> None:
        self._values = [value for value in map(one_line, values) if value]
        split = [words(value).split() for value in self._values]
        self._words = {word for each in split for word in each}
        self._pairs = {pair for each in split for pair in pairwise(each)}
        # One word of a name tells whose it is. One word of a sentence is likely to be the site's own.
        self._telling = {word for each in split if len(each) <= LONGEST_NAME for word in each if len(word) > 2}

    def name(self, text: str) -> str:
        """Returns a control's name without the values."""
        return _blanked(text := one_line(text), self._spans(text))

    def task(self, text: str, labels: Iterable[str]) -> str:
        """Returns the task without its values, quotations and proper names. The words of `labels` are the site's."""
        text, kept = one_line(text), {word for label in labels for word in words(label).split()}
        spans = [*self._spans(text), *(found.span() for found in _QUOTED.finditer(text))]
        capitalised = (found for found in _AFTER_A_WORD.finditer(text) if found[0][0].isupper() and len(found[0]) > 1)
        spans += [found.span() for found in capitalised if not kept.issuperset(words(found[0]).split())]
        own = self._words - kept
        spans += [found.span() for found in _WORD.finditer(text) if len(found[0]) > 3 and words(found[0]) in own]
        return _blanked(text, spans)

    def address(self, url: str, home: str) -> str:
        """Returns the URL's pattern with * for each part that holds a value, and its host unless that is home's."""
        parts, (path, mark, route) = urlsplit(url), url_pattern(url).partition("?")[0].partition("#")
        path, route = ("/".join(map(self._segment, each.split("/"))) for each in (path, route))
        fields = [field for field in parse_qsl(parts.query) if not TOKEN_NAME.search(field[0])][:5]
        query = "&".join(f"{self._segment(name)}={self._setting(value)}" for name, value in fields)
        host = parts.netloc.rpartition("@")[2]
        host = "" if host == urlsplit(home).netloc.rpartition("@")[2] else f"//{self._segment(host, False)}"
        return host + path + (f"?{query}" if query else "") + mark + route

    def _segment(self, text: str, data_too: bool = True) -> str:
        plain = unquote(text)
        is_value = self._value_spans(plain) or self._telling.intersection(map(words, _WORD.findall(plain)))
        return "*" if is_value or (data_too and re.search(r"\w@|\d\d", plain)) else text

    def _setting(self, value: str) -> str:
        """Returns * for a query's value, unless it looks like one of the site's own, such as state=closed."""
        return self._segment(value) if _PLAIN.fullmatch(value) else "*"

    def _spans(self, text: str) -> list[Span]:
        data = [each.span() for each in _DATUM.finditer(text) if not _NUMBERED_FIELD.fullmatch(each[0])]
        return self._value_spans(text) + data

    def _value_spans(self, text: str) -> list[Span]:
        """Returns where the text has a value, or any two words in a row of one."""
        pairs = pairwise(_WORD.finditer(text))
        spans = [(one.start(), other.end()) for one, other in pairs if (words(one[0]), words(other[0])) in self._pairs]
        return spans + [each.whole for value in self._values for each in mentions(text, value)]


def _blanked(text: str, spans: list[Span]) -> str:
    hidden = {index for start, end in spans for index in range(start, end)}
    return _BLANKS.sub(BLANK, "".join(BLANK if index in hidden else each for index, each in enumerate(text)))
