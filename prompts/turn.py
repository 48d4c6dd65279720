"""The fast profile's merged reply. A strict endpoint writes every field, so each has to earn its tokens."""

import re
from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, WithJsonSchema, model_validator

from .schemas import Analysis, Candidate, Deliveries, Lowered, Probability, ProposedStep, Score, Text, Texts

_ENDING = ("status", "answer", "evidence", "delivered", "confidence")
_AIMED = ("click", "hover", "scroll")
_ID = re.compile(r"\s*(\d+|\[\d+\])\s*")


def _step(given: Any) -> Any:
    """Reads [op, target, value], in which either of the last two may be left out.

    A target is a number. It may be in quotes where the op enters no text, so a click on the text "12" is
    ["click", "", "12"].
    """
    if not isinstance(given, list):
        return given
    if not 1 <= len(given) <= 3:
        raise ValueError("a step is [op, target, value]")
    op, *rest = given
    quoted_id = str(op).strip().lower() in _AIMED and bool(rest) and _ID.fullmatch(str(rest[0]))
    has_target = len(rest) == 2 or (bool(rest) and type(rest[0]) is int) or quoted_id
    target, value = (*rest, None)[:2] if has_target else (None, *rest, None)[:2]
    return {"op": op, "target": target, "value": value}


def _steps(given: Any) -> Any:
    """Takes one step for a list of one."""
    return [given] if isinstance(given, list) and given and isinstance(given[0], str) else given


ShortStep = Annotated[
    ProposedStep,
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

    def candidate(self) -> Candidate:
        flags = {"irreversible": self.write != "no", "repeat": self.write == "again"}
        return Candidate(steps=self.steps, confidence=self.confidence, **flags)


class End(BaseModel):
    status: Annotated[Literal["done", "impossible", "ask"], Lowered]
    answer: Text = ""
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
