"""Reads the checkpoints of format 1 in today's shape. They may lie in a parent graph's checkpointer."""

from collections.abc import Iterator, Mapping
from typing import Any

from pydantic import model_validator
from pydantic.json_schema import SkipJsonSchema

from ...core.state import State
from ...core.writes.record import Write
from ..gate.journal import Journal
from .actions import steps_in
from .writes import refusal_id

_RENAMED = ("trial", "ahead", "moves", "handed_over", "sent")


class StoredState(State, frozen=True):
    """The state as any release's checkpoint has it. LangGraph loads only the channels that a schema names."""

    trial: SkipJsonSchema[Any] = None
    ahead: SkipJsonSchema[Any] = None
    moves: SkipJsonSchema[Any] = None
    handed_over: SkipJsonSchema[Any] = None
    sent: SkipJsonSchema[Any] = None
    approvals: SkipJsonSchema[Any] = None
    refusals: SkipJsonSchema[Any] = None

    @model_validator(mode="before")
    @classmethod
    def _from_format_1(cls, stored: dict[str, Any]) -> dict[str, Any]:
        if all(stored.get(name) is None for name in _RENAMED):
            return stored
        tree, cursor = stored.get("tree", {"nodes": []}), stored.get("cursor")
        nodes = [
            node | {"edges": [{"outcome": edge.get("footprint")} | edge for edge in node["edges"]]}
            for node in tree["nodes"]
        ]
        selected = nodes[cursor[0]]["edges"][cursor[1]] if cursor and cursor[1] is not None else {}
        return stored | {
            "tree": tree | {"nodes": nodes},
            "simulation": _simulation(stored.get("trial") or {}, selected.get("may_repeat", [])),
            "lookahead": stored.get("ahead"),
            "known_commits": stored.get("sent") or [],
            "replay": {"moves": stored.get("moves") or 0, "handed_over": bool(stored.get("handed_over"))},
        }

    def upgrade(self) -> dict[str, Any]:
        """Returns the update that moves a checkpoint of format 1 to today's channels, or an empty one."""
        if all(getattr(self, name) is None for name in _RENAMED):
            return {}
        moved = self.model_dump(mode="json", include={"tree", "simulation", "lookahead", "known_commits", "replay"})
        return moved | dict.fromkeys(_RENAMED)

    def record_decisions(self, journal: Journal) -> None:
        """Moves the checkpoint's approvals and refusals into the journal, which may know a refusal's requests."""
        for write in self._decisions():
            if (known := journal.decision(write.id)) is None:
                journal.decide(write)
            elif not known.control:
                journal.decide(write.model_copy(update={"requests": known.requests, "page": known.page}))

    def _decisions(self) -> Iterator[Write]:
        """Yields the approvals and refusals that format 1 kept in its checkpoints, and not in the journal."""
        yield from (Write.model_validate(_granted(each)) for each in self.approvals or [])
        for each in self.refusals or []:
            control, *inputs = each.get("keys") or [""]
            by = "bounds" if each.get("by_bounds") else "user"
            write_id = refusal_id(each.get("action"), each.get("writes_before"))
            named = {"id": write_id, "control": control, "inputs": inputs, "why": each["reason"]}
            yield Write.model_validate(each | named | {"state": "refused", "by": by, "steps": steps_in(each["action"])})


def _simulation(trial: Mapping[str, Any], may_repeat: list[str]) -> Mapping[str, Any]:
    """Returns a simulation with one record in place of its hold, its approval and their flags."""
    if not trial.get("hold"):
        return trial
    write = _granted(trial["approval"]) if trial.get("approval") else {}
    write |= trial["hold"] | {"id": trial["id"], "confirmed": trial.get("dialogs", []), "state": "held", "by": ""}
    if trial.get("reads"):
        write |= {"state": "read", "read_by": "model"}
    elif trial.get("next") == "commit":
        write |= {"state": "granted", "by": "user" if trial.get("approved_by_person", True) else "auto"}
    return {**trial, "write": write | {"needed": not trial.get("looks_like_read"), "may_repeat": may_repeat}}


def _granted(approval: Mapping[str, Any]) -> dict[str, Any]:
    identity, by = approval["identity"], "permit" if approval.get("by_permit") else "user"
    named = {"element": approval["control"], "control": identity["control"], "inputs": identity["inputs"]}
    granted = {"state": "granted", "by": by, "steps": steps_in(approval["action"])}
    return {**approval, **approval.get("hold", {}), **named, **granted}
