"""The fresh pages as the verifier is shown them: what has changed on each, and the lines around that."""

from bisect import bisect
from collections.abc import Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

from ..pages.observation import Line, Observation
from ..pages.rendering import render
from ..text import quoted, words
from .pages import Difference, FreshPage
from .sought import Changes, entered_by, shows, text_of

MOST_LINES, LONGEST_LINE = 12, 160
FEWEST_TOKENS = 150
ALL_PAGES = 2  # times the budget of one page
GLANCE = 8  # A page that tells nothing gets one part in so many of that budget.


class Excerpt(NamedTuple):
    address: str
    since: int | None  # the number of the write before which it was seen
    came: str
    went: str
    is_unchanged: bool
    notices: list[str]
    page: Observation
    text: str


def excerpts(pages: Sequence[FreshPage], changes: Changes, task: str, budget: int) -> list[Excerpt]:
    """Returns each page once, within its share of the budget, which is in tokens."""
    distinct = list({page.page.fingerprint: page for page in reversed(pages)}.values())[::-1]
    telling = _telling(distinct, changes)
    share = max(min(budget, ALL_PAGES * budget // len(telling)), FEWEST_TOKENS)
    glance = min(share, max(budget // GLANCE, FEWEST_TOKENS))
    sought = [value for write in changes.values() for value in (*entered_by(write), write.record)]
    phrases, found = {" ".join(pair) for pair in pairwise(words(task).split())}, []
    for page in distinct:
        at = next((at for at in changes if page.before(at)), None)
        came, went, _ = difference = (at is not None and page.difference(at)) or Difference([], [], False)
        shown = _around(page.page, _focus(page, came, sought, phrases))
        text = render(shown, share if page.address in telling else glance, can_scroll=False)
        lines = _named([page.page.lines[index] for index in came]), _named(went)
        since = None if at is None else list(changes).index(at) + 1
        found.append(Excerpt(page.address, since, *lines, not difference, page.notices, shown, text))
    return found


def _telling(pages: Sequence[FreshPage], changes: Changes) -> set[str]:
    """Returns the addresses of the pages with a sign of a write, and of those that should have one."""
    telling = {page.address for page in pages if not page.before(max(changes))}
    for at, write in changes.items():
        signs = [page for page in pages if page.has_sign_of(at, write)]
        own = [] if any(page.is_own(write) for page in signs) else [page for page in pages if page.is_own(write)]
        telling |= {page.address for page in (*(signs or pages), *own)}
    return telling


def _focus(page: FreshPage, came: Sequence[int], sought: Sequence[str], phrases: set[str]) -> list[int]:
    """Returns the indexes of the lines that matter most: with a write's words, new, or else with the task's."""
    own = [index for index, text in enumerate(page.texts) if any(shows(text, value) for value in sought)]
    pairs = (map(" ".join, pairwise(words(text).split())) for text in page.texts)
    alike = [index for index, each in enumerate(pairs) if not phrases.isdisjoint(each)]
    return sorted({*own[:MOST_LINES], *came[: 4 * MOST_LINES], *alike[:MOST_LINES]})


def _around(page: Observation, focus: list[int]) -> Observation:
    """Returns the page with each line as far from the screen as it is from the focus, which `render` goes by."""

    def distance(index: int) -> int:
        after = bisect(focus, index)
        return min((abs(index - each) for each in focus[max(after - 1, 0) : after + 1]), default=index)

    lines = [replace(line, away=distance(index), options=[]) for index, line in enumerate(page.lines)]
    return replace(page, lines=lines, tabs=[], skipped=0)


def _named(lines: Sequence[Line]) -> str:
    texts = list(dict.fromkeys(filter(words, map(text_of, lines))))
    more = [f"and {len(texts) - MOST_LINES} more"] if len(texts) > MOST_LINES else []
    return ", ".join([*(quoted(text, LONGEST_LINE) for text in texts[:MOST_LINES]), *more])
