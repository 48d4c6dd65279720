"""Runs in browser-use's own environment, for observation.py: a JSON request a line in, a JSON reply a line out."""

import argparse
import asyncio
import json
import sys
import tempfile
import time

# Its blank tab fetches a logo from its makers' site.
LOOPBACK_ONLY = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"


async def serve(executable, profile):
    from browser_use import BrowserSession

    session = BrowserSession(
        executable_path=executable,
        user_data_dir=profile,
        headless=True,
        chromium_sandbox=False,
        enable_default_extensions=False,
        highlight_elements=False,
        viewport={"width": 1280, "height": 800},
        args=[LOOPBACK_ONLY, "--no-proxy-server"],
    )
    await session.start()
    try:
        while line := await asyncio.to_thread(sys.stdin.readline):
            if url := json.loads(line).get("url"):
                await session.navigate_to(url)
            start = time.perf_counter()
            state = await session.get_browser_state_summary(include_screenshot=False)
            text = state.dom_state.llm_representation()
            print(json.dumps({"text": text, "seconds": time.perf_counter() - start}), flush=True)
    finally:
        await session.kill()


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("executable", help="the browser to start")
    with tempfile.TemporaryDirectory(prefix="browser-use-user-data-dir-", ignore_cleanup_errors=True) as folder:
        asyncio.run(serve(parser.parse_args().executable, folder))
