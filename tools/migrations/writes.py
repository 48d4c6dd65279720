"""Gives the writes of format 1 their states. Its journal had outcomes, and its events told of the rest in words."""

from collections.abc import Iterator, Sequence
from typing import Any

from ...core.text import digest
from ...core.writes.reasons import ALREADY_SENT
from .actions import steps_in

Entry = dict[str, Any]
_NOT_SENT = "Not sent"
_REJECTED_DREAM = "Not sent, since its predicted outcome is wrong: "


def refusal_id(action: str | None, writes_before: int | None) -> str:
    """Returns the id that the journal, the events and the checkpoints can each work out for one refusal."""
    return digest(action, writes_before)


def journal_line(line: Entry, by: str = "") -> Entry:
    """Returns a line of the journal. `by` is who allowed a commit, which only the events said."""
    if "state" in line or line["kind"] not in ("commit", "inherited", "unsent"):
        return line
    if line["kind"] != "unsent":
        return _committed(line) | {"by": by}
    refused = line["why"] == "refused"
    return line | {
        "id": refusal_id(line["action"], line["writes_before"]) if refused else digest(line),
        "state": "refused" if refused else "dropped",
        "steps": steps_in(line["action"]),
        "why": line["reason"],
        "edit": line["typed"],
        "typed": {},
    }


def _committed(write: Entry) -> Entry:
    if "state" in write:
        return write
    outcome, steps = write["outcome"], steps_in(write["action"])
    if outcome in ("local", "withdrawn"):
        landed = (write.get("landed") or "") if outcome == "local" else None
        return write | {"state": "dropped", "landed": landed, "steps": steps}
    return write | {"state": outcome, "steps": steps}


def with_writes(events: Sequence[Entry], journal: Sequence[Entry]) -> Iterator[Entry]:
    """Yields the events, each with the record of the write that it held, decided on or committed."""
    named = {event["write"]["id"] for event in events if "write" in event}
    # A run that was killed during a commit has the journal's line, and no event with its id.
    cut_off = {line["action"]: line["id"] for line in journal if line["kind"] == "commit" and line["id"] not in named}
    write: Entry = {}
    pages, node, reached, left = {}, 0, "", set()
    for event in map(dict, events):
        node, reached = (event.get("at") or [node])[0], event.get("url") or reached
        pages[0 if event["node"] == "analyze" else event.get("child")] = reached
        if event["node"] in ("select", "analyze"):
            write = {}
        action = event.get("action", "")
        known = {"action": action, "steps": steps_in(action), "page": pages.get(node, "")} if action else {}
        if "held" in event:
            write = event["held"] = known | event["held"]
        if fate := _fate(event, bool(write), cut_off.get(action, ""), refusal_id(action, len(left))):
            write = event.setdefault("decided", write | known | fate)
        if "write" in event:
            write = event["write"] = {"by": write.get("by", "")} | _committed(event["write"])
            if write["outcome"] != "withdrawn":
                left.add(write["id"])
        yield _reasons(event) | event


def _fate(event: Entry, is_held: bool, id_if_granted: str, id_if_refused: str) -> Entry:
    """Returns the fields of a write that the event has decided, if it has."""
    reason = event.get("reason", "")
    if event.get("read"):
        return {"state": "read"}
    if event.get("approved"):
        return {"state": "granted", "by": "user" if event["policy"] == "ask" else event["policy"], "id": id_if_granted}
    if "approved" in event:
        return {"state": "refused", "why": reason.removeprefix(f"{_NOT_SENT}: "), "id": id_if_refused}
    reason = ALREADY_SENT if reason.startswith("Not sent: the same write was already sent") else reason
    unperformed = event["node"] in ("simulate", "dream", "commit") and "score" in event and "happened" not in event
    if unperformed and (is_held or reason.startswith(_NOT_SENT)):
        return {"state": "dropped", "why": "" if reason.startswith(_REJECTED_DREAM) else reason}
    return {}


def _reasons(event: Entry) -> Entry:
    """Returns the parts of a score's reason: what is known to have failed, and the model's own words."""
    reason = event.get("reason", "")
    if reason.startswith(_REJECTED_DREAM) and event["node"] == "dream":
        return {"said": reason.removeprefix(_REJECTED_DREAM)}
    if not event.get("happened"):
        return {}
    if event.get("write", {}).get("outcome") == "failed":
        return {}  # The server's answer and the model's words cannot be told apart.
    failure = event["happened"][0] if reason.startswith(f"{event['happened'][0]}. ") else ""
    return {"failure": failure, "said": reason.removeprefix(f"{failure}. ")}
