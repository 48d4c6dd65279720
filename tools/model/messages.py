"""A prompt as chat messages, and what a reply says of itself: its tokens, and why it ended."""

import base64
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage, SystemMessage

from ...core.config.options import ModelRole
from ...core.text import estimate_tokens, one_line
from .prices import Tokens
from .replies import CUT_OFF

IMAGE_TOKENS = 1100  # a 1280x800 screenshot by OpenAI's tile rule
# Why a reply ended, in each provider's words.
_FAILED = ("error", "insufficient_system_resource", "aborted", "network_error", "schema_enforcement_failed")
_CUT_OFF = ("length", "max_tokens", "model_length", "model_context_window_exceeded")
_FILTERED = ("content_filter", "content_filtered", "guardrail_intervened", "sensitive")
_FILTERED += ("safety", "prohibited_content", "blocklist", "recitation", "spii")


@dataclass
class Prompt:
    system: str
    user: str
    image: bytes | None = None  # a JPEG
    earlier: tuple[tuple[str, str], ...] = ()  # the user's messages before this one, each with its reply
    goes_on: bool = False  # A later prompt may begin with all of this one.

    @property
    def history_tokens(self) -> int:
        return sum(estimate_tokens(text) for exchange in self.earlier for text in exchange)


@dataclass
class Exchange:
    """One reply, with the prompt as it was sent."""

    role: ModelRole
    model: str
    schema: str  # empty for prose
    prompt: Prompt
    reply: str
    input_tokens: int
    output_tokens: int
    seconds: float
    cost: float | None = None
    cached_tokens: int = 0  # a part of the input
    reasoning_tokens: int = 0  # a part of the output
    problem: str = ""  # why the reply could not be used


def as_messages(prompt: Prompt, system: bool, mark: Callable[[str], Any]) -> list[BaseMessage]:
    """Returns the messages. Without `system`, the system text heads the first. `mark` ends a part to be cached."""
    apart = system or not prompt.system
    texts = [*(text for exchange in prompt.earlier for text in exchange), prompt.user]
    texts[0] = texts[0] if apart else f"{prompt.system}\n\n{texts[0]}"
    last = mark(texts[-1]) if prompt.goes_on else texts[-1]
    if prompt.image:
        url = f"data:image/jpeg;base64,{base64.b64encode(prompt.image).decode()}"
        parts = last if isinstance(last, list) else [{"type": "text", "text": last}]
        last = [*parts, {"type": "image_url", "image_url": {"url": url}}]
    messages = [(AIMessage if at % 2 else HumanMessage)(content) for at, content in enumerate([*texts[:-1], last])]
    return [SystemMessage(mark(prompt.system)), *messages] if apart and prompt.system else [*messages]


def count_tokens(prompt: Prompt, *replies: BaseMessage) -> Tokens:
    """Returns the endpoint's figures, which each reply to one request has alike. A missing one, or 0, is estimated."""
    usage = getattr(replies[0], "usage_metadata", None) or {}
    reported = max(usage.get("input_tokens", 0), 0), max(usage.get("output_tokens", 0), 0)
    others = 0 if reported[0] else prompt.history_tokens + (IMAGE_TOKENS if prompt.image else 0)
    sent = reported[0] or estimate_tokens(f"{prompt.system}\n{prompt.user}") + others
    received = reported[1] or sum(estimate_tokens(reply.text) for reply in replies)
    estimated = (sent, received) != reported
    reasoning = _detail(usage.get("output_token_details"), "reasoning")
    # xAI, and Gemini behind its OpenAI-compatible API, count reasoning in the total and not in the completion.
    unlisted = max(usage.get("total_tokens", 0) - sent - received, 0) if reported[0] else 0
    thought = min(unlisted, reasoning or unlisted)
    sent, received = sent + unlisted - thought, received + thought
    details = usage.get("input_token_details")
    cache_read = min(_detail(details, "cache_read"), sent)
    written = _detail(details, "cache_creation") or _detail(details, "5m_input_tokens", "1h_input_tokens")
    cache_write = min(written, sent - cache_read)
    return Tokens(sent, received, cache_read, cache_write, estimated, min(reasoning or thought, received))


def _detail(details: Mapping[str, Any] | None, *endings: str) -> int:
    """Returns the sum of the counts whose names end so. LangChain puts a tier or a cache's lifetime in the name."""
    return sum(max(count or 0, 0) for name, count in (details or {}).items() if name.endswith(endings))


def broken_off(reply: BaseMessage) -> str:
    """Returns how the server broke the reply off, if it did. That is no fault of the model's, and the text is void."""
    return f"the server broke the reply off: {finish}" if (finish := _finish_reason(reply)) in _FAILED else ""


def why_unusable(reply: BaseMessage, problem: str) -> str:
    """Returns the provider's reason for a reply that could not be read, or else `problem`."""
    finish, feedback = _finish_reason(reply), reply.response_metadata.get("prompt_feedback") or {}
    if refusal := reply.additional_kwargs.get("refusal"):
        return f"it was a refusal: {one_line(str(refusal))}"
    if finish == "refusal":
        return "it was a refusal"
    if finish in _FILTERED or feedback.get("block_reason"):
        return "the provider's content filter stopped it"
    return CUT_OFF if finish in _CUT_OFF else problem


def _finish_reason(reply: BaseMessage) -> str:
    reasons = map(reply.response_metadata.get, ("finish_reason", "stop_reason", "stopReason", "done_reason"))
    return str(next(filter(None, reasons), "")).lower()
