"""Decides when a page has settled."""

import time
from dataclasses import dataclass, field
from typing import TypedDict

QUIET_SECONDS = 0.03
RESTLESS_SECONDS = 0.6  # A page that only goes on changing or moving for this long is taken to do so for ever.
TIMER_SECONDS = 2.2
WORKING_SECONDS = 0.1  # A page that takes this long to answer was running a script.
STALLED_SECONDS = 0.3


class Activity(TypedDict):
    """What a frame says that it is doing."""

    loading: bool
    working: float | None  # for how many seconds it has not been idle, or None once it has been since `busy_at`
    timers: bool  # short ones that the action, or the page's load, has set, or a load event still to come
    starting: bool  # a new page with scripts, which shows nothing yet or says that it is loading
    still: float  # seconds since anything changed or moved
    departure_age: float | None  # seconds since the page asked for another page
    prints: list[tuple[str, str]]  # the title and HTML of what the page has printed, told once
    download_age: float | None  # seconds since the page asked for a download, told once


class StartingState(TypedDict):
    """What a page shows when the wait for it has reached its cap."""

    unbuilt: bool
    progress: bool  # a spinner, or a part that is marked as busy
    untouched: bool  # no action has been done on it, so its requests are those of its load


@dataclass
class SettleCheck:
    """The state of one wait for a page to settle."""

    busy_at: float
    timer_budget: float
    start_budget: float = 0  # how long a page that shows nothing may seem to do nothing
    _lagged_at: float = 0
    _asked_at: float = field(default_factory=time.monotonic)

    def silent_for(self, now: float) -> float:
        """Returns for how many seconds the page has not answered."""
        return now - self._asked_at

    def held_up_at(self, now: float) -> float:
        """Returns when the page last lagged, which is now if it is too busy even to answer."""
        return now if self.silent_for(now) > STALLED_SECONDS else self._lagged_at

    def reached(self, now: float, frames: list[Activity] | None) -> bool:
        """Returns whether the page has settled. `frames` is None while requests are open, or between two documents."""
        passed, self._asked_at = self.silent_for(now), now
        working = [frame["working"] for frame in frames or [] if frame["working"] is not None]
        lagging = max(working, default=0) > WORKING_SECONDS
        if lagging or passed > STALLED_SECONDS:
            self._lagged_at = now
        if frames is None or any(frame["loading"] for frame in frames):
            self.busy_at = now
        elif self.timer_budget > 0 and any(frame["timers"] for frame in frames):
            self.busy_at, self.timer_budget = now, self.timer_budget - (0 if lagging else min(passed, WORKING_SECONDS))
        elif self.start_budget and any(frame["starting"] for frame in frames):
            self.busy_at = now if lagging or passed > WORKING_SECONDS else self.busy_at
            return now - self.busy_at > self.start_budget
        if working:
            return False
        idle = now - self.busy_at
        return idle > RESTLESS_SECONDS or min([idle, *(frame["still"] for frame in frames or [])]) >= QUIET_SECONDS
