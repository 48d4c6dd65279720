"""What the user has said about requests, which is all that the gate needs of the settings."""

import math
from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, Self

from ...core.config.options import SafetyOptions
from ...core.hosts import host_matches, host_of
from ...core.writes.patterns import parse
from ...core.writes.permits import parse_permit
from ...core.writes.reasons import WRITES_DENIED
from ...core.writes.redacted import RedactedRequest

SETTINGS = {"permit", "max_writes", "dry_run", "read", "routine", "reads", "ignore", "allow"}


@dataclass
class Bounds:
    writes: Literal["auto", "ask", "deny"] = "ask"
    permit: list[str] = field(default_factory=list)
    max_writes: int | None = None
    dry_run: bool = False
    read: list[str] = field(default_factory=list)
    routine: list[str] = field(default_factory=list)
    reads: Literal["rules", "model"] | None = None
    ignore: list[str] = field(default_factory=list)
    allow: list[str] = field(default_factory=list)
    home: str = ""  # the start URL
    told: str = ""  # the user's own words, which may name further hosts
    why_denied: str = WRITES_DENIED
    names_permits: bool = False  # A flagged action is performed even if it is to be refused, to name its permit.
    repeats_routine: bool = True  # Going back may perform again a step that has sent a routine request.

    @classmethod
    def of(cls, options: SafetyOptions, can_ask: bool) -> Self:
        return cls(options.write_mode(can_ask), **options.model_dump(include=SETTINGS))

    def add_patterns(self, chosen: Mapping[str, list[str]]) -> None:
        """Adds the patterns that the user has chosen during a run."""
        self.read += chosen.get("read", [])
        self.routine += chosen.get("routine", [])
        self.ignore += chosen.get("ignore", [])

    @property
    def counts(self) -> dict[str, float]:
        """How many requests each permitted pattern allows."""
        counts: dict[str, float] = {}
        for count, pattern in map(parse_permit, self.permit):
            counts[pattern] = counts.get(pattern, 0) + count
        return counts

    @property
    def patterns(self) -> list[str]:
        return [*self.read, *self.routine, *self.counts]

    @property
    def needs_forms(self) -> bool:
        """Whether it has to be known which of a request's fields are as the page has served them."""
        return self.dry_run or any(parse(each).others_served for each in self.counts)

    def permits_matching(self, request: RedactedRequest) -> list[str]:
        """Returns the permits that a request matches. One that names no host holds only on the run's own hosts."""
        ours = host_of(request.url) == host_of(self.home) or any(host_matches(request.url, h) for h in self.allow)
        return [each for each in self.counts if request.fits(each) and (ours or parse(each).names_host(request.url))]

    def has_permits_left(self, used: Counter[str]) -> bool:
        return any(used[pattern] < count for pattern, count in self.counts.items())

    def assign_permits(self, requests: Sequence[RedactedRequest], used: Counter[str]) -> list[str] | None:
        """Returns the permit that each request would use up, or None if one gets none."""
        counts, assigned = self.counts, []
        for request in requests:
            left = [each for each in self.permits_matching(request) if used[each] + assigned.count(each) < counts[each]]
            if not left:
                return None
            assigned.append(max(left, key=lambda each: counts[each] == math.inf))
        return assigned
