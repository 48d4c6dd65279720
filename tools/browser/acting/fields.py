"""The type op: replaces a field's text, by the quickest way that leaves it holding what a person's keys would."""

import re

from ....core.errors import StepError
from ....core.pages.phrases import INDENT, filled_lines
from ..driver import Driver
from ..sign_in.codes import TypedCode
from . import choosing, editing
from .keying import MOST_KEYS, Field
from .targets import ACTION_MS, Target, focused_field

KEYED_TYPES = {"text", "search", "email", "url", "tel", "password", "textarea"}
_DATE = re.compile(r"(\d{4})-(\d\d)-(\d\d)")


async def type_text(driver: Driver, target: Target, value: str) -> None:
    field = await Field.of(driver, target, value)
    if field.type.startswith("select-"):
        return await choosing.select(driver, target, value)
    field.check_unlocked()
    if driver.secrets.codes_in(value):
        await _prepare_for_code(field)
    if field.selection:
        await target.call("noteSelection", None)
    match field.kind:
        case "plain":
            await (_fill(field) if field.type in KEYED_TYPES else _set_value(field))
        case "segment":
            await _fill_date(field)
        case "rich":
            await _replace_rich_text(field)
        case "code":
            await _replace_code(field)
        case _:
            await _click_and_type(field)


async def _prepare_for_code(field: Field) -> None:
    """Hides and empties a row of boxes, whose digits no scrubbing would find, and notes the field for a renewal."""
    target, length = field.target, len(field.text)
    field.driver.codes.typed = TypedCode(target.frame, target.handle, target.name, field.value, length)
    for local_id in reversed(await target.call("concealCodeBoxes", length)):
        if box := await Target.find(target.frame, "element", local_id):
            await box.handle.fill("", timeout=ACTION_MS)


async def _fill(field: Field) -> None:
    target, keyboard = field.target, field.driver.page.keyboard
    text = field.on_one_line() if field.is_input else field.text
    # Many widgets listen for keys and not for input, so the end is typed. So is all that may flow into the next box.
    typed = text if 0 < field.max_length < len(text) <= MOST_KEYS else text[-1:]
    typed = typed if typed.isascii() and typed.isprintable() else ""
    await target.handle.fill(text.removesuffix(typed), timeout=ACTION_MS)
    await (keyboard.type(typed) if typed else keyboard.press("Shift"))
    boxes = await target.read("entered")
    if boxes and text not in (boxes[0], "".join(boxes), typed) and await _can_type_again(field, boxes[0], text):
        await field.clear()
        await field.type_keys(text)
        boxes = await target.read("entered")
    if boxes is None or boxes[0] == text:
        return
    if "".join(boxes) != text:
        await field.report_difference("".join(boxes), text)
    elif field.secret:
        await target.read("conceal")


async def _can_type_again(field: Field, held: str, text: str) -> bool:
    """Returns whether the text may be typed anew: not once the page has acted on it, as by making a tag of it."""
    attribution = field.driver.gate.attribution
    has_requests = attribution and (attribution.holding or attribution.sent)
    if has_requests or len(text) > MOST_KEYS or not text.isprintable():
        return False
    first_word = re.search(r"\w+", text.removesuffix(held)) if text.endswith(held) else None
    return not (first_word and await field.target.read("showsNearby", first_word[0]))


async def _set_value(field: Field) -> None:
    """Sets an input that takes no free text, such as a date or a range."""
    text = field.text.strip()
    if wanted := await field.target.call("formatMissedBy", text):
        raise StepError(f"it takes {wanted}")
    await field.target.handle.fill(text, timeout=ACTION_MS)
    boxes = await field.target.read("entered")
    if boxes and boxes[0].casefold() != text.casefold():
        await field.report_difference(boxes[0], text)


async def _fill_date(field: Field) -> None:
    """Types a whole date into its year, month and day segments. Other text starts in the target segment."""
    date, segments = _DATE.fullmatch(field.text.strip()), await field.target.call("dateSegments")
    if not (date and all(segments)):
        return await _fill_segment(field, field.target, field.on_one_line().strip())
    for local_id, part in zip(segments, date.groups(), strict=True):
        if segment := await Target.find(field.target.frame, "element", local_id):
            await _fill_segment(field, segment, part)


async def _fill_segment(field: Field, segment: Target, text: str) -> None:
    await segment.click()
    await segment.call("afterFrame")
    # A lone digit would wait for a second one, and take it from the next step.
    keys = text.zfill(2) if text.isdecimal() else re.sub(r"\W", "", text)
    await (field.type_keys(keys) if keys else field.press("Delete"))
    boxes = await segment.read("entered")
    if keys and boxes and not re.sub(r"\W", "", "".join(boxes)).casefold().startswith(keys.casefold()):
        shown = " ".join(boxes[: len(text.split()) if len(keys) <= 4 else None])
        if shown.lstrip("0") != keys.lstrip("0"):
            await field.report_difference(shown, text)


async def _replace_code(field: Field) -> None:
    text = field.text.replace(INDENT, " ")
    await field.clear()
    await field.put(text, pasted=True)
    await field.select_all()
    held = await field.target.call("selectedText")
    await field.press("ArrowRight")
    if held.rstrip("\n") != text.rstrip("\n"):
        await field.report_difference(held, text)


async def _replace_rich_text(field: Field) -> None:
    # Typing may set off an editor's shortcuts, and a paste its rules for links, so one line gets both tries.
    held, wanted = "", filled_lines(field.text)
    for pasted in (True,) if "\n" in field.text else (False, True):
        await (field.clear() if await field.target.call("hasContent") else field.focus())
        await field.put(field.text, pasted)
        held = await field.target.read("fieldText")
        if held is None or filled_lines(held) == wanted:
            return field.warn_of_markdown()
    await field.report_difference(filled_lines(held), wanted)


async def _click_and_type(field: Field) -> None:
    """Types into a target that is no field, but may open one or listen for keys, as a cell or a terminal does."""
    driver, target, value = field.driver, field.target, field.value
    wraps = await target.call("wrapsField")
    if field.secret and not wraps:
        raise StepError("a secret can only be typed into a field")
    await target.click()
    if focused := await focused_field(driver):
        focused.name = target.name
        inner = await Field.of(driver, focused, value)
        if inner.kind != "plain" or field.secret or (inner.type == "textarea" and "\n" in value):
            # A toolbar's button leaves the cursor in an editor, whose text is not the button's to replace.
            return await (type_text if wraps else editing.insert)(driver, focused, value)
    elif field.secret:
        raise StepError("a secret can only be typed into a field")
    text = field.on_one_line().replace("\t", " ")  # Tab could reach a button, which a space would press.
    await driver.page.keyboard.type(text)
    boxes = await focused.read("entered") if focused else None
    if boxes and boxes[0] and "".join(boxes) != text:
        await field.report_difference("".join(boxes), text)
