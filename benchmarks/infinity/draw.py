"""Draws the tasks by the seed, from each app in turn. Only their ids are stored or shown."""

import json
import random
from itertools import chain, zip_longest

from filelock import AsyncFileLock
from protocol import APPS, DIFFICULTY, SEED, TASKS

from webuncertainty import Settings
from webuncertainty.evals.suites import load_suite, of_difficulty
from webuncertainty.evals.trivial import without_trivial


async def drawn(apps, out):
    """Returns the tasks. The first call stores its draw, since what passes with no action can depend on the date."""
    tasks = {task.id: task for app in APPS for task in of_difficulty(load_suite(str(apps / app)), [DIFFICULTY])}
    out.mkdir(parents=True, exist_ok=True)
    async with AsyncFileLock(out / "draw.lock"):
        if not (stored := out / "draw.json").exists():
            eligible = await without_trivial(list(tasks.values()), Settings())
            stored.write_text(json.dumps(draw(tasks.values(), {task.id for task in eligible}), indent=2))
    return [tasks[id] for id in json.loads(stored.read_text())]


def draw(tasks, eligible):
    """Returns the first eligible ids of each app's shuffled tasks, so that one task's exclusion moves no other."""
    queues = []
    for app in APPS:
        ids = sorted(task.id for task in tasks if task.site == app)
        random.Random(f"{SEED} {app}").shuffle(ids)
        queues.append([id for id in ids if id in eligible])
    return list(filter(None, chain(*zip_longest(*queues))))[:TASKS]
