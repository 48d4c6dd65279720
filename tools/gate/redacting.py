"""Makes the copies of a request that `verdict` judges, and that may be shown and stored."""

from collections import defaultdict, deque
from collections.abc import Collection
from dataclasses import replace
from difflib import SequenceMatcher

from ...core.secrets.secrets import HIDDEN, PLACEHOLDER, SHORTEST, Secret, Secrets
from ...core.text import digest, one_line, shorten
from ...core.writes.bodies import Fields, unfolded
from ...core.writes.guesses import OPAQUE, PASSWORD, is_nonce, is_token
from ...core.writes.patterns import parse
from ...core.writes.redacted import ADDRESS, LONGEST_MESSAGE, LONGEST_VALUE, MOST_FIELDS, RedactedRequest
from ...core.writes.requests import Request
from ...core.writes.suggesting import permit_pattern, read_pattern
from .bounds import Bounds
from .paused import Paused

FEW_FIELDS = 12  # A body of no more is shown whole.
MOST_KEPT = 50
MOST_CHECKSUMS = 500
LONGEST_NAME = 100


class Redactor:
    def __init__(self, bounds: Bounds, secrets: Secrets) -> None:
        self._bounds, self._secrets = bounds, secrets
        self.typed: set[str] = set()  # the texts that the run has typed
        self.passwords: frozenset[str] = frozenset()  # what password fields have held, which is hidden under any name
        self._hiding = Secrets()
        self.sent_tokens: deque[str] = deque(maxlen=MOST_KEPT)
        self._bodies: dict[tuple[str, str], Request] = {}

    def hide(self, passwords: Collection[str]) -> None:
        """Hides these passwords from now on, in place of the earlier ones."""
        if self.passwords != frozenset(passwords):
            self.passwords = frozenset(passwords)
            self._hiding = Secrets(
                [Secret("password", "", each) for each in passwords if len(each.strip()) >= SHORTEST]
            )

    def scrub(self, text: str) -> str:
        """Returns the text with placeholders for the secrets, and with the passwords hidden."""
        return self._hiding.scrub(self._secrets.scrub(text), HIDDEN)

    def _clean(self, text: str) -> str:
        # Twice, because invisible characters can break a secret up.
        return self.scrub(one_line(self.scrub(text)))

    def without_secrets(self, request: Request) -> Request:
        """Returns the request with secrets replaced before parsing, since an unencoded `&` or `/` would split one."""
        secrets, is_structured = self._secrets, request.json is not None or "multipart/" in request.content_type.lower()
        body = request.body if is_structured or not secrets.all else secrets.scrub(request.text).encode()
        return replace(request, url=secrets.scrub(request.url), body=body) if secrets.all or secrets.logins else request

    def facts(self, paused: Paused) -> RedactedRequest:
        """Returns only what `verdict` needs of a request. It is not scrubbed, so it is never shown or stored."""
        request, bounds = paused.request, self._bounds
        nature = "unclear" if paused.mark else paused.nature
        return RedactedRequest(
            method=request.method,
            url=request.url,
            key=request.key,
            nature="safe" if paused.is_search and nature == "unclear" else nature,
            acts_as=request.real_method,
            matches={each: parse(each).matches(request) for each in (*bounds.read, *bounds.routine, *bounds.counts)},
        )

    def plain(self, request: Request, first: Collection[str] = ()) -> RedactedRequest:
        """Returns the request without secrets. The fields that are named `first` are kept before the others."""
        named = [*request.headers, *self.without_secrets(request).fields]
        fields: dict[str, str] = {}
        for name, raw in sorted(named, key=lambda field: field[0] not in first)[:MOST_FIELDS]:
            value = self._clean(raw)
            private = raw in self.passwords or PASSWORD.search(name) or is_token(name, raw)
            if value and private and not PLACEHOLDER.fullmatch(value):
                value = HIDDEN
            name, value = shorten(self._clean(name), LONGEST_NAME), shorten(value, LONGEST_VALUE)
            fields[name] = f"{fields[name]}, {value}" if name in fields else value
        if len(named) > MOST_FIELDS:
            fields["…"] = f"{len(named) - MOST_FIELDS} more fields"
        address = [(ADDRESS, request.endpoint), *((f"?{name}", value) for name, value in request.query)]
        return RedactedRequest(
            method=request.method,
            url=self._clean(request.url),
            fields=fields,
            key=request.key,
            loose_key=request.loose_key,
            operation=request.operation,
            checksums=self._checksums([*address, *unfolded(named), *request.files]),
            beacon=request.kind == "Ping",
        )

    def _checksums(self, fields: Fields) -> dict[str, str]:
        values: dict[str, list[str]] = defaultdict(list)
        for raw_name, raw in fields:
            name, value = shorten(self._clean(raw_name), LONGEST_NAME), self.scrub(raw)
            if not (is_nonce(name.removeprefix("?"), value) and OPAQUE.fullmatch(value)):
                values[name if name in values or len(values) < MOST_CHECKSUMS else "…"].append(value)
        return {name: digest(sorted(each))[:12] for name, each in values.items()}

    def whole(self, paused: Paused) -> RedactedRequest:
        """Returns the copy to show. Its read pattern holds nothing that was typed, since a site profile may keep it."""
        request, reply, home = paused.request, paused.reply, self._bounds.home
        before = self._bodies.get((request.method, request.endpoint), request)
        gone, come = _changed(before.fields, request.fields)
        shown, scrubbed = self.plain(request, first=come), self.without_secrets(request)
        old = {name: value for name, value in self.plain(before, gone).fields.items() if name in gone} if gone else {}
        new = {name: value for name, value in shown.fields.items() if name in come}
        shown.differs = {name: (old.get(name), new.get(name)) for name in new | old}
        shown.permit = permit_pattern(request, home, self._is_secret, scrubbed)
        shown.read_pattern = read_pattern(request, home, self._is_private, scrubbed)
        shown.status, shown.retry_after = reply.status, reply.retry_after
        shown.error = shorten(self._clean(reply.error), LONGEST_MESSAGE)
        return shown.model_copy(update=self.facts(paused).model_dump(include={"nature", "acts_as", "matches"}))

    def _is_secret(self, text: str) -> bool:
        return self.scrub(text) != text or text in self.passwords or bool(PLACEHOLDER.search(text))

    def _is_private(self, text: str) -> bool:
        folded, entries = text.casefold(), map(str.casefold, self.typed)
        return self._is_secret(text) or any(each == folded or (len(each) > 2 and each in folded) for each in entries)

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
