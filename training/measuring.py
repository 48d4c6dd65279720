"""A model's loss and state-level accuracy on held-out data."""

import math
from collections.abc import Sequence
from statistics import fmean, stdev

import torch
from langchain_core.exceptions import ContextOverflowError

from ..core.errors import UsageError, WebUncertaintyError
from ..core.statistics import Z
from ..evals.world.asking import predict_embedded
from ..tools.model.local.engine import Engine
from ..tools.model.local.reader import Tokens
from .examples import Example
from .folder import TrainingData
from .recipe import CheckpointScore, Loss
from .selection import state_accuracy


def tokens_of(engine: Engine, example: Example) -> tuple[Tokens, Tokens]:
    """Returns the tokens of the question, as a run encodes them, and those of the answer."""
    try:
        return engine.lesson([("system", example.system), ("user", example.user)], example.answer)
    except ContextOverflowError as error:
        raise UsageError(f"{error}: give a lower --page-tokens") from None


def loss(engine: Engine, examples: Sequence[Example]) -> Loss:
    losses = [_loss_of(engine, *tokens_of(engine, example)) for example in examples]
    if not all(map(math.isfinite, losses)):
        raise WebUncertaintyError("The loss is no longer a number: give a lower --learning-rate and a new --out")
    mean, spread = fmean(losses), Z * stdev(losses) / math.sqrt(len(losses)) if len(losses) > 1 else 0
    return Loss(mean=mean, low=max(0, mean - spread), high=mean + spread, count=len(losses))


def _loss_of(engine: Engine, question: Tokens, answer: Tokens) -> float:
    ids = torch.tensor([[*question, *answer[:-1]]], device=engine.model.device)
    with torch.inference_mode():
        logits = engine.model(input_ids=ids, use_cache=False, logits_to_keep=len(answer)).logits[0]
        return torch.nn.functional.cross_entropy(logits.float(), torch.tensor(answer, device=ids.device)).item()


def check(engine: Engine, data: TrainingData, step: int, page_tokens: int) -> CheckpointScore:
    engine.model.eval()
    mean = loss(engine, data.validation)
    accuracy = state_accuracy(data.choices, lambda questions: predict_embedded(engine, questions, page_tokens))
    return CheckpointScore(step=step, accuracy=accuracy, loss=mean)
