"""The run's context. A node names the parts of it that it uses as its parameters."""

from collections.abc import Iterable
from dataclasses import dataclass

from ..core.config.settings import Settings
from ..core.strategies import Strategy
from ..core.writes.blocked import Blocked
from ..core.writes.permits import Permits
from ..tools.browser.run_browser import RunBrowser
from ..tools.clock import Clock
from ..tools.journal import Journal
from ..tools.model.meter import Meter
from ..tools.recorder import Recorder
from ..tools.site_memory import SiteMemory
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
    resumable: bool = True  # False in a graph with no checkpointer

    @property
    def write_mode(self) -> str:
        """`auto`, `ask` or `deny`."""
        mode = "auto" if self.journal.trusted else self.settings.write_mode(can_ask=False)
        return "deny" if mode == "ask" and not self.resumable else mode

    @property
    def model_clears_reads(self) -> bool:
        """Whether the model's word lets a request pass as a read."""
        unbounded = self.write_mode == "auto" and not self.settings.dry_run
        return self.settings.reads == "model" if self.settings.reads else unbounded

    @property
    def blocked(self) -> list[Blocked]:
        return self.journal.blocked(self.browser.driver.gate.reads)

    def permits(self, texts: Iterable[str]) -> Permits:
        """Returns what the journal has left of these permits."""
        return Permits(texts, self.browser.start_url, self.settings.allow, self.journal.permits_used)
