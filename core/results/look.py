"""What a look at the site has found, in words for a person."""

from typing import Self

from pydantic import BaseModel

from ..text import one_line, shorten
from .result import Check, CheckVerdict, Result

MOST_CHECKS = 20
TAGS = {True: "Verified", False: "Not verified", None: "Not shown by the site"}
VERDICTS: dict[CheckVerdict, str] = {"holds": "Holds", "fails": "Fails", "unseen": "Not seen"}
_SENTENCES = {
    True: "Verified: the site, loaded anew, shows what the task asked for.",
    False: "Not verified: a look at the site speaks against it.",
    None: "Not verified: the site did not show whether it was done.",
}


class Look(BaseModel):
    """The outcome of `verify`, as the result and that node's event both have it."""

    verified: bool | None = None
    checks: list[Check] = []

    @classmethod
    def of(cls, result: Result | None) -> Self | None:
        """Returns None for a run that has not looked, such as one that wrote nothing."""
        if result is None:
            return None
        checks = [check for check in result.checks if check.kind == "site"]
        return cls(verified=result.verified, checks=checks) if checks or result.verified is not None else None

    @property
    def tag(self) -> str:
        return TAGS[self.verified]

    @property
    def sentence(self) -> str:
        return _SENTENCES[self.verified]

    def lines(self) -> list[str]:
        """Returns the sentence and an indented line for each check. Of too many, those that hold are left out first."""
        checks = sorted(self.checks, key=lambda check: check.found) if self.checks[MOST_CHECKS:] else self.checks
        more = [f"  and {len(checks) - MOST_CHECKS} more"] if checks[MOST_CHECKS:] else []
        return [self.sentence, *(f"  {_line(check)}" for check in checks[:MOST_CHECKS]), *more]


def _line(check: Check) -> str:
    quote = f" — “{shorten(check.quote, 200)}”" if check.quote else ""
    return one_line(f"{VERDICTS[check.verdict or 'unseen']}: {shorten(check.claim, 300)}{quote}")
