"""Whether the pages of a list join up, by the rows that each brought and the numbers that stood around them."""

import re
from collections import defaultdict
from collections.abc import Sequence
from typing import NamedTuple

from ....core.text import quoted

_NUMBER, _OF = r"\d{1,3}(?:[,. ']\d{3})+(?!\d)|\d+", r"(?:out of|of|von|sur|de)"
_ROWS = re.compile(rf"(?:\d ?(?:-|\u2013|to) ?|showing )(?:{_NUMBER}) {_OF} ({_NUMBER})", re.IGNORECASE)
_PAGES = re.compile(rf"(?:page|seite|página) (?:{_NUMBER}) (?:{_OF}|/) ({_NUMBER})", re.IGNORECASE)


class ListPage(NamedTuple):
    """A page of the list, or what one press has added to it."""

    rows: int  # without totals
    texts: Sequence[str]  # those with a digit that stood around it, the nearest first


def _numbers(text: str) -> list[int]:
    return [int(re.sub(r"\D", "", each)) for each in re.findall(_NUMBER, text)]


def shortfall(pages: Sequence[ListPage], totals: int, page_count: int) -> str:
    """Returns how the nearest text that states a length says that there is more than was read, if it does.

    A site may count its totals among its rows, or not.
    """
    last, rows = pages[-1], sum(page.rows for page in pages)
    for text in last.texts:
        for pattern, read, unit in ((_ROWS, rows, "rows"), (_PAGES, page_count, "pages")):
            if found := pattern.search(text):
                stated = _numbers(found[1])[0]
                return _says(text, read, unit) if stated > read and (unit, stated) != ("rows", rows + totals) else ""
        # In any words, the first and the last row of this page and a greater number.
        numbers = sorted(_numbers(text))
        is_date = re.search(r"\d[-./]\d+[-./]\d", text)
        if numbers[:-1] == [rows - last.rows + 1, rows] and not is_date:
            return _says(text, rows, "rows") if numbers[2] > rows else ""
    return ""


def _says(text: str, read: int, unit: str) -> str:
    return f"the page says {quoted(text, 80)}, and {read:,} {unit} were read"


def stated_counts(pages: Sequence[ListPage], slack: int = 0) -> list[list[int]]:
    """Returns, page by page, each number around the list that may be its length: one near the rows that were read.

    `slack` is how many of those rows may be no records.
    """
    series = defaultdict[tuple[str, int], list[int]](list)
    for page in pages:
        for wording, text in {re.sub(_NUMBER, "#", text): text for text in page.texts}.items():
            numbers = _numbers(text) if wording != "#" else []
            for at, number in enumerate(numbers if len(numbers) <= 4 else []):
                series[wording, at].append(number)
    first, rows = pages[0].rows, sum(page.rows for page in pages)
    near = [each for each in series.values() if each[0] > first and max(each) - min(each) <= first]
    return [each for each in near if min(each) <= rows <= max(each) + slack]


def change_of_length(pages: Sequence[ListPage], carried: int, slack: int) -> str:
    """Returns how the list's stated length changed, unless as many rows were seen to be pushed onto a later page."""
    for counts in stated_counts(pages, slack):
        if len(set(counts)) > 1 and not (counts == sorted(counts) and counts[-1] - counts[0] == carried):
            other = next(count for count in counts if count != counts[0])
            return f"the list changed while it was being read: its count went from {counts[0]:,} to {other:,}"
    lengths = [_numbers(found[1])[0] for page in pages if (found := _PAGES.search("\n".join(page.texts)))]
    return "the list lost a page while it was being read" if lengths != sorted(lengths) else ""


def has_ended(pages: Sequence[ListPage]) -> bool:
    """Returns whether the rows show that no page can follow: the last is short, or they are as many as stated."""
    sizes = [page.rows for page in pages]
    if set(sizes[1:]) == {sizes[0] - 1}:
        return False  # The first page may be longer by a total, which also makes up for a missing row in the count.
    is_stated = stated_counts(pages) or any(sorted(_numbers(text))[1:] == [sum(sizes)] * 2 for text in pages[-1].texts)
    return bool(is_stated) or (len(set(sizes[:-1])) == 1 and sizes[-1] < sizes[0])
