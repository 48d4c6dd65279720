"""The time and memory that observing a very long table takes, and whether `find` reaches a far row."""

import argparse
import asyncio
import tempfile
import threading
import time
import tracemalloc
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from statistics import median

import psutil
from player import playing

from webuncertainty.core.text import estimate_tokens

MB = 1e6


class Handler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@contextmanager
def tables(sizes):
    with tempfile.TemporaryDirectory() as folder:
        for size in sizes:
            rows = "".join(
                f"<tr><td>{n}<td>Item {n}<td>{n % 97}.50<td><button>Edit</button>" for n in range(1, size + 1)
            )
            Path(folder, f"{size}.html").write_text(
                f"<!doctype html><table><tr><th>Id<th>Name<th>Price<th>{rows}</table>"
            )
        with ThreadingHTTPServer(("127.0.0.1", 0), partial(Handler, directory=folder)) as server:
            threading.Thread(target=server.serve_forever, daemon=True).start()
            yield f"http://127.0.0.1:{server.server_port}"
            server.shutdown()


def browser_memory():
    return sum(child.memory_full_info().uss for child in psutil.Process().children(recursive=True))


async def look(player):
    start = time.perf_counter()
    await player.browser.driver.look()
    player.read()
    return time.perf_counter() - start


async def measure(url, size, looks):
    async with playing(load_timeout=300) as player:
        page, start = player.browser.driver.page, time.perf_counter()
        # Chromium's own parsing and layout are timed apart, since they are the same with no observer.
        await page.goto(url, timeout=0)
        await page.evaluate("new Promise((done) => requestAnimationFrame(() => setTimeout(done)))")
        loaded, before = time.perf_counter() - start, browser_memory()
        times = [await look(player) for _ in range(looks)]
        tokens, row = estimate_tokens(player.text), size * 9876 // 10_000
        start = time.perf_counter()
        await player.do("find", value=f"Item {row}")
        found = time.perf_counter() - start
        reached = f"| {row} | Item {row} |" in player.text and "| Id | Name | Price |" in player.text
        tracemalloc.start()
        await look(player)
        python = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return (
            f"| {size:,} | {loaded:.1f} | {times[0]:.2f} | {median(times):.2f} | {tokens:,} "
            f"| {found:.2f}, {'reached' if reached else 'MISSED'} row {row:,} "
            f"| {before / MB:.0f} | {(browser_memory() - before) / MB:+.0f} | {python / MB:.1f} |"
        )


async def main(arguments):
    print(
        "| rows | load, s | first look, s | median look, s | tokens | find, s | browser, MB | after, MB | Python, MB |"
    )
    print("|---" * 9 + "|")
    with tables(arguments.rows) as url:
        for size in arguments.rows:
            print(await measure(f"{url}/{size}.html", size, arguments.looks), flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, nargs="+", default=[10_000, 30_000, 100_000])
    parser.add_argument("--looks", type=int, default=5)
    asyncio.run(main(parser.parse_args()))
