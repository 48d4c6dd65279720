"""Asks the page about a form: which typed fields it sends, and whether it came back rejected."""

from collections.abc import Collection, Sequence
from contextlib import suppress
from urllib.parse import urlsplit

from playwright.async_api import Error as PlaywrightError
from playwright.async_api import Frame

from ....core.actions import FILLING_OPS, Step
from ....core.pages.observation import Locator, Observation
from ....core.text import one_line
from ....core.writes import replies
from ....core.writes.served import Form
from ....core.writes.typed import Typed, typed_in
from ...gate.paused import Paused
from .. import page_scripts
from ..driver import Driver
from ..interception.interception import in_frames

FRAME_SECONDS = 2


async def typed_for(driver: Driver, earlier: Sequence[Step], steps: Sequence[Step]) -> list[Typed]:
    """Returns what was typed on this page, if the last of `steps` may send it. That step must not have been done."""
    if steps[-1].op not in ("click", "press"):
        return []
    typed, just_typed = typed_in([*earlier, *steps[:-1]]), typed_in(steps[:-1])
    sent = await sent_by(driver, steps[-1].element, [each.field for each in typed])
    # With no form to go by, one action is taken for one form.
    return [
        each._replace(in_form=bool(known) or each in just_typed)
        for each in typed
        if (known := sent.get(str(each.field))) is not False
    ]


async def sent_by(driver: Driver, control: Locator | None, fields: Sequence[Locator]) -> dict[str, bool | None]:
    """Returns by name whether each field is in the control's form or dialog. None, or no entry, if nothing says."""
    frame, control_id = _element(driver, control) or (driver.page.main_frame, 0)
    found = ((field, _element(driver, field)) for field in fields)
    ids = {str(field): element[1] for field, element in found if element and element[0] is frame}
    with suppress(PlaywrightError, TimeoutError):
        sent = (
            await page_scripts.call(frame, "sentBy", control_id, [*ids.values()], timeout=FRAME_SECONDS) if ids else []
        )
        return dict(zip(ids, sent, strict=True))
    return {}


async def as_served(driver: Driver, step: Step, earlier: Sequence[Step]) -> Form:
    """Returns the form that a step is about to use. The page remembers what it was at each step before.

    A page that has been restored does not, so it is told which fields the `earlier` steps have used.
    """
    frame, control_id = _element(driver, step.element) or (driver.page.main_frame, 0)
    used = [each.element.field for each in earlier if each.element and each.before is not None]
    with suppress(PlaywrightError, TimeoutError):
        sets_it = step.op in FILLING_OPS
        return Form(*await page_scripts.call(frame, "formAsServed", control_id, sets_it, used, timeout=FRAME_SECONDS))
    return Form({}, [], {}, [], [])


def _element(driver: Driver, locator: Locator | None) -> tuple[Frame, int] | None:
    lines = driver.snapshot.page.matches(locator) if locator else []
    return driver.snapshot.elements.get(lines[0].id or 0) if len(lines) == 1 else None


def only_asks(before: Observation, after: Observation) -> bool:
    """Returns whether an action changed nothing, or only brought up more buttons, as a dialog does."""
    if after.document != before.document:
        return False
    appeared = (line for line in after.elements.values() if line.id not in before.elements)
    return after.looks_like(before) or any(line.role in ("button", "menuitem") for line in appeared)


async def rejection(
    driver: Driver, before: Observation, steps: Sequence[Step], sent: Sequence[Paused], earlier: Collection[str]
) -> str:
    """Returns what the current page says against the write that led to it, or ""."""
    after, control = driver.snapshot.page, steps[-1].element if steps else None
    writes = [paused for paused in sent if paused.request.method != "GET"]
    if not writes:
        return ""
    moved = after.document != before.document
    if moved and replies.sent_to_sign_in(before, after, control, writes[0].request.url):
        return replies.SIGNED_OUT
    # A reply in JSON has given its own verdict, and another page may show anybody's words.
    answers, here = [paused.reply for paused in writes], urlsplit(before.url).path
    if not any(urlsplit(each.location).path == here if each.location else each.is_html for each in answers):
        return ""
    found = await in_frames(driver.snapshot.frames, "formErrors")
    marked = [driver.secrets.scrub(one_line(text)) for texts in found for text in texts]
    values = [value for paused in writes for _, value in paused.request.fields]
    refused = moved and any(each.status == after.status for each in answers)
    unmarked = replies.refusal_on_page(before, after) if refused else ""
    return replies.error_on_page(before, after, control, marked, values, earlier) or unmarked
