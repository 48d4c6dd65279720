"""Editors that save by themselves: after a pause, on a schedule, or when the cursor leaves."""

import asyncio

import pytest
from support.credulous import Credulous, approving, outcomes
from support.scripted import done, fill

from webuncertainty.core.verification.findings import UNVERIFIED_CONFIDENCE

SAVE = "const save = () => fetch('/save', {method: 'POST', body: new URLSearchParams({text: note.value})});"


def after(seconds):
    return f"let timer; note.oninput = () => (clearTimeout(timer), timer = setTimeout(save, {seconds * 1000}))"


EDITORS = {
    "0.5": after(0.5),
    "3": after(3),
    "8": after(8),
    "blur": "note.onblur = save",
    "change": "note.onchange = save",
    "polling": "let last = ''; setInterval(() => note.value !== last && (last = note.value, save()), 2000)",
}


def editor(script, field="<textarea id=note aria-label=Note></textarea>"):
    return f"{field}<script>{SAVE}{script}</script>"


def saved(site):
    return [seen.form["text"] for seen in site.requests("/save")]


@pytest.mark.parametrize("kind", EDITORS)
@pytest.mark.slow
async def test_it_is_saved_once_when_approved_and_never_when_only_tried(agent, llm, site, kind):
    site["/"], asked = editor(EDITORS[kind]), []
    tries = fill("Note", "A wrong text"), fill("Note", "The right text")
    Credulous(llm, *tries, dream=lambda call: 0 if "wrong" in call.line("Request, held") else 9)
    result = await agent.run(on_interrupt=approving(asked))
    assert (saved(site), result.status, result.confidence) == (["The right text"], "done", UNVERIFIED_CONFIDENCE)
    assert [pending["action"] for pending in asked] == ['type textbox "Note" with "The right text"']


@pytest.mark.parametrize("kind", ["3", "blur", "polling"])
@pytest.mark.slow
async def test_an_approval_from_a_new_process_saves_a_short_field(agent, llm, site, kind):
    site["/"] = editor(EDITORS[kind], "<input id=note aria-label=Note>")
    Credulous(llm, fill("Note", "Call Ann"))
    assert (await agent.run(writes="ask")).pending and saved(site) == []
    assert (outcomes(await agent.resume(approve=True)), saved(site)) == (["sent"], ["Call Ann"])


@pytest.mark.slow
async def test_an_approved_edit_is_not_redone_before_the_editor_has_started(agent, llm, site):
    site["/"] = editor(EDITORS["0.5"])
    Credulous(llm, fill("Note", "Call Ann"))
    assert (await agent.run(writes="ask")).pending
    site["/"] = editor(f"setTimeout(() => {{ {EDITORS['0.5']} }}, 1900)")
    assert (outcomes(await agent.resume(approve=True)), saved(site)) == (["sent"], ["Call Ann"])


@pytest.mark.slow
async def test_a_request_without_the_text_is_not_the_typings(agent, llm, site):
    site["/"] = editor("note.oninput = () => setTimeout(() => fetch('/other', {method: 'POST', body: 'a=1'}), 1800)")
    Credulous(llm, fill("Note", "Call Ann"))
    assert ((await agent.run()).writes, site.writes) == ([], [])


@pytest.mark.slow
async def test_a_save_that_no_timer_announces_is_not_passed_over(agent, llm, site):
    """A worker's timer cannot be seen, so its save comes while the model thinks."""
    worker = "new Worker(URL.createObjectURL(new Blob(['onmessage = () => setTimeout(() => postMessage(0), 900)'])))"
    site["/"] = editor(f"const worker = {worker}; worker.onmessage = save; note.oninput = () => worker.postMessage(0)")
    model = Credulous(llm, fill("Note", "Call Ann"))

    async def slowly_done(_):
        await asyncio.sleep(1.5)
        return done()[1]

    llm.add(("Analysis", {"status": "continue", "uncertainty": 0.2}), ("Analysis", slowly_done))
    result = await agent.run(writes="ask", on_interrupt=approving([]))
    assert (model.moves, saved(site), result.status) == (type(model.moves)(), [], "failed")
    assert "An edit was not saved" in result.reason


async def test_a_claim_to_have_saved_what_never_left_is_overruled(agent, llm, site):
    site["/"] = "<form method=post><textarea aria-label=Note></textarea><button>Save</button></form>"
    Credulous(llm, fill("Note", "Call Ann"))
    llm.add(("Analysis", {"status": "continue", "uncertainty": 0.2}), done(delivered=["write"]))
    assert (await agent.run()).status == "failed"
