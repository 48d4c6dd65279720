"""What pages keep in the browser besides cookies, followed as it changes.

Each tab has a `sessionStorage` of its own, which a new tab lacks and Playwright does not save. Going back and resuming
both open a new tab, so each is given that of the tab which it stands in for.
"""

import json
from contextlib import suppress
from dataclasses import dataclass, field
from functools import partial
from typing import Any

from playwright.async_api import CDPSession, Frame, Page
from playwright.async_api import Error as PlaywrightError

from ....core.hosts import is_web_page
from ...background import Tasks
from .. import page_scripts

Items = dict[str, dict[str, str]]  # by origin, then by name
READ_SECONDS = 2
_FILL = """(([origin, items]) => {
  if (window !== top || location.origin !== origin || sessionStorage.length) return;
  for (const item of items) sessionStorage.setItem(...item);
})"""


@dataclass
class TabStorage:
    cdp: CDPSession
    opener: "TabStorage | None"
    own: Items = field(default_factory=dict)
    unfilled: dict[str, Any] = field(default_factory=dict)  # by origin, the script that waits for its first page
    watched: set[str] = field(default_factory=set)  # the origins whose IndexedDB reports its changes to this tab

    @property
    def session(self) -> Items:
        """A popup that starts with nothing has not signed out, so its opener's items still count."""
        return (self.opener.session if self.opener else {}) | self.own


class WebStorage:
    def __init__(self, state: dict[str, Any] | None = None) -> None:
        """`state` is the saved session that the browser starts from."""
        origins = (state or {}).get("origins", [])
        self.local, self._saved = _items(origins, "localStorage"), _items(origins, "sessionStorage")
        self.databases_changed = False
        self._tabs: dict[Page, TabStorage] = {}
        self._tasks = Tasks()

    def session(self, page: Page) -> Items:
        return self._tabs[page].session if page in self._tabs else {}

    def follow(self, page: Page, cdp: CDPSession, opener: Page | None = None) -> None:
        """Listens, since a page may store a token and leave for another origin before anything can be read."""
        self._tabs[page] = tab = TabStorage(cdp, self._tabs.get(opener) if opener else None)
        for name in ("ItemAdded", "ItemUpdated", "ItemRemoved", "ItemsCleared"):
            cdp.on(f"DOMStorage.domStorage{name}", partial(self._on_change, tab))
        for name in ("Content", "List"):
            cdp.on(f"Storage.indexedDB{name}Updated", lambda _: setattr(self, "databases_changed", True))
        self._tasks.start(cdp.send("DOMStorage.enable"))  # Not awaited: no tab answers while its load is held.

    async def fill(self, page: Page, predecessor: Page | None) -> None:
        """Gives an empty tab the `sessionStorage` of its predecessor, or else that of the saved session."""
        tab, before = self._tabs[page], self._tabs.get(predecessor) if predecessor else None
        tab.own = {origin: dict(items) for origin, items in (before.session if before else self._saved).items()}
        for origin in before.watched if before else ():
            await _watch_databases(tab, origin)
        for origin, items in list(tab.own.items()):
            if items:
                await tab.cdp.send("Page.enable")
                source = f"{_FILL}({json.dumps([origin, list(items.items())])})"
                tab.unfilled[origin] = await tab.cdp.send("Page.addScriptToEvaluateOnNewDocument", {"source": source})
        if tab.unfilled:
            page.on("framenavigated", partial(self._on_load, tab))

    def _on_load(self, tab: TabStorage, frame: Frame) -> None:
        # Only an origin's first page is filled, or a reload would undo a sign-out.
        for origin in [each for each in tab.unfilled if not frame.parent_frame and frame.url.startswith(f"{each}/")]:
            self._tasks.start(tab.cdp.send("Page.removeScriptToEvaluateOnNewDocument", tab.unfilled.pop(origin)))

    def _on_change(self, tab: TabStorage, event: dict[str, Any]) -> None:
        if not is_web_page(origin := event["storageId"].get("securityOrigin", "")):
            return
        items = (self.local if event["storageId"]["isLocalStorage"] else tab.own).setdefault(origin, {})
        if "newValue" in event:
            items[event["key"]] = event["newValue"]
        elif "key" in event:
            items.pop(event["key"], None)
        else:
            items.clear()

    async def read(self, page: Page) -> None:
        """Reads the page's own origin in full, since a popup or a caller's page had items before it was followed."""
        with suppress(PlaywrightError, TimeoutError):  # An error page has no storage.
            origin, local, session = await page_scripts.call(page.main_frame, "storage", timeout=READ_SECONDS)
            if (tab := self._tabs.get(page)) is None or not is_web_page(origin):
                return
            for known, items in ((self.local, local), (tab.own, session)):
                if items or origin in known:
                    known[origin] = dict(items)
            if origin not in tab.watched:
                # The first look at an origin's databases is reported as a change, so one comes before the watch.
                await page_scripts.call(page.main_frame, "hasDatabases", timeout=READ_SECONDS)
                await _watch_databases(tab, origin)
                found = await page_scripts.call(page.main_frame, "hasDatabases", timeout=READ_SECONDS)
                self.databases_changed |= found


async def _watch_databases(tab: TabStorage, origin: str) -> None:
    await tab.cdp.send("Storage.trackIndexedDBForOrigin", {"origin": origin})
    tab.watched.add(origin)


def _items(origins: list[dict[str, Any]], kind: str) -> Items:
    return {each["origin"]: {item["name"]: item["value"] for item in each[kind]} for each in origins if each.get(kind)}
