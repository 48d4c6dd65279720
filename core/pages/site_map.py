"""The map of a site: one entry for each kind of page, and the URL patterns that tell the kinds apart."""

import re
from collections import defaultdict
from collections.abc import Iterable
from itertools import combinations
from urllib.parse import unquote, urlsplit

from pydantic import BaseModel

ANY = "*"
MOST_SEGMENTS = 12
# Two folders that have this many pages of the same names below them are two records of one kind.
SHARED_PAGES = 5
MANY_LEAVES = 25  # So many pages side by side, with none below them, are records too.
_PROGRAM = re.compile(r"\.(?:html?|php\d?|aspx?|jspx?|cgi|pl|cfm|do|action)$", re.IGNORECASE)
_NAME_WITH_DIGIT = re.compile(r"v\d{1,2}|oauth2|[23]fa|i18n|l10n|s3|ec2|k8s", re.IGNORECASE)
_PLAIN = re.compile(r"[^\W\d]+(?:[-_][^\W\d]*)*|-")


class PageKind(BaseModel, extra="forbid"):
    url: str
    """The path, with * for each part that varies."""
    title: str = ""
    reach: str = ""
    """How to get there from another kind of page."""
    forms: list[str] = []

    def line(self) -> str:
        """Returns the entry as the planner is shown it."""
        parts = [f'{self.url} "{self.title}"' if self.title else self.url]
        parts += [f"reach by {self.reach}"] if self.reach else []
        return "; ".join(parts + [f"form: {form}" for form in self.forms])


def url_pattern(url: str, slug_words: int = 3) -> str:
    """Returns the URL's path with * for each id, slug and file name. A route in the fragment is kept, a query is not.

    A part of `slug_words` words or more is taken for a slug.
    """
    parts = urlsplit(url)
    pattern = _path_pattern(parts.path or "/", slug_words)
    if parts.fragment.startswith(("/", "!/")):
        route = parts.fragment.removeprefix("!").partition("?")[0]
        pattern += "#" + _path_pattern(route, slug_words)
    return pattern


def _path_pattern(path: str, slug_words: int) -> str:
    segments = [unquote(each.partition(";")[0]) for each in path.split("/")[: MOST_SEGMENTS + 1]]
    return "/".join(ANY if each and _varies(each, slug_words) else each for each in segments)


def _varies(segment: str, slug_words: int) -> bool:
    name = _PROGRAM.sub("", segment)
    if _NAME_WITH_DIGIT.fullmatch(name):
        return False
    # Capitals part words too, but not in a program's name such as getUserList.do.
    words = len(re.findall(r"[^-_]+", name)) + (len(re.findall(r"[a-z][A-Z]", name)) if name == segment else 0)
    return len(name) > 30 or not _PLAIN.fullmatch(name) or words >= slug_words


def merge_patterns(patterns: Iterable[str]) -> dict[str, str]:
    """Returns each pattern's kind. A project's name looks fixed in one URL, and shows as a variable among many."""
    kinds = {pattern: pattern.split("/") for pattern in patterns}
    for depth in range(1, MOST_SEGMENTS):
        below: dict[tuple[str, ...], dict[str, set[str]]] = defaultdict(lambda: defaultdict(set))
        for parts in kinds.values():
            if len(parts) > depth and parts[depth]:
                below[tuple(parts[:depth])][parts[depth]] |= set(parts[depth + 1 : depth + 2]) - {"", ANY}
        records = {(*prefix, name) for prefix, names in below.items() for name in _records_among(names)}
        for parts in kinds.values():
            if len(parts) > depth and tuple(parts[: depth + 1]) in records:
                parts[depth] = ANY
    return {pattern: "/".join(parts) for pattern, parts in kinds.items()}


def _records_among(pages_below: dict[str, set[str]]) -> set[str]:
    leaves = {name for name, pages in pages_below.items() if not pages}
    pairs = combinations(pages_below.keys() - leaves, 2)
    twins = {
        name for pair in pairs if len(pages_below[pair[0]] & pages_below[pair[1]]) >= SHARED_PAGES for name in pair
    }
    return twins | leaves if len(leaves) >= MANY_LEAVES else twins
