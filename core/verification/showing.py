"""The fresh pages as the verifier is shown them: what has changed on each, and the lines around that."""

from bisect import bisect
from collections.abc import Sequence
from dataclasses import replace
from itertools import accumulate, pairwise, repeat, takewhile
from typing import NamedTuple
from urllib.parse import urlsplit

from ..pages.observation import Line, Observation
from ..pages.rendering import render, window
from ..text import quoted, words
from .pages import Difference, FreshPage
from .sought import Changes, entered_by, shows, text_of

MOST_LINES, LONGEST_LINE = 12, 160
FEWEST_TOKENS = 150
ALL_PAGES = 2  # times the budget of one page
SHORTEST_REPEAT = 5  # lines
GLANCE = 8  # A page that tells nothing gets one part in so many of that budget.


class Excerpt(NamedTuple):
    address: str
    since: int | None  # the place in the journal of the write before which it was seen
    came: str
    went: str
    is_unchanged: bool
    notices: list[str]
    page: Observation
    text: str
    lines: list[object]  # the identity of each one that the text has, and None for the others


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
        shown = replace(shown, lines=_without_repeats(shown.lines, [each.lines for each in found], came, sought))
        size = share if page.address in telling else glance
        text, visible = render(shown, size, can_scroll=False), {*window(shown, size)}
        lines = _named([page.page.lines[index] for index in came]), _named(went)
        notices = [each for each in page.notices if all(each not in other.notices for other in found)]
        keys = [line.identity() if index in visible else None for index, line in enumerate(shown.lines)]
        found.append(Excerpt(page.address, at, *lines, not difference, notices, shown, text, keys))
    return found


def _telling(pages: Sequence[FreshPage], changes: Changes) -> set[str]:
    """Returns the addresses of the pages with a sign of a write, and of those that should have one."""
    telling = {page.address for page in pages if not page.before(max(changes))}
    for at, write in changes.items():
        signs = [page for page in pages if page.has_sign_of(at, write)]
        own = [] if any(page.is_own(write) for page in signs) else [page for page in pages if page.is_own(write)]
        # All the routes of a single-page application are a write's own, and a counter moves on each.
        if any(page.address in (write.page, write.landed) for page in signs):
            routes = {urlsplit(url).fragment for url in (write.page, write.landed or write.page)}
            elsewhere = (page for page in signs if urlsplit(page.address).fragment not in routes)
            idle = [page for page in elsewhere if not (at in page.shown_writes or page.tells_of(at, write))]
            signs = [page for page in signs if page not in idle]
        telling |= {page.address for page in (*(signs or pages), *own)}
    return telling


def _without_repeats(
    lines: list[Line], earlier: Sequence[Sequence[object]], came: Sequence[int], sought: Sequence[str]
) -> list[Line]:
    """Returns the lines with a note for the start and the end that another page has shown, such as a site's menu."""
    new = {id(lines[at]) for at in came}
    rows = accumulate(lines, lambda last, line: line if line.id is None else last)
    lines = [line for line, row in zip(lines, rows, strict=True) if id(line) in new or not _is_cell_of(line, row)]

    def is_repeat(line: Line, shown: object, is_end: bool) -> bool:
        # What is new near the start is a menu's counter. Near the end it may be the record's own history.
        is_news = (is_end and id(line) in new) or any(shows(text_of(line), value) for value in sought)
        return line.identity() == shown and not is_news

    for step, where in ((1, "start"), (-1, "end")):
        runs = (map(is_repeat, lines[::step], other[::step], repeat(step < 0)) for other in earlier)
        counts = [sum(takewhile(bool, run)) for run in runs]
        if SHORTEST_REPEAT <= (count := max(counts, default=0)) < len(lines):
            note = Line(f"… {count} lines, as at the {where} of page {counts.index(count) + 1}")
            lines = [note, *lines[::step][count:]][::step]
    # A control's context repeats the text beside it. It stays where it says whose setting or news that is.
    return [replace(line, context="") if _is_plain(line) and id(line) not in new else line for line in lines]


def _is_cell_of(line: Line, row: Line) -> bool:
    """Returns whether a link only repeats a cell of the table's row before it."""
    return row.table is not None and line.role == "link" and not line.value and f"| {line.text} |" in row.text


def _is_plain(line: Line) -> bool:
    return line.role in ("button", "link") and not (line.value or line.states)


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
