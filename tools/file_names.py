"""Names for files that we do not choose ourselves, such as downloads."""

import multiprocessing
import os
import re
from pathlib import Path

from ..core.shell import WINDOWS

_DEVICE = re.compile(r"(?:con|prn|aux|nul|com[\d¹²³]|lpt[\d¹²³]) *(?:\.|$)", re.IGNORECASE)


def unreserved(name: str, windows: bool = WINDOWS) -> str:
    """Returns the name, changed if Windows would take it for a device, as `aux.csv`, or drop its last character."""
    if not windows:
        return name
    name = f"_{name}" if _DEVICE.match(name) else name
    return f"{name}_" if name.endswith((".", " ")) else name


def unwatched(name: str, folder: Path) -> str:
    """Returns the name, with `.txt` added if such a file in that folder would restart this server.

    `langgraph dev` restarts for any `.py` file below its folder, and then runs again the task that downloaded it.
    """
    is_dev_server = os.environ.get("LANGSMITH_LANGGRAPH_API_VARIANT") == "local_dev"
    reloads = is_dev_server and multiprocessing.parent_process() is not None  # With --no-reload it has no supervisor.
    watched = reloads and name.lower().endswith(".py") and folder.resolve().is_relative_to(Path.cwd().resolve())
    return f"{name}.txt" if watched else name
