"""The progress of a long job on standard error: a bar at a terminal, and lines above it."""

from typing import Self

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn
from rich.text import Text

from ..core.text import one_line


class ProgressBar:
    def __init__(self, quiet: bool) -> None:
        self._console = Console(stderr=True, quiet=quiet, highlight=False)
        columns = BarColumn(), MofNCompleteColumn(), TextColumn("{task.description}"), TimeRemainingColumn()
        self._bar = Progress(*columns, console=self._console, transient=True, disable=not self._console.is_terminal)
        self._task = self._bar.add_task("")

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._hide_bar()

    def _hide_bar(self) -> None:
        if self._bar.live.is_started:
            self._bar.stop()

    def _say(self, line: str, style: str = "") -> None:
        self._console.print(Text(one_line(line), style), soft_wrap=True)
