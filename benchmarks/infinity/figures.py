"""The stored episodes as Markdown: the totals with their ratios, and each task."""

from collections import Counter

from counting import figures
from episode import AGENTS, OURS, RECORD, THEIRS, Episode
from protocol import AIMS

ROWS = {
    "passed": "passed",
    "calls": "calls",
    "input": "input characters",
    "new": "of those, no repeated prefix",
    "priced": "input, with a repeated prefix at a tenth",
    "output": "output characters",
    "messages input": "messages only: input characters",
    "messages new": "messages only: no repeated prefix",
    "messages priced": "messages only: with a repeated prefix at a tenth",
    "claimed": "said done",
    "false claims": "said done, and did not pass",
    "unclaimed": "passed, and did not say done",
    "false checks": "its own check held, and it did not pass",
    "unscored": "the checker crashed",
}
PER_TASK = {"calls": "calls", "input": "input", "new": "no repeated prefix", "priced": "at a tenth", "output": "output"}
WORDS = {True: "yes", False: "no", None: "unknown"}


def print_tables(out):
    played = {agent: {path.parent.name for path in (out / agent).glob(f"*/{RECORD}")} for agent in AGENTS}
    paired = played[OURS] & played[THEIRS]
    totals, rows = {agent: Counter() for agent in AGENTS}, []
    for task in sorted(played[OURS] | played[THEIRS]):
        for agent in (agent for agent in AGENTS if task in played[agent]):
            episode, counted = Episode.read(out / agent / task), figures(out / agent / task)
            totals[agent].update(_outcomes(episode) | counted if task in paired else {})
            said = [WORDS[episode.passed], episode.status, WORDS[episode.verified]]
            rows.append([task, agent, *said, *(f"{counted[name]:,.0f}" for name in PER_TASK)])
    heads = [f"total of the {len(paired)} tasks that both played", *AGENTS, "ratio", "aim"]
    _print(heads, [[label, *_compared(name, totals[OURS][name], totals[THEIRS][name])] for name, label in ROWS.items()])
    _print(["task", "agent", "passed", "it said", "its own check held", *PER_TASK.values()], rows)


def _outcomes(episode):
    claimed, failed = episode.status == "done", episode.passed is False
    return {
        "passed": int(bool(episode.passed)),
        "claimed": int(claimed),
        "false claims": int(claimed and failed),
        "unclaimed": int(bool(episode.passed) and not claimed),
        "false checks": int(bool(episode.verified) and failed),
        "unscored": int(episode.passed is None),
    }


def _compared(name, ours, theirs):
    aim = ""
    if name == "passed":
        aim = f"as many: {'met' if ours >= theirs else 'missed'}"
    elif name in AIMS:
        aim = f"{AIMS[name]} or less: {'met' if ours <= AIMS[name] * theirs else 'missed'}"
    return [f"{ours:,.0f}", f"{theirs:,.0f}", f"{ours / theirs:.2f}" if theirs else "", aim if ours or theirs else ""]


def _print(heads, rows):
    print(f"\n| {' | '.join(heads)} |\n{'|---' * len(heads)}|")
    print("\n".join(f"| {' | '.join(row)} |" for row in rows))
