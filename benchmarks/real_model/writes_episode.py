"""Plays one task on a fresh Roundup, and notes what its database holds at each claim of `done`.

As a program, it gives the replies of finished episodes, up to their first such claim, to whichever `webuncertainty` it
imports. So an earlier commit performs the same steps and judges the same claim, and the model is not asked again.
"""

import asyncio
import shutil
import sys
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

from langchain_core.language_models import FakeListChatModel
from playwright.async_api import Browser, async_playwright
from pydantic import BaseModel
from tracker import Records, Tracker, changes, records
from writes_design import SETTINGS, task_of

from webuncertainty import Settings, arun
from webuncertainty.evals.practice.hosting import log_in
from webuncertainty.tools.files import write_private
from webuncertainty.tools.run_folder import RunFolder


class Claim(BaseModel):
    calls: int  # to the model, up to and with this claim
    changed: Records


class Episode(BaseModel):
    seed: int
    wanted: Records
    claims: list[Claim]
    changed: Records  # at the end
    looks: list[dict[str, Any]]  # the events of `verify`
    result: dict[str, Any]


def episodes_in(folder: Path) -> dict[int, Episode]:
    found = (Episode.model_validate_json(path.read_bytes()) for path in sorted(folder.glob("*/episode.json")))
    return {episode.seed: episode for episode in found}


@asynccontextmanager
async def chromium() -> AsyncIterator[Browser]:
    async with async_playwright() as playwright:
        yield await playwright.chromium.launch(executable_path=Settings().browser_path)


async def play(seed: int, site: Tracker, browser: Browser, folder: Path, **settings: Any) -> Episode:
    """Returns the episode, which is also stored under `folder`."""
    task, home, events, claims = task_of(seed), folder / str(seed), [], []
    shutil.rmtree(home, ignore_errors=True)  # It may have been cut short.
    home.mkdir(parents=True)
    await asyncio.to_thread(site.reset)
    session = await asyncio.to_thread(log_in, site, site.username)
    seeded = records(site)

    def watch(event: dict[str, Any]) -> None:
        events.append(event)
        if event["node"] == "analyze" and event.get("status") == "done":
            calls = sum(len(each.get("calls", [])) for each in events)
            claims.append(Claim(calls=calls, changed=changes(seeded, records(site))))

    async with await browser.new_context(storage_state=session) as context:
        given = {"page": await context.new_page(), "out": home / "run", "on_event": watch}
        result = await arun(task.text, site.url + task.path, **SETTINGS | given | settings)
    episode = Episode(
        seed=seed,
        wanted=task.wanted,
        claims=claims,
        changed=changes(seeded, records(site)),
        looks=[event for event in events if event["node"] == "verify"],
        result=result.model_dump(mode="json"),
    )
    write_private(home / "episode.json", episode.model_dump_json())
    return episode


async def play_again(played: Path, folder: Path, site: Tracker) -> None:
    finished = episodes_in(folder)
    async with chromium() as browser:
        for seed, episode in episodes_in(played).items():
            if episode.claims and seed not in finished:
                calls = list(RunFolder(played / str(seed) / "run").lines("calls.jsonl"))[: episode.claims[0].calls]
                model = FakeListChatModel(responses=[call["reply"] for call in calls])
                await play(seed, site, browser, folder, model=model, max_calls=len(calls))


if __name__ == "__main__":
    with Tracker() as tracker:
        asyncio.run(play_again(Path(sys.argv[1]), Path(sys.argv[2]), tracker))
