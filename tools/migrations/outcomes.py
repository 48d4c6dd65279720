"""Lines of an evaluation's results from before they said whether `impossible` was the right answer."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any


def suite_of(folder: Path) -> str | None:
    """Returns the suite of the evaluation in a folder, or None if there is none."""
    with suppress(OSError, ValueError, AttributeError):
        return str(json.loads((folder / "eval.json").read_bytes()).get("suite", ""))
    return None


def with_rightly_impossible(line: Any, suite: str | None) -> Any:
    """Returns the line as today's scorer would have left it, as far as the folder tells, which keeps no checks.

    The task was possible if it is an episode, all of which can be won, or if the run wrote and no write was stray.
    """
    if suite is None or not isinstance(line, dict) or (line.get("status"), line.get("passed")) != ("impossible", True):
        return line
    wrote = line.get("writes") and not line.get("strays")
    return {"rightly_impossible": suite.lower() != "miniwob" and not wrote} | line


def with_session_list(settings: dict[str, Any]) -> dict[str, Any]:
    """Returns an arm's settings, whose `session` was one path or null."""
    session = settings.get("session", [])
    return settings if isinstance(session, list) else settings | {"session": [session] if session else []}
