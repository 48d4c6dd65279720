"""Makes the copies of a request that `verdict` judges, and that may be shown and stored."""

import re
import time
from collections import defaultdict, deque
from collections.abc import Collection
from contextlib import suppress
from dataclasses import replace

from ...core.pages.observation import Observation
from ...core.secrets.secrets import HIDDEN, PLACEHOLDER, SHORTEST, Secret, Secrets
from ...core.text import digest, one_line, shorten
from ...core.writes.bodies import Fields, unfolded
from ...core.writes.guesses import OPAQUE, PASSWORD, is_nonce, is_token
from ...core.writes.patterns import parse
from ...core.writes.pinning import pinned_in
from ...core.writes.redacted import ADDRESS, LONGEST_MESSAGE, LONGEST_VALUE, MORE, MOST_FIELDS, RedactedRequest
from ...core.writes.requests import Request
from ...core.writes.served import Form, served_in
from ...core.writes.states import Change, Comparison
from ...core.writes.suggesting import permit_pattern, read_pattern
from .bounds import Bounds
from .paused import Paused

FEW_FIELDS = 12  # A body of no more is shown whole.
MOST_KEPT = 50
MOST_CHECKSUMS = 500
LONGEST_NAME = 100
_LIST_OF_SESSIONS = re.compile(r"sessions(?=\.\d+\.)", re.IGNORECASE)
_IN_A_LIST = re.compile(r"(?:^|\.)\d+\.")  # in the name of a field of a list's record


class Redactor:
    def __init__(self, bounds: Bounds, secrets: Secrets) -> None:
        self._bounds, self._secrets = bounds, secrets
        self.typed: set[str] = set()  # the texts that the run has typed
        self.passwords: frozenset[str] = frozenset()  # what password fields have held, which is hidden under any name
        self._hiding = Secrets()
        self.sent_tokens: deque[str] = deque(maxlen=MOST_KEPT)
        self._bodies: dict[tuple[str, str], Request] = {}
        self._seen: deque[tuple[Request, Request | None, float]] = deque(maxlen=MOST_KEPT)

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
        scrubbed = replace(request, url=secrets.scrub(request.url), body=body)
        return request if scrubbed == request else scrubbed  # A copy would be parsed again.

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
            matches={each: parse(each).matches(request, paused.served) for each in bounds.patterns},
        )

    def plain(self, request: Request, first: Collection[str] = ()) -> RedactedRequest:
        """Returns the request without secrets. The fields that are named `first` are kept before the others."""
        named = [*request.headers, *self.without_secrets(request).fields]
        fields: dict[str, str] = {}
        for name, raw in sorted(named, key=lambda field: field[0] not in first)[:MOST_FIELDS]:
            name, value = self._name(name), self._value(name, raw)
            fields[name] = f"{fields[name]}, {value}" if name in fields else value
        if len(named) > MOST_FIELDS:
            fields[MORE] = f"{len(named) - MOST_FIELDS} more fields"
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

    def _name(self, raw: str) -> str:
        return shorten(self._clean(raw), LONGEST_NAME)

    def _value(self, name: str, raw: str) -> str:
        value, private = self._clean(raw), raw in self.passwords or PASSWORD.search(name) or is_token(name, raw)
        return HIDDEN if value and private and not PLACEHOLDER.fullmatch(value) else shorten(value, LONGEST_VALUE)

    def _checksums(self, fields: Fields) -> dict[str, str]:
        values: dict[str, list[str]] = defaultdict(list)
        for raw_name, raw in fields:
            name, value = self._name(raw_name), self.scrub(raw)
            if not (is_nonce(name.removeprefix("?"), value) and OPAQUE.fullmatch(value)):
                values[name if name in values or len(values) < MOST_CHECKSUMS else MORE].append(value)
        return {name: digest(sorted(each))[:12] for name, each in values.items()}

    def whole(self, paused: Paused, sender: tuple[Form, Observation] | None = None) -> RedactedRequest:
        """Returns the copy to show. Its read pattern holds nothing that was typed, since a site profile may keep it.

        `sender` is the form that sends it, with its page.
        """
        request, reply, home = paused.request, paused.reply, self._bounds.home
        earlier, when = self._first_seen(request)
        found, scrubbed = self._changes(earlier, request, when), self.without_secrets(request)
        shown = self.plain(request, first={each.field for each in found})
        changes = [self._redacted(each) for each in found[:MOST_FIELDS]]
        differing = (each for each, raw in zip(changes, found, strict=False) if raw.before != raw.after)
        for each in differing if len(request.fields) > FEW_FIELDS else ():
            before, after = shown.differs.get(each.field, (None, None))
            shown.differs[each.field] = each.before if before is None else before, after or each.after
        if _is_state(request, found):
            shown.changes = [*changes, Change(field=MORE, after="more fields")] if found[MOST_FIELDS:] else changes
        if sender:
            shown.served = served_in(scrubbed, shown.changes, *sender, when, self._clean)
            visible = " ".join([shown.url, *shown.fields.values(), *(each.before or "" for each in changes)])
            shown.served.linked = [each for each in shown.served.linked if each in visible]  # A token is no id.
            paused.served = shown.served.own
        shown.acts_as = request.real_method
        shown.pinned = pinned_in(request, shown, home, self._is_hidden) if self._bounds.dry_run else None
        shown.permit = permit_pattern(request, home, self._is_secret, scrubbed)
        shown.read_pattern = read_pattern(request, home, self._is_private, scrubbed)
        shown.status, shown.retry_after = reply.status, reply.retry_after
        shown.error = shorten(self._clean(reply.error), LONGEST_MESSAGE)
        return shown.model_copy(update=self.facts(paused).model_dump(include={"nature", "matches"}))

    def _redacted(self, change: Change) -> Change:
        def shown(raw: str | None) -> str | None:
            # The words by which a list of sessions names one are no secret, although its id may be.
            is_words = change.part == "name" and not OPAQUE.fullmatch(raw or "")
            return raw and self._value(_LIST_OF_SESSIONS.sub("", change.field) if is_words else change.field, raw)

        texts = {name: shown(getattr(change, name)) for name in ("before", "after", "label")}
        return change.model_copy(update=texts | {"field": self._name(change.field)})

    def _first_seen(self, request: Request) -> tuple[Request | None, float]:
        """Returns the body that a request is compared with, and the time. Both stay the same once it has been sent."""
        if not any(each[0] is request for each in self._seen):
            self._seen.append((request, self._bodies.get((request.method, request.endpoint)), time.time()))
        return next(each[1:] for each in self._seen if each[0] is request)

    def _changes(self, earlier: Request | None, request: Request, when: float) -> list[Change]:
        if earlier is not None:
            with suppress(RecursionError):
                old, new = (_document(self.without_secrets(each)) for each in (earlier, request))
                return Comparison(old, new, when).changes()
        return []

    def _is_secret(self, text: str) -> bool:
        return self.scrub(text) != text or text in self.passwords or bool(PLACEHOLDER.search(text))

    def _is_hidden(self, name: str, raw: str) -> bool:
        return self._is_secret(raw) or self._value(name, raw) == HIDDEN

    def _is_private(self, text: str) -> bool:
        folded, entries = text.casefold(), map(str.casefold, self.typed)
        return self._is_secret(text) or any(each == folded or (len(each) > 2 and each in folded) for each in entries)

    def has_no_change(self, request: Request) -> bool:
        """Returns whether a request is a PUT with the very body and address of the one that it is compared with."""
        before = self._bodies.get((request.method, request.endpoint))
        return (
            request.method == "PUT" and before is not None and (before.url, before.body) == (request.url, request.body)
        )

    def remember(self, request: Request, was_sent: bool) -> None:
        """Keeps a long body to compare the next with: the last that was sent, or else the page's first."""
        address = request.method, request.endpoint
        self.sent_tokens += (
            each[1] for each in request.fields if was_sent and is_token(*each) and OPAQUE.fullmatch(each[1])
        )
        is_long = len(request.fields) > FEW_FIELDS or any(_IN_A_LIST.search(name) for name, _ in request.fields)
        if is_long and (was_sent or address not in self._bodies):
            self._first_seen(request)
            self._bodies = dict([*self._bodies.items()][-MOST_KEPT:]) | {address: request}


def _document(request: Request) -> object:
    if isinstance(request.json, dict | list):
        return request.json
    values: dict[str, list[str]] = defaultdict(list)
    for name, value in request.fields:
        values[name].append(value)
    return {name: ", ".join(each) for name, each in values.items()}


def _is_state(request: Request, changes: list[Change]) -> bool:
    """Returns whether a JSON body is mostly the one before it again, and is long or changes a list of records."""
    changed = [each.field for each in changes if each.before != each.after]
    is_plural = len(request.fields) > MOST_FIELDS or any(map(_IN_A_LIST.search, changed))
    return request.json is not None and is_plural and 0 < 2 * len(changed) <= len(request.fields)
