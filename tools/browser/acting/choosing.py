"""The ops that pick from what is on offer: select and upload."""

import asyncio
from collections.abc import Sequence
from functools import partial
from pathlib import Path

from playwright.async_api import FileChooser

from ....core.errors import StepError
from ....core.pages.choices import choose, fitting
from ....core.text import one_line, quoted
from ..driver import Driver
from .keying import Field
from .targets import ACTION_MS, Target, locate, locate_text

CHOICE_ROLES = ("option", "menuitem", "menuitemradio", "menuitemcheckbox", "treeitem")
Choices = dict[int, tuple[str, str]]  # each a label, and what tells it from others of that label


async def select(driver: Driver, target: Target, value: str) -> None:
    """Chooses an option. Labels are compared with placeholders for secrets, so that no error can show one."""
    field, scrub = await Field.of(driver, target, value), driver.secrets.scrub
    value = scrub(value)
    if not field.type.startswith("select-"):
        return await _select_in_widget(field, value.strip())
    options = {index: (scrub(label), scrub(raw)) for index, label, raw in await target.call("enabledOptions")}
    is_one = field.type == "select-one" or fitting(options, value)
    wanted = [value] if is_one else value.split("|" if "|" in value else ",")
    indexes = sorted({choose(options, each.strip()) for each in wanted})
    await target.handle.select_option(index=indexes, timeout=ACTION_MS)
    labels, held = [options[index][0] for index in indexes], await target.read("chosen")
    if held is not None and (held := list(map(scrub, held))) != labels:
        field.notify(f"now holds {quoted(' | '.join(held))}, not {quoted(' | '.join(labels))}")
    elif any(label.casefold() not in value.casefold() for label in labels):
        field.notify(f"now holds {quoted(' | '.join(labels))}")


async def _select_in_widget(field: Field, value: str) -> None:
    """Chooses in a scripted combobox, which has options only while open and may have to be typed into first."""
    driver, known = field.driver, set(field.driver.snapshot.page.elements)
    options = await _open(field, known)
    for wanted in [value] if "|" not in value or fitting(options, value) else map(str.strip, value.split("|")):
        options = options or await _open(field, known)
        if not fitting(options, wanted) and field.kind and not field.locked:
            query = driver.secrets.reveal(one_line(wanted), field.target.url)
            await field.select_all()  # Backspace in an empty combobox would remove the last choice.
            await field.put(query[:-1])
            await driver.page.keyboard.type(query[-1:])
            options = await _offered(field, known)
        label, option = await _option(driver, options, wanted)
        await option.click()
        await _check_widget(field, label, wanted)
        options = {}


async def _open(field: Field, known: set[int]) -> Choices:
    if await field.target.handle.get_attribute("aria-expanded") != "true":
        await field.target.click()
    return await _offered(field, known)


async def _offered(field: Field, known: set[int]) -> Choices:
    """Returns the open widget's options: elements with an option's role, and those that have just appeared."""
    await field.driver.settle(field.target.frame)
    elements = (await field.driver.look()).elements
    # The words around two options of one label keep them apart, as their values do in a native list.
    listed = {number: (line.text, line.context) for number, line in elements.items() if line.role in CHOICE_ROLES}
    new = {number: listed.get(number, (line.text, "")) for number, line in elements.items() if number not in known}
    # Where the widget has brought options of its own, the others belong to another list.
    return new if listed.keys() & new.keys() else new | listed


async def _option(driver: Driver, options: Choices, wanted: str) -> tuple[str, Target]:
    if not any(wanted.casefold() in label.casefold() for label, _ in options.values()) and not fitting(options, wanted):
        return wanted, await locate_text(driver, wanted, whole=True)  # a row that only the document listens for
    number = choose(options, wanted)
    return options[number][0], await locate(driver, driver.snapshot.page.elements[number].locator, number)


async def _check_widget(field: Field, label: str, wanted: str) -> None:
    async def other_choice() -> str | None:
        """Returns what the widget shows, unless that is the option or cannot be read."""
        if (held := await field.target.read("chosen")) is None:
            return None
        text = field.driver.secrets.scrub(held[0])
        # An option may have a second line that the closed widget leaves out.
        is_start = text and label.casefold().startswith(text.casefold())
        return None if is_start or wanted.casefold().rpartition(" > ")[2] in text.casefold() else text

    if await other_choice() is not None:
        await field.driver.settle(field.target.frame)
        if (text := await other_choice()) is not None:
            shown = "something else" if field.secret else quoted(text)
            return field.notify(f"shows {shown} after {quoted(label)} was clicked")
    if label.casefold() != wanted.casefold():
        field.notify(f"now holds {quoted(label)}")


async def upload(driver: Driver, target: Target, value: str) -> None:
    allowed, scrub = driver.options.upload, driver.secrets.scrub
    driver.secrets.reveal(value, target.url)  # A secret in a file's name goes only to its own host too.
    names = [value] if any(value == scrub(path.name) for path in allowed) else value.split("|")
    files = [_allowed_file(driver, name.strip()) for name in names]
    for file in files:
        if not await asyncio.to_thread(file.is_file):
            raise StepError(f"{quoted(scrub(file.name))} is no longer there")
    if (await target.call("describe"))["type"] == "file":
        await target.handle.set_input_files(files, timeout=ACTION_MS)
    elif await target.call("takesOnlyDrops") or (chooser := await _open_chooser(driver, target)) is None:
        return await _drop(driver, target, files)
    else:
        await chooser.set_files(files, timeout=ACTION_MS)
        target = Target(target.frame, chooser.element, target.name)
    held = await target.read("chosen")
    if held is not None and held != [file.name for file in files]:
        now = f"now holds {quoted(scrub(' | '.join(held)))}" if held else "is empty again"
        driver.notify(f"{target.name} {now}: the page has taken the files over, or refused them")


async def _open_chooser(driver: Driver, target: Target) -> FileChooser | None:
    opened = asyncio.ensure_future(driver.page.wait_for_event("filechooser", timeout=0))
    try:
        await target.click()
        return opened.result() if (await asyncio.wait([opened], timeout=ACTION_MS / 1000))[0] else None
    finally:
        opened.cancel()


async def _drop(driver: Driver, target: Target, files: Sequence[Path]) -> None:
    """Drags the files in from outside the browser."""
    await target.aim()
    x, y = await target.point()
    data = {"items": [], "files": [str(file.absolute()) for file in files], "dragOperationsMask": 1}
    send, event = partial(driver.tabs.current.cdp.send, "Input.dispatchDragEvent"), {"x": x, "y": y, "data": data}
    for kind in ("dragEnter", "dragOver", "dragOver"):  # A zone may first lay a new target over itself.
        await send(event | {"type": kind})
    accepted = await target.call("acceptsDrop")
    await send(event | {"type": "drop" if accepted else "dragCancel"})
    if not accepted:
        raise StepError("it opens no file chooser, and takes no dropped file")
    driver.notify(f"The files were dropped on {target.name}")


def _allowed_file(driver: Driver, name: str) -> Path:
    for path in driver.options.upload:
        if any(name in (each, driver.secrets.scrub(each)) for each in (path.name, str(path))):
            return path
    raise StepError(f"{quoted(name)} is not among the files that may be uploaded")
