"""alert, confirm, prompt and beforeunload. Only an alert, which offers no choice, is accepted without a decision."""

from collections.abc import Callable

from playwright.async_api import Dialog

from ....core.text import shorten
from ...gate.gate import Gate


class Dialogs:
    def __init__(self, gate: Gate, notify: Callable[[str], None], on_alert: Callable[[str], None]) -> None:
        self._gate, self._notify, self._on_alert = gate, notify, on_alert
        self.answer: str | None = None  # what the current step says to a prompt

    async def decide(self, dialog: Dialog) -> None:
        attribution = self._gate.attribution
        if dialog.type == "alert":
            self._notify(f"The page showed an alert: {shorten(dialog.message, 4000)}")
            self._on_alert(dialog.message)
            await dialog.accept()
        elif dialog.type == "prompt" and self.answer is not None:
            answer, self.answer = self.answer, None
            self._notify(f"The page asked, and was answered: {shorten(dialog.message, 4000)}")
            await dialog.accept(answer)
        elif dialog.type == "prompt":
            self._notify(
                f"A prompt was cancelled. To answer, click again with a value: {shorten(dialog.message, 4000)}"
            )
            await dialog.dismiss()
        elif attribution is not None and attribution.dialog is None:
            attribution.dialog = dialog
            attribution.caught.set()
        else:
            self._notify(f"A dialog that no action caused was dismissed: {describe(dialog)}")
            await dialog.dismiss()


def describe(dialog: Dialog) -> str:
    if dialog.type == "beforeunload":
        return "Leave this page? Changes that are not saved will be lost."
    return shorten(dialog.message, 4000) or "Are you sure?"
