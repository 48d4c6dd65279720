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
from . import keying
from .readback import Entry, read
from .targets import ACTION_MS, Target, locate, locate_text

CHOICE_ROLES = ("option", "menuitem", "menuitemradio", "menuitemcheckbox", "treeitem")


async def select(driver: Driver, target: Target, value: str) -> None:
    """Chooses an option. Labels are compared with placeholders for secrets, so that no error can show one."""
    entry, scrub = await Entry.of(driver, target, value), driver.secrets.scrub
    if entry.field["tag"] != "select":
        return await _select_in_widget(entry, scrub(value).strip())
    options = {
        index: (scrub(label), scrub(raw))
        for index, (label, raw, disabled) in enumerate(entry.field["options"])
        if not disabled
    }
    value = scrub(value)
    whole = not entry.field["multiple"] or fitting(options, value)
    indexes = [
        choose(options, each.strip()) for each in ([value] if whole else value.split("|" if "|" in value else ","))
    ]
    await target.handle.select_option(index=indexes, timeout=ACTION_MS)
    labels, held = [options[index][0] for index in sorted(set(indexes))], await read(target, "chosen")
    if held is not None and (held := list(map(scrub, held))) != labels:
        entry.notify(f"now holds {quoted(' | '.join(held))}, not {quoted(' | '.join(labels))}")
    elif any(label.casefold() not in value.casefold() for label in labels):
        entry.notify(f"now holds {quoted(' | '.join(labels))}")


async def _select_in_widget(entry: Entry, value: str) -> None:
    """Chooses in a scripted combobox, which has options only while open and may have to be typed into first."""
    driver, known = entry.driver, set(entry.driver.snapshot.page.elements)
    options = await _open(entry, known)
    for wanted in [value] if "|" not in value or fitting(options, value) else map(str.strip, value.split("|")):
        options = options or await _open(entry, known)
        if not fitting(options, wanted) and entry.field["kind"] and not entry.field["locked"]:
            await keying.search_for(entry, driver.secrets.reveal(one_line(wanted), entry.target.url))
            options = await _offered(entry, known)
        label, option = await _option(driver, options, wanted)
        await option.click()
        await _check_widget(entry, label, wanted)
        options = {}


async def _open(entry: Entry, known: set[int]) -> dict[int, tuple[str, str]]:
    if await entry.target.handle.get_attribute("aria-expanded") != "true":
        await entry.target.click()
    return await _offered(entry, known)


async def _offered(entry: Entry, known: set[int]) -> dict[int, tuple[str, str]]:
    """Returns the open widget's options: elements with an option's role, and those that have just appeared."""
    await entry.driver.settle(entry.target.frame)
    elements = (await entry.driver.look()).elements
    # The words around two options of one label keep them apart, as their values do in a native list.
    listed = {number: (line.text, line.context) for number, line in elements.items() if line.role in CHOICE_ROLES}
    new = {number: listed.get(number, (line.text, "")) for number, line in elements.items() if number not in known}
    # Where the widget has brought options of its own, the others belong to another list.
    return new if listed.keys() & new.keys() else new | listed


async def _option(driver: Driver, options: dict[int, tuple[str, str]], wanted: str) -> tuple[str, Target]:
    if not any(wanted.casefold() in label.casefold() for label, _ in options.values()) and not fitting(options, wanted):
        return wanted, await locate_text(driver, wanted, whole=True)  # a row that only the document listens for
    number = choose(options, wanted)
    return options[number][0], await locate(driver, driver.snapshot.page.elements[number].locator, number)


async def _check_widget(entry: Entry, label: str, wanted: str) -> None:
    async def shown() -> str | None:
        held = await read(entry.target, "chosen")
        return held and entry.driver.secrets.scrub(held[0])

    def agrees(text: str | None) -> bool:
        # An option may have a second line that the closed widget leaves out.
        folded, ungrouped = (text or "").casefold(), wanted.casefold().rpartition(" > ")[2]
        return text is None or ungrouped in folded or bool(folded and label.casefold().startswith(folded))

    if not agrees(await shown()):
        await entry.driver.settle(entry.target.frame)
        if not agrees(text := await shown()):
            now = "something else" if entry.secret else quoted(text or "")
            return entry.notify(f"shows {now} after {quoted(label)} was clicked")
    if label.casefold() != wanted.casefold():
        entry.notify(f"now holds {quoted(label)}")


async def upload(driver: Driver, target: Target, value: str) -> None:
    allowed, scrub = driver.options.upload, driver.secrets.scrub
    driver.secrets.reveal(value, target.url)  # A secret in a file's name goes only to its own host too.
    names = [value] if any(value == scrub(path.name) for path in allowed) else value.split("|")
    files = [_allowed_file(driver, name.strip(), allowed) for name in names]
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
    held = await read(target, "chosen")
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


def _allowed_file(driver: Driver, name: str, allowed: Sequence[Path]) -> Path:
    for path in allowed:
        if any(name in (each, driver.secrets.scrub(each)) for each in (path.name, str(path))):
            return path
    raise StepError(f"{quoted(name)} is not among the files that may be uploaded")
