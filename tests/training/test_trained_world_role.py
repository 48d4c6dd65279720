"""A served world model in a run: what it is asked, and that its word never clears a request as a read."""

import json

import pytest
from support.scripted import click, do, done, impossible, predict, score, subgoal

from webuncertainty import Settings
from webuncertainty.core.errors import ModelOutage
from webuncertainty.tools.model.trained import CARD, trained_page_tokens
from webuncertainty.training.examples import read_examples

LONG = "".join(f"<p>Paragraph number {n}</p>" for n in range(40))
FORM = "<form method=post action=/go><input name=item value=7 aria-label=Item><button>Go</button></form>"


def by_model(verdicts):
    return "Prediction", lambda call: predict(read_only=verdicts[call.body["model"]])[1]


async def test_a_run_asks_what_the_model_was_trained_on_and_asks_it_for_no_verdict(agent, llm, site, tmp_path):
    site["/"] = LONG + FORM
    llm.always(by_model({"tuned": True, "scripted": False}), ("prose", "It only reads. read_only: true"))
    llm.add(subgoal("Go"), do(click("Go")), score(0), impossible("No"))
    await agent.run(role_model={"world": "tuned"}, world_page_tokens=100, max_expansions=1)
    assert not site.writes and [call.body["model"] for call in llm.asked("Prediction")] == ["scripted"]

    page = f"<page>{llm.asked('Candidates')[0].page}</page>"
    line = {
        "url": site.url,
        "page": page,
        "action": 'click button "Go"',
        "changes": ["x"],
        "kind": "/",
        "source": "walk",
    }
    (tmp_path / "walk").mkdir()
    (tmp_path / "walk/transitions.jsonl").write_text(json.dumps(line) + "\n")
    [example], [call] = read_examples([tmp_path / "walk"], 100), llm.asked("prose")
    assert (call.body["model"], call.system, call.user) == ("tuned", example.system, example.user)
    assert "number 39" in call.page and "number 2\n" not in call.page


@pytest.mark.parametrize("evaluator_agrees", [False, True])
@pytest.mark.slow_except("True")
async def test_a_separate_world_model_cannot_clear_a_read_alone(agent, llm, site, evaluator_agrees):
    site["/"] = FORM
    llm.always(by_model({"tuned": True, "scripted": evaluator_agrees}))
    llm.add(subgoal("Go"), do(click("Go")), score(9 * evaluator_agrees, done=True), done())
    result = await agent.run(role_model={"world": "tuned"}, max_expansions=1)
    assert len(site.writes) == evaluator_agrees and not result.writes


@pytest.mark.slow
@pytest.mark.parametrize("page_tokens", [None, 100])
async def test_nor_can_it_clear_a_request_that_a_page_makes_by_itself(agent, llm, site, page_tokens):
    site["/"] = "<p>Hello</p><script>fetch('/go', {method: 'POST', body: 'item=7'})</script>"
    llm.always(by_model({"tuned": True, "scripted": False}), done())
    await agent.run(role_model={"world": "tuned"}, world_page_tokens=page_tokens)
    assert not site.writes and llm.asked("Prediction")[-1].body["model"] == "scripted"


@pytest.mark.parametrize("name", ["local:{}", "{}@http://localhost:8000/v1", "{}"])
def test_a_trained_model_is_known_by_the_card_in_its_folder(tmp_path, name):
    settings = Settings(role_model={"world": name.format(tmp_path)})
    assert trained_page_tokens(settings) is None
    (tmp_path / CARD).write_text('{"page_tokens": 300}')
    assert trained_page_tokens(settings) == 300
    (tmp_path / CARD).write_text('{"page_')
    with pytest.raises(ModelOutage, match="is damaged"):
        trained_page_tokens(settings)
