"""Decides which links a walk may follow: by the site's bounds, the user's word, their names, and the model."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from fnmatch import fnmatchcase
from urllib.parse import unquote, urlsplit

from ..core.hosts import host_of, is_allowed
from ..core.pages.observation import Line
from ..core.writes import guesses
from ..tools.browser.driver import Driver
from .state import WalkPlan, WalkState

OnlyReads = Callable[[str, str], Awaitable[bool | None]]  # asks the model about a URL and what leads to it
OFF_SITE = "it leaves the site"
EXCLUDED = "--skip names it"
# A link with such a name mostly leads back to an ordinary page, which other links must still reach.
_BACKS_OUT = re.compile(r"\W*(?:cancel|close|clear|reset|done)\b", re.IGNORECASE)
_DOWNLOAD = re.compile(r"/(?:download|export|raw)s?(?:/|$)", re.IGNORECASE)


def link_risk(name: str, url: str) -> str:
    """Returns why following a link may change state, or ""."""
    return guesses.name_risk(name, url) or guesses.address_risk(url)


class LinkRules:
    def __init__(
        self, driver: Driver, plan: WalkPlan, state: WalkState, hide: Callable[[str], str], judge: OnlyReads | None
    ) -> None:
        self._driver, self._state, self._start, self._skip = driver, state, plan.url, plan.skip
        self._hide, self._judge, self.has_model = hide, judge, judge is not None
        self._named: set[str] = set()  # the addresses of links that were skipped for their short names
        self._asking: dict[str, asyncio.Future[bool | None]] = {}

    def kind(self, url: str) -> str:
        """Returns the link's kind without secrets, since the walk's state keeps it."""
        return self._hide(guesses.link_kind(url))

    def on_site(self, url: str) -> bool:
        (name, port), (home, home_port) = host_of(url) or ("", 0), host_of(self._start) or ("", 0)
        is_upgraded = (home_port, port) == (80, 443)
        same = name.removeprefix("www.") == home.removeprefix("www.") and (port == home_port or is_upgraded)
        return same or (bool(allow := self._driver.options.allow) and is_allowed(url, allow))

    def why_skipped(self, line: Line, page_url: str) -> str:
        """Returns why the walk leaves an element alone, as far as that is known without a question, or ""."""
        why, url = EXCLUDED if self._is_excluded(line.text) else "", line.href.partition("#")[0]
        if not line.href:
            return why or (guesses.DESTROYS if guesses.ends_or_destroys(line.text) else "")
        why = why or link_risk(line.text, line.href)
        is_page = url == page_url.partition("#")[0] or self._state.map.has_url(url)
        if why and not is_page and len(line.text.split()) <= 2 and not _BACKS_OUT.match(line.text):
            self._named.add(url)  # An icon beside it, or a script that loads links ahead, may lead there too.
        return why if why and self.on_site(url) else self.why_not_visit(line.href)

    def why_not_visit(self, url: str) -> str:
        if not self.on_site(url):
            return OFF_SITE
        is_file = any(each.search(urlsplit(url).path) for each in (guesses.FILE, _DOWNLOAD))
        return self.why_not_request(url) or ("it is a file" if is_file else "")

    def why_not_request(self, url: str) -> str:
        if self._is_excluded(unquote(url.partition(urlsplit(url).netloc)[2])):
            return EXCLUDED
        if url.partition("#")[0] in self._named:
            return "another link to it is named like a command"
        return self._state.barred.get(self.kind(url), "") if self._state.barred else ""

    def _is_excluded(self, text: str) -> bool:
        return any(fnmatchcase(text.casefold(), f"*{glob.casefold()}*") for glob in self._skip)

    async def ask(self, url: str, cause: str) -> str:
        """Returns why the model rules out this kind of link, or "". It is asked once for each kind."""
        if self._judge is None or (kind := self.kind(url)) in self._state.cleared:
            return ""
        if kind not in self._asking:
            self._asking[kind] = asyncio.ensure_future(self._judge(url, cause))
            self._driver.gate.judging.start(asyncio.wait([self._asking[kind]]))  # The page has not settled till then.
        reads = await self._asking[kind]
        if reads is None:
            self._asking.pop(kind, None)
            return "the model could not be asked about it"
        if reads:
            self._state.cleared.add(kind)
            return ""
        return self._state.barred.setdefault(kind, "the model says that it may change state")
