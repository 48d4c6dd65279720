"""A report on a phone, by keyboard, through the browser's history, and under an accessibility checker."""

import html

import pytest
from axe_playwright_python.async_playwright import Axe
from looking import close_sheet, fits_sideways, on_screen, step_row
from playwright.async_api import expect

from webuncertainty.cli.report import write_report

PHONE = {"width": 390, "height": 844}


@pytest.mark.slow
async def test_an_enlarged_picture_has_its_own_size_and_every_column_is_in_reach(made, read, screen):
    page = await read(await made("mixed"), screen)
    await (button := page.locator("#last-page button")).click()
    assert await page.locator("#zoom img").evaluate(
        "picture => picture.width == picture.naturalWidth && picture.width > 1000"
    )
    await page.locator("#zoom .body").evaluate("box => box.scrollTo(1e4, 0)")
    box = await page.locator("#zoom img").bounding_box()
    assert box["x"] + box["width"] <= screen["width"] + 1 and await on_screen(page.locator("#zoom .close"))
    await page.keyboard.press("Escape")
    await expect(button).to_be_focused()
    await page.locator("#roles").evaluate("table => table.scrollIntoView()")
    assert all([await on_screen(cell) for cell in await page.locator("#roles tfoot td").all()])


@pytest.mark.slow
async def test_the_sheet_keeps_the_focus_and_gives_it_back(made, read):
    page = await read(await made("mixed"), PHONE)
    await step_row(page, 7).click()
    visited = set()
    for key in ["Tab"] * 12 + ["Shift+Tab"] * 12:
        await page.keyboard.press(key)
        visited.add(await page.locator("#sheet :focus").evaluate("element => element.outerHTML"))
    assert len(visited) > 5
    await page.locator("#panel .shot button").click()
    await page.keyboard.press("Escape")
    await expect(page.locator("#zoom")).to_be_hidden()
    await page.get_by_role("button", name="Next").click()
    await expect(page.locator("#sheet h3")).to_have_text("Choose Monday")
    await page.keyboard.press("Escape")
    await expect(page.locator("#sheet")).to_be_hidden()
    assert "Choose Monday" in await page.locator(":focus").inner_text() and await on_screen(page.locator(":focus"))


@pytest.mark.slow
async def test_escape_returns_to_a_row_that_can_be_seen(made, read, screen):
    page = await read(await made("mixed"), screen)
    await step_row(page, 1).press("Enter")
    await page.evaluate("scrollTo(0, 1e5)")
    assert not await on_screen(step_row(page, 1))
    await page.keyboard.press("Escape")
    await expect(step_row(page, 1)).to_be_focused()
    assert await on_screen(step_row(page, 1))


@pytest.mark.slow
async def test_back_forward_and_reload_keep_the_readers_place(made, read, screen):
    page = await read(await made("mixed"), screen)
    await (link := page.locator("#failed a")).click()
    await page.go_back()
    await expect(link).to_be_focused()
    await expect(link).to_be_in_viewport()
    await expect(page.locator("#sheet")).to_be_hidden()
    await page.go_forward()
    await expect(page.locator("#panel h3")).to_contain_text("Save day")
    await close_sheet(page)
    await step_row(page, 3).click()
    await close_sheet(page)
    await page.keyboard.press("ArrowDown")
    await page.reload()
    await expect(step_row(page, 4)).to_have_attribute("aria-selected", "true")
    await expect(step_row(page, 4)).to_be_in_viewport()
    await page.go_back()
    await expect(step_row(page, 9)).to_have_attribute("aria-selected", "true")


@pytest.mark.slow
async def test_links_work_in_a_notebooks_frame(made, read, tmp_path):
    page, outer = await read(folder := await made("mixed")), tmp_path / "notebook.html"
    report = html.escape(write_report(folder).read_text("utf-8"))
    outer.write_text(f'<meta charset=utf-8><iframe width=1100 height=700 srcdoc="{report}"></iframe>', "utf-8")
    await page.goto(outer.as_uri())
    frame = page.frame_locator("iframe")
    await frame.locator("#failed a").click()
    await expect(frame.locator("#panel h3")).to_contain_text("Save day")
    assert page.url == outer.as_uri()


async def check(page):
    checked = await Axe().run(page)
    assert checked.violations_count == 0, checked.generate_report()
    assert await fits_sideways(page)


@pytest.mark.timeout(900)
@pytest.mark.slow
@pytest.mark.parametrize("scheme", ["light", "dark"])
@pytest.mark.parametrize("name", ["mixed", "bounded", "waiting", "killed", "attempts", "batch", "dry_job", "invoices"])
async def test_axe_finds_nothing_with_each_layer_open(made, read, screen, name, scheme):
    page = await read(await made(name), screen)
    await page.emulate_media(color_scheme=scheme)
    await page.reload()
    await page.locator("main details:not(.call)").evaluate_all("all => all.forEach(each => each.open = true)")
    await page.locator(".shared").evaluate_all("all => all.forEach(each => each.hidden = false)")
    await check(page)
    spills = "rows => rows.filter(row => row.scrollHeight > row.clientHeight).map(row => row.id)"
    assert await page.locator(".move").evaluate_all(spills) == []
    if name == "mixed":
        await step_row(page, 9).click()
        await page.locator("#panel summary").first.click()
        await check(page)
        await page.locator("#panel .shot button").click()
        await check(page)


@pytest.mark.slow
async def test_the_theme_follows_the_system_and_its_button(made, read):
    page = await read(await made("mixed"))
    await page.emulate_media(color_scheme="dark")
    await page.reload()
    is_dark = "() => Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/)) < 128"
    assert await page.evaluate(is_dark)
    await page.locator("#theme").press("Enter")
    assert not await page.evaluate(is_dark)
