"""The examples in the chat format of hosted fine-tuning: one JSON object of `messages` on each line."""

import json
from pathlib import Path

from ..core.errors import UsageError
from ..tools.files import private_folder, write_private
from .examples import Example, Split

FILES = ("train.jsonl", "validation.jsonl", "test.jsonl")


def export(split: Split, folder: Path) -> dict[str, int]:
    """Writes a file for each side of the split, and returns how many examples each holds."""
    if any(each.name not in FILES for each in folder.glob("*")):
        raise UsageError(f"{folder} holds other files: give a new folder with --out")
    private_folder(folder)
    sides = dict(zip(FILES, (split.train, split.validation, split.test), strict=True))
    for name, examples in sides.items():
        write_private(folder / name, "".join(map(_line, examples)))
    return {name: len(examples) for name, examples in sides.items()}


def _line(example: Example) -> str:
    turns = ("system", example.system), ("user", example.user), ("assistant", example.answer)
    return json.dumps({"messages": [{"role": role, "content": text} for role, text in turns]}) + "\n"
