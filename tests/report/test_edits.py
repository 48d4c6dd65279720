"""The list of changes in the page's own words, and the step that a write is put down to."""

import json

import pytest
from support.credulous import Credulous, approving, button, flagged, form, in_turn, paths, post, post_json
from support.scripted import click, fill, step
from support.site import html

from webuncertainty.core.results.values import transition
from webuncertainty.core.writes.edits import Edit
from webuncertainty.tools.run_writes import account_in

STATUS = """<label>Status <select name=status_id {}><option value=1>New<option value=5>Closed</select></label>"""
PLUMBING = "<input type=hidden name=_per_page value=20>"
TITLE = "<label>Title <input name=title value=Old></label>"
NOTICE = f"<div role=dialog>Welcome {button('Close dialog', post('/preference', repr('tour=off')))}</div>"
EDITOR = f"<h1>Post 4</h1>{form('Update', '/save', TITLE)}{NOTICE}"
WHOLE = [fill("Title", "New"), click("Close dialog"), click("Update")]
SENDER = 'type textbox "Title" with "New", then click button "Close dialog"'


def listed(agent, result):
    """The lines under the list's entries."""
    return [line.strip() for line in account_in(agent.run_dir, result).lines() if line.startswith("    ")]


@pytest.mark.slow
async def test_each_kind_of_field_is_listed_with_the_value_before(agent, site, llm, monkeypatch):
    monkeypatch.setenv("CODE", "open-sesame")
    fields = f"""{PLUMBING}{STATUS.format("")}<label>Téléphone <input name=p value=555></label>
        <label><input type=checkbox name=private checked> Private</label>
        <fieldset><legend>Speed</legend><label><input type=radio name=v value=1 checked> Slow</label>
        <label><input type=radio name=v value=2> Fast</label></fieldset>
        <label>Door <input name=door value=old-code></label> <label>Word <input type=password name=w></label>
        <div role=combobox aria-label=Owner tabindex=0 id=box onclick="list.hidden=false">Ada</div>
        <input type=hidden name=owner id=owner value=1><ul role=listbox id=list hidden>
        <li role=option onclick="owner.value=2; box.innerText='Bo'; list.hidden=true">Bo</ul>"""
    site["/issues/2"] = f"<h1>Tracker</h1><h2>Issue #2</h2><h3>Edit</h3>{form('Submit', '/save', fields)}"
    site["/save"] = "Saved"
    first = [step("select", "Status", "Closed"), fill("Téléphone", ""), click("Private"), click("Fast"), click("Owner")]
    Credulous(llm, first, [click("Bo"), fill("Door", "{{CODE}}"), fill("Word", "hunter22"), click("Submit")])
    result = await agent.run(path="/issues/2", secret=["CODE"])
    assert listed(agent, result) == [
        "Issue #2, Status: New → Closed",
        "Issue #2, Téléphone: 555 → (empty)",
        "Issue #2, Private: checked → unchecked",
        "Issue #2, Speed: Slow → Fast",
        "Issue #2, Owner: Ada → Bo",
        "Issue #2, Door: (hidden)",
        "Issue #2, Word: (hidden)",
    ]
    [write] = result.writes
    assert (write["record"], write["fields"]["status_id"]) == ("Issue #2", "5")
    assert write["changes"][0] == {"field": "Status", "before": "New", "after": "Closed"}
    assert not any(secret in json.dumps(write["changes"]) for secret in ("old-code", "open-sesame", "hunter22"))


@pytest.mark.slow
async def test_rows_are_named_by_their_text(agent, site, llm):
    def row(name):
        box, approve = f"<input type=checkbox aria-label=Pick name=id value={name}>", post(f"/ok/{name}", "'_total=3'")
        return f"<tr><td>{box}<td>{name}<td>Says hi<td>{button('Approve', approve)}"

    table = f"{PLUMBING}<table><tr><th><th>Author<th>Text<th>{''.join(map(row, ('Ada', 'Bo', 'Cy')))}</table>"
    site["/"], site["/ok/Ada"], site["/bulk"] = f"<h1>Comments</h1>{form('Trash', '/bulk', table)}", "", "Gone"
    Credulous(llm, click("Approve"), [click('unchecked in "Bo'), click('unchecked in "Cy'), click("Trash")])
    result = await agent.run()
    assert account_in(agent.run_dir, result).lines()[2:] == [
        f"  “Approve” button at “Ada · Says hi” on {site.url}/",
        f"  “Trash” button on {site.url}/",
        "    Comments, Bo · Says hi, Pick: unchecked → checked",
        "    Comments, Cy · Says hi, Pick: unchecked → checked",
    ]


@pytest.mark.slow
async def test_records_that_share_a_page_are_told_apart(agent, site, llm):
    def row(name):
        saving = f'onchange="{post(f"/row/{name}", "this.value")}"'
        choice = f"<select aria-label=Zustand {saving}><option value=1>Offen<option value=2>Zu</select>"
        opening = f"who = '{name}'; town.value = '{name}heim'; box.showModal()"
        return f"<tr><td>{name}<td>{choice}<td>{button('Ändern', opening)}"

    saving = button("Speichern", f"{post('/town', 'JSON.stringify({who, ort: town.value})')}; box.close()")
    dialog = f"<dialog id=box><h2>Kunde</h2><label>Ort <input id=town></label>{saving}</dialog>"
    cards = "".join(f"<div><p>{name} 3 €</p>{button('Kaufen', post(f'/{name}'))}</div>" for name in ("Tee", "Saft"))
    site["/"] = f"<h1>Kunden</h1><table><tr><th>Name<th>Zustand<th>{row('Ada')}{row('Bo')}</table>{cards}{dialog}"
    for path in ("/row/Ada", "/row/Bo", "/town", "/Saft"):
        site[path] = ""
    moves = [step("select", f'"Zu" in "{name}', "Zu") for name in ("Ada", "Bo")]
    for name in ("Ada", "Bo"):
        moves += [click(f'"Ändern" in "{name}'), [fill("Ort", "Bern"), click("Speichern")]]
    Credulous(llm, *moves, click('"Kaufen" in "Saft'))
    result = await agent.run()
    assert listed(agent, result) == [
        "Ada · Offen, Zustand: Offen → Zu",
        "Bo · Offen, Zustand: Offen → Zu",
        "Kunde > Ada · Zu, Ort: Adaheim → Bern",
        "Kunde > Bo · Zu, Ort: Boheim → Bern",
    ]
    assert result.writes[-1]["record"] == "Saft 3 €"


@pytest.mark.slow
async def test_a_form_that_came_back_keeps_the_values_from_before_the_first_try(agent, site, llm):
    def page(title, town):
        fields = f"<label>Title <input name=title value={title}></label><label>Town <input name=t value={town}></label>"
        return f"<h1>Post 4</h1>{form('Save', '/save', fields)}"

    site["/"], site["/save"] = page("Old", "Bern"), in_turn(html(page("Bad", "Graz"), 422), "Saved")
    Credulous(llm, [fill("Title", "Bad"), fill("Town", "Graz"), click("Save")], [fill("Title", "Good"), click("Save")])
    result = await agent.run()
    assert listed(agent, result)[:2] == ["Post 4, Town: Bern → Graz", "Post 4, Title: Old → Good"]


@pytest.mark.slow
async def test_a_choice_that_refreshed_its_form_is_listed_under_the_save_and_a_saved_one_is_not(agent, site, llm):
    sending = "fetch('/{}', {{method: 'POST', body: new URLSearchParams(new FormData(this.form))}})".format
    status = STATUS.format(f'onchange="{sending("refresh")}"')
    site["/"] = f"<h1>Issue</h1><form>{status}{TITLE}{button('Save', sending('save'))}</form>"
    site["/refresh"] = site["/save"] = ""
    retitled = ([fill("Title", title), click("Save")] for title in ("A", "B"))
    Credulous(llm, step("select", "Status", "Closed"), *retitled)
    result = await agent.run()
    assert [[tuple(each.values()) for each in write["changes"]] for write in result.writes] == [
        [("Status", "New", "Closed")],
        [("Status", "New", "Closed"), ("Title", "Old", "A")],
        [("Title", "A", "B")],
    ]


@pytest.mark.slow
async def test_a_value_that_was_sent_as_another_is_not_hidden(agent, site, llm):
    site["/"] = (
        f"<h1>Pay</h1><label>Sum <input name=sum value=5></label>{button('Go', post_json('/pay', {'sum': 2000}))}"
    )
    site["/pay"] = ""
    Credulous(llm, [fill("Sum", "20"), click("Go")])
    assert listed(agent, await agent.run())[0] == "Pay, Sum: 5 → 20, but sent as 2000"


@pytest.mark.slow
async def test_an_early_steps_write_is_put_down_to_it_and_leaves_the_edit_for_the_save(agent, site, llm):
    site["/"], site["/preference"], site["/save"], asked = EDITOR, "", "Saved", []
    Credulous(llm, WHOLE, click("Update"))
    result = await agent.run(on_interrupt=approving(asked))
    assert paths(site) == ["/preference", "/save"]
    assert [each["action"] for each in asked] == [each["action"] for each in result.writes]
    assert [each["action"] for each in asked] == [SENDER, 'click button "Update"']
    assert [each["changes"] for each in result.writes] == [[], [{"field": "Title", "before": "Old", "after": "New"}]]
    told = [line for call in llm.calls for line in call.user.splitlines() if "Close dialog" in line]
    assert told and not [line for line in told if 'then click button "Update"' in line]
    assert [len(each["action"]["steps"]) for line in agent.lines("path.jsonl") for each in line.get("actions", [])] == [
        2,
        1,
    ]


@pytest.mark.slow
@pytest.mark.parametrize("sender", [click("Close dialog"), click("Tour")], ids=["post", "get"])
async def test_a_flagged_action_that_fails_after_its_write_is_not_taken_for_all_its_steps(agent, site, llm, sender):
    site["/"] = EDITOR + button("Tour", "fetch('/preference?tour=off')") + STATUS.format("")
    site["/preference"], site["/save"] = "", "Saved"
    Credulous(llm, flagged(sender, step("select", "Status", "No such"), click("Update")), flagged(click("Update")))
    result = await agent.run()
    assert [each["action"] for each in result.writes] == [f'click button "{sender["target"]}"', 'click button "Update"']
    assert paths(site)[-1] == "/save"


@pytest.mark.slow
async def test_the_whole_action_is_still_a_repeat_of_the_get_that_its_first_step_sent(agent, site, llm):
    site["/"] = button("Vote", "fetch('/vote?r=' + Math.random())") + STATUS.format("")
    site["/vote"], voting = "", flagged(click("Vote"), step("select", "Status", "No such"))
    Credulous(llm, voting, voting)
    await agent.run()
    assert len(site.requests("/vote")) == 1


@pytest.mark.slow
@pytest.mark.parametrize("flag", [False, True], ids=["held", "flagged"])
async def test_an_approval_from_a_new_process_sends_only_the_steps_that_it_was_shown(agent, site, llm, flag):
    site["/"], site["/preference"], site["/save"] = EDITOR, "", "Saved"
    Credulous(llm, flagged(*WHOLE) if flag else WHOLE)
    waiting = await agent.run(writes="ask", permit=["POST /save"])
    assert (waiting.pending["action"], paths(site)) == (SENDER, [])
    result = json.loads(agent.cli("resume", agent.run_dir, "--approve", "--json").stdout)
    assert ([each["action"] for each in result["writes"]], paths(site)) == ([SENDER], ["/preference"])


def test_two_long_texts_are_shown_where_they_differ():
    start = "All work and no play. " * 20
    shown = transition(Edit(field="Text", before=f"{start}Monday", after=f"{start}Friday"))
    assert "Monday → …" in shown and shown.endswith("Friday") and len(shown) < 100
