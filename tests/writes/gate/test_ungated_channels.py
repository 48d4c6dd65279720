"""What the browser would send by itself, where nothing can pause it, is not sent."""

import asyncio
import json
import os
import ssl
import subprocess
from contextlib import AsyncExitStack, suppress

import pytest
from aiohttp import web
from playwright.async_api import async_playwright
from support.browsing import browsing
from support.site import html
from writes.gate.agent import until

from webuncertainty.core.actions import ground
from webuncertainty.core.writes.hold import Hold
from webuncertainty.tools.browser import launch

DOWNLOADER_SECONDS = 12  # A new browser starts its first background fetch only after some seconds.


@pytest.fixture
async def user_of(tmp_path, site):
    """Opens a browser that is launched, or one that was started without our flags and is attached or given."""
    async with AsyncExitStack() as stack:

        async def open_browser(kind, **options):
            if kind != "launched":
                chromium = (await stack.enter_async_context(async_playwright())).chromium
                path = launch.find_browser(os.environ.get("WEBUNCERTAINTY_BROWSER_PATH"), chromium.executable_path)
                profile, flags = tmp_path / "profile", ["--remote-debugging-port=0"]
                context = await chromium.launch_persistent_context(profile, executable_path=path, args=flags)
                stack.push_async_callback(context.close)
                port = (profile / "DevToolsActivePort").read_text().split()[0]
                options |= {"page": context.pages[0]} if kind == "given" else {"cdp_url": f"http://127.0.0.1:{port}"}
            return await stack.enter_async_context(browsing(tmp_path, site, **options))

        yield open_browser


async def try_click(user, label):
    effect = await user.browser.attempt(ground([user.step("click", f'"{label}"')], user.browser.page))
    if isinstance(effect, Hold):
        await user.browser.drop("it was a trial")


async def wait_for(condition, seconds):
    with suppress(TimeoutError):
        await until(condition, seconds)


def script(text):
    return lambda _: web.Response(text=text, content_type="text/javascript")


@pytest.mark.parametrize("kind", ["launched", "attached", "given"])
@pytest.mark.slow
async def test_a_background_fetch_is_not_sent(user_of, site, kind):
    def send(registration, path):
        return f"{registration}.backgroundFetch.fetch('{path}', new Request('{path}', {{method: 'POST', body: 'a'}}))"

    def button(label, code):
        return f'<button onclick="navigator.serviceWorker.ready.then(ready => {code})">{label}</button>'

    site["/worker.js"] = script(f"onmessage = () => {send('registration', '/worker')}")
    site["/frame"] = button("Frame", send("ready", "/frame"))
    buttons = button("Page", send("ready", "/page")) + button("Worker", "ready.active.postMessage(1)")
    user = await user_of(kind)
    await user.visit(
        f"{buttons}<iframe src=/frame></iframe><script>navigator.serviceWorker.register('/worker.js')</script>"
    )
    await user.js("navigator.serviceWorker.ready.then(() => {})")
    for label in ("Page", "Frame", "Worker"):
        await try_click(user, label)
    await wait_for(lambda: site.writes, DOWNLOADER_SECONDS)
    assert not site.writes


@pytest.mark.parametrize("kind", ["launched", "attached"])
@pytest.mark.slow_except("launched")
async def test_a_deferred_fetch_is_not_sent(user_of, site, kind):
    user = await user_of(kind)
    later = "fetchLater('/soon', {method: 'POST', activateAfter: 0}); fetchLater('/on-leaving', {method: 'POST'})"
    await user.visit(f'<button onclick="{later}">Buy</button>')
    await try_click(user, "Buy")
    await user.visit("Elsewhere", "/elsewhere")
    await wait_for(lambda: site.writes, 0.3)
    assert not site.writes


@pytest.mark.slow
@pytest.mark.own_browser
async def test_a_report_is_not_sent(user_of, tmp_path, monkeypatch):
    """Reports go only to HTTPS, and a minute late unless the browser is told otherwise."""
    monkeypatch.setattr(launch, "FLAGS", [*launch.FLAGS, "--short-reporting-delay", "--ignore-certificate-errors"])
    key, certificate, methods = tmp_path / "key.pem", tmp_path / "certificate.pem", []
    command = ["openssl", "req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=localhost"]
    await asyncio.to_thread(subprocess.run, [*command, "-keyout", key, "-out", certificate], capture_output=True)
    (tls := ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)).load_cert_chain(certificate, key)

    async def serve(request):
        methods.append(request.method)
        headers = {"Reporting-Endpoints": 'own="/report"', "Content-Security-Policy": "img-src 'none'; report-to own"}
        return html("Shop <img src=/logo>", **headers)

    await (runner := web.ServerRunner(web.Server(serve), shutdown_timeout=0.05)).setup()
    try:
        await web.TCPSite(runner, "127.0.0.1", 0, ssl_context=tls).start()
        await (await user_of("launched")).browser.open(f"https://127.0.0.1:{runner.addresses[0][1]}/")
        await wait_for(lambda: "POST" in methods, 2)
    finally:
        await runner.cleanup()
    assert set(methods) == {"GET"}


def pages_that_fetch_ahead(site, url):
    def rules(action="prefetch"):
        return f"<script type=speculationrules>{json.dumps({action: [{'urls': [url]}]})}</script>"

    def root(mode, inside):
        return f"<div><template shadowrootmode={mode}>{inside}</template></div>"

    def by_script(code, markup):
        quoted = json.dumps(markup).replace("</", "<\\/")
        return f"<p id=host></p><script>const markup = {quoted}; {code}</script>"

    fragment = "document.createRange().createContextualFragment(markup)"
    listed = json.dumps({"prefetch": [{"urls": [url]}]})
    site["/rules"] = lambda _: web.Response(text=listed, content_type="application/speculationrules+json")
    every_link = json.dumps({"prefetch": [{"where": {"selector_matches": "a"}, "eagerness": "immediate"}]})
    return {
        "open root": root("open", rules()),
        "closed root": root("closed", rules()),
        "prerender": root("closed", rules("prerender")),
        "every link": root("closed", f"<script type=speculationrules>{every_link}</script>"),
        "attached root": by_script(f"host.attachShadow({{mode: 'closed'}}).append({fragment})", rules()),
        "setHTMLUnsafe": by_script(
            f"host.setHTMLUnsafe('{root('open', '')}'); host.firstChild.shadowRoot.append({fragment})", rules()
        ),
        "header": "",
    }


WAYS = ["open root", "closed root", "prerender", "every link", "attached root", "setHTMLUnsafe", "header"]


async def visit_with_rules(user, site, way, url):
    site["/ahead"] = "The page that was fetched ahead"
    page = f"<a href={url}>Go</a>{pages_that_fetch_ahead(site, url)[way]}"
    await user.visit(lambda _: html(page, **({"Speculation-Rules": '"/rules"'} if way == "header" else {})))
    await wait_for(lambda: site.requests("/ahead"), 0.3)


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.slow_except("open root")
async def test_a_launched_browser_fetches_no_other_host_ahead(user_of, site, way):
    user = await user_of("launched", allow=["127.0.0.1"])
    await visit_with_rules(user, site, way, f"{site.other_url}/ahead")
    await try_click(user, "Go")
    assert not site.requests("/ahead") and "fetched ahead" not in user.text


@pytest.mark.parametrize("way", ["every link", "prerender"])
@pytest.mark.slow_except("every link")
async def test_a_pages_own_link_is_loaded_only_when_it_is_followed(user_of, site, way):
    user = await user_of("launched")
    await visit_with_rules(user, site, way, f"{site.url}/ahead")
    assert not site.requests("/ahead")
    await try_click(user, "Go")
    assert [seen.headers.get("Sec-Purpose") for seen in site.requests("/ahead")] == [None]


@pytest.mark.parametrize("kind", ["attached", "given"])
@pytest.mark.slow
async def test_a_browser_without_our_flags_shows_no_page_that_it_prefetched(user_of, site, kind):
    user = await user_of(kind, allow=["127.0.0.1"])
    for way in [each for each in WAYS if each != "prerender"]:  # Chromium keeps what such a rule has fetched.
        site.seen.clear()
        await visit_with_rules(user, site, way, f"{site.other_url}/ahead")
        await try_click(user, "Go")
        assert user.browser.page.url.startswith(site.url) and "fetched ahead" not in user.text, way
        assert way not in ("attached root", "header") or not site.requests("/ahead"), way


async def test_a_data_channel_sends_nothing(tmp_path, site):
    async with browsing(tmp_path, site) as user:
        await user.visit("Chat")
        sending = "{ try { new RTCPeerConnection().createDataChannel('a').send('b') } catch (error) { error.message } }"
        assert "sends nothing" in await user.js(sending)
