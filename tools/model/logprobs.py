"""The probability of "yes", from the log probabilities that come with a one-word reply."""

import math
import re
from typing import Any

from langchain_core.messages import BaseMessage

ALTERNATIVES = 5  # the most that every provider with logprobs allows
MOST_FOR_NO = 0.49  # a sampled "No" may be the less likely token, and it still is the model's answer

_THOUGHT = r"(?:\w+:)?(?:think|thinking|thought|reasoning)"
_THOUGHT_START = re.compile(rf"\s*(?:[<\[◁]{_THOUGHT}[>\]▷]|(?:<\|channel\|?>)?(?:analysis|thought))", re.IGNORECASE)
# Tags as DeepSeek, Qwen, Mistral and Kimi write them, then gpt-oss's channel with and without its special tokens.
_THOUGHT_END = re.compile(
    rf"[<\[◁]/{_THOUGHT}[>\]▷]|<channel\|>|<\|channel\|>final<\|message\|>|assistantfinal", re.IGNORECASE
)
_SPECIAL_TOKEN = re.compile(r"<[^<>\s]*>")
_YES_OR_NO = re.compile(r"(?<![a-z])(?:yes|no)(?![a-z])", re.IGNORECASE | re.ASCII)
_GOES_ON = re.compile(r"[ /-]+\w")


def tokens_of(reply: BaseMessage) -> list[dict[str, Any]]:
    """Returns the reply's tokens with their log probabilities. Some servers include those of the reasoning."""
    logprobs = reply.response_metadata.get("logprobs")
    return (logprobs.get("content") if isinstance(logprobs, dict) else None) or []


def chance_of_yes(reply: BaseMessage) -> float | None:
    """Returns P(yes) / (P(yes) + P(no)) at the token that is the text's own answer, or None if that cannot be told.

    The text decides: a "No" is always below one half, and is 0 when its token cannot be found.
    """
    answer = _after_thought(reply.text)
    if (word := _answering_word(answer)) is None:
        return None
    token = _token_at(tokens_of(reply), answer, word.start())
    chance = _share_of_yes(token) if token and _letters(token["token"]) == word[0].lower() else None
    return chance if word[0].lower() == "yes" else min(chance or 0, MOST_FOR_NO)


def _after_thought(text: str) -> str:
    *thoughts, answer = _THOUGHT_END.split(text)
    cut_off = not thoughts and _THOUGHT_START.match(text)
    return "" if cut_off else _SPECIAL_TOKEN.sub("", answer)


def _answering_word(answer: str) -> re.Match[str] | None:
    """Returns the word that answers. "No problem" yields to a lone "Yes", and a lone "No" beats that."""
    words = list(_YES_OR_NO.finditer(answer))
    lone = [word for word in words if not _GOES_ON.match(answer, word.end())]
    leading = [word for word in words if not _letters(answer[: word.start()])]
    noes = [word for word in lone if word[0].lower() == "no"]
    return next(iter(noes[-1:] or lone[-1:] or leading), None)


def _token_at(tokens: list[dict[str, Any]], answer: str, position: int) -> dict[str, Any] | None:
    """Returns the token at that position of the answer, or None if the tokens do not spell the answer."""
    spelt = [_letters(_SPECIAL_TOKEN.sub("", str(each.get("token") or ""))) for each in tokens]
    whole, wanted = "".join(spelt), _letters(answer)
    if not whole.endswith(wanted) and not wanted.startswith(whole):
        return None
    before = max(len(whole) - len(wanted), 0) + len(_letters(answer[:position]))
    for token, letters in zip(tokens, spelt, strict=True):
        if letters and before == 0:
            return token
        before -= len(letters)
    return None


def _share_of_yes(token: dict[str, Any]) -> float | None:
    seen = {str(each.get("token")): each.get("logprob") for each in [token, *(token.get("top_logprobs") or [])]}
    sound = {text: math.exp(value) for text, value in seen.items() if isinstance(value, int | float) and value <= 0}
    yes, no = (sum(value for text, value in sound.items() if _letters(text) == word) for word in ("yes", "no"))
    if yes and no:
        return yes / (yes + no)
    return min(yes, 1) if yes else max(1 - no, 0) if no else None


def _letters(text: str) -> str:
    """Returns the ASCII letters, since each tokenizer has its own marks for spaces and for parts of a character."""
    return re.sub(r"[^a-zA-Z]", "", text).lower()
