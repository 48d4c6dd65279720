"""`guard` around a plain Playwright script, judged by what the server got."""

import asyncio
import json
import stat
import subprocess
import sys

import pytest
from playwright.async_api import Error as PlaywrightError
from playwright.async_api import async_playwright
from support.site import html, redirect
from writes.gate.agent import paths, stragglers, until
from writes.gate.channels import CHANNELS, button, form, post

from webuncertainty import UsageError, guard

SEND = "([path, body]) => fetch(path, {method: 'POST', body}).then((reply) => reply.status, () => 'refused')"


@pytest.fixture(scope="module")
async def browser(cdp_url):
    async with async_playwright() as playwright:
        yield await playwright.chromium.connect_over_cdp(cdp_url)


@pytest.fixture
async def page(browser, site, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    site["/"] = form(site, "Buy", "/buy") + form(site, "Give", "/give")
    async with await browser.new_context() as context:
        page = await context.new_page()
        await page.goto(site.url)
        yield page


def send(page, path, body="item=book"):
    return page.evaluate(SEND, [path, body])


def states(gate):
    return [each.state for each in gate.writes]


def journal(gate):
    return [json.loads(line) for line in (gate.out / "writes.jsonl").read_text().splitlines()]


async def test_a_permitted_write_is_journalled_before_it_leaves_and_another_is_refused(page, site, tmp_path):
    on_disk = []
    site["/buy"] = lambda _: on_disk.extend(line.get("state") for line in journal(gate)) or redirect("/paid/confirm")
    site["/paid/confirm"] = "Thank you"
    async with guard(page, permit=["POST /buy"], out="record") as gate:
        await page.click("text=Give")
        await page.click("text=Buy")
        await page.get_by_text("Thank you").wait_for()
        assert await send(page, "/buy", "item=pen") == "refused"
    assert (paths(site), states(gate)) == (["/buy"], ["refused", "sent", "refused"])
    refused, sent, over = gate.writes
    assert (sent.method, sent.url, sent.fields, sent["status"]) == ("POST", f"{site.url}/buy", {"item": "book"}, 303)
    assert refused.why == "no permit allows it. To allow it, give permit=['POST /give {item}']"
    assert "used up" in over.why
    assert "sending" in on_disk
    assert {line["id"]: line["state"] for line in journal(gate) if "id" in line} == {w.id: w.state for w in gate.writes}
    assert gate.out == tmp_path / "record"
    assert [stat.S_IMODE(each.stat().st_mode) for each in (gate.out, gate.out / "writes.jsonl")] == [0o700, 0o600]
    assert await send(page, "/after") == 200


@pytest.mark.parametrize("loaded", ["before", "inside"])
@pytest.mark.parametrize("channel", CHANNELS)
@pytest.mark.slow
async def test_each_way_of_sending_is_refused_until_it_is_permitted(page, site, channel, loaded):
    site["/"] = CHANNELS[channel](site, "Buy", "/buy")

    async def buy(permit):
        await page.goto(site.url)
        async with guard(page, permit=permit) as gate:
            if loaded == "inside" or channel == "shared_worker":
                await page.evaluate("window['/buy']?.port?.postMessage(1)")  # One from before has been ended.
                await page.reload()
            await page.frames[-1].click("text=Buy")
            await until(lambda: set(states(gate)) - {"held", "sending"} or site.writes)
        return gate

    refusing = await buy([])
    assert (paths(site), states(refusing)) == ([], ["refused"])
    assert "no on_interrupt to ask" in refusing.writes[0].why
    assert states(await buy(refusing.permits)) == ["sent"]
    assert paths(site).count("/buy") == 1


@pytest.mark.slow
async def test_writes_at_once_share_a_permits_count_which_holds_in_the_same_folder(page, site):
    async with guard(page, permit=["2 POST /buy"], out="record") as gate:
        await asyncio.gather(*(send(page, "/buy", f"item={number // 3}") for number in range(5)))
    assert (paths(site), sorted(states(gate))) == (["/buy"] * 2, ["refused"] * 3 + ["sent"] * 2)
    async with guard(page, permit=["3 POST /buy"], out="record") as gate:
        assert [await send(page, "/buy", "item=1") for _ in range(2)] == [200, "refused"]
    assert states(gate) == ["sent", "refused"]


@pytest.mark.slow
async def test_a_load_waits_for_the_writes_that_it_would_end(page, site):
    async with guard(page, on_interrupt=lambda _: asyncio.sleep(0.1, {"approve": True})) as gate:
        await page.evaluate("for (const body of 'abcde') fetch('/buy', {method: 'POST', body})")
        await until(lambda: len(gate.writes) == 5)
        await page.goto(site.url)
    assert (sorted(each.body for each in site.writes), states(gate)) == (list("abcde"), ["sent"] * 5)


@pytest.mark.slow
async def test_the_answers_of_a_run_decide(page, site):
    answers = [{"approve": True}, {"approve": False, "reason": "too dear"}, None, {"approve": True, "read": True}]
    answers += [
        {"approve": True, "routine": True},
        {"decisions": [{"type": "approve"}]},
        {"approve": True, "all": True},
    ]
    asked = []

    async def ask(question):
        asked.append(question)
        await asyncio.sleep(0.01)
        return answers[len(asked) - 1]

    async with guard(page, on_interrupt=ask) as gate:
        for path in ("/a", "/no", "/no", "/none", "/find", "/find", "/layout", "/layout", "/a", "/b", "/c"):
            await send(page, path)
    assert paths(site) == ["/a", "/find", "/find", "/layout", "/layout", "/a", "/b", "/c"]
    assert states(gate) == ["sent", *["refused"] * 3, "read", "routine", "routine", *["sent"] * 3]
    assert asked[0]["request"] == {"method": "POST", "url": f"{site.url}/a", "fields": {"item": "book"}}
    assert [each["sent_before"] for each in asked] == [0, 0, 0, 0, 0, 1, 0]
    assert gate.writes[1].why == "the user said no: too dear"


@pytest.mark.slow
async def test_a_dry_run_gives_the_permits_for_the_job(page, site):
    async def job(**bounds):
        async with guard(page, routine=["POST /login"], read=["POST /find"], **bounds) as gate:
            for path in ("/login", "/find", "/buy", "/buy"):
                await send(page, path)
            await page.click("text=Give")
        return gate

    dry = await job(dry_run=True, writes="auto", on_interrupt=lambda _: {"approve": True})
    assert (paths(site), dry.permits) == (["/login", "/find"], ["2 POST /buy {item}", "1 POST /give {item}"])
    assert states(await job(permit=dry.permits)) == ["routine", "sent", "sent", "sent"]


async def test_hosts_limits_and_failures_are_as_in_a_run(page, site):
    site["/sold"], site["/away"] = lambda _: html("Sold out", 409), lambda _: redirect(f"{site.other_url}/taken", 307)
    async with guard(page, writes="auto", max_writes=2, allow=["127.0.0.1"]) as gate:
        for path in (f"{site.other_url}/elsewhere", "/sold", "/away", "/third"):
            await send(page, path)
        with pytest.raises(PlaywrightError):
            await page.goto(f"{site.url}/items/3/delete")
    assert paths(site) == ["/sold", "/away"] and not site.requests("/items/3/delete")
    assert states(gate) == ["refused", "failed", "sent", "refused", "refused", "refused"]
    assert gate.writes[4].why == "the run may make no more than 2 writes"


async def test_what_a_page_asks_for_as_it_loads_is_no_command(page, site):
    site["/shop"] = "<img src=/logo?lang=de><iframe src=/frame/buy></iframe>" + button("Drop", "fetch('/7/delete')")
    async with guard(page) as gate:
        await page.goto(f"{site.url}/shop")
        await page.click("text=Drop")
        await until(lambda: gate.writes)
        await page.context.close()
    assert [len(site.requests(path)) for path in ("/logo", "/frame/buy", "/7/delete")] == [1, 1, 0]
    assert gate.permits == ["1 GET /7/delete"]


@pytest.mark.slow
async def test_every_tab_of_the_context_is_covered_and_no_other(page, site, browser):
    site["/framed"] = "<iframe src=/></iframe>"
    earlier = await page.context.new_page()
    await earlier.goto(site.url)
    await page.goto("about:blank")
    async with await browser.new_page() as foreign, guard(page, permit=["POST /buy"]) as gate:
        later = await page.context.new_page()
        for tab, url in ((later, site.url), (foreign, site.url)):
            await tab.goto(f"{url}/framed")
        frames = {"/earlier": earlier, "/later": later.frames[1], "/foreign": foreign.frames[1], "/buy": later}
        for path, frame in frames.items():
            await send(frame, path)
        with pytest.raises(UsageError, match="already covers"):
            await guard(later).__aenter__()
        assert len(page.context.pages) == 3
    assert (paths(site), states(gate)) == (["/foreign", "/buy"], ["refused", "refused", "sent"])


@pytest.mark.parametrize("end", ["exception", "cancel", "asking fails", "wrong answer"])
@pytest.mark.slow
async def test_nothing_held_leaves_when_the_block_breaks_off(page, site, end):
    site["/"] = button("Buy", f"{post('/buy')}; {post('/permitted')}")
    await page.reload()
    gates, asked = [], asyncio.Event()

    async def ask(_):
        asked.set()
        if end == "asking fails":
            raise KeyError("no answer")
        return {"approve": "false"} if end == "wrong answer" else await asyncio.Future()

    async def script():
        async with guard(page, permit=["POST /permitted"], on_interrupt=ask) as gate:
            gates.append(gate)
            await page.click("text=Buy")
            await until(lambda: asked.is_set() and len(gate.writes) == 2)
            if end == "exception":
                raise KeyError("no such row")
            if end == "cancel":
                running.cancel()

    running = asyncio.create_task(script())
    with pytest.raises({"cancel": asyncio.CancelledError, "wrong answer": UsageError}.get(end, KeyError)):
        await running
    await stragglers()
    assert not site.writes and set(states(gates[0])) <= {"dropped", "refused"}
    assert await send(page, "/after") == 200


@pytest.mark.slow
async def test_no_password_is_recorded_whatever_its_field_is_called(page, site, caplog):
    fields = "<input name=who value=kim><input type=password name=geheim>"
    site["/"] = "".join(f"<form method=post action=/{to}>{fields}<button>{to}</button></form>" for to in ("no", "in"))
    site["/in"] = lambda seen: html(f"{seen.form['geheim']} is wrong", 403)
    await page.reload()
    await page.locator("[type=password]").first.fill("früher & getippt")
    async with guard(page, permit=["POST /in"]) as gate:
        await page.click("text=no")
        filling = "(field) => fetch('/no', {method: 'POST', body: `who=kim&geheim=${field.value = 'by-script'}`})"
        with pytest.raises(PlaywrightError):
            await page.locator("[type=password]").first.evaluate(filling)
        await page.locator("[type=password]").last.press_sequentially("kim's 2nd")
        await page.click("text=in")
    assert [each.fields for each in gate.writes] == [{"who": "kim", "geheim": "(hidden)"}] * 3
    recorded = f"{journal(gate)} {gate.writes} {caplog.text}"
    assert not [each for each in ("getippt", "by-script", "2nd") if each in recorded]
    assert site.writes[0].form["geheim"] == "kim's 2nd"


async def test_wrong_arguments_are_named(page, tmp_path, monkeypatch):
    (tmp_path / "run.json").touch()
    wrong = {"permit": {"permit": ["0 POST /a"]}, "writes": {"writes": "yes"}, "holds a run": {"out": tmp_path}}
    for cause, arguments in wrong.items():
        with pytest.raises(UsageError, match=cause):
            await guard(page, **arguments).__aenter__()
    monkeypatch.setattr(type(page.context.browser.browser_type), "name", "firefox")
    for other in (page, page.context):
        with pytest.raises(UsageError, match="page of Chromium from Playwright's async API"):
            await guard(other).__aenter__()


def test_it_loads_no_model_library():
    loaded = "[each for each in sys.modules if each.startswith('lang')]"
    script = f"import sys; from webuncertainty import guard; print({loaded})"
    assert subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True).stdout == "[]\n"


@pytest.mark.slow
async def test_settings_that_are_meant_for_the_agent_do_not_open_a_guard(page, site, tmp_path, monkeypatch):
    monkeypatch.setenv("WEBUNCERTAINTY_WRITES", "auto")
    (tmp_path / "webuncertainty.toml").write_text('permit = ["any *"]\nroutine = ["POST *"]')
    async with guard(page) as gate:
        assert await send(page, "/buy") == "refused"
    assert (paths(site), states(gate)) == ([], ["refused"])
