"""The ops that fill in forms: type, select and upload."""

import asyncio
from collections.abc import Mapping, Sequence
from pathlib import Path

from ...core.errors import StepError
from ...core.text import quoted
from .driver import Driver
from .targets import Target, locate, locate_text

ACTION_MS = 4000
KEYED_TYPES = {"text", "search", "email", "url", "tel", "password", "textarea", ""}
FORMATS = {
    "date": "YYYY-MM-DD",
    "time": "HH:MM",
    "datetime-local": "YYYY-MM-DDTHH:MM",
    "month": "YYYY-MM",
    "week": "YYYY-Www",
    "number": "a number",
}
CHOICE_ROLES = ("option", "menuitem", "menuitemradio", "menuitemcheckbox", "treeitem")


async def type_text(driver: Driver, target: Target, value: str) -> None:
    field, keyboard = await target.call("describe"), driver.page.keyboard
    if field["tag"] == "select":
        return await select(driver, target, value)
    if field["locked"]:
        raise StepError(f"it is {field['locked']}" + "; a click may open a picker" * (field["locked"] == "read-only"))
    text = driver.secrets.reveal(value, _owner_url(target))
    if not field["editable"]:
        if text != value:
            raise StepError("a secret can only be typed into a field")
        await target.handle.click(**await target.aim(), timeout=ACTION_MS, no_wait_after=True)
        return await keyboard.type(text)
    wanted = f"a number {field['range']}" if field["type"] == "range" else FORMATS.get(field["type"])
    if wanted and not await target.call("accepts", text.strip()):
        raise StepError(f"it takes {wanted}")
    if field["type"] not in KEYED_TYPES:
        return await target.handle.fill(text.strip(), timeout=ACTION_MS)
    # Many widgets listen for keys and not for input, so the end is typed. So is all that may flow into the next box.
    typed = text if 0 < field["longest"] < len(text) else text[-1:]
    typed = typed if typed.isascii() and typed.isprintable() else ""
    await target.handle.fill(text.removesuffix(typed), timeout=ACTION_MS)
    await (keyboard.type(typed) if typed else keyboard.press("Shift"))


def _owner_url(target: Target) -> str:
    """A frame with no URL of its own, such as an editor's, belongs to the page that made it."""
    frame = target.frame
    while frame.parent_frame is not None and (not frame.url or frame.url.startswith("about:")):
        frame = frame.parent_frame
    return frame.url


async def select(driver: Driver, target: Target, value: str) -> None:
    field = await target.call("describe")
    if field["tag"] != "select":
        return await _pick_from_widget(driver, target, value.strip(), field["editable"] and not field["locked"])
    options = {index: (label, raw) for index, (label, raw, disabled) in enumerate(field["options"]) if not disabled}
    whole = any(value.strip().casefold() == label.casefold() for label, _ in options.values())
    wanted = [value] if whole or not field["multiple"] else value.split("|" if "|" in value else ",")
    await target.handle.select_option(index=[_option(options, each.strip()) for each in wanted], timeout=ACTION_MS)


def _option(options: Mapping[int, tuple[str, str]], wanted: str) -> int:
    folded = wanted.casefold()
    tests = (
        lambda label, raw: label == wanted,
        lambda label, raw: label.casefold() == folded,
        lambda label, raw: raw == wanted,
        lambda label, raw: folded and folded in label.casefold(),
    )
    for test in tests:
        found = [index for index, option in options.items() if test(*option)]
        if len({options[index] for index in found}) == 1:
            return found[0]
        if found:
            raise StepError("several options fit: " + ", ".join(quoted(options[index][0]) for index in found[:8]))
    raise StepError(f"there is no option {quoted(wanted)}")


async def _pick_from_widget(driver: Driver, target: Target, value: str, searches: bool) -> None:
    """A scripted combobox has options only while it is open, and may have to be typed into first."""
    known = set(driver.sight.page.elements)
    if await target.handle.get_attribute("aria-expanded") != "true":
        await target.handle.click(**await target.aim(), timeout=ACTION_MS, no_wait_after=True)
    option = await _offered(driver, target, known, value)
    if option is None and searches:
        await type_text(driver, target, value)
        option = await _offered(driver, target, known, value)
    option = option or await locate_text(driver, value)
    await option.handle.click(**await option.aim(), timeout=ACTION_MS, no_wait_after=True)


async def _offered(driver: Driver, widget: Target, known: set[int], value: str) -> Target | None:
    """The rest of the page may show the same words, so only options and what has just appeared count."""
    await driver.settle(widget.frame)
    elements = (await driver.look()).elements
    options = {
        number: (line.text, "")
        for number, line in elements.items()
        if (line.role in CHOICE_ROLES or number not in known) and value.casefold() in line.text.casefold()
    }
    options = {number: option for number, option in options.items() if number not in known} or options
    if not options:
        return None
    chosen = _option(options, value)
    return await locate(driver, elements[chosen].locator, chosen)


async def upload(driver: Driver, target: Target, value: str) -> None:
    allowed = driver.options.upload
    names = [value] if any(value == path.name for path in allowed) else value.split("|")
    files = [_allowed_file(name.strip(), allowed) for name in names]
    for file in files:
        if not await asyncio.to_thread(file.is_file):
            raise StepError(f"{quoted(file.name)} is no longer there")
    if (await target.call("describe"))["type"] == "file":
        return await target.handle.set_input_files(files, timeout=ACTION_MS)
    async with driver.page.expect_file_chooser(timeout=ACTION_MS) as opened:
        await target.handle.click(**await target.aim(), timeout=ACTION_MS, no_wait_after=True)
    await (await opened.value).set_files(files, timeout=ACTION_MS)


def _allowed_file(name: str, allowed: Sequence[Path]) -> Path:
    for path in allowed:
        if name in (path.name, str(path)):
            return path
    raise StepError(f"{quoted(name)} is not among the files that may be uploaded")
