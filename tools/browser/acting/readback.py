"""Reads back what an op has set, and tells the model where the page made something else of it."""

from contextlib import suppress
from dataclasses import dataclass
from typing import Any

from playwright.async_api import Error as PlaywrightError

from ....core.secrets.secrets import PLACEHOLDER
from ....core.text import quoted
from .. import page_scripts
from ..driver import Driver
from .targets import ACTION_MS, Target

SHOWN = 120
LEAD = 30


async def read(target: Target, name: str, *args: Any) -> Any:
    """Returns a page script's answer, or None if the page has navigated away or does not answer."""
    with suppress(PlaywrightError, TimeoutError):
        return await page_scripts.call(target.frame, name, target.handle, *args, timeout=ACTION_MS / 1000)
    return None


@dataclass
class Entry:
    """A text that is being entered, with its field."""

    driver: Driver
    target: Target
    field: dict[str, Any]
    text: str
    value: str  # as the step has it, with placeholders

    @classmethod
    async def of(cls, driver: Driver, target: Target, value: str) -> "Entry":
        field, text = await target.call("describe"), driver.secrets.reveal(value, target.url)
        return cls(driver, target, field, text.replace("\r\n", "\n"), value)

    @property
    def secret(self) -> bool:
        return self.driver.secrets.named_in(self.value)

    def notify(self, message: str) -> None:
        self.driver.notify(f"{self.target.name} {message}")

    async def differs(self, held: str, wanted: str) -> None:
        """Tells the model that the field holds another text. It shows both from near the difference, unless secret."""
        if self.secret:
            await read(self.target, "conceal")
        if self.secret or self.field["password"]:
            spelt = [[letter for letter in text.casefold() if letter.isalnum()] for text in (held, wanted)]
            how = "with other spacing or punctuation" if spelt[0] == spelt[1] else "changed, or only in part"
            if spelt[0] == spelt[1] and (named := PLACEHOLDER.fullmatch(self.value)) and wanted == self.text:
                self.driver.secrets.also_scrub(named[1], held)
            return self.notify(f"holds what was entered {how}. It is secret, and is not shown")
        held, wanted = (self.driver.secrets.scrub(text).replace("\n", "\\n") for text in (held, wanted))
        shared = min(len(held), len(wanted))
        start = max(next((place for place in range(shared) if held[place] != wanted[place]), shared) - LEAD, 0)
        shown = [quoted("…" * bool(start) + text[start:], SHOWN) for text in (held, wanted)]
        self.notify(f"now holds {shown[0]}, not {shown[1]}")
