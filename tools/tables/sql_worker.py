"""Runs one SELECT in a process of its own, since SQLite's cap on memory holds for a whole process.

It takes its job as JSON on standard input and answers on standard output. It imports only the standard library.
"""

import json
import re
import sqlite3
import sys
import time
from decimal import Decimal
from typing import Any, ClassVar

JSON_TABLES = ("json_each", "json_tree")
BARRED_FUNCTIONS = ("load_extension", "fts3_tokenizer")
ONLY_SELECT = "only one SELECT is allowed, and it can read nothing but the run's tables"
_QUOTED = re.compile(r"""'[^']*'|`[^`]*`|\[[^]]*\]|--[^\n]*|/\*.*?\*/|"((?:[^"]|"")*)\"""", re.DOTALL)


def by_digits(one: str, other: str) -> int:
    """Compares two ids, in an order in which 9 comes before 10."""
    first, second = (one.zfill(40), one), (other.zfill(40), other)
    return (first > second) - (first < second)


class Sum:
    """Adds decimals exactly and refuses words. SQLite's own sum drifts, and takes a word for 0."""

    refused: ClassVar[list[str]] = []

    def __init__(self) -> None:
        self.total: int | Decimal = 0
        self.count = 0

    def step(self, value: Any, sign: int = 1) -> None:
        if value is None or value == "":
            return
        if not isinstance(value, int | float) and not re.fullmatch(r"-?\d+(\.\d+)?", str(value)):
            self.refused.append(f"sum and avg take numbers, and got the text {str(value)[:60]!r}")
            raise ValueError(value)
        exact = value if isinstance(value, int) else Decimal(f"{value:.15g}" if isinstance(value, float) else value)
        self.total, self.count = self.total + sign * exact, self.count + sign

    def inverse(self, value: Any) -> None:
        self.step(value, -1)

    def value(self) -> float | None:
        return None if not self.count else self.total if isinstance(self.total, int) else float(self.total)

    def finalize(self) -> float | None:
        return self.value()


class Average(Sum):
    def value(self) -> float | None:
        return float(self.total / self.count) if self.count else None


def strictly_quoted(sql: str) -> str:
    """Returns the SQL with backticks for double quotes, in which SQLite would take a misspelt column for a text."""

    def strict(found: re.Match[str]) -> str:
        return found[0] if found[1] is None else "`" + found[1].replace('""', '"').replace("`", "``") + "`"

    return _QUOTED.sub(strict, sql)


def confined(job: dict[str, Any], read: set[str]) -> sqlite3.Connection:
    """Returns a connection that can only select from the job's tables. It notes in `read` which it does."""

    def authorize(action: int, table: str | None, name: str | None, database: str | None, _: str | None) -> int:
        if action == sqlite3.SQLITE_READ:
            read.add(table := (table or "").lower())
            own_expression = database is None and not table.startswith(("sqlite_", "pragma_"))
            allowed = table in job["tables"] or table in JSON_TABLES or own_expression
        elif action == sqlite3.SQLITE_FUNCTION:
            allowed = name not in BARRED_FUNCTIONS
        else:
            allowed = action in (sqlite3.SQLITE_SELECT, sqlite3.SQLITE_RECURSIVE)
        return sqlite3.SQLITE_OK if allowed else sqlite3.SQLITE_DENY

    connection, deadline = sqlite3.connect(job["database"], uri=True), time.monotonic() + job["seconds"]
    connection.execute(f"PRAGMA hard_heap_limit = {int(job['memory'])}")
    connection.execute("PRAGMA temp_store = MEMORY")
    for table in JSON_TABLES:  # Their first use declares them, which counts as a change to the schema.
        connection.execute(f"SELECT * FROM {table}('[]')")
    connection.create_collation("digits", by_digits)
    connection.create_window_function("sum", 1, Sum)  # pyright: ignore[reportArgumentType]
    connection.create_window_function("avg", 1, Average)  # pyright: ignore[reportArgumentType]
    connection.setlimit(sqlite3.SQLITE_LIMIT_ATTACHED, 0)
    connection.setlimit(sqlite3.SQLITE_LIMIT_LENGTH, job["characters"])
    connection.set_progress_handler(lambda: time.monotonic() > deadline, 10_000)
    connection.set_authorizer(authorize)
    return connection


def select(job: dict[str, Any]) -> dict[str, Any]:
    read: set[str] = set()
    cursor = confined(job, read).execute(strictly_quoted(job["sql"]))
    if cursor.description is None:
        raise ValueError(ONLY_SELECT)
    rows, size = [], 0
    for row in cursor:
        rows.append([value.hex() if isinstance(value, bytes) else value for value in row])
        size += sum(len(value) + 8 if isinstance(value, str) else 8 for value in rows[-1])
        if len(rows) > job["rows"] or size > job["characters"]:
            raise ValueError(
                f"its result is over the limit of {job['rows']:,} rows or {job['characters']:,} characters"
            )
    return {"columns": [column[0] for column in cursor.description], "rows": rows, "read": sorted(read)}


def answer(job: dict[str, Any]) -> dict[str, Any]:
    try:
        return select(job)
    except MemoryError:
        return {"error": f"it needs over {job['memory'] // 1_000_000} MB of memory"}
    except (sqlite3.Error, ValueError) as error:
        if str(error) == "interrupted":
            return {"error": f"it ran for over {job['seconds']:g} s"}
        denied = re.search("not authorized|authorization denied|prohibited|one statement at a time", str(error))
        return {"error": next(iter(Sum.refused), ONLY_SELECT if denied else str(error))}


if __name__ == "__main__":
    sys.stdout.write(json.dumps(answer(json.load(sys.stdin.buffer))))
