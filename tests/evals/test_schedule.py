import asyncio
import random

import pytest

from webuncertainty.evals.folder import EvalFolder
from webuncertainty.evals.running.jobs import TaskJob
from webuncertainty.evals.tasks import Task
from webuncertainty.tools.workers.protocol import WorkerLost
from webuncertainty.tools.workers.schedule import run_jobs


def job(folder, id, hosts, writes=True):
    task = Task(id=str(id), site="s", text="t", url="https://a.test", hosts=hosts, may_write=writes)
    return TaskJob.of(task=task, arm="full", settings={"writes": "auto", "model": "m"}, folder=folder.path)


class Watcher:
    """Stands for every worker, and notes which jobs were in hand together."""

    def __init__(self, draw, dies=()):
        self.draw, self.dies, self.running, self.together, self.given = draw, list(dies), [], [], []

    async def ready(self):
        pass

    async def do(self, job):
        self.together += [(other, job) for other in self.running]
        self.given.append(job)
        self.running.append(job)
        for _ in range(self.draw.randrange(1, 20)):
            await asyncio.sleep(0)
        self.running.remove(job)
        if job.task.id in self.dies:
            self.dies.remove(job.task.id)
            raise WorkerLost("killed")
        return job.outcome(status="done", passed=True)


@pytest.mark.parametrize("seed", range(5))
async def test_a_task_that_writes_has_its_sites_to_itself(tmp_path, seed):
    draw = random.Random(seed)
    with EvalFolder(tmp_path) as folder:
        jobs = [job(folder, n, draw.sample("abcd", 2 if n % 10 == 0 else 1), draw.random() < 0.4) for n in range(40)]
        await run_jobs(jobs, [watcher := Watcher(draw, dies=["3", "9"])] * 4, folder, lambda _: None)
        assert len(folder.outcomes()) == 40
    sharing = [pair for pair in watcher.together if set(pair[0].task.hosts) & set(pair[1].task.hosts)]
    assert sharing
    assert not any(each.writes for pair in sharing for each in pair)
    assert any(first.writes and second.writes for first, second in watcher.together)
    for host in "abcd":
        order = [int(each.task.id) for each in watcher.given if each.writes and host in each.task.hosts]
        assert order == sorted(order)


async def test_a_task_that_keeps_killing_its_worker_is_marked(tmp_path):
    with EvalFolder(tmp_path) as folder:
        watcher = Watcher(random.Random(0), dies=["1"] * 9)
        await run_jobs([job(folder, n, ["a"]) for n in range(3)], [watcher], folder, lambda _: None)
        assert [outcome.status for outcome in folder.outcomes().values()] == ["done", "lost", "done"]
    assert [(each.task.id, each.begun) for each in watcher.given[1:3]] == [("1", False), ("1", True)]


async def test_a_worker_that_finds_no_machine_holds_up_nothing(tmp_path):
    class Homeless(Watcher):
        async def ready(self):
            if self.given:
                await asyncio.Event().wait()

    with EvalFolder(tmp_path) as folder:
        workers = [Homeless(random.Random(0), dies=["0"]), survivor := Watcher(random.Random(0))]
        await run_jobs([job(folder, n, ["a"]) for n in range(3)], workers, folder, lambda _: None)
    assert [(each.task.id, each.begun) for each in survivor.given] == [("0", True), ("1", False), ("2", False)]
