"""SmolLM3-3B's replies to the prompts of single decisions, as jobs for `batching`."""

from dataclasses import dataclass, field
from typing import Any

import llguidance
import llguidance.hf
import numpy as np
import torch
from batching import Batcher, Cache, Feed, Job, reading
from decisions_design import LONGEST_REPLY
from model_server import MODEL
from transformers import AutoTokenizer

from webuncertainty.core.statistics import grouped
from webuncertainty.tools.model.local.grammars import json_grammar
from webuncertainty.tools.model.logprobs import ALTERNATIVES

Texts = tuple[str, str]  # the system's and the user's


@dataclass
class Sample:
    matcher: llguidance.LLMatcher
    temperature: float
    tokens: list[int] = field(default_factory=list)
    places: list[int] = field(default_factory=list)  # of its tokens in the cache

    def extend(self, logits: torch.Tensor, chance: torch.Generator) -> None:
        mask = np.unpackbits(np.frombuffer(self.matcher.compute_bitmask(), np.uint8), bitorder="little")
        allowed = torch.from_numpy(mask.nonzero()[0])
        below = (logits[allowed] / self.temperature).softmax(0).cumsum(0)
        self.tokens.append(int(allowed[torch.searchsorted(below, torch.rand(1, generator=chance) * below[-1])]))
        self.matcher.consume_token(self.tokens[-1])

    @property
    def goes_on(self) -> bool:
        return not self.matcher.is_stopped() and len(self.tokens) < LONGEST_REPLY


class Model:
    def __init__(self) -> None:
        self.batcher, self._tokenizer = Batcher(MODEL), AutoTokenizer.from_pretrained(MODEL)
        self._lexer, self._prefixes = llguidance.hf.from_tokenizer(self._tokenizer), dict[str, Cache]()

    def _prompt(self, texts: Texts) -> Feed:
        messages = [{"role": role, "content": text} for role, text in zip(("system", "user"), texts, strict=True)]
        options = {"tokenize": False, "add_generation_prompt": True, "enable_thinking": False}
        start, mark, rest = self._tokenizer.apply_chat_template(messages, **options).partition("<|im_start|>user")
        if start not in self._prefixes:
            self._prefixes[start] = Cache()
            self.batcher.run([(_ for _ in [reading(self._prefixes[start], self._tokenizer.encode(start))])])
        return reading(Cache(self._prefixes[start]), self._tokenizer.encode(mark + rest))

    def samples(self, texts: Texts, schema: dict[str, Any], temperatures: list[float], seed: int) -> Job:
        """Returns the prompt's tokens, and each sample's text and tokens."""
        prompt, chance = self._prompt(texts), torch.Generator().manual_seed(seed)
        cache, length, matcher = (
            prompt.cache,
            len(prompt.tokens),
            llguidance.LLMatcher(self._lexer, json_grammar(schema)),
        )
        samples = [Sample(matcher.deep_copy(), each) for each in temperatures]
        branches, logits = [samples], (yield prompt)
        while True:
            for row, sample in (
                (row, sample) for row, branch in zip(logits, branches, strict=True) for sample in branch
            ):
                sample.extend(row, chance)
            going = (each for each in samples if each.goes_on)
            if not (branches := list(grouped(going, lambda each: tuple(each.tokens)).values())):
                break
            sees = torch.zeros(len(branches), cache.size + len(branches), dtype=torch.bool)
            for row, branch in enumerate(branches):
                for sample in branch:
                    sample.places.append(cache.size + row)
                sees[row, [*range(length), *branch[0].places]] = True
            logits = yield Feed(cache, [branch[0].tokens[-1] for branch in branches], sees, len(branches))
        texts_out = [self._tokenizer.decode(each.tokens) for each in samples]
        return {
            "read": cache.prefix.size + length,
            "samples": texts_out,
            "written": [len(each.tokens) for each in samples],
        }

    def first_token(self, texts: Texts) -> Job:
        """Returns the likeliest token with its alternatives, as an endpoint with `logprobs` gives it."""
        prompt = self._prompt(texts)
        top = (yield prompt)[0].log_softmax(0).topk(ALTERNATIVES)
        listed = [
            {"token": self._tokenizer.decode(token), "logprob": float(value)} for value, token in zip(*top, strict=True)
        ]
        return listed[0] | {"top_logprobs": listed, "read": prompt.cache.prefix.size + len(prompt.tokens)}
