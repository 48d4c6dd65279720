"""The user's word that a request only reads, is routine or is ignored. An answer or a resume may bring it."""

import asyncio
from typing import Any

from ..core.config.settings import Settings
from ..core.writes.offers import SETTINGS
from ..core.writes.permits import as_flags
from ..tools.gate.asking import chosen_patterns, is_decision
from ..tools.recorder import Recorder
from ..tools.run_folder import RunFolder
from ..tools.site_profiles.editing import remember_patterns
from .context import Run


async def store_patterns(run: Run, chosen: dict[str, list[str]], remember: bool) -> None:
    """Keeps the patterns for when the run is resumed, and with `remember` for later runs on this site."""
    folder = run.record.folder
    for name, patterns in chosen.items():
        await asyncio.to_thread(folder.change_settings, **{name: [*folder.spec.settings.get(name, []), *patterns]})
    if remember:
        await _remember(chosen, run.settings, run.record)


async def store_bounds(bounds: dict[str, Any], settings: Settings, record: Recorder) -> None:
    """Keeps the settings that a resume changes, and remembers its new patterns for the site."""
    stored = record.folder.spec.settings
    new = {name: [each for each in bounds.get(name, []) if each not in stored.get(name, [])] for name in SETTINGS}
    await asyncio.to_thread(record.folder.change_settings, **bounds)
    await _remember({name: patterns for name, patterns in new.items() if patterns}, settings, record)


def chosen_after_the_end(answer: Any, folder: RunFolder) -> dict[str, list[str]]:
    """Returns the patterns that an answer chooses among the blocked ones of a run that has ended, by setting."""
    result = folder.result() if is_decision(answer) else None
    if result is None or result.pending or result.status == "interrupted":
        return {}
    listed = {name: [each["pattern"] for each in result.blocked if each["setting"] == name] for name in SETTINGS}
    answer = answer | dict.fromkeys(SETTINGS, True) if answer.get("remember") is True else answer
    return chosen_patterns(answer, {f"{name}_patterns": patterns for name, patterns in listed.items()})


async def _remember(chosen: dict[str, list[str]], settings: Settings, record: Recorder) -> None:
    if (site := settings.site) is None or settings.deployed:  # A server's callers do not edit its owner's files.
        return
    for name, patterns in chosen.items():
        try:
            await asyncio.to_thread(remember_patterns, site, name, patterns)
            record.extend("notices", f"Remembered in {site}: {as_flags(f'--{name}', patterns)}")
        except (OSError, ValueError) as error:
            record.warn_once(f"{site} could not be changed ({error}), so this holds for this run only")
