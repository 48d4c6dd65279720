"""Prompts for a small model: a line of instruction, worked examples as earlier turns, and then the case at hand."""

import tomllib
from functools import cache
from importlib.resources import files
from typing import Any


@cache
def _read(name: str) -> dict[str, Any]:
    return tomllib.loads(files(__name__).joinpath(f"{name}.toml").read_text("utf-8"))


def turns(name: str, case: str, start: str = "", variant: str = "") -> list[tuple[str, str]]:
    """Returns the turns of a question about the case. `start` opens the reply.

    All before the case is the same in every call, so the model reads it once.
    A variant asks another question about the same examples, and has its own keys, such as `reply_in_words`.
    """
    prompt, suffix = _read(name), f"_{variant}" if variant else ""
    question = prompt.get(f"question{suffix}", "")
    made = [("system", prompt[f"system{suffix}"])]
    for example in prompt["example"]:
        made += [("human", f"{example['case']}\n{question}".strip()), ("ai", example[f"reply{suffix}"])]
    made.append(("human", f"{case}\n{question}".strip()))
    return [*made, ("ai", start)] if start else made
