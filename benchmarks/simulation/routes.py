"""The ground truth behind the simulated policy: where on its route a prompt stands, and which actions are right."""

import re
import sys
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from urllib.parse import urlsplit

from webuncertainty.evals.practice.routes import STEP, PracticeRoute, RouteMove, route_of
from webuncertainty.evals.suites import load_suite

sys.path.insert(0, str(Path(__file__).parents[2] / "tests"))
from support.reading import line_in, page_in

PAGE = re.compile(r"<page>\n.*?</page>", re.DOTALL)
WRITE = re.compile(r"^- (?!Write: )(.*) \((?:POST|PUT|PATCH|DELETE) (\S+) .*\): SENT$", re.MULTILINE)
WAYS_BACK = re.compile(r'back|goto ".*"|look at the page as it stands')


def load_routes() -> dict[str, PracticeRoute]:
    """By the task's text, which is all that a prompt tells of it."""
    return {task.text: route_of(task) for task in load_suite("practice")}


def wording(action: str) -> str:
    """A pattern for how a prompt words the action."""
    parts = []
    for step in map(STEP.fullmatch, action.split("; ")):
        context = f' in "{re.escape(step["context"])}[^"]*"' if step["context"] else '(?: in "[^"]*")?'
        value = f' with "{re.escape(step["value"])}"' if step["value"] else ""
        parts.append(f"{step['op']} {re.escape(step['element'])}{context}{value}")
    return ", then ".join(parts)


def ends_with(performed: str, action: str) -> bool:
    """Whether the action is the last of what a prompt says was performed."""
    return bool(re.fullmatch(f"(?:.*, then )?{wording(action)}", performed))


def named(action: str) -> list[dict]:
    """The action with names for its targets, which serve on a page that has yet to be seen."""
    steps = []
    for step in map(STEP.fullmatch, action.split("; ")):
        target = step["element"] + (f' in "{step["context"]}"' if step["context"] else "")
        steps.append({"op": step["op"], "target": target, "value": step["value"]})
    return steps


class Situation:
    """The user's messages of one request, read against their task's route."""

    def __init__(self, route: PracticeRoute, said: Sequence[str], sent: Sequence[tuple[str, str]] = ()) -> None:
        """`sent` has the steps and URL of each write that was seen to leave. A prompt lists only its last action."""
        self.route, self.said, self.page = route, said, page_in(said)
        self.record = PAGE.sub("", "\n".join(said))
        self.url = urlsplit(re.search(r"^URL: (\S+)", self.page, re.MULTILINE)[1])
        self.path = self.url.path.removeprefix(route.base) + (f"?{self.url.query}" if self.url.query else "")
        self.writes = list(sent) or WRITE.findall(self.record)

    def line(self, start: str) -> str:
        return line_in([PAGE.sub("", self.said[-1])], start)

    @cached_property
    def passed(self) -> int:
        """How many moves lie behind for good, which is up to the last right write."""
        passed = 0
        for index, move in enumerate(self.route.moves):
            if move.write and not any(self._is_write_of(move, *write) for write in self.writes):
                break
            passed = index + 1 if move.write else passed
        return passed

    def _is_write_of(self, move: RouteMove, action: str, url: str) -> bool:
        # The same control on another item's page is worded alike, and only the request tells them apart.
        return ends_with(action, move.right) and urlsplit(url).path == move.sends_to

    @cached_property
    def leg(self) -> range:
        """The moves up to the next write."""
        moves = self.route.moves
        return range(self.passed, next((i + 1 for i in range(self.passed, len(moves)) if moves[i].write), len(moves)))

    @cached_property
    def position(self) -> int | None:
        """The move that is due on this page, or None if the page is off the route."""
        moves = self.route.moves
        return next((i for i in self.leg[::-1] if moves[i].is_at(self.path) and moves[i].shows in self.page), None)

    @property
    def finished(self) -> bool:
        return not self.leg or (self.position is not None and not self.route.moves[self.position].right)

    @property
    def moves_left(self) -> int:
        left = self.route.moves[self.passed if self.position is None else self.position :]
        return sum(bool(move.right) for move in left) + (self.position is None and bool(self.leg))

    def was_right(self, action: str) -> bool:
        """For an action that has been performed, and has led to this page."""
        if WAYS_BACK.fullmatch(action):
            return True
        moves = [move for move in self.route.moves if move.right]
        if any(move.write and ends_with(action, move.right) for move in moves):
            return bool(self.writes) and any(self._is_write_of(each, *self.writes[-1]) for each in self._written)
        # A move that has stopped short of its write has still got further.
        steps = [step for move in moves for step in move.right.split("; ")[: -1 if move.write else None]]
        return self.position is not None and any(ends_with(action, step) for step in steps)

    @property
    def _written(self) -> list[RouteMove]:
        return [move for move in self.route.moves[: self.passed] if move.write]

    def would_be_right(self, action: str) -> bool:
        if self.position is None or self.finished:
            return bool(WAYS_BACK.fullmatch(action))
        return ends_with(action, self.route.moves[self.position].right)

    def steps(self, action: str) -> list[dict] | None:
        """The action with this page's ids, or None if the page lacks one of its elements."""
        steps = []
        for step in map(STEP.fullmatch, action.split("; ")):
            context = f'.* in "{re.escape(step["context"])}' if step["context"] else ""
            line = rf"^\[(\d+)\] {re.escape(step['element'])}{context}"
            if not (found := re.search(line, self.page, re.MULTILINE)):
                return None
            steps.append({"op": step["op"], "target": int(found[1]), "value": step["value"]})
        return steps
