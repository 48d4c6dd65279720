"""A model's folder. Until training ends, all its work is in `unfinished/`, from which it can be continued."""

import shutil
from pathlib import Path

from pydantic import BaseModel

from ..core.errors import UsageError
from ..evals.world.states import read_states
from ..tools.job_folder import JobFolder
from ..tools.model.trained import CARD
from . import selection
from .examples import Example, read_examples, sample, split_by_kind
from .recipe import Recipe, Report

WORK, DATA, REPORT = "unfinished", "unfinished/data.json", "unfinished/report.json"
UNSEEN_KINDS = "held-out kinds of page"


class TrainingData(BaseModel):
    """All that training reads. It is saved, since a walk may have grown by the time that training is continued."""

    train: list[Example]
    validation: list[Example]
    choices: list[selection.Choice]
    tests: dict[str, list[Example]]


def prepare(recipe: Recipe) -> tuple[TrainingData, Report]:
    """Returns the data, and a report with no results yet."""
    if shared := set(recipe.test) & set(recipe.folders):
        raise UsageError(f"{shared.pop()} cannot be both learnt from and given with --test")
    size, seed, page_tokens = recipe.held_out, recipe.seed, recipe.page_tokens
    split = split_by_kind(read_examples(recipe.folders, page_tokens), seed)
    tests = {UNSEEN_KINDS: split.test} | {str(each): read_examples([each], page_tokens) for each in recipe.test}
    if recipe.states:
        choices = selection.from_states(read_states(recipe.states), page_tokens)
    else:
        choices = selection.from_walk(split.validation, size, seed)
    tests = {name: sample(examples, size, seed) for name, examples in tests.items()}
    validation = sample(split.validation, size, seed)
    data = TrainingData(train=split.train, validation=validation, choices=choices, tests=tests)
    counts = {side: len(examples) for side, examples in split}
    kinds = {side: sorted({example.kind for example in examples}) for side, examples in split}
    return data, Report(recipe=recipe, page_tokens=page_tokens, examples=counts, kinds=kinds)


class ModelFolder(JobFolder):
    job, markers = "a training run", (WORK, CARD)

    def report(self, recipe: Recipe) -> Report | None:
        """Returns the report so far, or None if nothing has begun. Raises UsageError if it is of another recipe."""
        report = self.read(CARD, Report) or self.read(REPORT, Report)
        for name, value in report.recipe if report else ():
            if value != getattr(recipe, name):
                flag = "the folders" if name == "folders" else "--" + name.replace("_", "-")
                shown = ", ".join(map(str, value)) if isinstance(value, list) else value
                raise UsageError(f"{self.path} was trained with {flag} {shown or 'unset'}: give that, or a new --out")
        return report

    def begin(self, data: TrainingData, report: Report) -> None:
        (self.path / WORK).mkdir(exist_ok=True)
        self.write(DATA, data, indent=None)
        self.save(report)

    def save(self, report: Report) -> None:
        self.write(REPORT, report)

    def checkpoint(self, step: int) -> Path:
        return self.path / WORK / f"checkpoint-{step}"

    def prune(self, report: Report) -> None:
        """Deletes every checkpoint but the report's last and its best."""
        kept = {self.checkpoint(report.steps), self.checkpoint(report.best.step if report.checks else 0)}
        for path in set(self.path.glob(f"{WORK}/checkpoint-*")) - kept:
            shutil.rmtree(path)

    def finish(self, report: Report) -> None:
        self.write(CARD, report)
        shutil.rmtree(self.path / WORK)
