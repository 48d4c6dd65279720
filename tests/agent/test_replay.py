"""Repeating a recorded path on a site that has changed a little, or a lot."""

import json
import random
import sqlite3
from contextlib import closing

import pytest
from support.scripted import click, do, done, fill, foresee, last_turn, option, score, subgoal, turn, write

from webuncertainty import UsageError, areplay
from webuncertainty.core.values.mentions import substitute


@pytest.fixture
def shop(site):
    """Each load shuffles the rows and fields, and renews the ids."""
    rng, site.items, site.reply = random.Random(3), ["kettle", "toaster", "mixer"], "Thank you for your {item}"

    def shuffled(parts):
        return "".join(rng.sample(parts, len(parts)))

    def rows(_):
        cells = "<tr><td>{0}<td><button id=b{1} onclick=\"location='/order?item={0}'\">Order</button>"
        return f"<table>{shuffled([cells.format(item, rng.random()) for item in site.items])}</table>"

    def form(seen):
        fields = [f"<p><label>{name} <input name={name} id=f{rng.random()}></label>" for name in ("Town", "Note")]
        item = f"<input type=hidden name=item value={seen.query['item']}>"
        return f"<form method=post action=/buy>{item}{shuffled([*fields, '<button>Buy</button>'])}</form>"

    site["/"], site["/order"], site["/buy"] = rows, form, lambda seen: site.reply.format(**seen.form)
    return site


@pytest.fixture
async def recorded(agent, llm, shop):
    llm.add(turn(option(click("mixer")), option(click("kettle"), confidence=0.8), subgoals=["Order"]), turn(score=1))
    llm.add(
        turn(option(fill("Town", "Oslo"), click("Buy")), score=8), foresee(), last_turn("No. 1", delivered=["write"])
    )
    assert (await agent.run("Order a kettle to Oslo", profile="fast")).status == "done"
    llm.calls.clear()
    shop.seen.clear()
    return agent.run_dir


async def replay(agent, values=None, **changes):
    result = await areplay(agent.run_dir, values, runs_dir=agent.folder / "runs", **{"writes": "auto"} | changes)
    assert not agent.llm.problems, agent.llm.problems[0]
    return result


@pytest.mark.slow
def test_new_values_with_no_model_no_key_and_no_wrong_turn(agent, llm, shop, recorded):
    flags = ["--set", "kettle=toaster", "--set", "Oslo=Bern", "--base-url", "https://models.invalid/v1", "--json"]
    ended = agent.cli("replay", recorded, "--writes", "auto", *flags)
    result = json.loads(ended.stdout)
    assert (ended.returncode, result["usage"]["calls"], result["answer"]) == (0, 0, "")
    assert [write.form for write in shop.writes] == [{"item": "toaster", "Town": "Bern", "Note": ""}]
    assert len(shop.requests("/order")) == 1


@pytest.mark.slow
async def test_a_replay_obeys_the_policy_on_writes(agent, llm, shop, recorded):
    waiting = await replay(agent, {"Oslo": "Bern"}, writes="ask")
    assert (waiting.status, waiting.pending["request"]["fields"]["Town"]) == ("interrupted", "Bern")
    llm.always(("Candidates", {"candidates": []}), done())
    assert (await replay(agent, writes="deny")).status == "failed"
    assert not shop.writes


@pytest.mark.slow
async def test_the_agent_takes_over_where_the_row_is_gone_and_nothing_is_guessed(agent, llm, shop, recorded):
    shop.items = ["toaster"]
    llm.add(turn(status="impossible", answer="No kettles", confidence=0.9, evidence=["toaster"]))
    result = await replay(agent)
    assert (result.status, result.reason, shop.requests("/order")) == ("impossible", "No kettles", [])


@pytest.mark.slow
async def test_a_write_with_another_outcome_is_not_reported_as_done(agent, llm, shop, recorded):
    shop.reply = "Sold out"
    llm.add(turn(score=7, status="impossible", answer="Sold out", confidence=0.9))
    assert ((await replay(agent)).status, len(shop.writes)) == ("impossible", 1)


@pytest.mark.slow
def test_a_replay_that_is_killed_after_its_write_does_not_send_it_again(agent, llm, shop, recorded):
    """The journal has the reply, and the checkpoint that knows of it was never saved."""
    again = agent.folder / "again"
    assert agent.cli("replay", recorded, "--writes", "auto", "--out", again).returncode == 0
    with closing(sqlite3.connect(again / "checkpoints.sqlite")) as database, database:
        (cut,) = database.execute("select max(checkpoint_id) from writes where channel = 'branch:to:commit'").fetchone()
        (cut,) = database.execute(
            "select min(checkpoint_id) from checkpoints where checkpoint_id > ?", [cut]
        ).fetchone()
        database.execute("delete from checkpoints where checkpoint_id > ?", [cut])
        database.execute("delete from writes where checkpoint_id >= ? or checkpoint_ns = ''", [cut])
    llm.add(done())
    assert (agent.cli("resume", again).returncode, len(shop.writes)) == (0, 1)
    assert "not sent again" in llm.calls[0].user


async def test_an_answer_is_read_again_from_each_page_that_held_a_part_of_it(agent, llm, site):
    site["/"], site["/next"] = "Price 5 <a href=/next>Next</a>", "Count 2"
    llm.add(subgoal("Go on", notes=["Price 5"]), do(click("Next")), score(9, done=True), done("10"))
    await agent.run("What is the total?")
    site["/"], site["/next"] = "Price 7 <a href=/next>Next</a>", "Count 3"
    llm.add(subgoal("", notes=["Price 7"])[0], done("21"))
    result = await replay(agent)
    assert (result.answer, result.usage.calls) == ("21", 2)
    assert all(text in llm.calls[-1].user for text in ("Price 7", "Count 3"))
    assert "Price 5" not in llm.calls[-1].user


@pytest.mark.slow
async def test_a_value_that_was_copied_from_a_page_is_not_typed_once_it_has_changed(agent, llm, site):
    form = "<form method=post action=/enter><input name=code aria-label=Code><button>Send</button></form>"
    site["/"] = "Today's code is 4711" + form
    llm.add(write(fill("Code", "4711"), click("Send")), done())
    await agent.run("Enter the code")
    assert (await replay(agent)).usage.calls == 0
    site["/"] = "Today's code is 1234" + form
    llm.add(write(fill("Code", "1234"), click("Send")), done())
    await replay(agent)
    assert [write.form["code"] for write in site.writes] == ["4711", "4711", "1234"]


@pytest.mark.slow
async def test_a_wrong_call_is_named(agent, llm, shop, recorded):
    with pytest.raises(UsageError, match="'Paris' is neither in"):
        await replay(agent, {"Paris": "Bern"})
    (recorded / "result.json").unlink()
    with pytest.raises(UsageError, match="did not end as done"):
        await replay(agent)


def test_values_are_swapped_at_once_and_as_whole_words():
    assert (
        substitute("1 of 17 from Oslo to bern", {"1": "2", "Oslo": "Bern", "Bern": "Oslo"})
        == "2 of 17 from Bern to Oslo"
    )
    assert substitute(r"a.b $5", {"a.b": r"\1", "$5": "$6"}) == r"\1 $6"
