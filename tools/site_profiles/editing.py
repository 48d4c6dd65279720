"""Changes a site profile, and keeps the rest of the file as its owner wrote it."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import tomlkit
from filelock import FileLock

from ..files import write_private

HEADING = "# Requests that need no question in any run on this site, as --read, --routine and --ignore take them.\n"


@contextmanager
def editing(path: Path, heading: str = "") -> Iterator[Any]:
    """Yields the profile as a TOML document, and then saves it. A new file starts with the heading."""
    path = path.resolve()
    path.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(path.with_name(f".{path.name}.lock")):  # Runs in parallel may each add something.
        document = tomlkit.parse(path.read_text("utf-8-sig") if path.exists() else heading)
        yield document
        write_private(path, tomlkit.dumps(document))


def key_in(document: Any, name: str) -> str:
    """Returns the name in the letter case that the file has it in."""
    return next((key for key in document if key.lower() == name), name)


def add_patterns(document: Any, name: str, patterns: Sequence[str]) -> None:
    key = key_in(document, name)
    if not isinstance(known := document.get(key, []), list) or not known:
        document[key] = tomlkit.item([str(known)] if known else []).multiline(True)
    for pattern in dict.fromkeys(patterns):
        if pattern not in document[key]:
            document[key].append(pattern)


def remember_patterns(path: Path, name: str, patterns: Sequence[str]) -> None:
    with editing(path, HEADING) as document:
        add_patterns(document, name, patterns)
