"""One approval for an `each`, judged by what the server receives."""

import json

import pytest
from support.scripted import foresee, last_turn, move, moving
from support.site import redirect

ROWS = [{"id": str(number)} for number in (3, 14, 15, 92)]
ARCHIVE = [["goto", "/card/{id}"], ["select", "Shelf", "Archive"], ["click", "Save"]]


@pytest.fixture
def cards(site, agent, llm):
    """Each card's form sends back its own title and version. The fixture holds further markup by card."""
    extra = {}

    def card(seen):
        if seen.method == "POST":
            return redirect("/")
        number = int(seen.path.rpartition("/")[2])
        return f"""<form method=post><label>Title <input name=title value="Card {number**2}"></label>
          <label>Shelf <select name=shelf><option value=1>Desk<option value=2>Archive</select></label>
          <input type=hidden name=version value={number % 5}><button {extra.get(number, "")}>Save</button></form>"""

    site["/"], agent.profile = "Cards", "fast"
    for row in ROWS:
        site[f"/card/{row['id']}"] = card
    llm.add(moving(move(["each", json.dumps(ROWS)], *ARCHIVE, write="yes")))
    llm.always(foresee(), last_turn())
    return extra


def saved(site):
    return [int(each.path.rpartition("/")[2]) for each in site.writes]


def answering(asked, approve=True):
    return lambda pending: asked.append(pending) or {"approve": approve}


@pytest.mark.parametrize("confirms", [False, True])
@pytest.mark.slow_except("True")
async def test_one_question_covers_the_rows_and_their_own_fields(agent, site, cards, confirms):
    cards |= {number: f"onclick=\"return confirm('Save card {number}?')\"" for number in (3, 14, 15, 92) if confirms}
    await agent.run(on_interrupt=answering(asked := []))
    assert (saved(site), [each["rows"] for each in asked]) == ([3, 14, 15, 92], [ROWS])
    assert confirms or asked[0]["own_fields"] == ["title", "version"]


@pytest.mark.slow
async def test_the_answer_holds_in_a_new_process(agent, site, cards):
    assert (await agent.run(writes="ask")).pending["rows"] == ROWS and not site.writes
    agent.cli("resume", agent.run_dir, "--approve")
    assert saved(site) == [3, 14, 15, 92]


@pytest.mark.slow
async def test_a_no_sends_no_row(agent, site, cards):
    await agent.run(on_interrupt=answering(asked := [], approve=False))
    assert (saved(site), len(asked)) == ([], 1)


@pytest.mark.slow
@pytest.mark.parametrize(
    "script", ["form.title.value = 'Mine'", "form.shelf.value = 1", "form.version.value = 77", "fetch('/card/3', post)"]
)
@pytest.mark.parametrize("question", ["", "confirm('Sure?');"])
async def test_what_a_script_adds_at_the_click_is_not_covered(agent, site, cards, script, question):
    cards |= {number: f'onclick="{question}"' for number in (3, 14, 92)}
    cards[15] = f"onclick=\"const post = {{method: 'POST'}}; {question} {script}\""
    await agent.run(on_interrupt=lambda pending: {"approve": "rows" in pending})
    assert saved(site) == [3, 14]


@pytest.mark.slow
@pytest.mark.parametrize("bound", [{"max_writes": 2}, {"permit": ["2 POST /card/*"]}])
async def test_a_bound_counts_each_row(agent, site, cards, bound):
    await agent.run(on_interrupt=lambda pending: {"approve": "permit" not in bound}, **bound)
    assert saved(site) == [3, 14]
