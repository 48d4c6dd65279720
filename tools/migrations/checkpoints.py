"""Reads the checkpoints of format 1 in today's shape."""

from collections.abc import Iterator, Mapping
from typing import Any

from ...core.writes.record import Write
from .writes import refusal_id

# The checkpoint's channels that held what is now in the journal.
CHANNELS = ("approvals", "refusals")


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
        write_id = refusal_id(each.get("action"), each.get("writes_before"))
        named = {"id": write_id, "control": control, "inputs": inputs, "why": each["reason"]}
        yield Write.model_validate(each | named | {"state": "refused", "by": by})
