"""The states that pick a checkpoint, and the accuracy of a model on them."""

import random
from collections.abc import Callable, Sequence

from pydantic import BaseModel

from ..core.statistics import grouped
from ..evals.world.judges import shared_words
from ..evals.world.metrics import Accuracy, Scored, accuracies
from ..evals.world.states import WorldState
from ..prompts import trained
from .examples import Example, in_turn

MOST_ACTIONS = 4  # of one page
Question = tuple[str, str]  # a system text and a user text


class Choice(BaseModel):
    """A state, with each of its actions as the question that the model is asked."""

    id: str
    goal: str
    right: Question
    wrong: list[Question]


def from_walk(examples: Sequence[Example], size: int, seed: int) -> list[Choice]:
    """Returns about `size` states made in hindsight, from pages on which several actions were tried.

    What one action really did is the goal, and the page's other actions are the wrong ones.
    """
    shuffled = random.Random(seed).sample(examples, len(examples))
    pages = map(_distinct, grouped(shuffled, lambda example: example.url).values())
    by_kind = grouped((page for page in pages if len(page) > 1), lambda page: page[0].kind)
    choices: list[Choice] = []
    for page in in_turn(by_kind.values()):
        if len(choices) >= size:
            break
        for right in page:
            wrong = [(other.system, other.user) for other in page if other is not right]
            choices.append(Choice(id=right.url, goal=right.answer, right=(right.system, right.user), wrong=wrong))
    return choices


def _distinct(examples: list[Example]) -> list[Example]:
    """Returns a few that differ in both action and outcome, since two ways to one outcome are both right."""
    kept: list[Example] = []
    for example in examples:
        if all(example.action != other.action and example.answer != other.answer for other in kept):
            kept.append(example)
    return kept[:MOST_ACTIONS]


def from_states(states: Sequence[WorldState], page_tokens: int) -> list[Choice]:
    choices = []
    for state in states:
        right, *wrong = (trained.question(state.page, action, page_tokens) for action in state.actions)
        choices.append(Choice(id=state.id, goal=state.task, right=right, wrong=wrong))
    return choices


def state_accuracy(choices: Sequence[Choice], predict: Callable[[list[Question]], list[str]]) -> Accuracy | None:
    """Returns how often the right action's prediction is nearest to the goal in words, or None with no states."""
    if not choices:
        return None
    questions = list(dict.fromkeys(question for choice in choices for question in (choice.right, *choice.wrong)))
    predicted, scored = dict(zip(questions, predict(questions), strict=True)), []
    for choice in choices:
        right, *wrong = (shared_words(choice.goal, predicted[each]) for each in (choice.right, *choice.wrong))
        scored.append(Scored(id=choice.id, right=right, wrong=wrong))
    return accuracies(scored).state
