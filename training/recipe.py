"""What a training run is told, and what it reports."""

from pathlib import Path

from pydantic import BaseModel, Field

from ..evals.world.metrics import Accuracy
from ..prompts.trained import DEFAULT_PAGE_TOKENS

DEFAULT_BASE = "Qwen/Qwen3-4B-Instruct-2507"


class Recipe(BaseModel, allow_inf_nan=False):
    """What is learnt, which cannot change once training has begun"""

    folders: list[Path]
    test: list[Path] = Field(default=[], description="A folder of another site, whose loss is reported too.")
    states: Path | None = Field(default=None, description="States that pick the checkpoint, as `eval world` reads.")
    base: str = Field(default=DEFAULT_BASE, min_length=1, description="A Hugging Face chat model, or its folder.")
    page_tokens: int = Field(default=DEFAULT_PAGE_TOKENS, ge=100, description="About how much of a page it sees.")
    learning_rate: float = Field(default=2e-4, gt=0, le=1, description="Constant, after a warm-up.")
    batch_size: int = Field(default=8, ge=1, le=1024, description="Examples in a step.")
    rank: int = Field(default=16, ge=1, le=512, description="Of the LoRA adapter.")
    held_out: int = Field(default=200, ge=1, description="The most examples that one measurement takes.")
    seed: int = Field(default=0, ge=0, lt=2**32, description="For the split, the adapter and the order of examples.")


class Limits(BaseModel, allow_inf_nan=False):
    """When training ends: at the first of these, which may change when it is continued"""

    epochs: float = Field(default=2, gt=0, le=1000, description="The most passes over the data.")
    steps: int | None = Field(default=None, ge=1, description="The most steps.")
    minutes: float | None = Field(default=None, gt=0, description="The most time in steps; measuring comes on top.")
    checks: int = Field(default=4, ge=1, description="How many evenly spaced checkpoints are compared.")


class Loss(BaseModel):
    """The mean over examples of an answer's cross-entropy, in nats for each token, with its 95% interval."""

    mean: float
    low: float
    high: float
    count: int


class CheckpointScore(BaseModel):
    """A checkpoint, measured on the validation data."""

    step: int
    accuracy: Accuracy | None  # state-level
    loss: Loss

    @property
    def merit(self) -> tuple[float, float]:
        return self.accuracy.rate if self.accuracy else 0, -self.loss.mean


class Report(BaseModel):
    recipe: Recipe
    page_tokens: int  # a run reads it: see `tools.model.trained`
    examples: dict[str, int]  # by side of the split
    kinds: dict[str, list[str]]
    steps: int = 0
    seconds: float = 0  # in steps
    checks: list[CheckpointScore] = []
    before: dict[str, Loss] = {}  # by set of held-out examples
    after: dict[str, Loss] = {}

    @property
    def best(self) -> CheckpointScore:
        return max(self.checks, key=lambda check: check.merit)
