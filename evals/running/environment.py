"""Sets a task up: its site, its logins, and a page that outlives the run so that it can be checked."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import AsyncExitStack, asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from playwright.async_api import Browser, Page
from playwright.async_api import Error as PlaywrightError

from ...core.config.settings import Settings
from ...tools.browser.launch import context_options, launch
from ...tools.browser.sign_in.storage import load_sessions
from ..formats.webarena import filled
from ..practice.hosting import Hosting
from ..sites.infinity import serving
from ..tasks import Task


@dataclass
class PreparedTask:
    task: Task  # with its site's address filled in
    settings: Settings
    page: Page | None = None  # None if the agent opens a browser of its own
    site: Any = None
    episode: tuple[str, int] | None = None  # a MiniWoB++ task's name and seed


class Environment(AsyncExitStack):
    """Keeps one browser and one copy of each local site for all of a worker's tasks."""

    def __init__(self) -> None:
        super().__init__()
        self._hosting = self.enter_context(Hosting())
        self._browsers: dict[object, Browser] = {}

    @asynccontextmanager
    async def set_up(self, task: Task, settings: Settings) -> AsyncIterator[PreparedTask]:
        prepared = PreparedTask(task, settings)
        if not task.need_page:
            yield prepared
            return
        async with AsyncExitStack() as stack:
            if task.hosted:
                prepared.site, state = await self._fresh_site(task, settings, stack)
                placed = filled(task.model_dump_json(exclude={"addresses"}), {task.hosted: prepared.site.url})
                prepared.task = Task.model_validate_json(placed)
                # The applications link to their makers' sites, where a practice run has no business.
                prepared.settings = settings.model_copy(update={"allow": [urlsplit(prepared.site.url).netloc]})
            else:
                state = load_sessions(task.sessions or settings.session)
            prepared.page = await stack.enter_async_context(self._page(settings, state or None))
            if task.checks.reward:
                await _begin_episode(prepared, prepared.page)
            yield prepared

    async def _fresh_site(self, task: Task, settings: Settings, stack: AsyncExitStack) -> tuple[Any, dict[str, Any]]:
        """Returns the task's site as seeded, and a login state. An app's server lasts as long as the stack."""
        if task.app:
            return await stack.enter_async_context(serving(task.app, await self._browser(settings))), {}
        return await asyncio.to_thread(self._hosting.fresh, str(task.hosted), task.account)

    @asynccontextmanager
    async def _page(self, settings: Settings, state: Any) -> AsyncIterator[Page]:
        context = await (await self._browser(settings)).new_context(storage_state=state, **context_options(settings))
        try:
            yield await context.new_page()
        finally:
            with suppress(PlaywrightError):
                await context.close()

    async def _browser(self, settings: Settings) -> Browser:
        kind = settings.browser_path, settings.headed, settings.proxy
        if kind not in self._browsers or not self._browsers[kind].is_connected():
            self._browsers[kind] = (await self.enter_async_context(launch(settings))).browser
        return self._browsers[kind]


async def _begin_episode(prepared: PreparedTask, page: Page) -> None:
    _, seed, file = urlsplit(prepared.task.url).path.split("/")
    prepared.episode = file.removesuffix(".html"), int(seed)
    await page.goto(prepared.task.url)
    prepared.task.text = prepared.site.utterance(*prepared.episode)
