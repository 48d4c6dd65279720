"""Whether each MiniWoB++ task's controls appear in the observation, and whether the ops can work them.

A script for each task plays it from the rendered page and the ops alone, and the task's own reward judges it.
This measures the browser layer, not an agent: no model is involved.
"""

import argparse
import asyncio
from dataclasses import dataclass, field
from pathlib import Path

from player import Stuck, playing
from solvers import MAY_LOSE, NOT_SOLVED, SOLVERS

from webuncertainty.evals.sites import MiniWoB
from webuncertainty.tools.browser.page_scripts import API

PASS = 0.9  # Some tasks grade by distance in pixels.
EPISODE_SECONDS = 60
# The truth comes from the debugger's list of listeners, which the observation does not use on these pages.
CONTROLS = """((listed) => {
  const heard = (node) => ["click", "mousedown", "mouseup", "dblclick"].some((type) => getEventListeners(node)[type]);
  const native = (node) => node.matches("a[href], button, input, select, textarea, [contenteditable=true]");
  const controls = [...document.querySelectorAll("body *")].filter((node) => {
    const { left, top, width, height } = node.getBoundingClientRect();
    const hit = width > 2 && height > 2 && document.elementFromPoint(left + width / 2, top + height / 2);
    return hit && node.contains(hit) && (native(node) || heard(node));
  });
  // A listener may serve the elements inside its own, or be reached through a listed element around it.
  const shows = (node) => listed.some((each) => each === node || each.control === node ||
    (!native(node) && (node.contains(each) || each.contains(node))));
  return [controls.filter(shows).length, controls.length];
})"""


@dataclass
class Row:
    task: str
    shown: int = 0
    controls: int = 0
    rewards: list[float | None] = field(default_factory=list)
    ops: set[str] = field(default_factory=set)
    looked: bool = False
    why: str = ""

    @property
    def works(self):
        return self.shown == self.controls and all(reward is not None and reward >= PASS for reward in self.rewards)

    def __str__(self):
        rewards = ", ".join("none" if reward is None else f"{reward:.2g}" for reward in self.rewards)
        means = ", ".join(sorted(self.ops) + (["screenshot"] if self.looked else []))
        why = self.why or MAY_LOSE.get(self.task, "the reward fell short")
        verdict = "yes" if self.works else f"**no**: {why}".replace("|", "\\|")
        return f"| {self.task} | {self.shown}/{self.controls} | {rewards} | {means} | {verdict} |"


async def count_controls(player):
    driver = player.browser.driver
    ids = [driver.snapshot.elements[element.id][1] for element in player.all()]
    expression = f"{CONTROLS}({ids}.map({API}.element).filter(Boolean))"
    call = {"expression": expression, "includeCommandLineAPI": True, "returnByValue": True}
    return (await driver.tabs.current.cdp.send("Runtime.evaluate", call))["result"]["value"]


async def play(player, site, row, seed, verbose):
    await player.open(site.task_url(row.task, seed))
    shown, controls = await count_controls(player)
    row.shown, row.controls = row.shown + shown, row.controls + controls
    row.why = NOT_SOLVED.get(row.task) or row.why or ("a control is not listed" if shown < controls else "")
    if row.task in SOLVERS:
        try:
            await asyncio.wait_for(SOLVERS[row.task](player), EPISODE_SECONDS)
        except (Stuck, LookupError, ValueError, TypeError, TimeoutError) as error:
            await player.browser.drop("the episode was given up")
            if site.reward(row.task, seed) is None:
                row.why = row.why or f"seed {seed}: {str(error) or type(error).__name__}"
    row.rewards.append(reward := site.reward(row.task, seed))
    row.ops, row.looked = row.ops | player.ops, row.looked or player.looked
    if verbose and row.task in SOLVERS and (reward or 0) < PASS:
        print(f"seed {seed}: {site.utterance(row.task, seed)}\n{player.earlier if reward is not None else player.text}")


async def main(arguments):
    rows = []
    with MiniWoB() as site:
        async with playing() as player:
            for task in arguments.tasks or site.tasks:
                rows.append(row := Row(task))
                for seed in arguments.seeds:
                    await play(player, site, row, seed, arguments.verbose)
                print(row, flush=True)
    working = [row for row in rows if row.works]
    summary = (
        f"{len(working)} of {len(rows)} tasks work on all of the seeds {', '.join(map(str, arguments.seeds))}, "
        f"{sum(not row.looked for row in working)} of them from the text alone. "
        f"{sum(row.shown for row in rows)} of {sum(row.controls for row in rows)} controls are listed."
    )
    print(summary)
    if arguments.out:
        head = "| task | controls listed | rewards | means | works |\n|---|---|---|---|---|"
        origin = "Written by `benchmarks/miniwob.py`. docs/figures.md gives the method."
        text = "\n\n".join(["# MiniWoB++ by task", f"{origin}\n{summary}", "\n".join([head, *map(str, rows)])])
        arguments.out.write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", help="default: all 130")
    parser.add_argument("--seeds", type=int, nargs="+", default=[101, 102, 103])
    parser.add_argument("--out", type=Path, help="write the table to this Markdown file")
    parser.add_argument("--verbose", action="store_true", help="print the last page of each lost episode")
    asyncio.run(main(parser.parse_args()))
