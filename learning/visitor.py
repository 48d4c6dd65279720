"""The browser as a walk uses it: every request screened, every page cleaned of secrets, and never too fast."""

import asyncio
import time
from contextlib import suppress
from dataclasses import replace

from playwright.async_api import Error as PlaywrightError

from ..core.actions import Action
from ..core.errors import Outage, StartPageError
from ..core.pages.observation import Observation
from ..core.secrets.secrets import HIDDEN
from ..core.writes.hold import Hold
from ..tools.browser.observing import screenshot
from ..tools.browser.session import Browser, Effect
from ..tools.browser.sign_in.storage import with_items
from ..tools.gate.paused import Paused
from .advisor import Advisor
from .hiding import Hider
from .links import LinkRules
from .proposals import MOST_PROPOSALS, propose
from .screen import NO_WRITES, RequestScreen, Trust
from .state import WalkPlan, WalkState
from .survey import Form, survey

BUSY_STATUSES = (429, 502, 503, 504)
FIRST_PAUSE, MOST_PAUSES = 5, 5


class Visitor:
    def __init__(self, browser: Browser, plan: WalkPlan, state: WalkState, advisor: Advisor | None) -> None:
        self._browser, self._driver = browser, browser.driver
        self.plan, self.state, self.advisor = plan, state, advisor
        self._last_at, self._pauses = 0.0, 0
        self._control: str | None = None  # the name of the latest one that was used
        self.hider = Hider()
        self.hider.learn(plan.url)
        self.links = LinkRules(self._driver, plan, state, self.hide, self._only_reads if advisor else None)
        self.screen = RequestScreen(self._driver, self.links, plan.url)
        self.page = Observation("about:blank", "", [])  # without secrets
        self.forms: list[Form] = []
        self._driver.gate.bounds.home, self._driver.gate.screen = plan.url, self.screen.why_blocked
        self._driver.gate.observe = self._note_kept_back
        self._driver.documents.refusing = True

    def hide(self, text: str) -> str:
        return self.hider.text(self._driver.secrets.scrub(text))

    async def _only_reads(self, url: str, cause: str) -> bool | None:
        assert self.advisor is not None
        return await self.advisor.only_reads(self.page, cause, self.hide(url))

    async def open(self, url: str) -> None:
        """Loads a page afresh, whatever was typed into the last. Raises StartPageError."""
        await self._pace()
        self._control = None
        self.typed.clear()
        try:
            await self.screen.load(url, self._browser.open)
        except StartPageError as error:
            raise StartPageError(self.hider.text(str(error))) from None
        await self._look()

    async def attempt(self, action: Action, trust: Trust, name: str, cause: str) -> Effect | Hold:
        """Performs an action on the control of that name. Whatever the gate holds of it is dropped."""
        await self._pace()
        self._control = name
        self.screen.expect(trust, cause)
        outcome = await self._browser.attempt(action)
        if isinstance(outcome, Hold):
            await self._browser.drop(NO_WRITES)
            return outcome
        tabs = self._driver.tabs
        if len(tabs.open) > 1:
            for tab in [each for each in tabs.open if each is not tabs.current]:
                await tabs.close(tab)
            await self._browser.refresh()
        await self._look()
        return outcome

    @property
    def real_page(self) -> Observation:
        return self._browser.page

    @property
    def typed(self) -> set[str]:
        """The texts that have been typed since the walk last loaded a page."""
        return self._driver.gate.redactor.typed

    @property
    def downloads(self) -> int:
        return self._driver.documents.count

    async def _look(self) -> None:
        driver = self._driver
        storage, cookies = driver.tabs.storage, []
        with suppress(PlaywrightError):
            cookies = await driver.page.context.cookies()
        origins = with_items(
            with_items([], "localStorage", storage.local), "sessionStorage", storage.session(driver.page)
        )
        self.hider.add_session({"cookies": cookies, "origins": origins})
        page, self.forms = await survey(driver, self._browser.page)
        self.page = self.screen.page = self.hider.page(page)
        driver.take_notices()
        self._pauses = self._pauses + 1 if self.page.status in BUSY_STATUSES else 0

    async def _pace(self) -> None:
        """Waits out the delay, and longer each time in a row that the site has said that it is busy."""
        if self._pauses > MOST_PAUSES:
            raise Outage(f"The site keeps answering HTTP {self.page.status}. Go on later, with a longer --delay")
        pause = FIRST_PAUSE * 2 ** (self._pauses - 1) if self._pauses else 0
        await asyncio.sleep(max(self._last_at + self.plan.delay - time.monotonic(), pause))
        self._last_at = time.monotonic()

    async def picture(self) -> bytes | None:
        """Returns the screen, with each line that has a secret blacked out."""
        snapshot, picture = self._driver.snapshot, await screenshot.capture(self._driver.page)
        pairs = zip(snapshot.page.lines, self.page.lines, strict=True)
        boxes = [*snapshot.secret_boxes, *(real.box for real, clean in pairs if str(real) != str(clean))]
        return picture and await screenshot.annotate(picture, replace(snapshot, secret_boxes=boxes), marks=False)

    def _note_kept_back(self, fate: str, paused: Paused, _: str) -> None:
        """Proposes a pattern for a request that the gate did not send, if it seems to be a read or tracking."""
        if fate not in ("blocked", "dropped"):
            return
        request, url, proposals = paused.request, self._driver.page.url, self.state.proposals
        kind = self.state.map.kind_of(self.hide(url))
        proposal = propose(request, url, kind, None if self.screen.trust == "loaded" else self._control)
        if proposal is not None and len(proposals) < MOST_PROPOSALS:
            pattern = self._driver.gate.redactor.whole(paused).read_pattern
            # A typed word that happens to be in the path would have made the pattern wider.
            is_exact = not any(text in request.endpoint.lower() for text in self.typed) and "sha256=" not in pattern
            if pattern and is_exact and HIDDEN not in self.hider.text(pattern):
                proposals.setdefault(pattern, proposal)
