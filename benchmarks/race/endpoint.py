"""An instant OpenAI-compatible endpoint that counts what every contestant sends, with one tokenizer."""

import time
from contextlib import suppress
from dataclasses import dataclass, field

import psutil
from conversation import schema_and_prompt
from serving import ModelServer, completion, refusal, repeated, reply_text, request_text

TOKENIZER = "HuggingFaceTB/SmolLM2-135M-Instruct"


@dataclass
class Ledger:
    """One run. Its policy is a function of the reply's schema and the prompt, and raises LookupError if it is lost."""

    policy: object = None
    pid: int | None = None
    prompts: list[str] = field(default_factory=list)
    replies: list[str] = field(default_factory=list)
    first_call: float | None = None
    serving: float = 0
    peak_memory: int = 0
    problem: str = ""

    def answer(self, body):
        self.first_call = self.first_call or time.monotonic()
        status, content = completion(self.policy(*schema_and_prompt(body)))
        self.prompts.append(request_text(body))
        self.replies.append(reply_text(content))
        self.peak_memory = max(self.peak_memory, memory(self.pid))
        return status, content

    def tokens(self, tokenizer):
        """Returns the input, the part of it that repeats the start of an earlier prompt, and the output."""
        prompts, replies = ([tokenizer.encode(text).ids for text in texts] for texts in (self.prompts, self.replies))
        return sum(map(len, prompts)), repeated(prompts), sum(map(len, replies))


def memory(pid):
    """Returns the proportional set size of a process and all that it has started."""
    total = 0
    for process in [psutil.Process(pid), *psutil.Process(pid).children(recursive=True)]:
        with suppress(psutil.Error):
            total += process.memory_full_info().pss
    return total


class Endpoint(ModelServer):
    ledger: Ledger

    def complete(self, body):
        ledger, began = self.ledger, time.monotonic()
        try:
            return ledger.answer(body)
        except LookupError as problem:
            ledger.problem = ledger.problem or str(problem)
            return refusal("the script failed")
        finally:
            ledger.serving += time.monotonic() - began
