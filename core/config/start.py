"""Validates a task and its start URL."""

from collections.abc import Sequence

from ..errors import UsageError
from ..hosts import is_allowed, is_web_page, with_scheme

LONGEST_TASK = 20_000


def checked_task(task: object) -> str:
    if not isinstance(task, str) or not task.strip():
        raise UsageError("The task is empty: say in words what to do")
    if len(task) > LONGEST_TASK:
        raise UsageError(f"The task has {len(task):,} characters, and the limit is {LONGEST_TASK:,}")
    return task.strip().encode(errors="replace").decode()


def checked_url(url: object, allow: Sequence[str]) -> str:
    if not isinstance(url, str) or not url.strip():
        raise UsageError("The URL is empty: give the page to start from")
    if not is_web_page(url := with_scheme(url)):
        if "@" in url:  # What stands before it may be a password.
            raise UsageError(
                f"{'…@' + url.rpartition('@')[2]!r} is not an http or https URL. "
                "One with a password starts with its scheme, and has any / ? # or \\ of the password percent-encoded"
            )
        raise UsageError(f"{url!r} is not an http or https URL")
    if not is_allowed(url, allow):
        raise UsageError("The start URL's host is not among those given with --allow")
    return url
