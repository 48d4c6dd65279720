"""Gets text into a field as a person would, by keys or by a paste, and reports what the page made of it.

No Enter is ever pressed for a line break, since that may submit a form or send a message.
"""

import re
from dataclasses import dataclass
from os.path import commonprefix
from typing import Literal

from ....core.errors import StepError
from ....core.pages.phrases import MARKDOWN
from ....core.secrets.secrets import PLACEHOLDER
from ....core.text import quoted
from ..driver import Driver
from .targets import Target

MOST_KEYS = 100
SELECT_ALL = "ControlOrMeta+a"
SHOWN_CHARACTERS, LEADING_CHARACTERS = 120, 30


def as_shortcut(keys: list[str]) -> list[str]:
    """Returns the keys with Command for Control on a Mac, if they are a letter's shortcut.

    There Control+a only moves the cursor. The model and a recording thus need not know the system.
    """
    is_shortcut = bool(re.fullmatch("[A-Za-z]|Key[A-Z]", keys[-1])) and "Meta" not in keys
    return ["ControlOrMeta" if is_shortcut and key == "Control" else key for key in keys]


@dataclass
class Field:
    """A field or an editor as the page describes it, with the text that a step enters."""

    driver: Driver
    target: Target
    value: str  # as the step has it, with placeholders for secrets
    text: str  # with the secrets filled in
    kind: Literal["plain", "rich", "code", "segment", ""]
    type: str  # the DOM's, such as "email", "textarea" or "select-one"
    password: bool
    locked: str  # "disabled", "read-only" or ""
    max_length: int
    selection: str | None  # the phrase that select_text has selected

    @classmethod
    async def of(cls, driver: Driver, target: Target, value: str) -> "Field":
        text = driver.secrets.reveal(value, target.url).replace("\r\n", "\n")
        return cls(driver, target, value, text, **await target.call("describe"))

    @property
    def secret(self) -> bool:
        return self.driver.secrets.named_in(self.value)

    @property
    def is_input(self) -> bool:
        return self.kind == "plain" and self.type != "textarea"

    def notify(self, message: str) -> None:
        self.driver.notify(f"{self.target.name} {message}")

    def check_unlocked(self) -> None:
        if self.locked:
            hint = "; a click may open a picker" if self.locked == "read-only" else ""
            raise StepError(f"it is {self.locked}{hint}")

    def on_one_line(self) -> str:
        """Returns the text with spaces for its line breaks, and tells the model if it had any."""
        if "\n" in self.text or "\r" in self.text:
            self.notify("takes one line, so line breaks were left out. To submit, press Enter in a step of its own")
        return re.sub(r"[\r\n]+", " ", self.text.strip("\r\n"))

    async def press(self, key: str) -> None:
        """Presses a key, and lets the page draw it."""
        await self.driver.page.keyboard.press(key)
        await self.target.read("afterFrame")

    async def type_keys(self, text: str) -> None:
        """Types one key per frame, since an input mask may move the cursor only after a key has been drawn."""
        for letter in text:
            await self.driver.page.keyboard.type(letter)
            await self.target.read("afterFrame")

    async def focus(self) -> bool:
        """Puts the cursor into the field, and returns whether it was there already."""
        if (had_it := await self.target.call("focusField")) is None:
            raise StepError("it does not take the cursor")
        return had_it

    async def select_all(self) -> None:
        await self.focus()
        await self.driver.page.keyboard.press(SELECT_ALL)
        if not await self.target.call("confineSelection"):
            raise StepError("it does not keep the cursor")

    async def clear(self) -> None:
        await self.select_all()
        await self.press("Backspace")

    async def put(self, text: str, pasted: bool = False) -> None:
        """Enters the text as one input, or as a paste if that is asked for and the editor takes it."""
        if text and not (pasted and await self.target.call("paste", text)):
            await self.driver.page.keyboard.insert_text(text)
        await self.press("Shift")  # for what listens for keys

    def warn_of_markdown(self) -> None:
        if self.kind == "rich" and MARKDOWN.search(self.text):
            self.notify(
                "holds the Markdown marks as plain characters. To format, use select_text and the editor's buttons"
            )

    async def report_difference(self, held: str, wanted: str) -> None:
        """Tells the model that the field holds another text. It shows both from near the difference, unless secret."""
        if self.secret:
            await self.target.read("conceal")
        if self.secret or self.password:
            is_respelt = list(filter(str.isalnum, held.casefold())) == list(filter(str.isalnum, wanted.casefold()))
            if is_respelt and (named := PLACEHOLDER.fullmatch(self.value)) and wanted == self.text:
                self.driver.secrets.also_scrub(named[1], held)
            how = "with other spacing or punctuation" if is_respelt else "changed, or only in part"
            return self.notify(f"holds what was entered {how}. It is secret, and is not shown")
        texts = [self.driver.secrets.scrub(text).replace("\n", "\\n") for text in (held, wanted)]
        start = len(commonprefix(texts)) - LEADING_CHARACTERS  # noqa: RUF071 - they are no paths
        held, wanted = (quoted(f"…{text[start:]}" if start > 0 else text, SHOWN_CHARACTERS) for text in texts)
        self.notify(f"now holds {held}, not {wanted}")
