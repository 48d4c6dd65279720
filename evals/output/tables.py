"""The summary as tables of plain text, which the terminal and the HTML page both show."""

from typing import NamedTuple

from .summary import ArmSummary, EvalSummary, PairedDifference, Rate


class TextTable(NamedTuple):
    title: str
    header: list[str]
    rows: list[list[str]]


def tables(summary: EvalSummary) -> list[TextTable]:
    arms = summary.arms
    sites = sorted({site for arm in arms.values() for site in arm.sites})
    made = [
        TextTable(
            "Success, with 95% intervals",
            ["arm", "passed", "success %", "claimed", "false claims", "stray writes", "unscored"],
            [[name, *_success(arm)] for name, arm in arms.items()],
        ),
        TextTable(
            "Success % by site",
            ["site", *arms],
            [[site, *(_percent(arm.sites.get(site)) for arm in arms.values())] for site in sites if len(sites) > 1],
        ),
        TextTable(
            f"Against {next(iter(arms), '')}, on the same tasks",
            ["arm", "tasks", "gained", "lost", "points", "p", "calls"],
            [[name, *_paired(arm.paired)] for name, arm in arms.items() if arm.paired],
        ),
        TextTable(
            "Mean for a task",
            ["arm", "calls", "tokens in", "tokens out", "USD", "seconds"],
            [[name, *_spent(arm)] for name, arm in arms.items()],
        ),
    ]
    for setting, points in summary.sweeps.items():
        rows = [[value, f"{rate.passed}/{rate.tasks}", _percent(rate)] for value, rate in points.items()]
        made.append(TextTable(f"Sweep of {setting}", [setting, "passed", "success %"], rows))
    return [table for table in made if table.rows]


def _percent(rate: Rate | None) -> str:
    return "{:.1f} ({:.0f} to {:.0f})".format(*(100 * each for each in (rate.rate, *rate.interval))) if rate else ""


def _success(arm: ArmSummary) -> list[str]:
    counts = (arm.claimed, arm.false_claims, "n/a" if arm.strays is None else arm.strays, arm.unscored)
    return [f"{arm.passed}/{arm.tasks}", _percent(arm), *map(str, counts)]


def _paired(paired: PairedDifference) -> list[str]:
    points = "{:+.1f} ({:+.0f} to {:+.0f})".format(*(100 * each for each in (paired.difference, *paired.interval)))
    counts = map(str, (paired.tasks, paired.gained, paired.lost))
    return [*counts, points, f"{paired.p_value:.3f}" if paired.p_value >= 0.001 else "<0.001", f"{paired.calls:+.1f}"]


def _spent(arm: ArmSummary) -> list[str]:
    cost = "n/a" if arm.cost is None else f"{arm.cost:.4f}"
    return [f"{arm.calls:.1f}", f"{arm.input_tokens:,.0f}", f"{arm.output_tokens:,.0f}", cost, f"{arm.seconds:.1f}"]
