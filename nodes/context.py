"""The run's context. A node names the parts of it that it uses as its parameters."""

from dataclasses import dataclass

from ..core.config.settings import Settings
from ..core.results.blocked import Blocked
from ..core.strategies import Strategy
from ..core.writes.record import Write
from ..tools.browser.run_browser import RunBrowser
from ..tools.clock import Clock
from ..tools.gate import Bounds, Journal, Verdict, verdict
from ..tools.gate.rules import mode_of, model_clears_reads, still_blocked
from ..tools.model.meter import Meter
from ..tools.recorder import Recorder
from ..tools.site_profiles.memory import SiteMemory
from .policies.protocol import Policy


@dataclass(frozen=True)
class Run:
    settings: Settings
    strategy: Strategy
    policy: Policy
    browser: RunBrowser
    journal: Journal
    record: Recorder
    clock: Clock
    meter: Meter
    memory: SiteMemory

    @property
    def bounds(self) -> Bounds:
        return self.browser.driver.gate.bounds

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
