"""The fresh pages as the verifier is shown them: what has changed on each, and the lines around that."""

from bisect import bisect
from collections.abc import Collection, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple
from urllib.parse import urlsplit

from ..pages.observation import Line, Observation
from ..pages.rendering import render
from ..planning import page_kind
from ..text import quoted, words
from .pages import Difference, FreshPage
from .sought import Changes, entered_by, shows, text_of
from .trimming import echoes, menu_of

MOST_LINES, MOST_NAMED, LONGEST_NEW, LONGEST_GONE = 12, 5, 40, 120
FEWEST_TOKENS = 150
ALL_PAGES = 2  # times the budget of one page
GLANCE = 8  # A page that tells nothing gets one part in so many of that budget.
SHORT_VALUE = 25  # characters


class Excerpt(NamedTuple):
    address: str
    since: int | None  # the place in the journal of the write before which it was seen
    came: str
    went: str
    is_unchanged: bool
    is_brief: bool  # It has little more than its new lines.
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
    phrases, found, told = {" ".join(pair) for pair in pairwise(words(task).split())}, list[Excerpt](), set[str]()
    for number, page in enumerate(distinct):
        at = next((at for at in changes if page.before(at)), None)
        came, went, _ = difference = (at is not None and page.difference(at)) or Difference([], [], False)
        is_brief = bool(came) and _is_one_more(page, distinct[:number], changes)
        lines, own = page.page.lines, _with_words_of(page, sought, set() if is_brief else phrases)
        menu = menu_of(lines, [each.page.lines for each in distinct if each is not page])
        # A counter in the menu is news once.
        news = [index for index in came if index not in menu or page.texts[index] not in told]
        idle = (menu - {*own, *news}) | {*echoes(lines, went)}
        shown = _around(page.page, sorted({*own, *news[: 4 * MOST_LINES]} - idle), came, idle)
        shown.title = "" if shown.title in told else shown.title
        text = _rendered(shown, share if page.address in telling else glance, is_brief)
        new = [lines[index] for index in news if index not in idle]
        gone = [line for line in went if not is_brief or (line.id is None and not page.shown_writes)]
        named = "" if is_brief else _named(new, LONGEST_NEW), _named(gone, LONGEST_GONE)
        notices = [each for each in page.notices if each not in told]
        told |= {*notices, page.page.title, *(page.texts[index] for index in came)}
        found.append(Excerpt(page.address, at, *named, not difference, is_brief, notices, shown, text))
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


def _is_one_more(page: FreshPage, earlier: Sequence[FreshPage], changes: Changes) -> bool:
    """Returns whether what is new on the page will do, since one like it has been shown and it lacks no value."""

    def writes_of(page: FreshPage) -> Changes:
        return {at: write for at, write in changes.items() if page.address in (write.page, write.landed)}

    own = writes_of(page)
    if not all(map(page.before, own)):
        return False  # The write has made the page, so all of it is news.
    if not all(page.line_with(value, at) for at, write in own.items() for value in entered_by(write)):
        return False
    if page.shown_writes and page.shown_writes <= {at for each in earlier for at in each.shown_writes}:
        return True
    if own:
        return any(page_kind(each.address) == page_kind(page.address) and writes_of(each) for each in earlier)
    return any(not writes_of(each) and each.difference(max(changes)) for each in earlier)


def _with_words_of(page: FreshPage, sought: Sequence[str], phrases: set[str]) -> list[int]:
    """Returns the indexes of the lines that name a row, or have a write's words or the task's."""
    own = [index for index, text in enumerate(page.texts) if any(shows(text, value) for value in sought)]
    pairs = (map(" ".join, pairwise(words(text).split())) for text in page.texts)
    alike = [index for index, each in enumerate(pairs) if not phrases.isdisjoint(each)]
    return [*page.row_lines[:MOST_LINES], *own[:MOST_LINES], *alike[:MOST_LINES]]


def _around(page: Observation, focus: list[int], came: Collection[int], idle: set[int]) -> Observation:
    """Returns the page with each line as far from the screen as it is from the focus, which `window` goes by."""

    def placed(index: int, line: Line) -> Line:
        after = bisect(focus, index)
        away = min((abs(index - each) for each in focus[max(after - 1, 0) : after + 1]), default=index)
        # A control's context repeats the text beside it. It stays where it says whose setting or news that is.
        is_plain = line.role in ("button", "link") and not (line.value or line.states) and index not in came
        return replace(line, away=away, options=[], context="" if is_plain else line.context)

    lines = [placed(index, line) for index, line in enumerate(page.lines) if index not in idle]
    return replace(page, lines=lines, tabs=[], skipped=0)


def _rendered(page: Observation, budget: int, is_brief: bool) -> str:
    """Returns the lines that fit. In brief those are the focus, the headings, and the label before a short value."""
    if not is_brief:
        return render(page, budget, can_scroll=False)
    lines, focused = page.lines, {each.table for each in page.lines if each.away == 0}

    def is_kept(index: int, line: Line) -> bool:
        is_label = any(not each.away and len(each.text) <= SHORT_VALUE for each in lines[index + 1 : index + 2])
        is_above = line.text.startswith("# ") or (line.header and line.table in focused)
        return line.away == 0 or is_above or (is_label and line.id is None)

    kept = [line for index, line in enumerate(lines) if is_kept(index, line)]
    note = Line(f"… {len(lines) - len(kept)} lines left out")
    return render(replace(page, lines=[*kept, note]), budget, can_scroll=False)


def _named(lines: Sequence[Line], longest: int) -> str:
    """Returns the first of the lines, with text before controls."""
    ordered = sorted(lines, key=lambda line: line.id is not None)
    texts = list(dict.fromkeys(filter(words, map(text_of, ordered))))
    more = [f"and {len(texts) - MOST_NAMED} more"] if len(texts) > MOST_NAMED else []
    return ", ".join([*(quoted(text, longest) for text in texts[:MOST_NAMED]), *more])
