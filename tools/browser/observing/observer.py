"""Joins what the frames of a tab report into one observation, with secrets scrubbed and ids that last."""

from collections.abc import Callable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import count
from typing import Any

from playwright.async_api import Error as PlaywrightError
from playwright.async_api import Frame

from ....core.pages.observation import LONGEST_VALUE, Line, Observation
from ....core.text import one_line, pieces, shorten
from .. import page_scripts
from ..tabs import Tab
from . import debugger

FRAME_SECONDS = 3
MOST_FRAMES = 20
UNLOADED_FRAME_SECONDS = 0.3
LINE_TOKENS = 90
ROW_TOKENS = 600
Box = tuple[float, float, float, float]


@dataclass
class Snapshot:
    """An observation, and what is needed to act on it."""

    page: Observation
    number: int  # under which each frame saves its fields' values, for going back
    elements: dict[int, tuple[Frame, int]] = field(default_factory=dict)
    frames: list[Frame] = field(default_factory=list)
    secret_boxes: list[Box] = field(default_factory=list)
    vanished: list[str] = field(default_factory=list)
    permissions: list[str] = field(default_factory=list)  # asked for since the last look
    mid_action: bool = False


class Observer:
    def __init__(self, scrub: Callable[[str], str]) -> None:
        self._scrub = scrub
        self._numbers = count(1)

    async def observe(self, tab: Tab, mid_action: bool = False) -> Snapshot:
        number = next(self._numbers)
        report = await page_scripts.call(tab.page.main_frame, "observe", None, number, mid_action)
        late, suspects = report["late"], report["suspects"]
        if (late or suspects) and await debugger.inspect(tab.cdp, late, suspects):
            report = await page_scripts.call(tab.page.main_frame, "observe", None, number, mid_action)
        if tab.document != report["document"]:
            tab.document, tab.ids = report["document"], {}
        url, title = self._scrub(report["url"]), self._clean(report["title"])
        page = Observation(url, title, [], report["document"], report["status"])
        snapshot = Snapshot(page, number, mid_action=mid_action)
        await self._add_frame(snapshot, tab, tab.page.main_frame, report, (0, 0))
        skipped, screen = tab.skipped
        if screen == page.screen and 0 < skipped < sum(not line.away for line in page.lines):
            page.skipped = skipped
            page.scroll.append(skipped)
        else:
            tab.skip(page, 0)
        return snapshot

    async def _add_frame(
        self, snapshot: Snapshot, tab: Tab, frame: Frame, report: dict[str, Any], origin: tuple[float, float]
    ) -> None:
        page = snapshot.page
        snapshot.frames.append(frame)
        snapshot.vanished += report["vanished"]
        snapshot.permissions += report["permissions"]
        page.scroll += report["scroll"]
        page.cover = page.cover or self._clean(report["cover"])
        number, places = len(snapshot.frames), [self._clean(text) for text in report["places"]]

        def public(local: int) -> int:
            return tab.ids.setdefault((report["document"], local), len(tab.ids) + 1)

        for item in report["items"]:
            if "frame" in item:
                first = len(page.lines)
                await self._add_child(snapshot, tab, frame, item, origin)
                for line in page.lines[first:] if item.get("behind") else []:
                    line.behind = True
                continue
            left, top, right, bottom = item["box"]
            box = (left + origin[0], top + origin[1], right + origin[0], bottom + origin[1])
            shown = f"{item.get('text', '')} {item.get('value', '')}"
            if self._scrub(shown) != shown:
                snapshot.secret_boxes.append(box)
            if "id" in item:
                snapshot.elements[public(item["id"])] = frame, item["id"]
                page.lines.append(line := self._element(item, public(item["id"]), box))
                line.around = [places[index] for index in item.get("around", [])]
                line.stands_for = item.get("wraps") and public(item["wraps"])
                # A long value goes on as text, which can be scrolled through.
                if line.value and len(line.value) > LONGEST_VALUE:
                    rest = pieces("…" + line.value[LONGEST_VALUE - 1 :], LINE_TOKENS)
                    page.lines += [Line(piece, away=line.away, box=box, front=line.front) for piece in rest]
            else:
                page.lines += self._texts(item, box, number)

    async def _add_child(
        self, snapshot: Snapshot, tab: Tab, parent: Frame, item: dict[str, Any], origin: tuple[float, float]
    ) -> None:
        left, top, _, bottom = item["box"]
        left, top = left + item["inset"][0], top + item["inset"][1]
        view = [item["view"][0] - top, item["view"][1] - top]
        if view[0] < bottom - top and view[1] > 0:
            view = [max(view[0], 0), min(view[1], bottom - top)]
        with suppress(PlaywrightError, TimeoutError):
            holder = len(snapshot.frames) < MOST_FRAMES and await page_scripts.element(parent, "element", item["frame"])
            if holder and (child := await holder.content_frame()) is not None:
                await holder.dispose()
                # A frame with no URL yet, such as a lazy one, answers only once it has loaded.
                timeout = FRAME_SECONDS if child.url else UNLOADED_FRAME_SECONDS
                report = await page_scripts.call(
                    child, "observe", view, snapshot.number, snapshot.mid_action, timeout=timeout
                )
                return await self._add_frame(snapshot, tab, child, report, (origin[0] + left, origin[1] + top))
        away = _away(top, bottom, item)
        snapshot.page.lines.append(Line("(a frame that could not be read)", away=away, fleeting=True))

    def _clean(self, text: str) -> str:
        # Twice, because a secret may hold white space or be broken up by invisible characters.
        return self._scrub(one_line(self._scrub(text)))

    def _element(self, item: dict[str, Any], public: int, box: Box) -> Line:
        value = item.get("value")
        return Line(
            text=shorten(self._clean(item["text"]), 80 if item.get("brief") else 200),
            id=public,
            role=one_line(item["role"]),
            states=[self._clean(state) for state in item["states"]],
            value=self._clean(self._scrub(str(value)).replace("\n", "\\n")) if value else None,
            options=[self._clean(option) for option in item.get("options", [])],
            context=shorten(self._clean(item.get("context", "")), 200),
            earlier_contexts=[shorten(self._clean(each), 200) for each in item.get("earlier", [])],
            glyphs=[self._clean(each) for each in item.get("glyphs", [])],
            href=self._scrub(str(item.get("href", ""))),
            field_name=self._clean(str(item.get("field") or "")),
            away=_away(item["box"][1], item["box"][3], item),
            box=box,
            **_traits(item),
        )

    def _texts(self, item: dict[str, Any], box: Box, frame_number: int) -> Iterator[Line]:
        _, top, _, bottom = item["box"]
        if item.get("gap"):
            yield Line("", away=_away(top, bottom, item), gap=True)
            return
        text, table = self._scrub(item["text"]), item.get("table")
        rows = [self._clean(row) for row in (text.split("\n") if "anchor" in item else [text])]
        parts = [part for row in rows if row for part in pieces(row, ROW_TOKENS if table else LINE_TOKENS)]
        if parts and "heading" in item:
            parts[0] = f"{'#' * item['heading']} {parts[0]}"
        for index, piece in enumerate(parts):
            # A long text is one box, so the place of each piece is estimated.
            height = (bottom - top) / len(parts)
            start = item["view"][0] - item["anchor"] * (bottom - top) if "anchor" in item else top
            away = _away(start + index * height, start + (index + 1) * height, item)
            yield Line(piece, away=away, box=box, table=table and table * MOST_FRAMES + frame_number, **_traits(item))


def _traits(item: dict[str, Any]) -> dict[str, Any]:
    """Returns the fields of a line that hold no text to show, and so pass as the page gave them."""
    names = ("header", "fleeting", "clocks", "front", "behind", "terse", "sketch")
    return {name: item[name] for name in names if item.get(name)}


def _away(top: float, bottom: float, item: dict[str, Any]) -> float:
    view_top, view_bottom = item["view"]
    return bottom - view_top if bottom < view_top else max(top - view_bottom, 0)
