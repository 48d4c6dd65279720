"""The observation's tokens and time beside browser-use's, on Gitea, Oscar and JupyterLab.

browser-use installs into an environment of its own at first use. The two look at the same page in turns, so that
whatever else the machine does falls on both.
"""

import argparse
import asyncio
import json
import os
import tempfile
import time
from contextlib import asynccontextmanager
from pathlib import Path
from statistics import median

from player import playing
from race.browser_path import browser_path
from viewport import losses

from webuncertainty.core.text import estimate_tokens
from webuncertainty.evals.sites import Gitea, Jupyter, Oscar
from webuncertainty.evals.sites.cache import python_environment

TOKENIZER = "HuggingFaceTB/SmolLM2-135M-Instruct"
PAGES = {
    Gitea: ("/maintainer/lantern/issues", "/maintainer/lantern", "/maintainer/lantern/issues/7", "/explore/repos"),
    Oscar: ("/catalogue/", "/search/?q=kettle", "/catalogue/steel-kettle_10/", "/accounts/login/"),
    Jupyter: ("/lab/tree/sales.ipynb",),
}
QUIET = {
    "ANONYMIZED_TELEMETRY": "false",
    "BROWSER_USE_CLOUD_SYNC": "false",
    "BROWSER_USE_VERSION_CHECK": "false",
    "BROWSER_USE_DISABLE_EXTENSIONS": "1",
    "BROWSER_USE_LOGGING_LEVEL": "critical",
}


@asynccontextmanager
async def browser_use(python):
    with tempfile.TemporaryDirectory(ignore_cleanup_errors=True) as home:
        worker = await asyncio.create_subprocess_exec(
            *(python, Path(__file__).with_name("browser_use_worker.py"), await asyncio.to_thread(browser_path)),
            stdin=asyncio.subprocess.PIPE,
            stdout=asyncio.subprocess.PIPE,
            env={"PATH": os.environ["PATH"], "HOME": home, **QUIET},
            limit=10_000_000,
        )

        async def look(url=None):
            worker.stdin.write(json.dumps({"url": url}).encode() + b"\n")
            reply = json.loads(await worker.stdout.readline())
            return reply["text"], reply["seconds"]

        try:
            yield look
        finally:
            worker.stdin.close()
            await worker.wait()


async def our_look(player):
    start = time.perf_counter()
    await player.browser.driver.look()
    player.read()
    return player.text, time.perf_counter() - start


async def compare(player, their_look, url, looks, warm_up):
    await player.open(url)
    await their_look(url)
    await asyncio.sleep(warm_up)
    turns = [(await our_look(player), await their_look()) for _ in range(looks)]
    return [(side[-1][0], median(seconds for _, seconds in side)) for side in zip(*turns, strict=True)]


async def main(arguments):
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_pretrained(TOKENIZER)
    python = arguments.python or python_environment("browser-use", "browser-use==0.13.14") / "bin/python"
    print("| page | tokens | browser-use | ratio | ms | browser-use | ratio | controls, texts on screen | lost |")
    print("|---" * 9 + "|")
    # JupyterLab writes as it loads, and has to reach the same state in both browsers.
    async with playing(read=["*"]) as player, browser_use(python) as their_look:
        for kind, paths in PAGES.items():
            with kind() as site:
                for path in paths:
                    warm_up = 15 if kind is Jupyter else 1
                    sides = await compare(player, their_look, site.url + path, arguments.looks, warm_up)
                    (ours, our_time), (theirs, their_time) = sides
                    tokens = [len(tokenizer.encode(text).ids) for text in (ours, theirs)]
                    controls, texts, lost = await losses(player)
                    print(
                        f"| {kind.__name__} `{path}` | {tokens[0]:,} | {tokens[1]:,} | {tokens[0] / tokens[1]:.2f} "
                        f"| {our_time * 1000:.0f} | {their_time * 1000:.0f} | {our_time / their_time:.2f} "
                        f"| {controls}, {texts} | {'; '.join(lost) or 0} |",
                        flush=True,
                    )
                    if arguments.verbose:
                        print(f"{ours}\n(estimated at {estimate_tokens(ours)} tokens)\n{theirs}")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--looks", type=int, default=9, help="at each page; the median time counts")
    parser.add_argument("--python", type=Path, help="an interpreter that already has browser-use")
    parser.add_argument("--verbose", action="store_true", help="print both observations")
    asyncio.run(main(parser.parse_args()))
