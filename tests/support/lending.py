"""One Chromium for a module's runs, since its start costs more than most runs. Each gets a new context and gate."""

import asyncio
from contextlib import asynccontextmanager

import pytest
import pytest_asyncio

from webuncertainty.core.options import Options
from webuncertainty.tools.browser import session
from webuncertainty.tools.browser.launch import Launched, close_context, launch

ONE_BROWSER = [pytest.mark.asyncio(loop_scope="module"), pytest.mark.usefixtures("one_browser")]


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def chromium():
    async with launch(Options()) as launched:
        yield launched.browser


@pytest.fixture
def one_browser(chromium, monkeypatch):
    open_session, sessions = chromium.new_browser_cdp_session, []

    async def noted_session():
        sessions.append(await open_session())
        return sessions[-1]

    @asynccontextmanager
    async def lend(_, state, __):
        context = await chromium.new_context(storage_state=state, viewport={"width": 1280, "height": 800})
        try:
            yield Launched(chromium, context, exclusive=True)
        finally:
            await close_context(context)
            await asyncio.sleep(0.1)  # What the pages sent as they closed still has to meet the gate.
            await sessions.pop().detach()

    monkeypatch.setattr(chromium, "new_browser_cdp_session", noted_session)
    monkeypatch.setattr(session, "launch", lend)
