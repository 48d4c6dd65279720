"""`train`: a world model from the transitions of walks and finished runs."""

import argparse
import json
import sys
from importlib.util import find_spec
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel, ValidationError

from ..core import shell
from ..core.errors import UsageError
from ..tools.installation import install_command
from ..tools.model.trained import CARD
from ..training.examples import read_examples, split_by_kind
from ..training.export import export
from ..training.folder import DATA, ModelFolder, TrainingData, prepare
from ..training.recipe import Limits, Loss, Recipe, Report
from .flags import add_settings, flag_of

Flags = TypeVar("Flags", bound=BaseModel)
NEEDED = ("torch", "transformers", "llguidance", "peft", "trl")
COMMON = ("test", "states", "base", "page_tokens", *Limits.model_fields)


def declare_train(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add("folders", nargs="+", metavar="DIR", help="A folder of `learn`, or of a finished run.")
    add("--out", required=True, type=Path, metavar="MODEL_DIR", help="One that holds unfinished work is continued.")
    add("--export", action="store_true", help="Train nothing: write the data there, for hosted fine-tuning.")
    add("--json", action="store_true", help="Print the report, and nothing else, as JSON.")
    add("--quiet", action="store_true", help="Show no progress.")
    add_settings(parser, (Recipe, Limits), without={"folders"}, config=False, common=COMMON)
    parser.set_defaults(handle=train)


def train(arguments: argparse.Namespace) -> int:
    """Returns 0 if the model or the export was written."""
    recipe, limits = _given(Recipe, arguments), _given(Limits, arguments)
    recipe.folders, recipe.test = ([path.resolve() for path in paths] for paths in (recipe.folders, recipe.test))
    if arguments.export:
        return _export(recipe, arguments.out, arguments.json)
    if missing := [name for name in NEEDED if not find_spec(name)]:
        raise UsageError(f"Training needs {', '.join(missing)}: run {install_command('train')}")
    try:
        report = _train(recipe, limits, arguments.out, arguments.quiet)
    except KeyboardInterrupt:
        print("Stopped. To go on, run the same command.", file=sys.stderr)
        return 1
    print(report.model_dump_json(indent=2) if arguments.json else _in_words(report, arguments.out))
    return 0


def _given(kind: type[Flags], arguments: argparse.Namespace) -> Flags:
    try:
        return kind(**{name: value for name, value in vars(arguments).items() if name in kind.model_fields})
    except ValidationError as error:
        problem = error.errors()[0]
        raise UsageError(f"{flag_of(str(problem['loc'][0]))}: {problem['msg']}") from None


def _export(recipe: Recipe, out: Path, as_json: bool) -> int:
    counts = export(split_by_kind(read_examples(recipe.folders, recipe.page_tokens), recipe.seed), out)
    lines = [f"{out / name}: {count} examples" for name, count in counts.items()]
    use = f"Use a model tuned on them with: --role-model world=NAME --world-page-tokens {recipe.page_tokens}"
    print(json.dumps(counts) if as_json else "\n".join([*lines, use]))
    return 0


def _train(recipe: Recipe, limits: Limits, out: Path, quiet: bool) -> Report:
    def say(line: str) -> None:
        if not quiet:
            print(line, file=sys.stderr, flush=True)

    with ModelFolder(out) as folder:
        report = folder.report(recipe)
        if report and (out / CARD).exists():
            say(f"{out} is already trained. To train again, give a new --out.")
            return report
        data = folder.read(DATA, TrainingData)
        if not (data and report):
            data, report = prepare(recipe)
        going_on = f", going on from step {report.steps}" if report.steps else ""
        say(f"{len(data.train)} examples to learn from{going_on}")
        if not data.choices:
            say("No held-out page had two actions tried on it, so the validation loss picks the checkpoint.")
        from ..training.fitting import Training  # It brings torch, which takes seconds to import.

        return Training(folder, data, report, limits, say).run()


def _in_words(report: Report, out: Path) -> str:
    best = report.best
    why = f"a state-level accuracy of {best.accuracy.rate:.0%}" if best.accuracy else "the lowest validation loss"
    lines = [f"Kept step {best.step} of {report.steps}, with {why}."]
    for name, before in report.before.items():
        lines.append(f"Loss on {name}: {_shown(before)} before, {_shown(report.after[name])} after.")
    return "\n".join([*lines, f"Use it with: --role-model {shell.quote(f'world=local:{out.resolve()}')}"])


def _shown(loss: Loss) -> str:
    return f"{loss.mean:.2f} ({loss.low:.2f} to {loss.high:.2f})"
