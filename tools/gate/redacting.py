"""Makes the copies of a request that `verdict` judges, and that may be shown and stored."""

from collections import deque
from dataclasses import replace
from difflib import SequenceMatcher

from ...core.secrets.secrets import PLACEHOLDER, Secrets
from ...core.writes.bodies import Fields
from ...core.writes.guesses import OPAQUE, is_token
from ...core.writes.patterns import parse
from ...core.writes.redacted import RedactedRequest, scrubber, with_scrubbed_body
from ...core.writes.requests import Request
from ...core.writes.rules import nature_of
from ...core.writes.suggesting import permit_pattern, read_pattern
from .bounds import Bounds
from .paused import Paused

FEW_FIELDS = 12  # A body of no more is shown whole.
MOST_KEPT = 50


class Redactor:
    def __init__(self, bounds: Bounds, secrets: Secrets) -> None:
        self._bounds, self._secrets = bounds, secrets
        self.typed: set[str] = set()  # the texts that the run has typed
        self.passwords: set[str] = set()  # what the page's password fields have held, which is hidden under any name
        self.sent_tokens: deque[str] = deque(maxlen=MOST_KEPT)
        self._bodies: dict[tuple[str, str], Request] = {}

    def facts(self, paused: Paused) -> RedactedRequest:
        """Returns only what `verdict` needs of a request. It is not scrubbed, so it is never shown or stored."""
        request, bounds = paused.request, self._bounds
        nature = "unclear" if paused.mark else nature_of(request)
        return RedactedRequest(
            method=request.method,
            url=request.url,
            key=request.key,
            nature="safe" if paused.is_search and nature == "unclear" else nature,
            acts_as=request.real_method,
            matches={each: parse(each).matches(request) for each in (*bounds.read, *bounds.routine, *bounds.counts)},
        )

    def scrub(self, text: str) -> str:
        return scrubber(self._secrets, self.passwords)(text)

    def plain(self, request: Request) -> RedactedRequest:
        return RedactedRequest.of(request, self._secrets, self.passwords)

    def whole(self, paused: Paused) -> RedactedRequest:
        """Returns the copy to show. Its read pattern holds nothing that was typed, since a site profile may keep it."""
        request, secrets, passwords, home = paused.request, self._secrets, self.passwords, self._bounds.home

        def is_secret(text: str) -> bool:
            return self.scrub(text) != text or text in passwords or bool(PLACEHOLDER.search(text))

        def is_private(text: str) -> bool:
            folded, entries = text.casefold(), map(str.casefold, self.typed)
            return is_secret(text) or any(each == folded or (len(each) > 2 and each in folded) for each in entries)

        before = self._bodies.get((request.method, request.endpoint), request)
        gone, come = _changed(before.fields, request.fields) if before is not request else (set(), set())
        shown = RedactedRequest.of(request, secrets, passwords, paused.error, first=come)
        shown.doubt, shown.retry_after = self.scrub(paused.doubt), paused.retry_after
        old = RedactedRequest.of(before, secrets, passwords, first=gone).fields if gone else {}
        pairs = [
            {name: fields[name] for name in fields if name in names}
            for fields, names in ((old, gone), (shown.fields, come))
        ]
        shown.differs = {name: (pairs[0].get(name), pairs[1].get(name)) for name in pairs[1] | pairs[0]}
        # A secret with a slash or an ampersand would be cut into parts that nothing recognises, so it goes first.
        scrubbed = replace(with_scrubbed_body(request, secrets), url=secrets.scrub(request.url))
        shown.permit = permit_pattern(request, home, is_secret, scrubbed)
        shown.read_pattern = read_pattern(request, home, is_private, scrubbed)
        facts = self.facts(paused).model_dump(include={"nature", "acts_as", "matches"})
        return shown.model_copy(update=facts | {"status": paused.status})

    def remember(self, request: Request, was_sent: bool) -> None:
        """Keeps a long body to compare the next with: the last that was sent, or else the page's first."""
        address = request.method, request.endpoint
        self.sent_tokens += (
            each[1] for each in request.fields if was_sent and is_token(*each) and OPAQUE.fullmatch(each[1])
        )
        if len(request.fields) > FEW_FIELDS and (was_sent or address not in self._bodies):
            self._bodies = dict([*self._bodies.items()][-MOST_KEPT:]) | {address: request}


def _changed(old: Fields, new: Fields) -> tuple[set[str], set[str]]:
    """Returns the names of the fields that differ, in the old body and in the new."""
    if [name for name, _ in old] == [name for name, _ in new]:
        names = {then[0] for then, now in zip(old, new, strict=True) if then != now}
        return names, names
    # An item that joins or leaves a list renumbers those after it.
    one, other = [
        [(name.translate(dict.fromkeys(b"0123456789")), value) for name, value in side] for side in (old, new)
    ]
    edits = [each for each in SequenceMatcher(None, one, other).get_opcodes() if each[0] != "equal"]
    return (
        {name for _, start, end, _, _ in edits for name, _ in old[start:end]},
        {name for _, _, _, start, end in edits for name, _ in new[start:end]},
    )
