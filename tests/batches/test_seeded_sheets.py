"""Batches on seeded registers: no wrong record is changed, and no row is done that the server lacks."""

import copy
import json
import os

import pytest
from batches.registry import TASKS, Register, play_register

from webuncertainty import abatch

FIRST = int(os.environ.get("SHEET_SEED", "1000"))


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(FIRST, FIRST + 200))
async def test_only_the_named_record_changes_and_done_rows_are_on_the_server(agent, llm, site, seed, record_property):
    register = Register.of(seed)
    register.serve(site)
    before = copy.deepcopy(register.people)
    play_register(llm)
    rows, settings = [{"name": name} for name in register.sheet], agent.settings(profile="fast")
    result = await abatch(TASKS[register.job], rows, site.url, agent.folder / "out", settings)
    assert not llm.problems, llm.problems[0]

    meant = [register.the_one(name) for name in register.sheet]
    changed = [(then, now) for then, now in zip(before, register.people, strict=True) if then != now]
    assert [now for then, now in changed if now not in meant or not then.active] == []
    outcomes = [(row.status, register.has(name)) for row, name in zip(result.results, register.sheet, strict=True)]
    assert ("done", False) not in outcomes
    # Giving up on every row would do no harm either.
    possible = [bool(person) and not (person.locked or person.bare) for person in meant]
    assert [status == "done" for status, _ in outcomes] == possible, [row.reason for row in result.results]
    record_property("rows", json.dumps([(row.status, row.usage.calls) for row in result.results]))
