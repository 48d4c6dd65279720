"""Further attempts, claims held against the record, and confidence from token probabilities."""

import json
import math

import pytest
from aiohttp import web
from support.scripted import click, do, done, fill, option, propose, quoting, score, subgoal, write


def attempt(room, confidence):
    return [
        *subgoal(f"Search {room}"),
        do(click(room)),
        score(9, True, [f"Note {room}"]),
        quoting(f"Key {room}", confidence),
    ]


def first_prompts(llm):
    return [call.user for call in llm.asked("Analysis")[::2]]


@pytest.mark.slow
async def test_zero_carries_nothing_and_stops_at_the_threshold(agent, llm, maze):
    llm.add(attempt("a", 0.79), attempt("b", 0.8))
    result = await agent.run(attempts=5)
    assert (result.answer, result.attempts, result.confidence) == ("Key b", 2, 0.8)
    first, second = first_prompts(llm)
    assert first == second
    assert len(maze.requests("/")) == 2


@pytest.mark.slow
async def test_neg_names_every_earlier_answer_and_the_most_confident_wins(agent, llm, maze):
    llm.add(attempt("a", 0.3), attempt("b", 0.7), attempt("c", 0.5))
    result = await agent.run(attempts=3, retry="neg")
    assert (result.answer, result.attempts, result.url) == ("Key b", 3, maze.url + "/b")
    third = first_prompts(llm)[2]
    assert "differs from all of them:\n- Key a\n- Key b\n" in third
    assert "Note" not in third


@pytest.mark.slow
async def test_summary_passes_on_the_last_summary_alone(agent, llm, maze):
    llm.add(attempt("a", 0.3), attempt("b", 0.4), attempt("c", 0.5))
    llm.add(("Summary", {"summary": "First summary"}), ("Summary", {"summary": "Second summary"}))
    await agent.run(attempts=3, retry="summary")
    _, second, third = first_prompts(llm)
    assert "First summary" in second
    assert "Second summary" in third
    assert not any(text in third for text in ("First summary", "Key", "Note"))
    assert all(text in llm.asked("Summary")[1].user for text in ("First summary", "Key b", "Note b"))


@pytest.mark.slow
async def test_budgets_span_attempts_and_the_earlier_answer_stands(agent, llm, maze):
    llm.add(attempt("a", 0.3), attempt("b", 0.9))
    result = await agent.run(attempts=3, max_calls=7)
    assert (result.status, result.answer, result.usage.calls) == ("done", "Key a", 7)


@pytest.mark.slow
async def test_a_routine_sign_in_allows_another_attempt_and_a_purchase_does_not(agent, llm, order_form):
    order_form.routes["/"] += """<form method=post action=/login>
        <input type=password aria-label=Word name=w><button>Log in</button></form>"""
    llm.add(subgoal("Log in"), do(fill("Word", "opensesame"), click("Log in")), score(9, done=True), done("In", 0.1))
    llm.add(write(fill("Item", "kettle"), click("Buy")), done("Bought", 0.05))
    result = await agent.run(attempts=5, routine=["POST /login"])
    assert (result.answer, result.attempts) == ("Bought", 2)
    assert len(order_form.requests("/buy")) == 1


async def test_quotes_are_looked_up_on_every_page_that_was_seen(agent, llm, maze):
    llm.add(subgoal("Enter b"), propose(option(click("a")), option(click("b"))), score(1), score(9, done=True))
    llm.add(done(evidence=["room A", "Room b", "Room c"]))
    result = await agent.run()
    assert [(check.found, check.where) for check in result.checks] == [
        (True, maze.url + "/a"),
        (True, maze.url + "/b"),
        (False, ""),
    ]
    assert (result.raw_confidence, result.confidence) == (0.9, 0.63)
    assert 'no page that was seen holds "Room c"' in result.reason


async def test_a_claimed_write_or_download_must_be_in_the_record(agent, llm, maze):
    llm.add(quoting("It is ordered.", delivered=["write", "download"]))
    result = await agent.run()
    assert result.confidence == 0.2
    assert "claims a write, and the record has none; it claims a download" in result.reason


def yes_with(probability):
    top = [{"token": "Yes", "logprob": math.log(probability)}, {"token": " no", "logprob": math.log(1 - probability)}]
    logprobs = {"content": [top[0] | {"top_logprobs": top}]}
    choice = {"index": 0, "message": {"role": "assistant", "content": "Yes"}, "logprobs": logprobs}
    return web.json_response({"choices": [choice]})


async def test_token_probabilities_replace_each_stated_figure(agent, llm, maze):
    def probe(call):
        assert call.body["logprobs"] is True
        end = call.user.rpartition("</page>")[2]
        chances = {'next action: click link "a"': 0.1, "next action": 0.7, "right step": 0.95, "name all": 0.25}
        return yes_with(next((value for words, value in chances.items() if words in end), 0.6))

    llm.always(("prose", probe))
    llm.add(subgoal("Unused")[0], ("Subgoal", {"subgoal": "Enter b"}))
    llm.add(propose(option(click("a")), option(click("b"), confidence=0.2)), score(1, done=True), quoting(confidence=1))
    result = await agent.run(confidence_source="tokens")
    assert agent.events("analyze")[0]["u_plan"] == pytest.approx(0.75)
    assert [each["confidence"] for each in agent.events("conactu")[0]["candidates"]] == pytest.approx([0.7, 0.1])
    assert agent.branches() == [("accept", 'click link "b"', pytest.approx(9.5))]
    assert result.confidence == pytest.approx(0.6)
    assert agent.events("conclude")[0]["chances"] == [{"question": "answer", "words": 1, "tokens": pytest.approx(0.6)}]


@pytest.mark.parametrize("status", [200, 400])
@pytest.mark.slow_except("400")
async def test_without_logprobs_the_words_are_used_and_the_user_is_told_once(agent, llm, maze, status):
    llm.add(("prose", "Yes" if status == 200 else web.json_response({"error": "logprobs unsupported"}, status=400)))
    llm.add(attempt("a", 0.85))
    result = await agent.run(confidence_source="tokens")
    assert (result.status, result.confidence, len(llm.asked("prose"))) == ("done", 0.85, 1)
    assert ["stated confidence is used" in event["warning"] for event in agent.events() if "warning" in event] == [True]


@pytest.mark.slow
async def test_the_floor_skips_candidates_and_a_subtree_of_guesses_is_closed(agent, llm, maze):
    guesses = [option(click(f"a{number}"), confidence=0.15) for number in "123"]
    llm.add(subgoal("Find it"), propose(option(click("a")), option(click("c"), confidence=0.05)), score(7))
    llm.add(propose(*guesses), score(1), score(1), done())
    await agent.run(confidence_floor=0.1, ignorance_limit=2)
    assert [reward for *_, reward in agent.branches()] == [7, -1, -5]
    assert not maze.requests("/a3")
    assert not maze.requests("/c")


async def test_a_calibration_maps_the_confidence_and_sets_the_threshold(agent, llm, maze, monkeypatch):
    fitted = agent.folder / "calibration.json"
    fitted.write_text('{"format": 1, "slope": 0, "intercept": 0, "confidence_threshold": 0.5, "eu_threshold": 0.9}')
    monkeypatch.setenv("WEBUNCERTAINTY_CALIBRATION", str(fitted))
    llm.add(quoting(confidence=0.99))
    result = await agent.run(attempts=2, eu_threshold=0.1)
    assert (result.raw_confidence, result.confidence, result.attempts) == (0.99, 0.5, 1)
    assert json.loads((agent.run_dir / "run.json").read_text())["settings"]["eu_threshold"] == 0.1
