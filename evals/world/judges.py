"""What scores a prediction. No judge is shown the action, or it could rank the actions with no prediction at all."""

import re

from pydantic import BaseModel

from ...prompts.schemas import Score

WORDS = "words"
_WORD = re.compile(r"[\u2e80-\U0010ffff]|[^\W_\u2e80-\U0010ffff]+")  # a script without spaces counts by character
_FILLERS = "a an and are as at be by for from has in into is it its my of on or that the this to with"


class Rating(BaseModel):
    reason: str = ""
    score: Score


def shared_words(task: str, prediction: str) -> float:
    """Returns Dice's coefficient of the two texts' sets of words. It knows no synonyms, and needs no model."""
    wanted, predicted = _words(task), _words(prediction)
    return 2 * len(wanted & predicted) / (len(wanted) + len(predicted) or 1)


def _words(text: str) -> set[str]:
    words = set(_WORD.findall(text.casefold())) - set(_FILLERS.split())
    return {word.removesuffix("s") if len(word) > 3 else word for word in words}
