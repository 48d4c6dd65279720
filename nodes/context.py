"""The graph's context: the live objects of a run, which a node gets as `runtime.context`."""

from dataclasses import dataclass

from pydantic_core import CoreSchema, core_schema

from ..core.results.blocked import Blocked
from ..core.strategies import Strategy
from ..core.writes.record import Write
from ..tools.clock import Clock
from ..tools.gate import Bounds, Verdict, verdict
from ..tools.gate.gate import Gate
from ..tools.gate.rules import mode_of, model_clears_reads, still_blocked
from ..tools.model.meter import Meter
from .policies.protocol import Policy, PolicyContext


@dataclass(frozen=True, kw_only=True)
class Run(PolicyContext):
    """What a policy may use, such as the `browser`, the `journal` and the `settings`, and what only nodes do."""

    policy: Policy
    strategy: Strategy
    clock: Clock
    meter: Meter

    @classmethod
    def __get_pydantic_core_schema__(cls, *_: object) -> CoreSchema:
        """Returns an empty schema. Studio asks each graph for its context's, and live objects have none."""
        return core_schema.any_schema()

    @property
    def gate(self) -> Gate:
        return self.browser.driver.gate

    @property
    def bounds(self) -> Bounds:
        return self.gate.bounds

    def verdict(self, write: Write) -> Verdict:
        return verdict(write, self.bounds, self.journal)

    @property
    def write_mode(self) -> str:
        return mode_of(self.bounds, self.journal)

    @property
    def model_clears_reads(self) -> bool:
        return model_clears_reads(self.bounds, self.journal)

    @property
    def blocked(self) -> list[Blocked]:
        return still_blocked(self.bounds, self.journal)
