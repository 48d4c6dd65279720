"""Turns pydantic's complaint about a user's file into one line."""

from collections.abc import Iterator
from contextlib import contextmanager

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
