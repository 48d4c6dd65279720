"""How an embedded model answers the nodes: by scoring a few choices after a short prompt, in place of writing JSON."""

from collections.abc import Awaitable, Callable
from typing import Any

from . import answers

# By the template that each stands in for. Any other question is put to the model as it is to a large one.
ANSWERS: dict[str, Callable[..., Awaitable[Any]]] = {
    "analyst": answers.analysis,
    "plan_explicit": answers.plan,
    "plan_implicit": answers.subgoal,
    "actor": answers.candidates,
    "evaluator": answers.evaluation,
    "world": answers.prediction,
    "dream_evaluator": answers.dream_evaluation,
    "data": answers.data,
}
