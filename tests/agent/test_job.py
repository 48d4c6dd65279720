"""One approval for a job, and a dry run of one, judged by what the server receives."""

import json
from urllib.parse import parse_qsl
from uuid import uuid4

import pytest
from support.scripted import foresee, last_turn, move, moving
from support.site import redirect

from webuncertainty.core.writes.approval_text import in_words
from webuncertainty.core.writes.reviews import own_answer

ROWS = [{"id": str(number)} for number in (3, 14, 15)]
NOTE = "Moved | kept = 50%, “as is”"
EACH = ["each", json.dumps(ROWS)]


def filing(number, shelf="Archive", note=NOTE):
    return [["goto", f"/card/{number}"], ["select", "Shelf", shelf], ["type", "Note", note], ["click", "Save"]]


@pytest.fixture
def cards(site, agent, llm):
    """Each card's form is refreshed by a request at a new shelf. The fixture holds further markup by card."""
    extra = {}

    def card(seen):
        if seen.method == "POST":
            return redirect("/")
        number = int(seen.path.rpartition("/")[2])
        refresh = f"fetch('/card/{number}/form', {{method: 'PATCH', body: new URLSearchParams(new FormData(form))}})"
        view = f"<input type=hidden name=view value={uuid4().int % 10**9}>" if extra.get("volatile") else ""
        return f"""<form method=post><label>Title <input name=title value="Card {number**2}"></label>
          <label>Shelf <select name=shelf onchange="{refresh}">
            <option value=1>Desk<option value=2>Archive<option value=3>Bin</select></label>
          <label>Note <textarea name=note></textarea></label>{view}
          {extra.get(number, "<button>Save</button>")}</form>"""

    site["/"], agent.profile = "Cards", "fast"
    for number in (3, 14, 15, 92):
        site[f"/card/{number}"], site[f"/card/{number}/form"] = card, "ok"
    llm.always(foresee(), last_turn())
    return extra


def saved(site):
    forms = [each for each in site.writes if each.method == "POST"]
    return [(int(each.path.rpartition("/")[2]), dict(parse_qsl(each.body))["note"]) for each in forms]


def this_job(asked):
    """Approves the first job, and refuses whatever else is asked."""
    return lambda pending: asked.append(pending) or {"approve": len(asked) == 1, "job": True}


async def test_one_answer_covers_each_step_of_the_rows_and_the_next_move(agent, llm, site, cards):
    llm.add(moving(move(EACH, *filing("{id}"), write="yes"), criteria=["Four cards are filed"]))
    llm.add(foresee(next=move(*filing(92, note="Last"))), foresee(next=move(*filing(92, note="Swapped"))))
    result = await agent.run(on_interrupt=this_job(asked := []))
    assert (saved(site), len(asked)) == ([(3, NOTE), (14, NOTE), (15, NOTE), (92, "Last")], 1), result.reason
    shown = "\n".join(in_words(asked[0]))
    assert all(each in shown for each in (NOTE, '"Last"', "/card/92", "PATCH", "Four cards are filed")), shown


@pytest.mark.slow
@pytest.mark.parametrize("start", [filing(3), [EACH, *filing("{id}")]], ids=["one", "each"])
async def test_a_name_that_does_not_fit_the_form_is_mended_before_the_question(agent, llm, site, cards, start):
    wrong = [["type", "Remark", NOTE] if step[0] == "type" else step for step in start]
    llm.add(moving(move(*wrong)), moving(move(*start)))
    await agent.run(on_interrupt=this_job(asked := []))
    assert (saved(site)[0], len(asked), len(site.writes)) == ((3, NOTE), 1, 2 * len(saved(site)))
    assert '"Remark" fits no element' in llm.asked("Turn")[1].user


@pytest.mark.slow
async def test_a_plain_yes_is_not_for_the_job(agent, llm, site, cards):
    llm.add(moving(move(*filing(3), *filing(14))))
    asked = []
    await agent.run(on_interrupt=lambda pending: asked.append(pending) or {"approve": len(asked) == 1})
    assert (saved(site), len(asked)) == ([], 2)


@pytest.mark.parametrize(
    ("kind", "text", "answer"),
    [
        ("response", " This job", {"approve": True, "job": True}),
        ("respond", "not this job", {"approve": False, "reason": "not this job"}),
        ("reject", "this job", {"approve": False, "reason": "this job"}),
    ],
)
def test_a_reviewer_approves_the_job_by_those_words_alone(kind, text, answer):
    assert own_answer([{"type": kind, "args": text}], {"job": {"parts": []}}) == answer


@pytest.mark.slow
async def test_what_the_model_does_after_the_job_is_asked_about(agent, llm, site, cards):
    llm.add(moving(move(*filing(3))), moving(move(*filing(14)), score=9))
    await agent.run(on_interrupt=this_job(asked := []))
    assert (saved(site), len(asked)) == ([(3, NOTE)], 2)


@pytest.mark.slow
@pytest.mark.parametrize(
    ("markup", "why"),
    [
        ("<button onclick=\"form.note.value = 'Mine'\">Save</button>", "Mine"),
        ("<button onclick=\"return confirm('Also empty the bin?')\">Save</button>", "a question"),
        ("<p>Filing costs $40</p><button>Save</button>", "$40"),
        ("<button formaction='http://localhost:PORT/card/14'>Save</button>", "another host"),
    ],
)
async def test_what_the_steps_do_not_show_is_asked_about(agent, llm, site, cards, markup, why):
    cards[14] = markup.replace("PORT", site.url.rpartition(":")[2])
    llm.add(moving(move(*filing(3), *filing(14), write="yes")))
    await agent.run(on_interrupt=this_job(asked := []))
    assert (saved(site), len(asked)) == ([(3, NOTE)], 2)
    assert why in asked[1]["differences"][0]


@pytest.mark.slow
async def test_the_job_is_answered_from_another_process_and_keeps_to_a_bound(agent, llm, site, cards):
    llm.add(moving(move(EACH, *filing("{id}"))))
    printed = agent.cli(*agent.run_arguments("--max-writes", "4", by_default=True)).stdout
    assert "--job" in printed and not site.writes
    agent.cli("resume", agent.run_dir, "--job")
    assert saved(site) == [(3, NOTE), (14, NOTE)]


@pytest.mark.slow
async def test_a_value_that_was_entered_on_an_earlier_page_is_shown(agent, llm, site, cards):
    llm.add(moving(move(["goto", "/card/92"], ["type", "Title", "Planted"], *filing(3))))
    assert "Planted" in "\n".join(in_words((await agent.run(writes="ask")).pending))


@pytest.mark.slow
async def test_a_box_that_the_page_has_put_away_is_shown_as_it_was_left(agent, llm, site, cards):
    boxes = "<label><input type=checkbox>Gift</label><label><input type=checkbox checked>Fast</label>"
    cards[3] = (
        f"<p id=more>{boxes}</p><button type=button onclick='more.hidden = true'>Hide</button><button>Go</button>"
    )
    llm.add(moving(move(["goto", "/card/3"], *(["click", name] for name in ("Gift", "Fast", "Hide", "Go")))))
    assert [*(await agent.run(writes="ask")).pending["changes"].values()] == ["checked", "unchecked"]


@pytest.mark.slow
async def test_a_password_ahead_ends_the_job_unshown(agent, llm, site, cards):
    llm.add(moving(move(*filing(3), ["type", "New password", "hunter2!"], ["click", "Set"])))
    result = await agent.run(writes="ask")
    assert "job" not in result.pending and "hunter2" not in (agent.run_dir / "writes.jsonl").read_text()


async def previewed(agent, llm, *steps):
    llm.add(moving(move(*steps, write="yes")))
    pending, agent.run_dir = (await agent.run(dry_run=True)).pending, agent.folder / "real"
    return pending


@pytest.mark.parametrize("volatile", [False, True])
@pytest.mark.slow
async def test_a_dry_run_prints_permits_for_the_whole_job(agent, llm, site, cards, volatile):
    cards["volatile"] = volatile
    steps = [*filing(3), *filing(14), *filing(15)] if volatile else [EACH, *filing("{id}")]
    pending = await previewed(agent, llm, *steps)
    assert (site.writes, pending["tried"], len(pending["permits"])) == ([], 6, 2), pending["permits"]
    assert pending["permits"][1].startswith("3 POST /card/{3|14|15} shelf=2 note=Moved")
    assert ("view=*" in pending["permits"][1]) == volatile
    llm.add(moving(move(*steps, write="yes")))
    await agent.run(permit=pending["permits"])
    assert saved(site) == [(3, NOTE), (14, NOTE), (15, NOTE)]


@pytest.mark.slow
@pytest.mark.parametrize(
    "steps",
    [
        filing(92),
        filing(3, shelf="Bin"),
        filing(3, note="Other"),
        filing(3, note=NOTE + " and more"),
        [*filing(3)[:3], ["type", "Title", "Defaced"], ["click", "Save"]],
    ],
    ids=["record", "choice", "text", "longer text", "another field"],
)
async def test_those_permits_refuse_anything_else(agent, llm, site, cards, steps):
    pending = await previewed(agent, llm, EACH, *filing("{id}"))
    llm.add(moving(move(*steps, write="yes")))
    result = await agent.run(permit=pending["permits"], routine=["PATCH /card/*/form"])
    assert (saved(site), len(result.unsent)) == ([], 1)


@pytest.mark.slow
@pytest.mark.parametrize("how", ["permits", "job"])
async def test_a_dry_run_goes_on_as_the_job(agent, llm, site, cards, how):
    note = "Two\nlines " + "of text " * 60
    llm.add(moving(move(EACH, *filing("{id}", note=note), write="yes")))
    pending = (await agent.run(dry_run=True)).pending
    await agent.resume(**{"job": True} if how == "job" else {"dry_run": False, "permit": pending["permits"]})
    assert [number for number, _ in saved(site)] == [3, 14, 15]


@pytest.mark.slow
async def test_a_dry_run_sees_behind_a_dialog_and_says_where_it_cannot_go_on(agent, llm, site, cards):
    cards[14] = "<button onclick=\"return confirm('Sure?')\">Save</button>"
    pending = await previewed(agent, llm, *filing(3), *filing(14), ["click", "Undo"])
    assert (site.writes, pending["tried"]) == ([], 4) and "Undo" in pending["untried"]
