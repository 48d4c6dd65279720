"""Journals the blocked requests that the user may miss: the rest of a commit, an edit's save, or a page's data."""

import math
import time
from collections import Counter
from collections.abc import Iterable
from typing import Any
from uuid import uuid4

from ...core.actions import Step
from ...core.writes.gate_memory import GateMemory
from ...core.writes.guesses import KEEPS_SESSION
from ...core.writes.operations import calls
from ...core.writes.record import Write
from ...core.writes.redacted import redacted_step
from ...core.writes.typed import carries
from .journal import Journal
from .paused import Paused
from .redacting import Redactor

FOLLOWS_WITHIN_SECONDS = 10
LONGEST_EDIT = 200  # characters that are looked for in later writes
LATE = "the page sent it after the commit had ended, so it was blocked"


class Missed:
    def __init__(self, journal: Journal, memory: GateMemory, redactor: Redactor) -> None:
        self.journal, self._memory, self._redactor = journal, memory, redactor
        self.unsaved_edits: list[str] = []  # texts that were typed on the current page, and that no commit has sent
        self.autosaves: set[str] = set()  # the shapes of the requests that typing has caused
        self.follow_ups: list[tuple[Paused, str]] = []  # most likely the rest of a commit, each with why it was blocked
        self.loaded: set[str] = set()  # frames, since the commit
        self._edits: dict[str, Paused] = {}  # unsaved texts, each with a blocked request that carried it
        self._blocked: Counter[tuple[str, str]] = Counter()
        self._until = 0.0

    def on_commit(self) -> None:
        self._until, self.loaded = math.inf, set()

    def on_end(self) -> None:
        self._until = min(self._until, time.monotonic() + FOLLOWS_WITHIN_SECONDS)

    def on_action(self) -> None:
        self._until = 0

    def on_uncaused(self, paused: Paused) -> None:
        """Notes a blocked request as a follow-up, unless it is a retry, or a newly loaded page asking for its data."""
        request = paused.request
        self._blocked[request.method, request.endpoint] += 1
        # Only a tab's top frame is known to have outlived a load.
        stayed = not self.loaded or (paused.frame not in self.loaded and paused.sender_since < paused.at)
        is_news = request.loose_key not in self._memory.committed and request.kind != "WebSocket"
        if time.monotonic() < self._until and is_news and (stayed or request.kind == "Document"):
            self.follow_ups.append((paused, LATE))

    def suggest(self, paused: Paused, why: str, uncaused: bool) -> bool:
        """Returns whether a pattern for the blocked request was suggested to the user."""
        request, memory = paused.request, self._memory
        edits = carries(request, self.unsaved_edits)
        self._edits |= dict.fromkeys(edits, paused)
        if edits or request.loose_key in memory.committed or request.shape in {*memory.verdicts, *self.autosaves}:
            return False
        stores = uncaused and request.real_method in ("PUT", "PATCH")  # Applications save their layout that way.
        if paused.nature == "write" and not stores:
            return False
        names = [request.endpoint, *(f"/{value}" for call in calls(request) for _, value in call.named_by)]
        setting = "routine" if stores or any(map(KEEPS_SESSION.search, names)) else "read"
        self.journal.suggest(self._redactor.whole(paused), setting, why)
        return True

    def journal_follow_ups(self) -> None:
        """Journals them, but not those that recur, as a page's background requests do."""
        found, self.follow_ups = self.follow_ups, []
        for paused, why in found:
            recurs = why == LATE and self._blocked[paused.request.method, paused.request.endpoint] > 1
            if (write := next(reversed(self.journal.writes), None)) and not (write.is_routine or recurs):
                # It may be an autosave, which the form's own button makes good under another operation's name.
                shown = self._redactor.whole(paused).model_copy(update={"operation": None})
                self._drop(why, action=f"{shown.line}, which followed {write.action}", requests=[shown])

    def journal_edits(self, edits: Iterable[Step]) -> None:
        """Journals those of the edits whose save came too late for its action."""
        for step in edits:
            if paused := self._edits.pop(text := step.value or "", None):
                why = "the page tried to save it after the action had ended"
                requests, edit = [self._redactor.whole(paused)], text[:LONGEST_EDIT]
                self._drop(why, action=str(step), steps=[redacted_step(step)], requests=requests, edit=edit)

    def _drop(self, why: str, **facts: Any) -> None:
        before = len(self.journal.writes)
        self.journal.decide(Write(id=uuid4().hex[:12], state="dropped", why=why, writes_before=before, **facts))
