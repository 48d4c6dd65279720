"""`replay --set`, judged by what the server got: what was meant, or nothing."""

import json

import pytest
from support.scripted import click, do, done, fill, impossible, score, step, subgoal, write

from webuncertainty import UsageError, areplay
from webuncertainty.cli.progress import Progress

FORM = """<meta charset=utf-8><form method=post action=/save>
<label>Title <input name=title></label> <label>Quantity <input name=quantity></label>
<label>Price <input name=price></label> <label>Date <input type=date name=date></label>
<label>Size <select name=size><option>10<option>20<option>500</select></label>
<button name=action value=draft>Draft</button> <button name=action value=publish>Publish</button></form>"""
BLANK = {"title": "", "quantity": "", "price": "", "date": "", "size": "10", "action": "draft"}
# The task, what was entered, the change, and what the server has to get in place of that.
ROWS = {
    "grouped": ("Set the price to 1,250", {"price": "1250"}, {"1,250": "900"}, {"price": "900"}),
    "month": ("Book 5 March 2027", {"date": "2027-03-05"}, {"March": "April"}, {"date": "2027-04-05"}),
    "digit": ("Quantity 2, price 2.50", {"quantity": "2", "price": "2.50"}, {"2": "3"}, {"quantity": "3"}),
    "option": ("Choose the size 20", {"size": "20"}, {"20": "50"}, None),
    "surname": ("Запиши: Иван Иванов", {"title": "Иван Иванов"}, {"Иван": "Пётр"}, {"title": "Пётр Иванов"}),
    "button": ('Save a page with the title "Draft"', {"title": "Draft"}, {"Draft": "Publish"}, {"title": "Publish"}),
}


async def record(agent, task, *script, profile="fast"):
    agent.llm.add(*script, done())
    assert (await agent.run(task, profile=profile)).status == "done"
    agent.llm.calls.clear()
    agent.llm.always(impossible("Not sure"))
    agent.site.seen.clear()


async def replay(agent, values, **changes):
    result = await areplay(agent.run_dir, values, runs_dir=agent.folder / "runs", **{"writes": "auto"} | changes)
    assert not agent.llm.problems, agent.llm.problems[0]
    return result


@pytest.mark.parametrize(("row", "profile"), list(zip(ROWS, ["fast", "paper"] * 3, strict=True)))
@pytest.mark.slow_except("grouped-fast")
async def test_the_server_gets_what_was_meant_or_nothing(agent, llm, site, row, profile):
    task, entered, changes, meant = ROWS[row]
    site["/"] = FORM
    steps = [step("select" if name == "size" else "type", name.title(), value) for name, value in entered.items()]
    await record(agent, task, write(*steps, click("Draft")), profile=profile)
    result = await replay(agent, changes)
    assert [each.form for each in site.writes] == ([BLANK | entered | meant] if meant else [])
    assert (result.status, len(llm.calls)) == (("done", 0) if meant else ("impossible", 1))
    assert meant or 'has no option "50"' in llm.calls[0].user


@pytest.mark.slow
async def test_a_part_of_a_word_is_no_value_and_the_changes_are_shown_before_any_step(agent, site, capsys):
    site["/"] = FORM
    await record(agent, "Иванов owes 1,250", write(fill("Title", "Иванов"), fill("Price", "1250.00"), click("Draft")))
    with pytest.raises(UsageError, match="'Иван' is neither in"):
        await replay(agent, {"Иван": "Пётр"})
    events = []
    await replay(agent, {"1250": "900"}, on_event=events.append)
    Progress()(events[0])
    assert capsys.readouterr().err.endswith('\nTask: Иванов owes 900\nAction 1, textbox "Price": 1250.00 → 900.00\n')
    assert [(each.form["title"], each.form["price"]) for each in site.writes] == [("Иванов", "900.00")]


@pytest.mark.parametrize(("profile", "flagged"), [("fast", True), ("paper", False)])
@pytest.mark.slow
async def test_a_request_that_lacks_the_new_value_is_dropped_whatever_a_dream_says(agent, llm, site, profile, flagged):
    site["/"] = FORM.replace("<form", "<form onsubmit='this.quantity.value = Math.min(this.quantity.value, 9)'")
    await record(agent, "Order 2", write(fill("Quantity", "2"), click("Draft"), irreversible=flagged), profile=profile)
    llm.always(("Prediction", {"changes": ["Fine"], "read_only": False}), score(10))
    assert (await replay(agent, {"2": "12"})).status == "impossible"
    assert site.writes == []
    assert 'the request has "9" as quantity, where "12" was meant' in llm.calls[0].user


@pytest.mark.parametrize("layout", ["button in a row", "title as a link"])
@pytest.mark.slow
async def test_a_record_is_named_by_its_id_alone(agent, llm, site, layout):
    titles = {"1300": "Duplicate of 1207", "1042": "Printer jam", "1207": "Lift is stuck", "12070": "Door"}
    close = "<form method=post action=/close><input type=hidden name=id value={0}><button>Close</button></form>"
    cells = f"<td>{{1}}<td>{close}" if layout == "button in a row" else "<td><a href=/issue/{0}>{1}</a>"
    site["/"] = "<table>" + "".join(f"<tr><td>#{{0}}{cells}".format(*each) for each in titles.items()) + "</table>"
    for number, title in titles.items():
        site[f"/issue/{number}"] = f"<h1>{title}</h1>{close.format(number)}"
    site["/close"] = lambda seen: f"Closed {seen.form['id']}: {titles[seen.form['id']]}"
    opening = [subgoal("Open it"), do(click("Printer jam")), score(9, done=True)] if layout == "title as a link" else []
    await record(agent, "Close issue 1042", *opening, write(click("Close" if opening else "Printer jam")))
    assert ((await replay(agent, {"1042": "1207"})).status, llm.calls) == ("done", [])
    site["/"] = site.routes["/"].replace("#1207<", "#1208<").replace("/1207>", "/1208>")
    assert (await replay(agent, {"1042": "1207"})).status == "impossible"
    assert [each.form for each in site.writes] == [{"id": "1207"}]


@pytest.mark.slow
async def test_a_replay_that_waits_with_a_script_of_the_first_format_is_resumed(agent, llm, site):
    site["/"] = FORM
    await record(agent, "Order 2", write(fill("Quantity", "2"), click("Draft")))
    agent.run_dir = agent.folder / "runs" / (await replay(agent, {"2": "3"}, writes="ask")).run_dir
    script = json.loads((agent.run_dir / "script.json").read_text())
    older = {name: script[name] for name in ("complete", "reads", "confidence", "delivered", "changed", "verdicts")}
    kept = ("subgoal", "action", "prediction", "read_first", "copied")
    older["moves"] = [{name: move[name] for name in kept} | {"footprint": move["outcome"]} for move in script["moves"]]
    (agent.run_dir / "script.json").write_text(json.dumps(older))
    spec = json.loads((agent.run_dir / "run.json").read_text())
    (agent.run_dir / "run.json").write_text(json.dumps(spec | {"format": 1}))
    assert ((await agent.resume(approve=True)).status, llm.calls) == ("done", [])
    assert [each.form["quantity"] for each in site.writes] == ["3"]
