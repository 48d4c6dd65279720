"""Checks a call of `learn`, opens the browser and the folder, and walks."""

import os
from collections.abc import AsyncIterator, Callable
from contextlib import aclosing, asynccontextmanager, nullcontext
from dataclasses import replace

from ..core.config.settings import Settings
from ..core.config.start import checked_url
from ..core.errors import Outage, OutOfBudget
from ..core.pages.site_map import merge_patterns
from ..core.secrets.logins import Login, without_login
from ..core.secrets.secrets import Secrets
from ..tools.browser.keeping import hide_toolbar
from ..tools.browser.opening import open_browser
from ..tools.browser.session import Browser
from ..tools.browser.sign_in.storage import load_sessions
from ..tools.site_profiles.profile import load_profile
from .advisor import Advisor
from .folder import SITE_FILE, WalkFolder
from .hiding import Hider
from .session_watch import SignedOut
from .state import WalkPlan, WalkState, WalkSummary
from .visitor import Visitor
from .walker import Walker


async def learn(plan: WalkPlan, settings: Settings, report: Callable[[WalkState], None]) -> WalkSummary:
    """Walks until the folder has `plan.steps` steps. `report` is called before the first and after each.

    Raises UsageError for a wrong call. Whatever stops the walk later is in the summary.
    """
    given = checked_url(plan.url, settings.allow)
    plan = replace(plan, url=without_login(given))
    secrets, settings = Secrets.of(settings, plan.url, os.environ, Login.in_url(given)), _with_profiles(plan, settings)
    with WalkFolder(plan.out) as folder:
        state, stopped = folder.state(Hider().text(secrets.scrub(plan.url)), plan.seed), None
        try:
            advisor = Advisor(settings, state, secrets) if plan.use_model else None
            async with aclosing(advisor.models) if advisor else nullcontext():
                if state.steps < plan.steps:
                    async with _browser(settings, secrets, folder) as browser:
                        await Walker(Visitor(browser, plan, state, advisor), folder, settings).walk(report)
        except (Outage, OutOfBudget) as error:
            stopped = error
        finally:
            transitions = folder.finish(state) if state.map.kinds else 0
    return WalkSummary(
        **{name: getattr(state, name) for name in ("steps", "outcomes", "usage")},
        transitions=transitions,
        kinds=len(set(merge_patterns(state.map.kinds).values())),
        seconds=round(state.seconds, 1),
        signed_in=bool(state.signed_in) and not isinstance(stopped, SignedOut),
        skipped=state.skipped | state.barred,
        stopped=str(stopped or ""),
    )


@asynccontextmanager
async def _browser(settings: Settings, secrets: Secrets, folder: WalkFolder) -> AsyncIterator[Browser]:
    # With no session file, no cookie is written into a folder that is meant to be passed on.
    async with open_browser(settings, secrets, folder.path, make=lambda driver, _: Browser(driver, None)) as browser:
        if not (settings.headed or settings.cdp_url):
            await hide_toolbar(browser.driver.launched)
        yield browser


def _with_profiles(plan: WalkPlan, settings: Settings) -> Settings:
    """Returns the settings with the patterns of the user's profile and the walk's own. It also checks the session."""
    load_sessions(settings.session)
    own = (plan.out / SITE_FILE).resolve()
    for path in (settings.site, own):
        settings = load_profile(path, plan.url, path is not None and path.resolve() == own).applied_to(settings)
    return settings
