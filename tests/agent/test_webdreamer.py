"""`--simulate dream`: every candidate is imagined, and only the best is performed."""

import pytest
from support.scripted import click, done, option, predict, propose, score, subgoal


@pytest.fixture
def doors(site):
    site["/"] = " ".join(f"<a href=/{name}>{name}</a>" for name in "abc")
    for name in "abc":
        site[f"/{name}"] = f"Room {name}"
    return propose(*(option(click(name), confidence=each) for name, each in zip("abc", (0.9, 0.8, 0.7), strict=True)))


def visited(site):
    return [seen.path for seen in site.seen if seen.path not in ("/", "/favicon.ico")]


async def test_refined_candidates_are_imagined_over_samples_and_the_best_is_performed(agent, llm, site, doors):
    llm.always(predict())
    llm.add(subgoal("Find it"), doors, ("Refinement", {"keep": [1, 3]}))
    llm.add(score(7), score(5), score(10), score(6), score(9, done=True), done())
    await agent.run(simulate="dream", dream_samples=2)
    assert visited(site) == ["/c"]
    assert [rival["imagined"] for rival in agent.events("dream")[0]["rivals"]] == [3, 8]
    assert not any('"b"' in call.line("Action to predict: ") for call in llm.asked("Prediction"))


async def test_the_horizon_chains_predictions(agent, llm, site, doors):
    llm.add(subgoal("Find it"), doors, ("Refinement", {"keep": [2]}))
    llm.add(
        predict("A corridor"), ("NextStep", {"action": "walk on"}), predict("A stair"), ("NextStep", {"action": ""})
    )
    llm.add(score(10), score(9, done=True), done())
    await agent.run(simulate="dream", horizon=3)
    assert "Predicted: A corridor\nAction to predict: walk on" in llm.asked("Prediction")[1].user
    assert "Then: walk on\nPredicted: A stair" in llm.asked("Evaluation")[0].user
    assert visited(site) == ["/b"]


@pytest.mark.slow
async def test_the_next_best_is_performed_without_a_second_dream_if_the_best_fails(agent, llm, site, doors):
    llm.always(predict())
    llm.add(subgoal("Find it"), doors, ("Refinement", {"keep": []}), score(0), score(6), score(10))
    llm.add(score(2), score(9, done=True), done())
    await agent.run(simulate="dream")
    assert visited(site) == ["/c", "/b"]
    assert len(llm.asked("Prediction")) == 3


@pytest.mark.slow
async def test_a_prose_world_model_gets_a_screenshot_and_no_schema(agent, llm, site):
    site["/"] = "<form method=post action=/save><button>Save</button></form>"
    llm.add(subgoal("Save"), propose(option(click("Save"))), ("prose", "The form is sent."), score(6))
    llm.add(predict(), ("prose", "A record is stored."), score(10), score(9, done=True), done())
    await agent.run(simulate="dream", world_prose=True, role_model={"world": "dreamer"})
    for call in llm.asked("prose"):
        assert call.body["model"] == "dreamer"
        assert any(part["type"] == "image_url" for part in call.body["messages"][-1]["content"])
    assert "Predicted: A record is stored." in llm.asked("Evaluation")[1].user
    assert len(site.writes) == 1
