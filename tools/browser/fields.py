"""The ops that fill in forms: type, select and upload."""

from collections.abc import Sequence
from pathlib import Path

from ...core.errors import StepError
from ...core.text import quoted
from .driver import Driver
from .targets import Target, locate, locate_text

ACTION_MS = 4000
KEYED_TYPES = {"text", "search", "email", "url", "tel", "password", "textarea", ""}
CHOICE_ROLES = ("option", "menuitem", "menuitemradio", "menuitemcheckbox", "treeitem", "clickable")


async def type_text(driver: Driver, target: Target, value: str) -> None:
    field = await target.call("describe")
    if field["tag"] == "select":
        return await select(driver, target, value)
    if field["locked"]:
        raise StepError(f"it is {field['locked']}" + "; a click may open a picker" * (field["locked"] == "read-only"))
    text = driver.secrets.reveal(value, _owner_url(target))
    if not field["editable"]:
        if text != value:
            raise StepError("a secret can only be typed into a field")
        await target.handle.click(**await target.aim(), timeout=ACTION_MS, no_wait_after=True)
        return await driver.page.keyboard.type(text)
    # The last character is a real key press, since many widgets listen for keys and not for input.
    keyed = text == value and field["type"] in KEYED_TYPES and text[-1:].isascii() and text[-1:].isalnum()
    await target.handle.fill(text[:-1] if keyed else text, timeout=ACTION_MS)
    if keyed:
        await driver.page.keyboard.press(text[-1])


def _owner_url(target: Target) -> str:
    """A frame with no URL of its own, such as an editor's, belongs to the page that made it."""
    frame = target.frame
    while frame.parent_frame is not None and (not frame.url or frame.url.startswith("about:")):
        frame = frame.parent_frame
    return frame.url


async def select(driver: Driver, target: Target, value: str) -> None:
    field = await target.call("describe")
    if field["tag"] != "select":
        return await _pick_from_widget(driver, target, value)
    options = [(label, raw) if not disabled else ("", "") for label, raw, disabled in field["options"]]
    whole = any(value.strip().casefold() == label.casefold() for label, _ in options)
    wanted = [value] if whole or not field["multiple"] else value.split("|" if "|" in value else ",")
    await target.handle.select_option(index=[_option(options, each.strip()) for each in wanted], timeout=ACTION_MS)


def _option(options: Sequence[tuple[str, str]], wanted: str) -> int:
    folded = wanted.casefold()
    tests = (
        lambda label, raw: label == wanted,
        lambda label, raw: label.casefold() == folded,
        lambda label, raw: raw == wanted,
        lambda label, raw: folded in label.casefold(),
    )
    for test in tests:
        found = [index for index, option in enumerate(options) if test(*option)]
        if len({options[index] for index in found}) == 1:
            return found[0]
        if found:
            raise StepError("several options fit: " + ", ".join(quoted(options[index][0]) for index in found[:8]))
    raise StepError(f"there is no option {quoted(wanted)}")


async def _pick_from_widget(driver: Driver, target: Target, value: str) -> None:
    """A scripted combobox has options only while it is open."""

    async def offered() -> Target | None:
        for line in driver.sight.page.elements.values():
            if line.id and line.role in CHOICE_ROLES and line.text.casefold() == value.strip().casefold():
                return await locate(driver, line.locator, line.id)
        return None

    if await target.handle.get_attribute("aria-expanded") != "true":
        await target.handle.click(**await target.aim(), timeout=ACTION_MS, no_wait_after=True)
        await driver.settle(target.frame)
    await driver.look()
    option = await offered() or await locate_text(driver, value)
    await option.handle.click(**await option.aim(), timeout=ACTION_MS, no_wait_after=True)


async def upload(driver: Driver, target: Target, value: str) -> None:
    allowed = driver.options.upload
    names = [value] if any(value == path.name for path in allowed) else value.split("|")
    files = [_allowed_file(name.strip(), allowed) for name in names]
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
