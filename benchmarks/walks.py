"""Seeded read-only walks over Gitea and Oscar, each going back twice to a page that it has seen.

The check does not use the fingerprint: it compares the browser's own URL, text, field values and scroll position.
"""

import argparse
import asyncio
import difflib
import random
import re
import time
from collections import Counter, defaultdict
from contextlib import suppress
from statistics import median

import httpx
from player import Stuck, playing

from webuncertainty.core.actions import ground
from webuncertainty.core.writes.hold import Hold
from webuncertainty.evals.sites import Gitea, Oscar

STARTS = {
    Gitea: ("/maintainer/lantern/issues", "/maintainer/lantern", "/maintainer/lantern/issues/7", "/explore/repos"),
    Oscar: ("/catalogue/", "/search/?q=steel", "/catalogue/steel-kettle_10/", "/catalogue/?page=2"),
}
LOGINS = {Gitea: "/user/login", Oscar: "/accounts/login/"}
# These change the account by a GET, which no gate can know.
WRITES_BY_GET = re.compile(r"(?i)log ?out|sign out|wish ?list|lang=|\"English\"")
STATE = """() => [
  location.href.replace(/#$/, ""),
  `scrolled to ${Math.round(scrollY)}`,
  ...document.body.innerText.split("\\n"),
  ...[...document.querySelectorAll("input, select, textarea")].filter((field) => field.checkVisibility())
    .map((field) => `${field.name}=${/checkbox|radio/.test(field.type) ? field.checked : field.value}`),
]"""


async def state(player):
    return [line for line in await player.browser.driver.page.evaluate(STATE) if line.strip()]


def choose_step(player, site, chance):
    hrefs = {number: line.href for number, line in player.browser.page.elements.items()}
    offered = [
        element
        for element in player.all()
        if (hrefs[element.id] or site.url).startswith(site.url)
        and not WRITES_BY_GET.search(element.line + hrefs[element.id])
        and not re.search(" (disabled|covered|type=file)", element.line)
    ]
    if not offered or chance.random() < 0.1:
        return player.step("scroll")
    # Links are most of any page, and the easiest thing to undo.
    others = [element for element in offered if element.role != "link"]
    element = chance.choice(others if others and chance.random() < 0.4 else offered)
    if element.role in ("textbox", "searchbox"):
        return player.step("type", element, chance.choice(("kettle", "notes", "sync")))
    if options := re.findall(r'"([^"]+)"', element.line.partition(" options: ")[2].partition(' in "')[0]):
        return player.step("select", element, chance.choice(options))
    return player.step("hover" if element.role == "hoverable" else "click", element)


async def walk(player, site, seed, verbose=False):
    """Each return as its way, its verdict and its seconds. A step that would write is dropped, and undone too."""
    chance, browser, returns = random.Random(seed), player.browser, []
    await player.open(site.url + chance.choice(STARTS[type(site)]))
    seen = [(browser.place, await state(player))]

    async def go_back(place, expected):
        start = time.perf_counter()
        way = await browser.go_to(place, site.url)
        seconds, found = time.perf_counter() - start, await state(player)
        returns.append((way, "failed" if way is None else "verified" if found == expected else "WRONG", seconds))
        player.read()
        if verbose and returns[-1][1] != "verified":
            print(f"seed {seed}: {returns[-1]} to {place.url} by {[str(s) for leg in place.route for s in leg.steps]}")
            print("\n".join(list(difflib.unified_diff(expected, found, n=0, lineterm=""))[:14]))

    for length in (chance.randint(3, 6), chance.randint(1, 3)):
        for _ in range(length):
            here = browser.place, await state(player)
            with suppress(Stuck):
                await player.act(choose_step(player, site, chance))
            if browser.place is None:
                await go_back(*here)
            seen.append((browser.place, await state(player)))
        await go_back(*chance.choice([each for each in seen if each[0].id != browser.place.id] or seen))
    for tab in [tab for tab in browser.driver.tabs.open if tab is not browser.driver.tabs.current]:
        await browser.driver.tabs.close(tab)
    return returns


def mark_notifications_read(gitea):
    """Opening an unread issue is a write by GET too: it lowers the count that every page shows."""
    auth = gitea.username, gitea.password
    httpx.put(f"{gitea.url}/api/v1/notifications", auth=auth, timeout=60, trust_env=False).raise_for_status()


async def sign_in(player, site):
    if isinstance(site, Gitea):
        await asyncio.to_thread(mark_notifications_read, site)
    await player.open(site.url + LOGINS[type(site)])
    password = player.first("type=password")
    name = [field for field in player.all("textbox") if field.id < password.id][-1]
    steps = [("type", name, site.username), ("type", password, site.password), ("press", password, "Enter")]
    held = await player.browser.attempt(ground([player.step(*step) for step in steps], player.browser.page))
    assert isinstance(held, Hold)
    await player.browser.commit()
    assert LOGINS[type(site)] not in player.browser.page.url


def tally(walks):
    whole = sum(all(verdict == "verified" for _, verdict, _ in returns) for returns in walks)
    verdicts = Counter(verdict for returns in walks for _, verdict, _ in returns)
    return f"{whole} of {len(walks)} walks had every return verified. Returns: {dict(verdicts)}"


async def main(arguments):
    walks = []
    for offset, kind in enumerate(STARTS):
        seeds = range(arguments.first + offset, arguments.first + arguments.walks, len(STARTS))
        with kind() as site:
            async with playing(allow=[site.url]) as player:
                for number, seed in enumerate(seeds):
                    if number == len(seeds) // 2:
                        await sign_in(player, site)
                    walks.append(await walk(player, site, seed, arguments.verbose))
                    if arguments.verbose:
                        print(f"seed {seed}: {', '.join(f'{way} {verdict}' for way, verdict, _ in walks[-1])}")
        print(f"{kind.__name__}: {tally(walks[-len(seeds) :])}")
    returns = [each for returns in walks for each in returns]
    times = defaultdict(list)
    for way, _, seconds in returns:
        times[way or "no way"].append(seconds)
    print("| way | returns | median s |\n|---|---|---|")
    for way, seconds in times.items():
        print(f"| {way} | {len(seconds)} | {median(seconds):.2f} |")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--walks", type=int, default=100, help="half on each site, and half of those signed in")
    parser.add_argument("--first", type=int, default=9000, help="the first seed")
    parser.add_argument("--verbose", action="store_true", help="print each walk, and how a missed return differs")
    asyncio.run(main(parser.parse_args()))
