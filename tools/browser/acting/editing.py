"""The ops on a part of a text: select_text and insert."""

from functools import partial

from ....core.errors import StepError
from ....core.pages.phrases import INDENT, only_occurrence, shared_ends
from ..driver import Driver
from .keying import MOST_KEYS, Field
from .targets import ACTION_MS, Target, focused_field, locate_text

NOT_TEXT = {"checkbox", "radio", "file", "range", "color", "button", "submit", "reset", "image"}
DATE_TYPES = {"date", "time", "datetime-local", "month", "week"}


async def _editable(driver: Driver, target: Target | None, value: str) -> Field:
    target = target or await focused_field(driver)
    if target is None:
        raise StepError("no field has the cursor, so give a target")
    field = await Field.of(driver, target, value)
    if field.kind == "segment" or field.type in DATE_TYPES:
        raise StepError("it is set as a whole, with type")
    if not field.kind or field.type in NOT_TEXT:
        raise StepError("it is not a text field or an editor")
    return field


async def select_text(driver: Driver, target: Target | None, value: str) -> None:
    if target is None:
        holder = await locate_text(driver, value)
        target = await Target.find(holder.frame, "textBlockOf", holder.handle) or holder
    if not (await target.call("describe"))["kind"]:
        return await _select_shown(driver, target, driver.secrets.reveal(value, target.url))
    field = await _editable(driver, target, value)
    if field.password:
        raise StepError("a password is replaced as a whole, with type")
    await _select(field, field.text)


async def _select_shown(driver: Driver, target: Target, phrase: str) -> None:
    """Selects ordinary text. It drags the mouse over it where it can, since annotation tools wait for that."""
    text = await target.call("fieldText")
    start, end = only_occurrence(text, phrase)
    select = partial(target.call, "selectAfter", text[:start], text[start:end])
    await select()
    if ends := await target.call("endsOfSelection"):
        await target.handle.hover(position=ends[0], force=True, timeout=ACTION_MS)
        await driver.page.mouse.down()
        try:
            await target.handle.hover(position=ends[1], force=True, timeout=ACTION_MS)
            await select()  # The mouse may be a letter off.
        finally:
            await driver.page.mouse.up()
    elif not await target.call("selectedText"):
        raise StepError("that text cannot be selected")


async def _select(field: Field, phrase: str) -> None:
    target, by_arrows = field.target, field.kind == "code" or field.type in ("email", "number")
    await (field.select_all() if by_arrows else field.focus())
    text = await target.call("selectedText" if by_arrows else "fieldText")
    try:
        start, end = only_occurrence(text, phrase)
    except StepError:
        if by_arrows:  # With everything left selected, the next key would wipe it out.
            await field.press("ArrowRight")
        raise
    await target.call("selectByArrows" if by_arrows else "selectAfter", text[:start], text[start:end])
    if "".join((await target.call("selectedText")).split()).casefold() != "".join(text[start:end].split()).casefold():
        raise StepError("it would not keep that phrase selected")
    await target.call("noteSelection", text[start:end])


async def insert(driver: Driver, target: Target | None, value: str) -> None:
    field = await _editable(driver, target, value)
    field.check_unlocked()
    if field.is_input:
        field.text = field.on_one_line()
    if not await field.focus():
        await (_select(field, field.selection) if field.selection else _go_to_end(field))
    await field.target.call("noteSelection", None)
    if not (field.text or field.selection or (field.kind != "code" and await field.target.call("selectedText"))):
        raise StepError("nothing is selected, and there is no text to insert")
    await (_insert_code(field) if field.kind == "code" else _insert_text(field))


async def _go_to_end(field: Field) -> None:
    if field.kind == "rich":
        return await field.target.call("selectAfter", await field.target.call("fieldText"), "")
    await field.select_all()
    await field.press("ArrowRight")


async def _insert_code(field: Field) -> None:
    if not (text := field.text.replace(INDENT, " ")):
        return await field.press("Backspace")
    await field.put(text, pasted=True)
    if (held := await field.target.read("textBeforeCursor", text)) not in (None, text):
        await field.report_difference(held, text)


async def _insert_text(field: Field) -> None:
    text, is_rich = field.text, field.kind == "rich"
    parts = await field.target.call("splitAtSelection")
    before, old, after = parts or ("", "", "")
    if not text:
        if is_rich:
            await field.target.call("guardFormatting", "")
        await field.press("Backspace")
    elif field.is_input and len(text) <= MOST_KEYS and text.isprintable():
        await field.type_keys(text)
    elif is_rich and old and "\n" not in text:
        await _swap(field, before, old, text)
    else:
        await field.put(text, pasted=is_rich and "\n" in text)
    held, wanted = await field.target.read("fieldText"), before + text + after
    if held is None:
        return
    if parts is None and text in held:  # The cursor's place was unknown, so the text may stand anywhere.
        held = text
    # Editors differ on whether a pasted line starts a block, and on the spaces that a deletion leaves.
    if (held.split() != wanted.split()) if is_rich else (held != wanted):
        return await field.report_difference(held.strip("\n"), wanted.strip("\n"))
    field.warn_of_markdown()


async def _swap(field: Field, before: str, old: str, new: str) -> None:
    """Replaces only the words that differ, so that those given to single out the phrase keep their formatting."""
    target, (head, tail), up_to_end = field.target, shared_ends(old, new), before + new
    before, old, new = before + old[:head], old[head : len(old) - tail], new[head : len(new) - tail]
    await target.call("selectAfter", before, old)
    if await target.call("guardFormatting", new) and len(old) > 1:
        # What is typed at a link's edge may fall outside it, so the old text's ends go last.
        await target.call("selectAfter", before + old[0], old[1:-1])
        await field.put(new)
        for passed, letter in ((before + old[0] + new, old[-1]), (before, old[0])):
            await target.call("selectAfter", passed, letter)
            await field.press("Backspace")
    else:
        await field.put(new)
    await target.call("selectAfter", up_to_end, "")
