"""Finding, starting or attaching to a browser."""

import asyncio
import os
import re
import shutil
import sys
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import unquote, urlsplit

from playwright.async_api import Browser, BrowserContext, BrowserType, Page, async_playwright
from playwright.async_api import Error as PlaywrightError

from ...core.config.options import Options
from ...core.errors import BrowserOutage, UsageError
from ...core.secrets.logins import Login
from ..subprocesses import allow_subprocesses
from .interception.connections import Connections

INSTALLED = (
    "google-chrome-stable",
    "google-chrome",
    "chromium",
    "chromium-browser",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    "/Applications/Chromium.app/Contents/MacOS/Chromium",
    "$HOME/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    r"%ProgramFiles%\Google\Chrome\Application\chrome.exe",
    r"%ProgramFiles(x86)%\Google\Chrome\Application\chrome.exe",
    r"%LocalAppData%\Google\Chrome\Application\chrome.exe",
)
# Windows comes with Edge. It is the last choice, so that a browser installed for this package is the one that runs.
EDGE = (
    "microsoft-edge",
    "/Applications/Microsoft Edge.app/Contents/MacOS/Microsoft Edge",
    r"%ProgramFiles(x86)%\Microsoft\Edge\Application\msedge.exe",
    r"%ProgramFiles%\Microsoft\Edge\Application\msedge.exe",
)
# Chromium heeds only its last --enable-features and --disable-features, so ours have to repeat Playwright's.
PLAYWRIGHT_ENABLES = ("CDPScreenshotNewSurface", "SkipListAccountsWithoutGaiaCookies")
PLAYWRIGHT_DISABLES = (
    "AvoidUnnecessaryBeforeUnloadCheckSync",
    "DestroyProfileOnBrowserClose",
    "HttpsUpgrades",
    "HttpsFirstBalancedModeAutoEnable",
    "LensOverlay",
    "MediaRouter",
    "PaintHolding",
    "SuppressFullscreenFromUnfocusedView",
    "ThirdPartyStoragePartitioning",
    "AvoidCorsURLLoaderRestartOnRedirect",
    "TcpPortRandomizationWin",
    "OptimizationHints",
    "NetworkTimeServiceQuerying",
    "AimEnabled",
    "PreconnectToSearch",
    "msForceBrowserSignIn",
    "msEdgeUpdateLaunchServicesPreferredVersion",
)
# Each window would preload the address bar's popups, which is over half of a launch's work.
POPUPS = ("WebUIOmniboxPopup", "WebUIOmniboxAimPopup")
# Each load would build its frame anew, which is a third of a small page's work.
NEW_FRAMES = "RenderDocument"
# The browser itself sends reports, background fetches and what speculation rules name, where nothing can pause them.
REPORTS = ("Reporting", "NetworkErrorLogging")
# Prefetching has no switch, so its queue gets no room. A prerender starts with a prefetch.
NO_PREFETCHES = (
    "PrefetchSchedulerTesting"
    ":kPrefetchSchedulerTestingActiveSetSizeLimitForBase/0/kPrefetchSchedulerTestingActiveSetSizeLimitForBurst/0"
)
FLAGS = [
    "--enable-features=" + ",".join((*PLAYWRIGHT_ENABLES, NO_PREFETCHES)),
    "--disable-features=" + ",".join((*PLAYWRIGHT_DISABLES, *POPUPS, NEW_FRAMES, *REPORTS)),
    "--disable-blink-features=BackgroundFetch",
    "--component-updater=url-source=about:blank",  # Playwright's switch leaves some updates on, also through a proxy.
]
CLOSE_SECONDS = 3
Logins = Mapping[str, Login]  # by origin
NO_BROWSER = "No browser found: install Chrome or Chromium, run `playwright install chromium`, or give --browser-path"
NO_SANDBOX = (
    "Chromium's sandbox cannot start here. It needs unprivileged user namespaces, which containers and Ubuntu's "
    "AppArmor often forbid. Allow them, or install Chrome from its package. To run pages with no sandbox, give "
    "--no-sandbox (sandbox=False)"
)
# Playwright's own words for it, and those of Chromium's log.
_SANDBOX_FAILED = re.compile(r"sandboxing failed|No usable sandbox|SUID sandbox|Failed to move to new namespace")


@dataclass
class Launched:
    browser: Browser
    context: BrowserContext
    exclusive: bool  # nobody else has a tab in this browser
    given: Page | None = None  # the caller's own page
    kept: bool = False  # it outlives the run, for another one
    reusable: bool = False  # the last run has left it with one blank tab
    connections: Connections | None = None  # those of a kept browser, whose hidden page costs as much as a tab
    detach_last_gate: Callable[[], Awaitable[None]] | None = None
    instrumented: bool = False  # its context has our page scripts
    closing: AsyncExitStack | None = None  # closes one that was launched ahead, which its run takes over
    spare: Page | None = None  # a blank tab for the next look at the site, since a new one costs as much as four loads

    @property
    def pages(self) -> list[Page]:
        """The context's tabs, without the spare one."""
        return [page for page in self.context.pages if page is not self.spare]


def find_browser(configured: Path | None, playwrights_own: str) -> str:
    if configured is not None:
        if found := shutil.which(str(configured)):
            return found
        raise UsageError(f"browser_path: {configured} is not an executable")
    for name in (*INSTALLED, playwrights_own, *EDGE):
        if found := shutil.which(os.path.expandvars(name)):
            return found
    raise UsageError(NO_BROWSER)


def browser_of(page: object) -> Browser:
    """Returns the browser of a caller's page. Raises UsageError if no gate can be put in front of it."""
    browser = page.context.browser if isinstance(page, Page) else None
    if browser is None or browser.browser_type.name != "chromium":
        raise UsageError("page must be a page of Chromium from Playwright's async API")
    return browser


def first_line(error: Exception) -> str:
    """Returns Playwright's message without its call log, which can quote what was typed."""
    line = (str(error).strip().splitlines() or [type(error).__name__])[0]
    head, separator, rest = line.partition(": ")
    return rest.removeprefix("Error: ") if separator and " " not in head else line


@asynccontextmanager
async def launch(
    options: Options, state: Any = None, page: Page | None = None, logins: Logins | None = None
) -> AsyncIterator[Launched]:
    """Yields a browser: the given page's, an attached one or a new one. `state` is a Playwright storage state.

    `logins` answer HTTP authentication in a browser that no gate watches.
    """
    if page is not None:
        yield Launched(browser_of(page), page.context, exclusive=False, given=page)
        return
    allow_subprocesses()
    async with AsyncExitStack() as stack:
        try:
            chromium = (await stack.enter_async_context(async_playwright())).chromium
        except Exception as error:  # noqa: BLE001 - Playwright raises a plain Exception when its driver exits
            raise BrowserOutage(f"Playwright's driver, a Node.js program, did not start: {first_line(error)}") from None
        opening = _attach(chromium, options) if options.cdp_url else _start(chromium, options, state, logins or {})
        try:
            launched = await opening
        except PlaywrightError as error:
            cause = NO_SANDBOX if _SANDBOX_FAILED.search(str(error)) else first_line(error)
            raise BrowserOutage(f"The browser could not be opened: {cause}") from None
        stack.push_async_callback(_close, launched)
        yield launched


async def _attach(chromium: BrowserType, options: Options) -> Launched:
    browser = await chromium.connect_over_cdp(str(options.cdp_url), no_defaults=True)
    # With no listener at all, Playwright would dismiss the dialogs of the user's other tabs.
    browser.contexts[0].on("dialog", lambda _: None)
    return Launched(browser, browser.contexts[0], exclusive=False)


async def _start(chromium: BrowserType, options: Options, state: Any, logins: Logins) -> Launched:
    if options.headed and sys.platform == "linux" and not {"DISPLAY", "WAYLAND_DISPLAY"} & os.environ.keys():
        raise UsageError("headed: there is no display to show the browser on")
    process: dict[str, Any] = {
        "executable_path": await asyncio.to_thread(find_browser, options.browser_path, chromium.executable_path),
        "args": FLAGS,
        "headless": not options.headed,
        "chromium_sandbox": options.sandbox and not _is_root(),
        "handle_sigint": False,  # The gate has to drop what it holds before the browser closes.
        "proxy": proxy_options(options.proxy) if options.proxy else None,
    }
    window = context_options(options)
    window["http_credentials"] = [_credentials(*each) for each in logins.items()] or None
    if options.user_data_dir:
        context = await chromium.launch_persistent_context(options.user_data_dir, **process, **window)
    else:
        context = await (await chromium.launch(**process)).new_context(storage_state=state, **window)
        await context.new_page()  # As a profile comes with one, and so that it too is ready early.
    assert context.browser is not None
    return Launched(context.browser, context, exclusive=True)


def _is_root() -> bool:
    """Returns whether this is root, for whom Chromium refuses to start with its sandbox."""
    return sys.platform != "win32" and hasattr(os, "geteuid") and os.geteuid() == 0


def context_options(options: Options) -> dict[str, Any]:
    """Returns the settings as the arguments of Playwright's `new_context`."""
    width, height = map(int, options.viewport.split("x"))
    return {
        "viewport": {"width": width, "height": height},
        "locale": options.locale,
        "ignore_https_errors": options.ignore_https_errors,
        "permissions": options.permission or None,
    }


def _credentials(origin: str, login: Login) -> dict[str, str]:
    as_browsers_spell_it = origin.removesuffix(":443" if origin.startswith("https:") else ":80")
    return {"origin": as_browsers_spell_it, "username": login.username, "password": login.password}


def proxy_options(url: str) -> dict[str, str]:
    """Returns a proxy's URL as Playwright's `server`, `username` and `password`."""
    parts = urlsplit(url if "://" in url else f"http://{url}")
    server = {"server": f"{parts.scheme}://{parts.netloc.rpartition('@')[2]}"}
    login = {"username": unquote(parts.username or ""), "password": unquote(parts.password or "")}
    return server | login if parts.username else server


async def _close(launched: Launched) -> None:
    if launched.exclusive:
        # Pages go first, so that what they send as they unload still meets the gate.
        with suppress(PlaywrightError, TimeoutError):  # Chromium drops the command if a page is just loading.
            await asyncio.wait_for(launched.context.close(), CLOSE_SECONDS)
    with suppress(PlaywrightError):
        await launched.browser.close()


@asynccontextmanager
async def launching(options: Options, state: Any = None) -> AsyncIterator[Awaitable[Launched]]:
    """Launches while the block gets on with other work. A failure is raised to whoever awaits the browser."""

    async def opened(stack: AsyncExitStack) -> Launched:
        launched = await stack.enter_async_context(launch(options, state))
        launched.closing = stack
        return launched

    async with AsyncExitStack() as stack:
        launched = asyncio.ensure_future(opened(stack))
        try:
            yield launched
        finally:
            await asyncio.gather(launched, return_exceptions=True)
