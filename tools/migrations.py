"""Reads what format 1 of a run's folder stored of its writes and pages, in the shapes of today."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from ..core.pages.parsing import parse_page
from ..core.replay.recording import RecordedAction, Views
from ..core.text import digest
from ..core.writes.patterns import sort_reads
from ..core.writes.record import Write

# The checkpoint's channels that held what is now in the journal.
CHANNELS = ("approvals", "refusals")


def settings(stored: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the settings that still exist, with each `read` pattern for a PUT or PATCH as a `routine` one."""
    reads, storing, deleting = sort_reads(stored.get("read", []))
    kept = {name: value for name, value in stored.items() if name != "share_dreams"}
    return {**kept, "read": reads + deleting, "routine": storing}


def journal_line(line: Any) -> Any:
    if not isinstance(line, dict) or line.get("kind") != "unsent" or "reason" not in line:
        return line
    refused = line.get("why") == "refused"
    return line | {
        "id": _refusal_id(line) if refused else digest(line),
        "state": "refused" if refused else "dropped",
        "why": line["reason"],
        "edit": line.get("typed", ""),
        "typed": {},
    }


def _refusal_id(stored: Mapping[str, Any]) -> str:
    return digest(stored.get("action"), stored.get("writes_before"))


def views(pages: Sequence[Mapping[str, Any]], moves: Sequence[RecordedAction]) -> list[Views]:
    """Returns the page that each action began on, as far as the model was shown it."""
    shown = [(page["seconds"], parse_page(page["text"]).lines) for page in pages if page["text"].startswith("<page>")]
    earlier = ([lines for seconds, lines in shown if seconds < move.outcome.seconds] for move in moves)
    return [Views(before=each[-1] if each else []) for each in earlier]


def simulation(stored: Mapping[str, Any]) -> Mapping[str, Any]:
    """Returns a checkpoint's simulation, with one record in place of its hold, its approval and their flags."""
    if not stored.get("hold"):
        return stored
    write = _granted(stored["approval"]) if stored.get("approval") else {}
    write |= stored["hold"] | {"id": stored["id"], "confirmed": stored.get("dialogs", []), "state": "held", "by": ""}
    if stored.get("reads"):
        write |= {"state": "read", "read_by": "model"}
    elif stored.get("next") == "commit":
        write |= {"state": "granted", "by": "user" if stored.get("approved_by_person", True) else "auto"}
    return {**stored, "write": write | {"needed": not stored.get("looks_like_read")}}


def _granted(approval: Mapping[str, Any]) -> dict[str, Any]:
    identity, by = approval["identity"], "permit" if approval.get("by_permit") else "user"
    named = {"element": approval["control"], "control": identity["control"], "inputs": identity["inputs"]}
    return {**approval, **approval.get("hold", {}), **named, "state": "granted", "by": by}


def decisions(values: Mapping[str, Any]) -> Iterator[Write]:
    """Yields the approvals and refusals that a checkpoint holds."""
    yield from (Write.model_validate(_granted(each)) for each in values.get("approvals") or [])
    for each in values.get("refusals") or []:
        control, *inputs = each.get("keys") or [""]
        by = "bounds" if each.get("by_bounds") else "user"
        named = {"id": _refusal_id(each), "control": control, "inputs": inputs, "why": each["reason"]}
        yield Write.model_validate(each | named | {"state": "refused", "by": by})
