"""Transitions as examples to learn from, split so that no kind of page is on two sides."""

import random
from collections.abc import Iterable, Sequence
from itertools import chain, zip_longest
from pathlib import Path
from typing import TypeVar

from pydantic import BaseModel

from ..core.errors import UsageError
from ..core.statistics import grouped
from ..core.text import one_line
from ..learning.transitions import read_transitions
from ..prompts import trained

HELD_OUT_SHARE = 0.1  # for each of validation and test
T = TypeVar("T")


class Example(BaseModel, frozen=True):
    url: str
    kind: str
    action: str
    system: str
    user: str
    answer: str


class Split(BaseModel):
    train: list[Example]
    validation: list[Example]  # picks the checkpoint
    test: list[Example]  # is only reported


def read_examples(folders: Sequence[Path], page_tokens: int) -> list[Example]:
    """Returns the folders' transitions as examples, without repeats."""
    examples: dict[tuple[str, str], Example] = {}
    for folder in folders:
        transitions = [each for each in read_transitions(folder) if any(map(one_line, each.changes))]
        if not transitions:
            raise UsageError(f"No transition in {folder} names a change")
        for each in transitions:
            system, user = map(_encodable, trained.question(each.page, each.action, page_tokens))
            texts = {"system": system, "user": user, "answer": trained.answer(each.changes, page_tokens)}
            example = Example(url=each.url, kind=each.kind, action=each.action, **texts)
            examples.setdefault((example.user, example.answer), example)
    return list(examples.values())


def _encodable(text: str) -> str:
    return text.encode(errors="replace").decode()  # A page can hold half of a surrogate pair.


def split_by_kind(examples: Sequence[Example], seed: int) -> Split:
    """Returns a split in which validation and test each get whole kinds of page, about a tenth of the examples."""
    kinds = [group for _, group in sorted(grouped(examples, lambda example: example.kind).items())]
    if len(kinds) < 3:
        raise UsageError(f"Training needs three kinds of page, to hold two out, and there are {len(kinds)}: walk more")
    random.Random(seed).shuffle(kinds)
    largest = max(kinds, key=len)
    kinds.remove(largest)
    wanted = HELD_OUT_SHARE * len(examples)
    validation, test = _take(kinds, wanted, leave=1), _take(kinds, wanted, leave=0)
    return Split(train=[*largest, *chain(*kinds)], validation=validation, test=test)


def _take(kinds: list[list[Example]], wanted: float, leave: int) -> list[Example]:
    """Removes kinds that together come near `wanted` examples, and returns those. It takes at least one kind."""
    taken: list[Example] = []
    for kind in list(kinds):
        if len(taken) < wanted and len(taken) + len(kind) <= 1.25 * wanted and len(kinds) > leave:
            taken += kind
            kinds.remove(kind)
    return taken or kinds.pop(kinds.index(min(kinds, key=len)))


def in_turn(groups: Iterable[Sequence[T]]) -> list[T]:
    """Returns the first of each group, then the second of each, and so on."""
    return [item for row in zip_longest(*groups) for item in row if item is not None]


def sample(examples: Sequence[Example], size: int, seed: int) -> list[Example]:
    """Returns up to `size` examples, spread evenly over the kinds of page."""
    shuffled = random.Random(seed).sample(examples, len(examples))
    return in_turn(grouped(shuffled, lambda example: example.kind).values())[:size]
