"""Text in editors, and the ops that change a part of any field's text: select_text and insert.

No Enter is ever pressed for a line break, since that may submit a form or send a message.
"""

import re

from ...core.errors import StepError
from ...core.phrases import INDENT, MARKDOWN, filled_lines, only_occurrence, shared_ends
from .driver import Driver
from .readback import Entry, read
from .targets import Target, focused_field

MOST_KEYS = 100
SELECT_ALL = "ControlOrMeta+a"
NOT_TEXT = {"checkbox", "radio", "file", "range", "color", "button", "submit", "reset", "image"}
DATE_TYPES = {"date", "time", "datetime-local", "month", "week"}


def check_unlocked(entry: Entry) -> None:
    if locked := entry.field["locked"]:
        raise StepError(f"it is {locked}" + "; a click may open a picker" * (locked == "read-only"))


def on_one_line(entry: Entry) -> str:
    if "\n" not in entry.text and "\r" not in entry.text:
        return entry.text
    entry.tell("takes one line, so line breaks were left out. To submit, press Enter in a step of its own")
    return re.sub(r"[\r\n]+", " ", entry.text.strip("\r\n"))


async def press_keys(entry: Entry, text: str) -> None:
    """One key a frame, since a mask may move the cursor only after a key has been drawn."""
    for letter in text:
        await entry.driver.page.keyboard.type(letter)
        await read(entry.target, "caughtUp")


async def search_for(entry: Entry, text: str) -> None:
    """Puts a query into a combobox. It is not cleared by a key, which in an empty one removes the last choice."""
    await _select_all(entry)
    await _put(entry, text[:-1], pasted=False)
    await entry.driver.page.keyboard.type(text[-1:])


async def clear(entry: Entry) -> None:
    await _select_all(entry)
    await entry.driver.page.keyboard.press("Backspace")
    await entry.target.call("caughtUp")


async def _focus(entry: Entry) -> bool:
    """Returns whether the field had the cursor already."""
    if (had_it := await entry.target.call("focusField")) is None:
        raise StepError("it does not take the cursor")
    return had_it


async def _select_all(entry: Entry) -> None:
    await _focus(entry)
    await entry.driver.page.keyboard.press(SELECT_ALL)
    if not await entry.target.call("confineSelection"):
        raise StepError("it does not keep the cursor")


async def _put(entry: Entry, text: str, pasted: bool) -> None:
    keyboard = entry.driver.page.keyboard
    if text and not (pasted and await entry.target.call("paste", text)):
        await keyboard.insert_text(text)
    await keyboard.press("Shift")  # for what listens for keys
    await read(entry.target, "caughtUp")


async def replace(entry: Entry) -> None:
    """Replaces all the text of a rich or a code editor."""
    await (_replace_code if entry.field["kind"] == "code" else _replace_rich)(entry)


async def _replace_code(entry: Entry) -> None:
    text = entry.text.replace(INDENT, " ")
    await clear(entry)
    await _put(entry, text, pasted=True)
    await _select_all(entry)
    held = await entry.target.call("selectedText")
    await entry.driver.page.keyboard.press("ArrowRight")
    if held.rstrip("\n") != text.rstrip("\n"):
        await entry.differs(held, text)


async def _replace_rich(entry: Entry) -> None:
    text, held = entry.text, await entry.target.call("textAndSelection")
    # Typing may set off an editor's shortcuts, and a paste its rules for links, so one line gets both tries.
    for pasted in (True,) if "\n" in text else (False, True):
        await (clear(entry) if held["text"].strip() or entry.field["embeds"] else _focus(entry))
        await _put(entry, text, pasted)
        held = await read(entry.target, "textAndSelection")
        if held is None or filled_lines(held["text"]) == filled_lines(text):
            return _warn_of_markdown(entry)
    await entry.differs(*("\n".join(filled_lines(each)) for each in (held["text"], text)))


def _warn_of_markdown(entry: Entry) -> None:
    if entry.field["kind"] == "rich" and MARKDOWN.search(entry.text):
        entry.tell("holds the Markdown marks as plain characters. To format, use select_text and the editor's buttons")


async def _editable(driver: Driver, target: Target | None, value: str) -> Entry:
    target = target or await focused_field(driver)
    if target is None:
        raise StepError("no field has the cursor, so give a target")
    entry = await Entry.of(driver, target, value)
    if entry.field["kind"] == "segment" or entry.field["type"] in DATE_TYPES:
        raise StepError("it is set as a whole, with type")
    if not entry.field["kind"] or entry.field["type"] in NOT_TEXT:
        raise StepError("it is not a text field or an editor")
    return entry


async def select_text(driver: Driver, target: Target, value: str) -> None:
    entry = await _editable(driver, target, value)
    if entry.field["password"]:
        raise StepError("a password is replaced as a whole, with type")
    await _select(entry, entry.text)


async def _select(entry: Entry, phrase: str) -> None:
    target = entry.target
    await _focus(entry)
    by_arrows = entry.field["kind"] == "code" or entry.field["type"] in ("email", "number")
    if by_arrows:
        await _select_all(entry)
    text = await target.call("selectedText") if by_arrows else (await target.call("textAndSelection"))["text"]
    try:
        start, end = only_occurrence(text, phrase)
    except StepError:
        if by_arrows:  # With everything left selected, the next key would wipe it out.
            await entry.driver.page.keyboard.press("ArrowRight")
        raise
    await target.call("selectRange", _units(text[:start]), _units(text[:end]), text if by_arrows else None)
    if "".join((await target.call("selectedText")).split()).casefold() != "".join(text[start:end].split()).casefold():
        raise StepError("it would not keep that phrase selected")
    await target.call("noteSelection", text[start:end])


def _units(text: str) -> int:
    """The length as JavaScript counts it."""
    return len(text.encode("utf-16-le", "surrogatepass")) // 2


def _cut(text: str, start: int, end: int) -> list[str]:
    units = text.encode("utf-16-le", "surrogatepass")
    parts = units[: 2 * start], units[2 * start : 2 * end], units[2 * end :]
    return [part.decode("utf-16-le", "surrogatepass") for part in parts]


async def insert(driver: Driver, target: Target | None, value: str) -> None:
    entry = await _editable(driver, target, value)
    check_unlocked(entry)
    phrase = entry.field["selection"]
    if not await _focus(entry):
        await (_select(entry, phrase) if phrase else _go_to_end(entry))
    await entry.target.call("noteSelection", None)
    if not entry.text and not (phrase or (entry.field["kind"] != "code" and await entry.target.call("selectedText"))):
        raise StepError("nothing is selected, and there is no text to insert")
    await (_insert_code if entry.field["kind"] == "code" else _insert_text)(entry)


async def _go_to_end(entry: Entry) -> None:
    if entry.field["kind"] == "rich":
        end = _units((await entry.target.call("textAndSelection"))["text"])
        return await entry.target.call("selectRange", end, end, None)
    await _select_all(entry)
    await entry.driver.page.keyboard.press("ArrowRight")


async def _insert_code(entry: Entry) -> None:
    if not (text := entry.text.replace(INDENT, " ")):
        return await entry.driver.page.keyboard.press("Backspace")
    await _put(entry, text, pasted=True)
    if (held := await read(entry.target, "textBeforeCursor", _units(text))) not in (None, text):
        await entry.differs(held, text)


async def _insert_text(entry: Entry) -> None:
    target, rich, one_line = entry.target, entry.field["kind"] == "rich", entry.field["tag"] == "input"
    text, was = on_one_line(entry) if one_line else entry.text, await target.call("textAndSelection")
    before, old, after = _cut(was["text"], was["start"] or 0, was["end"] or 0)
    if not text:
        await entry.driver.page.keyboard.press("Backspace")
        await read(target, "caughtUp")
    elif one_line and len(text) <= MOST_KEYS and text.isprintable():
        await press_keys(entry, text)
    elif rich and old and "\n" not in text:
        await _swap(entry, _units(before), old, text)
    else:
        await _put(entry, text, pasted=rich and "\n" in text)
    if (now := await read(target, "textAndSelection")) is None:
        return
    held, wanted = now["text"], before + text + after
    if was["start"] is None:
        held, wanted = (text if text in held else held), text
    # Editors differ on whether a pasted line starts a block, and on the spaces that a deletion leaves.
    if (held.split() != wanted.split()) if rich else (held != wanted):
        return await entry.differs(held.strip("\n"), wanted.strip("\n"))
    _warn_of_markdown(entry)


async def _swap(entry: Entry, start: int, old: str, new: str) -> None:
    """Replaces only the words that differ, so that those given to single out the phrase keep their formatting."""
    head, tail = shared_ends(old, new)
    if head or tail:
        kept = old[: len(old) - tail]
        await entry.target.call("selectRange", start + _units(old[:head]), start + _units(kept), None)
    await _put(entry, new[head : len(new) - tail], pasted=False)
    if tail:
        await entry.target.call("selectRange", start + _units(new), start + _units(new), None)
