"""Whether anything grows: over one run of 200 actions, and over 50 runs in one process. The model is scripted."""

import argparse
import asyncio
import gc
import json
import re
import sqlite3
import sys
import tempfile
import threading
from contextlib import closing
from itertools import pairwise
from pathlib import Path
from statistics import fmean, median

import psutil

from webuncertainty import Settings, arun, build_graph
from webuncertainty.core.text import estimate_tokens

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))
from support.scripted import Endpoint, click, foresee, last_turn, option, turn
from support.site import Site, redirect
from support.verifiers import saying

WRITE_EVERY, NOTE_EVERY = 10, 5
SCHEMAS = ("Turn", "Foresight", "Verification")
ROWS = 400  # more than fit into the page's budget


def page(seen):
    number = int(seen.query["n"])
    # No row is on two pages, so a page cannot be shown as a few changes.
    items = range(number * ROWS, (number + 1) * ROWS)
    rows = "".join(f"<li><a href=/item/{item}>Item {item}</a> costs {item % 997}" for item in items)
    onward = f"<a href='/?n={number + 1}'>Next</a>"
    if number % WRITE_EVERY == WRITE_EVERY - 1:
        onward = f"<form method=post action='/save?n={number + 1}'><button>Next</button></form>"
    return f"<h1>Page {number}</h1>{onward}<ul>{rows}</ul>"


def walker(last):
    def reply(call):
        number = int(re.search(r"Page (\d+)", call.page)[1])
        notes = [f"Page {number} begins with item {number * ROWS}."] if number % NOTE_EVERY == 0 else []
        going_on = turn(option(click("Next")), score=9, done=True, subgoals=[f"Leave page {number}"], notes=notes)
        return (last_turn() if number == last else going_on)[1]

    return "Turn", reply


async def one_long_run(llm, url, settings, actions):
    llm.always(walker(actions))
    result = await arun("Go through all the pages", url, settings, max_subgoals=2 * actions, max_calls=2 * actions)
    assert result.status == "done", result.reason
    events = [json.loads(line) for line in Path(result.run_dir, "events.jsonl").read_text().splitlines()]
    ends = [event["seconds"] for event in events if event["node"] == "mcts"]
    with closing(sqlite3.connect(Path(result.run_dir, "checkpoints.sqlite"))) as database:
        sizes = [size for (size,) in database.execute("select length(checkpoint) from checkpoints order by rowid")]
    series = {
        "prompt characters": (fmean, [len(call.system + call.user) for call in llm.asked("Turn")]),
        "ms a step": (median, [1000 * (end - start) for start, end in pairwise(ends)]),
        "bytes a checkpoint": (fmean, sizes),
    }
    print(f"| over {actions} actions, by quarter | 1 | 2 | 3 | 4 | 4 ÷ 2 |\n{'|---' * 6}|")
    for name, (middle, values) in series.items():
        quarters = [middle(values[part * len(values) // 4 : (part + 1) * len(values) // 4]) for part in range(4)]
        print(f"| {name} | {' | '.join(f'{each:,.0f}' for each in quarters)} | {quarters[3] / quarters[1]:.2f} |")
    print(
        f"\n| largest, with {settings.page_tokens:,} tokens for a page | characters | estimated tokens |\n{'|---' * 3}|"
    )
    texts = {schema: [call.system + call.user for call in llm.asked(schema)] for schema in SCHEMAS}
    for name, each in ({"page": [call.page for call in llm.calls]} | texts).items():
        print(f"| {name} | {max(map(len, each), default=0):,} | {max(map(estimate_tokens, each), default=0):,} |")


async def many_runs(llm, url, settings, runs):
    llm.always(walker(1))
    graph, process = build_graph(settings), psutil.Process()
    print(f"\n| after run | MB | threads | open files | child processes |\n{'|---' * 5}|")
    for number in range(1, runs + 1):
        assert (await graph.ainvoke({"task": "Go to the next page", "url": url}))["result"]["status"] == "done"
        llm.calls.clear()
        if number % 10 == 0:
            gc.collect()
            counts = threading.active_count(), process.num_fds(), len(process.children(recursive=True))
            print(f"| {number} | {process.memory_info().rss / 1e6:.0f} | {' | '.join(map(str, counts))} |", flush=True)


async def main(arguments):
    with Site() as site, Endpoint() as llm, tempfile.TemporaryDirectory() as folder:
        site["/"], site["/save"] = page, lambda seen: redirect(f"/?n={seen.query['n']}")
        llm.always(foresee(), saying())
        settings = Settings(model="scripted", base_url=llm.base_url, runs_dir=Path(folder), writes="auto")
        if arguments.actions:
            await one_long_run(llm, f"{site.url}/?n=0", settings, arguments.actions)
        if arguments.runs:
            await many_runs(llm, f"{site.url}/?n=0", settings, arguments.runs)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--actions", type=int, default=200)
    parser.add_argument("--runs", type=int, default=50)
    asyncio.run(main(parser.parse_args()))
