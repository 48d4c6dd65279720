"""The user's word that a request only reads, or is routine. Both `approve` and `unblock` may get it."""

import asyncio

from ..tools.site_profiles.editing import remember_patterns
from .context import Run


async def store_patterns(run: Run, chosen: dict[str, list[str]], remember: bool) -> None:
    """Keeps the patterns for when the run is resumed, and with `remember` for later runs on this site."""
    folder, site = run.record.folder, run.settings.site
    for name, patterns in chosen.items():
        await asyncio.to_thread(folder.change_settings, **{name: [*folder.spec.settings.get(name, []), *patterns]})
        if remember and site and not run.settings.deployed:  # A server's callers do not edit its owner's files.
            try:
                await asyncio.to_thread(remember_patterns, site, name, patterns)
                run.record.extend("notices", f"Remembered in {site}: {', '.join(patterns)}")
            except (OSError, ValueError) as error:
                run.record.warn_once(f"{site} could not be changed ({error}), so this holds for this run only")
