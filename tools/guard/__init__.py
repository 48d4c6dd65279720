"""`guard`: the agent's gate around a page that somebody else drives. It needs no model and no graph."""

from .opening import guard
from .writes import Guard, GuardedWrite

__all__ = ["Guard", "GuardedWrite", "guard"]
