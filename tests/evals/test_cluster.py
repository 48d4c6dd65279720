import asyncio
import json
import threading
from importlib.util import find_spec

import psutil
import pytest
from clusters import family, kill_node, postgres, postgres_programs, ray_cluster
from support.site import Site

pytestmark = [
    pytest.mark.slow,
    pytest.mark.timeout(900),
    pytest.mark.skipif(
        not (find_spec("ray") and find_spec("psycopg") and postgres_programs()),
        reason="needs the ray and postgres extras, and PostgreSQL",
    ),
]


def test_two_nodes_finish_a_suite_although_one_dies_while_it_writes(evaluation, browser_path):
    import psycopg

    arrived, busy, agent = threading.Event(), evaluation.site, evaluation.agent

    async def hang(seen):
        if seen.form["item"] == "a1":
            arrived.set()
            await asyncio.sleep(600)
        return "Saved"

    with Site() as other, postgres() as database, ray_cluster(workers=2) as (address, nodes):
        busy["/orders"], other["/"] = hang, busy.routes["/"]
        places = {"a": busy.url, "b": other.url}
        tasks = [{"id": f"{s}{n}", "task": f"Order {s}{n}", "url": places[s]} for n in range(4) for s in places]
        flags = ["--ray", address, "--postgres", database, "--browser-path", browser_path]
        process = agent.spawn(*evaluation.arguments(tasks, *flags))
        try:
            while not arrived.wait(1):
                assert process.poll() is None, process.communicate()
            lock = str(evaluation.folder / "runs/full/a1/.lock")
            (victim,) = [node for node in nodes if any(holds(each, lock) for each in family(node))]
            kill_node(victim)
            out, err = process.communicate()
        finally:
            process.kill()
        with psycopg.connect(database) as connection:
            (threads,) = connection.execute("select count(distinct thread_id) from checkpoints").fetchone()

    assert (process.returncode, json.loads(out)["passed"]) == (0, 8), err
    assert evaluation.ordered == ["a0", "a1", "a2", "a3"]
    assert [seen.form["item"] for seen in other.writes] == ["b0", "b1", "b2", "b3"]
    assert threads == 8
    assert not list(evaluation.folder.rglob("checkpoints.sqlite"))
    agent.run_dir = evaluation.folder / "runs/full/a1"
    assert agent.nodes().count("plan_explicit") == 1
    assert [event["resumed"] for event in agent.events("commit")] == [True]


def holds(process, path):
    try:
        return any(file.path == path for file in process.open_files())
    except psutil.NoSuchProcess:
        return False
