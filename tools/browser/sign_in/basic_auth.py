"""HTTP authentication behind the gate.

A read's challenge is answered, which also has Chromium remember the login for WebSockets, whose handshake cannot be
paused. A write carries the login at once, since answering its challenge would send it a second time.
"""

from collections.abc import Callable
from typing import Any

from playwright.async_api import CDPSession

from ....core.secrets.logins import origin_of
from ....core.secrets.secrets import Secrets
from ....core.writes.requests import SAFE_METHODS
from ...background import Tasks
from ..interception.ownership import Ownership
from ..launch import proxy_options


class BasicAuth:
    def __init__(
        self,
        cdp: CDPSession,
        secrets: Secrets,
        proxy: str | None,
        ownership: Ownership,
        notify: Callable[[str], None],
        tasks: Tasks,
    ) -> None:
        self._cdp, self._secrets, self._ownership, self._notify = cdp, secrets, ownership, notify
        self._proxy = proxy_options(proxy) if proxy else {}
        self._offered: set[tuple[str, str, str]] = set()  # the id, origin and scheme of each request with a login
        self._realms: set[tuple[str, str, str]] = set()  # the origin, scheme and realm of each answered challenge
        self.wanted = bool(secrets.logins)
        cdp.on("Fetch.authRequired", lambda event: tasks.start(self._on_challenge(event)))

    def changes(self, paused: dict[str, Any]) -> dict[str, Any]:
        """Returns what `Fetch.continueRequest` has to change in a paused request."""
        request = paused["request"]
        if request["method"] in SAFE_METHODS or (login := self._secrets.login_for(request["url"])) is None:
            return {}
        origin, headers = origin_of(request["url"]), {name.lower(): each for name, each in request["headers"].items()}
        # Digest authentication exists to keep the password off the wire.
        other_scheme = any(known == origin and scheme != "basic" for known, scheme, _ in self._realms)
        if other_scheme or "authorization" in headers or origin_of(headers.get("origin", "")) != origin:
            return {}
        self._offered.add((paused["requestId"], login.origin, "basic"))
        sent = request["headers"] | {"Authorization": login.header}
        return {"headers": [{"name": name, "value": value} for name, value in sent.items()]}

    async def _on_challenge(self, event: dict[str, Any]) -> None:
        if event["authChallenge"].get("source") == "Proxy":
            answer = self._answer_proxy(event)
        else:
            ours = await self._ownership.owns(event.get("frameId", ""))
            answer = self._answer(event) if ours else {"response": "Default"}
        await self._cdp.send(
            "Fetch.continueWithAuth", {"requestId": event["requestId"], "authChallengeResponse": answer}
        )

    def _answer_proxy(self, event: dict[str, Any]) -> dict[str, str]:
        """Returns the proxy's login. Chromium reports a challenge to one listener only, and not to Playwright too."""
        offer = event["requestId"], "proxy", event["authChallenge"]["scheme"]
        if "username" not in self._proxy or offer in self._offered:
            return {"response": "Default"}
        self._offered.add(offer)
        return {"response": "ProvideCredentials"} | {name: self._proxy[name] for name in ("username", "password")}

    def _answer(self, event: dict[str, Any]) -> dict[str, str]:
        challenge, is_write = event["authChallenge"], event["request"]["method"] not in SAFE_METHODS
        if (login := self._secrets.login_for(challenge["origin"])) is None:
            return {"response": "CancelAuth"}
        offer = event["requestId"], login.origin, challenge["scheme"].lower()
        realm = origin_of(challenge["origin"]) or "", challenge["scheme"].lower(), challenge["realm"]
        # Chromium asks about a realm that it knows only after the login that it remembered was refused.
        if offer in self._offered or (is_write and realm in self._realms):
            self._notify(f"{login.origin} refused the name and password that were given for HTTP authentication")
            return {"response": "CancelAuth"}
        self._offered.add(offer)
        self._realms.add(realm)
        return {"response": "ProvideCredentials", "username": login.username, "password": login.password}
