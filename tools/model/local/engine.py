"""The two things that the embedded model does with a prompt: weigh given replies, or write one under a grammar."""

import math
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from threading import Event, Lock
from typing import Any

import llguidance
import llguidance.hf
import torch
from jinja2 import TemplateError
from langchain_core.exceptions import ContextOverflowError

from .reader import Reader, Tokens, shared_length

MOST_REMEMBERED = 256


@dataclass(frozen=True)
class Completion:
    text: str
    input_tokens: int
    reused_tokens: int
    output_tokens: int
    probabilities: tuple[float, ...] = ()  # of each choice
    finished: bool = True


class Engine:
    def __init__(self, model: Any, tokenizer: Any) -> None:
        self.model, self._tokenizer = model, tokenizer
        self._reader, self._lock = Reader(model), Lock()
        self._remembered: dict[object, Completion] = {}
        config, ends = model.config.get_text_config(), model.generation_config.eos_token_id
        self._context, self._vocabulary = getattr(config, "max_position_embeddings", math.inf), config.vocab_size
        ends = [tokenizer.eos_token_id, *(ends if isinstance(ends, list) else [ends])]
        self._ends = [end for end in dict.fromkeys(ends) if end is not None]

    def format(self, turns: Sequence[tuple[str, str]]) -> str:
        """Returns the turns as a prompt. A last turn of the assistant's becomes the start of the reply."""
        turns = [(role, self._escaped(text)) for role, text in turns]
        start = turns.pop()[1] if turns[-1][0] == "assistant" else ""
        try:
            return self._templated(turns) + start
        except TemplateError:  # Some templates, such as Gemma 2's, refuse a system turn.
            if turns[0][0] != "system" or len(turns) == 1:
                raise
            return self._templated([("user", f"{turns[0][1]}\n\n{turns[1][1]}"), *turns[2:]]) + start

    def weigh(self, prompt: str, choices: Sequence[str], stop: Event) -> Completion:
        """Returns the chance that the model writes each choice when it may write nothing else."""
        with self._lock, torch.inference_mode():
            if known := self._remembered.get(key := (prompt, *choices)):
                return replace(known, reused_tokens=known.input_tokens)
            wholes = [(*self._encode(prompt + self._escaped(choice)), self._ends[0]) for choice in choices]
            trunk = reduce(lambda one, other: one[: shared_length(one, other)], wholes)
            self._check_fit(max(map(len, wholes)))
            chances, reused = self._chances(trunk, [whole[len(trunk) :] for whole in wholes], stop)
            best = choices[chances.index(max(chances))]
            return self._remember(key, Completion(best, len(trunk), reused, 1, tuple(chances)))

    def write(self, prompt: str, grammar: str | None, limit: int, temperature: float, stop: Event) -> Completion:
        with self._lock, torch.inference_mode():
            if not temperature and (known := self._remembered.get((prompt, grammar, limit))):
                return replace(known, reused_tokens=known.input_tokens)
            tokens = self._encode(prompt)
            self._check_fit(len(tokens) + limit)
            matcher = self._matcher(grammar) if grammar else None
            logits, cache, reused = self._reader.begin(tokens, stop)
            written: list[int] = []
            while (token := _pick(logits, matcher, temperature)) not in self._ends and len(written) < limit:
                written += (new := [token, *_forced(matcher, token)])
                if matcher and matcher.is_stopped():
                    break
                logits, cache = self._reader.extend(cache, tuple(new), stop)
            finished = token in self._ends or bool(matcher and matcher.is_accepting())
            text = self._tokenizer.decode(written, skip_special_tokens=True, clean_up_tokenization_spaces=False)
            completion = Completion(text, len(tokens), reused, len(written), finished=finished)
            return completion if temperature else self._remember((prompt, grammar, limit), completion)

    def write_many(self, prompts: Sequence[str], limit: int) -> list[str]:
        """Returns the likeliest free text after each prompt. A step of a batch costs little more than a step of one."""
        rows = [self._encode(prompt) for prompt in prompts]
        width, pad, device = max(map(len, rows)), self._ends[0], self.model.device
        self._check_fit(width + limit)
        ids = torch.tensor([[pad] * (width - len(row)) + list(row) for row in rows], device=device)
        mask = torch.tensor([[0] * (width - len(row)) + [1] * len(row) for row in rows], device=device)
        plain = {"do_sample": False, "repetition_penalty": 1.0, "eos_token_id": self._ends, "pad_token_id": pad}
        with self._lock, torch.inference_mode():
            written = self.model.generate(ids, attention_mask=mask, max_new_tokens=limit, use_cache=True, **plain)
        tidy = {"skip_special_tokens": True, "clean_up_tokenization_spaces": False}
        return [self._tokenizer.decode(row[width:], **tidy) for row in written]

    def lesson(self, turns: Sequence[tuple[str, str]], reply: str) -> tuple[Tokens, Tokens]:
        """Returns the tokens that the model reads for these turns, and those that it should write to give the reply."""
        prompt, wanted = self._encode(self.format(turns)), (*self._encode(self._escaped(reply)), self._ends[0])
        self._check_fit(len(prompt) + len(wanted))
        return prompt, wanted

    def _templated(self, turns: Sequence[tuple[str, str]]) -> str:
        messages = [{"role": role, "content": text} for role, text in turns]
        apply = self._tokenizer.apply_chat_template
        return apply(messages, tokenize=False, add_generation_prompt=True, enable_thinking=False)

    def _remember(self, key: object, completion: Completion) -> Completion:
        """Caches the completion and returns it, since several nodes put the same question about one page."""
        self._remembered = dict(list(self._remembered.items())[-MOST_REMEMBERED:]) | {key: completion}
        return completion

    def _chances(self, trunk: Tokens, rests: list[Tokens], stop: Event) -> tuple[list[float], int]:
        """Returns each choice's probability and the reused tokens. The model runs only where the choices diverge."""
        following: dict[Tokens, set[int]] = defaultdict(set)
        for rest in rests:
            for end, token in enumerate(rest):
                following[rest[:end]].add(token)
        forks = {path: sorted(tokens) for path, tokens in following.items() if len(tokens) > 1}
        logits, reused = self._reader.branches(trunk, list(forks), stop) if forks else ([], len(trunk))
        step: dict[Tokens, float] = {}
        for (path, tokens), row in zip(forks.items(), logits, strict=True):
            step |= zip([(*path, token) for token in tokens], row[tokens].double().softmax(0).tolist(), strict=True)
        chances = [math.prod(step.get(rest[: end + 1], 1.0) for end in range(len(rest))) for rest in rests]
        return [chance / rests.count(rest) for chance, rest in zip(chances, rests, strict=True)], reused

    def _encode(self, text: str) -> Tokens:
        return tuple(self._tokenizer.encode(text, add_special_tokens=False, verbose=False))

    def _escaped(self, text: str) -> str:
        """Returns the text with control tokens broken up, so that a page cannot end its turn and open another."""
        for token in self._control_tokens:
            text = text.replace(token, f"{token[0]} {token[1:]}")
        return text

    @cached_property
    def _control_tokens(self) -> list[str]:
        return [token.content for token in self._tokenizer.added_tokens_decoder.values() if token.special]

    def _check_fit(self, tokens: int) -> None:
        if tokens > self._context:
            raise ContextOverflowError(f"{tokens} tokens do not fit the model's context length of {self._context}")

    @cached_property
    def _lexer(self) -> llguidance.LLTokenizer:
        size = max(self._vocabulary, len(self._tokenizer))
        return llguidance.hf.from_tokenizer(self._tokenizer, n_vocab=size, eos_token=self._ends)

    def _matcher(self, grammar: str) -> llguidance.LLMatcher:
        matcher = llguidance.LLMatcher(self._lexer, grammar, log_level=0)
        if matcher.is_error():
            raise ValueError(f"The grammar cannot be used: {matcher.get_error()}")
        return matcher


def _pick(logits: torch.Tensor, matcher: llguidance.LLMatcher | None, temperature: float) -> int:
    if matcher:
        # llguidance's own helper for this goes through torch.compile, which needs a C++ compiler.
        allowed = torch.frombuffer(bytearray(matcher.compute_logit_bias()), dtype=torch.uint8)[: len(logits)]
        logits = logits.masked_fill(allowed == 0, -math.inf)
    return int(torch.multinomial((logits / temperature).softmax(0), 1) if temperature else logits.argmax())


def _forced(matcher: llguidance.LLMatcher | None, token: int) -> list[int]:
    """Returns what the grammar leaves no choice about after this token, which is read in one pass."""
    if matcher is None:
        return []
    matcher.consume_token(token)
    forced = [] if matcher.is_stopped() else matcher.compute_ff_tokens()
    matcher.consume_tokens(forced)
    return forced
