"""What `writes.py` runs. It was fixed before the first scored episode, after a pilot on seeds below 100.

The run ends by the clock, whatever its figures are. `writes_figures.py` is the analysis.
"""

import random
import re
from typing import Any

import tracker_tasks as tasks

KINDS = [tasks.keyword, tasks.phone, tasks.priority, tasks.two_fields, tasks.note, tasks.new_issue, tasks.title]
# They start in this order, and every episode that is finished is reported. Two starts were given up, which tried to do
# the work of `narrowed` by words in the task. From seed 301, the model said `done` before it had acted in all six
# episodes that had ended. From seed 401, it said so in none of its ten replies, and no episode had ended.
SEEDS = range(501, 601)
# Without this the model seldom gets to the button. It leads the task, so that it is cached.
ADVICE = (
    'Give all steps in one move, each with its element\'s number, as in [["type",41,"Hi"],["select",42,"low"],'
    '["click",43]]. Now do this:'
)
FIRST_TURN = re.compile(r"^Today: .*\n\nThere is no current subgoal", re.MULTILINE)
SETTINGS: dict[str, Any] = {
    "profile": "fast",
    "search": "reactive",
    "max_calls": 6,  # Two turns and a check, and three more in which a refuted run can send another write.
    "page_tokens": 480,
    "writes": "auto",
    "questions": False,
    "screenshots": False,
    # No clock ends an episode, so a slow machine gets the same results.
    "timeout": 36_000,
    "model_timeout": 3_600,
    "load_timeout": 120,
}
LONGEST_REPLY = 400  # tokens
BEFORE = "006e3e8"  # the last commit that has no `verify`


def task_of(seed: int) -> tasks.Task:
    task = KINDS[seed % len(KINDS)](random.Random(seed))
    return task._replace(text=f"{ADVICE} {task.text}")


def narrowed(request: dict[str, Any]) -> dict[str, Any]:
    """Returns the request with a narrower schema for a turn, which the server enforces. The prompt stays as it is.

    The first turn cannot end the task, or hardly any claim would follow a write. No turn has notes or subgoals, which
    are half of a reply and of no use on one page.
    """
    fields = request.get("response_format", {}).get("json_schema", {}).get("schema", {}).get("properties", {})
    if "end" in fields:
        fields |= {"notes": {"const": []}, "subgoals": {"const": []}}
        if FIRST_TURN.search(request["messages"][-1]["content"]):
            fields["end"] = {"type": "null"}
    return request
