"""One task by browser-use, in its own environment, in a browser that is already running: ENDPOINT CDP_URL."""

import asyncio
import sys

from browser_use import Agent, BrowserSession, ChatOpenAI


async def main(endpoint, cdp_url):
    model = ChatOpenAI(model="scripted", base_url=endpoint, api_key="none", max_retries=0)
    session = BrowserSession(cdp_url=cdp_url, keep_alive=True)
    options = {"flash_mode": True, "use_vision": False, "use_judge": False, "max_failures": 1}
    history = await Agent("Star the repository, and unwatch it", model, browser_session=session, **options).run(10)
    assert history.is_done(), history.errors()
    await session.stop()


asyncio.run(main(*sys.argv[1:]))
