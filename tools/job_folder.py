"""The folder of a long job, such as an evaluation, which the same command continues."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any, ClassVar, Self, TypeVar

from pydantic import BaseModel, ValidationError

from ..core.errors import UsageError
from .files import LOCK, lock_folder, refuse_newer, write_private

Record = TypeVar("Record", bound=BaseModel)


class JobFolder:
    """It is private to the user, and locked during the `with` block, since two commands would do the work twice."""

    job: ClassVar[str]  # as in "in use by an evaluation"
    markers: ClassVar[tuple[str, ...]] = ()  # A folder that is not empty has to hold one of these.
    contents: ClassVar[tuple[str, ...] | None] = None  # given if the user may keep other files there too

    def __init__(self, path: Path) -> None:
        self.path = path.resolve()

    def __enter__(self) -> Self:
        names = {each.name for each in self.path.glob("*")} - {LOCK}
        if self.contents is None and names and names.isdisjoint(self.markers):
            raise UsageError(f"{self.path} holds other files: give a new folder with --out")
        self._lock = lock_folder(self.path, self.job, self.contents)
        return self

    def __exit__(self, *_: object) -> None:
        self._lock.release()

    def read(self, name: str, kind: type[Record]) -> Record | None:
        """Returns what a JSON file holds, or None if it is missing. The default of `kind.format` is the newest."""
        if not (path := self.path / name).exists():
            return None
        try:
            record = kind.model_validate_json(path.read_bytes())
        except ValidationError:
            raise UsageError(f"{path} is damaged, or from a newer version: give a new folder with --out") from None
        if newest := kind.model_fields.get("format"):
            refuse_newer(self.path, dict(record)["format"], newest.default)
        return record

    def write(self, name: str, record: BaseModel, indent: int | None = 2) -> None:
        write_private(self.path / name, record.model_dump_json(indent=indent))

    def write_lines(self, name: str, entries: Iterable[dict[str, Any]]) -> None:
        write_private(self.path / name, "".join(json.dumps(entry, ensure_ascii=False) + "\n" for entry in entries))
