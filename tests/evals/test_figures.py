import csv
import json
import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from webuncertainty import Settings, UsageError
from webuncertainty.core.statistics import auroc_in_words, mcnemar, paired_interval, wilson
from webuncertainty.evals.arms import ARMS, design
from webuncertainty.evals.folder import EvalFolder, run_dir_of
from webuncertainty.evals.outcomes import TaskOutcome
from webuncertainty.evals.output import experiments
from webuncertainty.evals.output.files import write_outputs
from webuncertainty.evals.tasks import Task

TASKS = [Task(id=str(n), site="ab"[n % 2], text=f"Task {n}", url="https://a.test") for n in range(4)]
HOSTILE = '=HYPERLINK("x") <script>alert(1)</script>'


def test_intervals_match_published_examples():
    # Newcombe (1998), and Fagerland, Lydersen and Laake (2014).
    assert wilson(81, 263) == pytest.approx((0.2553, 0.3662), abs=1e-4)
    assert wilson(0, 20) == pytest.approx((0, 0.1611), abs=1e-4)
    assert paired_interval(1, 7, 21) == pytest.approx((-0.508, -0.013), abs=1e-3)
    assert mcnemar(1, 7) == pytest.approx(0.0703, abs=1e-4)


@settings(derandomize=True, max_examples=50)
@given(st.integers(0, 700), st.integers(0, 700))
def test_mcnemar_is_the_binomial_tail(gained, lost):
    tail = sum(math.comb(gained + lost, count) for count in range(min(gained, lost) + 1))
    assert mcnemar(gained, lost) == pytest.approx(min(1, 2 * tail / 2 ** (gained + lost)))


def test_copies_of_an_answer_within_a_group_do_not_narrow_the_aurocs_interval():
    pairs = [(0.9, True), (0.8, False), (0.7, True), (0.6, True), (0.5, False), (0.4, False)]
    alone = auroc_in_words([[pair] for pair in pairs])
    assert alone.startswith("0.78 (") and auroc_in_words([[pair] * 5 for pair in pairs]) == alone
    assert auroc_in_words([[pair] for pair in pairs * 5]) != alone
    assert auroc_in_words([[(0.9, True)]]).startswith("undefined")


def test_arms_differ_and_a_sweep_reuses_the_point_that_an_arm_has():
    made = design(Settings(max_calls=7), ["all", "plain+profile=paper"], ["delta", "tau=6,8"])
    assert len({arm.model_dump_json() for arm in made.arms.values()}) == len(made.arms) == len(ARMS) + 1 + 5 + 1
    assert made.sweeps["tau"] == {"6": "full", "8": "tau=8"}
    assert made.sweeps["delta"]["0.4"] == "full"
    both = made.arms["plain+profile=paper"]
    assert (both.search, both.profile, both.max_calls, both.questions) == ("plain", "paper", 7, False)


@pytest.fixture
def folder(tmp_path):
    with EvalFolder(tmp_path / "eval") as folder:
        folder.extend("mine", TASKS, design(Settings(), ["full", "reactive"], ["tau=6,8"]))
        table = {"full": [True, True, True, None], "reactive": [True, False, False, True], "tau=8": [False, True]}
        for arm, row in table.items():
            for task, passed in zip(TASKS, row, strict=False):
                folder.note_start((arm, task.id))
                known = {"task_id": task.id, "site": task.site, "arm": arm, "ended": 1e9}
                folder.record(TaskOutcome(**known, status="lost"))
                if passed is not None:
                    spent = {
                        "calls": len(arm),
                        "cost": 0.5,
                        "strays": (["click"] if not passed else []),
                        "answer": HOSTILE,
                    }
                    folder.record(TaskOutcome(**known, **spent, status="done", passed=passed))
        yield folder


def test_the_summary_and_its_files(folder):
    with (folder.path / "results.jsonl").open("a") as file:
        file.write('{"task_id": "cut sh')
    summary = write_outputs(folder)
    full, reactive = summary.arms["full"], summary.arms["reactive"]
    assert (summary.tasks, summary.passed, summary.unscored) == (10, 6, 1)
    assert (full.rate, full.calls, full.cost, full.strays, full.sites["b"].rate) == (0.75, 4, 0.5, 0, 0.5)
    assert (reactive.claimed, reactive.false_claims, reactive.strays) == (4, 2, 2)
    assert (reactive.paired.gained, reactive.paired.lost, reactive.paired.difference) == (1, 2, -0.25)
    assert {value: (rate.passed, rate.tasks) for value, rate in summary.sweeps["tau"].items()} == {
        "6": (2, 2),
        "8": (1, 2),
    }
    assert json.loads((folder.path / "summary.json").read_text())["passed"] == 6
    rows = list(csv.DictReader((folder.path / "results.csv").read_text().splitlines()))
    assert (len(rows), rows[0]["answer"]) == (10, f"'{HOSTILE}")
    assert "<script>" not in (folder.path / "index.html").read_text()
    assert "3/4" in (folder.path / "ablation.svg").read_text()
    assert "τ" in (folder.path / "sweeps.svg").read_text()


def test_a_folder_is_continued_only_with_the_same_arms_and_tasks(folder, tmp_path):
    folder.extend("mine", TASKS, design(Settings(base_url="http://127.0.0.1:1/v1"), ["full", "plain"]))
    with pytest.raises(UsageError, match="ran full with max_calls=200"):
        folder.extend("mine", TASKS, design(Settings(max_calls=5)))
    with pytest.raises(UsageError, match="Task 0 has changed"):
        folder.extend("mine", [TASKS[0].model_copy(update={"text": "Another"})], design(Settings()))
    with pytest.raises(UsageError, match="still going"), EvalFolder(folder.path):
        pass
    with pytest.raises(UsageError, match="holds other files"), EvalFolder(tmp_path):
        pass


@pytest.mark.parametrize(("stored", "cause"), [('{"format": 2}', "written by a newer version"), ("{", "is damaged")])
def test_a_plan_that_cannot_be_read_is_refused_and_left_alone(folder, stored, cause):
    (folder.path / "eval.json").write_text(stored)
    with pytest.raises(UsageError, match=cause):
        folder.extend("mine", TASKS, design(Settings()))
    assert (folder.path / "eval.json").read_text() == stored


def test_ids_give_distinct_folders_inside_the_evaluation():
    names = [run_dir_of(("full", id)) for id in ("a/b", "a_b", "A_b", "..", "../x", "é", "è", "x" * 300)]
    assert len({name.lower() for name in names}) == len(names)
    assert all(name.count("/") == 2 and "/." not in name and len(name) < 120 for name in names)


def test_each_arm_becomes_a_langsmith_experiment(folder, site, monkeypatch):
    from langsmith.utils import get_env_var

    monkeypatch.setenv("LANGSMITH_ENDPOINT", site.url)
    monkeypatch.setenv("LANGSMITH_API_KEY", "a-test-key")
    get_env_var.cache_clear()
    outcomes = [each.model_copy(update={"cost": 0.0024000000000000002}) for each in folder.tidy()]
    experiments.upload("mine", folder.plan(), outcomes)
    get_env_var.cache_clear()
    full, reactive, _ = (json.loads(seen.body) for seen in site.requests("/datasets/upload-experiment"))
    assert [row["row_id"] for row in full["results"]] == [row["row_id"] for row in reactive["results"]]
    assert [row["evaluation_scores"][0] for row in reactive["results"]] == [
        {"key": "passed", "score": score} for score in (1, 0, 0, 1)
    ]
    assert {"key": "cost", "score": 0.0024} in full["results"][0]["evaluation_scores"]
