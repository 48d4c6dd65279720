"""`train`, for a few steps on a tiny model."""

import json
import signal

import pytest
from support.scripted import click, do, done, score, subgoal

from webuncertainty.cli import main
from webuncertainty.cli import train as command
from webuncertainty.core.text import as_data
from webuncertainty.tools.installation import install_command
from webuncertainty.training.examples import read_examples
from webuncertainty.training.folder import UNSEEN_KINDS, ModelFolder
from webuncertainty.training.recipe import Report


@pytest.fixture
def train(walk, base, tmp_path, capsys):
    def train(*flags, out="model"):
        small = ["--page-tokens", "100", "--batch-size", "2", "--held-out", "3", "--learning-rate", "0.02"]
        code = main(["train", str(walk), "--out", str(tmp_path / out), "--base", str(base), *small, "--json", *flags])
        printed = capsys.readouterr()
        return code, Report.model_validate_json(printed.out) if code == 0 else printed.err

    return train


def weights(folder):
    return (folder / "model.safetensors").read_bytes()


@pytest.mark.slow
async def test_a_few_steps_lower_the_loss_and_the_model_answers_the_world_role(train, tmp_path, agent, llm, order_form):
    code, report = train("--steps", "6", "--checks", "2")
    assert code == 0 and [check.step for check in report.checks] == [3, 6]
    assert report.after[UNSEEN_KINDS].mean < report.before[UNSEEN_KINDS].mean - 0.2
    assert all(check.accuracy.count == 3 for check in report.checks)
    assert not (tmp_path / "model/unfinished").exists()
    assert json.loads((tmp_path / "model/config.json").read_text())["use_cache"]

    llm.add(
        subgoal("Buy"), do(click("Buy")), ("Prediction", {"changes": ["An order"]}), score(9), score(9, True), done()
    )
    result = await agent.run(role_model={"world": f"local:{tmp_path / 'model'}"})
    [call] = [call for call in agent.lines("calls.jsonl") if call["role"] == "world"]
    assert call["model"] == str(tmp_path / "model") and call["output_tokens"] > 0
    assert llm.asked("Evaluation")[0].line("Predicted: ") == as_data(call["reply"]) != ""
    assert result.status == "done" and len(order_form.writes) == 1


@pytest.mark.slow
def test_the_folder_holds_the_best_checkpoint_and_not_the_last(train, tmp_path, walk, monkeypatch):
    from webuncertainty.evals.world.metrics import Accuracy
    from webuncertainty.tools.model.local import LocalChat
    from webuncertainty.training import measuring

    rates = iter([0.2, 0.9, 0.5])
    monkeypatch.setattr(measuring, "state_accuracy", lambda *_: Accuracy(rate=next(rates), low=0, high=1, count=3))
    _, report = train("--steps", "6", "--checks", "3", "--held-out", "6")
    assert report.best.step == 4 and report.checks[2].loss.mean < report.best.loss.mean - 0.01
    validation = [each for each in read_examples([walk], 100) if each.kind in report.kinds["validation"]]
    saved = measuring.loss(LocalChat(model=str(tmp_path / "model")).load(), validation)
    assert saved.mean == pytest.approx(report.best.loss.mean, abs=4e-3)  # In bfloat16, merging rounds the weights.


@pytest.mark.slow
@pytest.mark.parametrize("how", [signal.SIGINT, signal.SIGTERM, "a crash in a check"])
def test_an_interrupted_run_goes_on_to_the_same_weights(train, tmp_path, walk, monkeypatch, how):
    from webuncertainty.training import fitting, measuring

    flags = "--steps", "6", "--checks", "1"
    train(*flags, out="whole")
    begin = fitting.Training.on_step_begin

    def interrupted(self, args, state, control, **_):
        begin(self, args, state, control)
        if state.global_step == 2:
            signal.raise_signal(how)

    def crash(*_):
        raise OSError("No space left on device")

    with monkeypatch.context() as patch:
        if isinstance(how, str):
            patch.setattr(measuring, "check", crash)
        else:
            patch.setattr(fitting.Training, "on_step_begin", interrupted)
        assert train(*flags)[0] == 1
    assert json.loads((tmp_path / "model/unfinished/report.json").read_text())["steps"] == (3 if how in (2, 15) else 6)
    (walk / "transitions.jsonl").write_text("")  # It goes on with the data that it began with.
    code, error = train(*flags, "--rank", "4")
    assert code == 2 and "--rank 16" in error
    assert train(*flags)[0] == 0
    assert weights(tmp_path / "model") == weights(tmp_path / "whole")


@pytest.mark.slow
def test_a_limit_in_minutes_ends_it_and_a_finished_model_is_left_alone(train, tmp_path):
    _, report = train("--minutes", "0.000001")
    assert (report.steps, len(report.checks)) == (1, 1)
    trained = weights(tmp_path / "model")
    assert train("--steps", "5") == (0, report) and weights(tmp_path / "model") == trained


@pytest.mark.slow
def test_a_batch_writes_what_single_prompts_write(base):
    from threading import Event

    from webuncertainty.tools.model.local import LocalChat

    engine = LocalChat(model=str(base)).load()
    prompts = [engine.format([("user", text)]) for text in ("Hi", "A much longer question about a page <|im_end|>")]
    assert engine.write_many(prompts, 6) == [engine.write(prompt, None, 6, 0, Event()).text for prompt in prompts]


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--steps", "0"], "--steps: Input should be greater than or equal to 1"),
        (["--minutes", "nan"], "--minutes: Input should be a finite number"),
        (["--states", "nowhere.jsonl"], "nowhere.jsonl cannot be read"),
        (["--test", "WALK"], "cannot be both learnt from and given with --test"),
        (["--out", "WALK"], "holds other files"),
    ],
)
def test_a_wrong_call_names_its_cause(walk, tmp_path, capsys, flags, message):
    flags = [flag.replace("WALK", str(walk)) for flag in flags]
    assert main(["train", str(walk), "--out", str(tmp_path / "model"), *flags]) == 2
    assert message in capsys.readouterr().err
    assert [each.name for each in walk.iterdir()] == ["transitions.jsonl"]


def test_two_runs_cannot_share_a_folder(walk, tmp_path, capsys):
    with ModelFolder(tmp_path / "model"):
        assert main(["train", str(walk), "--out", str(tmp_path / "model")]) == 2
    assert "is in use" in capsys.readouterr().err


def test_a_missing_extra_names_the_install_command(walk, tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(command, "find_spec", lambda name: name != "trl")
    assert main(["train", str(walk), "--out", str(tmp_path / "model")]) == 2
    assert f"needs trl: run {install_command('train')}" in capsys.readouterr().err
