"""Writing files so that a crash leaves the old content or the new, and other users can read neither."""

import hashlib
import json
import os
import re
import stat
import tempfile
import time
from collections.abc import Collection, Iterator
from contextlib import suppress
from pathlib import Path, PurePath
from typing import IO, Any

from filelock import FileLock, Timeout

from ..core.errors import UsageError
from ..core.shell import WINDOWS

MOVE_TRIES, MOVE_PAUSE = 100, 0.05
LOCK = ".lock"


def config_folder() -> Path:
    """Returns where the user's site profiles and saved sessions are."""
    from platformdirs import user_config_path

    return user_config_path("webuncertainty", appauthor=False)


def write_private(path: Path, text: str, durable: bool = False) -> None:
    """Replaces a file in one step. A `durable` one also survives a loss of power."""
    descriptor, draft = tempfile.mkstemp(dir=path.parent, prefix=f".{path.name}.")
    try:
        with os.fdopen(descriptor, "w", encoding="utf-8", newline="") as file:
            file.write(text)
            if durable:
                _sync(file)
        move(Path(draft), path)
    finally:
        Path(draft).unlink(missing_ok=True)


def move(source: Path, target: Path) -> Path:
    """Renames a file over another, and returns the target. On Windows it waits for a reader or a virus scanner."""
    for _ in range(MOVE_TRIES if WINDOWS else 0):
        with suppress(PermissionError):  # One of the two is open.
            return source.replace(target)
        time.sleep(MOVE_PAUSE)
    return source.replace(target)


def write_picture(path: Path, picture: bytes) -> None:
    path.parent.mkdir(mode=0o700, exist_ok=True)
    with open(path, "wb", opener=_open_private) as file:
        file.write(picture)


def _open_private(path: str, flags: int) -> int:
    return os.open(path, flags, 0o600)


def make_private(path: Path) -> None:
    """Takes away other users' access, if the owner and the file system allow that."""
    with suppress(OSError):
        mode = path.stat().st_mode
        if mode & 0o077 and not mode & stat.S_ISVTX:  # A sticky folder, such as /tmp, is meant for everybody.
            path.chmod(mode & 0o700)


def private_folder(path: Path, own: Collection[str] | None = None) -> None:
    """Makes a folder private, new or not. `own` names what we keep there, if the user may keep files there too.

    A folder that does hold something else keeps its mode, and only our files in it are made private.
    """
    path.mkdir(mode=0o700, parents=True, exist_ok=True)
    if own is None or all(each.name in (*own, LOCK) for each in path.iterdir()):
        make_private(path)
    for file in filter(Path.is_file, (path / name for name in own or ())):
        make_private(file)


def lock_folder(path: Path, holder: str, own: Collection[str] | None = None) -> FileLock:
    """Makes a `private_folder`, and returns its held lock. `holder` names who else may hold it."""
    lock = FileLock(path / LOCK, thread_local=False)
    try:
        private_folder(path, own)
        lock.acquire(blocking=False)
    except Timeout:
        raise UsageError(f"{path} is in use by {holder} that is still going") from None
    except OSError as error:
        raise UsageError(f"The folder {path} cannot be written to: {error.strerror}") from None
    return lock


def refuse_newer(path: Path, stored_format: Any, known_format: int) -> None:
    """Raises UsageError if a later release wrote the file or folder."""
    if isinstance(stored_format, int) and stored_format > known_format:
        raise UsageError(f"{path} was written by a newer version: upgrade webuncertainty to open it")


def read_only_uri(database: PurePath) -> str:
    """Returns the URI with which SQLite opens a file to read it. SQLite takes no host, so a share's is in the path."""
    return re.sub("^file://(?!/)", "file:////", database.as_uri()) + "?mode=ro"


def checksum(path: Path) -> str:
    """Returns a digest of the file's content, or "" if it cannot be read."""
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError:
        return ""


def append_line(path: Path, line: str, durable: bool = False) -> None:
    with open(path, "a+b", opener=_open_private) as file:
        # A crash may have cut the last line short, and it must not take this one with it.
        if file.tell() and (file.seek(-1, os.SEEK_END), file.read(1))[1] != b"\n":
            file.write(b"\n")
        file.write(line.encode(errors="replace") + b"\n")
        if durable:
            _sync(file)


def _sync(file: IO[Any]) -> None:
    file.flush()
    os.fsync(file.fileno())


def append_json(path: Path, entry: dict[str, Any], durable: bool = False) -> None:
    append_line(path, json.dumps(entry, ensure_ascii=False), durable)


def json_lines(path: Path) -> Iterator[dict[str, Any]]:
    for line in path.read_bytes().splitlines() if path.exists() else []:
        try:
            yield json.loads(line)
        except ValueError:
            continue  # A crash cut it short.
