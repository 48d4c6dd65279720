"""The embedded model. Only `weights` and the modules that it imports need the `local` extra."""

from .chat import DEFAULT_MODEL, LocalChat, local_name

__all__ = ["DEFAULT_MODEL", "LocalChat", "local_name"]
