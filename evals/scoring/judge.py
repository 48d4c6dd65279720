"""The model that judges fuzzy answers, reasons for giving up, and WebVoyager's screenshots."""

import io
from collections.abc import Sequence
from contextlib import aclosing
from typing import Any, TypeVar

from PIL import Image
from pydantic import BaseModel

from ... import prompts
from ...core.config.settings import Settings
from ...tools.model.client import Models, Prompt
from ...tools.model.meter import Meter

Reply = TypeVar("Reply", bound=BaseModel)


class Grade(BaseModel):
    reason: str = ""
    correct: bool


class Judge:
    """Asks the judging model, NAME or NAME@URL. It takes the evaluator's place in the settings, and that role's key."""

    def __init__(self, settings: Settings, model: str | None) -> None:
        changes = {
            "temperature": 0,
            "max_cost": None,
            "strong_model": None,
            "role_model": {"evaluator": model} if model else {},
        }
        self._settings = settings.model_copy(update=changes)

    async def ask(self, name: str, schema: type[Reply], image: bytes | None = None, **values: Any) -> Reply:
        prompt = Prompt(*prompts.render(f"judge_{name}", **values), image)
        async with aclosing(Models(self._settings, Meter(self._settings))) as models:
            return await models.ask("evaluator", schema, lambda _: prompt)

    async def why_wrong(self, name: str, image: bytes | None = None, **values: Any) -> str:
        """Returns why the judge rejects an answer, or "" if it takes it."""
        grade = await self.ask(name, Grade, image, **values)
        return "" if grade.correct else f"The judge says no: {grade.reason}"


def stacked(pictures: Sequence[bytes]) -> bytes:
    """Returns one JPEG with the pictures from top to bottom."""
    images = [Image.open(io.BytesIO(picture)) for picture in pictures]
    sheet = Image.new("RGB", (max(image.width for image in images), sum(image.height + 8 for image in images)))
    for index, image in enumerate(images):
        sheet.paste(image, (0, sum(above.height + 8 for above in images[:index])))
    sheet.save(saved := io.BytesIO(), "JPEG", quality=80)
    return saved.getvalue()
