"""Turns a library's complaint about a user's file into one line."""

import tomllib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import ValidationError

from .errors import UsageError


@contextmanager
def validating(where: object) -> Iterator[None]:
    """Raises a ValidationError of the block as a UsageError that says "WHERE: FIELD: what is wrong"."""
    try:
        yield
    except ValidationError as error:
        first = error.errors()[0]
        parts = [str(where), ".".join(map(str, first["loc"])), first["msg"].removeprefix("Value error, ")]
        raise UsageError(": ".join(filter(None, parts))) from None


@contextmanager
def reading_toml(path: Path) -> Iterator[None]:
    """Raises the block's failure to read, decode or parse the file as a UsageError that names the cause."""
    try:
        yield
    except OSError as error:
        raise UsageError(f"{path} cannot be read: {error.strerror}") from None
    except UnicodeDecodeError:
        raise UsageError(f"{path} is not UTF-8 text: save it again as UTF-8") from None
    except tomllib.TOMLDecodeError as error:
        raise UsageError(f"{path} is not valid TOML: {error}") from None
