"""The race's totals as Markdown."""

CALL_SECONDS, TOKENS_A_SECOND = 1, 50
NAMES = {"default": "browser-use", "flash": "browser-use, flash", "playwright": "bare Playwright"}


def means(total):
    tasks = total["tasks"]
    model_seconds = total["calls"] * CALL_SECONDS + total["output"] / TOKENS_A_SECOND
    return {
        "calls": total["calls"] / tasks,
        "calls an action": total["calls"] / total["actions"],
        "input tokens": total["input"] / tasks,
        "input that repeats a prefix, %": 100 * total["repeated"] / max(total["input"], 1),
        "output tokens": total["output"] / tasks,
        "s to the first call": total["startup"] / tasks,
        "s outside the model, from the first call": (total["seconds"] - total["startup"]) / tasks,
        "s outside the model, in all": total["seconds"] / tasks,
        "s with modelled latency": (total["seconds"] + model_seconds) / tasks,
        "peak MB": total["memory"] / tasks / 1e6,
    }


def print_tables(totals):
    columns = {name: means(total) for name, total in totals.items()}
    rivals = [name for name in ("default", "flash") if name in columns and "fast" in columns]
    heads = [NAMES.get(name, name) for name in columns] + [f"fast ÷ {NAMES[name]}" for name in rivals]
    print(f"\n| mean of a task | {' | '.join(heads)} |\n{'|---' * (len(heads) + 1)}|")
    done = [f"{total['done']}/{total['tasks']}" for total in totals.values()]
    print(f"| done | {' | '.join(done + [''] * len(rivals))} |")
    for row in next(iter(columns.values())):
        cells = [_figure(column[row]) for column in columns.values()]
        cells += [f"{columns['fast'][row] / columns[name][row]:.2f}" for name in rivals]
        print(f"| {row} | {' | '.join(cells)} |")


def _figure(value):
    return "" if not value else f"{value:,.0f}" if value >= 50 else f"{value:.1f}" if value >= 2 else f"{value:.2f}"
