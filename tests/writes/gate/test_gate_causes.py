"""Requests that no action caused are never held or committed: they pass as reads, or are aborted and recorded."""

import asyncio

import pytest
from support.site import redirect
from writes.gate.agent import judge_that, paths, stragglers, until
from writes.gate.channels import button, form, post, script_at

from webuncertainty.core.errors import ModelOutage
from webuncertainty.core.writes.hold import Hold
from webuncertainty.tools.browser.acting import ops
from webuncertainty.tools.browser.interception.in_flight import InFlightWrites
from webuncertainty.tools.gate import attribution, gate

PARTING = "<script>onpagehide = () => navigator.sendBeacon('/bye', 'a=1')</script>"
SOCKET_ON_LOAD = "<script>s = new WebSocket(`ws://${location.host}/seen`); s.onopen = () => s.send('a=1')</script>"


async def test_a_write_on_load_is_aborted_recorded_and_told(agent, site):
    await agent.visit(f"<script>{post('/seen')}</script>")
    assert not site.writes
    assert agent.recorded("blocked") == ["/seen"]
    assert any("Blocked POST" in notice for notice in agent.browser.driver.take_notices())


async def test_a_form_that_submits_itself_on_load_is_aborted(agent, site):
    await agent.visit(form(site, "Buy", "/buy") + "<script>onload = () => document.forms[0].submit()</script>")
    await until(lambda: agent.recorded("blocked"))
    assert not site.writes


async def test_the_judge_is_asked_once_for_a_shape_and_only_its_reads_pass(agent, site):
    agent.gate.judge = judge = judge_that(lambda request: request.endpoint.endswith("/list"))
    calls = ["/list", "/list", "/seen"]
    sure = "fetch('/state', {method: 'PUT'}); navigator.sendBeacon('/beacon')"
    await agent.visit(f"<script>{'; '.join(map(post, calls))}; {sure}</script>")
    await until(lambda: len(agent.records) == 5 and len(site.writes) == 2)
    assert paths(site) == ["/list", "/list"]
    assert sorted(agent.recorded("blocked")) == ["/beacon", "/seen", "/state"]
    assert len(judge.asked) == 2


@pytest.mark.slow
async def test_a_judge_that_fails_releases_nothing_and_is_asked_again(agent, site):
    def outage(_):
        raise ModelOutage("no reply")

    agent.gate.judge = judge_that(outage)
    with pytest.raises(ModelOutage):
        await agent.visit(f"<script>{post('/list')}</script>")
    assert not site.writes
    agent.gate.judge = judge_that(True)
    await agent.browser.open(site.url)
    assert paths(site) == ["/list"]


@pytest.mark.slow
async def test_a_page_that_never_repeats_itself_gets_only_so_many_verdicts(agent, site):
    await agent.visit("Shop")
    await agent.attempt(agent.step("press", value="Tab"))
    agent.gate.judge = judge = judge_that(False)
    await agent.visit("<script>for (let n = 0; n < 40; n++) fetch('/seen/' + n, {method: 'POST'})</script>")
    await until(lambda: len(agent.records) == 40)
    assert len(judge.asked) == gate.MOST_QUESTIONS


async def test_the_end_of_a_write_is_not_taken_for_the_arrival_of_the_next():
    in_flight = InFlightWrites()
    for event in (in_flight.made, in_flight.arrived, in_flight.made, in_flight.ended):
        event("POST", "https://shop.test/tick")
    assert await in_flight.wait(0)


@pytest.mark.slow
async def test_a_running_timer_is_not_credited_to_an_action(agent, site):
    ticking = f"<script>setInterval(() => {post('/tick')}, 40)</script>"
    await agent.visit(ticking + button("Open", "this.after('Opened')") + button("Buy", post("/buy")))
    assert not isinstance(await agent.click("Open"), Hold)
    await agent.browser.refresh()
    await agent.hold("Buy")
    await agent.commit()
    assert paths(site) == ["/buy"]
    assert "/tick" in agent.recorded("blocked")


async def test_a_request_that_is_slow_to_reach_the_gate_is_not_credited_to_the_next_action(agent, site, monkeypatch):
    async def slowly(*_):
        await asyncio.sleep(0.5)
        return True

    await agent.visit(button("Buy", post("/buy")))
    monkeypatch.setattr(agent.browser.driver.tabs.ownership, "owns", slowly)
    await agent.js(f"void {post('/late')}.catch(() => {{}})")
    assert [request.url for request in (await agent.hold("Buy")).requests] == [f"{site.url}/buy"]
    assert "/late" in agent.recorded("blocked")


async def test_a_request_that_comes_in_mid_step_does_not_cut_the_step_off(agent, site, monkeypatch):
    async def slow_click(driver, *arguments):
        await driver.page.evaluate(f"void {post('/autosave')}.catch(() => {{}})")
        await asyncio.sleep(0.6)
        return await perform(driver, *arguments)

    perform = ops.perform
    monkeypatch.setattr(ops, "perform", slow_click)
    await agent.visit(button("Buy", post("/buy")))
    assert f"{site.url}/buy" in [request.url for request in (await agent.hold("Buy")).requests]


async def test_what_comes_long_into_a_wait_is_not_part_of_the_commit(agent, site, monkeypatch):
    await agent.visit(button("Buy", post("/buy")))
    await agent.hold("Buy")
    monkeypatch.setattr(attribution, "STRAGGLER_SECONDS", 0)
    await agent.js(f"void {post('/autosave')}.catch(() => {{}})")
    await until(lambda: agent.recorded("blocked"))
    await agent.commit()
    assert paths(site) == ["/buy"]


@pytest.mark.parametrize("where", ["page", "frame"])
@pytest.mark.slow_except("page")
async def test_unload_beacons_neither_stop_a_link_nor_join_a_commit(agent, site, where):
    site["/frame"], site["/next"] = PARTING, "Next page"
    parting = PARTING if where == "page" else "<iframe src=/frame></iframe>"
    start = await agent.visit(f"{parting}<a href=/next>Next</a>{form(site, 'Buy', '/buy')}")
    assert not isinstance(await agent.click("Next"), Hold)
    assert await agent.go_to(start)
    await agent.hold("Buy")
    await agent.commit()
    await until(lambda: len(agent.recorded("blocked")) >= 2)
    assert paths(site) == ["/buy"]


async def test_tracking_does_not_stop_a_click(agent, site):
    site["/next"] = "Next page"
    tracked = button("Open", f"navigator.sendBeacon('{site.other_url}/track')")
    await agent.visit(f"{tracked}<a href=/next ping=/track>Next</a>")
    assert not isinstance(await agent.click("Open"), Hold)
    assert not isinstance(await agent.click("Next"), Hold)
    assert "Next page" in agent.text
    assert not site.writes


@pytest.mark.parametrize("sender", ["fetch", "socket", "shared worker"])
@pytest.mark.slow_except("fetch")
async def test_a_commit_does_not_cover_the_page_that_it_leads_to(agent, site, sender):
    script_at(site, "/seen.js", post("/seen"))
    site["/buy"] = lambda _: redirect("/thanks")
    site["/thanks"] = {
        "fetch": f"<script>{post('/seen')}</script>",
        "socket": SOCKET_ON_LOAD,
        "shared worker": "<script>w = new SharedWorker('/seen.js')</script>",
    }[sender] + "<script>setTimeout(() => {}, 300)</script>"
    await agent.visit(form(site, "Buy", "/buy"))
    await agent.hold("Buy")
    await agent.commit()
    await until(lambda: agent.recorded("blocked") or len(site.writes) > 1)
    assert paths(site) == ["/buy"]


async def test_a_write_sent_while_leaving_takes_a_flag(agent, site):
    site["/thanks"] = "Thanks"
    start = await agent.visit(button("Buy", "navigator.sendBeacon('/buy'); location = '/thanks'"))
    await agent.click("Buy")
    assert not site.writes
    await agent.go_to(start)
    await agent.commit_flagged("Buy")
    assert paths(site) == ["/buy"]


async def test_a_write_too_late_for_its_action_is_aborted(agent, site):
    await agent.visit(button("Buy", f"window.late = () => {post('/buy')}"))
    assert not isinstance(await agent.click("Buy"), Hold)
    await agent.js("late().catch(() => {})")
    await stragglers()
    assert (paths(site), agent.recorded("blocked")) == ([], ["/buy"])


async def test_a_retry_after_the_action_is_not_put_to_the_judge(agent, site):
    await agent.visit(button("Buy", post("/buy")))
    await agent.hold("Buy")
    await agent.commit()
    agent.gate.judge = judge_that(True)
    await agent.js(f"{post('/buy')}.catch(() => {{}})")
    await asyncio.wait_for(agent.gate.judging.wait(), 30)
    assert paths(site) == ["/buy"]


@pytest.mark.slow
@pytest.mark.parametrize("reads", [True, False])
async def test_a_tab_whose_load_waits_for_a_verdict_is_not_taken_for_hung(agent, site, reads):
    async def slow_judge(_):
        await asyncio.sleep(2.5)
        return reads

    await agent.visit(form(site, "Continue", "/next"))
    agent.gate.judge, agent.options.load_timeout = slow_judge, 4
    await agent.js("void setTimeout(() => document.forms[0].submit())")
    await until(lambda: agent.gate.judging.running)
    await agent.browser.refresh()
    assert ("Saved" if reads else "Continue") in agent.text
    assert paths(site) == ["/next"] * reads
    assert not any("responding" in notice for notice in agent.browser.driver.take_notices())
