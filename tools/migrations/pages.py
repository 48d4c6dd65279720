"""Reads pages back from their text, which is all that format 1 stored of them."""

import re
from collections.abc import Iterator, Sequence
from typing import Any

from ...core.pages.observation import Line, Observation
from ...core.results.performed import PerformedAction
from ...core.text import as_data, shorten

Entry = dict[str, Any]
_QUOTED = r'"((?:[^"\\]|\\.)*)"'
_ELEMENT = re.compile(rf"\[(\d+)\] (\S+) {_QUOTED}(.*?)(?: value={_QUOTED})?(?: options: (.*?))?(?: in {_QUOTED})?")
_MARK = re.compile(r" \((new|changed)\)$", re.MULTILINE)
_LEFT_OUT = re.compile(r"… .* left out: scroll .*|\(the page is empty\)")
_HEADING = ("URL", "Title", "HTTP status", "Tabs", "Covered elements lie under")
_FENCED = re.compile(r"^<page>\n.*?\n</page>$", re.MULTILINE | re.DOTALL)
_NEW_DOCUMENT = {"A different page is showing.", "The page loaded again and looks the same."}


def with_readings(page: Entry) -> Entry:
    """Returns a line of pages.jsonl with the other ways in which a quote may give its text."""
    unmarked = _MARK.sub("", page["text"])
    plain = "\n".join(f"{line.text} {line.value or ''}" for line in map(_line, unmarked.split("\n")))
    return {"readings": [unmarked, plain]} | page


def performed_actions(events: Sequence[Entry], calls: Sequence[Entry], pages: Sequence[Entry]) -> Iterator[Entry]:
    """Yields the lines of views.jsonl. An action's pages are those in the prompts before and after it."""
    shown = {call["id"]: page_in(call["prompt"]["user"]) for call in calls}
    nodes: dict[int, str] = {}  # the page of each node of the current search tree
    latest, hold, began = "", None, 0
    for event in events:
        page = next(filter(None, map(shown.get, event.get("calls", []))), "")
        node = (event.get("at") or [0])[0]
        if event["node"] in ("analyze", "plan_explicit", "plan_implicit"):
            # After a search the browser may have gone back to a page that no call has shown since.
            here = as_data(shorten(event.get("url", ""), 300))
            known = (each for each in (page, latest, *nodes.values()) if each and parse_page(each).url == here)
            nodes = {0: (latest := next(known, ""))}
        elif event["node"] == "select":
            hold, began = None, event["seconds"]
        elif "happened" in event:
            # A replay asks no model, so it has only the last page that it saw.
            seen = (each["text"] for each in reversed(pages) if each["seconds"] <= began and page_in(each["text"]))
            before = nodes.get(node, "")
            yield _performed(event, before or next(seen, ""), page if before else "", hold)
            latest = page
        elif page and event["node"] in ("expand", "dream"):
            nodes[node] = page
        elif event.get("child") is not None:
            nodes[event["child"]] = latest
        hold = event.get("held", hold)


def _performed(event: Entry, before: str, after: str, hold: Any) -> Entry:
    document = "new" if _NEW_DOCUMENT.intersection(event["happened"]) else ""
    return PerformedAction(
        seconds=event["seconds"] + 0.001,  # An event's time is rounded, and must not come before the outcome's.
        action=event["action"],
        before=parse_page(before),
        after=parse_page(after, document) if after else None,
        failed=event["happened"][0].startswith("Could not "),
        hold=hold,
        write=event.get("write", {}).get("id"),
    ).as_line()


def page_in(prompt: str) -> str:
    """Returns the rendered page that a prompt holds, or ""."""
    found = _FENCED.search(prompt)
    return found[0] if found else ""


def parse_page(text: str, document: str = "") -> Observation:
    rows, heading = text.split("\n")[1:-1], {}
    for name in _HEADING:
        if rows and rows[0].startswith(f"{name}: "):
            heading[name] = rows.pop(0).removeprefix(f"{name}: ")
    url, title, status, _, cover = (heading.get(name, "") for name in _HEADING)
    lines = list(map(_line, rows))
    return Observation(url, title, lines, document, int(status) if status.isdecimal() else None, cover=cover)


def _line(row: str) -> Line:
    if _LEFT_OUT.fullmatch(row):
        return Line("", gap=True)
    mark, row = "".join(_MARK.findall(row)), _MARK.sub("", row)
    if not (found := _ELEMENT.fullmatch(row)):
        return Line(row, mark=mark)
    number, role, name, states, value, listed, context = found.groups("")
    texts = (name, value, context, *re.findall(_QUOTED, listed))
    name, value, context, *options = (each.replace('\\"', '"') for each in texts)
    return Line(name, int(number), role, states.split(), value or None, options, context, mark=mark)
