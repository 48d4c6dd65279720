"""Decides when a page has settled."""

from dataclasses import dataclass
from typing import TypedDict

QUIET_SECONDS = 0.03
RESTLESS_SECONDS = 0.6  # A page that only goes on changing or moving for this long is taken to do so for ever.
TIMER_SECONDS = 2.2
WORKING_SECONDS = 0.1  # A page that takes this long to answer was running a script.


class Activity(TypedDict):
    """What a frame says that it is doing."""

    loading: bool
    timers: bool  # short ones that the action, or the page's load, has set, or a load event still to come
    starting: bool  # a new page with scripts, which shows nothing yet or says that it is loading
    still: float  # seconds since anything changed or moved
    departure_age: float | None  # seconds since the page asked for another page
    prints: list[tuple[str, str]]  # the title and HTML of what the page has printed, told once
    download_age: float | None  # seconds since the page asked for a download, told once


@dataclass
class SettleCheck:
    """The state of one wait for a page to settle."""

    busy_at: float
    timer_budget: float
    start_budget: float = 0  # how long a page that shows nothing may seem to do nothing
    _asked_at: float | None = None

    def reached(self, now: float, frames: list[Activity] | None) -> bool:
        """Whether the page has settled. `frames` is None while requests are open, or between two documents."""
        passed, self._asked_at = now - (self._asked_at or now), now
        if frames is None or any(frame["loading"] for frame in frames):
            self.busy_at = now
        elif self.timer_budget > 0 and any(frame["timers"] for frame in frames):
            self.busy_at, self.timer_budget = now, self.timer_budget - passed
        elif self.start_budget and any(frame["starting"] for frame in frames):
            self.busy_at = now if passed > WORKING_SECONDS else self.busy_at
            return now - self.busy_at > self.start_budget
        idle = now - self.busy_at
        return idle > RESTLESS_SECONDS or min([idle, *(frame["still"] for frame in frames or [])]) >= QUIET_SECONDS
