"""`--confidence-source votes` in whole runs: when samples are drawn, and what the search makes of them."""

import pytest
from support.scripted import click, do, done, foresee, go_on, last_turn, move, moving, score

VOTES = {"profile": "fast", "confidence_source": "votes"}
BUY = move(["type", "Item", "kettle"], ["click", "Buy"], write="yes")


def enter(room, **fields):
    return moving(move(["click", room]), **fields)


async def test_the_move_of_most_samples_goes_first_and_the_others_are_its_siblings(agent, llm, maze):
    llm.add(enter("a", uncertainty=0.8), enter("b"), moving(move(["goto", "/b"])), enter(2), enter("c"), last_turn())
    result = await agent.run(**VOTES)
    assert (result.url, maze.requests("/a")) == (maze.url + "/b", [])
    [found] = agent.events("conactu")
    assert [each["confidence"] for each in found["candidates"]] == pytest.approx([0.54, 0.18, 0.18])
    assert found["eu"] == pytest.approx(0.7)
    assert all(call.body["messages"] == llm.calls[0].body["messages"] for call in llm.calls[:5])


async def test_a_clear_way_with_no_write_costs_no_more_calls(agent, llm, maze):
    llm.add(enter("a"), enter("a2", score=9), last_turn())
    assert (await agent.run(**VOTES)).usage.calls == 3


@pytest.mark.slow
async def test_a_write_is_voted_on_so_that_one_slip_is_not_sent(agent, llm, order_form):
    slip = move(["type", "Item", "toaster"], ["click", "Buy"], write="yes")
    llm.add(moving(slip), *[moving(BUY)] * 4, foresee(), last_turn())
    await agent.run(**VOTES)
    assert [seen.form for seen in order_form.writes] == [{"item": "kettle"}]


@pytest.mark.slow
async def test_a_write_that_a_dream_names_as_the_next_is_voted_on_too(agent, llm, order_form):
    def buy(item):
        return move(["goto", "/"], ["type", "Item", item], ["click", "Buy"], write="yes")

    llm.add(
        *[moving(BUY)] * 5, foresee(next=buy("toaster")), *[moving(buy("mug"), score=9)] * 5, foresee(), last_turn()
    )
    await agent.run(**VOTES)
    assert [seen.form for seen in order_form.writes] == [{"item": "kettle"}, {"item": "mug"}]


@pytest.mark.slow
async def test_after_a_failure_a_sample_that_took_it_for_a_success_has_no_vote(agent, llm, maze):
    llm.add(enter("a"), enter("b", score=2), *[enter("a1", score=9)] * 3, enter("b", score=1), last_turn())
    assert (await agent.run(**VOTES)).url == maze.url + "/b"
    assert [each["confidence"] for each in agent.events("conactu")[1]["candidates"]] == pytest.approx([0.36])


@pytest.mark.slow
async def test_the_papers_actor_is_sampled_too(agent, llm, maze):
    llm.add(go_on(0.9), ("Subgoal", {"subgoal": "Enter"}), do(click("a")), do(click("c")), do(click("c")))
    llm.add(score(9, done=True), done())
    assert (await agent.run(confidence_source="votes", samples=3)).url == maze.url + "/c"
