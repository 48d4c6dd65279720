"""The reply of each role. Parsing forgives what has one clear meaning, and rejects the rest so that it is re-asked."""

import re
from typing import Annotated, Any, Literal, get_args

from pydantic import AfterValidator, BaseModel, BeforeValidator, Field

from ..core.text import one_line, shorten
from ..core.writes.offers import Opinion, Sort


def _probability(value: float) -> float:
    if 10 < value <= 100:
        return value / 100
    if not 0 <= value <= 1:
        raise ValueError("must be a number from 0 to 1")
    return value


def _text(value: Any) -> Any:
    if isinstance(value, list):
        return "; ".join(map(str, value))
    return "" if value is None else str(value) if isinstance(value, int | float) else value


def _texts(value: Any) -> Any:
    texts = [_text(each) for each in (value if isinstance(value, list) else [value])]
    return [text for text in texts if not isinstance(text, str) or one_line(text)]


def _target(value: Any) -> Any:
    if not isinstance(value, str):
        return value
    found = re.match(r"\s*\[?(\d+)\]?(\s|$)", value)
    return int(found[1]) if found else value.strip() or None


def step_value(value: Any) -> Any:
    return " | ".join(map(str, value)) if isinstance(value, list) else None if value is None else _text(value)


Probability = Annotated[float, AfterValidator(_probability)]
Text = Annotated[str, BeforeValidator(_text)]
Texts = Annotated[list[str], BeforeValidator(_texts)]
Lowered = BeforeValidator(lambda value: value.strip().lower() if isinstance(value, str) else value)


def _deliveries(value: Any) -> Any:
    return [kind for kind in ("answer", "write", "download", "page") if kind in str(value).lower()]


def _numbers(value: Any) -> Any:
    """Takes "write 2" for 2. A text with no number stands for a write that it does not say, which is 0."""
    given = filter(None, value if isinstance(value, list) else [value])
    return [number for each in given for number in re.findall(r"\d{1,9}", str(each))[:1] or [0]]


Status = Annotated[Literal["continue", "done", "impossible"], Lowered]
Deliveries = Annotated[list[Literal["answer", "write", "download", "page"]], BeforeValidator(_deliveries)]
Numbers = Annotated[list[int], BeforeValidator(_numbers)]
Score = Annotated[float, Field(ge=0, le=10)]


class Analysis(BaseModel):
    notes: Texts = []
    remaining: Text = ""
    criteria: Texts = []
    status: Status
    uncertainty: Probability = 1
    question: Text = ""
    answer: Text = ""
    evidence: Texts = []
    delivered: Deliveries = []
    confidence: Probability = 0


class Plan(BaseModel):
    subgoals: Annotated[Texts, Field(min_length=1)]


class Subgoal(BaseModel):
    subgoal: Annotated[Text, Field(min_length=1)]


class ProposedStep(BaseModel):
    op: Annotated[str, Lowered]
    target: Annotated[int | None, BeforeValidator(_target)] = None
    value: Annotated[str | None, BeforeValidator(step_value)] = None


class Candidate(BaseModel):
    steps: list[ProposedStep]
    confidence: Probability
    irreversible: bool = False
    repeat: Annotated[bool, BeforeValidator(lambda value: value or False)] = False


class Candidates(BaseModel):
    candidates: list[Candidate]


class Fit(BaseModel):
    reason: Text = ""
    means_one: bool
    fitting: Numbers


class Evaluation(BaseModel):
    reason: Text = ""
    score: Score
    subgoal_done: bool = False
    notes: Texts = []


class Prediction(BaseModel):
    changes: Texts
    read_only: bool = False


class Sorted(BaseModel):
    number: int = 0
    does: Text = ""
    sort: Annotated[str, Lowered] = Field("", json_schema_extra={"enum": list(get_args(Sort))})
    dispensable: bool = False


class Sorting(BaseModel):
    opinions: list[Sorted] = []

    def by_index(self) -> dict[int, Opinion]:
        """Returns the opinions that name a sort."""
        return {
            each.number - 1: Opinion(sort=sort, does=shorten(one_line(each.does), 120), dispensable=each.dispensable)
            for each in self.opinions
            for sort in get_args(Sort)
            if sort == each.sort
        }


class Finding(BaseModel):
    claim: Text = ""
    quote: Text = ""
    verdict: Annotated[Literal["holds", "fails", "unseen"], Lowered]
    writes: Numbers = []


class Verification(BaseModel):
    checks: list[Finding]
    unasked: Numbers = []


class Refinement(BaseModel):
    keep: list[int]


class NextStep(BaseModel):
    action: Text


class Summary(BaseModel):
    summary: Annotated[Text, Field(min_length=1)]


class Conditions(BaseModel):
    reason: Text = ""
    has_condition: bool
    has_derived_value: bool
    decided_by: Texts = []
