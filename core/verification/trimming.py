"""The lines of a fresh page that say nothing which another line or another page does not."""

from collections.abc import Collection, Iterator, Sequence
from itertools import takewhile

from ..pages.observation import Line

SHORTEST_MENU = 5  # lines
MOST_BETWEEN = 6  # controls between a row that can be clicked and its text


def menu_of(lines: Sequence[Line], others: Sequence[Sequence[Line]]) -> set[int]:
    """Returns the indexes of the lines at the page's start that other pages begin with too, if they are no list."""

    def shared(other: Sequence[Line]) -> int:
        pairs = zip(lines, other, strict=False)
        return sum(1 for _ in takewhile(lambda pair: _is_same_entry(*pair), pairs))

    count = max(map(shared, others), default=0)
    controls = [at for at, line in enumerate(lines[:count]) if line.id is not None]
    is_menu = SHORTEST_MENU <= count < len(lines) and 2 * len(controls) > count
    return {at for at in range(controls[-1] + 1) if not (lines[at].value or _is_box(lines[at]))} if is_menu else set()


def _is_same_entry(line: Line, other: Line) -> bool:
    return (line.role, line.text) == (other.role, other.text) and line.table is None and not line.context


def _is_box(line: Line) -> bool:
    return "checked" in line.states or "unchecked" in line.states


def echoes(lines: Sequence[Line], gone: Collection[Line]) -> Iterator[int]:
    """Yields the indexes of the controls that only repeat a table's row, or select it. `gone` are earlier lines."""
    has_ticks, row = any("checked" in line.states for line in (*lines, *gone)), None
    for at, line in enumerate(lines):
        if line.id is None:
            row = line if line.table is not None else None
        elif not line.value:
            following = next((each.text for each in lines[at + 1 : at + MOST_BETWEEN] if each.id is None), "")
            is_cut = not line.states and line.text.endswith("…") and following.startswith(line.text[:-1])
            is_cell = row is not None and line.role in ("link", "clickable") and f"| {line.text} |" in row.text
            if is_cut or is_cell or (row and "unchecked" in line.states and not has_ticks):
                yield at
