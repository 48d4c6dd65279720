import asyncio
import gc
import os
import signal
import subprocess

import pytest
from playwright.async_api import async_playwright
from support.agent import Agent
from support.merging import Merging
from support.shared_browser import SharedBrowser
from support.site import Site
from writes.gate.agent import until

from webuncertainty.tools.browser import driver, opening
from webuncertainty.tools.browser.launch import FLAGS, find_browser

# A shell's background job ignores Ctrl-C, and so would every process that a test starts.
signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(wrapper=True)
def pytest_pycollect_makeitem():
    """Marks as slow each case of a test that its `slow_except` does not name."""
    made = yield
    cases = made if isinstance(made, list) else []
    if cases and (mark := cases[0].get_closest_marker("slow_except")):
        unknown = set(mark.args) - {case.callspec.id for case in cases}
        assert not unknown, f"slow_except names no case of {cases[0].originalname}: {unknown}"
        for case in cases:
            if case.callspec.id not in mark.args:
                case.add_marker(pytest.mark.slow)
    return made


def pytest_collection_finish():
    gc.freeze()  # What the imports made stays to the end, and each full collection would walk it.


def move_configuration(patch, folder):
    """No test reads or writes the user's own site profiles and saved sessions."""
    for name in ("XDG_CONFIG_HOME", "WIN_PD_OVERRIDE_LOCAL_APPDATA"):
        patch.setenv(name, str(folder / "config"))


@pytest.fixture(scope="session", autouse=True)
def no_outside_configuration(tmp_path_factory):
    """For the fixtures that outlast a test."""
    with pytest.MonkeyPatch.context() as patch:
        move_configuration(patch, tmp_path_factory.mktemp("home"))
        yield


@pytest.fixture(autouse=True)
def no_outside_settings(monkeypatch, tmp_path):
    """A developer's own keys and settings never reach a test."""
    move_configuration(monkeypatch, tmp_path)
    for name in list(os.environ):
        ours = name.startswith("WEBUNCERTAINTY_") and name not in (
            "WEBUNCERTAINTY_SITES",
            "WEBUNCERTAINTY_BROWSER_PATH",
        )
        providers = ("OPENAI_", "ANTHROPIC_", "GOOGLE_", "GEMINI_", "AZURE_", "AWS_", "OLLAMA_")
        if ours or name.startswith((*providers, "LANGSMITH_", "LANGCHAIN_")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("WEBUNCERTAINTY_KEEP_BROWSER", "0")  # A resume rebuilds its page, but in tests/kept.
    monkeypatch.setenv("AWS_EC2_METADATA_DISABLED", "true")
    for name in ("AWS_CONFIG_FILE", "AWS_SHARED_CREDENTIALS_FILE"):
        monkeypatch.setenv(name, str(tmp_path / "config" / name.lower()))


@pytest.fixture(scope="session", autouse=True)
async def shared_browser():
    shared = SharedBrowser()
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(opening, "launch", shared.launch)
        patch.setattr(driver, "Connections", shared.connections)
        yield shared
    await shared.close()


@pytest.fixture(autouse=True)
def own_browser_if_marked(request, shared_browser, monkeypatch):
    if any(request.node.get_closest_marker(name) for name in ("own_browser", "sites")):
        monkeypatch.setattr(shared_browser, "enabled", False)


@pytest.fixture
def site():
    with Site() as site:
        yield site


@pytest.fixture
def maze(site):
    """A hall with rooms a, b and c, each with three closets such as a2."""

    def links(*names):
        return " ".join(f'<a href="/{name}">{name}</a>' for name in names)

    site["/"] = "<title>Hall</title>" + links("a", "b", "c")
    for name in "abc":
        site[f"/{name}"] = f"<h1>Room {name}</h1>" + links(f"{name}1", f"{name}2", f"{name}3")
        for number in "123":
            site[f"/{name}{number}"] = f"<h1>Closet {name}{number}</h1>"
    return site


@pytest.fixture
def order_form(site):
    site["/"] = "<form method=post action=/buy><input name=item aria-label=Item><button>Buy</button></form>"
    return site


@pytest.fixture
def llm():
    """A scripted model. Under the fast profile, a merged reply that is not scripted is built from the roles' own."""
    with Merging() as endpoint:
        yield endpoint


@pytest.fixture
def agent(llm, site, tmp_path):
    return Agent(llm, site, tmp_path)


@pytest.fixture(scope="session")
async def browser_path():
    """The browser's program, for tests that change what Playwright finds its own by."""
    async with async_playwright() as playwright:
        return find_browser(os.environ.get("WEBUNCERTAINTY_BROWSER_PATH"), playwright.chromium.executable_path)


@pytest.fixture(scope="module")
async def cdp_url(tmp_path_factory, browser_path):
    """A browser that somebody else started."""
    profile = tmp_path_factory.mktemp("profile")
    flags = [*FLAGS, "--headless", "--no-sandbox", "--no-first-run", "--disable-background-networking"]
    flags += ["--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost", "--no-proxy-server"]
    flags += ["--remote-debugging-port=0", f"--user-data-dir={profile}", "about:blank"]
    process = subprocess.Popen([browser_path, *flags], stderr=subprocess.DEVNULL, start_new_session=True)
    try:
        announced = profile / "DevToolsActivePort"
        await until(lambda: announced.exists() and "\n" in announced.read_text())
        yield f"http://127.0.0.1:{announced.read_text().split()[0]}"
    finally:
        os.killpg(process.pid, signal.SIGKILL)
        await asyncio.to_thread(process.wait)
