"""Takes transitions from a run's folder. Only a run commits, so only these show what a write does."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any

from ..core.errors import UsageError
from ..core.pages.changes import MOST_CHANGES, describe_changes
from ..core.pages.site_map import merge_patterns, url_pattern
from ..core.text import as_data, shorten
from ..core.writes.record import Write
from ..core.writes.redacted import Hold
from ..tools.browser.sign_in.storage import load_session
from ..tools.migrations.pages import page_in, parse_page
from ..tools.run_folder import RunFolder
from .hiding import Hider
from .transitions import Transition

Event = dict[str, Any]
NEW_DOCUMENT = ("A different page is showing.", "The page loaded again and looks the same.")


def transitions_of_run(path: Path) -> list[Transition]:
    """Returns a transition for each action that was performed, and whose pages are among the run's prompts."""
    folder, hider = RunFolder(path), Hider()
    with suppress(UsageError):  # A run in the user's own browser keeps no session.
        hider.add_session(load_session(folder.path / "session.json"))
    found = [transition for action in _actions(folder) if (transition := _transition(*action, hider))]
    kinds = merge_patterns(each.kind for each in found)
    return [each.model_copy(update={"kind": kinds[each.kind]}) for each in found]


def _actions(folder: RunFolder) -> Iterator[tuple[Event, str, str, Hold | None]]:
    """Yields the event of each performed action, its page before and after, and what the gate held of it."""
    shown = {call["id"]: page_in(call["prompt"]["user"]) for call in folder.lines("calls.jsonl")}
    nodes: dict[int, str] = {}  # the page of each node of the current search tree
    latest, hold = "", None
    for event in folder.lines("events.jsonl"):
        page = next(filter(None, map(shown.get, event.get("calls", []))), "")
        node = (event.get("at") or [0])[0]
        if event["node"] in ("analyze", "plan_explicit", "plan_implicit"):
            # After a search the browser may have gone back to a page that no call has shown since.
            here = as_data(shorten(event.get("url", ""), 300))
            known = (each for each in (page, latest, *nodes.values()) if each and parse_page(each).url == here)
            nodes = {0: (latest := next(known, ""))}
        elif event["node"] == "select":
            hold = None
        elif "happened" in event:
            if nodes.get(node) and page:
                yield event, nodes[node], page, hold
            latest = page
        elif page and event["node"] in ("expand", "dream"):
            nodes[node] = page
        elif event.get("child") is not None:
            nodes[event["child"]] = latest
        if "held" in event:
            hold = Hold.model_validate(event["held"])


def _transition(event: Event, before: str, after: str, hold: Hold | None, hider: Hider) -> Transition | None:
    write = Write.model_validate(event["write"]) if "write" in event else None
    if event["happened"][0].startswith("Could not ") or (write and write.outcome in ("unknown", "withdrawn")):
        return None
    hider.learn(f"{before}\n{after}")
    before, after = hider.text(before), hider.text(after)
    reloaded = any(said in NEW_DOCUMENT for said in event["happened"])
    old, new = parse_page(before), parse_page(after, "new" * reloaded)
    changes = describe_changes(old, new)
    if write and write.requests:
        hold = hold or Hold(requests=[each.model_copy(update={"status": None, "error": ""}) for each in write.deciding])
        sent = f"The site accepts {write.deciding[0].method} {url_pattern(write.deciding[0].url)}"
        changes = [hider.text(f"{write.failure if write.outcome == 'failed' else sent}."), *changes][:MOST_CHANGES]
    if not changes:
        return None
    return Transition(
        url=old.url,
        page=before,
        action=hider.text(event["action"]),
        changes=changes,
        kind=url_pattern(old.url),
        source="run",
        hold=hold and hider.hold(hold),
        read_only=bool(hold and hold.requests) and write is None,
    )
