"""The fast profile: one reply a step while all goes as expected, and a second opinion on a doubtful ending."""

import threading

import pytest
from support.scripted import click, do, done, dreamt, fill, foresee, last_turn, option, propose, score, subgoal, turn

from webuncertainty.tools.model.providers.openai import OpenAIEndpoint

BUY = option(fill("Item", "kettle"), click("Buy"))


def schemas(llm):
    return [call.schema for call in llm.calls]


async def test_one_call_an_action_through_the_same_nodes(agent, llm, maze):
    llm.add(turn(option(click("a")), subgoals=["Enter a", "Open a2"]))
    llm.add(turn(option(click("a2")), score=9, done=True, notes=["a has three closets"]), last_turn("a2"))
    result = await agent.run(profile="fast")
    assert (result.status, result.answer, result.url) == ("done", "a2", maze.url + "/a2")
    assert schemas(llm) == ["Turn"] * 3
    assert len({call.system for call in llm.calls}) == 1
    assert llm.calls[2].line("Current subgoal: ") == "Open a2"
    assert "a has three closets" in llm.calls[2].user
    search = ["select", "expand", "conactu", "select", "simulate", "accept", "backprop", "mcts"]
    assert agent.nodes() == [*["analyze", "plan_explicit", *search] * 2, "analyze", "conclude"]


@pytest.mark.slow
async def test_a_low_score_discards_what_the_reply_said_ahead(agent, llm, maze):
    llm.add(turn(option(click("a")), option(click("b"), confidence=0.8), subgoals=["Enter b"]))
    llm.add(last_turn("wrong room", score=2), last_turn("right room"))
    result = await agent.run(profile="fast")
    assert (result.answer, result.url) == ("right room", maze.url + "/b")
    assert [branch for branch, *_ in agent.branches()] == ["retry_sibling", "accept"]


@pytest.mark.slow
async def test_a_subgoal_with_no_way_costs_one_call_to_begin_another(agent, llm, maze):
    llm.add(turn(option(click("a")), subgoals=["Find d"]), turn(score=1), turn())
    llm.add(turn(option(click("b")), subgoals=["Enter b"]), last_turn())
    result = await agent.run(profile="fast")
    assert result.url == maze.url + "/b"
    assert schemas(llm) == ["Turn"] * 5


@pytest.mark.slow
async def test_rules_settle_a_dead_button_and_a_404(agent, llm, maze):
    maze["/"] = "<button>Dead</button><a href=/gone>Gone</a><a href=/b>b</a>"
    llm.add(turn(*(option(click(name)) for name in ("Dead", "Gone", "b")), subgoals=["Enter b"]), last_turn())
    result = await agent.run(profile="fast")
    assert result.url == maze.url + "/b"
    assert [reward for *_, reward in agent.branches()] == [0, 0, 9]
    assert schemas(llm) == ["Turn", "Turn"]


@pytest.mark.slow
async def test_a_write_is_still_held_and_imagined_first(agent, llm, order_form):
    wrong = option(fill("Item", "toaster"), click("Buy"))
    llm.add(turn(wrong, BUY, subgoals=["Buy a kettle"]), foresee(1), foresee(9), last_turn(evidence=["Buy"]))
    result = await agent.run(profile="fast")
    assert [write.form for write in order_form.writes] == [{"item": "kettle"}]
    assert schemas(llm) == ["Turn", "Foresight", "Foresight", "Turn", "Verification"]
    assert 'item="toaster"' in llm.calls[1].user
    assert (result.status, result.verified, result.confidence) == ("done", None, 0.7)


@pytest.mark.slow
async def test_a_close_call_on_a_write_is_settled_by_the_mean_of_more_dreams(agent, llm, order_form):
    llm.add(turn(option(fill("Item", "toaster"), click("Buy")), BUY, subgoals=["Buy a kettle"]))
    llm.add(foresee(6), foresee(1), foresee(5), foresee(8), foresee(8), last_turn())
    await agent.run(profile="fast")
    assert [write.form for write in order_form.writes] == [{"item": "kettle"}]
    assert [event["imagined"] for event in agent.events("dream")] == [3.5, 7]


@pytest.mark.slow
async def test_one_noisy_dream_does_not_rule_out_the_right_write_under_paper(agent, llm, order_form):
    llm.add(subgoal("Buy a kettle"), propose(BUY), dreamt(5), dreamt(9), dreamt(9), score(9, done=True), done())
    assert (await agent.run()).status == "done"
    assert [write.form for write in order_form.writes] == [{"item": "kettle"}]


async def test_an_unsure_ending_is_put_to_the_analyst(agent, llm, maze):
    llm.add(turn(option(click("a")), subgoals=["Enter a"]), last_turn("wrong room", 0.6))
    llm.add(subgoal("Open a2"), turn(option(click("a2"))), last_turn("a2", 0.8))
    result = await agent.run(profile="fast")
    assert (result.answer, result.url) == ("a2", maze.url + "/a2")
    assert schemas(llm) == ["Turn", "Turn", "Analysis", "Plan", "Turn", "Turn"]


async def test_a_sure_ending_that_quotes_no_page_is_put_to_the_analyst(agent, llm, maze):
    llm.add(last_turn("I entered a", 1, evidence=["Link a was clicked"]))
    llm.add(subgoal("Enter a"), turn(option(click("a"))), last_turn("a", evidence=["Room a", "Link a was clicked"]))
    result = await agent.run(profile="fast")
    assert (result.answer, result.url) == ("a", maze.url + "/a")
    assert schemas(llm) == ["Turn", "Analysis", "Plan", "Turn", "Turn"]


async def test_an_unsure_ending_stands_if_no_call_is_left(agent, llm, maze):
    llm.add(last_turn("Perhaps b", 0.6, score=None))
    result = await agent.run(profile="fast", max_calls=1)
    assert (result.status, result.answer) == ("done", "Perhaps b")


@pytest.mark.slow
async def test_a_subgoal_goes_on_after_a_write_that_did_not_finish_it(agent, llm, order_form):
    order_form["/buy"] = "<a href=/receipt>Receipt</a>"
    order_form["/receipt"] = "Receipt 7"
    llm.add(turn(BUY, subgoals=["Buy and open the receipt", "Leave"]), foresee())
    llm.add(turn(option(click("Receipt")), score=8), last_turn())
    await agent.run(profile="fast")
    assert llm.asked("Turn")[-1].line("Current subgoal: ") == "Buy and open the receipt"
    assert llm.asked("Turn")[-1].line("Plan after it: ") == "Leave"


async def test_high_uncertainty_in_a_merged_reply_switches_the_planner(agent, llm, maze):
    llm.add(turn(option(click("a")), subgoals=["Explore", "Never kept"], uncertainty=0.8))
    llm.add(turn(option(click("a1")), score=9, done=True, subgoals=["Open a1"]), last_turn())
    await agent.run(profile="fast")
    assert [event["mode"] for event in agent.events("plan_implicit", "plan_explicit")] == ["implicit", "explicit"]
    assert llm.calls[1].line("Plan after it: ") == "none"


async def test_roles_with_models_of_their_own_are_asked_apart(agent, llm, maze):
    llm.add(subgoal("Enter a"), do(click("a")), score(9, done=True), done())
    await agent.run(profile="fast", role_model={"evaluator": "judge"})
    assert [call.body["model"] for call in llm.calls] == ["scripted"] * 3 + ["judge", "scripted"]


async def test_the_reactive_baseline_neither_imagines_nor_goes_back(agent, llm, order_form):
    llm.add(turn(option(fill("Item", "toaster"), click("Buy")), BUY, subgoals=["Buy"]), last_turn(score=1))
    await agent.run(profile="fast", search="reactive")
    assert [write.form for write in order_form.writes] == [{"item": "toaster"}]
    assert schemas(llm) == ["Turn", "Turn", "Verification"]


async def test_plain_search_ignores_confidences(agent, llm, maze):
    llm.add(subgoal("Enter b"), propose(option(click("a"), confidence=0.1), option(click("b"), confidence=0.2)))
    llm.add(score(0), score(9, done=True), done())
    await agent.run(search="plain")
    assert [each["prior"] for each in agent.events("conactu")[0]["candidates"]] == [0.5, 0.5]
    assert [(action[-2], reward) for _, action, reward in agent.branches()] == [("a", 0), ("b", 9)]


async def test_the_first_page_loads_while_the_models_client_is_opened(agent, llm, site, monkeypatch):
    loaded, open_client = threading.Event(), OpenAIEndpoint.open

    def after_the_page(*arguments):
        assert loaded.wait(20)
        return open_client(*arguments)

    monkeypatch.setattr(OpenAIEndpoint, "open", after_the_page)
    site["/"] = lambda _: loaded.set() or "Hello"
    llm.add(last_turn(score=None))
    assert (await agent.run(profile="fast")).status == "done"
