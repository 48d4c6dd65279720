"""Scores a world model on states, beside baselines that predict nothing."""

from collections.abc import Callable, Sequence
from typing import Any

from pydantic import BaseModel

from ...core.results.result import Usage
from ...core.text import one_line, shorten
from ...nodes.policies.world_model import LONGEST_PREDICTION
from ...tools.job_folder import JobFolder
from .asking import WorldAndJudge
from .metrics import Accuracies, Scored, accuracies, chance
from .states import WorldState

REPLIES = "replies.jsonl"
Line = dict[str, Any]  # of results.jsonl
MODEL, ALL = "model", "all"
BASELINES: dict[str, Callable[[str], str]] = {
    "nothing changes": lambda _action: "Nothing changes.",
    "repeats the action": lambda action: f"The page shows the result of: {action}",
}


class WorldFolder(JobFolder):
    job, markers = "an evaluation", (REPLIES,)


class WorldSummary(BaseModel):
    suite: str = "world"
    world: str
    judge: str
    tasks: int
    passed: int  # tasks in which the right action won at every state
    accuracies: dict[str, dict[str, Accuracies]]  # by site, and then by the model or a baseline
    usage: Usage  # of this command, without the replies that were kept
    folder: str


async def evaluate(states: Sequence[WorldState], models: WorldAndJudge, folder: WorldFolder) -> WorldSummary:
    """Returns the summary. It also writes that to `folder`, with each action's prediction and score."""
    cases = [(state, action) for state in states for action in state.actions]
    predictions = {MODEL: [shorten(one_line(each), LONGEST_PREDICTION) for each in await models.predict(cases)]}
    predictions |= {name: [predict(action) for _, action in cases] for name, predict in BASELINES.items()}
    results = {name: await _results(states, texts, models) for name, texts in predictions.items()}
    sites = list(dict.fromkeys(state.site for state in states))
    table = {site: _figures(results, [site]) for site in sites if len(sites) > 1} | {ALL: _figures(results, sites)}
    task = table[ALL][MODEL].task
    counts = {"tasks": task.count, "passed": round(task.rate * task.count), "usage": models.meter.usage}
    summary = WorldSummary(world=models.world, judge=models.judge, accuracies=table, folder=str(folder.path), **counts)
    folder.write_lines("results.jsonl", results[MODEL])
    folder.write("summary.json", summary)
    return summary


async def _results(states: Sequence[WorldState], predictions: Sequence[str], models: WorldAndJudge) -> list[Line]:
    """Returns each state with the scores of its actions, given a prediction for each action of each state."""
    cases = [state for state in states for _ in state.actions]
    left = zip(predictions, await models.score(list(zip(cases, predictions, strict=True))), strict=True)
    lines = []
    for state in states:
        right, *wrong = (
            {"action": action, "prediction": text, "score": score}
            for action, (text, score) in zip(state.actions, left, strict=False)
        )
        lines.append(state.model_dump(include={"id", "site", "task", "done"}) | {"right": right, "wrong": wrong})
    return lines


def _figures(results: dict[str, list[Line]], sites: list[str]) -> dict[str, Accuracies]:
    scored = {name: [_scored(line) for line in lines if line["site"] in sites] for name, lines in results.items()}
    return {name: accuracies(each) for name, each in scored.items()} | {"chance": chance(scored[MODEL])}


def _scored(line: Line) -> Scored:
    return Scored(id=line["id"], right=line["right"]["score"], wrong=[each["score"] for each in line["wrong"]])
