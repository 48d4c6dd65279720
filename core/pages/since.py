"""A page as its changes from a view that the model already has."""

from collections import Counter
from collections.abc import Collection, Iterator
from dataclasses import replace
from itertools import groupby

from ..text import estimate_tokens, quoted
from .observation import Line, Observation
from .rendering import fenced, is_replaced, line_text, render, view, window

SHORT_PAGE_TOKENS = 500
LARGEST_SHARE = 0.75  # of the whole view, above which the changes are not worth the model's effort
SHORTEST_RUN = 3
LONGEST_LABEL = 40
# One click gives these to many lines, or takes them away, so they are told once for the whole view.
TOLD_APART = ("covered", "focused")
SAME_PAGE = "Shown as changes to the last view:"
OTHER_PAGE = "A new page, shown as changes to the last view. All that is not listed here is gone:"


def render_since(earlier: Observation, page: Observation, budget: int) -> str | None:
    """Returns the page's view with a short line for each run that the earlier view had, or None to show it whole.

    Each load numbers its elements from the top, so a header that two documents share is such a run too.
    """
    whole = estimate_tokens(render(page, budget))
    if whole < SHORT_PAGE_TOKENS:
        return None
    old, new = (view(each, set(window(each, budget))) for each in (earlier, page))
    same_page, runs = earlier.document == page.document, list(_runs(old, new, budget))
    against = earlier if same_page and not is_replaced(earlier, page) else None
    body = [part if isinstance(part, str) else line_text(_marked(part, against), budget) for part in new]
    for run in reversed(runs):
        first, last = _label(new[run.start]), _label(new[run[-1]])
        body[run.start : run.stop] = [f"… {len(run)} lines as before, {first} to {last}"]
    then, now = _elements(old), _elements(new)
    kept = _elements([new[index] for run in runs for index in run])
    for state in TOLD_APART:
        if any((state in line.states) != (state in then[number].states) for number, line in kept.items()):
            having = {number for number, line in now.items() if state in line.states}
            body.append(f"Now {state}: {_ranges(having, now) or 'nothing'}")
    if same_page and (gone := then.keys() - now.keys()):
        body.append(f"No longer shown: {_ranges(gone, then | now)}")
    text = fenced(page, [SAME_PAGE if same_page else OTHER_PAGE, *body], budget)
    return text if estimate_tokens(text) <= LARGEST_SHARE * whole else None


def _runs(old: list[Line | str], new: list[Line | str], budget: int) -> Iterator[range]:
    """Yields the runs of the new view that the old one has too, each between two lines that a label singles out."""
    old_keys, new_keys = ([_key(part, budget) for part in parts] for parts in (old, new))
    labels = Counter(map(_label, old))
    places = {key: place for place, key in enumerate(old_keys) if labels[_label(old[place])] == 1}
    start = 0
    while start < len(new):
        length = 0
        if (place := places.get(new_keys[start])) is not None:
            for then, now in zip(old_keys[place:], new_keys[start:], strict=False):
                if not now or then != now:
                    break
                length += 1
        # The line on either side of a change stays, to show where that is.
        inner = range(start + (start > 0), start + length - (start + length < len(new)))
        ends = [index for index in inner if new_keys[index] in places]
        if ends and len(run := range(ends[0], ends[-1] + 1)) >= SHORTEST_RUN:
            yield run
        start += max(length, 1)


def _key(part: Line | str, budget: int) -> tuple[str, int] | None:
    """Returns what two views must share of a line, or None for a note on what was left out."""
    if isinstance(part, str):
        return None
    states = [state for state in part.states if state not in TOLD_APART]
    return line_text(replace(part, mark="", states=states), budget), part.sketch


def _label(part: Line | str) -> str:
    if isinstance(part, str):
        return ""
    return quoted(part.text, LONGEST_LABEL) if part.id is None else f"[{part.id}]"


def _marked(line: Line, earlier: Observation | None) -> Line:
    """Returns the line with its mark set against the earlier page, which may lie several actions back."""
    if earlier is None:
        return replace(line, mark="")
    if line.id is None:
        return replace(line, mark="" if any(line.text == each.text for each in earlier.lines) else "new")
    old = earlier.elements.get(line.id)
    return replace(line, mark="new" if old is None else "changed" if line.differs_from(old) else "")


def _elements(parts: list[Line | str]) -> dict[int, Line]:
    return {part.id: part for part in parts if isinstance(part, Line) and part.id is not None}


def _ranges(chosen: Collection[int], among: Collection[int]) -> str:
    """Returns the chosen numbers as ranges that take in none of the others."""
    runs = [list(run) for is_chosen, run in groupby(sorted(among), chosen.__contains__) if is_chosen]
    return ", ".join(f"[{run[0]}]" if len(run) == 1 else f"[{run[0]}] to [{run[-1]}]" for run in runs)
