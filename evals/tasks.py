"""A task of any suite, and the ways in which it can be checked."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel

NOT_ACHIEVABLE = "N/A"


class AnswerCheck(BaseModel):
    """WebArena's `string_match`."""

    exact_match: str | None = None
    must_include: list[str] = []
    fuzzy_match: list[str] | str = []
    why_impossible: str = ""


class Contents(BaseModel):
    exact_match: str | None = None
    must_include: list[str] = []


class PageCheck(BaseModel):
    """One entry of WebArena's `program_html`."""

    url: str
    locator: str = ""
    prep_actions: list[str] = []
    required_contents: Contents


class StateCheck(BaseModel):
    """The rows that a query of a practice site's database has to give."""

    sql: str
    rows: list[list[Any]]


class AllowedWrite(BaseModel):
    """A write that a task calls for: globs of its URL's path and query, and of the fields that matter."""

    path: str
    fields: dict[str, str] = {}


class Checks(BaseModel):
    """A task passes if all that are given hold."""

    expected: str | None = None  # the user's own `answer`
    answer: AnswerCheck | None = None
    url: str | None = None
    pages: list[PageCheck] = []
    state: list[StateCheck] = []
    screenshots: bool = False  # WebVoyager's judge
    reference: str = ""  # what that judge is told of the right answer
    reward: bool = False  # a MiniWoB++ episode's
    verified: bool = False  # WebArena-Verified's own scorer
    checker: str = ""  # WebArena-Infinity's: a Python file in the task's app

    @property
    def exist(self) -> bool:
        return self != Checks()

    @property
    def need_page(self) -> bool:
        return bool(self.pages) or self.screenshots or self.reward


class Task(BaseModel):
    id: str
    site: str  # the column of the tables
    text: str
    url: str
    checks: Checks = Checks()
    sessions: list[Path] = []  # login states, which are merged
    hosts: list[str] = []  # the shared servers that it uses; none if each worker runs its own copy
    addresses: dict[str, str] = {}  # a placeholder such as __GITLAB__, and its URL
    hosted: str | None = None  # the local site that a worker starts for it
    account: str | None = None  # on that site
    app: Path | None = None  # the folder that it is served from, in a clone of WebArena-Infinity
    difficulty: str = ""
    may_write: bool = True
    allowed_writes: list[AllowedWrite] | None = None  # None if nobody has said which writes are stray
    settings: dict[str, Any] = {}  # on top of the arm's

    @property
    def need_page(self) -> bool:
        """Whether the worker opens the page, and not the agent."""
        return bool(self.hosted or self.sessions or self.checks.need_page)
