"""Prompts for a small model: a line of instruction, worked examples as earlier turns, and then the case at hand."""

import tomllib
from functools import cache
from importlib.resources import files

Turns = list[tuple[str, str]]


@cache
def _opening(name: str) -> Turns:
    prompt = tomllib.loads(files(__name__).joinpath(f"{name}.toml").read_text("utf-8"))
    turns = [("system", prompt["system"])]
    for example in prompt["example"]:
        turns += [("human", example["case"].strip()), ("ai", example["reply"])]
    return turns


def turns(name: str, case: str) -> Turns:
    """All but the last turn is the same in every call, so the model reads it once."""
    return [*_opening(name), ("human", case)]
