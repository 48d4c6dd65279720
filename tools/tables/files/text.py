"""A file's bytes, text and JSON, within a limit on its size. Every failure is a UsageError that names the cause."""

import json
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, NamedTuple

from ....core.errors import UsageError

MOST_BYTES = 50_000_000
JSON_SUFFIXES = (".json", ".jsonl", ".ndjson")
WESTERN = "windows-1252"
# What Windows-1252 makes of words in another script, of damaged UTF-8, and of bytes that are no text.
_GARBLED = re.compile(r"[À-ÿ]{4}\W+.*?[À-ÿ]{4}|Ã[\xa0-¿]|\0", re.DOTALL)
Scrub = Callable[[str], str]


class JsonLine(NamedTuple):
    number: int
    value: Any
    problem: str = ""


class FileError(UsageError):
    """A file's content cannot be used. `cause` says why, without the file's name."""

    def __init__(self, path: Path, cause: str) -> None:
        super().__init__(f"{path}: {cause}")
        self.cause = cause


@contextmanager
def naming(path: Path) -> Iterator[None]:
    """Makes a FileError of any UsageError in the block."""
    try:
        yield
    except UsageError as error:
        raise error if isinstance(error, FileError) else FileError(path, str(error)) from None


def read_bytes(path: Path, limit: int = MOST_BYTES) -> bytes:
    try:
        if path.stat().st_size <= limit:
            with path.open("rb") as file:
                content = file.read(limit + 1)  # A pipe has no size.
            if len(content) <= limit:
                return content
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}") from None
    raise FileError(path, f"it is too large: the limit is {limit // 1_000_000} MB, so split it")


def decoded(content: bytes, path: Path) -> tuple[str, str]:
    """Returns the text, with every line end as a line feed, and its encoding: a form of Unicode, or Windows-1252."""
    from bs4.dammit import UnicodeDammit

    read = UnicodeDammit(content, user_encodings=[json.detect_encoding(content), WESTERN])
    text, encoding = read.unicode_markup or "", read.original_encoding or "utf-8"
    is_sound = not _GARBLED.search(text) if encoding == WESTERN else encoding.startswith("utf")
    if not is_sound or (text and read.contains_replacement_characters):
        raise FileError(path, 'it is neither UTF-8 nor Windows-1252: save it as UTF-8 (in a spreadsheet, "CSV UTF-8")')
    return text.replace("\r\n", "\n").replace("\r", "\n"), encoding


def read_text(path: Path, limit: int = MOST_BYTES) -> str:
    return decoded(read_bytes(path, limit), path)[0]


def read_json(path: Path) -> Any:
    return parsed_json(read_text(path), path)


def parsed_json(text: str, path: Path) -> Any:
    try:
        return json.loads(text)
    except json.JSONDecodeError as error:
        raise FileError(path, f"line {error.lineno} is not valid JSON: {error.msg}") from None
    except (RecursionError, ValueError):
        raise FileError(path, "it is nested too deeply, or holds a number that is too long") from None


def is_json(text: str, path: Path) -> bool:
    """Returns whether the file is JSON.

    One bracket is not enough, since a CSV file may begin with a header such as `[id]`.
    """
    start = "".join(text[:1000].split())
    return path.suffix.lower() in JSON_SUFFIXES or start.startswith(('{"', "[{", "[[", '["', "[]"))


def is_json_lines(text: str, path: Path) -> bool:
    first, _, rest = text.strip().partition("\n")
    if first.startswith("{") and first.rstrip().endswith("}"):
        return bool(rest)
    return path.suffix.lower() != ".json" and not (first.strip() == "{" or first.startswith("["))


def json_lines(text: str) -> Iterator[JsonLine]:
    """Yields each line that is not blank, with its value or with why it has none."""
    for number, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            yield JsonLine(number, json.loads(line))
        except (RecursionError, ValueError) as error:
            yield JsonLine(number, None, f"it is not valid JSON: {getattr(error, 'msg', error)}")
