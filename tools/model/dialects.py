"""The parts of a request that an endpoint has been found to take, and what to give up when it refuses one."""

from dataclasses import dataclass, replace
from typing import Any, Literal

from .faults import Fault

Format = Literal["json_schema", "json_object", "tool", "text"]
JSON_FORMATS: tuple[Format, ...] = ("json_schema", "json_object", "text")
USUAL_CAP = 16_000  # output tokens: a reply takes a few hundred, and the rest is room to think
SMALLEST_CAP = 256


@dataclass(frozen=True)
class Dialect:
    formats: tuple[Format, ...] = ("text",)  # ways to ask for a schema: the one in use, then those to fall back on
    temperature: bool = True
    sampled_at: float | None = None  # the temperature of one request, where that is not the model's own
    system: bool = True
    cache: bool = False  # whether what recurs is marked for the provider's prompt cache
    cap: int | None = None  # the most output tokens to ask for
    max_tokens: bool = True  # whether an OpenAI-compatible API takes the cap by that name

    @property
    def format(self) -> Format:
        return self.formats[0]

    def changes(self, cap_name: str) -> dict[str, Any]:
        """Returns the chat model's fields that set the cap, which it calls `cap_name`, and the temperature."""
        return ({cap_name: self.cap} if self.cap else {}) | self.temperature_change

    @property
    def temperature_change(self) -> dict[str, Any]:
        if not self.temperature:
            return {"temperature": None}
        return {} if self.sampled_at is None else {"temperature": self.sampled_at}

    def without(self, fault: Fault, structured: bool) -> "Dialect":
        """Returns a plainer dialect, or this one if there is none. A refusal with no reason blames the format."""
        if fault.kind in ("temperature", "system", "cache", "max_tokens"):
            return replace(self, **{fault.kind: False})
        if fault.kind == "cap":
            return self._with_lower_cap(fault)
        if fault.kind in ("format", "refused") and structured:
            return replace(self, formats=self.formats[1:] or self.formats)
        return self

    def _with_lower_cap(self, fault: Fault) -> "Dialect":
        if fault.affordable is not None:
            cap = min(fault.affordable * 9 // 10, self.cap or USUAL_CAP)  # Each reply leaves less credit.
        else:
            cap = self.cap // 2 if self.cap else USUAL_CAP if fault.status == 402 else 0
        return replace(self, cap=cap) if cap >= SMALLEST_CAP else self
