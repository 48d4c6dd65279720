"""The single decisions on which the sources of confidence are compared. It was fixed before the first scored call.

A pilot on `PILOT_SEEDS` measured the time and the share of right first choices, and chose the prompt and the tasks by
those alone. `decisions.txt` lists the decisions that these tasks and seeds give.
"""

from hashlib import sha256

# MiniWoB++ tasks that the text alone can solve, and in one way only.
KINDS = [
    "click-button", "click-button-sequence", "click-checkboxes", "click-collapsible", "click-dialog", "click-dialog-2",
    "click-link", "click-option", "click-tab", "enter-text", "enter-text-2", "enter-text-dynamic", "focus-text-2",
    "multi-orderings", "read-table", "simple-algebra", "simple-arithmetic",
]  # fmt: skip
SEEDS, PILOT_SEEDS = range(3001, 3010), range(2001, 2002)
# A route's move counts where it is the plain way on. A search, or a shop's category, is one way among several.
PRACTICE_SITES = ("roundup", "oscar", "gitea")
CATEGORIES = ("Electronics", "Outdoors", "Stationery")
LONGEST_PAGE = 2400  # characters. A longer one takes the model too long to read on two cores.

SAMPLES = 5  # the first at the default temperature, and the others at that of votes
LONGEST_REPLY = 250  # tokens
HANDED_OVER = (0.1, 0.2, 0.3, 0.4, 0.5, 0.6)  # shares of the turns


def half_of(task: str) -> str:
    """Returns the half that all decisions of a task belong to. A threshold is fitted on one and scored on the other."""
    return ("fitting", "held out")[sha256(task.encode()).digest()[0] % 2]
