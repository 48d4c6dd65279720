"""Screens a walk's requests at the gate, which by itself holds only the GETs that an action causes."""

from collections.abc import Awaitable, Callable
from typing import Literal
from urllib.parse import urlsplit

from playwright.async_api import Frame

from ..core.pages.observation import Observation
from ..core.writes import guesses
from ..core.writes.patterns import parse
from ..core.writes.requests import SAFE_METHODS, Request
from ..tools.browser.driver import Driver
from ..tools.gate.paused import Paused
from .links import OFF_SITE, LinkRules

# What the walk has done to the document, which decides how far the document's GETs are trusted:
#   loaded   nothing, so they are the page's own, and pass unless they are named like a write
#   reading  it followed a link or used a search field, so they also have to pass the model, if there is one
#   touched  it used another control, so they pass only if they are plainly reads, or the model says that they are
#   edited   the same after it changed a field, and a link does not lift that, since leaving a field may save it
#   sealed   it used a control that is named like a command, so none passes until the next load
Trust = Literal["loaded", "reading", "touched", "edited", "sealed"]
UNCLEAR = "a control's script sent it, and nothing says that it only reads"
NO_WRITES = "a walk sends no write"
DATA_KINDS = ("Document", "XHR", "Fetch")


class RequestScreen:
    def __init__(self, driver: Driver, links: LinkRules, start: str) -> None:
        self._driver, self._links, self._start = driver, links, start
        self.trust: Trust = "loaded"
        self.page = Observation("about:blank", "", [])  # the current one, with all its links
        self.refused: list[tuple[str, str]] = []  # each URL that the latest action or load needed, and why it was not
        self.followed: list[str] = []  # the kinds of GET that it sent
        self._cause = ""  # the latest action in words, or "" after a load of the walk's own
        self._loading = ""  # the URL of such a load while it lasts
        self._unprompted: set[str] = set()  # the kinds of GET and the shapes of write that pages send by themselves

    def expect(self, trust: Trust, cause: str) -> None:
        """Notes that an action begins."""
        if trust == "sealed" or self.trust not in ("edited", "sealed"):
            self.trust = trust
        self._cause, self.refused, self.followed = cause, [], []

    async def load(self, url: str, load: Callable[[str], Awaitable[object]]) -> None:
        """Runs a page load of the walk's own."""

        def arrived(frame: Frame) -> None:  # A service worker may serve the page with no request.
            self.trust = "loaded" if frame.parent_frame is None else self.trust

        self._cause, self.refused, self.followed, tab = "", [], [], self._driver.page
        tab.on("framenavigated", arrived)
        try:
            self._loading = url
            await load(url)
        finally:
            self._loading = ""
            tab.remove_listener("framenavigated", arrived)

    async def why_blocked(self, paused: Paused) -> str:
        """Returns why a request has to be blocked, or "" to leave it to the gate's own rules."""
        request = paused.request
        if request.method not in SAFE_METHODS:
            return self._why_not_write(paused)
        if not request.url.startswith("http") or (request.kind != "Document" and guesses.is_asset(request.url)):
            return ""
        is_page = request.kind == "Document" and paused.frame == self._driver.tabs.current.target
        trust = "reading" if is_page and not self._cause else self.trust
        is_start = is_page and self._loading == self._start
        why = self._why_not_start(request.url) if is_start else await self._why_not_get(request, trust)
        if is_page or (trust != "loaded" and request.kind in DATA_KINDS):
            if why:
                self.refused.append((request.url, why))
            else:
                self.followed.append(self._links.kind(request.url))
        if is_page and not why:
            self.trust = "loaded"
        return why

    def _why_not_start(self, url: str) -> str:
        """Returns why the start page may not lead to the URL, or "". The user named it, so little is ruled out."""
        if url.rstrip("/") == self._start.partition("#")[0].rstrip("/"):
            return ""
        if not self._links.on_site(url):
            return OFF_SITE
        return guesses.DESTROYS if guesses.ends_or_destroys(urlsplit(url).path) else ""

    def _why_not_write(self, paused: Paused) -> str:
        """Returns why to block what the gate would pass on the page's word, or would hold at every step, or ""."""
        gate, request = self._driver.gate, paused.request
        if gate.verdict_on(paused).state in ("read", "routine"):
            return ""
        if gate.attribution and gate.attribution.is_search(request):
            self.refused.append((request.url, NO_WRITES))
            return NO_WRITES
        if request.kind != "Document" and guesses.is_telemetry(request.url, self.page.url):
            return NO_WRITES
        if self.trust == "loaded":
            self._unprompted.add(request.shape)
        return NO_WRITES if request.kind != "Document" and request.shape in self._unprompted else ""

    async def _why_not_get(self, request: Request, trust: Trust) -> str:
        url, kind, is_document = request.url, self._links.kind(request.url), request.kind == "Document"
        by_control = trust in ("touched", "edited")
        if request.kind == "Prefetch":
            return "the walk has not chosen to follow that link"
        if why := self._links.why_not_visit(url) if is_document else self._links.why_not_request(url):
            return why
        if why := (guesses.address_risk if is_document or by_control else guesses.named_risk)(url):
            return why
        if trust == "sealed":
            return "a control that is named like a command sent it"
        if trust == "loaded" and not is_document:
            self._unprompted.add(kind)
        patterns = map(parse, self._driver.gate.bounds.read)
        if kind in self._unprompted or any(each.method == "GET" and each.matches(request) for each in patterns):
            return ""
        if self._links.has_model and request.kind in DATA_KINDS:
            return await self._links.ask(url, self._cause or "a redirect or a frame")
        return UNCLEAR if by_control and not self._is_plain_read(kind) else ""

    def _is_plain_read(self, kind: str) -> bool:
        """Returns whether a GET is one that a link on the page would send too, or has only a view's words."""
        links = self._links
        alike = (line for line in self.page.lines if line.href and links.kind(line.href) == kind)
        if any(not links.why_skipped(line, self.page.url) for line in alike):
            return True
        path, _, names = kind.partition("?")
        here, _, known = links.kind(self.page.url).partition("?")
        if path == here:
            return all(map(guesses.asks_to_read, set(names.split("&")) - {"", "_", *known.split("&")}))
        return guesses.asks_to_read(path.rstrip("/*").rpartition("/")[2])
