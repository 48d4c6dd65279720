"""The controls that lead to a list's other pages."""

import re
from urllib.parse import parse_qsl, urlsplit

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


def next_address(page: Observation, anywhere: bool = False) -> str:
    """Returns where the pager's link to the next page leads, or "". With `anywhere`, it may have another path."""
    links = (page.lines[index] for index in pager(page) if page.lines[index].href)
    # A record's page may link to the next record.
    own = (
        link for link in links if _list_path(link.href) == _list_path(page.url) or (anywhere and _may_turn(link, page))
    )
    return next((link.href for link in own if _NEXT.fullmatch(link.text)), "")


def _may_turn(link: Line, page: Observation) -> bool:
    """Returns whether the link stays on the host, and has a query that could number a page."""
    parts = urlsplit(link.href)
    return parts[:2] == urlsplit(page.url)[:2] and any(value.isdecimal() for _, value in parse_qsl(parts.query))


def lower_address(page: Observation) -> str:
    """Returns a link's address that is the page's own, but for one number of its query, which is lower."""
    own = dict(parse_qsl(urlsplit(page.url).query))
    for href in (line.href for line in page.lines if line.href and _list_path(line.href) == _list_path(page.url)):
        other = dict(parse_qsl(urlsplit(href).query))
        pairs = [(other.get(name, "0"), own.get(name, "")) for name in own | other if own.get(name) != other.get(name)]
        if len(pairs) == 1 and all(map(str.isdecimal, pairs[0])) and int(pairs[0][0]) < int(pairs[0][1]):
            return href
    return ""


def has_same_rows(page: Observation, other: Observation) -> bool:
    own, others = ([line.identity() for line in each.lines if line.table] for each in (page, other))
    return bool(own) and own == others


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
