"""The gate: which requests may leave a browser, and the journal of those that did. It needs no graph and no model."""

from .bounds import Bounds
from .journal import Journal
from .rules import Verdict, verdict

__all__ = ["Bounds", "Journal", "Verdict", "verdict"]
