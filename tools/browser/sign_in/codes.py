"""One-time codes in requests. The gate sees a code's placeholder, so an approval holds for whichever is current."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, replace
from weakref import WeakKeyDictionary

from playwright.async_api import ElementHandle, Frame

from ....core.secrets.secrets import Secrets
from ....core.secrets.totp import Totp, code_pattern
from ....core.writes.requests import Request
from ...gate.paused import Paused


@dataclass
class TypedCode:
    """The field that a code was last typed into."""

    frame: Frame
    handle: ElementHandle
    name: str
    value: str  # as the step has it, with its placeholder
    length: int


class Codes:
    def __init__(self, secrets: Secrets) -> None:
        self._secrets = secrets
        self.typed: TypedCode | None = None
        self._carried: WeakKeyDictionary[Paused, list[tuple[Totp, str]]] = WeakKeyDictionary()

    def mask(self, paused: Paused) -> Paused:
        """Puts placeholders into the gate's copy of a request's body. What the browser sends stays as it is."""
        for name, totp in self._secrets.codes.items():
            for code in totp.given:
                pattern, request = re.compile(code_pattern(code).encode()), paused.request
                if pattern.search(request.body) or pattern.search(request.url.encode(errors="replace")):
                    self._carried.setdefault(paused, []).append((totp, code))
                    paused.request = _masked(request, pattern, b"{{%b}}" % name.encode())
        return paused

    def expired(self, requests: Iterable[Paused]) -> bool:
        """Returns whether a code in the requests would have run out by the time that it reached the server."""
        return any(totp.seconds_left(code) < totp.margin / 3 for totp, code in self._in(requests))

    def note_sent(self, requests: Iterable[Paused]) -> None:
        for totp, code in self._in(requests):
            totp.note_sent(code)

    def _in(self, requests: Iterable[Paused]) -> list[tuple[Totp, str]]:
        return [each for paused in requests for each in self._carried.get(paused, [])]


def _masked(request: Request, pattern: re.Pattern[bytes], placeholder: bytes) -> Request:
    masked = replace(request, body=pattern.sub(placeholder, request.body))
    if isinstance(request.json, dict | list) and masked.json is None:  # The code went as a number.
        return replace(request, body=pattern.sub(b'"%b"' % placeholder, request.body))
    return masked
