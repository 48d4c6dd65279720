"""The sessions that `login` keeps in the user's configuration folder, one for each scheme, host and port."""

import asyncio
import json
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar

from filelock import FileLock
from playwright.async_api import BrowserContext
from playwright.async_api import Error as PlaywrightError

from ....core import shell
from ....core.config.options import BrowserOptions
from ....core.errors import UsageError
from ....core.hosts import with_scheme
from ....core.secrets.logins import origin_of
from ...files import LOCK, config_folder, private_folder, write_private
from .entries import Entries, entries_of, state_of
from .storage import load_session, load_sessions

Options = TypeVar("Options", bound=BrowserOptions)
LOCK_SECONDS = 10


def saved_path(url: str) -> Path | None:
    """Returns where the session for the URL's origin is kept, whether or not there is one."""
    if (origin := origin_of(with_scheme(url))) is None:
        return None
    scheme, _, address = origin.partition("://")
    host, _, port = address.rpartition(":")
    return config_folder() / "sessions" / f"{scheme}_{host.replace(':', '-')}_{port}.json"


def saved_among(paths: Sequence[Path]) -> list[Path]:
    folder = (config_folder() / "sessions").resolve()
    return [path.resolve() for path in paths if path.resolve().parent == folder]


def site_of(path: Path) -> str:
    """Returns the origin that a saved session is for, as browsers spell it."""
    scheme, _, address = path.stem.partition("_")
    host, _, port = address.rpartition("_")
    host = host.replace("-", ":") if host.startswith("[") else host
    return f"{scheme}://{host}" + ("" if (scheme, port) in (("http", "80"), ("https", "443")) else f":{port}")


def with_saved_session(options: Options, url: str) -> Options:
    """Returns the options with the session saved for the URL, unless they name cookies of their own or turn it off.

    Only a call of the user's own comes here. An evaluation, a graph and the MCP server do not.
    """
    if not options.saved_session or options.session or options.cdp_url or options.user_data_dir:
        return options
    if (path := saved_path(url)) is None or not path.exists():
        return options
    try:
        load_session(path)
    except UsageError as error:
        raise UsageError(f"{error}. Sign in again with `{_login(path)}`, or give --no-saved-session") from None
    return options.model_copy(update={"session": [path]})


def starting_state(paths: Sequence[Path], own: Path, has_written: bool) -> dict[str, Any] | None:
    """Returns what a browser starts with: the run's `own` copy once there is one, and else the given sessions.

    A run that has sent nothing, and so has not signed in by itself, also takes a session that was saved after its copy.
    """
    if not own.exists():
        return load_sessions(paths)
    newer = [path for path in saved_among(paths) if path.exists() and path.stat().st_mtime > own.stat().st_mtime]
    return load_sessions([own, *([] if has_written or len(paths) > 1 else newer)])


def notices_of_use(paths: Sequence[Path]) -> list[str]:
    return [f"Using the session that `login` saved for {site_of(path)}" for path in saved_among(paths)]


def advice_if_ended(paths: Sequence[Path]) -> str:
    """Returns what to say of a page that asks for a password, or "" if no session is one that `login` keeps."""
    if not (saved := saved_among(paths)):
        return ""
    return f"The site asks for a password, so the saved session may have ended. Sign in again with `{_login(saved[0])}`"


def _login(path: Path) -> str:
    return f"webuncertainty login {shell.quote(site_of(path))}"


def keep(path: Path, state: dict[str, Any]) -> None:
    with _locked(path):
        write_private(path, json.dumps(state))


def forget(path: Path) -> None:
    with _locked(path):
        path.unlink()


def _locked(path: Path) -> FileLock:
    private_folder(path.parent)
    return FileLock(path.parent / LOCK, timeout=LOCK_SECONDS)


class Renewal:
    """Gives saved sessions the new values of their cookies and stored items, for a site that rotates them.

    Nothing is added or removed. A value that another run or a new `login` has replaced meanwhile stays.
    """

    def __init__(self) -> None:
        self._paths: list[Path] = []
        self._last: Entries = {}

    async def start(self, paths: Sequence[Path], context: BrowserContext, state: dict[str, Any]) -> None:
        if saved := await asyncio.to_thread(saved_among, paths):
            self._paths, self._last = saved, entries_of(state | {"cookies": await context.cookies()})

    def stop(self) -> None:
        self._paths = []

    async def renew(self, state: dict[str, Any]) -> None:
        if self._paths:
            await asyncio.to_thread(self._renew, state)

    async def renew_cookies(self, context: BrowserContext, http_only: bool = False) -> None:
        if self._paths:
            with suppress(PlaywrightError):
                cookies = [each for each in await context.cookies() if each.get("httpOnly") or not http_only]
                await self.renew({"cookies": cookies})

    def _renew(self, state: dict[str, Any]) -> None:
        now = {key: entry for key, entry in entries_of(state).items() if key in self._last and "value" in entry}
        changed = {key: entry for key, entry in now.items() if entry != self._last[key]}
        for path in self._paths if changed else []:
            with suppress(UsageError, OSError), _locked(path):  # A file that is gone has been forgotten.
                saved = entries_of(load_session(path))
                ours = (key for key in changed if saved.get(key, {}).get("value") == self._last[key]["value"])
                if renewed := {key: changed[key] for key in ours}:
                    write_private(path, json.dumps(state_of(saved | renewed)))
        self._last |= changed
