"""The race's totals as Markdown."""

from collections import Counter

CALL_SECONDS, TOKENS_A_SECOND = 1, 50
NAMES = {
    "default": "browser-use",
    "flash": "browser-use, flash",
    "playwright": "bare Playwright",
}
RATIOS = [("fast", "default"), ("fast", "flash")]


def means(total, with_judge):
    """Returns the mean of a task. The time outside the model always includes what a judge's call takes."""
    tasks = total["tasks"]
    calls, sent, received = (total[name] + with_judge * total[f"judge {name}"] for name in ("calls", "input", "output"))
    return {
        "calls": calls / tasks,
        "input tokens": sent / tasks,
        "input that repeats a prefix, %": 100 * total["repeated"] / max(sent, 1),
        "output tokens": received / tasks,
        "s to the first call": total["startup"] / tasks,
        "s outside the model": total["seconds"] / tasks,
        "s with modelled latency": (total["seconds"] + calls * CALL_SECONDS + received / TOKENS_A_SECOND) / tasks,
        "peak MB": total["memory"] / tasks / 1e6,
    }


def print_tables(rounds):
    totals = {name: sum((each[name] for each in rounds), Counter()) for name in rounds[0]}
    columns = {name: means(total, with_judge=False) for name, total in totals.items()}
    rows = list(next(iter(columns.values())))
    table = [["done", *(f"{total['done']}/{total['tasks']}" for total in totals.values())]]
    table += [[row, *(_figure(column[row]) for column in columns.values())] for row in rows]
    for part in ("calls", "input", "output"):
        table.append([f"judge's {part}", *(_figure(each[f"judge {part}"] / each["tasks"]) for each in totals.values())])
    _print(["mean of a task", *(NAMES.get(name, name) for name in totals)], table)

    pairs = [(*pair, judge) for pair in RATIOS if set(pair) <= set(totals) for judge in (False, True)]
    heads = [
        f"{NAMES.get(ours, ours)} ÷ {NAMES[theirs]}" + (" with its judge" if judge else "")
        for ours, theirs, judge in pairs
    ]
    table = [[row, *(_ratio([totals, *rounds], row, *pair) for pair in pairs)] for row in rows]
    _print(["ratio, and its range over the rounds", *heads], table)


def _ratio(totals, row, ours, theirs, with_judge):
    whole, *each = (means(total[ours], False)[row] / means(total[theirs], with_judge)[row] for total in totals)
    low, high = f"{min(each):.2f}", f"{max(each):.2f}"
    return f"{whole:.2f}" if low == high else f"{whole:.2f} ({low} to {high})"


def _print(heads, rows):
    print(f"\n| {' | '.join(heads)} |\n{'|---' * len(heads)}|")
    print("\n".join(f"| {' | '.join(row)} |" for row in rows))


def _figure(value):
    return "" if not value else f"{value:,.0f}" if value >= 50 else f"{value:.1f}" if value >= 2 else f"{value:.2f}"
