"""The analysis of the decisions. Every interval is a 95% bootstrap over tasks, whose decisions are drawn together."""

import random
from collections.abc import Callable, Sequence
from functools import partial
from statistics import fmean

from decisions_asking import OPTIONS, SOURCES, Reading
from decisions_design import HANDED_OVER, half_of

from webuncertainty.calibration.fit import best_cut
from webuncertainty.cli.printing import print_line, print_table
from webuncertainty.core.statistics import RESAMPLES, auroc, grouped

Row = tuple[str, dict[str, Reading]]  # a decision's task, and its readings by source
Figure = Callable[[Sequence[Row]], float | None]


def with_interval(figure: Figure, rows: Sequence[Row], form: str = ".2f") -> str:
    tasks, draw = list(grouped(rows, lambda row: row[0]).values()), random.Random(0).choices
    drawn = (figure([row for task in draw(tasks, k=len(tasks)) for row in task]) for _ in range(RESAMPLES))
    if (value := figure(rows)) is None or not (values := sorted(each for each in drawn if each is not None)):
        return "undefined"
    return f"{value:{form}} ({values[len(values) // 40]:{form}} to {values[-len(values) // 40]:{form}})"


def area(source: str, rows: Sequence[Row]) -> float | None:
    """Returns the AUROC of a source's EU for its own first choice being wrong."""
    return auroc([(each[source].eu, not each[source].is_right) for _, each in rows])


def mean(source: str, value: Callable[[Reading], float], rows: Sequence[Row]) -> float:
    return fmean(value(each[source]) for _, each in rows)


def gain(figure: Callable[[str, Sequence[Row]], float | None], source: str, rows: Sequence[Row]) -> float | None:
    own, stated = figure(source, rows), figure("words", rows)
    return None if own is None or stated is None else own - stated


def right(source: str, rows: Sequence[Row]) -> float:
    return mean(source, lambda each: each.is_right, rows)


def accuracy(source: str, share: float, rows: Sequence[Row]) -> float:
    """Returns the accuracy if that share of the turns, those of the highest EU, goes to a model that is always right.

    Among turns of equal EU it is the expectation over which of them go.
    """
    left, wrong = share * len(rows), 0.0
    for _, tied in sorted(grouped((each[source] for _, each in rows), lambda each: -each.eu).items()):
        taken = min(left, len(tied))
        left, wrong = left - taken, wrong + sum(not each.is_right for each in tied) * (1 - taken / len(tied))
    return 1 - wrong / len(rows)


def gap_closed(source: str, share: float, rows: Sequence[Row]) -> float | None:
    """The gap is that between the small model's one reply and the model that is always right."""
    alone = right("words", rows)
    return (accuracy(source, share, rows) - alone) / (1 - alone) if alone < 1 else None


def print_figures(rows: Sequence[Row]) -> None:
    print_line(f"{len(rows)} decisions of {len({task for task, _ in rows})} tasks", "bold")
    figures: dict[str, tuple[Callable[[str, Sequence[Row]], float | None], str]] = {
        "first choice right": (right, ".0%"),
        "  less that of words": (partial(gain, right), "+.0%"),
        "AUROC of EU": (area, ".2f"),
        "  less that of words ": (partial(gain, area), "+.2f"),
        "right move listed": (lambda source, rows: mean(source, lambda each: any(each.right), rows), ".0%"),
        "candidates": (lambda source, rows: mean(source, lambda each: len(each.right), rows), ".1f"),
        "input tokens": (lambda source, rows: mean(source, lambda each: each.input_tokens, rows), ".0f"),
        "output tokens": (lambda source, rows: mean(source, lambda each: each.output_tokens, rows), ".0f"),
        "gap closed with 40%": (lambda source, rows: gap_closed(source, 0.4, rows), ".0%"),
    }
    table = [
        [name, *(with_interval(partial(figure, source), rows, form) for source in SOURCES)]
        for name, (figure, form) in figures.items()
    ]
    print_table(["", *SOURCES], table, figures=True)
    print_line("Accuracy by the share of turns that is handed over", "bold")
    alone = right("words", rows)
    table = [
        [
            f"{share:.0%}",
            f"{alone + share * (1 - alone):.0%}",
            *(f"{accuracy(each, share, rows):.0%}" for each in SOURCES),
        ]
        for share in (0, *HANDED_OVER)
    ]
    print_table(["handed over", "at random", *SOURCES], table, figures=True)
    print_line("On the held-out half, by threshold", "bold")
    print_table(["source", "threshold", "handed over", "accuracy", "at random"], _by_threshold(rows), figures=True)


def _by_threshold(rows: Sequence[Row]) -> list[list[str]]:
    halves, table = grouped(rows, lambda row: half_of(row[0])), []
    held, alone = halves["held out"], right("words", halves["held out"])
    for source in SOURCES:
        fitted = best_cut([(each[source].eu, not each[source].is_right) for _, each in halves["fitting"]])
        for name, cut in (("default", OPTIONS.eu_threshold), ("fitted", fitted)):
            if cut is None:
                table.append([source, "none fits", "", "", ""])
                continue
            share = mean(source, lambda each, cut=cut: each.eu > cut, held)
            reached = partial(mean, source, lambda each, cut=cut: each.eu > cut or each.is_right)
            figures = [f"{share:.0%}", with_interval(reached, held, ".0%"), f"{alone + share * (1 - alone):.0%}"]
            table.append([source, f"{cut:.2f}, {name}", *figures])
    return table
