"""Why a request failed, from its status and the words that the common servers use."""

import re
from dataclasses import dataclass
from typing import Literal

from langchain_core.exceptions import ContextOverflowError

from .error_replies import ErrorReply, causes, error_reply

Kind = Literal[
    "key", "quota", "not_found", "overflow", "temperature", "system", "format", "cache", "cap", "max_tokens",
    "image", "filtered", "refused", "busy", "timeout", "unreachable", "garbled", "other",
]  # fmt: skip


def _any_of(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.IGNORECASE)


_OVERFLOW = _any_of(
    r"context[ _-]?(?:length|window|size|limit)|maximum (?:model|prompt) length|max_(?:model|seq)_len",
    r"(?:prompt|input|request|messages?) (?:is |are |was )?too (?:long|large)|too many (?:input )?tokens",
    r"input token count|range of input length|exceeded model token limit|reduce the length of",
    r"`inputs` (?:tokens|must have less)|tokens exceed the configured limit|prompt exceeds max",
)
_QUOTA = _any_of(
    r"insufficient[ _](?:quota|balance|credits)|credit balance|billing[ _]hard[ _]limit|arrearage|tokens per day",
    r"exceeded your current quota|reached your specified (?:workspace )?API usage limit",
    r"budget (?:limit |has been )exceeded|key limit exceeded|used all available credits",
)
# DashScope words its limit per minute as OpenAI words an empty account. Only the link and the code tell them apart.
_THROTTLE = _any_of(r"#token-limit|#rate-limit|Throttling\.(?:Allocation|Rate)Quota")
_NO_ALLOWANCE = _any_of(r"Quota exceeded for metric: \S+ limit: 0\b", r"free allocated quota exceeded")
_AFFORDABLE = re.compile(r"can only afford (\d+)")
_CAP = _any_of(r"max[ _]?(?:completion_|output_?)?tokens", r"maximum tokens you requested", r"weight_exceeds_budget")
_KEY = _any_of(
    r"(?:invalid|incorrect)[ _]api[ _-]?key|api[ _]key (?:is )?(?:not valid|invalid|expired)",
    r"security token included in the request is|make sure your API key is valid|signature we calculated does not",
)
_NO_MODEL = _any_of(
    r"model_not_found|(?:unknown|invalid|no such) model|not a valid model|model\b.{0,100}(?:not exist|not found)",
    r"model identifier is invalid|on-demand throughput isn",
)
_FILTERED = _any_of(r"invalid_prompt|content[ _](?:filter|policy|management)|data_?inspection_?failed")
_CACHE = _any_of(r"prompt caching|cache_control|cachePoint")
_PARTS: dict[Kind, re.Pattern[str]] = {
    "image": _any_of(
        r"image_url\b.{0,40}(?:support|expected)|support.{0,20}\bimage|images?(?: input)? (?:is |are )?not"
    ),
    "format": _any_of(
        r"response[ _.]?(?:format|schema|mime)|json[ _]?(?:schema|object|mode)|structured output|grammar|guided",
        r"output[ _]?(?:config|format)|schemas? (?:is too|contains too)|tool[ _]?(?:choice|config)|support tool use",
    ),
    "max_tokens": _any_of(r"\buse\W+max_completion_tokens"),
    "temperature": _any_of("temperature"),
    "system": _any_of(
        r"(?:system (?:role|message|prompt)|developer instruction)s?.{0,20}\bnot",
        r"(?:not|n.t) support '?system|roles must alternate",
    ),
}
# Each SDK has its own HTTP library, and none is imported for this, so its errors are known by their classes' names.
_NEVER_CONNECTED = {"ConnectTimeout", "ConnectTimeoutError"}
_TIMED_OUT = {"TimeoutError", "APITimeoutError", "TimeoutException", "ReadTimeoutError", "ModelTimeoutError"}
_CUT = {"ConnectionError", "APIConnectionError", "TransportError", "HTTPClientError", "ClientConnectionError"}
_NO_CREDENTIALS = {"NoCredentialsError", "TokenRetrievalError", "SSOError", "ModelAuthenticationError"}
PARSING_ERRORS = (ValueError, TypeError, LookupError, AttributeError)


@dataclass(eq=False)
class Fault(Exception):
    kind: Kind
    detail: str = ""  # the endpoint's own words, which may quote the key
    status: int | None = None
    retry_after: float | None = None
    affordable: int | None = None  # the output tokens that the account's credit still covers

    def __str__(self) -> str:
        return ": ".join(part for part in (f"HTTP {self.status}" if self.status else "", self.detail) if part)


def diagnose(error: Exception, parsed_by_us: bool) -> Fault:
    """Returns the fault. In a client that we set up, an error in parsing means that the reply was no completion."""
    if isinstance(error, Fault):
        return error
    if reply := error_reply(error):
        affordable = _AFFORDABLE.search(reply.words)
        return Fault(_kind(reply), reply.message, reply.status, reply.wait, affordable and int(affordable[1]))
    classes = {kind.__name__ for kind in type(error).__mro__}
    if _NEVER_CONNECTED & {type(cause).__name__ for cause in causes(error)}:
        return Fault("unreachable", "the connection timed out")
    if classes & _TIMED_OUT:
        return Fault("timeout")
    if classes & {*_CUT, "ModelConnectionError"}:
        return Fault("unreachable", next((str(cause) for cause in reversed(causes(error)) if str(cause)), ""))
    kind: Kind = "garbled" if parsed_by_us and isinstance(error, PARSING_ERRORS) else "other"
    if classes & _NO_CREDENTIALS:
        kind = "key"
    elif isinstance(error, ContextOverflowError) or _OVERFLOW.search(str(error)):
        kind = "overflow"
    elif isinstance(error, ValueError):  # LangChain refuses some things before or after the provider does.
        kind = "temperature" if "`temperature`" in str(error) else "filtered" if _FILTERED.search(str(error)) else kind
    return Fault(kind, f"{type(error).__name__}: {error}")


def _kind(reply: ErrorReply) -> Kind:
    status, words = reply.status or 502, reply.words
    if limit := _limit(status, words, reply.wait):
        return limit
    if status == 401 or _KEY.search(words):
        return "key"
    if status == 413 or _OVERFLOW.search(words):
        return "overflow"
    if status in (400, 403, 422) and _CACHE.search(words):
        return "cache"
    if status == 403:
        return "other"
    for part, pattern in _PARTS.items():
        if status in (400, 404, 422, 500, 501) and pattern.search(words):
            return part
    if status >= 500 or status in (408, 409, 424):
        return "busy"
    if status in (404, 405) or _NO_MODEL.search(words):
        return "not_found"
    if status not in (400, 422):
        return "other"
    return "filtered" if _FILTERED.search(words) else "cap" if _CAP.search(words) else "refused"


def _limit(status: int, words: str, wait: float | None) -> Kind | None:
    """Returns the limit on rate or spending that was met, if any. One that names a wait will pass."""
    if status == 429 and "request too large" in words.lower():
        return "overflow"
    if _NO_ALLOWANCE.search(words):
        return "quota"
    if status in (402, 429) and (wait is not None or _THROTTLE.search(words)):
        return "busy"
    if status == 402:
        return "cap" if _CAP.search(words) or _AFFORDABLE.search(words) else "quota"
    if _QUOTA.search(words):
        return "quota"
    return "busy" if status == 429 else None
