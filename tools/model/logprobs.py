"""The probability of "yes", from the log probabilities that come with a one-word reply."""

import math
import string

from langchain_core.messages import BaseMessage

ALTERNATIVES = 5  # the most that every provider with logprobs allows


def chance_of_yes(reply: BaseMessage) -> float | None:
    """P(yes) / (P(yes) + P(no)) at the token where the model answers. None if the reply carries no such figures."""
    logprobs = reply.response_metadata.get("logprobs")
    tokens = (logprobs.get("content") if isinstance(logprobs, dict) else None) or []
    thought_end = max((index for index, each in enumerate(tokens) if "</think>" in each["token"]), default=-1)
    answer = next((each for each in tokens[thought_end + 1 :] if _word(each["token"]) in ("yes", "no")), None)
    if answer is None:
        return None
    seen = {each["token"]: each["logprob"] for each in [answer, *(answer.get("top_logprobs") or [])]}
    yes, no = (sum(math.exp(value) for token, value in seen.items() if _word(token) == word) for word in ("yes", "no"))
    if yes and no:
        return yes / (yes + no)
    return min(yes, 1) if yes else max(1 - no, 0)


def _word(token: str) -> str:
    return token.strip(string.whitespace + string.punctuation + "Ġ▁").lower()
