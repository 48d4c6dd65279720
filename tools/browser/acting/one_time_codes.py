"""Keeps a typed one-time code current until it is sent."""

import asyncio
import re
from contextlib import suppress

from playwright.async_api import Error as PlaywrightError

from ....core.errors import StepError
from ..driver import Driver
from . import fields
from .targets import Target


async def wait_for_fresh(driver: Driver, value: str) -> None:
    """Waits for the next code, if the text has a placeholder for one that is about to expire or was already sent."""
    for totp in driver.secrets.codes_in(value):
        await asyncio.sleep(totp.seconds_to_wait())


async def renew(driver: Driver) -> None:
    """Types a code again that has grown old in its field, while the model thought or the user was asked."""
    if (typed := driver.codes.typed) is None or typed.frame.page is not driver.page:
        return
    target, totp = Target(typed.frame, typed.handle, typed.name), driver.secrets.codes_in(typed.value)[0]
    held = re.sub(r"\D", "", await target.read("codeIn", typed.length) or "")
    code = next((each for each in totp.given if each in held), None)
    if code and not totp.was_sent(code) and totp.seconds_left(code) < totp.margin:
        await wait_for_fresh(driver, typed.value)
        with suppress(PlaywrightError, StepError):  # The field is out of reach, so the step is not about it.
            await fields.type_text(driver, target, typed.value)
