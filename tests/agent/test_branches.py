"""The five branches of the search, in a real browser."""

import pytest
from support.scripted import click, do, done, dreamt, fill, go_on, option, propose, score, step, subgoal


def doors(*confidences, prefix=None):
    names = [f"{prefix}{number}" for number in "123"] if prefix else "abc"
    return propose(*(option(click(name), confidence=each) for name, each in zip(names, confidences, strict=False)))


def link(name):
    return f'click link "{name}"'


async def test_accept_searches_on_below_until_the_subgoal_is_done(agent, llm, maze):
    llm.add(
        subgoal("Reach a2", "Never run"), do(click("a")), score(7), do(click("a2")), score(10, done=True), done("a2")
    )
    result = await agent.run()
    assert (result.status, result.answer, result.url) == ("done", "a2", maze.url + "/a2")
    assert agent.branches() == [("accept", link("a"), 7), ("accept", link("a2"), 10)]
    trial = ["select", "expand", "conactu", "select", "simulate", "accept", "backprop"]
    assert agent.nodes() == ["analyze", "plan_explicit", *trial, *trial, "mcts", "analyze", "conclude"]
    assert agent.events("backprop")[-1]["path"] == [{"n": 2, "q": 8.5}, {"n": 1, "q": 10}]
    assert result.usage.calls == len(llm.calls) == 7
    assert not llm.unused


async def test_regenerate_expands_the_same_node_told_what_failed(agent, llm, maze):
    llm.add(subgoal("Reach b"), doors(0.9), score(2, reason="Room a is empty"))
    llm.add(propose(option(click("a")), option(click("b"), confidence=0.6)), score(9, done=True), done())
    result = await agent.run()
    assert agent.branches() == [("regenerate", link("a"), 0), ("accept", link("b"), 9)]
    again = llm.asked("Candidates")[1]
    assert "Title: Hall" in again.page
    assert f"{link('a')} → Room a is empty" in again.user
    assert result.url.endswith("/b")
    assert len(maze.requests("/a")) == 1


@pytest.mark.slow
async def test_regenerate_replaces_the_untried_candidates(agent, llm, maze):
    llm.add(subgoal("Reach c"), doors(1.0, 0.03), score(1), do(click("c"), confidence=0.4), score(1), done())
    await agent.run()
    assert [branch[:2] for branch in agent.branches()] == [("regenerate", link("a")), ("backtrack", link("c"))]
    assert not maze.requests("/b")


@pytest.mark.slow
async def test_retry_sibling_takes_the_best_untried_and_keeps_the_failed_page_open(agent, llm, maze):
    llm.add(subgoal("Reach a1"), doors(0.9, 0.8, 0.85), score(4), score(1), score(1))
    llm.add(do(click("a1")), score(9, done=True), done())
    result = await agent.run()
    assert agent.branches() == [
        ("retry_sibling", link("a"), 4),
        ("retry_sibling", link("c"), 1),
        ("retry_sibling", link("b"), 1),
        ("accept", link("a1"), 9),
    ]
    first = agent.events("conactu")[0]
    assert (first["eu"], first["au"]) == pytest.approx((0.15, 0.8491), abs=1e-4)
    assert result.url.endswith("/a1")


@pytest.mark.slow
async def test_backtrack_abandons_a_two_level_dead_end(agent, llm, maze):
    llm.add(subgoal("Find the key"), doors(0.9, 0.5), score(7))
    llm.add(doors(0.4, 0.05, 0.02, prefix="a"), score(1, notes=["Closet a1 holds a broom"]))
    llm.add(score(9, done=True), done())
    result = await agent.run()
    assert agent.branches() == [("accept", link("a"), 7), ("backtrack", link("a1"), -1), ("accept", link("b"), 9)]
    assert [seen.path for seen in maze.seen if seen.path in ("/a1", "/a2", "/b")] == ["/a1", "/b"]
    assert result.url.endswith("/b")
    assert "Closet a1 holds a broom" in llm.asked("Analysis")[-1].user


@pytest.mark.slow
async def test_penalize_closes_the_action_also_for_later_subgoals(agent, llm, maze):
    llm.add(subgoal("Look around"), doors(0.45, 0.4, 0.4), score(3), score(3), score(3))
    llm.add(subgoal("Look again"), propose(option(click("a")), option(step("goto", None, "/c1"), confidence=0.5)))
    llm.add(score(9, done=True), done())
    result = await agent.run()
    assert agent.branches()[:3] == [("penalize", link(name), -5) for name in "abc"]
    assert [branch[0] for branch in agent.branches()[3:]] == ["accept"]
    assert len(maze.requests("/a")) == 1
    told = llm.asked("Analysis")[1]
    assert "no way was found" in told.user
    assert link("b") in told.user
    assert "Title: Hall" in told.page
    assert result.url.endswith("/c1")


async def test_an_invented_element_costs_no_evaluator_call_but_counts_in_conactu(agent, llm, maze):
    llm.add(
        subgoal("Reach b"), propose(option(click(99)), option(click("b"), confidence=0.8)), score(9, done=True), done()
    )
    await agent.run()
    assert [(node, reward) for node, _, reward in agent.branches()] == [("retry_sibling", 0), ("accept", 9)]
    assert agent.events("conactu")[0]["eu"] == pytest.approx(0.15)
    assert len(llm.asked("Evaluation")) == 1


async def test_duplicates_merge_before_conactu(agent, llm, maze):
    llm.add(
        subgoal("Reach a"), propose(option(click("a")), option(click("a"), confidence=0.5)), score(9, done=True), done()
    )
    await agent.run()
    event = agent.events("conactu")[0]
    assert (event["eu"], event["au"]) == pytest.approx((0.1, 0))


async def test_subgoal_done_counts_only_with_an_accepted_score(agent, llm, maze):
    llm.add(subgoal("Reach b"), doors(0.9, 0.8), score(5, done=True), score(6, done=True), done())
    assert (await agent.run()).url.endswith("/b")


async def test_no_steps_reads_the_page_as_it_stands(agent, llm, maze):
    llm.add(subgoal("Read the title"), do(), score(9, done=True, notes=["The title is Hall"]), done("Hall"))
    await agent.run()
    assert [seen.path for seen in maze.seen if seen.path != "/favicon.ico"] == ["/"]
    assert "- The title is Hall" in llm.asked("Analysis")[1].user


async def test_with_no_way_found_the_run_stands_on_the_best_accepted_page(agent, llm, maze):
    llm.add(subgoal("Find the key"), do(click("b")), score(7), do(click("b1")), score(1), propose(), done())
    await agent.run()
    told = llm.asked("Analysis")[1]
    assert "Room b" in told.page
    assert "only partly done" in told.user


@pytest.mark.slow
async def test_a_half_filled_form_is_rebuilt_after_a_wrong_click(agent, llm, site):
    # Scripted fields and no-store keep the browser's history from restoring anything.
    site["/"] = """<a href=/help>Help</a><div id=box></div><script>addEventListener('unload', () => {});
        box.innerHTML = `<form method=post action=/save autocomplete=off><input name=who aria-label=Name>
        <select name=size aria-label=Size><option>S<option>L</select><input name=city aria-label=City>
        <button>Send</button></form>`</script>"""
    site["/help"] = "Nothing here"
    llm.add(subgoal("Give the name"), do(fill("Name", "Test One")), score(9, done=True))
    llm.add(subgoal("Finish"), do(step("select", "Size", "L")), score(7))
    llm.add(propose(option(click("Help")), option(fill("City", "Oslo"), click("Send"), confidence=0.8)))
    llm.add(score(1), dreamt(), score(9, done=True), done())
    result = await agent.run()
    assert [seen.form for seen in site.writes] == [{"who": "Test One", "size": "L", "city": "Oslo"}]
    assert "replay" in [event.get("went_back") for event in agent.events()]
    assert result.status == "done"


async def test_the_planner_switches_both_ways_and_is_explicit_at_delta(agent, llm, maze):
    llm.add(go_on(0.4), ("Plan", {"subgoals": ["Reach a", "Reach b"]}), do(click("a")), score(9, done=True))
    llm.add(go_on(0.41), ("Subgoal", {"subgoal": "Peek into a1"}), do(click("a1")), score(9, done=True))
    llm.add(go_on(0.1), ("Plan", {"subgoals": ["Go to c"]}), do(step("goto", None, "/c")), score(9, done=True), done())
    await agent.run()
    planned = [(event["mode"], event["subgoal"]) for event in agent.events("plan_explicit", "plan_implicit")]
    assert planned == [("explicit", "Reach a"), ("implicit", "Peek into a1"), ("explicit", "Go to c")]


async def test_where_going_back_is_impossible_the_page_at_hand_becomes_the_root(agent, llm, site):
    loads = iter(range(100))
    site["/"] = lambda _: (
        f"""<p>Ticket {"xyz"[next(loads) % 3] * next(loads)}</p>
        <button onclick="this.remove()">Burn</button><button>Keep</button>"""
    )
    llm.add(subgoal("Keep it"), propose(option(click("Burn")), option(click("Keep"), confidence=0.8)), score(1), done())
    await agent.run()
    told = llm.asked("Analysis")[1]
    assert "could not be restored" in told.user
    assert "Ticket x\n" in told.page
    assert "Burn" not in told.page


@pytest.mark.slow
async def test_a_subgoal_has_a_budget_of_simulations_and_expansions(agent, llm, maze):
    invented = iter(range(100, 1000))
    llm.add(subgoal("Wander"), done())
    llm.always(("Candidates", lambda call: do(click(next(invented)))[1](call)))
    await agent.run()
    assert len(llm.asked("Candidates")) == 10
    agent.run_dir = agent.folder / "second"
    llm.add(subgoal("Wander"), done())
    await agent.run(max_expansions=50)
    assert len(agent.events("simulate")) == 20
