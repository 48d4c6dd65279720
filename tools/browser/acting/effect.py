"""What an action has done once it has ended, and what is taken back if it is abandoned."""

from collections.abc import Collection
from contextlib import suppress
from dataclasses import dataclass, field

from playwright.async_api import Error as PlaywrightError
from playwright.async_api import Page

from ....core.actions import Step
from ....core.pages.observation import Observation
from ....core.pages.rendering import mark_changes
from ....core.place import Leg, Place, extend_route, start_route
from ....core.writes.redacted import RedactedRequest
from ....core.writes.typed import edits_in
from ..interception.interception import in_frames
from . import forms
from .execution import Execution


@dataclass
class Effect:
    """What an action did."""

    place: Place
    said: list[str]
    failed: bool
    changed: bool
    sent: list[RedactedRequest] = field(default_factory=list)
    typed: dict[str, str] = field(default_factory=dict)  # by field, how `sent` differs from what was typed, or ""
    rejection: str = ""  # what the page that came back says against a write
    unfinished: bool = False  # a commit sent nothing, and at most opened a dialog
    tables: list[str] = field(default_factory=list)  # the names of those that it saved
    routine: bool = False  # a routine request has left
    told: list[str] = field(default_factory=list)  # the part of `said` that is not about what changed on the page
    steps_done: int | None = None  # of an action that has sent a write
    left: list[Step] = field(default_factory=list)  # the steps that were not done, which `said` begins with


async def effect_of(execution: Execution, said: list[str], route: list[Leg], rejections: Collection[str]) -> Effect:
    """Looks at the page, and returns what the action did. `route` led to the page on which it began."""
    driver, before, cause, steps = execution.driver, execution.before, execution.attribution, execution.steps_to_repeat
    page = await _look_after(execution)
    sent, typed = execution.sent, execution.typed(cause.sent)
    downloaded, changed = driver.documents.count > execution.downloads_before, not page.looks_like(before)
    unfinished = cause.committing and not sent and not downloaded and forms.only_asks(before, page)
    rejection = await forms.rejection(driver, before, execution.done, cause.sent, rejections) if sent else ""
    if rejection or any(request.failed for request in sent):
        # No URL shows a form that came back, but the one that was sent can be filled in again.
        route = extend_route(route, steps[:-1], before, page)
    elif (cause.committing and not unfinished) or (cause.routine and not driver.gate.bounds.repeats_routine):
        # The way to the page still holds if the write has not left it.
        stayed = (page.document, page.url) == (before.document, before.url)
        route = [*(route[:-1] if stayed else []), *start_route(page)]
    else:
        # A replay would download the file again.
        route = extend_route(route, [] if downloaded and not changed else steps, before, page)
    notices, tables = driver.take_notices(), [entry.name for entry in execution.tables.saved]
    told = [*said, *notices]
    said = [*told, *mark_changes(before, page)]
    failed, changed = bool(execution.error), changed or downloaded or bool(notices or tables)
    place, done = Place.of(page, route), execution.steps_done if sent else None
    details = (sent, typed, rejection, unfinished, tables, cause.routine, told, done)
    return Effect(place, said, failed, changed, *details, left=execution.action.steps[len(execution.done) :])


async def _look_after(execution: Execution) -> Observation:
    driver = execution.driver
    page = await driver.look()
    if page.url == "about:blank" and not page.lines and driver.tabs.current.opener in driver.tabs.open:
        await driver.tabs.close(driver.tabs.current)  # A popup whose load was blocked, or was a download.
        page = await driver.look()
    if page.document != execution.before.document and any(step.op == "click" for step in execution.done):
        await move_mouse_away(driver.page)
    return page


async def move_mouse_away(page: Page) -> None:
    """Takes it off the page. Left where it clicked, it would open a menu that a reload does not show."""
    with suppress(PlaywrightError):
        await page.mouse.move(-1, -1)


async def take_back(execution: Execution) -> bool:
    """Puts back what the page had stored before a dropped write. Returns whether the page may still remember it."""
    driver, page = execution.driver, execution.tab.page
    await driver.interception.cancel_retries(page)
    restored = await in_frames(page, "restoreStorage", [*driver.gate.redactor.sent_tokens])
    # A page that saves by script may send all that it has in memory, and an editor sends its text.
    saves = (each.request for each in execution.attribution.held if each.request.kind in ("XHR", "Fetch"))
    remembers = any(each.method != "GET" for each in saves) or bool(edits_in(execution.done[-1:]))
    # Only a new load is sure to open a socket again that was closed while its message waited.
    lost_socket = any(each.gone and each.request.kind == "WebSocket" for each in execution.attribution.held)
    return True in restored or remembers or lost_socket
