"""dream, approve and commit, counted at the server."""

import asyncio
import json

import pytest
from aiohttp import web
from support.merging import action_in
from support.scripted import (
    click,
    do,
    done,
    dreamt,
    fill,
    option,
    predict,
    propose,
    quoting,
    score,
    step,
    subgoal,
    write,
)
from support.site import html, redirect

POINTS = {"old": 6, "new": 9, "all": 1}
FORM = """<form method=post action=/save><label>Name <input name=who></label>
    <input type=hidden name=csrf_token value=t0ken><button>Save</button></form>"""


def sends(label, path, body="''", then=""):
    return f"""<button onclick="fetch('{path}', {{method: 'POST', body: {body}}}){then}">{label}</button>"""


@pytest.mark.slow_except("paper")
async def test_a_write_is_dreamt_from_its_request_and_sent_once(agent, llm, site):
    site["/"] = FORM

    def nothing_sent_yet(call):
        assert not site.writes
        return predict()[1]

    llm.add(subgoal("Save"), do(fill("Name", "Test One"), click("Save")), ("Prediction", nothing_sent_yet))
    llm.add(score(8), score(7, done=True), done())
    result = await agent.run()
    assert [seen.form["who"] for seen in site.writes] == ["Test One"]
    assert f'POST {site.url}/save with who="Test One", csrf_token="(hidden)"' in llm.asked("Prediction")[0].user
    assert "answered HTTP 200" in llm.asked("Evaluation")[1].user
    assert agent.nodes()[6:] == [
        "simulate",
        "dream",
        "approve",
        "commit",
        "accept",
        "backprop",
        "mcts",
        "analyze",
        "verify",
        "conclude",
    ]
    assert [(each["method"], each["status"], each["outcome"]) for each in result.writes] == [("POST", 200, "sent")]
    assert [entry["outcome"] for entry in agent.journal("commit")] == ["unknown", "sent"]


async def test_a_commit_that_scores_low_still_returns_to_analyze(agent, llm, site):
    site["/"] = FORM + "<a href=/other>Other</a>"
    llm.add(
        subgoal("Save"),
        propose(option(click("Save")), option(click("Other"), confidence=0.8)),
        dreamt(),
        score(2),
        done(),
    )
    await agent.run()
    assert agent.nodes()[-7:] == ["commit", "retry_sibling", "backprop", "mcts", "analyze", "verify", "conclude"]
    assert "Saved" in llm.asked("Analysis")[1].page


@pytest.mark.slow
async def test_a_rejected_dream_stays_closed_for_those_values_however_they_are_sent(agent, llm, site):
    site["/"] = FORM
    llm.add(subgoal("Save"), do(fill("Name", "Wrong"), click("Save")), dreamt(2))
    llm.add(do(fill("Name", "Wrong"), step("press", "Name", "Enter")))
    llm.add(do(fill("Name", "Wrong")), score(6), do(click("Save")))
    llm.add(write(fill("Name", "Right"), click("Save")), done())
    await agent.run()
    assert [seen.form["who"] for seen in site.writes] == ["Right"]
    assert len(llm.asked("Prediction")) == 2
    assert len(agent.journal("dropped")) == 2


@pytest.mark.slow
async def test_a_rejected_dream_opens_again_when_the_page_changes(agent, llm, site):
    site["/"] = f"""<p id=ship>By air</p><button onclick="ship.textContent = 'By sea'">Switch</button>{FORM}"""
    llm.add(subgoal("Save"), do(click("Save")), dreamt(2), do(click("Switch")), score(7))
    llm.add(do(click("Save")), dreamt(), score(9, done=True), done())
    await agent.run()
    assert len(site.writes) == 1


async def test_rival_flagged_actions_are_compared_and_only_the_best_is_performed(agent, llm, site):
    site["/"] = "".join(f"<p><a href=/delete/{name}>Delete {name}</a>" for name in ("old", "new", "all"))
    site["/delete/new"] = "Deleted"
    flagged = [option(click(f"Delete {name}"), irreversible=True) for name in ("old", "new", "all")]
    llm.add(subgoal("Delete"), propose(*flagged), done())
    llm.always(predict(), ("Evaluation", lambda call: score(POINTS[action_in(call).split()[-1][:-1]], done=True)[1]))
    result = await agent.run()
    assert [seen.path for seen in site.seen if "delete" in seen.path] == ["/delete/new"]
    assert [(each["method"], each["url"]) for each in result.writes] == [("GET", site.url + "/delete/new")]


async def test_a_flagged_action_is_not_performed_if_its_dream_is_bad(agent, llm, site):
    site["/"] = "<a href=/logout>Log out</a>"
    llm.add(subgoal("Stay"), do(click("Log out"), irreversible=True), dreamt(0), propose(), done())
    assert (await agent.run()).writes == []
    assert not site.requests("/logout")


@pytest.mark.parametrize("flagged", [False, True])
@pytest.mark.parametrize("points", [9, 1])
@pytest.mark.slow_except("fast-9-False")
async def test_a_confirmation_is_a_decision(agent, llm, site, flagged, points):
    site["/"] = """<button onclick="confirm('Erase all 500 files?') && fetch('/erase')">Tidy</button>"""
    site["/erase"] = "Erased"
    llm.add(subgoal("Tidy"), do(click("Tidy"), irreversible=flagged), dreamt() * flagged, dreamt(points))
    llm.add(score(9, done=True) if points == 9 else propose(), done())
    result = await agent.run()
    assert "Erase all 500 files?" in llm.asked("Prediction")[-1].user
    assert len(site.requests("/erase")) == len(result.writes) == (points == 9)


async def test_a_read_verdict_passes_the_request_and_is_no_commit(agent, llm, site):
    site["/"] = "<p id=out></p>" + sends(
        "Preview", "/preview", then=".then(r => r.text()).then(t => out.textContent = t)"
    )
    site["/preview"] = lambda _: web.Response(text="Rendered")
    llm.add(subgoal("Preview"), do(click("Preview")), predict(read_only=True), score(9, done=True), done())
    result = await agent.run()
    assert agent.nodes()[6:10] == ["simulate", "dream", "simulate", "accept"]
    assert "Rendered" in llm.asked("Evaluation")[0].page
    assert (result.writes, len(agent.journal("read"))) == ([], 1)


async def test_a_read_verdict_never_bypasses_deny(agent, llm, site):
    site["/"] = sends("Preview", "/preview")
    llm.scores_reads = True
    llm.add(subgoal("Preview"), do(click("Preview")), predict(read_only=True), score(9), propose(), done())
    result = await agent.run(writes="deny")
    assert not site.writes
    assert result.status == "done"


@pytest.mark.slow_except("fast")
async def test_a_needed_write_that_is_denied_fails_the_task_whatever_the_model_claims(agent, llm, site):
    site["/"] = FORM
    llm.add(subgoal("Save"), do(click("Save")), dreamt(), do(step("press", "Name", "Enter")), propose(), done())
    result = await agent.run(writes="deny")
    assert not site.writes
    assert (result.status, result.confidence) == ("failed", 0)
    assert "refused" in result.reason
    assert len(llm.asked("Prediction")) == 1


async def test_a_graphql_page_reads_freely_and_its_mutation_is_held(agent, llm, site):
    def query(text):
        return f"JSON.stringify({{query: '{text}'}})"

    site["/"] = sends("List", "/graphql", query("{ items { id } }"), ".then(() => this.after('None'))") + sends(
        "Drop", "/graphql", query("mutation { drop }")
    )
    llm.scores_reads = True
    site["/graphql"] = lambda _: web.json_response({"data": {"items": []}})
    llm.add(
        subgoal("List"),
        do(click("Drop")),
        predict(read_only=True),
        score(0),
        do(click("List")),
        score(9, done=True),
        done(),
    )
    await agent.run()
    assert [json.loads(seen.body)["query"] for seen in site.writes] == ["{ items { id } }"]
    assert len(llm.asked("Prediction")) == 1


@pytest.mark.parametrize(("policy", "reads", "arrives"), [("auto", True, 1), ("auto", False, 0), ("deny", True, 0)])
async def test_a_request_that_no_action_caused_passes_only_as_a_read(agent, llm, site, policy, reads, arrives):
    site["/"] = "Hello<script>fetch('/feed', {method: 'POST', body: 'page=1'})</script>"
    llm.add(predict(read_only=reads), done())
    await agent.run(writes=policy)
    assert len(site.writes) == arrives
    assert ("Blocked POST" in llm.asked("Analysis")[0].user) == (not arrives)
    assert len(agent.journal("blocked")) == 1 - arrives


@pytest.mark.slow
async def test_the_same_write_is_sent_again_only_when_asked_for_after_being_told(agent, llm, site):
    site["/"] = sends("Add", "/add")

    def asked_again(call):
        assert "already sent" in call.user
        assert len(site.writes) == 1
        return do(click("Add"), repeat=True)[1]

    llm.add(write(click("Add")), subgoal("Once more"), do(click("Add")), ("Candidates", asked_again))
    llm.add(dreamt(), score(9, done=True), done())
    assert len((await agent.run()).writes) == len(site.writes) == 2


@pytest.mark.slow
async def test_a_save_that_succeeds_while_the_page_shows_a_time_out_is_not_repeated(agent, llm, site):
    async def slowly(_):
        await asyncio.sleep(3)
        return "Saved"

    # The page's patience starts when the server has the request, so that the test needs no fast machine.
    site["/save"], site["/arrived"] = slowly, lambda _: web.json_response(bool(site.writes))
    site["/"] = """<p id=out></p><button onclick="save()">Save</button><script>async function save() {
        const stop = new AbortController();
        fetch('/save', {method: 'POST', body: 'a=1', signal: stop.signal})
            .catch(() => out.textContent = 'Timed out. Try again.');
        const poll = setInterval(
            async () => await (await fetch('/arrived')).json() && (clearInterval(poll), stop.abort()), 100);
    }</script>"""
    llm.add(subgoal("Save"), do(click("Save")), dreamt(), score(2), subgoal("Save again"))
    llm.add(*[do(click("Save"))] * 3, propose(), quoting(confidence=0.95))
    result = await agent.run()
    assert "Timed out" in llm.asked("Analysis")[1].page
    assert len(site.writes) == 1
    assert [each["outcome"] for each in result.writes] == ["unknown"]
    assert "unknown" in result.reason
    assert result.confidence == 0.5


@pytest.mark.slow
async def test_a_500_under_a_success_banner_is_not_done(agent, llm, site):
    site["/"] = "<p id=out></p>" + sends("Save", "/save", then=".then(() => out.textContent = 'Saved successfully')")
    site["/save"] = lambda _: html("Oops", 500)
    llm.add(write(click("Save")), done())
    result = await agent.run()
    assert "Saved successfully" in llm.asked("Analysis")[1].page
    assert (result.status, result.writes[0]["status"]) == ("failed", 500)
    assert "500" in result.reason
    assert agent.branches()[0][0] != "accept"


@pytest.mark.slow
async def test_signing_in_is_journalled_as_such(agent, llm, site):
    site["/"] = """<form method=post action=/session><input name=user aria-label=User>
        <input type=password name=word aria-label=Password><button>Sign in</button></form>"""
    site["/session"], site["/home"] = lambda _: redirect("/home"), FORM
    llm.add(
        write(fill("User", "tester"), fill("Password", "plain-words"), click("Sign in")), write(click("Save")), done()
    )
    result = await agent.run()
    assert [each["sign_in"] for each in result.writes] == [True, False]
    assert "plain-words" not in result.model_dump_json()


@pytest.mark.slow
async def test_going_back_never_replays_a_commit(agent, llm, site):
    site["/"] = sends("Add", "/add") + "<button onclick='this.remove()'>Hide</button><a href=/next>Next</a>"
    site["/next"] = "Next"
    llm.add(
        write(click("Add")), subgoal("Go on"), propose(option(click("Hide")), option(click("Next"), confidence=0.8))
    )
    llm.add(score(1), score(9, done=True), done())
    await agent.run()
    assert "replay" in [event.get("went_back") for event in agent.events()]
    assert len(site.writes) == 1
