"""The embedded model on ten easy MiniWoB++ tasks: the full graph against the reactive baseline, and its confidences.

Each finished episode is appended to --out, and is not played again. docs/figures.md gives the method.
"""

import argparse
import asyncio
import json
import re
import tempfile
from pathlib import Path

from player import playing

from webuncertainty import Settings, arun
from webuncertainty.core.actions import Step
from webuncertainty.core.statistics import auroc_in_words, paired_interval, wilson
from webuncertainty.evals.sites import MiniWoB
from webuncertainty.nodes.policies.small.legal_actions import LegalAction, takes_text
from webuncertainty.nodes.policies.small.scorer import Scorer
from webuncertainty.tools.model.client import Models
from webuncertainty.tools.model.meter import Meter

TASKS = [
    "click-button", "click-link", "enter-text", "login-user", "click-checkboxes",
    "choose-list", "click-tab", "click-dialog", "click-option", "focus-text",
]  # fmt: skip
ARMS = ("reactive", "mcts")
SOURCES = {"chance": "tokens, chance among legal moves", "yes": "tokens, chance of yes", "stated": "words, 0 to 10"}
RATED = 2  # moves of each page, the likeliest first
# The wall clock is left out of the budget, so that a busy machine loses no episode.
LIMITS = {"max_subgoals": 12, "max_calls": 120, "timeout": 36_000, "screenshots": False, "writes": "auto"}


def right_moves(name, task, page):
    """The moves that bring the episode nearer its reward. Only the labels come from here."""
    lines, quotes = list(page.elements.values()), re.findall(r'"(.*?)"', task)
    fields, buttons = [line for line in lines if takes_text(line)], [line for line in lines if line.role == "button"]
    if name in ("click-button", "click-link", "click-tab"):
        wanted = quotes[0] if quotes else re.search(r"Tab #\d", task)[0]
        return [LegalAction("click", line) for line in lines if line.text == wanted and line not in fields]
    if name == "focus-text":
        return [LegalAction("click", fields[0])]
    if name in ("enter-text", "login-user"):
        empty = [(line, text) for line, text in zip(fields, quotes, strict=True) if "filled" not in line.states]
        left = [LegalAction("type", line, text) for line, text in empty if not line.value]
    elif name == "choose-list":
        wanted = re.match(r"Select (.*) from the list", task)[1]
        left = [LegalAction("select", lines[0], wanted)] if lines[0].value != wanted else []
    else:
        wanted = found[1].split(", ") if (found := re.match(r"Select (.*) and click", task)) else []
        left = [LegalAction("click", line) for line in lines if line.text in wanted and "unchecked" in line.states]
    return left or [LegalAction("click", buttons[-1])]


async def walk(player, site, name, seed, settings):
    """Follows a right path, and has the model rate its own likeliest moves on each page."""
    model, rated, done = Models(settings, Meter(settings)).embedded("actor"), [], []
    await player.open(site.task_url(name, seed))
    task = site.utterance(name, seed)
    while site.reward(name, seed) is None:
        mind, right = Scorer(model, task, done), right_moves(name, task, player.browser.page)
        for move, chance in (await mind.next_moves(player.browser.page, settings.page_tokens))[:RATED]:
            yes, stated = [await mind.approval(str(move), in_words=in_words) for in_words in (False, True)]
            row = {"move": str(move), "right": str(move) in map(str, right), "chance": chance}
            rated.append(row | {"yes": yes, "stated": stated})
        await player.act(Step(op=right[0].op, target=right[0].line.id, value=right[0].value))
        done = [*done, str(right[0])]
    assert site.reward(name, seed) > 0, f"the labels of {name} with seed {seed} do not solve it"
    return {"task": task, "rated": rated}


async def play(site, name, seed, task, settings, search):
    result = await arun(task, site.task_url(name, seed), settings, search=search)
    facts = {"status": result.status, "confidence": result.confidence, "calls": result.usage.calls}
    # click-checkboxes gives part of the reward for part of the work, which does not count.
    return facts | {"won": site.reward(name, seed) == 1, "reward": site.reward(name, seed), "run": result.run_dir}


async def episode(player, site, name, seed, settings, parts):
    site.reset()
    await player.open(site.task_url(name, seed))
    row = {"name": name, "seed": seed, "task": site.utterance(name, seed)}
    for part in parts:
        site.reset()
        if part == "walk":
            row[part] = await walk(player, site, name, seed, settings)
        else:
            row[part] = await play(site, name, seed, row["task"], settings, part)
    return row


def report(rows):
    for arm in (arm for arm in ARMS if all(arm in row for row in rows)):
        runs = [row[arm] for row in rows]
        won, claimed = sum(run["won"] for run in runs), sum(run["status"] == "done" for run in runs)
        low, high = wilson(won, len(runs))
        calls = sum(run["calls"] for run in runs) / len(runs)
        print(f"{arm}: {won}/{len(runs)} ({low:.0%} to {high:.0%}), {claimed} claimed, {calls:.1f} calls an episode")
        area = auroc_in_words([[(run["confidence"], run["won"])] for run in runs])
        print(f"  AUROC of the result's confidence: {area}")
    if all(arm in row for row in rows for arm in ARMS):
        changes = [row["mcts"]["won"] - row["reactive"]["won"] for row in rows]
        low, high = paired_interval(changes.count(1), changes.count(-1), len(rows))
        print(f"mcts gains {changes.count(1)} and loses {changes.count(-1)}: a difference of {low:+.0%} to {high:+.0%}")
    if walks := [row["walk"]["rated"] for row in rows if "walk" in row]:
        right = [move["right"] for moves in walks for move in moves]
        print(f"AUROC over {sum(right)} right and {len(right) - sum(right)} wrong moves of {len(walks)} episodes:")
        for source, label in SOURCES.items():
            area = auroc_in_words([[(move[source], move["right"]) for move in moves] for moves in walks])
            print(f"  {label}: {area}")


async def main(arguments):
    lines = arguments.out.read_text().splitlines() if arguments.out.exists() else []
    rows = {(row["name"], row["seed"]): row for row in map(json.loads, lines)}
    wanted = [(name, seed) for seed in arguments.seeds for name in arguments.tasks or TASKS]
    with MiniWoB() as site, tempfile.TemporaryDirectory() as scratch:
        settings = Settings(model=arguments.model, runs_dir=arguments.runs_dir or Path(scratch), **LIMITS)
        async with playing() as player:
            for key in wanted:
                if parts := [part for part in arguments.parts if part not in rows.get(key, {})]:
                    rows[key] = rows.get(key, {}) | await episode(player, site, *key, settings, parts)
                    with arguments.out.open("a") as out:
                        print(json.dumps(rows[key]), file=out)
                    print(*key, {arm: rows[key][arm]["reward"] for arm in ARMS if arm in parts}, flush=True)
    report([rows[key] for key in wanted])


def parsed(argv=None):
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("tasks", nargs="*", help=f"default: {', '.join(TASKS)}")
    parser.add_argument("--seeds", type=int, nargs="+", default=[9101, 9102, 9103])
    parser.add_argument("--parts", nargs="+", choices=[*ARMS, "walk"], default=[*ARMS, "walk"])
    parser.add_argument("--model", default="local")
    parser.add_argument("--out", type=Path, required=True, help="a JSON Lines file")
    parser.add_argument("--runs-dir", type=Path, help="keep the run folders here")
    return parser.parse_args(argv)


if __name__ == "__main__":
    asyncio.run(main(parsed()))
