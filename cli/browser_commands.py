"""`observe` and `login`: the browser without a model."""

import argparse
import asyncio
import json
import os
import sys
import tempfile
from pathlib import Path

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
    parser.add_argument("url", help="The site's login page.")
    parser.add_argument(
        "--save", type=Path, default=Path("session.json"), metavar="FILE", help="Default: session.json."
    )
    unused = ("cdp_url", "user_data_dir", "vision", "page_tokens", "settle_timeout")
    unused += tuple(SafetyOptions.model_fields.keys() - {"basic_auth"})
    flags.add_settings(parser, (SafetyOptions, BrowserOptions), without=unused)
    parser.set_defaults(handle=login)


def observe(arguments: argparse.Namespace) -> int:
    settings = flags.settings(arguments)
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(_observe(arguments.url, settings, Path(folder), arguments.screenshot))
    return 0


async def _observe(url: str, settings: Settings, folder: Path, screenshot: Path | None) -> None:
    from ..tools.browser.session import open_browser
    from ..tools.site_profiles.profile import load_profile

    url = checked_url(url, settings.allow)
    settings = load_profile(settings.site, url, may_be_new=False).applied_to(settings)
    async with open_browser(settings, Secrets.of(settings, url, os.environ, Login.in_url(url)), folder) as browser:
        browser.driver.gate.bounds.home = url
        await browser.open(without_login(url))
        print(render(browser.page, settings.page_tokens))
        for notice in browser.driver.take_notices():
            print(notice, file=sys.stderr)
        if screenshot and (picture := await browser.picture(marks=True)):
            screenshot.write_bytes(picture)


def login(arguments: argparse.Namespace) -> int:
    settings = flags.settings(arguments, {"headed": True}, cdp_url=None, user_data_dir=None)
    if not arguments.save.parent.is_dir():
        raise UsageError(f"--save: there is no folder {arguments.save.parent}")
    asyncio.run(_login(arguments.url, settings, arguments.save))
    print(f"Saved. Use it with: --session {arguments.save}")
    return 0


async def _login(url: str, settings: Settings, path: Path) -> None:
    """Opens the page for the user to sign in, and saves the session. There is no gate, since the agent does not act."""
    from playwright.async_api import Error as PlaywrightError

    from ..tools.browser.launch import first_line, launch
    from ..tools.browser.sign_in.by_hand import SignInWindow
    from ..tools.browser.sign_in.storage import load_session
    from ..tools.files import write_private
    from ..tools.terminal import read_line

    url, state = checked_url(url, []), load_session(settings.session) if settings.session else None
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
            state = await window.session()
        except PlaywrightError:
            raise BrowserOutage("The browser was closed before Enter was pressed, so nothing was saved") from None
    write_private(path, json.dumps(state))
