"""A picture of the screen, with secrets blacked out and, on request, each element's id drawn on it."""

import asyncio
import io
from collections.abc import Sequence

from playwright.async_api import Error as PlaywrightError
from playwright.async_api import Page

from .observer import Box, Snapshot

QUALITY = 70
SECONDS = 5
MARK_COLORS = ("#c2185b", "#1565c0", "#2e7d32", "#6a1b9a", "#e65100")


async def capture(page: Page) -> bytes | None:
    try:
        return await page.screenshot(type="jpeg", quality=QUALITY, scale="css", caret="initial", timeout=SECONDS * 1000)
    except PlaywrightError:
        return None


async def annotate(picture: bytes, snapshot: Snapshot, marks: bool, framed: Sequence[Box] = ()) -> bytes:
    draws = marks or framed or snapshot.secret_boxes
    return await asyncio.to_thread(_draw, picture, snapshot, marks, framed) if draws else picture


def _draw(picture: bytes, snapshot: Snapshot, marks: bool, framed: Sequence[Box]) -> bytes:
    from PIL import Image, ImageDraw, ImageFont

    image = Image.open(io.BytesIO(picture))
    pen, font = ImageDraw.Draw(image), ImageFont.load_default(13)
    for left, top, right, bottom in snapshot.secret_boxes:
        pen.rectangle((left - 2, top - 2, right + 2, bottom + 2), fill="black")
    for left, top, right, bottom in framed:
        pen.rectangle((left - 4, top - 4, right + 4, bottom + 4), outline=MARK_COLORS[-1], width=3)
    for element_id, line in snapshot.page.elements.items():
        if marks and line.away == 0 and "covered" not in line.states:
            color, corner = MARK_COLORS[element_id % len(MARK_COLORS)], (line.box[0] + 2, max(line.box[1] - 13, 0))
            pen.rectangle(line.box, outline=color, width=2)
            left, top, right, bottom = pen.textbbox(corner, str(element_id), font=font)
            pen.rectangle((left - 2, top - 2, right + 2, bottom + 2), fill=color)
            pen.text(corner, str(element_id), fill="white", font=font)
    output = io.BytesIO()
    image.save(output, "JPEG", quality=QUALITY)
    return output.getvalue()
