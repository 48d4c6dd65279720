"""`each`: the first row's writes are dreamt, the others need no call, and a row that differs goes to the model."""

import asyncio
import json

import pytest
from support.scripted import foresee, last_turn, move, moving
from support.site import redirect

from webuncertainty.core.errors import BrowserOutage
from webuncertainty.nodes import analyze, plan

OPEN = ["each", "SELECT id, title FROM t1 WHERE state = 'open'"]
CLOSE = [["click", "{title}"], ["type", "Comment", "Closing {id}"], ["click", "Close"]]


class Tracker:
    def __init__(self, site, count=4):
        self.site, self.odd = site, {}
        self.open = {number: number != 2 for number in range(1, count + 1)}
        site["/"] = self._list
        for number in self.open:
            site[f"/issue/{number}"] = lambda seen, number=number: self._issue(number, seen)

    def _list(self, _):
        rows = [
            f"<tr><td>{number}<td><a href=/issue/{number}>Bug {'ABCDEFGHIJKL'[number]}</a>"
            f"<td>{'open' if is_open else 'closed'}"
            for number, is_open in self.open.items()
        ]
        return f"<table><tr><th>Id<th>Title<th>State{''.join(rows)}</table>"

    def _issue(self, number, seen):
        if seen.method == "POST":
            self.open[number] = False
            return redirect(f"/issue/{number}")
        form = f"<form method=post><label>Comment <input name=comment></label>{self.odd.get(number, '')}"
        return f"<h1>Issue {number}</h1>" + (f"{form}<button>Close</button></form>" if self.open[number] else "Closed")

    @property
    def comments(self):
        return [each.form["comment"] for each in self.site.writes]


@pytest.fixture
def tracker(site):
    return Tracker(site)


def closing(write="no"):
    return moving(move(["collect", "Bug B"], OPEN, *CLOSE, write=write))


def schemas(llm):
    return [call.schema for call in llm.calls]


@pytest.mark.parametrize("write", ["no", "yes"])
@pytest.mark.slow_except("yes")
async def test_only_the_first_row_is_dreamt(agent, llm, tracker, write):
    llm.add(closing(write), foresee(), last_turn())
    result = await agent.run(profile="fast", max_subgoals=1)
    assert tracker.comments == ["Closing 1", "Closing 3", "Closing 4"]
    assert (result.status, schemas(llm)) == ("done", ["Turn", "Foresight", "Turn", "Verification"])
    assert 'comment="Closing 1"' in llm.calls[1].user and "Not done (3): 1 | Bug B; 3 | Bug D" in llm.calls[1].user
    assert "Done (3): " in llm.calls[2].said[-1]


@pytest.mark.parametrize("write", ["no", "yes"])
@pytest.mark.slow
async def test_a_row_that_differs_is_not_sent_and_the_rest_can_be_run_again(agent, llm, tracker, write):
    tracker.odd[3] = "<input type=hidden name=also value=delete>"
    others = ["each", "SELECT id, title FROM t1 WHERE state = 'open' AND id <> 3"]
    llm.add(closing(write), foresee(), moving(move(["goto", "/"], others, *CLOSE)), foresee(), last_turn())
    await agent.run(profile="fast")
    assert tracker.comments == ["Closing 1", "Closing 4"]
    told = llm.asked("Turn")[1].user
    assert "Done (1): 1 | Bug B. Not done (2): 3 | Bug D; 4 | Bug E" in told and "differs from the first" in told


@pytest.mark.slow
@pytest.mark.parametrize(("field", "sent"), [("kwota", 1), ("lock_version", 3)])
async def test_a_hidden_number_that_differs_passes_only_as_the_forms_bookkeeping(agent, llm, tracker, field, sent):
    tracker.odd = {number: f"<input type=hidden name={field} value={number * 700 + 50}>" for number in tracker.open}
    llm.add(closing(), foresee(), last_turn())
    await agent.run(profile="fast")
    assert len(tracker.comments) == sent


@pytest.mark.slow
async def test_a_rejected_first_row_sends_no_row(agent, llm, tracker):
    llm.add(closing("yes"), foresee(1), moving(), last_turn(score=None))
    await agent.run(profile="fast")
    assert not tracker.comments


@pytest.mark.slow
async def test_rows_that_write_nothing_stay_on_their_page(agent, llm, site):
    boxes = "".join(f"<label><input type=checkbox name={name}> {name}</label>" for name in "abc")
    site["/"], site["/pick"] = f"<form method=post action=/pick>{boxes}<button>Pick</button></form>", "Picked"
    llm.add(moving(move(["each", json.dumps([{"box": "a"}, {"box": "c"}, {"box": "a"}])], ["click", "{box}"])))
    llm.add(moving(move(["click", "Pick"]), score=8), foresee(), last_turn())
    await agent.run(profile="fast")
    assert [each.form for each in site.writes] == [{"a": "on", "c": "on"}]


@pytest.mark.slow
@pytest.mark.parametrize("passes", [False, True])
async def test_a_flagged_step_that_acts_only_on_the_page_counts_once_it_is_decided(agent, llm, site, passes):
    site["/"] = """<button>a</button><button>b</button><p id=out></p><script>
      const show = () => out.textContent = 'Stored: ' + (localStorage.gone ?? '')
      onclick = (event) => { localStorage.gone = (localStorage.gone ?? '') + event.target.textContent; show() }; show()
      </script>"""
    llm.add(moving(move(["each", '[{"n": "a"}, {"n": "b"}]'], ["click", "{n}"], write="yes")))
    llm.add(foresee(9 if passes else 1), last_turn(), last_turn())
    await agent.run(profile="fast")
    assert f"\nStored:{' ab' if passes else ''}" in llm.asked("Turn")[1].page.replace(" (new)", "")
    assert passes or "Stored: a" not in llm.asked("Turn")[1].page


@pytest.mark.slow
@pytest.mark.parametrize("killed_at", [1, 2, 4])
async def test_a_run_that_is_killed_goes_on_with_the_next_row_and_repeats_none(agent, llm, site, killed_at):
    tracker = Tracker(site, 7)
    llm.add(closing("yes"))
    llm.always(foresee(), last_turn())
    agent.profile = "fast"
    process = agent.spawn(*agent.run_arguments())
    while len(site.writes) < killed_at and process.poll() is None:
        await asyncio.sleep(0.005)
    process.kill()
    process.communicate()
    await agent.resume()
    assert tracker.comments == [f"Closing {number}" for number in (1, 3, 4, 5, 6, 7)]


@pytest.mark.slow
async def test_an_each_that_is_rejected_for_another_row_can_be_corrected_in_the_same_reply(agent, llm, tracker):
    everything = move(["collect", "Bug B"], ["each", "SELECT id, title FROM t1"], *CLOSE)
    llm.add(moving(everything), foresee(1, next=move(OPEN, *CLOSE)), foresee(), last_turn())
    await agent.run(profile="fast")
    assert tracker.comments == ["Closing 1", "Closing 3", "Closing 4"]
    assert schemas(llm)[:4] == ["Turn", "Foresight", "Foresight", "Turn"]


@pytest.mark.slow
async def test_one_move_looks_at_the_page_of_each_row(agent, llm, tracker):
    tracker.odd[3] = "<p>Wichtig</p>"
    llm.add(moving(move(["look"], ["collect", "Bug B"], OPEN, ["click", "{title}"], ["look"])))
    llm.add(last_turn("Issue 3", evidence=["Wichtig"]))
    result = await agent.run(profile="fast")
    assert [page.split("# ")[-1][:7] for page in llm.calls[1].said[-1].split("</page>")[1:4]] == [
        f"Issue {number}" for number in (1, 3, 4)
    ]
    assert (schemas(llm), result.confidence) == (["Turn", "Turn"], 0.9)


@pytest.mark.slow
@pytest.mark.parametrize("again", ["in another each", "in another spelling"])
async def test_a_row_is_not_sent_twice_although_its_form_has_a_nonce_of_its_own(agent, llm, site, again):
    form = "<form method=post action=/buy><input type=hidden name=k value=a{:031x}><button>Buy</button></form>"
    site["/"], site["/buy"] = "<a href=/book>Book</a>", lambda _: redirect("/")
    site["/book"] = lambda _: form.format(len(site.seen))
    rows = [{"item": "Book"}, {"item": "book"}] if again == "in another spelling" else [{"item": "Book"}]
    llm.add(moving(move(["each", json.dumps(rows)], ["click", "{item}"], ["click", "Buy"])))
    llm.add(moving(move(["each", '[{"item": "book"}]'], ["goto", "/{item}"], ["click", "Buy"]), score=9))
    llm.always(foresee(), last_turn())
    await agent.run(profile="fast")
    assert len(site.writes) == 1


@pytest.mark.slow
@pytest.mark.parametrize("node", ["analyze", "plan"])
async def test_an_each_goes_on_if_its_page_is_lost_between_two_searches(agent, llm, tracker, monkeypatch, node):
    module, name = (analyze, "_look") if node == "analyze" else (plan, "_plan")
    real = getattr(module, name)

    async def stopping(*arguments):
        if tracker.comments:
            monkeypatch.setattr(module, name, real)
            tracker.site["/issue/1"] = "Archived"
            raise BrowserOutage("The browser crashed")
        return await real(*arguments)

    monkeypatch.setattr(module, name, stopping)
    llm.add(closing("yes"), foresee(), last_turn())
    assert (await agent.run(profile="fast")).status == "interrupted"
    await agent.resume()
    assert tracker.comments == ["Closing 1", "Closing 3", "Closing 4"]
