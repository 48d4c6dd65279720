"""The page as the model sees it: fenced, within a token budget, with what an action changed marked."""

from collections import Counter
from itertools import groupby

from ..text import as_data, estimate_tokens, fit, one_line, quoted, shorten
from .observation import Line, Observation
from .order import moved
from .paging import pager

MOST_REMOVED, LONGEST_REMOVED = 6, 40
FEWEST_REPLACED = 12
MOST_MOVED = 4


def render(page: Observation, budget: int, can_scroll: bool = True) -> str:
    return _render(page, set(window(page, budget)), budget, can_scroll)


def _render(page: Observation, shown: set[int], budget: int, can_scroll: bool = True) -> str:
    body = [part if isinstance(part, str) else line_text(part, budget) for part in view(page, shown, can_scroll)]
    return fenced(page, body or ["(the page is empty)"], budget)


def view(page: Observation, shown: set[int], can_scroll: bool = True) -> list[Line | str]:
    """Returns the lines with those indexes, and a note in place of each run of the others."""
    parts: list[Line | str] = []
    passed = set(_screenful(page)[: page.skipped])
    for is_shown, run in groupby(range(len(page.lines)), shown.__contains__):
        indexes = list(run)
        lines = [page.lines[index] for index in indexes]
        if is_shown:
            parts += lines
        else:
            amount = "much more" if any(line.gap for line in lines) else f"{len(lines)} lines"
            way = "up" if lines[0].away < 0 or indexes[0] in passed else "down"
            parts.append(f"… {amount} left out" + (f": scroll {way}, or find a text" if can_scroll else ""))
    return parts


def fenced(page: Observation, body: list[str], budget: int) -> str:
    return "\n".join(["<page>", *_heading(page, budget), *body, "</page>"])


def line_text(line: Line, budget: int) -> str:
    return fit(str(line), max(budget // 3, 100))


def _screenful(page: Observation) -> list[int]:
    """Returns the indexes of the lines on screen. A dialog comes before what it covers."""
    on_screen = [index for index, line in enumerate(page.lines) if line.away == 0 and not line.gap]
    return sorted(on_screen, key=lambda index: not (page.cover and page.lines[index].front))


def window(page: Observation, budget: int) -> list[int]:
    """Returns the indexes of the lines that fit: those on screen, the pager, then the nearest, with table headers."""
    lines, screenful = page.lines, _screenful(page)
    headers = {line.table: index for index, line in reversed(list(enumerate(lines))) if line.header}
    # Reading goes downward, so what lies above counts as further away.
    others = [index for index, line in enumerate(lines) if line.away and not line.gap]
    others.sort(key=lambda index: max(lines[index].away, -4 * lines[index].away))
    if page.skipped:
        others = [index for index in others if lines[index].away > 0]
    left = budget
    pager_lines = pager(page)
    if sum(estimate_tokens(str(lines[index])) for index in pager_lines) > budget // 8:
        pager_lines = []  # Too small a budget would be spent on the same lines in every view.
    shown: dict[int, None] = {}
    for index in screenful[page.skipped :] + [index for index in pager_lines if lines[index].away] + others:
        needed = [each for each in (headers.get(lines[index].table), index) if each is not None and each not in shown]
        left -= sum(estimate_tokens(line_text(lines[each], budget)) + 1 for each in set(needed))
        if left < 0 and shown:
            break
        shown |= dict.fromkeys(needed)
    # The heading and the notes on what was left out need room too.
    chosen = list(shown)
    while len(chosen) > 1 and (excess := estimate_tokens(_render(page, set(chosen), budget)) - budget) > 0:
        while len(chosen) > 1 and excess > 0:
            excess -= estimate_tokens(line_text(lines[chosen.pop()], budget)) + 1
    return chosen


def skip_for_scroll(page: Observation, budget: int, direction: int) -> int | None:
    """Returns how many of the screen's lines to skip after a scroll down (1) or up (-1), or None to really scroll.

    A screen that holds more than the budget is read in parts before the page moves.
    """
    shown, screenful = set(window(page, budget)), _screenful(page)
    if direction > 0:
        return next((place for place in range(page.skipped, len(screenful)) if screenful[place] not in shown), None)
    place, left = page.skipped, budget // 2
    while place > 0 and left > 0:
        place -= 1
        left -= estimate_tokens(line_text(page.lines[screenful[min(place, len(screenful) - 1)]], budget)) + 1
    return place if page.skipped else None


def skip_for_text(page: Observation, budget: int, text: str) -> int | None:
    """Returns how many lines of the screen to pass so that the text shows, or None if it does already."""
    shown, screenful, wanted = set(window(page, budget)), _screenful(page), one_line(text).casefold()
    holding = [place for place, index in enumerate(screenful) if wanted in page.lines[index].text.casefold()]
    return None if not holding or any(screenful[place] in shown for place in holding) else holding[0]


def unseen_distance(page: Observation, budget: int, direction: int) -> float | None:
    """Returns the pixels from the screen's edge to the nearest line that was left out, downward (1) or upward (-1)."""
    shown = set(window(page, budget))
    left_out = (line.away * direction for index, line in enumerate(page.lines) if index not in shown)
    return min((distance for distance in left_out if distance > 0), default=None)


def _heading(page: Observation, budget: int) -> list[str]:
    lines = [f"URL: {as_data(shorten(page.url, 300))}"]
    if page.title:
        lines.append(f"Title: {as_data(shorten(page.title, 150))}")
    if page.status and page.status >= 400:
        lines.append(f"HTTP status: {page.status}")
    if len(page.tabs) > 1:
        lines.append("Tabs: " + "; ".join(as_data(tab) for tab in page.tabs))
    if page.cover:
        lines.append(f"Covered elements lie under: {quoted(page.cover, 120)}")
    return [fit(line, budget // 8) for line in lines]


def is_replaced(before: Observation, after: Observation) -> bool:
    """Returns whether so much has come and gone, as on a new route, that marks on single lines would say nothing."""
    old, new = (Counter(line.id or line.text for line in page.lines) for page in (before, after))
    came, went = (new - old).total(), (old - new).total()
    return min(came, went) >= FEWEST_REPLACED and came > len(after.lines) / 2


def mark_changes(before: Observation, after: Observation) -> list[str]:
    """Marks the new and changed lines of `after`, and says in words what else is different."""
    messages = []
    if after.url != before.url:
        messages.append(f"The URL is now {shorten(after.url, 300)}")
    if after.document != before.document:
        same = after.fingerprint == before.fingerprint
        return [*messages, "The page loaded again and looks the same." if same else "A different page is showing."]
    # A pane that comes or goes has not scrolled.
    if [offset for offset in after.scroll if offset] != [offset for offset in before.scroll if offset]:
        messages.append("The view scrolled.")
        if any(line.gap for line in before.lines + after.lines):
            return messages  # Lines come and go at the edges of a long page without anything having changed.
    if is_replaced(before, after):
        return [*messages, "Most of the page has been replaced."]
    old_text = Counter(line.text for line in before.lines if line.id is None)
    for line in after.lines:
        if line.id is None:
            line.mark = "" if old_text[line.text] > 0 else "new"
            old_text[line.text] -= 1
        elif (old := before.elements.get(line.id)) is None:
            line.mark = "new"
        elif line.differs_from(old):
            line.mark = "changed"
    messages += _mark_moves(before, after)
    gone = [text for text, count in old_text.items() if count > 0 and text]
    gone += [f"{line.role} {line.text}" for line in before.elements.values() if line.id not in after.elements]
    if marked := sum(bool(line.mark) for line in after.lines):
        messages.append(f"{marked} of the page's lines are marked (new) or (changed).")
    if gone:
        more = f" and {len(gone) - MOST_REMOVED} more" if len(gone) > MOST_REMOVED else ""
        messages.append(
            "No longer shown: " + ", ".join(quoted(text, LONGEST_REMOVED) for text in gone[:MOST_REMOVED]) + more
        )
    return messages


def _mark_moves(before: Observation, after: Observation) -> list[str]:
    old, new = ([(line.id, line.text) for line in page.lines if not line.gap] for page in (before, after))
    lines, indexes = [line for line in after.lines if not line.gap], moved(old, new)
    if not indexes:
        return ["The order of the page's lines changed."] if old != new and Counter(old) == Counter(new) else []
    for index in indexes:
        lines[index].mark = "changed"
    descriptions = [
        f"{quoted(lines[index].text, 60)} now comes "
        + (f"after {quoted(lines[index - 1].text, 60)}" if index else "first")
        for index in indexes[:MOST_MOVED]
    ]
    more = f"; {len(indexes) - MOST_MOVED} more lines moved" if len(indexes) > MOST_MOVED else ""
    return [f"The order changed: {'; '.join(descriptions)}{more}."]
