"""The look at the site after a write, judged by what the server holds."""

import pytest
from aiohttp import web
from mcp_server.stepping import stepping
from support.credulous import button, field, form, outcomes, post
from support.merging import PROFILES
from support.scripted import click, do, done, dreamt, fill, impossible, score, step, subgoal, write
from support.site import html, redirect
from support.verifiers import check, lines_in, looking_for, pages_in, saying

ADDING = (fill("Name", "Ada"), fill("Town", "Bern"), click("Save"))


def site_checks(result):
    return [(each.verdict, each.quote) for each in result.checks if each.kind == "site"]


@pytest.mark.parametrize("profile", PROFILES)
@pytest.mark.slow_except("fast")
async def test_one_call_sees_the_criteria_and_fresh_pages_and_nothing_that_the_actor_said(club, agent, llm, profile):
    agent.profile = profile
    llm.add(subgoal("Send it", criteria=["Ada from Bern is a member"], notes=["A private thought"]))
    llm.add(do(*ADDING), *dreamt(), score(9, done=True))
    llm.always(
        done("I have added her", 0.4, criteria=["Anything at all"], delivered=["write"]), looking_for(["Town: Bern"])
    )
    result = await club.add_ada()
    assert (result.status, result.verified, result.confidence, result.raw_confidence) == ("done", True, 0.8, 0.4)
    assert site_checks(result) == [("holds", "Town: Bern")] and result.checks[0].where.endswith("/member?id=2")
    [call] = llm.asked("Verification")
    assert "- Ada from Bern is a member" in call.user and call.line("Task: ") == "Add Ada from Bern"
    assert not any(said in call.user for said in ("Anything at all", "private thought", "I have added", "Stored Ada"))
    assert agent.nodes()[-3:] == ["analyze", "verify", "conclude"] and result.url == club.site.url + "/"
    assert len(club.site.writes) == 1 and club.site.requests("/member")[0].headers["Cache-Control"] == "no-cache"


async def test_a_task_that_writes_nothing_costs_no_call_and_no_load(club, agent, llm):
    llm.add(done("Uma", evidence=["Uma"], delivered=["answer"]))
    result = await agent.run("Who is first?")
    assert (result.verified, result.confidence, result.usage.calls) == (None, 0.9, 1)
    assert len(club.site.requests("/")) == 1


@pytest.mark.slow_except("no action")
@pytest.mark.parametrize("acts", [False, True], ids=["no action", "only on the page"])
async def test_criteria_with_no_write_lower_the_confidence(club, agent, llm, acts):
    club.site["/"] = "<p>Uma</p>" + button("Suspend", "this.textContent = 'Suspended'")
    llm.add(write(click("Suspend"), irreversible=True) if acts else [])
    llm.add(done("Uma", criteria=["Uma is suspended"], evidence=["Uma"], delivered=["answer"]))
    result = await agent.run("Suspend Uma")
    assert (result.status, result.confidence) == ("done", 0.5) and "no change was sent" in result.reason


@pytest.mark.slow
@pytest.mark.parametrize("harm", ["dropped", "changed"])
async def test_a_failed_check_goes_back_once_and_then_fails_the_run(club, agent, llm, harm):
    club.harm["Ada"] = harm
    club.script(evidence=["Stored Ada"])
    llm.always(looking_for(["Town: Bern"]))
    result = await club.add_ada()
    assert (result.status, result.verified, result.confidence) == ("failed", False, 0)
    assert "The site lists Town: Bern" in result.reason and agent.nodes().count("verify") == 2
    [_], told = llm.asked("Verification"), llm.asked("Analysis")[-1]
    assert "NOT so" in told.user and "Stored Ada" not in told.page and len(club.site.writes) == 1


@pytest.mark.slow
async def test_a_dropped_write_is_sent_again_only_by_the_usual_rule(club, agent, llm):
    club.harm["Ada"] = "dropped"
    again = [*subgoal("Open the form"), do(click("New member")), score(9, done=True), *subgoal("Once more")]
    club.script(done(), again, do(*ADDING), do(*ADDING, repeat=True), *dreamt(), score(9, done=True))
    llm.always(looking_for(["Town: Bern"]))
    result = await club.add_ada()
    assert (result.status, result.verified, club.names, len(club.site.writes)) == ("done", True, ["Ada"], 2)
    assert any("already" in event.get("reason", "") for event in agent.events("simulate"))


@pytest.mark.slow_except("flash")
@pytest.mark.parametrize(
    ("lands_on", "quote"),
    [("/", "Stored Ada"), ("/thanks", "All has been stored"), ("/", "Members"), ("/", "Former"), ("/", "…")],
    ids=["flash", "receipt", "heading", "option", "nothing"],
)
async def test_a_credulous_verifier_cannot_verify_a_dropped_write(club, llm, lands_on, quote):
    club.harm["Ada"], club.lands_on = "dropped", lands_on
    club.script(evidence=["New member"], confidence=1)
    llm.add(saying(check("holds", quote)))
    result = await club.add_ada()
    assert (result.status, result.verified, result.confidence, club.names) == ("done", None, 0.7, [])
    assert "Not confirmed on the site" in result.reason


async def test_a_message_that_waits_for_the_next_load_is_no_proof(agent, site, llm):
    waiting = []
    site["/"] = lambda _: f"<p role=alert>{waiting.pop() if waiting else ''}</p>" + button("Archive", post("/archive"))
    site["/archive"] = lambda _: waiting.append("It is archived") or web.json_response({})
    llm.add(write(click("Archive")), done(), saying(check("holds", "It is archived")))
    assert (await agent.run()).verified is None and "It is archived" not in lines_in(llm.asked("Verification")[0])


@pytest.mark.slow
async def test_a_counter_that_has_moved_on_another_page_is_no_sign_of_a_write(agent, site, llm):
    site["/"] = lambda _: f"<p>Unread: {2 - bool(site.requests('/ticket'))}</p><a href=/ticket>Printer jam</a>"
    site["/ticket"], site["/close"] = "<h1>Printer jam</h1>" + form("Close", "/close"), redirect("/ticket#closed")
    llm.add(subgoal("Open it"), do(click("Printer jam")), score(9, done=True), write(click("Close")), done())
    llm.add(saying(check("holds", "Printer jam")))
    assert (await agent.run("Close the ticket")).verified is None
    assert len(pages_in(llm.asked("Verification")[0])) == 2


@pytest.mark.slow
async def test_a_value_that_shows_only_nearly_is_not_verified(agent, site, llm):
    site["/"] = lambda _: form("Save", "/save", field("note")) + "<p>Print 2 pages today</p>" * len(site.writes)
    site["/save"] = redirect("/")
    llm.add(write(fill("Note", "Print 23 pages today"), click("Save")), done(), saying(check("holds", "Print")))
    result = await agent.run()
    assert result.verified is None and 'Note is "Print 23 pages today"' in result.reason


@pytest.mark.slow
async def test_a_criterion_that_the_reply_leaves_out_is_unseen(club, llm):
    llm.add(subgoal("Send it", criteria=["Ada is listed", "Ada is welcomed"]), do(*ADDING), *dreamt())
    llm.add(score(9, done=True), done(), looking_for(["Ada"]))
    result = await club.add_ada()
    assert result.verified is None and "Ada is welcomed" in result.reason


@pytest.mark.slow
async def test_a_write_that_nobody_asked_for_is_named(club, agent, llm):
    club.script(write(click("Suspend")))
    llm.add(saying(check("holds", "Town: Bern", writes=[1]), unasked=["write 2"]))
    result = await club.add_ada()
    assert (result.status, result.verified, club.members[0]["state"]) == ("failed", False, "suspended")
    assert 'does not ask for: click button "Suspend"' in result.reason and agent.nodes().count("verify") == 1


@pytest.mark.slow
@pytest.mark.parametrize("harm", ["lost", "error", "slow", "dropped and lost", "dropped and error"])
async def test_a_fresh_page_settles_a_write_whose_reply_says_nothing(club, agent, llm, harm):
    club.harm["Ada"] = harm
    llm.add(subgoal("Open the form"), do(click("New member")), score(9, done=True))
    club.script()
    llm.always(looking_for(["Town: Bern"]))
    result = await agent.run("Add Ada from Bern")
    arrived = "dropped" not in harm
    assert (result.status, result.verified) == (("done", True) if arrived else ("failed", False))
    assert (outcomes(result), result.writes[0]["arrived"]) == (["sent" if arrived else "failed"], arrived)
    assert club.names == (["Ada"] if arrived else []) and len(club.site.requests("/members")) == 1
    assert result.confidence == (0.9 if arrived else 0) and bool(result.unsent) != arrived


@pytest.mark.slow
async def test_an_analyst_that_gives_up_on_a_lost_reply_is_told_that_it_arrived(club, llm):
    club.harm["Ada"], club.site["/new"] = "lost", club.site.routes["/new"] + "<a href=/>All members</a>"
    club.script(impossible("The site is down"))
    llm.always(looking_for(["Ada"]))
    result = await club.add_ada()
    assert (result.status, result.verified) == ("done", True) and "ARRIVED" in llm.asked("Analysis")[-1].user


@pytest.mark.slow
async def test_it_runs_after_an_approval_in_a_new_browser(club, agent, llm):
    club.script()
    llm.add(looking_for(["Town: Bern"]))
    assert (await club.add_ada(writes=None)).verified is None and not club.names
    assert (await agent.resume(approve=True)).verified is True


@pytest.mark.slow
async def test_resume_looks_again_for_a_write_that_was_left_open(club, agent, llm):
    club.harm["Ada"], club.site["/new"] = "lost", club.site.routes["/new"] + "<a href=/>All members</a>"
    club.script(impossible("The site is down"))
    llm.add(saying(check("unseen")))
    assert outcomes(await club.add_ada()) == ["unknown"]
    llm.always(looking_for(["Ada"]))
    result = await agent.resume()
    assert (result.status, result.verified, outcomes(result), club.names) == ("done", True, ["sent"], ["Ada"])


@pytest.mark.slow
async def test_it_loads_no_address_that_could_write_and_lets_no_write_out(agent, site, llm):
    site["/"] = form("Pay", "/pay") + "<a href=/drop?id=1>Delete</a><script>fetch('/seen', {method: 'POST'})</script>"
    site["/pay"] = "<h1>Paid</h1>" + form("Confirm", "/confirm")
    site["/confirm"] = lambda _: redirect("/finish?token=0123456789abcdef")
    site["/finish"], site["/drop"] = "<a href=/>Home</a>", lambda _: html("<h1>Gone</h1>")
    llm.add(write(click("Pay")), write(click("Confirm")), subgoal("Go home"), do(click("Home")), score(9, done=True))
    llm.add(write(click("Delete"), irreversible=True), done())
    await agent.run(reads="rules")
    assert [len(site.requests(path)) for path in ("/pay", "/confirm", "/finish", "/drop", "/seen")] == [1, 1, 1, 1, 0]
    assert len(pages_in(llm.asked("Verification")[0])) == 1


@pytest.mark.slow
async def test_a_page_comes_from_the_server_and_not_from_a_service_workers_cache(club, site, llm):
    worker = """oninstall = (event) => event.waitUntil(caches.open('pages').then((cache) => cache.add('/')));
    onfetch = (event) => { if (new URL(event.request.url).pathname == '/') event.respondWith(caches.match('/')) };"""
    site["/worker.js"] = lambda _: web.Response(text=worker, content_type="text/javascript")
    site["/new"] = site.routes["/new"] + "<script>navigator.serviceWorker.register('/worker.js')</script>"
    llm.add(subgoal("Wait"), do(step("wait", None, "1")), score(9, done=True))
    club.script()
    llm.always(looking_for(["| Ada |"]))
    assert (await club.add_ada()).verified is True and "Ada" not in llm.asked("Analysis")[-1].page


@pytest.mark.slow
async def test_a_page_that_hands_over_a_file_as_it_loads_does_not_do_so_again(agent, site, llm):
    site["/"], site["/export"] = form("Export", "/export"), lambda _: redirect("/ready")
    site["/ready"] = "<h1>Ready</h1><script>location = '/file'</script>"
    site["/file"] = lambda _: web.Response(text=str(len(site.seen)), headers={"Content-Disposition": "attachment"})
    llm.add(write(click("Export")), done(delivered=["download"]))
    result = await agent.run()
    assert (len(site.requests("/ready")), len(result.downloads), result.status) == (2, 1, "done")


@pytest.mark.slow
async def test_a_spent_budget_leaves_the_change_unconfirmed(club, llm):
    club.script(evidence=["Stored Ada"])
    result = await club.add_ada(max_calls=7)
    assert (result.status, result.verified, result.confidence) == ("done", None, 0.7) and "max_calls" in result.reason


@pytest.mark.slow
async def test_the_record_is_found_in_a_list_that_is_too_long_to_be_shown(club, llm):
    club.members += [{"name": f"Member {n}", "town": "", "kind": "Full", "state": "active"} for n in range(1500)]
    club.script()
    llm.add(looking_for(["| Ada |"]))
    assert (await club.add_ada()).verified is True and len(llm.asked("Verification")[0].user) < 40_000


@pytest.mark.parametrize(
    ("harm", "evidence", "verified"),
    [
        ("", ["Ada"], True),
        ("", ["Stored Ada"], None),
        ("", [], None),
        ("dropped", ["Uma"], None),
        ("changed", ["Ada"], None),
    ],
    ids=["shown", "message", "no quote", "dropped", "changed"],
)
@pytest.mark.slow
async def test_finish_is_checked_against_a_fresh_page_with_no_model(club, tmp_path, harm, evidence, verified):
    club.harm["Ada"] = harm
    async with stepping(tmp_path, writes="auto") as steps:
        await steps.open(club.site.url + "/new")
        await steps.act(
            ("type", 'textbox "Name"', "Ada"), ("type", 'textbox "Town"', "Bern"), ("click", 'button "Save"')
        )
        result = await steps.finish(answer="Added her", evidence=evidence, changed_site=True)
    assert (result["verified"], result["usage"]["calls"]) == (verified, 0)
    assert result["confidence"] == 0.9 if verified else result["confidence"] <= 0.7
