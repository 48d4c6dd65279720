"""`observe` and `login`: the browser without a model."""

import argparse
import asyncio
import json
import os
import sys
import tempfile
from pathlib import Path
from typing import Any

from ..core import shell
from ..core.config.options import BrowserOptions, SafetyOptions
from ..core.config.settings import Settings
from ..core.config.start import checked_url
from ..core.errors import BrowserOutage, StartPageError, UsageError
from ..core.pages.rendering import render
from ..core.secrets.logins import Login, without_login
from ..core.secrets.secrets import Secrets
from . import flags


def declare_observe(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("url", help="The page to look at.")
    parser.add_argument("--screenshot", type=Path, metavar="FILE", help="Also save the JPEG that --vision sends.")
    unused = ("writes", "permit", "max_writes", "dry_run", "reads", "upload", "data", "questions", "vision")
    flags.add_settings(parser, (SafetyOptions, BrowserOptions), without=unused)
    parser.set_defaults(handle=observe)


def declare_login(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("url", help="A page of the site. Runs that start on its scheme, host and port use the session.")
    place = parser.add_mutually_exclusive_group()
    place.add_argument("--save", type=Path, metavar="FILE", help="Save it there instead, for --session.")
    place.add_argument("--forget", action="store_true", help="Delete the site's saved session.")
    unused = ("saved_session", "cdp_url", "user_data_dir", "vision", "page_tokens", "settle_timeout")
    unused += tuple(SafetyOptions.model_fields.keys() - {"basic_auth"})
    flags.add_settings(parser, (SafetyOptions, BrowserOptions), without=unused)
    parser.set_defaults(handle=login)


def observe(arguments: argparse.Namespace) -> int:
    settings = flags.settings(arguments)
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(_observe(arguments.url, settings, Path(folder), arguments.screenshot))
    return 0


async def _observe(url: str, settings: Settings, folder: Path, screenshot: Path | None) -> None:
    from ..tools.browser.opening import open_browser
    from ..tools.browser.sign_in.saved import notices_of_use, with_saved_session
    from ..tools.site_profiles.profile import load_profile

    url = checked_url(url, settings.allow)
    settings = load_profile(settings.site, url, may_be_new=False).applied_to(with_saved_session(settings, url))
    async with open_browser(settings, Secrets.of(settings, url, os.environ, Login.in_url(url)), folder) as browser:
        browser.driver.gate.bounds.home = url
        await browser.open(without_login(url))
        print(render(browser.page, settings.page_tokens))
        for notice in [*notices_of_use(settings.session), *browser.driver.take_notices()]:
            print(notice, file=sys.stderr)
        if screenshot and (picture := await browser.picture(marks=True)):
            screenshot.write_bytes(picture)


def login(arguments: argparse.Namespace) -> int:
    from ..tools.browser.sign_in import saved
    from ..tools.files import private_folder, write_private

    settings = flags.settings(arguments, {"headed": True}, cdp_url=None, user_data_dir=None)
    url = checked_url(arguments.url, [])
    if (path := saved.saved_path(url)) is None:
        raise UsageError(f"{without_login(url)} names no single site")
    if arguments.forget:
        if not path.exists():
            raise UsageError(f"No session is saved for {saved.site_of(path)}")
        saved.forget(path)
        print(f"Forgot the session for {saved.site_of(path)}. The folders of earlier runs keep their copies.")
    elif arguments.save:
        if not arguments.save.parent.is_dir():
            raise UsageError(f"--save: there is no folder {arguments.save.parent}")
        write_private(arguments.save, json.dumps(asyncio.run(_login(url, settings))))
        print(f"Saved. Use it with: --session {shell.quote(str(arguments.save))}")
    else:
        private_folder(path.parent)  # If it cannot be made, nobody should sign in for nothing.
        saved.keep(path, asyncio.run(_login(url, settings)))
        print(f"Saved. Runs that start on {saved.site_of(path)} now use it.")
        print(f"A server or an MCP client does only if you give it: --session {shell.quote(str(path))}")
    return 0


async def _login(url: str, settings: Settings) -> dict[str, Any]:
    """Returns the session, once the user has signed in on the page. There is no gate, since the agent does not act."""
    from playwright.async_api import Error as PlaywrightError

    from ..tools.browser.launch import first_line, launch
    from ..tools.browser.sign_in.by_hand import SignInWindow
    from ..tools.browser.sign_in.storage import load_sessions
    from ..tools.terminal import read_line

    state = load_sessions(settings.session)
    logins = Secrets.of(SafetyOptions(basic_auth=settings.basic_auth), url, os.environ, Login.in_url(url)).logins
    url = without_login(url)
    async with launch(settings, state, logins=logins) as launched:
        window = SignInWindow(launched.context, state)
        try:
            await (await window.open()).goto(url, timeout=settings.load_timeout * 1000)
        except PlaywrightError as error:
            raise StartPageError(f"{url} could not be loaded: {first_line(error)}") from None
        if await read_line("Sign in in the browser's window, then press Enter here. ") is None:
            raise UsageError("The input ended before Enter was pressed, so nothing was saved")
        try:
            return await window.session()
        except PlaywrightError:
            raise BrowserOutage("The browser was closed before Enter was pressed, so nothing was saved") from None
