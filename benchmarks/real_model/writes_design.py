"""What `writes.py` runs. It was fixed before the first scored episode, after a pilot on seeds below 100.

The run ends by the clock, whatever its figures are. `writes_figures.py` is the analysis.
"""

import random
from typing import Any

import tracker_tasks as tasks

KINDS = [tasks.keyword, tasks.phone, tasks.priority, tasks.two_fields, tasks.note, tasks.new_issue, tasks.title]
# They start in this order, and every episode that is finished is reported. A first start, from seed 301, was given up:
# `NOT_YET` then led the task, and the model said `done` before it had acted in all six episodes that had ended.
SEEDS = range(401, 501)
# Without these two the model never gets to the button, or does not act at all.
ALL_STEPS = (
    'Give all steps in one move, each with its element\'s number, as in [["type",41,"Hi"],["select",42,"low"],'
    '["click",43]]. Now do this:'
)
NOT_YET = 'Nothing has been done yet. The task goes on ("end": null) until a write has been sent.'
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
    return task._replace(text=f"{ALL_STEPS} {task.text} {NOT_YET}")
