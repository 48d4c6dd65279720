"""Records a run: an event for each node, with its model calls and its screenshot."""

import asyncio
import time
from collections.abc import Callable, Sequence
from typing import Any
from uuid import uuid4

from ..core.replay.recording import PathEntry, Views
from ..core.results.evidence import Source, find_quotes, sources_of
from ..core.results.result import Check, Usage
from ..core.writes.record import Write
from .clock import Clock
from .model.client import Exchange
from .run_folder import BackgroundWriter, RunFolder

Event = dict[str, Any]
PATH, VIEWS = "path.jsonl", "views.jsonl"
_LAYOUT = {"__all__": {"away", "box", "mark", "sketch"}}


class Recorder:
    def __init__(self, folder: RunFolder, writer: BackgroundWriter, clock: Clock, scrub: Callable[[str], str]) -> None:
        self.folder, self._writer, self._clock, self.scrub = folder, writer, clock, scrub
        self._details: Event = {}
        self._pages: set[int] = set()
        self._warnings: set[str] = set()

    def detail(self, **details: Any) -> None:
        """Adds to the event of the node that is running."""
        self._details |= details

    def extend(self, name: str, entry: Any) -> None:
        self._details[name] = [*self._details.get(name, []), entry]

    def warn_once(self, warning: str) -> None:
        if warning not in self._warnings:
            self._warnings.add(warning)
            self.detail(warning=warning)

    def path(self, entry: PathEntry) -> None:
        self.append(PATH, entry.model_dump(mode="json", exclude_defaults=True))

    def views(self, views: Views) -> None:
        self.append(VIEWS, views.model_dump(exclude_defaults=True, exclude={"before": _LAYOUT, "after": _LAYOUT}))

    def saw(self, url: str, text: str) -> None:
        """Keeps what the model is shown of a page, so that its quotes can be checked."""
        if text and (key := hash((url, text))) not in self._pages:
            self._pages.add(key)
            self.append("pages.jsonl", {"url": url, "seconds": self._clock.seconds, "text": text})

    def append(self, name: str, entry: dict[str, Any]) -> None:
        self._writer.do(self.folder.append, name, self._scrubbed(entry))

    async def find_quotes(self, quotes: Sequence[str], writes: Sequence[Write]) -> list[Check]:
        def search() -> list[Check]:
            pages = [Source(page["url"], page["text"]) for page in self.folder.lines("pages.jsonl")]
            return find_quotes(quotes, sources_of(pages, writes))

        return await asyncio.wrap_future(self._writer.do(search)) if quotes else []

    def exchange(self, exchange: Exchange) -> None:
        call_id = uuid4().hex[:12]
        self.detail(
            calls=[*self._details.get("calls", []), call_id],
            input_tokens=self._details.get("input_tokens", 0) + exchange.input_tokens,
            output_tokens=self._details.get("output_tokens", 0) + exchange.output_tokens,
        )
        entry = vars(exchange) | {"prompt": {"system": exchange.prompt.system, "user": exchange.prompt.user}}
        self._writer.do(self.folder.append, "calls.jsonl", {"id": call_id} | self._scrubbed(entry))

    def picture(self, picture: bytes) -> None:
        name = f"screenshots/{time.strftime('%H%M%S')}-{uuid4().hex[:6]}.jpg"
        self.detail(screenshot=name)
        self._writer.do(self.folder.save_picture, name, picture)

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
        if isinstance(value, dict):
            return {name: self._scrubbed(inner) for name, inner in value.items()}
        if isinstance(value, list | tuple):
            return [self._scrubbed(inner) for inner in value]
        return self.scrub(value) if isinstance(value, str) else value
