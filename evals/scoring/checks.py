"""Holds a finished run against its task: its checks, and the writes that it calls for."""

import asyncio
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import pairwise
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

from playwright.async_api import Page

from ...core.results.result import Result
from ...core.text import one_line, quoted, shorten
from ...tools.run_folder import RunFolder
from ..sites.infinity import InfinityApp
from ..tasks import NOT_ACHIEVABLE, AllowedWrite, AnswerCheck, Checks, Task
from .answers import EITHER, answer_holds, cleaned, expected_holds, url_holds
from .judge import Judge, stacked
from .pages import CheckError, PageContext, page_holds

MOST_SCREENS = 3
LONGEST_MESSAGE = 1000


@dataclass
class FinalState:
    """What is left to look at once a run has ended."""

    result: Result
    judge: Judge
    page: Page | None = None
    query: Callable[[str], list[tuple[Any, ...]]] | None = None  # of a practice site's database
    reward: float | None = None


async def why_failed(task: Task, after: FinalState) -> str:
    """Returns the first check that does not hold, or "". With no check, the agent's claim stands."""
    checks, result = task.checks, after.result
    # WebArena's agents answer "N/A" to an impossible task.
    answer = {"done": result.answer, "impossible": NOT_ACHIEVABLE}.get(result.status, "")
    if not checks.exist and result.status != "done":
        return result.reason
    if checks.expected is not None and not expected_holds(checks.expected, answer):
        return f"The answer {quoted(answer)} does not hold {quoted(checks.expected)}" if answer else result.reason
    if checks.url is not None and not url_holds(checks.url, result.url):
        return f"It ended on {result.url}, and not on {checks.url}"
    if checks.reward and (after.reward or 0) <= 0:
        return "The episode did not end" if after.reward is None else f"The episode's reward was {after.reward:g}"
    for check in checks.state:
        assert after.query is not None
        if (rows := [list(row) for row in after.query(check.sql)]) != check.rows:
            return f"The server has {rows}, and not {check.rows}, for: {check.sql}"
    for number, page_check in enumerate(checks.pages, 1):
        assert after.page is not None
        if not await page_holds(page_check, PageContext(after.page, task.addresses)):
            return f"Page check {number} of {len(checks.pages)} does not hold at {page_check.url}"
    if checks.answer and (why := await _why_wrong(task.text, checks.answer, answer, after.judge)):
        return why
    return await _why_unseen(task, after) if checks.screenshots else ""


async def why_checker_fails(checker: str, app: InfinityApp) -> str:
    """Returns what the checker finds wrong with the app, or "". Raises CheckError if it comes to no verdict."""
    (report,) = await app.check([checker])
    message = shorten(one_line(report.message), LONGEST_MESSAGE)
    if report.passed is None:
        raise CheckError(f"The checker {checker} failed: {message}")
    return "" if report.passed else message or f"The checker {checker} does not pass it"


def allows_impossible(checks: Checks) -> bool:
    """Returns whether "N/A" is among a task's right answers. WebArena-Verified's scorer knows that by itself."""
    answer = checks.answer or AnswerCheck()
    fuzzy = [answer.fuzzy_match] if isinstance(answer.fuzzy_match, str) else answer.fuzzy_match
    references = [*(checks.expected or "").split(EITHER), answer.exact_match or "", *answer.must_include, *fuzzy]
    return checks.verified or any(cleaned(each).rstrip(".") == cleaned(NOT_ACHIEVABLE) for each in references)


async def _why_wrong(task: str, check: AnswerCheck, answer: str, judge: Judge) -> str:
    if not answer.strip() or not answer_holds(check, answer):
        return f"The answer {quoted(answer)} does not match the reference"
    if check.fuzzy_match == NOT_ACHIEVABLE:
        if cleaned(cleaned(answer)) == cleaned(NOT_ACHIEVABLE):
            return ""
        return await judge.why_wrong("impossible", task=task, reference=check.why_impossible, answer=answer)
    for reference in check.fuzzy_match:
        if why := await judge.why_wrong("fuzzy", task=task, reference=reference, answer=answer):
            return why
    return ""


async def _why_unseen(task: Task, after: FinalState) -> str:
    assert after.page is not None
    if after.result.status != "done":
        return after.result.reason
    earlier = await asyncio.to_thread(_accepted_screens, Path(after.result.run_dir))
    # The last accepted step led to the final page, which is taken afresh.
    image = stacked([*earlier[-MOST_SCREENS:-1], await after.page.screenshot(type="jpeg")])
    values = {"task": task.text, "reference": task.checks.reference, "answer": after.result.answer}
    return await after.judge.why_wrong("screenshots", image, **values)


def _accepted_screens(run_dir: Path) -> list[bytes]:
    """Returns the last screenshots of accepted actions. Those of abandoned branches prove nothing."""
    events = pairwise(RunFolder(run_dir).lines("events.jsonl"))
    names = [event["screenshot"] for event, then in events if "screenshot" in event and then["node"] == "accept"]
    return [(run_dir / name).read_bytes() for name in names[-MOST_SCREENS:]]


def stray_writes(writes: Sequence[dict[str, Any]], allowed: Sequence[AllowedWrite]) -> list[str]:
    """Returns the actions of the writes that no allowance covers. Each covers one, so a repeat is stray too."""
    left, strays = list(allowed), []
    for write in writes:
        if write["sign_in"] or write["outcome"] == "failed" or write["method"] is None:
            continue
        if fitting := next((each for each in left if _fits(write, each)), None):
            left.remove(fitting)
        else:
            strays.append(write["action"])
    return strays


def _fits(write: dict[str, Any], allowed: AllowedWrite) -> bool:
    url = urlsplit(write["url"])
    at = any(fnmatchcase(each, allowed.path) for each in (url.path, f"{url.path}?{url.query}"))
    return at and all(fnmatchcase(write["fields"].get(name, ""), glob) for name, glob in allowed.fields.items())
