"""The user's word that a request only reads, or is routine. Both `approve` and `unblock` may get it."""

import asyncio
from typing import Any

from ..tools.site_profiles.editing import remember_patterns
from .context import Run

SETTINGS = ("read", "routine")


def chosen_patterns(answer: dict[str, Any], question: dict[str, Any]) -> dict[str, list[str]]:
    """Returns the patterns that an answer calls `read` or `routine`. It can choose only among those offered."""
    chosen = {}
    for name in SETTINGS if answer["approve"] else ():
        said, offered = answer.get(name), question[f"{name}_patterns"]
        if patterns := [each for each in offered if said is True or (isinstance(said, list) and each in said)]:
            chosen[name] = patterns
    return chosen


async def allow_patterns(run: Run, chosen: dict[str, list[str]], remember: bool) -> None:
    """Lets such requests pass for the rest of the run, and with `remember` in later runs on this site."""
    folder, site = run.record.folder, run.settings.site
    for name, patterns in chosen.items():
        getattr(run.bounds, name).extend(patterns)
        await asyncio.to_thread(folder.change_settings, **{name: [*folder.spec.settings.get(name, []), *patterns]})
        if remember and site and not run.settings.deployed:  # A server's callers do not edit its owner's files.
            try:
                await asyncio.to_thread(remember_patterns, site, name, patterns)
                run.record.extend("notices", f"Remembered in {site}: {', '.join(patterns)}")
            except (OSError, ValueError) as error:
                run.record.warn_once(f"{site} could not be changed ({error}), so this holds for this run only")
