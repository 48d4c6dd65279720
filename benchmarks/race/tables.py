"""The race's totals as Markdown."""

from collections import Counter

CALL_SECONDS, TOKENS_A_SECOND = 1, 50
PREFIX_PRICE = 0.1
OURS, THEIRS = "fast", "browser-use"


def means(total):
    tasks, calls, sent, received = (total[name] for name in ("tasks", "calls", "input", "output"))
    return {
        "calls": calls / tasks,
        "input tokens": sent / tasks,
        "input, with a repeated prefix at a tenth": (sent - total["repeated"] * (1 - PREFIX_PRICE)) / tasks,
        "output tokens": received / tasks,
        "s to the first call": total["startup"] / tasks,
        "s outside the model": total["seconds"] / tasks,
        "s with modelled latency": (total["seconds"] + calls * CALL_SECONDS + received / TOKENS_A_SECOND) / tasks,
        "peak MB": total["memory"] / tasks / 1e6,
    }


def print_tables(rounds):
    totals = {name: sum((each[name] for each in rounds), Counter()) for name in rounds[0]}
    columns = [means(total) for total in totals.values()]
    heads = ["mean of a task", *totals]
    table = [["done", *(f"{total['done']}/{total['tasks']}" for total in totals.values())]]
    table += [[row, *(_figure(column[row]) for column in columns)] for row in columns[0]]
    if {OURS, THEIRS} <= totals.keys():
        heads.append(f"{OURS} ÷ {THEIRS}")
        for row in table:
            row.append(_ratio([totals, *rounds], row[0]) if row[0] in columns[0] else "")
    print(f"\n| {' | '.join(heads)} |\n{'|---' * len(heads)}|")
    print("\n".join(f"| {' | '.join(row)} |" for row in table))


def _ratio(totals, row):
    """Returns the ratio of the whole, with its range over the rounds."""
    whole, *each = (means(total[OURS])[row] / means(total[THEIRS])[row] for total in totals)
    low, high = f"{min(each):.2f}", f"{max(each):.2f}"
    return f"{whole:.2f}" if low == high else f"{whole:.2f} ({low} to {high})"


def _figure(value):
    return "" if not value else f"{value:,.0f}" if value >= 50 else f"{value:.1f}" if value >= 2 else f"{value:.2f}"
