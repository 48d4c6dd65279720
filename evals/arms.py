"""The variants of the agent that an evaluation compares. Each is a name for a few settings."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from ..core.config.options import Options
from ..core.config.settings import Settings, make_settings
from ..core.errors import UsageError
from .tasks import Task

ATTEMPTS = 5
ARMS: dict[str, dict[str, Any]] = {
    "full": {},
    "explicit": {"planning": "explicit"},
    "implicit": {"planning": "implicit"},
    "plain": {"search": "plain"},
    "reactive": {"search": "reactive"},
    "webdreamer": {"simulate": "dream"},
    **{f"browseconf-{retry}": {"attempts": ATTEMPTS, "retry": retry} for retry in ("zero", "summary", "neg")},
    "majority": {"attempts": ATTEMPTS, "vote": "majority"},
    "weighted": {"attempts": ATTEMPTS, "vote": "weighted"},
}
# The paper's Figure 3 and Table 4.
GROUPS = {"ablation": ["full", "explicit", "implicit", "plain"], "all": list(ARMS)}
SWEEPS = {"delta": "0,0.2,0.4,0.6,0.8,1", "tau": "0,2,4,6,8,10"}


@dataclass
class Design:
    arms: dict[str, Settings]  # the first is the one that the others are compared with
    sweeps: dict[str, dict[str, str]] = field(default_factory=dict)  # for a setting, the arm of each value

    def for_tasks(self, tasks: Sequence[Task]) -> "Design":
        """Returns the arms with `writes` chosen: `auto` if the evaluation hosts every site itself, else `deny`."""
        default = "auto" if all(task.hosted for task in tasks) else "deny"
        arms = {name: make_settings(each, writes=each.writes or default) for name, each in self.arms.items()}
        return Design(arms, self.sweeps)


def design(base: Settings, arms: Sequence[str] = (), sweeps: Sequence[str] = ()) -> Design:
    """Returns the arms to run. An arm is a name, SETTING=VALUE, or several joined by +. A sweep is SETTING[=A,B]."""
    names = [name for text in arms for each in text.split(",") for name in GROUPS.get(each.strip(), [each.strip()])]
    made = Design({name: _arm(base, name) for name in names or ["full"]})
    for text in sweeps:
        setting, _, values = text.replace(" ", "").partition("=")
        if not (values := values or SWEEPS.get(setting, "")):
            raise UsageError(f"--sweep {text}: give its values, as in {setting}=1,2,3")
        points = made.sweeps.setdefault(setting, {})
        for value in values.split(","):
            settings = _arm(base, name := f"{setting}={value}")
            # A point that some arm already measures is not run twice.
            same = (each for each, other in made.arms.items() if other.model_dump() == settings.model_dump())
            points[value] = next(same, name)
            made.arms.setdefault(points[value], settings)
    return made


def _arm(base: Settings, name: str) -> Settings:
    changes: dict[str, Any] = {}
    for part in name.split("+"):
        setting, has_value, value = part.partition("=")
        if has_value:
            changes[setting.replace("-", "_")] = _value(setting.replace("-", "_"), value)
        elif part.lower() in ARMS:
            changes |= ARMS[part.lower()]
        else:
            raise UsageError(f"There is no arm {part!r}: give SETTING=VALUE or one of {', '.join([*ARMS, *GROUPS])}")
    # Nobody attends an evaluation.
    settings = make_settings(base, **changes | {"questions": False})
    if settings.writes == "ask":
        raise UsageError("An evaluation cannot stop to ask: give --writes auto or --writes deny")
    return settings


def _value(setting: str, text: str) -> Any:
    if setting in Options.model_fields and text.startswith(("[", "{", "null")):
        with suppress(ValueError):
            return json.loads(text)
    return text
