"""The race's tasks, each with the right actions."""

import tomllib
from dataclasses import dataclass
from pathlib import Path

WRONG_EVERY = 5


@dataclass
class Step:
    op: str
    label: str
    css: str
    value: str | None = None
    within: str = ""  # words of its row, where its name is not enough

    def __post_init__(self):
        first, _, rest = self.label.partition(" ")
        self.role, self.name = (first, rest) if first.islower() else ("", self.label)


@dataclass
class Turn:
    goal: str
    saw: str
    steps: list[Step]
    effect: str = ""  # set if it writes
    wrong: Step | None = None  # the first choice in the variant with mistakes


@dataclass
class Task:
    name: str
    site: str
    words: str
    turns: list[Turn]
    path: str = ""
    seed: int = 0
    check: str = ""
    decoy: str = ""

    def url(self, site):
        return site.url + self.path if self.path else site.task_url(self.name, self.seed)

    def is_done(self, site):
        return site.query(self.check) == [(1,)] if self.check else site.reward(self.name, self.seed) == 1

    def mistake(self, turn):
        """A link that leads away, or on a page with no links a wrong text."""
        first = turn.steps[0]
        if self.decoy:
            return Step("click", f"link {self.decoy}", f"a:text-is('{self.decoy}')")
        return Step("type", first.label, first.css, "wrong")


def _step(parts):
    *given, last = parts
    return Step(*given, **last) if isinstance(last, dict) else Step(*parts)


def load():
    table = tomllib.loads(Path(__file__).with_name("tasks.toml").read_text())
    tasks = []
    for task in table["tasks"]:
        turns = [table["shared"][turn] if isinstance(turn, str) else turn for turn in task["turns"]]
        turns = [Turn(**turn | {"steps": list(map(_step, turn["steps"]))}) for turn in turns]
        tasks.append(Task(**task | {"turns": turns}))
    every = [(task, turn) for task in tasks for turn in task.turns]
    for task, turn in every[1::WRONG_EVERY]:
        turn.wrong = task.mistake(turn)
    return tasks
