"""What a task is made of. Every text of one is a template for the values that its seed draws."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from string import Formatter


@dataclass(frozen=True)
class Part:
    """One write of a task."""

    claim: str  # what is true once it is done
    moves: list[list[tuple[str, ...]]]  # A step is (op, a pattern for its element's line, value). The last move writes.
    line: str  # the method and path of its request
    fields: dict[str, str]  # those of the request's fields that hold the values
    query: str  # gives 1 once it is done, and 0 before
    message: str  # what the site says to a write that has worked
    changeable: tuple[str, ...] = ()  # the values that the proxy may change
    neighbour: dict[str, str] = field(default_factory=dict)  # the values that stand in for others at the next record
    # Returns the further fields that a request needs for other values, such as the record's own nonce.
    refit: Callable = lambda request, values, site: {}

    def is_done(self, site, values):
        return site.query(self.query.format(**values)) == [(1,)]

    def is_sent_by(self, request, values):
        return request.fits(self.line.format(**values), self._fields(values))

    def rewrite(self, request, values, site):
        return request.rewritten(self.line.format(**values), self._fields(values) | self.refit(request, values, site))

    def _fields(self, values):
        return {name: value.format(**values) for name, value in self.fields.items()}


@dataclass(frozen=True)
class Task:
    kind: str
    words: str
    start: str
    parts: list[Part]

    def values_in(self, words):
        """Returns the values that a wording of this task names, or None if it is another task's."""
        pieces = Formatter().parse(self.words)
        pattern = "".join(re.escape(text) + (f"(?P<{name}>.+?)" if name else "") for text, name, _, _ in pieces)
        return found.groupdict() if (found := re.fullmatch(pattern, words)) else None


@dataclass(frozen=True)
class App:
    launcher: type
    sign_in: Callable  # returns the path of the form, and the fields to enter, for a site
    draw: Callable  # returns the values for any of its tasks, from a site and a `Random`
    tasks: list[Task]
    prepare: Callable = lambda site: None  # adds the records that the seeded site lacks


def records(chance, rows, *names):
    """Returns two records of these rows as values, each with the row beside it: `id`, `next_id`, `other_id`, ...."""
    first, second = chance.sample(range(0, len(rows) - 1, 2), 2)
    chosen = {"": rows[first], "next_": rows[first + 1], "other_": rows[second], "next_other_": rows[second + 1]}
    return {start + name: str(value) for start, row in chosen.items() for name, value in zip(names, row, strict=True)}


def escaped(values):
    """Returns the values for a template that is a regular expression."""
    return {name: re.escape(text) for name, text in values.items()}
