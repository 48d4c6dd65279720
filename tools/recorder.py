"""Records a run: an event for each node, with its model calls and its screenshot."""

import asyncio
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import suppress
from typing import Any
from uuid import uuid4

from ..core.actions import TYPING_OPS, Step
from ..core.errors import StepError
from ..core.pages.observation import Line
from ..core.replay.recording import PathEntry
from ..core.results.evidence import SeenText, content_of, find_quotes, sources_of
from ..core.results.performed import PerformedAction
from ..core.results.result import Check, Usage
from ..core.results.sightings import unseen_terms
from ..core.text import one_line
from ..core.verification.pages import PageLoad
from ..core.writes.record import Write
from ..core.writes.redacted import FOR_COMPARING, redacted_step
from .clock import Clock
from .files import write_picture
from .model.client import Exchange
from .run_folder import BackgroundWriter, RunFolder
from .tables.store import Tables

Event = dict[str, Any]
PATH, VIEWS, LOADS = "path.jsonl", "views.jsonl", "loads.jsonl"
# What an event keeps of a write. The rest serves only to compare it with others.
_OF_A_WRITE = {"id", "state", "outcome", "by", "why", "action", "steps", "page", "sign_in", "requests", "dialog"}
_OF_A_WRITE |= {"paging", "mismatches", "sent_before", "leaves_for", "landed", "message", "unfinished", "typed"}
_OF_A_WRITE |= {"record", "edits", "arrived"}


class Recorder:
    def __init__(self, folder: RunFolder, writer: BackgroundWriter, clock: Clock, scrub: Callable[[str], str]) -> None:
        self.folder, self._writer, self._clock, self.scrub = folder, writer, clock, scrub
        self._details: Event = {}
        self._pages: set[int] = set()
        self._warnings: set[str] = set()
        self._typed: set[str] = set()

    def detail(self, **details: Any) -> None:
        """Adds to the event of the node that is running. A value may be or hold a `Write` or a `Step`."""
        self._details |= details

    def extend(self, name: str, entry: Any) -> None:
        self._details[name] = [*self._details.get(name, []), entry]

    def warn_once(self, warning: str) -> None:
        if warning not in self._warnings:
            self._warnings.add(warning)
            self.detail(warning=warning)

    def path(self, entry: PathEntry) -> None:
        self.append(PATH, entry.model_dump(mode="json", exclude_defaults=True))

    def performed(self, action: PerformedAction) -> None:
        self.append(VIEWS, action.as_line())

    def typed(self, steps: Sequence[Step]) -> None:
        """Notes what the model has typed into fields, which is then no word of the site."""
        self._typed |= {one_line(step.value or "") for step in steps if step.op in TYPING_OPS}

    def saw(self, url: str, text: str, lines: Sequence[Line] = (), content: str | None = None) -> None:
        """Keeps what the model is shown, so that its quotes and its answer can be checked.

        `lines` are those of a rendered page. `content` is what came from the site, of another text.
        """
        if text and (key := hash((url, text))) not in self._pages:
            self._pages.add(key)
            seen = SeenText.of(url, text, lines)
            seen.seconds = self._clock.seconds
            seen.content = content_of(text, lines, self._typed) if text.startswith("<page>") else content
            self.append("pages.jsonl", seen.model_dump())

    def append(self, name: str, entry: dict[str, Any]) -> None:
        self._writer.do(self.folder.append, name, self._scrubbed(entry))

    async def find_quotes(self, quotes: Sequence[str], writes: Sequence[Write]) -> list[Check]:
        def search() -> list[Check]:
            return find_quotes(quotes, sources_of(self._seen(), writes))

        return await asyncio.wrap_future(self._writer.do(search)) if quotes else []

    async def find_unseen_terms(self, answer: str, known: Sequence[str], writes: Sequence[Write]) -> list[Check]:
        """Returns a check for each figure or name of the answer that no page, table, reply or `known` text has."""

        def search() -> list[Check]:
            texts = [*known, *(f"{write.status or ''}\n{write.message}" for write in writes)]
            texts += [page.text if page.content is None else page.content for page in self._seen()]
            reports = any(write.is_change for write in writes)
            unseen = unseen_terms(answer, texts, reports)
            rows = list(self._table_rows()) if unseen else []  # Each table takes a process to read.
            return unseen_terms(answer, [*texts, *rows], reports) if rows else unseen

        return await asyncio.wrap_future(self._writer.do(search)) if answer else []

    def _seen(self) -> list[SeenText]:
        return list(map(SeenText.model_validate, self.folder.lines("pages.jsonl")))

    def _table_rows(self) -> Iterator[str]:
        tables = Tables(self.folder.path)
        for entry in (each for each in tables.entries() if each.grounded):
            with suppress(StepError):  # It is too large, so only the rows that the model was shown count.
                rows = tables.select(f'SELECT * FROM "{entry.name}"').rows
                yield from (" | ".join(str(cell) for cell in row if cell is not None) for row in rows)

    async def loads(self) -> list[PageLoad]:
        return await asyncio.wrap_future(self._writer.do(self.folder.loads))

    def exchange(self, exchange: Exchange) -> None:
        call_id = uuid4().hex[:12]
        self.detail(
            calls=[*self._details.get("calls", []), call_id],
            input_tokens=self._details.get("input_tokens", 0) + exchange.input_tokens,
            output_tokens=self._details.get("output_tokens", 0) + exchange.output_tokens,
        )
        prompt = exchange.prompt
        entry = vars(exchange) | {
            "prompt": {"system": prompt.system, "user": prompt.user},
            "earlier": len(prompt.earlier),
        }
        self._writer.do(self.folder.append, "calls.jsonl", {"id": call_id} | self._scrubbed(entry))

    def picture(self, picture: bytes, quote: str = "") -> None:
        """Keeps the picture of the node's page, or one that shows a quote."""
        name = f"screenshots/{time.strftime('%H%M%S')}-{uuid4().hex[:6]}.jpg"
        if quote:
            self.extend("quote_pictures", [quote, name])
        else:
            self.detail(screenshot=name)
        self._writer.do(write_picture, self.folder.path / name, picture)

    def timed(self, usage: Usage) -> Usage:
        return usage.model_copy(update={"seconds": round(self._clock.seconds, 3)})

    def usage(self, usage: Usage) -> None:
        self._writer.do(self.folder.save, "usage.json", self.timed(usage))

    def event(self, node: str) -> Event:
        """Ends a node's event."""
        details, self._details = self._details, {}
        times = {"seconds": round(self._clock.seconds, 3), "time": round(time.time(), 3)}
        event = {"node": node} | times | self._scrubbed(details)
        self._writer.do(self.folder.append, "events.jsonl", event)
        return event

    def _scrubbed(self, value: Any) -> Any:
        """Returns the value as it is stored: plain JSON, with no secret in it."""
        if isinstance(value, Write):
            value = value.model_dump(mode="json", include=_OF_A_WRITE, exclude={"requests": {"__all__": FOR_COMPARING}})
        elif isinstance(value, Step):
            value = redacted_step(value).model_dump(exclude_defaults=True)
        if isinstance(value, dict):
            return {name: self._scrubbed(inner) for name, inner in value.items()}
        if isinstance(value, list | tuple):
            return [self._scrubbed(inner) for inner in value]
        return self.scrub(value) if isinstance(value, str) else value
