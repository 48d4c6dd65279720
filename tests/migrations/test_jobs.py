"""What the releases stored for their other jobs: evaluations, calibrations, a walk and trained models."""

import json
import re
import tarfile
from pathlib import Path

import pytest
from migrations.make_jobs import STORED, TASK, TRAINING, evaluation, walk
from migrations.make_released import BUY, FOLDER, stock
from support.credulous import Credulous

from webuncertainty import Settings
from webuncertainty.cli import main
from webuncertainty.cli.report import write_report
from webuncertainty.tools.model.trained import trained_page_tokens


@pytest.fixture
def unpack(tmp_path, monkeypatch):
    def unpacked(name):
        with tarfile.open(FOLDER / f"{name}.tar.xz") as archive:
            archive.extractall(tmp_path, filter="data")
        for file in tmp_path.rglob("*.json"):
            file.write_text(re.sub(f"{STORED}_*", tmp_path.as_posix(), file.read_text("utf-8")), "utf-8")
        monkeypatch.chdir(tmp_path)

    return unpacked


def lines(path):
    return [json.loads(line) for line in Path(path).read_text("utf-8").splitlines()]


@pytest.mark.parametrize("release", ["first", "second"])
def test_a_calibration_and_an_evaluations_results_are_read(unpack, release, capsys):
    unpack(f"{release}-evaluation")
    assert Settings(calibration="calibration.json").calibration.calibrated(0.8) == pytest.approx(0.8**3, abs=0.08)
    [scored] = lines("eval/results.jsonl")
    assert "1 change sent." in write_report(Path("eval", scored["run_dir"])).read_text("utf-8")
    rows = [scored | {"task_id": str(n), "checked": True, "passed": n % 2 == 0} for n in range(60)]
    Path("eval/results.jsonl").write_text("".join(f"{json.dumps(row)}\n" for row in rows))
    assert main(["calibrate", "eval", "--out", "again.json"]) == 0, capsys.readouterr()


@pytest.mark.slow
@pytest.mark.parametrize("release", ["first", "second"])
def test_an_evaluation_goes_on_with_only_its_new_task(agent, site, unpack, release):
    unpack(f"{release}-evaluation")
    stock(site)
    Credulous(agent.llm, BUY)
    ended = agent.cli(*evaluation(agent, TASK, TASK | {"id": "again"}))
    assert ended.returncode == 0, ended.stderr
    assert [(each["task_id"], each["passed"]) for each in lines("eval/results.jsonl")] == [("kettle", 1), ("again", 1)]
    assert len(site.requests("/buy")) == 1


@pytest.mark.slow
def test_a_walk_goes_on(agent, unpack):
    unpack("second-training")
    earlier = lines("walk/transitions.jsonl")
    assert json.loads(agent.cli(*walk(agent, 33)).stdout)["steps"] == 33
    assert lines("walk/transitions.jsonl")[: len(earlier)] == earlier


@pytest.mark.slow_except("model")
@pytest.mark.parametrize("folder", ["model", "killed"])
def test_a_trained_model_is_known_and_a_killed_training_goes_on(unpack, folder, capsys):
    unpack("second-training")
    assert main(["train", "walk", *TRAINING, "--out", folder, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["steps"] == 2
    assert trained_page_tokens(Settings(role_model={"world": f"local:{folder}"})) == 100
