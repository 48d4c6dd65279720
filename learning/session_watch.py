"""Notices that a walk has been signed out. The sign is that the start page, which offered no sign-in, now does."""

import re

from ..core.errors import Outage, StartPageError
from ..core.hosts import is_web_page
from ..core.pages.observation import Observation
from ..core.pages.site_map import url_pattern
from ..core.writes.guesses import SIGN_IN
from .links import OFF_SITE
from .visitor import Visitor

ADVICE = "Sign in again with `webuncertainty login`, and repeat the command"
ELSE = ". If it is signed in, start from another page"
REFUSALS = (401, 403)
_SIGN_IN_NAME = re.compile(
    rf"\W*(?:{SIGN_IN.pattern}|se connecter|acceder|entrar|accedi|inloggen|zaloguj|войти|로그인)"
    r"(?:\W*|\s*[/|&].*| (?:or|with|to|here|now|again|using|via|mit|avec|con|sesión|się)\b.*)",
    re.IGNORECASE,
)


class SignedOut(Outage):
    """The session has ended."""


def offers_sign_in(page: Observation) -> bool:
    names = (line.text for line in page.elements.values() if line.role in ("link", "button"))
    return page.status in REFUSALS or page.asks_for_password or any(map(_SIGN_IN_NAME.fullmatch, names))


class SessionWatch:
    def __init__(self, visitor: Visitor, has_session: bool) -> None:
        self._visitor, self._state, self._has_session = visitor, visitor.state, has_session
        self._innocent: set[str] = set()  # kinds of page that ask for a password while the session holds
        self.suspects: list[str] = []  # the kinds of GET that the latest action to send any has sent

    async def open_start_page(self) -> None:
        """Loads the start page. Raises SignedOut if it shows that the session has ended, or StartPageError."""
        visitor, state = self._visitor, self._state
        try:
            await visitor.open(visitor.plan.url)
        except StartPageError as error:
            raise self._not_loaded(error) from None
        page, offered = visitor.page, offers_sign_in(visitor.page)
        if offered and state.signed_in:
            raise self._signed_out()
        if not state.steps and self._has_session and page.asks_for_password:
            raise SignedOut(f"The start page asks for a password, so the session is not signed in. {ADVICE}{ELSE}")
        if not state.steps and (page.status or 0) >= 400:
            raise StartPageError(f"The start page answered HTTP {page.status}")
        if (page.status or 0) < 400:
            state.signed_in = not offered

    def _not_loaded(self, error: StartPageError) -> Outage:
        elsewhere = [url for url, why in self._visitor.screen.refused if why == OFF_SITE]
        if not elsewhere:
            return error
        if self._state.signed_in:
            return self._signed_out()
        return StartPageError(
            f"The start page leads to {elsewhere[0].split('/')[2].rpartition('@')[2]}. If that is where you sign in, "
            "give a --session. If it is part of the site, give both hosts with --allow"
        )

    async def page_is_sound(self) -> bool:
        """Returns whether the current page is one to learn from. Raises SignedOut."""
        page, kind = self._visitor.page, url_pattern(self._visitor.page.url)
        sent_away = any(why == OFF_SITE for _, why in self._visitor.screen.refused)
        if self._state.signed_in and (sent_away or (offers_sign_in(page) and kind not in self._innocent)):
            await self.open_start_page()
            if not (sent_away or SIGN_IN.search(kind) or page.status in REFUSALS):
                self._innocent.add(kind)
            return False
        loaded = is_web_page(page.url) and self._visitor.links.on_site(page.url) and page.status is not None
        return loaded and (page.status or 0) < 400 and bool(page.lines)

    def _signed_out(self) -> SignedOut:
        self._state.barred |= dict.fromkeys(self.suspects[:1], "the session ended after it")
        after = f" after it loaded {self.suspects[0]}, which it will not load again" if self.suspects else ""
        return SignedOut(f"The walk was signed out{after}. {ADVICE}")
