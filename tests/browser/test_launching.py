import asyncio
import base64
import json
import re
import shutil
import subprocess

import pytest
from aiohttp import web
from playwright.async_api import async_playwright
from support.agent import browsers_of
from support.browsing import browsing
from support.site import Site, html

from webuncertainty.core.errors import BrowserOutage, UsageError
from webuncertainty.tools.browser import launch

pytestmark = pytest.mark.own_browser
EXPORT = "<a href=/file>Export</a><button onclick='out.textContent++'>More</button><p id=out>0</p>"


def attachment(_):
    return web.Response(body=b"a,b\n", headers={"Content-Disposition": "attachment; filename=report.csv"})


def sign_in(_):
    return html("<script>localStorage.theme = 'dark'</script>", **{"Set-Cookie": "user=ada; Max-Age=999"})


def executable(playwright):
    return launch.find_browser(None, playwright.chromium.executable_path)


async def test_our_flags_keep_off_all_that_playwright_turns_off(tmp_path, site):
    async with browsing(tmp_path, site):
        commands = [" ".join(process.cmdline()) for process in browsers_of()]
    *earlier, heeded = max((re.findall(r"--disable-features=(\S+)", command) for command in commands), key=len)
    assert earlier and set(",".join(earlier).split(",")) <= set(heeded.split(","))


async def test_the_sandbox_is_on_for_all_but_root_and_an_error_names_its_setting(tmp_path, monkeypatch):
    """Chromium cannot start its sandbox for root, so root sees the error that a container gives to other users."""
    monkeypatch.setattr(launch, "_is_root", lambda: False)

    async def has_sandbox(**options):
        async with browsing(tmp_path, **options):
            return not any("--no-sandbox" in " ".join(process.cmdline()) for process in browsers_of())

    try:
        assert await has_sandbox()
    except BrowserOutage as error:
        assert "sandbox cannot start" in str(error) and "--no-sandbox" in str(error)
    assert not await has_sandbox(sandbox=False)


@pytest.mark.slow
async def test_viewport_locale_and_a_proxy_with_a_login(tmp_path, site):
    login = "Basic " + base64.b64encode(b"ada:p@ss").decode()

    def relay(seen):
        if seen.headers.get("Proxy-Authorization") != login:
            return html("", 407, **{"Proxy-Authenticate": "Basic realm=proxy"})
        return f"By proxy to {seen.headers['Host']} in {seen.headers['Accept-Language']}"

    with Site() as proxy:
        proxy["/"] = relay
        options = {"proxy": f"ada:p%40ss@127.0.0.1:{proxy.port}", "viewport": "500x700", "locale": "de-DE"}
        async with browsing(tmp_path, site, **options) as user:
            await user.visit("Direct")
            assert f"By proxy to 127.0.0.1:{site.port} in de-DE" in user.text
            assert await user.js("[innerWidth, innerHeight, navigator.language]") == [500, 700, "de-DE"]
    assert not site.seen


@pytest.mark.parametrize("kind", ["session", "profile"])
@pytest.mark.slow
async def test_a_saved_session_or_a_profile_carries_a_login(tmp_path, site, kind):
    (first := tmp_path / "first").mkdir()
    profile = {"user_data_dir": tmp_path / "profile"} if kind == "profile" else {}
    async with browsing(first, site, **profile) as user:
        await user.visit(sign_in, "/login")
    async with browsing(tmp_path, site, **(profile or {"session": first / "session.json"})) as user:
        await user.visit("Home")
        assert site.requests("/")[0].headers["Cookie"] == "user=ada"
        assert await user.js("localStorage.theme") == "dark"
    if profile:
        assert not (first / "session.json").exists()
    else:
        assert (first / "session.json").stat().st_mode & 0o077 == 0


@pytest.mark.parametrize("content", [None, "{", "[]", json.dumps({"cookies": [{"name": 1}]})])
async def test_a_file_that_is_not_a_session(tmp_path, content):
    if content:
        (tmp_path / "saved.json").write_text(content)
    with pytest.raises(UsageError, match=r"^session: .*saved\.json [^\n]+$"):
        async with browsing(tmp_path, session=tmp_path / "saved.json"):
            pass


@pytest.mark.slow
async def test_attaching_leaves_the_browser_and_its_tabs_as_they_were(tmp_path, site):
    site["/login"], site["/file"] = sign_in, attachment
    downloads = tmp_path / "their downloads"
    (tmp_path / "profile/Default").mkdir(parents=True)
    (tmp_path / "profile/Default/Preferences").write_text(
        json.dumps({"download": {"default_directory": str(downloads)}})
    )
    async with async_playwright() as playwright:
        flags = ["--headless", "--no-sandbox", "--remote-debugging-port=0", "--disable-background-networking"]
        command = [executable(playwright), *flags, f"--user-data-dir={tmp_path / 'profile'}", site.url + "/login"]
        process = subprocess.Popen(command, stderr=subprocess.DEVNULL)
        try:
            while not site.seen:
                await asyncio.sleep(0.05)
            address = "http://127.0.0.1:" + (tmp_path / "profile/DevToolsActivePort").read_text().split()[0]
            async with browsing(tmp_path, site, cdp_url=address) as user:
                await user.visit(EXPORT)
                await user.do("click", "Export")
                assert "Downloaded report.csv" in user.said
            assert site.requests("/")[0].headers["Cookie"] == "user=ada"
            assert (tmp_path / "downloads/report.csv").read_text() == "a,b\n"
            assert len(site.requests("/file")) == 1
            theirs = await playwright.chromium.connect_over_cdp(address, no_defaults=True)
            assert [page.url for page in theirs.contexts[0].pages] == [site.url + "/login"]
            assert not (tmp_path / "session.json").exists()
        finally:
            process.terminate()
            process.wait()


async def test_attaching_to_what_is_not_a_browser(tmp_path, site):
    with pytest.raises(BrowserOutage, match=r"^The browser could not be opened: [^\n]+$"):
        async with browsing(tmp_path, cdp_url=site.url):
            pass


async def test_a_driver_that_exits_gives_one_clear_line(tmp_path, monkeypatch):
    monkeypatch.setenv("PLAYWRIGHT_NODEJS_PATH", shutil.which("false"))
    with pytest.raises(BrowserOutage, match=r"^Playwright's driver, a Node\.js program, did not start: [^\n]+$"):
        async with browsing(tmp_path):
            pass


@pytest.mark.slow
async def test_the_callers_own_page_is_used_and_never_closed(tmp_path, site):
    site["/file"], site["/other"] = attachment, "Other"
    site["/"] = f"""{EXPORT}<a href=/other target=_blank>New</a><span id=s>Early</span><div id=host></div><script>
      s.addEventListener("click", () => (window.hit = true));
      host.attachShadow({{mode: "closed"}}).innerHTML = "<button>Shadowed</button>"</script>"""
    async with async_playwright() as playwright:
        page = await (await playwright.chromium.launch(executable_path=executable(playwright))).new_page()
        await page.goto(site.url)
        async with browsing(tmp_path, site, page=page) as user:
            start = await user.browser.open("")
            assert len(site.requests("/")) == 1
            assert user.line("Shadowed")
            await user.do("click", "Early")
            assert await page.evaluate("window.hit")
            await user.do("click", "Export")
            await user.do("click", "More")
            assert await user.go_to(start) == "replay"
            assert await page.inner_text("#out") == "0"
            await user.do("click", "New")
            assert "has to stay open" in await user.fails("close_tab", value="1")
        assert page.context.pages == [page]
        assert (tmp_path / "downloads/report.csv").exists()
        await page.evaluate("fetch('/theirs', {method: 'POST'})")
        assert [write.path for write in site.writes] == ["/theirs"]


@pytest.mark.skipif(not shutil.which("Xvfb"), reason="needs Xvfb")
async def test_headed(tmp_path, site, monkeypatch):
    with subprocess.Popen(["Xvfb", "-displayfd", "1", "-nolisten", "tcp"], stdout=subprocess.PIPE, text=True) as server:
        try:
            monkeypatch.setenv("DISPLAY", f":{server.stdout.readline().strip()}")
            async with browsing(tmp_path, site, headed=True) as user:
                start = await user.visit(EXPORT)
                await user.do("click", "More")
                assert await user.go_to(start) == "replay"
                assert "Headless" not in site.requests("/")[0].headers["User-Agent"]
        finally:
            server.terminate()


async def test_headed_with_no_display(tmp_path, monkeypatch):
    monkeypatch.setattr(launch.sys, "platform", "linux")
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    with pytest.raises(UsageError, match="no display"):
        async with browsing(tmp_path, headed=True):
            pass


def test_finding_a_browser(tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", str(tmp_path))
    monkeypatch.setattr(launch, "INSTALLED", [name for name in launch.INSTALLED if "/" not in name])
    monkeypatch.setattr(launch, "EDGE", [name for name in launch.EDGE if "/" not in name])
    own = tmp_path / "playwright-chrome"
    with pytest.raises(UsageError, match=r"^No browser found: [^\n]*playwright install chromium[^\n]*$"):
        launch.find_browser(None, str(own))
    for path in (tmp_path / "microsoft-edge", own, tmp_path / "chromium", tmp_path / "google-chrome"):
        path.touch(0o755)
        assert launch.find_browser(None, str(own)) == str(path)
    assert launch.find_browser(own, "") == str(own)
    with pytest.raises(UsageError, match="is not an executable"):
        launch.find_browser(tmp_path / "missing", str(own))
