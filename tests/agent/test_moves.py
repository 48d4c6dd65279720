"""Moves with named targets: one reply crosses menus, pages and writes, and stops where a name does not fit."""

import json

import pytest
from aiohttp import web
from support.scripted import click, foresee, last_turn, move, moving, option, turn
from support.site import redirect
from support.verifiers import looking_for

from webuncertainty import areplay

MENU = """<button onclick="menu.hidden = false">More</button><div id=menu hidden><a href=/settings>Settings</a></div>"""
SETTINGS = "<form method=post action=/save><label>Title <input name=title></label><button>Save</button></form>"
TO_THE_FORM = [["click", "More"], ["click", "Settings"], ["type", "Title", "Hi"]]


@pytest.fixture
def app(site):
    site["/"], site["/settings"], site["/save"] = MENU, SETTINGS, lambda _: redirect("/shown")
    site["/shown"] = lambda _: f"Title: {site.writes[-1].form['title']} <a href=/settings>Settings</a>"
    return site


def schemas(llm):
    return [call.schema for call in llm.calls]


@pytest.mark.parametrize("write", ["no", "yes"])
async def test_a_move_crosses_a_menu_and_a_page_and_its_dream_ends_the_task(agent, llm, app, write):
    llm.add(moving(move(*TO_THE_FORM, ["click", "Save"], write=write)), foresee(done="The title is Hi."))
    llm.add(looking_for(["Title: Hi"]))
    result = await agent.run(profile="fast")
    assert [each.form for each in app.writes] == [{"title": "Hi"}]
    assert schemas(llm) == ["Turn", "Foresight", "Verification"]
    assert (result.status, result.verified, result.answer) == ("done", True, "The title is Hi.")
    assert 'textbox "Title" focused value="Hi"' in llm.calls[1].page


@pytest.mark.parametrize(
    ("page", "name", "told"),
    [
        ("{0}{0}", "Löschen", '"Löschen" fits 2 elements'),
        ("{0}", "Lösch", '"Lösch" fits no element'),
        ("<p onclick=send()>Weg</p><p onclick=send()>Weg</p>", "Weg", '"Weg" fits 2 elements'),
        ("<table><tr><td>7<td><tr><td>8<td>{0}</table>", "'Löschen' in '7'", "fits no element"),
    ],
    ids=["two", "a part", "two texts", "another row"],
)
@pytest.mark.slow_except("two")
async def test_a_name_that_fits_two_elements_or_none_performs_nothing(agent, llm, site, page, name, told):
    script = "<meta charset=utf-8><script>send = () => fetch('/clicked')</script><a href=/next>Next</a>"
    site["/"] = "<a href=/list>List</a>"
    site["/list"] = script + page.format("<button onclick=send()>Löschen</button>")
    llm.add(moving(move(["click", "List"], ["click", name], ["click", "Next"])))
    llm.add(moving(move(["click", name]), score=7), last_turn(score=None), last_turn(score=None))
    await agent.run(profile="fast")
    assert {seen.path for seen in site.seen} - {"/favicon.ico"} == {"/", "/list"}
    assert told in llm.calls[1].line("- The move stopped here: ") and 'click "Next"' in llm.calls[1].said[-1]
    assert f"Not performed: {llm.calls[1].line('- The move stopped here: ')[:20]}" in llm.calls[2].said[-1]


async def test_a_low_score_undoes_the_whole_move_and_its_reply_names_the_next(agent, llm, maze):
    llm.add(moving(move(["click", "a"], ["click", "a2"])), moving(move(["click", "b"]), score=2), last_turn())
    result = await agent.run(profile="fast")
    assert (result.url, schemas(llm)) == (maze.url + "/b", ["Turn"] * 3)
    assert [(branch, action) for branch, action, _ in agent.branches()] == [
        ("regenerate", 'click link "a", then click link "a2"'),
        ("accept", 'click link "b"'),
    ]
    assert len(llm.calls[2].said) == 1  # The search went back, so the conversation was cut.


@pytest.mark.slow
async def test_a_number_of_the_page_that_is_given_up_is_not_used_on_the_one_before(agent, llm, maze):
    llm.add(moving(move(["click", "b"])), moving(move(["click", 1]), score=2), moving(), last_turn(score=None))
    await agent.run(profile="fast")
    assert "/a" not in {seen.path for seen in maze.seen}


@pytest.mark.slow
async def test_a_sure_impossible_is_not_asked_again(agent, llm, maze):
    end = {"status": "impossible", "answer": "There is no room z", "evidence": ["no z"], "confidence": 0.9}
    llm.add(moving(move(["click", "a"])), moving(score=2, end=end))
    assert (await agent.run(profile="fast")).status == "impossible"
    assert schemas(llm) == ["Turn", "Turn"]


PREFERENCES = (
    """<label><input type=checkbox onchange="fetch('/prefs', {method: 'POST', body: 'wide=1'})"> Wide</label>"""
)


@pytest.mark.parametrize("by_number", [False, True], ids=["names", "numbers"])
@pytest.mark.slow
async def test_a_move_goes_on_after_a_write_on_its_way(agent, llm, app, by_number):
    app["/"], app["/prefs"] = PREFERENCES + SETTINGS, "ok"
    wide, title, save = (1, 2, 3) if by_number else ("Wide", "Title", "Save")
    llm.add(moving(move(["click", wide], ["type", title, "Hi"], ["click", save])), foresee(), foresee(), last_turn())
    await agent.run(profile="fast", max_subgoals=1)
    assert [each.path for each in app.writes] == ["/prefs", "/save"]
    assert schemas(llm) == ["Turn", "Foresight", "Foresight", "Turn", "Verification"]


@pytest.mark.slow
async def test_a_dream_names_the_next_move_which_is_dreamt_in_its_turn(agent, llm, app):
    again = move(["click", "Settings"], ["type", "Title", "Wrong"], ["click", "Save"])
    llm.add(moving(move(*TO_THE_FORM, ["click", "Save"])), foresee(next=again), foresee(1, done="Never"))
    llm.add(moving(), last_turn("Only Hi", score=None))
    result = await agent.run(profile="fast")
    assert [each.form for each in app.writes] == [{"title": "Hi"}]
    assert schemas(llm)[:3] == ["Turn", "Foresight", "Foresight"] and 'title="Wrong"' in llm.calls[2].said[-1]
    assert result.answer == "Only Hi"


@pytest.mark.parametrize("status", [200, 422])
@pytest.mark.slow_except("200")
async def test_a_foreseen_ending_does_not_stand_unless_the_site_shows_it(agent, llm, app, status):
    app["/save"] = lambda _: web.Response(status=status, text="Tytuł jest zajęty", content_type="text/html")
    end = {"status": "impossible", "answer": "The title is taken", "confidence": 0.9}
    llm.add(moving(move(*TO_THE_FORM, ["click", "Save"])), foresee(done="The title is Hi."), moving(score=2, end=end))
    result = await agent.run(profile="fast")
    assert result.status != "done" and "Tytuł jest zajęty" in llm.asked("Turn")[-1].page


@pytest.mark.slow
async def test_a_move_is_replayed_with_no_model(agent, llm, app):
    llm.add(moving(move(*TO_THE_FORM, ["click", "Save"])), foresee(done="Done."), looking_for(["Title: Hi"]))
    await agent.run("Set the title to Hi", profile="fast")
    result = await areplay(agent.run_dir, writes="auto", runs_dir=agent.folder)
    assert (result.status, result.usage.calls, [each.form for each in app.writes]) == ("done", 0, [{"title": "Hi"}] * 2)


@pytest.mark.slow
async def test_a_move_that_waits_for_approval_goes_on_in_a_new_browser(agent, llm, app):
    llm.add(moving(move(*TO_THE_FORM, ["click", "Save"], ["click", "Settings"])), foresee(), last_turn())
    assert (await agent.run(profile="fast", writes="ask")).status == "interrupted" and not app.writes
    result = await agent.resume(approve=True)
    assert ([each.form for each in app.writes], result.url) == ([{"title": "Hi"}], app.url + "/settings")


async def test_each_request_begins_with_the_last_and_a_page_is_followed_by_its_changes(agent, llm, site):
    rows = "".join(f"<li><a href=/{number}>The record with the number {number}</a>" for number in range(80))
    site["/"] = (
        f"<button onclick=\"out.innerHTML = '<a href=/7>Revealed</a>'\">Show</button><p id=out></p><ul>{rows}</ul>"
    )
    site["/7"] = "Seven"
    llm.add(turn(option(click("Show"))), turn(option(click("The record with the number 7")), score=7), last_turn())
    result = await agent.run(profile="fast")
    first, second, third = (call.body["messages"] for call in llm.calls)
    assert (second[:2], third[:4], result.url) == (first, second, site.url + "/7")
    assert 'link "Revealed"' in second[-1]["content"] and len(second[-1]["content"]) < len(first[-1]["content"]) / 4


@pytest.mark.slow
async def test_a_long_conversation_is_cut_back_to_the_notes(agent, llm, site):
    site["/"] = lambda seen: f"<a href='/?n={int(seen.query.get('n', 0)) + 1}'>Next</a>" + "<p>word" * 80
    llm.add(*(moving(move(["click", "Next"]), score=9, subgoal_done=True, notes=[f"Seen {n}"]) for n in range(12)))
    llm.add(last_turn())
    await agent.run(profile="fast", page_tokens=200)
    openings = [call for call in llm.calls[1:] if len(call.said) == 1]
    assert openings and all("Task: " in call.user and "Seen 0" in call.user for call in openings)
    assert max(len(call.user) for call in llm.calls) < 4000


@pytest.mark.slow
async def test_what_was_foreseen_is_dropped_if_the_flagged_click_sends_nothing(agent, llm, app):
    app["/"] = MENU + "<button onclick=\"this.after('Wybierz walutę')\">Add</button>"
    llm.add(moving(move(["click", "Add"], write="yes")), foresee(next=move(*TO_THE_FORM)), last_turn())
    await agent.run(profile="fast")
    assert not app.requests("/settings") and "Wybierz" in llm.calls[2].page


SAVES_AT_EVERY_CLICK = """<button>Open</button><button onclick="items[0].done = true">Finish</button><script>
  const items = [{id: 1, done: false}, {id: 2, done: false}]
  onclick = () => fetch('/state', {method: 'PUT', body: JSON.stringify({items})}); onclick()</script>"""


async def test_a_save_that_holds_no_change_is_not_sent_and_stops_no_move(agent, llm, site):
    site["/"], site["/state"] = SAVES_AT_EVERY_CLICK, "ok"
    llm.add(moving(move(["click", "Open"], ["click", "Finish"], ["click", "Open"])), foresee(), last_turn())
    await agent.run(profile="fast")
    assert [json.loads(each.body)["items"][0]["done"] for each in site.writes] == [True]
    assert schemas(llm) == ["Turn", "Foresight", "Turn", "Verification"]


@pytest.mark.slow
async def test_a_flagged_click_sends_what_the_page_could_not_save_by_itself(agent, llm, site):
    site["/"], site["/state"] = SAVES_AT_EVERY_CLICK, "ok"
    llm.add(moving(move(["click", "Open"], write="yes")), foresee(), last_turn())
    await agent.run(profile="fast")
    assert len(site.writes) == 1


@pytest.mark.slow
async def test_a_subgoal_that_runs_out_of_expansions_keeps_its_progress(agent, llm, site):
    site["/"] = lambda seen: f"<a href='/?n={int(seen.query.get('n', 0)) + 1}'>Next</a><a href=/other>Other</a>"
    onward = move(["click", "Next"]), move(["click", "Other"], confidence=0.3)
    llm.add(*(moving(*onward, score=score) for score in (None, 9, 7, 7)), last_turn())
    result = await agent.run(profile="fast", max_expansions=2)
    assert (result.url, site.requests("/other")) == (site.url + "/?n=4", [])


@pytest.mark.slow
async def test_the_rival_of_a_flagged_action_that_is_clearly_right_is_not_dreamt(agent, llm, order_form):
    rivals = [move(["type", 1, item], ["click", 2], write="yes") for item in ("kettle", "toaster")]
    llm.add(moving(*rivals), foresee(9), last_turn())
    await agent.run(profile="fast")
    assert ([each.form for each in order_form.writes], len(llm.asked("Foresight"))) == ([{"item": "kettle"}], 1)


@pytest.mark.slow
async def test_a_repeat_by_names_is_seen_although_another_form_has_changed_and_the_nonce_is_unknown(agent, llm, site):
    sending = "fetch('/order', {method: 'POST', body: `k=${crypto.randomUUID()}&${this[0].id}=${this[0].value}`})"
    forms = [f'<form onsubmit="{sending}; return false"><input id={id} aria-label={id}></form>' for id in "ab"]
    site["/"] = "".join(forms)
    llm.add(moving(move(*(step for id in "aba" for step in (["type", id, "1"], ["press", id, "Enter"])))))
    llm.always(foresee(), last_turn())
    await agent.run(profile="fast")
    assert [[*seen.form][-1] for seen in site.writes] == ["a", "b"]


LAYERS = """<p id=a>Alpha</p><p id=b>Beta</p><button>Lock</button><script>
  const layers = [{id: 'a', locks: 0}, {id: 'b', locks: 0}, {id: 'c', locks: 0}]; let chosen
  const save = () => fetch('/state', {method: 'PUT', body: JSON.stringify({layers})}); save()
  onclick = ({target}) => target.id ? chosen = layers.find(each => each.id === target.id) : (chosen.locks += 2, save())
  </script>"""


@pytest.mark.slow
@pytest.mark.parametrize("write", ["no", "yes"])
@pytest.mark.parametrize(("second", "locks"), [("Beta", [2, 2, 0]), ("Alpha", [2, 0, 0])])
async def test_one_control_repeats_a_write_only_for_the_same_record(agent, llm, site, write, second, locks):
    site["/"], site["/state"] = LAYERS, "ok"
    first, again = (move(["click", name], ["click", "Lock"], write=write) for name in ("Alpha", second))
    llm.add(moving(first), foresee(next=again), foresee())
    llm.always(last_turn())
    await agent.run(profile="fast")
    assert [each["locks"] for each in json.loads(site.writes[-1].body)["layers"]] == locks


@pytest.mark.slow
async def test_a_plain_text_can_be_double_clicked_by_its_name(agent, llm, site):
    site["/"], site["/renaming"] = (
        "<p>Beta</p><script>ondblclick = () => fetch('/renaming')</script>",
        "ok",
    )
    llm.add(moving(move(["click", "Beta", "double"])), last_turn())
    await agent.run(profile="fast")
    assert site.requests("/renaming")


@pytest.mark.slow
async def test_the_flag_is_for_the_last_step_that_acts(agent, llm, site):
    site["/"] = "<a href=/list>List</a>"
    site["/list"] = "<a href=/x7>Weg damit</a>"
    llm.add(
        moving(move(["click", "List"], ["click", "Weg damit"], ["wait", "1"], write="yes")), foresee(1), last_turn()
    )
    await agent.run(profile="fast")
    assert site.requests("/list") and not site.requests("/x7")


@pytest.mark.slow
async def test_a_click_low_in_a_list_leaves_a_clipped_layout_in_place(agent, llm, site):
    items = "".join(f"<button style='display: block; height: 90px'>Slide {number}</button>" for number in range(20))
    site["/"] = f"""<div id=app style='height: 700px; overflow: hidden'><h1>Canvas</h1>
      <div style='height: 600px; overflow: auto'>{items}</div><div style='height: 900px'></div></div>
      <script>onclick = () => fetch('/at?top=' + app.scrollTop)</script>"""
    llm.add(moving(move(["click", "Slide 19"])), last_turn())
    await agent.run(profile="fast")
    assert [seen.query["top"] for seen in site.requests("/at")] == ["0"]
