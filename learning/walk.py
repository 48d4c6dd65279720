"""Checks a call of `learn`, opens the browser and the folder, and walks."""

import os
import time
from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from pydantic import BaseModel

from ..core.config.settings import Settings
from ..core.config.start import checked_url
from ..core.errors import Outage, OutOfBudget
from ..core.pages.site_map import merge_patterns
from ..core.results.result import Usage
from ..core.secrets.logins import Login, without_login
from ..core.secrets.secrets import Secrets
from ..tools.browser.keeping import hide_toolbar
from ..tools.browser.session import Browser, open_browser
from ..tools.browser.sign_in.storage import load_session
from ..tools.site_profiles.profile import load_profile
from .folder import WalkFolder
from .hiding import Hider
from .session_watch import SessionWatch, SignedOut
from .state import WalkState
from .visitor import Visitor
from .walker import Walker

if TYPE_CHECKING:  # A walk with no model does not load the model's libraries.
    from .advisor import Advisor

PUBLISH_EVERY = 50


@dataclass(frozen=True)
class Plan:
    url: str
    steps: int
    out: Path
    seed: int | None = None
    delay: float = 1
    skip: Sequence[str] = ()
    screenshots: bool = False
    use_model: bool = False


class Summary(BaseModel):
    """What a walk has done, over all the commands that have worked on its folder."""

    steps: int
    transitions: int
    outcomes: dict[str, int]
    kinds: int
    seconds: float
    signed_in: bool
    skipped: dict[str, str]
    usage: Usage
    stopped: str = ""  # why it ended early


async def learn(plan: Plan, settings: Settings, report: Callable[[WalkState], None] = lambda _: None) -> Summary:
    """Walks until the folder has `plan.steps` steps. `report` is called before the first and after each.

    Raises UsageError for a wrong call. Whatever stops the walk later is in the summary.
    """
    given, folder = checked_url(plan.url, settings.allow), WalkFolder(plan.out)
    url, secrets = without_login(given), Secrets.of(settings, without_login(given), os.environ, Login.in_url(given))
    if settings.session:
        load_session(settings.session)
    own = settings.site is not None and settings.site.resolve() == folder.site_file.resolve()
    for path, may_be_new in ((settings.site, own), (folder.site_file, True)):
        settings = load_profile(path, url, may_be_new).applied_to(settings)
    with folder.locked():
        state, stopped = folder.state(Hider().text(secrets.scrub(url)), plan.seed), None
        try:
            async with AsyncExitStack() as stack:
                advisor = _advisor(stack, settings, state, secrets) if plan.use_model else None
                if state.steps < plan.steps:
                    await _walk(plan, url, settings, secrets, folder, state, advisor, report)
        except (Outage, OutOfBudget) as error:
            stopped = error
        finally:
            transitions = folder.finish(state) if state.map.kinds else 0
    return Summary(
        **{name: getattr(state, name) for name in ("steps", "outcomes", "usage")},
        transitions=transitions,
        kinds=len(set(merge_patterns(state.map.kinds).values())),
        seconds=round(state.seconds, 1),
        signed_in=bool(state.signed_in) and not isinstance(stopped, SignedOut),
        skipped=state.skipped | state.barred,
        stopped=str(stopped or ""),
    )


def _advisor(stack: AsyncExitStack, settings: Settings, state: WalkState, secrets: Secrets) -> "Advisor":
    from ..tools.model.client import Models
    from ..tools.model.meter import Meter
    from .advisor import Advisor

    meter = Meter(settings, state.usage, lambda usage: setattr(state, "usage", usage))
    models = Models(settings, meter, scrub=secrets.scrub)
    stack.push_async_callback(models.aclose)
    return Advisor(models)


async def _walk(
    plan: Plan,
    url: str,
    settings: Settings,
    secrets: Secrets,
    folder: WalkFolder,
    state: WalkState,
    advisor: "Advisor | None",
    report: Callable[[WalkState], None],
) -> None:
    # With no session file, no cookie is written into a folder that is meant to be passed on.
    async with open_browser(settings, secrets, folder.path, make=lambda driver, _: Browser(driver, None)) as browser:
        if not (settings.headed or settings.cdp_url):
            await hide_toolbar(browser.driver.launched)
        visitor = Visitor(browser, state, url, plan.skip, plan.delay, advisor)
        watch = SessionWatch(visitor, state, url, has_session=bool(settings.session or settings.basic_auth))
        walker = Walker(visitor, watch, state, folder, advisor, settings.page_tokens, plan.screenshots)
        began = time.monotonic() - state.seconds
        await walker.start()
        report(state)
        while state.steps < plan.steps:
            transition = await walker.step()
            state.seconds = time.monotonic() - began
            folder.save(state, transition)
            if state.steps % PUBLISH_EVERY == 0:
                folder.publish(state)
            report(state)
            if advisor:
                advisor.check()
        await watch.open_start_page()
