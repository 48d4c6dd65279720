"""A write that is refused leaves nothing behind, and one control can serve two records."""

import asyncio
import json
from uuid import UUID

import pytest
from aiohttp import web
from playwright.async_api import async_playwright
from support.credulous import Credulous, approving, button, outcomes, post
from support.scripted import click, option
from support.site import Site

from webuncertainty.core.writes.approval_text import in_words

DATABASE = """const opened = new Promise((done) => { const asked = indexedDB.open('app');
  asked.onupgradeneeded = () => asked.result.createObjectStore('kept'); asked.onsuccess = () => done(asked.result) });
const shelf = async () => (await opened).transaction('kept', 'readwrite').objectStore('kept');
const reply = (asked) => new Promise((done) => (asked.onsuccess = () => done(asked.result)));"""
# How an application reads and stores its state.
STORES = {
    "localStorage": ("localStorage.done", "localStorage.done = text"),
    "sessionStorage": ("sessionStorage.getItem('done')", "sessionStorage.setItem('done', text)"),
    "IndexedDB": ("await reply((await shelf()).get(1))", "await reply((await shelf()).put(text, 1))"),
    "cookie": ("document.cookie.slice(5)", "document.cookie = `done=${text}; max-age=999`"),
    "on leaving": ("localStorage.done", "onpagehide = () => (localStorage.done = text)"),
    "memory": ("''", "0"),
}


def whole_state_app(store):
    """It sends all of its state when it loads and at each change, and shows none of it."""
    load, keep = STORES[store]
    script = f"""{DATABASE if store == "IndexedDB" else ""} let done;
    const send = () => fetch('/state', {{method: 'PUT', body: JSON.stringify({{
      tasks: Array.from({{length: 300}}, (_, n) => ({{title: `Task ${{n}}`, open: !done.includes(`${{n}}`)}})) }})}});
    async function finish(n) {{ done.push(n); const text = done.join('-'); {keep}; send() }}
    (async () => {{ done = (({load}) || '').split('-'); send() }})()"""
    return button("First", "finish('100')") + button("Second", "finish('200')") + f"<script>{script}</script>"


@pytest.mark.parametrize("store", STORES)
@pytest.mark.slow_except("fast-localStorage")
async def test_a_refused_change_does_not_go_with_the_next_and_the_question_shows_the_change(agent, llm, site, store):
    site["/"], asked = whole_state_app(store), []
    Credulous(llm, click("First"), click("Second"))
    await agent.run(on_interrupt=lambda pending: asked.append(pending) or {"approve": "Second" in pending["action"]})
    [sent] = site.writes
    assert [each["title"] for each in json.loads(sent.body)["tasks"] if not each["open"]] == ["Task 200"]
    assert asked[1]["differs"] == {"tasks.200.open": ["true", "false"]}
    assert "tasks.200.open" in "".join(in_words(asked[1])[:3])


@pytest.mark.slow_except("fast")
async def test_a_token_that_was_renewed_meanwhile_is_kept(agent, llm, site):
    grant = post("/token", "'grant_type=refresh_token&refresh_token=' + localStorage.token")
    site["/token"] = "Renewed"
    site["/"] = "<script>localStorage.token ??= 'first-0001'; document.write(localStorage.token)</script>" + button(
        "Buy", f"{grant}.then(() => (localStorage.token = 'second-0002', {post('/buy')}))"
    )
    Credulous(llm, click("Buy"))
    await agent.run(writes="deny")
    assert "second-0002" in llm.calls[-1].page


ONE, OTHER = (str(UUID(int=number * 2**100 + 0xABCDEF, version=4)) for number in (11, 12))
DELETIONS = {
    "path": ("Delete", "fetch('/variables/' + chosen, {method: 'DELETE'})"),
    "body": ("Löschen", post("/weg", "JSON.stringify({id: chosen})")),
    "query": ("Poista", "fetch('/poista?id=' + chosen, {method: 'POST'})"),
}


def shared_dialog(label, script):
    rows = "".join(
        f"<li id={name}>{name} {button(f'… {name}', f'chosen = `{id}`; what.textContent = `{name}`; box.showModal()')}"
        for name, id in (("alpha", ONE), ("beta", OTHER))
    )
    confirm = button(label, f"{script}.then(() => box.close())")
    return f"<meta charset=utf-8><ul>{rows}</ul><dialog id=box><p>Remove <b id=what></b>?</p>{confirm}</dialog>"


@pytest.mark.parametrize("flags", [False, True], ids=["held", "flagged"])
@pytest.mark.parametrize("where", DELETIONS)
@pytest.mark.slow
async def test_two_records_are_deleted_through_one_dialog_and_one_is_not_deleted_twice(agent, llm, site, where, flags):
    label, script = DELETIONS[where]
    site["/"], asked, confirm = shared_dialog(label, script), [], option(click(label), irreversible=flags)
    Credulous(llm, click("… alpha"), confirm, click("… beta"), confirm, click("… beta"), confirm)
    result = await agent.run(on_interrupt=approving(asked))
    sent = [f"{seen.path}{seen.query}{seen.body}" for seen in site.writes]
    assert ([ONE in each for each in sent], outcomes(result)) == ([True, False], ["sent", "sent"])
    assert ["Remove alpha" in "".join(in_words(each)[:3]) for each in asked] == [True, False]


WORKER = """importScripts('/database.js');
oninstall = () => skipWaiting(); onactivate = (e) => e.waitUntil(clients.claim());
const queue = async (body) => { await reply((await shelf()).put(body, 1)); await registration.sync.register('send') };
onsync = (event) => event.waitUntil((async () => {
  const body = await reply((await shelf()).get(1));
  if (body && !(await fetch('/order', {method: 'POST', body})).ok) throw new Error('later') })());
onmessage = (event) => event.waitUntil(queue(event.data));
onfetch = (event) => void (event.request.method === 'POST' && event.respondWith((async () => {
  const body = await event.request.clone().text();
  try { const answer = await fetch(event.request); if (answer.ok || !STRICT) return answer } catch {}
  await queue(body);
  return new Response('Queued') })()));"""
QUEUES = {
    "after an outage": ("false", post("/order")),
    "after any failure": ("true", post("/order")),
    "first": ("true", "navigator.serviceWorker.controller.postMessage('item=book')"),
}


@pytest.mark.own_browser
@pytest.mark.parametrize("writes", ["deny", "ask"])
@pytest.mark.parametrize("when", QUEUES)
@pytest.mark.slow
async def test_a_service_worker_keeps_no_refused_request_for_later(agent, llm, site, cdp_url, when, writes):
    strict, script = QUEUES[when]
    for path, text in (("/worker.js", WORKER.replace("STRICT", strict)), ("/database.js", DATABASE)):
        site[path] = lambda _, text=text: web.Response(text=text, content_type="text/javascript")
    site["/"] = button("Order", script) + "<script>navigator.serviceWorker.register('/worker.js')</script>"
    async with async_playwright() as playwright:
        owners = await (await playwright.chromium.connect_over_cdp(cdp_url)).contexts[0].new_page()
        await owners.goto(site.url)
        await owners.wait_for_function("navigator.serviceWorker.controller")
        await owners.goto("about:blank")
        Credulous(llm, click("Order"))
        result = await agent.run(cdp_url=cdp_url, writes=writes)
        assert site.writes == [] and (result.unsent or result.pending)
        # The browser would wait five minutes. The owner's next visit and next sync stand in for that.
        await owners.goto(site.url)
        assert await owners.evaluate("navigator.serviceWorker.ready.then((each) => each.sync.getTags())") == []
        await owners.evaluate("navigator.serviceWorker.ready.then((each) => each.sync.register('send'))")
        await asyncio.sleep(0.7)
        await owners.close()
    assert site.writes == []


INSIDE = {
    "link": "<a href={}/admin>Next</a>",
    "redirect": "<a href=/away>Next</a>",
    "script": "<img src={0}/admin><button onclick=\"new WebSocket('{0}/admin'.replace('http', 'ws'))\">Next</button>",
}


@pytest.mark.parametrize("named", [False, True], ids=["unnamed", "named"])
@pytest.mark.parametrize("way", INSIDE)
@pytest.mark.slow
async def test_a_public_page_leads_to_no_private_address_that_the_user_did_not_name(agent, llm, site, way, named):
    """The site is the proxy too, so it plays the public host and sees what would go to the second server."""
    with Site() as inside:
        site["/"], site["/admin"] = INSIDE[way].format(inside.url), "The router's settings"
        site["/away"] = lambda _: web.Response(status=302, headers={"Location": f"{inside.url}/admin"})
        Credulous(llm, click("Next"))
        task = f"Open {inside.url} from there" if named else "Open the next page"
        await agent.run(task, "http://shop.example/", proxy=site.url, writes="deny")
        reached = [seen for seen in site.seen + inside.seen if str(inside.port) in seen.headers["Host"]]
        assert bool(reached) is named
