"""What is run. It was fixed before the first scored run, after a pilot on seed 0."""

from typing import Any

from webuncertainty.evals.arms import ARMS as ALL_ARMS

# Short pages that the text alone can solve. No prompt was written or tuned on them.
KINDS = [
    "click-button-sequence", "click-collapsible", "click-dialog-2", "click-scroll-list",
    "click-widget", "navigate-tree", "read-table", "simple-arithmetic",
]  # fmt: skip
SEEDS = [201, 202, 203, 204, 205]  # They run in this order, and every seed that is finished is reported.
# The others are compared with the first.
ARMS = {name: ALL_ARMS[name] for name in ("full", "reactive", "plain")}
SETTINGS: dict[str, Any] = {
    "profile": "paper",
    "max_calls": 12,
    "writes": "auto",
    "questions": False,
    "screenshots": False,
    # No clock ends an episode, so a slow machine gets the same results.
    "timeout": 36_000,
    "model_timeout": 3_600,
}
LONGEST_REPLY = 400  # tokens
