"""The state as LangGraph stores it: one channel for each field, so that a step writes only what it has changed."""

from typing import Any

from pydantic import BaseModel
from typing_extensions import TypedDict

from ..core.state import AttemptState, State, SubgoalState, TaskState
from ..tools import migrations

Values = dict[str, Any]

_GROUPS: dict[str, type[BaseModel]] = {"task": TaskState, "attempt": AttemptState, "subgoal": SubgoalState}
# Checkpoints outlive releases, so a channel keeps its name when its field gets another.
_STORED_AS: dict[str, str] = {"lookahead": "ahead", "replayed": "moves"}
_SIMULATION = "trial"
_FIELDS: dict[str, tuple[str, str]] = {
    group if name == "text" else _STORED_AS.get(name, name): (group, name)
    for group, model in _GROUPS.items()
    for name in model.model_fields
}

Channels: Any = TypedDict("Channels", dict.fromkeys([*_FIELDS, _SIMULATION, *migrations.CHANNELS], Any), total=False)  # pyright: ignore


def read_state(values: Values) -> State:
    groups: dict[str, Values] = {group: {} for group in _GROUPS}
    for channel, (group, name) in _FIELDS.items():
        if channel in values:
            groups[group][name] = values[channel]
    return State.model_validate(groups | {"simulation": migrations.simulation(values.get(_SIMULATION, {}))})


def changes(before: Values, state: State) -> Values:
    """Returns the channels in which the state differs from the values that it was read from."""
    groups = state.model_dump(mode="json")
    after = {channel: groups[group][name] for channel, (group, name) in _FIELDS.items()}
    after[_SIMULATION] = groups["simulation"]
    return {channel: value for channel, value in after.items() if channel not in before or value != before[channel]}
