"""A write is sent once, and its outcome is what the server said."""

import asyncio

import pytest
from aiohttp import web
from support.browsing import slowly
from support.site import html, redirect
from writes.gate.agent import paths, stragglers, until
from writes.gate.channels import button, form, post

from webuncertainty.core.writes.hold import Hold
from webuncertainty.core.writes.record import Write

BODIES = {
    "the same body": "'item=book'",
    "a new id and count": "JSON.stringify({item: 'book', ref: crypto.randomUUID(), attempt: n})",
}
# Each makes a try for `n` of 1 to 3, and the next one if that takes longer than `patience`.
IMPATIENT = {
    "aborts": "await fetch('/buy', {method: 'POST', body, signal: AbortSignal.timeout(patience)})",
    "races": "await Promise.race([fetch('/buy', {method: 'POST', body}),"
    "new Promise((_, no) => setTimeout(no, patience))])",
}


def retrying(how, body, patience):
    script = f"""async function buy(patience = {patience}) {{
        for (let n = 1; n <= 3; n++) {{
            const body = {BODIES[body]};
            window.tries = n;
            try {{ {IMPATIENT[how]}; return document.body.append('Bought') }} catch {{ if (n == 2) patience = 60000 }}
        }}
        document.body.append('Timed out');
    }}"""
    return f"<script>{script}</script>" + button("Buy", "buy()")


@pytest.mark.parametrize("body", BODIES)
@pytest.mark.parametrize("how", IMPATIENT)
@pytest.mark.slow_except("aborts-the same body")
async def test_a_page_that_tires_of_a_slow_server_does_not_buy_twice(agent, site, how, body):
    async def reply(_):
        await until(lambda: agent.recorded("blocked") or len(site.writes) > 1)
        return "Saved"

    site["/buy"] = reply
    await agent.visit(retrying(how, body, 700))
    effect = await agent.commit_flagged("Buy")
    await until(lambda: len(agent.recorded("blocked")) == 2 or len(site.writes) > 1)
    assert paths(site) == ["/buy"]
    assert Write(page=site.url).answered(effect.sent).state == {"aborts": "unknown", "races": "sent"}[how]


@pytest.mark.parametrize("body", BODIES)
@pytest.mark.parametrize("how", IMPATIENT)
@pytest.mark.slow_except("aborts-a new id and count")
async def test_a_page_that_tires_of_the_gate_sends_only_its_last_try(agent, site, how, body):
    await agent.visit(retrying(how, body, 400))
    await agent.hold("Buy")
    await until(lambda: len(agent.gate.attribution.held) == 3)
    assert len(agent.browser.holding().requests) == 1
    effect = await agent.commit()
    assert (paths(site), effect.sent[0].status) == (["/buy"], 200)
    assert "Bought" in agent.text


async def test_a_request_that_the_page_gave_up_on_is_no_longer_held(agent, site):
    await agent.visit(button("Buy", "fetch('/buy', {method: 'POST', signal: (c = new AbortController()).signal})"))
    await agent.hold("Buy")
    await agent.js("c.abort()")
    await until(lambda: agent.browser.holding() is None)
    assert (await agent.commit()).sent == []
    assert not site.writes


async def test_a_retry_after_a_server_error_is_not_sent(agent, site):
    site["/buy"] = lambda _: html("Broken", 500)
    again = "fetch('/buy?retry=1', {method: 'POST', body: new URLSearchParams('item=book')})"
    await agent.visit(button("Buy", f"{post('/buy')}.then(() => (this.after('Thank you!'), {again}))"))
    await agent.hold("Buy")
    effect = await agent.commit()
    assert paths(site) == ["/buy"]
    assert "Thank you!" in agent.text
    assert Write(page=site.url).answered(effect.sent).state == "failed"


async def test_a_batch_of_like_writes_is_sent_whole(agent, site):
    each = "fetch('/delete', {method: 'POST', body: `msg_id=${n}`})"
    await agent.visit(button("Delete all", f"for (const n of [1, 2, 3]) {each}"))
    assert [request.fields for request in (await agent.hold("Delete all")).requests] == [{"msg_id": n} for n in "123"]
    await agent.commit()
    assert sorted(seen.body for seen in site.writes) == ["msg_id=1", "msg_id=2", "msg_id=3"]


async def test_a_second_commit_may_send_the_same_write(agent, site):
    await agent.visit(button("Add", post("/add")))
    for _ in range(2):
        await agent.hold("Add")
        await agent.commit()
    assert paths(site) == ["/add", "/add"]


async def test_a_server_that_does_not_answer_leaves_the_outcome_unknown(agent, site):
    site["/buy"] = slowly("Saved", 60)
    await agent.visit(form(site, "Buy", "/buy"))
    await agent.hold("Buy")
    agent.options.load_timeout = 2
    effect = await agent.commit()
    assert (paths(site), Write(page=site.url).answered(effect.sent).state) == (["/buy"], "unknown")


async def test_history_and_reload_do_not_resubmit_a_form(agent, site):
    site["/buy"] = lambda _: html("Bought <a href=/>Home</a>" + button("Reload", "location.reload()"))
    await agent.visit(form(site, "Buy", "/buy"))
    await agent.hold("Buy")
    bought = (await agent.commit()).place
    await agent.click("Reload")
    await agent.go_to(bought)
    await agent.click("Home")
    await agent.attempt(agent.step("back"))
    await agent.browser.drop("the search moved on")
    await stragglers()
    assert paths(site) == ["/buy"]


@pytest.mark.parametrize("redirects", [True, False])
@pytest.mark.slow_except("True")
async def test_a_flagged_link_is_the_write_and_is_never_loaded_again(agent, site, redirects):
    home = "<a href=/>Home</a>"
    site["/delete"] = lambda _: (
        redirect("/done") if redirects else html(f"Deleted {home}", **{"Cache-Control": "no-store"})
    )
    site["/done"] = f"Deleted {home}"
    await agent.visit("<a href='/delete?id=7'>Delete</a>")
    effect = await agent.commit_flagged("Delete")
    assert [(each.method, each.url) for each in effect.sent] == [("GET", f"{site.url}/delete?id=7")]
    assert Write(page=site.url).answered(effect.sent).state == "sent"

    await agent.click("Home")
    assert bool(await agent.go_to(effect.place)) == redirects
    await agent.browser.open(site.url)
    assert "would repeat a committed action" in "".join((await agent.click("Delete")).said)
    assert len(site.requests("/delete")) == 1


async def test_a_flagged_link_is_the_write_though_another_request_comes_first(agent, site):
    site["/delete"] = "Deleted"
    await agent.visit("<a href=/delete onmousedown=\"fetch('/count')\">Delete</a>")
    effect = await agent.commit_flagged("Delete")
    assert f"{site.url}/delete" in {each.url for each in effect.sent} & agent.gate.spent_urls


async def test_what_a_flagged_button_reads_before_it_writes_may_be_read_again(agent, site):
    site["/cart"] = lambda _: web.json_response([])
    await agent.visit(button("Buy", f"fetch('/cart').then(() => {post('/buy')})") + button("Cart", "fetch('/cart')"))
    assert [each.method for each in (await agent.commit_flagged("Buy")).sent] == ["POST"]
    await agent.click("Cart")
    assert len(site.requests("/cart")) == 2


async def test_a_flagged_link_stays_spent_when_its_commit_is_cut_off(agent, site):
    site["/delete"] = slowly("Deleted", 1)
    await agent.visit("<a href=/delete>Delete</a>")
    committing = asyncio.create_task(agent.commit_flagged("Delete"))
    await until(lambda: site.requests("/delete"))
    committing.cancel()
    await agent.browser.drop("the run stopped")
    assert f"{site.url}/delete" in agent.gate.spent_urls


async def test_a_link_that_overrides_its_method_is_held(agent, site):
    await agent.visit("<a href='/post/7?_method=DELETE'>Delete</a>")
    hold = await agent.click("Delete")
    assert isinstance(hold, Hold) and not hold.may_be_read
    assert not site.requests("/post/7")
