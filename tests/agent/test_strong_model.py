"""`--strong-model`: which turns go to it, and what the result and the report say of both models."""

import pytest
from support.merging import Merging
from support.scripted import click, do, fill, foresee, last_turn, move, moving, predict, quoting, score, subgoal
from support.verifiers import check, saying

from webuncertainty import UsageError
from webuncertainty.cli.progress import show
from webuncertainty.cli.report import write_report

PRICE = {"scripted": (1, 1), "wise": (100, 100)}
BUY = move(["type", "Item", "kettle"], ["click", "Buy"], write="yes")


@pytest.fixture
def strong():
    with Merging() as endpoint:
        yield endpoint
    assert not endpoint.problems


@pytest.fixture
def run(agent, strong):
    both = {"profile": "fast", "strong_model": f"wise@{strong.base_url}", "price": PRICE}
    return lambda **changes: agent.run(**both | changes)


def enter(room, confidence=0.9, **fields):
    return moving(move(["click", room], confidence=confidence), **fields)


def sure_ending():
    return last_turn(evidence=["URL: http"])


def schemas(endpoint):
    return [call.schema for call in endpoint.calls]


async def test_an_unsure_turn_goes_to_it_and_the_next_comes_back(run, agent, llm, strong, maze, capsys):
    llm.add(enter("a", 0.3), enter("b2", score=9), sure_ending())
    strong.add(enter("b", 0.4))
    result = await run(confidence_source="words")
    assert (result.url, maze.requests("/a"), len(llm.calls), len(strong.calls)) == (maze.url + "/b2", [], 3, 1)
    usage, [why] = result.usage, result.usage.handovers
    assert why == "the model is unsure (EU 0.70, over 0.5)"
    assert {name: each.calls for name, each in usage.models.items()} == {"scripted": 3, "wise": 1}
    wise = usage.models["wise"]
    assert wise.cost == pytest.approx((wise.input_tokens + wise.output_tokens) / 10_000)
    assert usage.cost == pytest.approx(wise.cost + usage.models["scripted"].cost)
    assert agent.events("expand")[0]["doubted"] == {"eu": pytest.approx(0.7), "overruled": True}
    show(result, as_json=False)
    printed, report = capsys.readouterr().out, write_report(agent.run_dir).read_text()
    assert f"Handed over 1 time: {why}" in printed and "  wise: 1 call" in printed
    assert why.capitalize().replace("eu", "EU") in report and 'id="models"' in report


@pytest.mark.slow
async def test_a_task_that_goes_well_never_reaches_it(run, llm, strong, maze):
    llm.add(enter("a"), sure_ending())
    result = await run()
    assert (result.status, result.usage.calls, strong.calls, result.usage.handovers) == ("done", 2, [], [])


@pytest.mark.slow
async def test_votes_that_split_hand_the_turn_over_although_each_sample_is_sure(run, llm, strong, maze):
    llm.add(enter("a", uncertainty=0.8), enter("a"), enter("b"), enter("a"), enter("b"), sure_ending())
    strong.add(enter("c"))
    assert (await run()).url == maze.url + "/c"
    assert len(strong.calls) == 1


@pytest.mark.slow
@pytest.mark.parametrize("first", ["a", "Dead", "No such link"])
async def test_the_turn_after_a_failed_step_goes_to_it_once(run, llm, strong, maze, first):
    maze.routes["/"] += "<button>Dead</button>"
    llm.add(enter(first), *[enter("c", score=2)] * (first == "a"), sure_ending())
    strong.add(enter("b", score=2 if first == "a" else None))
    result = await run()
    assert (result.url, result.usage.handovers) == (maze.url + "/b", ["a step has failed"])
    assert not maze.requests("/c") and not llm.unused


@pytest.mark.slow
async def test_the_turn_after_a_failed_check_goes_to_it(run, llm, strong, order_form):
    llm.add(moving(BUY), foresee(), last_turn(delivered=["write"]))
    llm.always(saying(check("fails")))
    strong.always(saying(check("fails")))
    strong.add(("Turn", {"end": {"status": "impossible", "answer": "The shop drops it", "confidence": 0.9}}))
    result = await run(confidence_source="words")
    assert (result.usage.handovers, len(order_form.writes)) == (["a check of the site has failed"] * 2, 1)
    assert schemas(strong) == ["Verification", "Turn"] and "NOT so" in strong.calls[1].user


@pytest.mark.slow
async def test_a_false_alarm_of_the_main_models_check_does_not_fail_the_run(run, llm, strong, order_form):
    llm.add(moving(BUY), foresee(), last_turn(delivered=["write"]))
    llm.always(saying(check("fails")))
    result = await run(confidence_source="words")
    assert (result.status, schemas(strong), len(order_form.writes)) == ("done", ["Verification"], 1)


@pytest.mark.slow
@pytest.mark.parametrize(
    "claim",
    [
        {},
        {"evidence": ["Room z"]},
        {"evidence": ["Hall"], "answer": "There are 77"},
        {"evidence": ["Hall"], "confidence": 0.3},
    ],
    ids=["no quote", "false quote", "figure", "unsure"],
)
async def test_an_ending_that_the_pages_do_not_bear_out_goes_to_it(run, agent, llm, strong, maze, claim):
    llm.add(last_turn(**claim), last_turn("Room b"))
    strong.add(enter("b"), last_turn("It is room b", confidence=0.5, score=None))
    result = await run()
    assert (result.status, result.answer, result.url) == ("done", "It is room b", maze.url + "/b")
    assert result.usage.handovers == ["the model's ending is in doubt"] * 2
    assert "may never have happened" in strong.calls[0].user
    report = write_report(agent.run_dir).read_text()
    assert (report.count("Ending in doubt"), "Attempt 2" in report) == (2, False)


@pytest.mark.slow
async def test_an_unsure_ending_stands_if_no_call_is_left(run, llm, maze):
    llm.add(last_turn("Perhaps", confidence=0.3))
    assert (await run(max_calls=1)).answer == "Perhaps"


@pytest.mark.slow
async def test_it_is_asked_before_the_run_gives_up_and_guards_its_own_write(run, llm, strong, order_form):
    llm.add(("Turn", {"end": {"status": "impossible", "answer": "No shop", "confidence": 1}}), sure_ending())
    strong.add(moving(BUY), foresee())
    result = await run()
    assert (result.status, [seen.form for seen in order_form.writes]) == ("done", [{"item": "kettle"}])
    assert schemas(strong) == ["Turn", "Foresight"]
    assert result.usage.handovers == ["the model has given up", "the write to be checked is its own"]


@pytest.mark.slow
async def test_under_the_papers_profile_it_stands_in_for_the_actor(run, llm, strong, maze):
    llm.add(subgoal("Enter"), do(click("a"), confidence=0.2), score(9, done=True), quoting())
    strong.add(do(click("b")))
    assert ((await run(profile="paper")).url, schemas(strong)) == (maze.url + "/b", ["Candidates"])


@pytest.mark.slow
async def test_it_answers_where_the_model_gives_no_usable_reply(run, agent, llm, strong, maze):
    llm.add(*[("Turn", "I will click.")] * 3, sure_ending())
    strong.add(enter("b"))
    result = await run()
    assert (result.url, result.usage.handovers) == (maze.url + "/b", ["the model gave no usable reply"])
    assert agent.events("analyze")[0]["handovers"] == result.usage.handovers


@pytest.mark.slow
@pytest.mark.parametrize("profile", ["fast", "paper"])
async def test_a_write_that_it_proposes_in_place_of_such_a_reply_is_its_own(run, llm, strong, order_form, profile):
    if profile == "fast":
        llm.add(*[("Turn", "I will buy.")] * 3, sure_ending())
        strong.add(moving(BUY), foresee())
    else:
        llm.add(subgoal("Buy"), *[("Candidates", "I will buy.")] * 3, predict(), score(9, done=True), quoting())
        strong.add(do(fill("Item", "kettle"), click("Buy")), score(9, done=True))
    result = await run(profile=profile)
    assert (result.status, [seen.form for seen in order_form.writes]) == ("done", [{"item": "kettle"}])
    assert result.usage.handovers[:2] == ["the model gave no usable reply", "the write to be checked is its own"]
    assert not llm.unused and not strong.unused


@pytest.mark.slow
async def test_max_cost_counts_it_and_needs_its_price(run, llm, strong, maze):
    with pytest.raises(UsageError, match="none is known for wise"):
        await run(max_cost=1, price={"scripted": (1, 1)})
    llm.add(enter("a", 0.3))
    strong.add(enter("b"))
    result = await run(max_cost=0.05)
    assert (result.status, result.usage.calls) == ("budget", 2)
    assert result.usage.models["scripted"].cost < 0.05 < result.usage.cost


@pytest.mark.slow
async def test_it_gets_its_own_key_and_never_that_of_another_url(run, agent, llm, strong, maze, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "main-key")
    llm.add(enter("a", 0.3), sure_ending())
    strong.add(enter("b"))
    await run()
    assert [each.seen[0].headers["Authorization"] for each in (llm, strong)] == ["Bearer main-key", "Bearer none"]
    monkeypatch.setenv("WEBUNCERTAINTY_STRONG_API_KEY", "strong-key")
    agent.run_dir = agent.folder / "second"
    llm.add(enter("a", 0.3), sure_ending())
    strong.add(enter("b"))
    await run()
    assert strong.seen[-1].headers["Authorization"] == "Bearer strong-key"


async def test_an_embedded_model_is_refused_as_the_strong_one(run, maze):
    with pytest.raises(UsageError, match="strong_model cannot be an embedded model"):
        await run(strong_model="local")
