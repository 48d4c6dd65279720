"""Runs many prompts through a transformers model together, which on a CPU is several times as fast as one by one.

A system text is read once for all its prompts, and the samples of one prompt share each token on which they agree.
"""

from collections.abc import Generator, Iterable
from dataclasses import dataclass, field
from typing import Any

import torch
from transformers import AttentionInterface, AutoModelForCausalLM

MOST_AT_ONCE, FULL_STEP = 64, 256  # jobs, and the tokens of a step from which no more of them begin
_attention = torch.ops.aten._scaled_dot_product_flash_attention_for_cpu  # It also returns the softmax's log sum.


@dataclass(eq=False)
class Cache:
    """The keys and values, by layer, of a prompt and of all that its samples have written."""

    prefix: "Cache | None" = None
    size: int = 0
    layers: dict[int, torch.Tensor] = field(default_factory=dict)


@dataclass
class Feed:
    cache: Cache
    tokens: list[int]
    sees: torch.Tensor  # for each token, which of the cache's and of these come before it or are itself
    outputs: int  # how many of the last tokens need their logits


Job = Generator[Feed, torch.Tensor, Any]  # It is sent the logits of each feed.


def reading(cache: Cache, tokens: list[int]) -> Feed:
    return Feed(cache, tokens, torch.ones(len(tokens), len(tokens), dtype=torch.bool).tril(), 1)


class Batcher:
    def __init__(self, name: str) -> None:
        AttentionInterface.register("batched", _attend)
        self._model = AutoModelForCausalLM.from_pretrained(name, dtype=torch.bfloat16, attn_implementation="batched")

    @torch.inference_mode()
    def run(self, jobs: Iterable[Job]) -> None:
        waiting, running = iter(jobs), dict[Job, Feed]()
        while True:
            while len(running) < MOST_AT_ONCE and sum(len(each.tokens) for each in running.values()) < FULL_STEP:
                if (job := next(waiting, None)) is None:
                    break
                running[job] = next(job)
            if not running:
                return
            for job, logits in zip(list(running), self._step(list(running.values())), strict=True):
                try:
                    running[job] = job.send(logits)
                except StopIteration:
                    del running[job]

    def _step(self, feeds: list[Feed]) -> tuple[torch.Tensor, ...]:
        tokens = torch.tensor([[token for each in feeds for token in each.tokens]])
        starts = [each.cache.prefix.size if each.cache.prefix else 0 for each in feeds]
        positions = torch.cat([start + each.sees.sum(1) - 1 for start, each in zip(starts, feeds, strict=True)])
        heads = self._model.config.num_attention_heads // self._model.config.num_key_value_heads
        masks = [torch.where(each.sees, 0.0, -torch.inf).repeat(heads, 1) for each in feeds]
        arguments = {"attention_mask": {"full_attention": (feeds, masks)}, "position_ids": positions[None]}
        hidden = self._model.model(tokens, use_cache=False, **arguments).last_hidden_state[0]
        parts = hidden.split([len(each.tokens) for each in feeds])
        for each in feeds:
            each.cache.size += len(each.tokens)
        last = torch.cat([part[-each.outputs :] for part, each in zip(parts, feeds, strict=True)])
        return self._model.lm_head(last).float().split([each.outputs for each in feeds])


def _attend(module: Any, query: Any, key: Any, value: Any, given: Any, **_: Any) -> tuple[torch.Tensor, None]:
    """Attends to each feed's own cache and to its prefix apart, and mixes the two by their shares of the softmax."""
    (feeds, masks), layer = given, module.layer_idx
    sizes, own = [len(each.tokens) for each in feeds], []
    split = zip(feeds, masks, query.float().split(sizes, 2), torch.stack([key, value]).split(sizes, 3), strict=True)
    for feed, mask, asked, new in split:
        layers = feed.cache.layers
        layers[layer] = torch.cat([layers[layer], new], 3) if layer in layers else new.clone()
        # The heads that share their keys go in as more rows of one head, which is quicker.
        out, weight = _attention(
            asked.reshape(1, key.shape[1], -1, key.shape[3]), *layers[layer].float(), attn_mask=mask
        )
        own.append((out.reshape(asked.shape), weight.reshape(asked.shape[:3])))
    mixed, weight = (torch.cat(parts, 2) for parts in zip(*own, strict=True))
    for prefix in {each.cache.prefix for each in feeds} - {None}:
        rows = torch.tensor([each.cache.prefix is prefix for each in feeds]).repeat_interleave(torch.tensor(sizes))
        shared, its_weight = _attention(query[:, :, rows], *prefix.layers[layer])
        share = torch.sigmoid(its_weight - weight[:, :, rows])[..., None]
        mixed[:, :, rows] = mixed[:, :, rows].lerp(shared.float(), share)
    return mixed.to(query.dtype).transpose(1, 2), None
