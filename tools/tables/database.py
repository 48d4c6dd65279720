"""The SQLite file that holds a run's tables with their types, and the one way to query it."""

import json
import sqlite3
import subprocess
import sys
from collections.abc import Collection, Sequence
from contextlib import closing
from pathlib import Path
from typing import NamedTuple

from ...core.errors import StepError
from ..files import read_only_uri
from . import sql_worker
from .columns import TypedColumn, Value
from .table import MOST_CHARACTERS, MOST_ROWS

QUERY_SECONDS = 20
QUERY_MEMORY = 500_000_000
ANSWER_SECONDS = 5  # for the worker to start, and to hand over its rows
TYPES = {"text": "TEXT", "date": "TEXT", "id": "TEXT COLLATE digits", "integer": "INTEGER", "decimal": "REAL"}


class Selection(NamedTuple):
    columns: list[str]
    rows: list[list[Value]]
    read: list[str]  # the names of the tables that it came from


def store(database: Path, name: str, columns: Sequence[TypedColumn]) -> None:
    """Stores the table, over any that a crash left unlisted. Names are in snake case, and so safe to quote."""
    declared = ", ".join(f"`{each.column.name}` {TYPES.get(each.column.kind, '')}" for each in columns)
    rows = zip(*(each.values for each in columns), strict=True)
    with closing(sqlite3.connect(database)) as connection, connection:
        connection.create_collation("digits", sql_worker.by_digits)
        connection.execute(f"DROP TABLE IF EXISTS `{name}`")
        connection.execute(f"CREATE TABLE `{name}` ({declared})")
        connection.executemany(f"INSERT INTO `{name}` VALUES ({', '.join('?' * len(columns))})", rows)


def keywords(names: Sequence[str]) -> list[str]:
    """Returns those of the names that SQL takes only in quotes, such as `order` and `2024`."""

    def is_plain(name: str) -> bool:
        try:
            return connection.execute(f"SELECT {name} FROM (SELECT 'it' AS `{name}`)").fetchone() == ("it",)
        except sqlite3.Error:
            return False

    with closing(sqlite3.connect(":memory:")) as connection:
        return [name for name in names if not is_plain(name)]


def select(database: Path, sql: str, tables: Collection[str], seconds: float) -> Selection:
    """Runs one SELECT that can read only those tables. Raises StepError with what is wrong."""
    seconds = round(max(min(seconds, QUERY_SECONDS), 0.1), 1)
    job = {"database": read_only_uri(database.absolute()) if tables else ":memory:", "tables": list(tables)}
    job |= {"sql": sql, "seconds": seconds, "memory": QUERY_MEMORY, "rows": MOST_ROWS, "characters": MOST_CHARACTERS}
    command = [sys.executable, "-I", "-S", sql_worker.__file__]
    try:
        ended = subprocess.run(
            command, input=json.dumps(job).encode(), capture_output=True, timeout=seconds + ANSWER_SECONDS, check=True
        )
    except subprocess.TimeoutExpired:
        raise StepError(f"it ran for over {seconds:g} s") from None
    except subprocess.CalledProcessError as error:
        last_words = error.stderr.decode(errors="replace").strip().rpartition("\n")[2]
        raise StepError(f"the SQL engine stopped: {last_words or error.returncode}") from None
    if "error" in (reply := json.loads(ended.stdout)):
        raise StepError(reply["error"])
    return Selection(**reply)
