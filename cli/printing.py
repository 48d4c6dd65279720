"""Tables and closing lines on standard output. Whatever they hold stays text, and is never read as markup."""

import sys
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from ..core.text import one_line

PIPED_WIDTH = 200


def print_table(header: Sequence[str], rows: Iterable[Sequence[str]], figures: bool = False) -> None:
    """Prints a table. With `figures`, every column but the first is aligned to the right."""
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for index, name in enumerate(header):
        table.add_column(Text(one_line(name)), justify="right" if figures and index else "left", overflow="fold")
    for row in rows:
        table.add_row(*(Text(one_line(cell)) for cell in row))
    _console().print(table)


def print_line(line: str, style: str = "") -> None:
    _console().print(Text(one_line(line), style), soft_wrap=True)


def _console() -> Console:
    return Console(highlight=False, width=None if sys.stdout.isatty() else PIPED_WIDTH)
