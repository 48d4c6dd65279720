"""Runs tokens through a causal model, and keeps what it has read so that a shared start is read only once."""

import copy
import inspect
from collections.abc import Sequence
from threading import Event
from typing import Any

import torch
from transformers import DynamicCache
from transformers.cache_utils import DynamicLayer

Tokens = tuple[int, ...]
CHUNK = 256  # tokens between two looks at the stop signal
MOST_KEPT_TOKENS = 6000  # 1.2 GB for the default model


class Stopped(Exception):
    """Nobody waits for the reply any more."""


def shared_length(first: Sequence[int], second: Sequence[int]) -> int:
    pairs = enumerate(zip(first, second, strict=False))
    return next((place for place, (one, other) in pairs if one != other), min(len(first), len(second)))


class Reader:
    def __init__(self, model: Any) -> None:
        self._model = model
        self._kept: dict[Tokens, Any] = {}  # the least recently used comes first
        # A sliding window or a recurrent layer can be neither cut back nor masked into branches.
        arguments = inspect.signature(model.forward).parameters
        self.can_cut = {"position_ids", "logits_to_keep"} <= set(arguments) and all(
            type(layer) is DynamicLayer for layer in DynamicCache(config=model.config).layers
        )

    def branches(self, prompt: Tokens, paths: Sequence[Tokens], stop: Event) -> tuple[list[torch.Tensor], int]:
        """Returns the logits after the prompt and each path, and how many of the prompt's tokens were reused."""
        cache, reused = self._recall(prompt)
        if not self.can_cut:
            logits, cache = self.extend(cache, prompt, stop)
            return [self.extend(copy.deepcopy(cache), path, stop)[0] if path else logits for path in paths], 0
        # A pass costs as much as 25 tokens do, so the end of the prompt shares one with all the paths.
        split = max(reused, len(prompt) - CHUNK)
        if split > reused:
            cache = self.extend(cache, prompt[reused:split], stop)[1]
        logits = self._read_tree(cache, split, prompt[split:], paths)
        self.keep(prompt, cache)
        return list(logits), reused

    def begin(self, prompt: Tokens, stop: Event) -> tuple[torch.Tensor, Any, int]:
        """Returns the logits after the prompt, a cache to extend, and the number of tokens that were reused."""
        cache, reused = self._recall(prompt)
        logits, cache = self.extend(cache, prompt[reused:], stop)
        self.keep(prompt, cache)
        return logits, cache, reused

    def extend(self, cache: Any, tokens: Tokens, stop: Event) -> tuple[torch.Tensor, Any]:
        output: Any = None
        for start in range(0, len(tokens), CHUNK):
            if stop.is_set():
                raise Stopped
            ids = torch.tensor([tokens[start : start + CHUNK]], device=self._model.device)
            output = self._model(input_ids=ids, cache=cache, use_cache=True, logits_to_keep=1)
            cache = output.cache
        return output.logits[0, -1].float().cpu(), cache

    def keep(self, prompt: Tokens, cache: Any) -> None:
        if not self.can_cut:
            return
        self._kept.pop(prompt, None)
        self._kept[prompt] = _cut(cache, len(prompt))
        while len(self._kept) > 1 and sum(map(len, self._kept)) > MOST_KEPT_TOKENS:
            del self._kept[max(self._kept, key=lambda kept: kept is not prompt and self._spare(kept))]

    def _spare(self, kept: Tokens) -> int:
        """Ranks a prompt for eviction: 2 if a later one holds most of it, else 1. So a rare kind survives."""
        later = list(self._kept)[list(self._kept).index(kept) + 1 :]
        return 1 + any(2 * shared_length(kept, other) > len(kept) for other in later)

    def _recall(self, prompt: Tokens) -> tuple[Any, int]:
        best = max(self._kept, key=lambda kept: shared_length(kept, prompt), default=())
        if length := min(shared_length(best, prompt), len(prompt) - 1):
            return _cut(self._kept[best], length), length
        return DynamicCache(config=self._model.config) if self.can_cut else None, 0

    def _read_tree(self, cache: Any, start: int, trunk: Tokens, paths: Sequence[Tokens]) -> torch.Tensor:
        """Returns the logits after each path, from one pass in which a token sees only the prompt and its own path."""
        twigs = list(dict.fromkeys(path[:end] for path in paths for end in range(1, len(path) + 1)))
        place = {(): len(trunk) - 1} | {twig: len(trunk) + index for index, twig in enumerate(twigs)}
        size, device, dtype = len(trunk) + len(twigs), self._model.device, self._model.dtype
        sees = torch.ones(size, start + size, dtype=torch.bool).tril(start)
        sees[:, start + len(trunk) :] = False
        for twig in twigs:
            sees[place[twig], [start + place[twig[:end]] for end in range(1, len(twig) + 1)]] = True
        mask = torch.zeros(sees.shape, dtype=dtype).masked_fill(~sees, torch.finfo(dtype).min)
        positions = [*range(len(trunk)), *(len(trunk) + len(twig) - 1 for twig in twigs)]
        output = self._model(
            input_ids=torch.tensor([[*trunk, *(twig[-1] for twig in twigs)]], device=device),
            position_ids=torch.tensor([positions], device=device) + start,
            attention_mask=mask[None, None].to(device),
            cache=cache,
            use_cache=True,
            logits_to_keep=torch.tensor([place[path] for path in paths], device=device),
        )
        return output.logits[0].float().cpu()


def _cut(cache: Any, length: int) -> Any:
    """Returns the cache cut to that length. It shares the tensors, which a layer replaces and never changes."""
    shorter = copy.copy(cache)
    shorter.layers = [copy.copy(layer) for layer in cache.layers]
    for layer in shorter.layers:
        layer.keys, layer.values = layer.keys[..., :length, :], layer.values[..., :length, :]
    return shorter
