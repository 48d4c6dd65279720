"""The controls that lead to a list's other pages."""

import re
from urllib.parse import urlsplit

from .observation import Line, Observation

MOST_LINES = 12
SHORT_TEXT = 40
_ARROWS = "›»→>"  # noqa: RUF001
_NEXT = re.compile(
    rf"[{_ARROWS}]{{1,2}}|((go to )?(the )?next( page| \d+)?|older( \w+)?|(load|show) more( \w+)?"
    rf"|weiter|nächste( seite)?|(page )?suivante?|siguiente|successiv[ao]|próxim[ao]|volgende|далее|下一页|次へ|다음)"
    rf"[ {_ARROWS}]*",
    re.IGNORECASE,
)
_NUMBER = re.compile(r"((go to )?page )?\d+", re.IGNORECASE)


def pager(page: Observation) -> list[int]:
    """Returns the lines of the last pager that is not above the screen, with its short texts such as "Page 1 of 3"."""
    lines = page.lines
    controls = [index for index, line in enumerate(lines) if line.away >= 0 and _turns_the_page(page, index)]
    if not controls:
        return []
    first = last = controls.pop()
    while controls and first - controls[-1] <= 3:
        first = controls.pop()
    around = [index for index in (first - 1, last + 1) if 0 <= index < len(lines) and _is_caption(lines[index])]
    group = sorted([*around, *range(first, last + 1)])
    # The next number is near the start, and "Next" at the end.
    return group if len(group) <= MOST_LINES else group[: MOST_LINES - 4] + group[-4:]


def next_address(page: Observation) -> str:
    """Returns where the pager's link to the next page leads, or ""."""
    links = (page.lines[index] for index in pager(page) if page.lines[index].href)
    # A record's page may link to the next record.
    own = (link for link in links if _list_path(link.href) == _list_path(page.url))
    return next((link.href for link in own if _NEXT.fullmatch(link.text)), "")


def _list_path(url: str) -> str:
    return re.sub(r"(/page/\d+)?/?$", "", urlsplit(url).path, count=1)


def _turns_the_page(page: Observation, index: int) -> bool:
    line = page.lines[index]
    if line.role not in ("link", "button", "clickable"):
        return False
    if _NEXT.fullmatch(line.text):
        return True
    if not _NUMBER.fullmatch(line.text):
        return False
    if line.href:  # A row's number leads to another path, and a page's to this one.
        return _list_path(page.url) == _list_path(line.href)
    return any(other.role and _NUMBER.fullmatch(other.text) for other in page.lines[index - 1 : index + 2 : 2])


def _is_caption(line: Line) -> bool:
    return line.id is None and line.table is None and not line.gap and len(line.text) <= SHORT_TEXT
