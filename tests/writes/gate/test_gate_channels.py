"""Every way to write is held, and leaves the browser once when it is committed."""

import pytest
from support.site import html, redirect
from writes.gate.agent import paths, stragglers, until
from writes.gate.channels import CHANNELS, arrivals, button, post, script_at

from webuncertainty.core.writes.hold import Hold


@pytest.mark.parametrize("channel", CHANNELS)
async def test_a_write_arrives_only_when_committed_and_then_once(agent, site, channel):
    site["/buy"] = lambda _: html("Bought", 201)
    start = await agent.visit(CHANNELS[channel](site, "Buy", "/buy"))

    hold = await agent.hold("Buy")
    (request,) = hold.requests
    assert request.url.endswith("/buy")
    assert request.fields == ({"body": "PING"} if channel == "ping" else {"item": "book"})
    assert agent.browser.holding().matches(hold)
    await agent.browser.drop("it scored low")
    assert await agent.go_to(start)
    await stragglers()
    assert not site.writes
    assert len(agent.recorded("dropped")) == 1

    assert (await agent.hold("Buy")).matches(hold)
    assert not site.writes
    effect = await agent.commit()
    assert effect.sent[-1].status == (None if channel == "websocket" else 201)
    await until(lambda: arrivals(site, "/buy"))
    await agent.go_to(start)
    await stragglers()
    assert len(arrivals(site, "/buy")) == 1


@pytest.mark.parametrize("channel", ["form", "fetch", "beacon", "worker", "websocket"])
@pytest.mark.slow_except("form", "websocket")
async def test_a_flagged_action_sends_its_write_once(agent, site, channel):
    await agent.visit(CHANNELS[channel](site, "Buy", "/buy"))
    effect = await agent.commit_flagged("Buy")
    await until(lambda: site.writes)
    assert paths(site) == ["/buy"]
    assert len(effect.sent) == 1


@pytest.mark.parametrize("method", ["PUT", "PATCH", "DELETE", "MKCOL"])
@pytest.mark.slow_except("DELETE", "MKCOL")
async def test_any_unsafe_method_is_held(agent, site, method):
    await agent.visit(button("Do", f"fetch('/thing', {{method: '{method}'}})"))
    assert (await agent.hold("Do")).requests[0].method == method
    assert not site.writes


async def test_a_read_that_is_redirected_to_a_write_is_held_at_the_hop(agent, site):
    agent.gate.bounds.read = ["/find"]
    site["/find"] = lambda _: redirect("/buy", 307)
    await agent.visit(CHANNELS["form"](site, "Find", "/find"))
    assert (await agent.hold("Find")).requests[0].url == f"{site.url}/buy"
    assert paths(site) == ["/find"]


async def test_a_request_that_a_service_worker_forwards_is_held(agent, site):
    forward = "onactivate = () => clients.claim(); onfetch = (e) => e.respondWith(fetch(e.request))"
    script_at(site, "/forward.js", forward)
    await agent.visit(
        "<script>navigator.serviceWorker.register('/forward.js')</script>" + CHANNELS["form"](site, "Buy", "/buy")
    )
    await agent.browser.driver.page.wait_for_function("navigator.serviceWorker.controller")
    await agent.hold("Buy")
    assert not site.writes
    effect = await agent.commit()
    assert (paths(site), effect.sent[0].status) == (["/buy"], 200)


async def test_a_synchronous_request_is_held_though_it_freezes_the_page(agent, site):
    await agent.visit(button("Buy", "const x = new XMLHttpRequest(); x.open('POST', '/buy', false); x.send('a=1')"))
    await agent.hold("Buy")
    assert not site.writes
    await agent.commit()
    assert paths(site) == ["/buy"]


async def test_a_worker_that_takes_its_time_is_waited_for(agent, site):
    source = script_at(site, "/slow.js", f"onmessage = () => setTimeout(() => {post('/buy')}, 120)")
    await agent.visit(f"<script>w = new Worker('{source}')</script>" + button("Buy", "w.postMessage(1)"))
    assert isinstance(await agent.click("Buy"), Hold)


async def test_one_decision_sees_all_that_a_click_sends(agent, site):
    await agent.visit(button("Buy", f"{post('/stock')}; {post('/buy')}"))
    assert {request.url for request in (await agent.hold("Buy")).requests} == {f"{site.url}/stock", f"{site.url}/buy"}
    await agent.commit()
    assert sorted(paths(site)) == ["/buy", "/stock"]


async def test_a_commit_covers_its_follow_ups(agent, site):
    await agent.visit(button("Buy", f"{post('/order')}.then(() => {post('/pay')})"))
    await agent.hold("Buy")
    effect = await agent.commit()
    assert paths(site) == ["/order", "/pay"]
    assert [request.status for request in effect.sent] == [200, 200]


async def test_files_that_differ_only_in_their_bytes_are_two_writes(agent, site):
    send = "for (const n of [200, 201]) fetch('/part', {method: 'PUT', body: new Blob([new Uint8Array([n])])})"
    await agent.visit(button("Upload", send))
    await agent.hold("Upload")
    await agent.commit()
    assert paths(site) == ["/part", "/part"]


WORKERS = {
    "dedicated": "new Worker('/socket.js')",
    "module": "new Worker('/socket.js', {type: 'module'})",
    "nested": "new Worker('/outer.js')",
    "shared": "new SharedWorker('/socket.js')",
    "service": "navigator.serviceWorker.register('/socket.js')",
    "blob": "new Worker(blob(source))",
    "blob module": "new Worker(blob(`import '${location.origin}/socket.js'`), {type: 'module'})",
    "blob in a blob": "new Worker(blob(`try { self.inner = new Worker(URL.createObjectURL(new Blob([${quoted}]))) }"
    "catch { ${source} }`))",
    "cached": "fetch('/socket.js').then((reply) => reply.text()).then(() => self.inner = new Worker('/socket.js'))",
    "redirected": "new Worker('/moved.js')",
    "from a service worker": "navigator.serviceWorker.register('/serving.js');"
    "navigator.serviceWorker.oncontrollerchange = () => self.inner = new Worker('/served.js')",
    "data": "new Worker('data:text/javascript,' + encodeURIComponent(source))",
    "data module": "new Worker('data:text/javascript,' + encodeURIComponent(source), {type: 'module'})",
}


@pytest.mark.parametrize("kind", WORKERS)
@pytest.mark.slow_except("dedicated", "shared", "service", "blob", "data")
async def test_a_worker_runs_but_gets_no_socket(agent, site, kind):
    source = (
        f"const report = (how) => fetch('{site.url}/' + how, {{mode: 'no-cors'}});"
        f"try {{ const s = new WebSocket('ws://127.0.0.1:{site.port}/buy'); s.onerror = () => report('refused');"
        "s.onopen = () => (s.send('item=book'), report('opened')) } catch { report('refused') }"
    )
    script_at(site, "/socket.js", source)
    site["/moved.js"] = lambda _: redirect("/socket.js")
    serve = "onfetch = (e) => { e.request.url.endsWith('/served.js') && e.respondWith(fetch('/socket.js')) }"
    script_at(site, "/serving.js", f"onactivate = () => clients.claim(); {serve}")
    script_at(site, "/outer.js", "self.inner = new Worker('/socket.js')")
    parts = (
        f'source = "{source}", quoted = JSON.stringify(source), blob = (s) => URL.createObjectURL(new Blob([s], JS))'
    )
    await agent.visit(f"Shop<script>const JS = {{type: 'text/javascript'}}, {parts}; kept = {WORKERS[kind]}</script>")
    await until(lambda: site.requests("/refused") or site.requests("/opened"))
    assert not site.requests("/opened")
    assert not site.writes


async def test_streams_that_cannot_be_held_are_not_offered(agent):
    await agent.visit("Shop")
    assert await agent.js("[typeof WebSocketStream, typeof WebTransport]") == ["undefined", "undefined"]
