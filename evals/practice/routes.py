"""The right and the wrong actions of each practice task, which `routes.toml` lists."""

import re
import tomllib
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any

from ..tasks import Task

ROUTES = Path(__file__).with_name("routes.toml")
STEP = re.compile(r'(?P<op>\w+) (?P<element>\w+ "[^"]*")(?: in (?P<context>.+?))?(?: = (?P<value>.*))?')


@dataclass
class RouteMove:
    at: str
    shows: str = ""
    right: str = ""
    write: bool = False
    sends_to: str = ""  # the path of the right write's request
    wrong: list[str] = field(default_factory=list)
    slips: list[str] = field(default_factory=list)

    def is_at(self, path: str) -> bool:
        """Returns whether the move is made at this path and query, which begin below the route's base."""
        paths = [path] if "?" in self.at else [path, path.partition("?")[0]]
        return any(fnmatchcase(each, self.at.replace("?", "[?]")) for each in paths)


@dataclass
class PracticeRoute:
    id: str
    base: str  # the path under which the site lies
    elsewhere: list[str]
    moves: list[RouteMove]
    answer: str = "It is done."
    impossible: bool = False


def route_of(task: Task) -> PracticeRoute:
    table = tomllib.loads(ROUTES.read_text("utf-8"))
    moves = [RouteMove(**move) for move in table[task.id]["moves"]]
    for move, allowed in zip([move for move in moves if move.write], task.allowed_writes or [], strict=True):
        move.sends_to = allowed.path
    base = "/tracker" if task.site == "roundup" else ""
    fields: dict[str, Any] = table[task.id] | {"moves": moves}
    return PracticeRoute(task.id, base, table["elsewhere"][task.site], **fields)
