"""A run's answer is held against what the site and the user have said."""

import pytest
from support.scripted import do, done, fill, score, step, subgoal

ROWS = "".join(f"<tr><td>Part {chr(65 + number)}<td>{7100 + number}" for number in range(26))
PAGE = f"<p>Alice Smith owes 1.250,00 €</p><input aria-label=Note><table><tr><th>Part<th>Stock{ROWS}</table>"


def unseen(result):
    return [(check.kind, check.claim) for check in result.checks if not check.found]


@pytest.mark.slow
async def test_a_true_quote_does_not_vouch_for_the_rest_of_the_answer(agent, llm, site):
    site["/"] = PAGE
    llm.add(subgoal("Note it"), do(fill("Note", "640")), score(9, done=True))
    llm.add(done("Alice Miller owes $1,250 of 640, says Bob Ray.", evidence=["Alice Smith owes"]))
    result = await agent.run("What does Bob Ray say?")
    assert unseen(result) == [("figure", "640"), ("name", "Alice Miller")]
    assert (result.status, result.raw_confidence, result.confidence) == ("done", 0.9, 0.45)
    assert '"640", "Alice Miller"' in result.reason


@pytest.mark.parametrize(("quotes", "confidence"), [([], 0.36), (["…"], 0.36), (["Bob"], 0.36), (["owes"], 0.9)])
@pytest.mark.slow_except("quotes0-0.36")
async def test_quoting_nothing_costs_as_much_as_an_invented_quote(agent, llm, site, quotes, confidence):
    site["/"] = PAGE
    llm.always(done("Alice Smith owes 1250.", evidence=quotes))
    assert (await agent.run()).confidence == confidence


@pytest.mark.slow
async def test_a_table_vouches_for_its_rows_and_a_made_up_one_does_not(agent, llm, site):
    site["/"] = PAGE
    llm.add(
        subgoal("Add up"),
        do(step("collect", None, "Part C")),
        score(9),
        do(step("query", None, "SELECT sum(stock) FROM t1")),
    )
    llm.add(score(9), do(step("query", None, "SELECT 555")), score(9, done=True))
    llm.add(done("They are 184,925, as t2 shows, or 555.", evidence=["owes"]))
    assert unseen(await agent.run()) == [("figure", "555")]
