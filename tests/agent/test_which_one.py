"""A write that several records fit: the user is asked which, and with nobody to ask none is changed."""

import pytest
from mcp import Client
from mcp.types import ElicitResult
from support.scripted import click, do, done, dreamt, foresee, last_turn, move, moving, option, propose, score, subgoal

from webuncertainty.calibration.rows import ScoredRun, evidence_in
from webuncertainty.cli.mcp.server import build_server
from webuncertainty.cli.report import write_report
from webuncertainty.tools import terminal

ROWS = {1: "Kim Berg, Oslo", 2: "Kim Berg, Turku", 3: "Lou Marsh, Oslo"}
CHOICES = [f'button "Remove" in "{ROWS[number]}"' for number in (1, 2)]
BOTH_FIT = "Fit", {"means_one": True, "fitting": [1, 2]}
SAYS_SO = "Turn", {"end": {"status": "ask", "answer": "Which Kim Berg?", "choices": ["in Oslo", "in Turku"]}}


@pytest.fixture(autouse=True)
def contacts(site, agent):
    agent.profile = "fast"
    row = "<li><form method=post action=/remove/{}>{} <button>Remove</button></form>"
    site["/"] = "<ul>" + "".join(row.format(*each) for each in ROWS.items()) + "</ul>"


def remove(number, confidence=0.8, write="yes"):
    return move(["click", number], confidence=confidence, write=write)


def removed(site):
    return [int(seen.path[-1]) for seen in site.writes]


async def test_split_candidates_are_the_choices_and_only_the_chosen_record_changes(agent, llm, site):
    llm.add(moving(remove(1), remove(2)), foresee(), BOTH_FIT)
    waiting = await agent.run("Remove Kim Berg")
    assert (waiting.status, waiting.pending["choices"], site.writes) == ("interrupted", CHOICES, [])
    assert waiting.pending["action_requests"][0]["args"]["choices"] == CHOICES
    assert "--answer" in write_report(agent.run_dir).read_text()
    llm.add(moving(remove(1, 0.9), remove(2)), foresee(), last_turn())  # The model pays the answer no heed.
    result = await agent.resume(answer="2")
    assert (result.status, removed(site), result.unsent) == ("done", [2], [])
    assert f'2. {CHOICES[1]}" and answered: choice 2' in llm.calls[3].user


@pytest.mark.slow
@pytest.mark.parametrize("write", ["yes", "no"])
async def test_the_record_whose_write_was_held_can_be_chosen_at_a_terminal(
    agent, llm, site, monkeypatch, capsys, write
):
    async def read_line(_):
        return "1"

    monkeypatch.setattr(terminal, "read_line", read_line)
    llm.add(moving(remove(1, write=write), remove(2, write=write)), foresee(), BOTH_FIT)
    llm.add(moving(remove(1, write=write)), foresee(), last_turn())
    result = await agent.run(on_interrupt=terminal.ask, writes="auto")
    assert (result.status, removed(site)) == ("done", [1])
    assert f"  1. {CHOICES[0]}\n  2. {CHOICES[1]}" in capsys.readouterr().err


@pytest.mark.slow
async def test_votes_that_split_between_two_records_ask(agent, llm, site):
    llm.add(*(moving(remove(number, 0.9)) for number in (1, 2, 1, 2, 1)), foresee(), BOTH_FIT)
    assert ((await agent.run(confidence_source="votes")).pending["choices"], site.writes) == (CHOICES, [])


@pytest.mark.slow
async def test_moves_that_open_different_records_ask_before_the_write_on_the_next_page(agent, llm, site):
    site["/"] = "<a href=/c1>Kim Berg (Oslo)</a> <a href=/c2>Kim Berg (Turku)</a>"
    for number in (1, 2):
        site[f"/c{number}"] = f"<form method=post action=/remove/{number}><button>Remove</button></form>"
    llm.add(moving(*(move(["click", each], ["click", "Remove"], write="yes") for each in (1, 2))), foresee(), BOTH_FIT)
    assert (await agent.run()).pending["choices"] == ['link "Kim Berg (Oslo)"', 'link "Kim Berg (Turku)"']
    llm.add(moving(move(["click", 2], ["click", "Remove"], write="yes")), foresee(), last_turn())
    await agent.resume(answer='LINK "Kim Berg (Turku)"')
    assert removed(site) == [2]


@pytest.mark.slow
@pytest.mark.parametrize("script", [[moving(remove(1), remove(2)), foresee(), BOTH_FIT], [SAYS_SO]], ids=["AU", "said"])
async def test_with_nobody_to_ask_none_is_changed_and_no_other_attempt_picks_one(agent, llm, site, script):
    llm.add(script)
    result = await agent.run(questions=False, attempts=3)
    assert (result.status, result.attempts, site.writes) == ("failed", 1, [])
    assert all(words in result.reason for words in ("none was changed", "Oslo", "Turku"))


@pytest.mark.slow
@pytest.mark.parametrize("fit", [{"means_one": False, "fitting": [1, 2]}, {"means_one": True, "fitting": [1]}])
async def test_a_task_for_all_of_them_or_one_that_tells_them_apart_goes_on(agent, llm, site, fit):
    llm.add(moving(remove(1), remove(2)), foresee(), ("Fit", fit), last_turn())
    assert ((await agent.run()).status, removed(site)) == ("done", [1])
    run = ScoredRun(task_id="remove", confidence=0.9, passed=False, run_dir=str(agent.run_dir))
    assert evidence_in([run]).writes == [(pytest.approx(0.8), True)]


@pytest.mark.slow
async def test_a_model_that_cannot_say_which_fit_leaves_it_to_the_user(agent, llm, site):
    llm.add(moving(remove(1), remove(2)), foresee())
    llm.always(("Fit", "I would rather not say."))
    assert ((await agent.run()).pending["choices"], site.writes) == (CHOICES, [])


@pytest.mark.slow
async def test_a_rival_that_is_far_behind_costs_no_call(agent, llm, site):
    llm.add(moving(remove(1, 0.9), remove(2, 0.05)), foresee(), last_turn())
    assert ((await agent.run()).status, removed(site), llm.asked("Fit")) == ("done", [1], [])


@pytest.mark.slow
async def test_the_papers_profile_asks_too(agent, llm, site):
    rivals = (option(click(number), confidence=0.8, irreversible=True) for number in (1, 2))
    llm.add(subgoal("Remove"), propose(*rivals), dreamt(), dreamt(), BOTH_FIT)
    assert (await agent.run(profile="paper")).pending["choices"] == CHOICES
    llm.add(subgoal("Remove"), do(click(2), irreversible=True), dreamt(), score(9, done=True), done())
    assert ((await agent.resume(answer="the one in Turku")).status, removed(site)) == ("done", [2])


@pytest.mark.parametrize(
    "filled", [{"answer": "in Turku"}, {"answer": "in Oslo", "other": "the Finnish one"}], ids=["picked", "own"]
)
@pytest.mark.slow_except("picked")
async def test_an_mcp_form_offers_the_records_that_the_model_has_seen(agent, llm, site, filled):
    forms = []

    async def user(_, form):
        forms.append(form)
        return ElicitResult(action="accept", content=filled)

    llm.add(SAYS_SO, moving(remove(2)), foresee(), last_turn())
    async with Client(build_server(agent.settings()), elicitation_callback=user) as client:
        reply = await client.call_tool("browse", {"task": "Remove Kim Berg", "url": site.url})
    assert (reply.structured_content["status"], removed(site)) == ("done", [2])
    assert [form.requested_schema["properties"]["answer"]["enum"] for form in forms] == [["in Oslo", "in Turku"]]
    assert f"answered: {filled.get('other', 'choice 2')}" in llm.calls[1].user
