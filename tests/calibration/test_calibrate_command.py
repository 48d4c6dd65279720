"""`calibrate`, from results on disk to the file that a run loads."""

import json
import random
from collections import Counter
from pathlib import Path
from xml.etree import ElementTree

import pytest
from support.scripted import click, do, done, dreamt, foresee, last_turn, move, moving, option, propose, score, subgoal

from webuncertainty import UsageError
from webuncertainty.calibration.rows import ScoredRun, evidence_in, read_rows
from webuncertainty.cli import main
from webuncertainty.core.config.calibration import Calibration
from webuncertainty.evals.folder import EvalFolder
from webuncertainty.evals.output.summary import summarize


@pytest.fixture(autouse=True)
def in_own_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def overconfident(count=400, **fields):
    """A model that is right with the cube of the chance that it states."""
    chance = random.Random(3)
    stated = [chance.choice([0.5, 0.6, 0.7, 0.8, 0.9, 0.95]) for _ in range(count)]
    return [
        {"task_id": number, "confidence": each, "passed": chance.random() < each**3} | fields
        for number, each in enumerate(stated)
    ]


def save(rows, name="results.jsonl"):
    Path(name).parent.mkdir(exist_ok=True)
    Path(name).write_text("".join(json.dumps(row) + "\n" for row in rows))
    return name


@pytest.fixture
def calibrate(capsys):
    def stored(*arguments):
        assert main(["calibrate", *arguments, "--json"]) == 0
        return json.loads(capsys.readouterr().out)

    return stored


def test_it_mends_an_overconfident_model_on_runs_that_it_did_not_see(calibrate):
    found = calibrate(save(overconfident()))
    held = found["held_out"]
    assert (found["format"], found["fitted_on"]["runs"], held["runs"]) == (1, 280, 120)
    assert held["calibrated"]["ece"] < held["raw"]["ece"] / 2
    assert held["calibrated"]["auroc"] == held["raw"]["auroc"] > 0.7
    assert Calibration.load("calibration.json").calibrated(0.8) == pytest.approx(0.8**3, abs=0.08)
    plot = ElementTree.parse("calibration-reliability.svg")
    dots = [title.text for title in plot.iterfind(".//{*}g[@class='raw']/{*}circle/{*}title")]
    assert sum(int(dot.split()[0]) for dot in dots) == 120


@pytest.mark.parametrize(
    ("suite", "fields", "right"),
    [
        (None, {}, False),
        (None, {"status": "Impossible"}, False),
        (None, {"rightly_impossible": True}, True),
        ("miniwob", {}, False),
        ("webarena", {"writes": 1}, False),
        ("webarena", {"writes": 1, "rightly_impossible": True}, True),
        ("tasks.csv", {"writes": 0}, True),
    ],
)
def test_impossible_on_a_task_that_was_done_is_wrong(suite, fields, right):
    """With a suite, it is an evaluation's folder, and its summary agrees."""
    row = {"task_id": "1", "site": "a", "arm": "full", "status": "impossible", "passed": True, "confidence": 0.9}
    save([row | fields], "eval/results.jsonl")
    if suite:
        Path("eval/eval.json").write_text(json.dumps({"suite": suite, "arms": {"full": {}}, "tasks": {"1": ""}}))
    assert [each.passed for each in read_rows([Path("eval")], [], Counter())] == [right]
    if suite:
        with EvalFolder(Path("eval")) as folder:
            arm = summarize(folder.plan(), folder.tidy()).arms["full"]
        assert (arm.passed, arm.false_claims) == (right, not right)
        assert [each.passed for each in read_rows([Path("eval")], [], Counter())] == [right]


def test_no_task_is_both_fitted_and_tested_on(calibrate):
    rows = overconfident(20)
    before, moved = calibrate(save(rows)), []
    for index, row in enumerate(rows):
        after = calibrate(save([*rows[:index], row | {"passed": not row["passed"]}, *rows[index + 1 :]]))
        moved.append((after["intercept"] != before["intercept"], after["held_out"]["raw"] != before["held_out"]["raw"]))
    assert sorted(moved) == [(False, True)] * 6 + [(True, False)] * 14
    twice = calibrate(save(rows), save(rows, "again.jsonl"))
    assert twice["held_out"]["accuracy"] == before["held_out"]["accuracy"]


def test_it_says_when_no_threshold_exists(capsys):
    assert main(["calibrate", save(overconfident()), "--gain", "300"]) == 0
    assert "none gives a 300% relative gain" in capsys.readouterr().out
    assert Calibration.load("calibration.json").thresholds == {}


def test_only_the_last_scored_answer_to_a_task_counts_by_its_raw_confidence(calibrate):
    rows = overconfident(40, arm="a")
    clean = calibrate(save(rows))
    odd = [{"status": "budget"}, {"passed": None}, {"checked": False}, {"arm": "b"}]
    untidy = [row | {"passed": False} for row in rows]
    untidy += [row | {"raw_confidence": row["confidence"], "confidence": 0.1} for row in reversed(rows)]
    untidy += [rows[0] | {"task_id": f"odd{number}"} | fields for number, fields in enumerate(odd)]
    path = Path(save(untidy, "eval/results.jsonl"))
    path.write_text("\n" + path.read_text() + '{"task_id": "cu', encoding="utf-8-sig", newline="\r\n")
    found = calibrate("eval", "--arm", "a")
    assert found["left_out"] == {"cut short": 1, "gave no answer": 1, "not scored": 2}
    assert found["slope"] == pytest.approx(clean["slope"])
    assert found["held_out"]["raw"] == clean["held_out"]["raw"]


def test_spaces_letter_case_and_spelling_change_nothing_and_an_unknown_status_is_named(calibrate):
    rows = overconfident(40)
    clean = calibrate(save(rows))
    assert calibrate(save([row | {"status": " done "} for row in rows])) == clean
    untidy = [
        {"Task ID": f" {row['task_id']}", "rawConfidence": row["confidence"], "Passed": f" {row['passed']} "}
        | {"confidence": 0.1, "Status": "DONE.", "arm": " " * (number % 2)}
        for number, row in enumerate(rows)
    ]
    assert calibrate(save(untidy)) == clean
    odd = [rows[0] | {"task_id": "a", "status": "finished"}, rows[0] | {"task_id": "b", "Status ": " Failed"}]
    assert calibrate(save(rows + odd))["left_out"] == {"had the unknown status 'finished'": 1, "gave no answer": 1}


@pytest.mark.parametrize(
    ("rows", "flags", "cause"),
    [
        (overconfident(staus="failed"), [], "no key 'staus': did you mean 'status'?"),
        (overconfident(12), [], "there are 8 (4 held out)"),
        (overconfident(confidence=85), [], "line 1: confidence"),
        ([{"task_id": 1, "confidence": 0.5}], [], "line 1: passed"),
        (overconfident(format=2), [], "newer version"),
        (overconfident(arm="a") + overconfident(arm="b"), [], "--arm"),
        (overconfident(arm="a"), ["--arm", "c"], "no arm 'c'"),
        (overconfident(model="x") + overconfident(1, model="y"), [], "x, y"),
        ([], [], "holds no results"),
        (overconfident(), ["absent.jsonl"], "cannot be read"),
        (overconfident(), ["--holdout", "30"], "--holdout"),
        (overconfident(), ["--gain", "nan"], "--gain"),
        (overconfident(), ["--out", "mine.json"], "left as it is"),
    ],
)
def test_a_wrong_call_names_the_cause_and_writes_nothing(capsys, rows, flags, cause):
    Path("mine.json").write_text("{}")
    assert main(["calibrate", save(rows), *flags]) == 2
    assert cause in capsys.readouterr().err
    assert not Path("calibration.json").exists()
    assert Path("mine.json").read_text() == "{}"


@pytest.mark.parametrize(
    ("text", "cause"),
    [('{"format": 2}', "newer version"), ("{}\n{}", "one JSON object"), ('{"format": 1, "slope": -1}', "slope")],
)
def test_a_file_that_is_no_calibration_is_refused(text, cause):
    Path("file.json").write_text(text)
    with pytest.raises(UsageError, match=cause):
        Calibration.load("file.json")


async def test_the_eu_threshold_comes_from_each_expansions_first_try_in_real_runs(agent, llm, site, calibrate):
    site["/"] = "<a href=/a>a</a> <a href=/b>b</a>"
    site["/a"], site["/b"] = "A", "B <form method=post><button>Send</button></form>"
    llm.add(subgoal("Find it"), propose(option(click("a"), confidence=0.7), option(click("b"), confidence=0.7)))
    llm.add(score(1), score(7), do(click("Send")), dreamt(), do(), score(9, done=True), done())
    await agent.run(writes="deny")
    run = ScoredRun(task_id="find", confidence=0.9, passed=True, run_dir=str(agent.run_dir))
    tries = [(round(each.eu, 2), each.failed) for each in evidence_in([run]).tries]
    assert tries == [(0.3, True), (0.1, False)]
    found = calibrate(save(overconfident(20, run_dir="../run"), "eval/results.jsonl"))
    assert (found["expansions"], found["eu_threshold"], found["au_threshold"]) == (28, 0.2, None)


@pytest.mark.slow
async def test_the_hand_over_and_ask_thresholds_come_from_scored_runs(agent, llm, site, calibrate):
    row = "<li><form method=post action=/remove/{0}>Kim {0} <button>Remove</button></form>"
    site["/"] = row.format(1) + row.format(2)
    settings = {"profile": "fast", "strong_model": "wise", "confidence_source": "words", "handover_threshold": 0.3}

    def remove(number, confidence):
        return move(["click", number], confidence=confidence, write="yes")

    llm.add(moving(remove(1, 0.9)), foresee(), last_turn())
    right = (await agent.run(**settings)).run_dir
    agent.run_dir = agent.folder / "wrong"
    llm.add(moving(remove(2, 0.6)), moving(remove(1, 0.9), remove(2, 0.1)), foresee(), last_turn())
    wrong = (await agent.run(**settings)).run_dir
    rows = [
        {"task_id": at, "confidence": 0.9, "passed": at % 2 == 0, "run_dir": (right, wrong)[at % 2]} for at in range(20)
    ]
    found = calibrate(save(rows), "--holdout", "0")
    assert (found["turns"], found["handover_threshold"]) == (20, 0.25)
    assert (found["runs_with_writes"], found["ask_threshold"]) == (20, pytest.approx(0.117, abs=0.001))
    in_use = agent.settings(calibration="calibration.json")
    assert (in_use.handover_threshold, in_use.ask_threshold) == (0.25, found["ask_threshold"])
