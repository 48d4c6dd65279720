import asyncio
from contextlib import suppress

import pytest
from aiohttp import web
from playwright.async_api import Error as PlaywrightError
from support.browsing import slowly
from support.site import html
from writes.gate.agent import until

from webuncertainty.core.errors import StartPageError


@pytest.mark.parametrize(
    "opener",
    [
        "<a href=/next target=_blank>Open</a>",
        "<button onclick=\"window.open('/next')\">Open</button>",
        "<button onclick=\"setTimeout(() => window.open('/next', '', 'noopener,width=400'), 200)\">Open</button>",
    ],
    ids=["target", "window.open", "late, with no opener"],
)
@pytest.mark.slow_except("late, with no opener")
async def test_a_new_tab_becomes_current(user, site, opener):
    site["/next"] = slowly("<span id=s>Second page</span><script>s.addEventListener('click', Object)</script>", 0.3)
    await user.visit(opener)
    await user.do("click", "Open")
    assert user.line("Second page")
    assert f"Tabs: 1 {site.url}/; 2 {site.url}/next (current)" in user.text
    await user.do("switch_tab", value="1")
    assert user.line("Open")
    assert "no tab" in await user.fails("switch_tab", value="3")
    await user.do("close_tab", value="2")
    assert len(user.browser.driver.launched.pages) == 1
    assert "has to stay open" in await user.fails("close_tab")


@pytest.mark.parametrize("by_itself", [False, True], ids=["on a click", "at once"])
@pytest.mark.slow_except("on a click")
async def test_a_popup_that_closes_itself(user, site, by_itself):
    finish = "opener.out.textContent = `Signed in`; window.close()"
    site["/popup"] = f"<script>{finish}</script>" if by_itself else f"<button onclick='{finish}'>Allow</button>"
    await user.visit("<button onclick=\"window.open('/popup', 'p', 'width=300')\">Sign in</button><p id=out>")
    await user.do("click", "Sign in")
    if not by_itself:
        await user.do("click", "Allow")
    assert "Signed in" in user.text
    assert "Tabs:" not in user.text


def attachment(name):
    return lambda _: web.Response(body=b"a,b\n", headers={"Content-Disposition": f'attachment; filename="{name}"'})


@pytest.mark.parametrize(
    "control",
    [
        "<a href=/file>Export</a>",
        "<a href=/file download>Export</a>",
        "<a href=/file target=_blank>Export</a>",
        "<form method=post action=/file><button>Export</button></form>",
        """<button onclick="fetch('/file').then((reply) => reply.blob()).then((blob) => Object.assign(
          document.createElement('a'), {href: webkitURL.createObjectURL(blob),
          download: 'report.csv'}).click())">Export""",
    ],
    ids=["link", "download attribute", "new tab", "form", "blob"],
)
@pytest.mark.slow_except("link", "form")
async def test_a_download_is_one_request_and_one_file(user, site, control):
    site["/file"] = attachment("report.csv")
    start = await user.visit(control)
    await user.do("click", "Export")
    assert user.effect.changed
    assert "Downloaded report.csv" in user.said
    assert "Tabs:" not in user.text
    assert await user.go_to(start) == "unchanged"
    assert len(site.requests("/file")) == 1
    assert {path.name: path.read_text() for path in (user.folder / "downloads").iterdir()} == {"report.csv": "a,b\n"}


async def test_a_download_stays_in_its_folder_and_overwrites_nothing(user, site):
    site["/file"] = attachment("../../session.json")
    await user.visit("<p>Start")
    for _ in range(2):
        await user.do("goto", value="/file")
    assert [path.read_text() for path in (user.folder / "downloads").iterdir()] == ["a,b\n"] * 2


@pytest.mark.parametrize(
    ("markup", "target"),
    [
        ("<input type=file name=f aria-label=Attach>", "Attach"),
        ("<label>Attach <input type=file name=f hidden></label>", "Attach"),
        ("<input type=file name=f hidden><button type=button onclick=f.click()>Attach</button>", 'button "Attach"'),
        ("<div>Drop here<div hidden><input type=file name=f></div></div>", "type=file"),
    ],
    ids=["plain", "label", "button", "in a hidden box"],
)
@pytest.mark.slow_except("button")
async def test_uploading_through_a_hidden_input(user, site, tmp_path, markup, target):
    (file := tmp_path / "cv.txt").write_text("my story")
    user.options.upload = [file]
    await user.visit(f"<form method=post enctype=multipart/form-data>{markup}<button>Send</button></form>")
    await user.do("upload", target, "cv.txt")
    await user.do("click", "Send")
    assert 'filename="cv.txt"' in site.writes[0].body
    assert "my story" in site.writes[0].body


async def test_only_named_files_are_uploaded(user, tmp_path):
    for name in ("cv.txt", "other.txt"):
        (tmp_path / name).write_text(name)
    user.options.upload = [tmp_path / "cv.txt", tmp_path / "deleted.txt"]
    await user.visit("<input id=f type=file multiple aria-label=Attach>")
    for name in ("other.txt", str(tmp_path / "other.txt"), "cv.txt | other.txt", "cv.txt/../other.txt"):
        assert "not among the files" in await user.fails("upload", "Attach", name)
    await user.fails("upload", "Attach", "deleted.txt")
    await user.fails("type", "Attach", str(tmp_path / "other.txt"))
    assert await user.js("f.files.length") == 0


async def test_alerts_and_prompts(user):
    await user.visit("""<button onclick="alert('Out of stock'); window.after = true">Buy</button>
      <button onclick="window.answer = prompt('Name?')">Rename</button>""")
    await user.do("click", "Buy")
    assert "alert: Out of stock" in user.said
    await user.do("click", "Rename", "Ada")
    assert await user.js("[after, answer]") == [True, "Ada"]


@pytest.mark.parametrize(
    "show",
    [
        "const t = document.createElement('div'); t.textContent = 'Code expired'; document.body.append(t)",
        "const t = document.querySelector('.toast'); t.hidden = false",
    ],
    ids=["added", "revealed"],
)
@pytest.mark.slow_except("added")
async def test_a_toast_that_is_gone_before_the_next_look(user, show):
    await user.visit(f"""<div class=toast hidden>Code expired</div>
      <button onclick="{show}; setTimeout(() => t.remove(), 300)">Apply</button>""")
    await user.do("click", "Apply")
    assert "Code expired" not in user.text
    assert "Shown for a moment: Code expired" in user.said


async def test_a_row_that_is_marked_and_stays_is_no_toast(user):
    await user.visit("""<table><tr class=status-1 onchange="this.className += ' chosen'">
      <td><input type=checkbox aria-label=Pick><td><a href=/7>7</a><td>Open<td><a href=/7 title=Actions>More</a>
      <td><span style="position: absolute; width: 1px; height: 1px; overflow: hidden">Low</span><td>Printer</table>""")
    await user.do("click", "Pick")
    assert "for a moment" not in user.said


async def test_client_side_routes(user, site):
    site["/data"] = slowly("Three orders", 0.2)
    await user.visit("""<a href=/orders onclick="history.pushState(0, '', this.href); draw(); return false">Orders</a>
      <main id=main>Home</main><script>onpopstate = draw = async () =>
      (main.innerHTML = location.pathname == "/" ? "Home" : await (await fetch("/data")).text())</script>""")
    await user.do("click", "Orders")
    assert f"URL: {site.url}/orders" in user.text
    assert "Three orders (new)" in user.text
    await user.do("back")
    assert "Home" in user.text
    assert "no earlier page" in await user.fails("back")
    assert not site.requests("/orders")


@pytest.mark.parametrize(
    "load",
    ["setTimeout(show, 1000)", "fetch('/slow').then(() => setTimeout(() => fetch('/quick').then(show), 100))"],
    ids=["timer", "requests"],
)
@pytest.mark.parametrize("on_load", [False, True], ids=["after a click", "after loading"])
@pytest.mark.slow_except("after a click-timer")
async def test_content_that_arrives_a_second_later(user, site, load, on_load):
    site["/slow"], site["/quick"] = slowly("", 1), ""
    script = f"show = () => (out.textContent = 'Arrived'); {load * on_load}"
    await user.visit(f'<button onclick="{load}">Load</button><p id=out></p><script>{script}</script>')
    if not on_load:
        await user.do("click", "Load")
    assert "Arrived" in user.text


async def test_an_application_that_starts_slowly_is_not_taken_for_an_empty_page(user, site):
    user.options.settle_timeout = 0.5
    site["/app.js"] = slowly(web.Response(text="document.body.append('Started')", content_type="text/javascript"), 1.5)
    await user.visit("<body><script async src=/app.js></script>")
    assert "Started" in user.text


@pytest.mark.parametrize("listen", ["onload = build", "addEventListener('load', build)"])
@pytest.mark.slow_except("onload = build")
async def test_a_page_that_builds_itself_once_its_pictures_have_come(user, site, listen):
    site["/logo.png"] = slowly("", 0.6)
    await user.visit(f"<p id=out>Wait</p><img src=/logo.png><script>build = () => out.append('ed'); {listen}</script>")
    assert "Waited" in user.text


async def test_a_navigation_is_awaited_although_its_request_is_reported_late(user, site):
    site["/next"], traffic = slowly("Arrived", 0.8), user.browser.driver.traffic
    await user.visit("<a href=/next>Next</a>")
    page, on_request = user.browser.driver.page, traffic.listeners()["request"]
    page.remove_listener("request", on_request)
    page.on("request", lambda request: asyncio.get_running_loop().call_later(0.4, on_request, request))
    await user.do("click", "Next")
    assert "Arrived" in user.text


async def test_a_new_start_leaves_a_draft_behind(user):
    await user.visit("<input aria-label=Draft><script>onbeforeunload = (event) => event.preventDefault()</script>")
    await user.act(user.step("click", "Draft"), user.step("type", "Draft", "Dear"))
    await user.visit("Started again", "/start")
    assert "Started again" in user.text


@pytest.mark.slow
async def test_wait_ends_when_the_page_changes(user):
    await user.visit("<button onclick=\"setTimeout(() => (this.textContent = 'Ready'), 2500)\">Start</button>")
    async with asyncio.timeout(25):
        await user.act(user.step("click", "Start"), user.step("wait", value="30"))
    assert user.line("Ready")


@pytest.mark.parametrize(
    "restless",
    [
        "setInterval(() => (out.textContent = Math.random()), 5)",
        "(function again() { out.textContent = Math.random(); setTimeout(again, 20) })()",
        "(async () => { for (;;) await fetch('/quick?' + Math.random()) })()",
        "fetch('/never')",
        "out.animate({ opacity: [0.5, 1] }, { duration: 200, iterations: Infinity })",
    ],
    ids=["interval", "timer chain", "polling", "long poll", "animation"],
)
@pytest.mark.slow
async def test_a_page_that_never_goes_idle(user, site, restless):
    user.options.settle_timeout = 1
    site["/quick"], site["/never"] = slowly("", 0.02), slowly("", 170)
    async with asyncio.timeout(25):
        await user.visit(f"<button onclick='window.hit = 1'>Go</button><p id=out>Busy</p><script>{restless}</script>")
        await user.do("click", "Go")
    assert await user.js("window.hit")


@pytest.mark.slow
async def test_a_tab_is_closed_although_its_next_page_is_just_arriving(user, site):
    site["/form"], site["/arrived"] = "<form action=/arrived></form>", "<h1>Arrived</h1>"
    tabs = user.browser.driver.tabs
    for number in range(8):
        tab = await tabs.new()
        await tab.page.goto(f"{site.url}/form")
        await tab.page.evaluate("document.forms[0].submit()")
        await until(lambda number=number: len(site.requests("/arrived")) > number, every=0.001)
        await asyncio.sleep(number * 0.005)
        await tabs.close(tab)
        assert tab.page.is_closed()


@pytest.mark.slow
async def test_a_hung_tab_is_replaced_and_the_place_rebuilt(user):
    start = await user.visit("<button onclick='for (;;);'>Hang</button>")
    user.options.settle_timeout, user.options.load_timeout = 0.5, 2
    await user.act(user.step("click", "Hang"))
    assert "stopped responding" in user.said
    user.options.settle_timeout, user.options.load_timeout = 5, 30
    assert await user.go_to(start) == "replay"
    assert await user.js("document.body.innerText") == "Hang"


async def test_a_crashed_tab_is_replaced_and_the_place_rebuilt(user):
    start = await user.visit("<button>Go</button>")
    driver = user.browser.driver
    async with driver.page.expect_event("crash"):
        crash = asyncio.ensure_future(driver.tabs.current.cdp.send("Page.crash"))
    await user.act(user.step("click", "Go"))
    assert "crashed" in user.said
    assert await user.go_to(start) == "replay"
    assert await user.js("document.body.innerText") == "Go"
    crash.cancel()
    with suppress(PlaywrightError, asyncio.CancelledError):
        await crash


async def test_http_errors_are_observations(user, site):
    site["/broken"], site["/empty"] = lambda _: html("Out of order", 503), lambda _: web.Response(status=500)
    await user.visit("<button onclick=\"fetch('/broken')\">Load</button><a href=/broken>Broken</a>")
    await user.do("click", "Load")
    assert "/broken answered HTTP 503" in user.said
    await user.do("click", "Broken")
    assert "HTTP status: 503\nOut of order" in user.text
    await user.act(user.step("goto", value="/empty"))
    assert f"URL: {site.url}/empty" in user.text
    assert "HTTP status: 500" in user.text


@pytest.mark.slow
async def test_a_server_that_fails_or_never_answers(user, site):
    site["/loop"] = lambda _: web.Response(status=302, headers={"Location": "/loop"})
    site["/never"] = slowly("", 170)
    with pytest.raises(StartPageError, match=r"could not be loaded: .*TOO_MANY_REDIRECTS$"):
        await user.browser.open(site.url + "/loop")
    start = await user.visit("<a href=/loop>Loop</a> <a href=/never>Never</a>")
    await user.do("click", "Loop")
    assert "could not be loaded: net::ERR_TOO_MANY_REDIRECTS" in user.text
    assert await user.go_to(start)
    user.options.load_timeout = 2
    await user.do("click", "Never")
    assert "did not answer within 2 s" in user.said
    assert user.line("Never")


async def test_only_web_pages_are_loaded(user, site, tmp_path):
    (file := tmp_path / "private.html").write_text("Private words")
    await user.visit(f"<a href='{file.as_uri()}'>Local</a>")
    for url in (file.as_uri(), "chrome://version", "javascript:window.ran=1", " JavaScript:window.ran=1", "data:,x"):
        assert "only http and https" in await user.fails("goto", value=url)
    assert "only http and https" in await user.fails("goto", value=f"view-source:{site.url}")
    await user.do("click", "Local")
    assert await user.js("[location.href, window.ran]") == [site.url + "/", None]
    with pytest.raises(StartPageError, match="only http and https"):
        await user.browser.open(file.as_uri())
