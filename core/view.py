"""The page as the model sees it: fenced, within a token budget, with what an action changed marked."""

from collections import Counter

from .page import Line, Observation
from .text import as_data, estimate_tokens, quoted, shorten

MOST_REMOVED = 12
GAP_TOKENS = 60


def render(page: Observation, budget: int) -> str:
    body: list[str] = []
    shown = window(page, budget)
    left_out: list[Line] = []
    for index, line in enumerate(page.lines):
        if index not in shown:
            left_out.append(line)
            continue
        body += [*_gap(left_out), str(line)]
        left_out = []
    return "\n".join(["<page>", *_heading(page), *(body + _gap(left_out) or ["(the page is empty)"]), "</page>"])


def window(page: Observation, budget: int) -> set[int]:
    """Which lines fit: what is on screen, then what is nearest to it, with the headers of any table rows."""
    lines = page.lines
    headers = {line.table: index for index, line in reversed(list(enumerate(lines))) if line.header}
    left = budget - GAP_TOKENS - estimate_tokens("\n".join(_heading(page)))
    shown: set[int] = set()
    # Reading goes downward, so what lies above counts as further away.
    for index in sorted(range(len(lines)), key=lambda index: max(lines[index].away, -4 * lines[index].away)):
        if lines[index].gap:
            continue
        needed = {index, headers.get(lines[index].table, index)} - shown
        left -= sum(estimate_tokens(str(lines[each])) + 1 for each in needed)
        if left < 0:
            break
        shown |= needed
    return shown


def unseen_distance(page: Observation, budget: int, direction: int) -> float | None:
    """Pixels from the screen's edge to the nearest line that was left out, downward (1) or upward (-1)."""
    shown = window(page, budget)
    left_out = (line.away * direction for index, line in enumerate(page.lines) if index not in shown)
    return min((distance for distance in left_out if distance >= 0), default=None)


def _heading(page: Observation) -> list[str]:
    lines = [f"URL: {as_data(shorten(page.url, 300))}"]
    if page.title:
        lines.append(f"Title: {as_data(shorten(page.title, 150))}")
    if page.status and page.status >= 400:
        lines.append(f"HTTP status: {page.status}")
    if len(page.tabs) > 1:
        lines.append("Tabs: " + "; ".join(as_data(tab) for tab in page.tabs))
    if page.cover:
        lines.append(f"Covered elements lie under: {quoted(page.cover, 120)}")
    return lines


def _gap(lines: list[Line]) -> list[str]:
    if not lines:
        return []
    amount = "much more" if any(line.gap for line in lines) else f"{len(lines)} lines"
    way = "up" if lines[0].away < 0 else "down"
    return [f"… {amount} left out: scroll {way}, or find a text"]


def mark_changes(before: Observation, after: Observation) -> list[str]:
    """Marks the new and changed lines of `after`, and says in words what else is different."""
    said = []
    if after.url != before.url:
        said.append(f"The URL is now {shorten(after.url, 300)}")
    if after.document != before.document:
        same = after.fingerprint == before.fingerprint
        return [*said, "The page loaded again and looks the same." if same else "A different page is showing."]
    scrolled = after.scroll != before.scroll
    said += ["The view scrolled."] * scrolled
    if scrolled and any(line.gap for line in before.lines + after.lines):
        return said  # Lines come and go at the edges of a long page without anything having changed.
    old_text = Counter(line.text for line in before.lines if line.id is None)
    for line in after.lines:
        if line.id is None:
            line.mark = "" if old_text[line.text] > 0 else "new"
            old_text[line.text] -= 1
        elif (old := before.elements.get(line.id)) is None:
            line.mark = "new"
        elif (old.identity(), old.text) != (line.identity(), line.text):
            line.mark = "changed"
    gone = [text for text, count in old_text.items() if count > 0 and text]
    gone += [f"{line.role} {line.text}" for line in before.elements.values() if line.id not in after.elements]
    if marked := sum(bool(line.mark) for line in after.lines):
        said.append(f"{marked} of the page's lines are marked (new) or (changed).")
    if gone:
        more = f" and {len(gone) - MOST_REMOVED} more" * (len(gone) > MOST_REMOVED)
        said.append("No longer shown: " + ", ".join(quoted(text, 60) for text in gone[:MOST_REMOVED]) + more)
    return said
