"""A row is replayed only while all is as it was for the first row. Each case is judged by what the server holds."""

import time

import pytest
from aiohttp import web
from batches.registry import TASKS, WORDS, Register, play_register
from support.rows import conditions, play
from support.scripted import click, fill, impossible
from support.site import html, redirect

from webuncertainty import abatch, areplay


async def batch(agent, task, rows):
    rows = [row if isinstance(row, dict) else {"name": row} for row in rows]
    result = await abatch(task, rows, agent.site.url, agent.folder / "out", agent.settings(profile="fast"))
    assert not agent.llm.problems, agent.llm.problems[0]
    return result


def endings(result):
    """Each row's status, and whether the model had a part in it."""
    return [(row.status, row.usage.calls > 0) for row in result.results]


async def on_register(agent, register, names):
    register.serve(agent.site)
    play_register(agent.llm)
    return await batch(agent, TASKS[register.job], names)


LOOK_ALIKES = {
    "longer code": ("table", "AB-12", "AB-120"),
    "longer name": ("list", "Ann", "Ann Lee"),
    "prefix": ("cards", "Печать", "Re: Печать"),
    "unspaced": ("table", "田中", "田中太郎"),
    "leading zero": ("list", "7", "007"),
}


@pytest.mark.parametrize("case", LOOK_ALIKES)
@pytest.mark.slow
async def test_the_only_hit_is_not_taken_for_the_record_unless_it_equals_the_cell(agent, case):
    layout, wanted, hit = LOOK_ALIKES[case]
    register = Register(layout=layout)
    for name in ("KX-55", hit, "Q-31", "Q-310"):
        register.add(name)
    result = await on_register(agent, register, ["KX-55", wanted, "Q-31"])
    assert [each.name for each in register.people if each.removed] == ["KX-55", "Q-31"]
    assert endings(result) == [("done", True), ("impossible", True), ("done", False)]


@pytest.mark.parametrize(("job", "layout"), [("checkbox", "table"), ("toggle", "cards"), ("toggle", "list")])
@pytest.mark.slow
async def test_a_record_that_is_in_the_wanted_state_already_is_left_alone(agent, job, layout):
    register = Register(job=job, layout=layout, search=False, by_script=True)
    for name, active in (("Ann", True), ("Bo", False), ("Cy", True)):
        register.add(name, active=active)
    result = await on_register(agent, register, ["Ann", "Bo", "Cy"])
    assert [each.active for each in register.people] == [False] * 3 and len(agent.site.writes) == 2
    assert endings(result) == [("done", True), ("done", True), ("done", False)]


@pytest.mark.slow
async def test_a_first_row_with_nothing_to_do_is_no_model_for_the_others(agent):
    register = Register(job="checkbox")
    for name, active in (("Ann", False), ("Bo", True), ("Cy", True)):
        register.add(name, active=active)
    register.serve(agent.site)
    play_register(agent.llm)
    analysis = agent.llm._standing["Analysis"]
    agent.llm.always(("Analysis", lambda call: analysis(call) | {"delivered": ["page"]}))
    result = await batch(agent, TASKS["checkbox"], ["Ann", "Bo", "Cy"])
    assert ([each.active for each in register.people], result.done) == ([False] * 3, 3)


@pytest.mark.slow
@pytest.mark.parametrize("confirms", [True, False], ids=["confirms", "mute"])
@pytest.mark.parametrize("by_script", [True, False], ids=["script", "redirect"])
@pytest.mark.parametrize("language", WORDS)
async def test_no_model_can_call_a_refused_row_done(agent, language, by_script, confirms):
    register = Register(language, "toggle", search=False, by_script=by_script, confirms=confirms)
    for name in ("Ann", "Bo", "Cy"):
        register.add(name, locked=name == "Bo")
    result = await on_register(agent, register, ["Ann", "Bo", "Cy"])
    assert [row.status for row in result.results] == ["done", "unknown", "done"]
    assert WORDS[language][1] in result.results[1].reason


APP = """<meta charset=utf-8><input aria-label=Name id=who><button onclick="save()">Save</button>
<ul id=list></ul><p id=said></p>
<script>async function save() {{
  const name = who.value, body = new URLSearchParams({{name}});
  const reply = await (await fetch('/save', {{method: 'POST', body}})).text();
  {shows}
}}</script>"""
REFUSAL = "Der Name ist bereits vergeben"
SHOW = "said.textContent = reply.includes('Der Name') ? '" + REFUSAL + "' : {}"
LISTED = "list.append(Object.assign(document.createElement('li'), {textContent: name}));"
# The reply to a write that is refused, its type, and what the page does with any reply.
REPLIES = {
    "code": (f'{{"code":500,"msg":"{REFUSAL}"}}', "application/json", SHOW.format("''")),
    "livewire": (f'{{"components":[{{"effects":{{"html":"{REFUSAL}"}}}}]}}', "application/json", SHOW.format("'OK'")),
    "turbo": (f"<turbo-stream>{REFUSAL}</turbo-stream>", "text/vnd.turbo-stream.html", SHOW.format("''")),
    "next, optimistic": (f'0:["$@1"]\n1:"{REFUSAL}"', "text/x-component", LISTED + SHOW.format("''")),
    "alert": (f'"{REFUSAL}"', "application/json", "if (reply.includes('Der Name')) alert(reply)"),
    "nothing": ("{}", "application/json", "if (reply != '{}') said.textContent = 'Gespeichert'"),
}


def app(agent, on_save, shows=""):
    agent.site["/"], agent.site["/save"] = APP.format(shows=shows), on_save
    play(agent.llm, "Save", lambda _, name: [fill("Name", name), click("Save")])


def saved(agent):
    return [seen.form["name"] for seen in agent.site.writes]


@pytest.mark.slow
async def test_a_refusal_that_neither_a_protocol_nor_any_page_shows_leaves_the_row_unconfirmed(agent):
    app(agent, lambda seen: web.json_response({"code": 403 if seen.form["name"] == "Bo" else 0}))
    row = (await batch(agent, "Add {name}", ["Ann", "Bo"])).results[1]
    assert (row.verified, row.confidence) == (None, 0.7) and "Not confirmed on the site" in row.reason


@pytest.mark.parametrize("kind", REPLIES)
@pytest.mark.slow_except("next, optimistic")
async def test_a_row_is_not_done_if_its_reply_or_page_has_what_the_first_rows_had_not(agent, kind):
    refusal, content_type, shows = REPLIES[kind]

    def on_save(seen):
        return web.Response(text=refusal if seen.form["name"] == "Bo" else '{"code":0}', content_type=content_type)

    app(agent, on_save, shows)
    for _ in range(2):
        result = await batch(agent, "Add {name}", ["Ann", "Bo", "Cy"])
        assert endings(result) == [("done", True), ("unknown", False), ("done", False)]
    assert saved(agent) == ["Ann", "Bo", "Cy"]


@pytest.mark.slow
async def test_a_cell_does_not_hide_the_word_that_makes_a_refusal(agent):
    app(
        agent,
        lambda seen: "No guardado" if seen.form["name"] == "Bo" else "",
        "said.textContent = reply.slice(15) || 'Guardado'",
    )
    result = await batch(agent, "Add {name}", ["Ann", "Bo", "No"])
    assert [row.status for row in result.results] == ["done", "unknown", "done"]


@pytest.mark.slow
async def test_earlier_rows_counts_and_dates_on_the_page_are_no_refusal(agent, site):
    people, months = [], {"03": "March", "04": "April", "05": "May"}

    def page(_):
        rows = "".join(f"<li>{name}, born {int(born[8:])} {months[born[5:7]]} {born[:4]}" for name, born in people)
        return f"<p>Saved. People: {len(people)}</p><ul>{rows}</ul>"

    fields = "<input name=name aria-label=Name><input name=born aria-label=Born>"
    site["/"], site["/all"] = f"<form method=post action=/save>{fields}<button>Save</button></form>", page
    site["/save"] = lambda seen: people.append((seen.form["name"], seen.form["born"])) or redirect("/all")
    play(agent.llm, "Save", lambda _, name, born: [fill("Name", name), fill("Born", born), click("Save")])
    rows = [("Ann Lee", "1990-03-15"), ("Bo", "1985-04-16"), ("Cy van Dyke", "2001-05-17")]
    result = await batch(agent, "Add {name}, born {born}", [{"name": name, "born": born} for name, born in rows])
    assert (people, endings(result)) == (rows, [("done", True), ("done", False), ("done", False)])


@pytest.mark.parametrize("reply", [{"id": 7, "status": "declined"}, {"result": "failed", "test": "t1"}], ids=str)
@pytest.mark.slow
async def test_a_word_in_a_reply_does_not_decide(agent, reply):
    app(agent, lambda _: web.json_response(reply))
    result = await batch(agent, "Turn down the invitation of {name}", ["Ann", "Bo"])
    assert endings(result) == [("done", True), ("done", False)]
    assert saved(agent) == ["Ann", "Bo"] and all(row.confidence > 0.5 for row in result.results)


@pytest.mark.slow
async def test_a_rate_limit_is_waited_for_and_then_leaves_the_rows_open(agent):
    stored, times, room = [], [], [1]

    def on_save(seen):
        times.append(time.monotonic())
        if len(stored) >= room[0]:
            return html("Slow down", 429, **{"Retry-After": "1" if len(times) == 2 else "3600"})
        return stored.append(seen.form["name"]) or "Saved"

    app(agent, on_save)
    result = await batch(agent, "Add {name}", ["Ann", "Bo", "Cy"])
    assert ([row.status for row in result.results], saved(agent)) == (
        ["done", "pending", "pending"],
        ["Ann", "Bo", "Bo"],
    )
    assert "429" in result.stopped and times[2] - times[1] >= 1
    room[0] = 3
    assert ((await batch(agent, "Add {name}", ["Ann", "Bo", "Cy"])).done, stored) == (3, ["Ann", "Bo", "Cy"])


@pytest.mark.slow
async def test_a_page_that_is_rate_limited_is_loaded_again_with_no_model(agent, site):
    app(agent, "Saved")
    page = site.routes["/"]
    site["/"] = lambda _: html("Slow down", 429) if len(site.requests("/")) == 2 else page
    result = await batch(agent, "Add {name}", ["Ann", "Bo"])
    assert (endings(result), saved(agent)) == ([("done", True), ("done", False)], ["Ann", "Bo"])


@pytest.mark.slow
@pytest.mark.parametrize("status", [500, 503])
async def test_a_server_error_is_unknown_and_is_not_sent_again(agent, status):
    app(agent, lambda seen: html("Oops", status) if seen.form["name"] == "Bo" else "Saved")
    for _ in range(2):
        result = await batch(agent, "Add {name}", ["Ann", "Bo", "Cy"])
        assert [row.status for row in result.results] == ["done", "unknown", "done"]
    assert saved(agent) == ["Ann", "Bo", "Cy"] and "rejected" not in result.results[1].reason


PARTS = ("KX-55", "AB-120")
PARCEL = """<form method=post action=/save><input name=name aria-label=Name><input name=kg aria-label=Weight>
<label><input type=checkbox name=heavy {}>Heavy</label><button>Save</button></form>"""
PARCELS = [{"name": "Anvil", "kg": "25"}, {"name": "Quill", "kg": "3"}, {"name": "Stove", "kg": "25"}]


def parcels(agent, ticks=lambda call, kg: int(kg) > 20):
    def next_steps(call, name, kg):
        return [fill("Name", name), fill("Weight", kg), *[click("Heavy")] * ticks(call, kg), click("Save")]

    agent.site["/"] = PARCEL.format("")
    play(agent.llm, "Save", next_steps)
    return lambda: [(seen.form["name"], "heavy" in seen.form) for seen in agent.site.writes]


@pytest.mark.parametrize(
    ("condition", "reply", "replayed"),
    [
        ("over twenty", conditions(has_condition=True), False),
        ("over twenty", conditions(has_derived_value=True, decided_by=["KG"]), True),
        ("over twenty", ("Conditions", "I cannot say"), False),
        ("over 20", conditions(), True),
    ],
    ids=["a condition", "settled by a column", "no answer", "a figure that the model overlooks"],
)
@pytest.mark.slow
async def test_a_condition_is_decided_for_each_row(agent, llm, condition, reply, replayed):
    stored = parcels(agent)
    llm.always(reply)
    result = await batch(agent, f"Add {{name}}, weight {{kg}}. Tick Heavy if {condition}", PARCELS)
    assert stored() == [("Anvil", True), ("Quill", False), ("Stove", True)]
    assert endings(result) == [("done", True), ("done", True), ("done", not replayed)]
    assert result.calls == len(llm.calls)


@pytest.mark.slow
async def test_the_model_is_asked_about_conditions_once_for_a_folder(agent, llm):
    parcels(agent, lambda *_: False)
    for rows in (PARCELS[:2], PARCELS):
        result = await batch(agent, "Add {name}, weight {kg}", rows)
    assert (endings(result)[1:], len(llm.asked("Conditions"))) == ([("done", False)] * 2, 1)


@pytest.mark.slow
async def test_a_box_that_the_first_row_found_right_is_checked_in_the_others(agent, site):
    stored = parcels(agent, lambda call, _: "unchecked" in call.page)
    site["/"] = lambda _: PARCEL.format("" if site.writes else "checked")
    await batch(agent, "Add {name}, weight {kg}, as freight", PARCELS)
    assert stored() == [("Anvil", True), ("Quill", True), ("Stove", True)]


@pytest.mark.slow
async def test_a_box_is_compared_as_it_was_before_the_action_ticked_it(agent, site):
    form = "<form method=post action=/save><input name=name aria-label=Name>"
    form += "<input type=checkbox name=heavy aria-label=Heavy {}>"
    rest = "<p>Now <button>Save</button></form><p>Another form <button>Save</button>"
    stored = parcels(agent)
    site["/"] = lambda _: form.format("checked" if len(site.writes) == 1 else "") + rest
    play(
        agent.llm,
        "Save",
        lambda call, name: [fill("Name", name), *([click("Heavy")] if "unchecked" in call.page else []), click("Save")],
    )
    result = await batch(agent, "Add {name} as freight", ["Anvil", "Quill", "Stove"])
    assert stored() == [("Anvil", True), ("Quill", True), ("Stove", True)]
    assert endings(result) == [("done", True), ("done", True), ("done", False)]


@pytest.mark.slow
async def test_a_request_with_another_action_than_the_first_rows_goes_to_the_model_unsent(agent, llm, site):
    form = "<form method=post action=/save><input name=name aria-label=Name><input type=hidden name=do value={}>"
    site["/"] = lambda _: form.format("unlock" if site.writes else "lock") + "<button>Save</button></form>"
    play(llm, "Save", lambda _, name: [fill("Name", name), click("Save")])
    analysis = llm._standing["Analysis"]
    llm.always(("Analysis", lambda call: impossible("It would unlock")[1] if "unlock" in call.user else analysis(call)))
    result = await batch(agent, "Lock {name}", ["Ann", "Bo"])
    assert ([seen.form["do"] for seen in site.writes], result.results[1].status) == (["lock"], "impossible")


@pytest.mark.slow
async def test_a_text_that_is_clicked_has_to_equal_the_cell(agent, llm, site):
    parts = "".join(f"<p onclick=\"fetch('/remove/{len(each)}', {{method: 'POST'}})\">{each}" for each in PARTS)
    site["/"] = f"<button onclick='parts.hidden = false'>Parts</button><div id=parts hidden>{parts}</div>"
    play(llm, "-", lambda _, name: [click("Parts"), click(None, name)], sender='click "')
    analysis = llm._standing["Analysis"]
    llm.always(("Analysis", lambda call: impossible("None")[1] if "AB-12" in call.line("Task: ") else analysis(call)))
    llm.always(("Evaluation", lambda call: {"score": 0 if "AB-12" in call.line("Task: ") else 9, "subgoal_done": True}))
    await batch(agent, "Remove {name}", ["KX-55", "AB-12"])
    assert [seen.path for seen in site.writes] == ["/remove/5"]


@pytest.mark.slow
@pytest.mark.parametrize("case", ["look-alike", "refusal"])
async def test_a_replay_with_a_new_value_has_the_same_checks(agent, case):
    register = Register()
    register.add("KX-55"), register.add("AB-120" if case == "look-alike" else "AB-12", locked=case == "refusal")
    register.serve(agent.site)
    play_register(agent.llm)
    assert (await agent.run('Remove "KX-55"', profile="fast")).status == "done"
    result = await areplay(agent.run_dir, {"KX-55": "AB-12"}, runs_dir=agent.folder / "runs", writes="auto")
    assert (result.status != "done", [each.removed for each in register.people]) == (True, [True, False])
