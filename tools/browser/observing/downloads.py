"""A run's downloads on disk. A file enters `downloads/` only when it is whole."""

import re
import threading
from collections.abc import Iterator
from itertools import count, takewhile
from pathlib import Path

from ...file_names import unreserved, unwatched
from ...files import make_private, move


class DownloadFolder:
    """Keeps a file in `unfinished/` until it is whole, so that a failure or a kill leaves its name for the result.

    Its methods touch the disk, so async code calls them in a thread.
    """

    def __init__(self, finished: Path) -> None:
        self._finished, self._unfinished = finished, finished.with_name("unfinished")
        self.writing: set[Path] = set()
        self._naming = threading.Lock()

    def begin(self, suggested: str) -> Path:
        """Returns the file to write to. A new try takes the place of an unfinished one of the same name."""
        name = re.sub(r"[^\w. ()-]", "_", suggested).lstrip(". ")[-80:] or "download"
        name = unwatched(unreserved(name), self._finished)
        self._unfinished.mkdir(mode=0o700, parents=True, exist_ok=True)
        with self._naming:
            path = next(path for path in _numbered(self._unfinished / name) if path not in self.writing)
            self.writing.add(path)
        path.write_bytes(b"")
        return path

    def finish(self, path: Path) -> Path:
        """Moves a whole file in among the downloads, over none of them, and returns its new path."""
        self._finished.mkdir(mode=0o700, exist_ok=True)
        make_private(path)
        with self._naming:
            whole = move(path, next(each for each in _numbered(self._finished / path.name) if not each.exists()))
            self.writing.discard(path)
        return whole

    def abandon(self, path: Path) -> None:
        path.write_bytes(b"")
        self.writing.discard(path)

    def keep(self, suggested: str, content: bytes) -> Path:
        """Saves a file whose content is known and returns its path. The same file is saved only once."""
        path = self.begin(suggested)
        for earlier in takewhile(Path.exists, _numbered(self._finished / path.name)):
            if earlier.stat().st_size == len(content) and earlier.read_bytes() == content:
                path.unlink()
                self.writing.discard(path)
                return earlier
        path.write_bytes(content)
        return self.finish(path)

    def unfinished(self) -> list[str]:
        return sorted(path.name for path in self._unfinished.glob("*"))


def _numbered(path: Path) -> Iterator[Path]:
    yield path
    yield from (path.with_stem(f"{path.stem} ({number})") for number in count(2))
