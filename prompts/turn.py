"""The fast profile's merged replies. A strict endpoint writes every field, so each has to earn its tokens."""

import json
import re
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ValidationError, WithJsonSchema, model_validator

from ..core.actions import Step, points
from ..core.moves import EACH
from ..core.pages.names import parse_name
from .schemas import Analysis, Deliveries, Lowered, Prediction, Probability, Score, Text, Texts, step_value

_ENDING = ("status", "answer", "choices", "evidence", "delivered", "confidence")
_NUMBER = re.compile(r"\[(\d{1,9})\](?:\s.*)?|(\d{1,9})")


def _step(given: Any) -> Step:
    """Reads [op, target, value], in which either of the last two may be left out."""
    if isinstance(given, dict):
        given = [given.get("op"), given.get("target"), given.get("value")]
    if not isinstance(given, list) or not 1 <= len(given) <= 3 or not isinstance(given[0], str):
        raise ValueError("a step is [op, target, value]")
    op, *rest = given[0].strip().lower(), *given[1:]
    has_target = len(rest) == 2 or (bool(rest) and _is_target(op, rest[0]))
    target, value = (*rest, None)[:2] if has_target else (None, *rest, None)[:2]
    value = json.dumps(value) if op == EACH and isinstance(value, list) else step_value(value)
    if not isinstance(target, str) or not (target := target.strip()):
        return Step(op=op, target=None if target == "" else target, value=value)
    # Digits in quotes may be a number or a name, which only the page can tell.
    number = _NUMBER.fullmatch(target)
    name = None if number and number[1] else parse_name(target)
    return Step(op=op, target=number and int(number[1] or number[2]), name=name, value=value)


def _is_target(op: str, only: Any) -> bool:
    """Returns whether the one part after the op is its target."""
    if not isinstance(only, str):
        return type(only) is int
    return (op in ("click", "hover") and not points(only)) or (op == "scroll" and bool(_NUMBER.fullmatch(only.strip())))


def _steps(given: Any) -> Any:
    """Takes one step for a list of one."""
    return [given] if isinstance(given, list) and given and isinstance(given[0], str) else given


ShortStep = Annotated[
    Step,
    BeforeValidator(_step),
    WithJsonSchema({"type": "array", "items": {"anyOf": [{"type": "string"}, {"type": "integer"}]}}),
]


# No class here has a docstring, since it would be sent with the schema.
class Move(BaseModel):
    steps: Annotated[list[ShortStep], BeforeValidator(_steps)]
    confidence: Probability
    write: Annotated[Literal["no", "yes", "again"], Lowered] = "no"

    @model_validator(mode="before")
    @classmethod
    def _flags(cls, given: Any) -> Any:
        """Takes true for "yes", and the flags of the actor's own reply. A warning is never lost to its spelling."""
        if not isinstance(given, dict) or isinstance(given.get("write"), str):
            return given
        flagged = given.get("write") or given.get("irreversible")
        return given | {"write": "again" if given.get("repeat") is True else "yes" if flagged else "no"}


def _move_or_none(given: Any) -> Any:
    """Takes bare steps for a move. What cannot be read counts as none, since the verdict stands without it."""
    try:
        return Move.model_validate({"confidence": 1} | ({"steps": given} if isinstance(given, list) else given))
    except (ValidationError, TypeError):
        return None


class End(BaseModel):
    status: Annotated[Literal["done", "impossible", "ask"], Lowered]
    answer: Text = ""
    choices: Texts = []
    evidence: Texts = []
    delivered: Deliveries = []
    confidence: Probability = 0


class Turn(BaseModel):
    reason: Text = ""
    score: Score | None = None
    subgoal_done: bool = False
    notes: Texts = []
    end: End | None = None
    uncertainty: Probability = 1
    criteria: Texts = []
    subgoals: Texts = []
    candidates: list[Move] = []

    @model_validator(mode="before")
    @classmethod
    def _nested(cls, given: Any) -> Any:
        """Takes the fields of `end` where they stand beside the others."""
        if not isinstance(given, dict) or given.get("end"):
            return given
        if str(given.get("status") or "continue").strip().lower() != "continue":
            return given | {"end": {name: given[name] for name in _ENDING if name in given}}
        return given | {"end": {"status": "ask", "answer": given["question"]} if given.get("question") else None}

    def analysis(self) -> Analysis:
        shared = {"notes": self.notes, "uncertainty": self.uncertainty, "criteria": self.criteria}
        if self.end is None or self.end.status == "ask":
            return Analysis(status="continue", question=self.end.answer if self.end else "", **shared)
        ending = self.end.model_dump()
        if self.end.status == "impossible":
            ending |= {"answer": "", "remaining": self.end.answer}
        return Analysis(**ending, **shared)


class Foresight(Prediction):
    incidental: bool = False
    reason: Text = ""
    score: Score
    next: Annotated[Move | None, BeforeValidator(_move_or_none)] = None
    done: Annotated[Text, BeforeValidator(lambda said: said if isinstance(said, str) else "")] = ""
