"""The planning switch: from the model's u_plan to a mode. With the default settings it is u_plan ≤ δ alone."""

import re
from collections.abc import Sequence
from typing import Literal

from .config.options import Options

Mode = Literal["explicit", "implicit"]


def page_kind(url: str) -> str:
    """Returns the URL without its query and numbers, so that pages such as two orders are of one kind."""
    return re.sub(r"\d+", "0", url.partition("?")[0])[:200]


def familiarity(visited: Sequence[str], url: str) -> float:
    """Returns 0 for a kind of page that is new to this run, 1/2 at the second visit, 2/3 at the third."""
    visits = visited.count(page_kind(url))
    return visits / (visits + 1)


def task_uncertainty(
    stated: float, previous: float | None, familiar: float, failures: Sequence[bool], options: Options
) -> float:
    """Returns the smoothed, weighted mean of the model's figure, the page's novelty and the share of failures."""
    novelty_weight, failure_weight = options.novelty_weight, options.failure_weight if failures else 0
    blended = (1 - novelty_weight - failure_weight) * stated + novelty_weight * (1 - familiar)
    blended += failure_weight * sum(failures) / (len(failures) or 1)
    if previous is not None:
        blended = (1 - options.smoothing) * blended + options.smoothing * previous
    return round(blended, 9)


def choose_mode(u_plan: float, last: Mode | None, options: Options) -> Mode:
    """Returns the planner to use. Hysteresis shifts δ in favour of the last one, so only a clear change switches."""
    if options.planning != "adaptive":
        return options.planning
    lean = 0 if last is None else options.hysteresis if last == "explicit" else -options.hysteresis
    return "explicit" if u_plan <= round(options.delta + lean, 9) else "implicit"
