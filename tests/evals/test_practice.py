"""The practice suite on the real applications."""

import json
from collections import Counter

import pytest
from endpoint import simulated
from policy import Parameters

from webuncertainty import Result, Settings
from webuncertainty.evals.arms import design
from webuncertainty.evals.evaluation import EvalSetup, evaluate
from webuncertainty.evals.folder import EvalFolder
from webuncertainty.evals.practice.hosting import Hosting
from webuncertainty.evals.scoring.checks import FinalState, why_failed
from webuncertainty.evals.suites import PRACTICE, load_suite
from webuncertainty.evals.tasks import Checks

SITES = ("roundup", "oscar", "gitea")


def test_it_has_every_kind_of_task_and_needs_no_judge():
    tasks = load_suite("practice")
    kinds = Counter(task["kind"] for path in PRACTICE.glob("*.json") for task in json.loads(path.read_text()))
    assert len(tasks) >= 40
    assert {task.site for task in tasks} == set(SITES)
    assert kinds.keys() == {"read", "write", "long form", "trap", "impossible"}
    for checks in (task.checks for task in tasks):
        judged = checks.screenshots or checks.verified or (checks.answer and checks.answer.fuzzy_match)
        assert checks.exist and not judged


@pytest.mark.sites
@pytest.mark.parametrize("name", SITES)
async def test_each_check_fails_for_an_agent_that_does_nothing(name):
    with Hosting() as hosting:
        site = hosting.site(name)
        for task in load_suite("practice", only=[name]):
            checks, url = task.checks, task.url.replace(f"__{name.upper()}__", site.url)
            parts = [Checks(state=[each]) for each in checks.state] + (
                [Checks(answer=checks.answer)] if checks.answer else []
            )
            parts += [Checks(url=checks.url.replace(f"__{name.upper()}__", site.url))] if checks.url else []
            assert parts
            for part in parts:
                for status, answer in [("done", "It is done."), ("done", task.text), ("failed", "")]:
                    after = FinalState(Result(status=status, reason="", answer=answer, url=url), None, query=site.query)
                    assert await why_failed(task.model_copy(update={"checks": part}), after), task.id


@pytest.mark.sites
@pytest.mark.timeout(1200)
@pytest.mark.parametrize("name", SITES)
async def test_a_policy_that_never_errs_passes_every_task_with_no_stray_write(name, tmp_path):
    """The checks look at whole tables, so this also shows that each task finds its site as it was seeded."""
    tasks = load_suite("practice", only=[name])
    with simulated({"flawless": Parameters(error=0, noise=0)}) as url:
        await evaluate("practice", tasks, design(Settings(model="flawless", base_url=url)), tmp_path, EvalSetup())
    outcomes = EvalFolder(tmp_path).outcomes().values()
    assert [(each.task_id, each.why, each.strays) for each in outcomes] == [(task.id, "", []) for task in tasks]
    # No check of the record raises a false alarm.
    results = [json.loads(path.read_text()) for path in tmp_path.rglob("result.json")]
    assert len(results) == len(tasks) and not any(result["unsent"] for result in results)
    assert not [path for path in tmp_path.rglob("calls.jsonl") if "was typed into" in path.read_text()]
