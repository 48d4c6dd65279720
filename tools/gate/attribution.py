"""Tells the requests that an action caused from those that the page sent by itself, and keeps the former."""

import asyncio
import math
import time
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

from playwright.async_api import Dialog

from ...core.hosts import same_site
from ...core.writes.guesses import is_telemetry
from ...core.writes.record import Write
from ...core.writes.requests import Request
from ...core.writes.typed import carries
from .paused import Paused

# The page keeps running during a decision. A request this long after the first held one is not the action's.
STRAGGLER_SECONDS = 3
# Requests this close together are a batch, since a page waits longer than this before it retries.
BATCH_SECONDS = 0.1
FLAGGED = "an action that is flagged as irreversible caused it"


@dataclass
class Attribution:
    control: str
    page_url: str
    write: Write | None = None  # the commit that is under way. With none, the action is a trial.
    flagged: bool = False
    probing: bool = False  # a flagged action is tried, to see its requests
    checking: bool = False  # the commit was decided before any request was seen, so the first ones are held
    has_password: bool = False  # see Hold
    routine: bool = False  # a routine request has passed
    link: str = ""  # where the element of the current step leads, if it is a link
    command: str = ""  # what in that element's name says that it changes something
    awaited_texts: Sequence[str] = ()  # while an autosave is awaited, only a request with one of these is caused
    search_form: tuple[str, str] | None = None  # its endpoint and field, if the action submits one
    held: list[Paused] = field(default_factory=list)
    dialog: Dialog | None = None
    sent: list[Paused] = field(default_factory=list)
    caught: asyncio.Event = field(default_factory=asyncio.Event)
    aborted: Counter[tuple[str, str]] = field(default_factory=Counter)  # by the gate, as method and URL
    _opened: float = field(default_factory=time.monotonic)
    _first_load: float = math.inf
    _loaded: set[str] = field(default_factory=set)  # frames that have left the document which was acted on
    _left: bool = False  # a whole tab has navigated away, with its frames, workers and sockets

    @property
    def live(self) -> list[Paused]:
        """The held requests that a commit would send: those that the page still waits for, and of retries the last."""
        waiting = [paused for paused in self.held if not paused.gone]
        return [
            paused
            for at, paused in enumerate(waiting)
            if not any(_is_retry(later, paused) for later in waiting[at + 1 :])
        ]

    @property
    def committing(self) -> bool:
        return self.write is not None

    @property
    def holding(self) -> bool:
        return bool(self.held or self.dialog)

    @property
    def written(self) -> list[Paused]:
        """The requests that the commit has sent as its write. A GET that only its flag marked counts if it is alone."""
        sure = [each for each in self.sent if each.mark != FLAGGED]
        if sure or self.held:
            return sure
        return [
            each for each in self.sent if not each.reply.is_file or each.request.kind in ("Document", "XHR", "Fetch")
        ]

    @property
    def has_written(self) -> bool:
        """Whether the action has caused a request that may write, telemetry aside."""
        requests = (paused.request for paused in (*self.held, *self.sent))
        return any(each.method != "GET" and not is_telemetry(each.url, self.page_url) for each in requests)

    def hold(self, paused: Paused) -> None:
        self.held.append(paused)
        self.caught.set()

    def caused(self, paused: Paused) -> bool:
        request = paused.request
        if self.held and paused.at - self.held[0].at > STRAGGLER_SECONDS:
            return any(request.loose_key == earlier.request.loose_key for earlier in self.held)
        if request.kind == "Document" or paused.follows in self.sent:
            return True
        if self.awaited_texts and not self.sent and not carries(request, self.awaited_texts):
            return False
        if request.kind == "CSPViolationReport" or (
            request.kind == "Ping" and not same_site(request.url, self.page_url)
        ):
            return False
        return not self._is_gone(paused)

    def _is_gone(self, paused: Paused) -> bool:
        """Returns whether the request comes from a page that is being unloaded, or from the one that replaces it."""
        new_socket = paused.request.kind == "WebSocket" and paused.sender_since > self._first_load
        # A popup's opener stays, and carries on where the popup has ended.
        other_tab = paused.request.kind != "WebSocket" and paused.sender_since < self._opened
        return (self._left and not other_tab) or paused.frame in self._loaded or new_socket

    def leave(self, load: Paused) -> list[Paused]:
        """Records a page load. Stops holding the requests that the old page made while unloading, and returns them."""
        self._loaded.add(load.frame)
        self._first_load = min(self._first_load, time.monotonic())
        self._left = self._left or load.sender_since < self._opened
        parting = [each for each in self.held if each.request.kind != "Document" and self._is_gone(each)]
        self.held = [each for each in self.held if each not in parting]
        return parting

    def on_cancelled(self, method: str, url: str) -> None:
        """Marks a request that the page cancelled. The browser's interception does not report that."""
        if self.aborted[method, url]:
            self.aborted[method, url] -= 1
            return
        for paused in (*self.held, *self.sent):
            if (paused.request.method, paused.request.url) == (method, url) and not paused.answered.is_set():
                return paused.give_up()

    @property
    def unrepeatable(self) -> list[Paused]:
        """The sent writes that the page may not send again by itself."""
        writes = [paused for paused in self.sent if paused.request.method != "GET"]
        # The later ones may be the page refreshing itself, unless they failed, which is when a page tries again.
        return [*writes[:1], *(paused for paused in writes if (paused.reply.status or 500) >= 500)]

    def is_search(self, request: Request) -> bool:
        if self.search_form is None:
            return False
        endpoint, field_name = self.search_form
        named = field_name in dict(request.fields if request.method == "POST" else request.query)
        return named and request.endpoint == endpoint.partition("#")[0].partition("?")[0]

    def repeats(self, paused: Paused) -> bool:
        """Returns whether the request is certainly the page's retry of one that was sent."""
        return any(_is_retry(paused, sent) for sent in self.sent if not sent.redirected)

    def may_repeat(self, paused: Paused) -> bool:
        """Returns whether it may be a retry with a new id or timestamp. It may also be the next item of a list."""
        return not paused.shown and any(_may_be_retry(paused, sent) for sent in self.sent if not sent.redirected)


def _is_retry(later: Paused, earlier: Paused) -> bool:
    counted = (
        later.request.try_count > earlier.request.try_count and later.request.loose_key == earlier.request.loose_key
    )
    return counted or later.request.key == earlier.request.key


def _may_be_retry(later: Paused, earlier: Paused) -> bool:
    impatient = (
        earlier.reply.status is None and later.at - earlier.at > BATCH_SECONDS and earlier.request.kind != "WebSocket"
    )
    failed = earlier.gone or (earlier.reply.status or 0) >= 500
    return (impatient or failed) and later.request.loose_key == earlier.request.loose_key
