"""What an owner does with a report: reads a table, answers a question, follows a quote, and moves through a batch."""

import json
import shutil
import subprocess
import sys

import pytest
from looking import colour, fits_sideways, on_screen, step_row, texts, values
from playwright.async_api import expect
from scenarios import FAR_QUOTE, HEBREW, INVOICES, PASSED_QUOTE, REFUSAL, far_quotes, long_form
from support.verifiers import saying

from webuncertainty.cli.report import lists, write_report
from webuncertainty.core import shell

SIZES = """elements => elements.filter(each => [...each.childNodes].some(node => node.data?.trim()))
    .map(each => [parseFloat(getComputedStyle(each).fontSize), each.id])"""
IS_DARK = "Number(getComputedStyle(document.body).backgroundColor.match(/\\d+/)) < 128"


async def flags(page):
    return [shell.split(line)[3:] for line in await page.locator("#next code").all_text_contents()]


@pytest.mark.slow
async def test_a_table_has_every_row_as_the_site_spelt_it_and_a_link_to_its_file(made, read, monkeypatch):
    page = await read(folder := await made("invoices"))
    cells = "rows => rows.map(row => [...row.cells].slice(0, 4).map(cell => cell.textContent))"
    expected = [[" ".join(cell.split()) for cell in row] for row in INVOICES]
    assert await page.locator("#table-t1 tbody tr").evaluate_all(cells) == expected
    monkeypatch.setattr(lists, "MOST_ROWS", 10)
    await page.goto(write_report(folder).as_uri())
    assert "the first 10 rows" in await page.locator("#table-t1").inner_text()
    assert await page.locator("#table-t1 a").evaluate("link => link.href") == (folder / "tables/t1.csv").as_uri()


@pytest.mark.slow
async def test_a_tables_file_is_read_only_from_the_runs_folder(made, read, tmp_path):
    folder = shutil.copytree(await made("invoices"), tmp_path / "copy")
    (private := tmp_path / "private.csv").write_text("a\nnot for the report")
    (folder / "tables/t1.csv").unlink()
    (folder / "tables/t1.csv").symlink_to(private)
    page = await read(folder)
    assert await page.locator("#table-t1 tbody tr").count() == 3 and "not for the" not in await page.content()


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="It pastes into a POSIX shell")
async def test_a_waiting_run_leads_with_the_changed_value_and_its_command_can_be_pasted(agent, llm, read, screen):
    await long_form(agent)
    page = await read(agent.run_dir, screen)
    assert await values(page, "#question") == [("Town", "Perth → Leith")] == (await values(page, "#waiting"))[:1]
    assert await on_screen(page.locator("#question .values"))
    await page.context.grant_permissions(["clipboard-read", "clipboard-write"])
    await (button := page.get_by_title("Copy the command: Approve")).press("Enter")
    await expect(button).to_have_text("Copied")
    command = await page.evaluate("navigator.clipboard.readText()")
    llm.always(saying(), ("Analysis", {"status": "done"}))
    subprocess.run(f"{shell.quote(sys.executable)} -m {command}", shell=True, cwd="/", capture_output=True, check=False)
    assert [seen.form["city"] for seen in agent.site.writes] == ["Leith"]


@pytest.mark.slow
async def test_a_job_is_shown_whole_before_the_command_that_approves_it(made, read, screen):
    page = await read(await made("job"), screen)
    steps = await page.locator("#job li:visible").all_inner_texts()
    assert "Too <old>" in steps[1] and "Close" in steps[3]
    assert await texts(page, "#job td:last-child") == [f"<i>Card</i> {number}" for number in range(60)]
    assert (await flags(page))[:2] == [["--job"], ["--approve"]]
    page = await read(folder := await made("dry_job"), screen)
    permits = json.loads((folder / "result.json").read_text())["pending"]["permits"]
    assert permits and (await flags(page))[0] == [word for each in permits for word in ("--permit", each)]


@pytest.mark.slow
async def test_a_question_about_reads_shows_each_pattern_and_its_opinion(made, read):
    page = await read(await made("sorting"))
    assert await texts(page, ".offers code") == ["POST /v1/*/find", "POST /visit {}"]
    assert await texts(page, ".offers q") == ["It <b>lists</b>", "Counts"]
    assert (await flags(page))[:2] == [["--as-sorted"], ["--approve"]]
    assert await flags(await read(await made("unsorted"))) == [["--as-sorted"]]


@pytest.mark.slow
@pytest.mark.own_browser
async def test_a_kept_browser_and_a_follow_up_are_told_of(agent, llm, read):
    await long_form(agent, keep_browser=60)
    first = agent.run_dir
    assert await (await read(first)).locator("#kept time").is_visible()
    llm.always(saying(), ("Analysis", {"status": "done"}))
    await agent.resume(approve=True, keep_browser=0)
    page = await read(first)
    assert await flags(page) == [["--then"]] and await page.locator("#kept").count() == 0
    later = await agent.resume(then="Look again")
    assert await flags(await read(first)) == []
    assert first.name in await (await read(later.run_dir)).locator("#follows").inner_text()


@pytest.mark.slow
async def test_a_batchs_row_names_its_line_leads_back_and_has_no_model_if_replayed(made, read, tmp_path):
    folder = shutil.copytree(await made("batch"), tmp_path / "moved")
    page = await read(folder)
    await page.goto((folder / "index.html").as_uri())
    await page.get_by_role("link", name="Cy").click()
    await expect(page.locator("#row b")).to_have_text("Row 3")
    for row in await page.locator("[role=treeitem]").all():
        await row.click()
        assert "model" not in (await page.locator("body").inner_text()).lower()
    await page.get_by_role("link", name="All rows").click()
    await expect(page.locator(".entry:target")).to_contain_text("Row 3")
    key = (await page.locator(".entry:target").get_attribute("id")).removeprefix("row-")
    await page.goto(write_report(folder / "runs" / key).as_uri())
    await expect(page.locator("#row")).to_have_text("Row 3 · All rows of the batch")


@pytest.mark.slow
async def test_closing_an_enlarged_picture_leaves_the_place_and_the_focus(made, read, screen):
    page = await read(await made("mixed"), screen)
    await step_row(page, 5).click()
    await (button := page.locator("#panel .shot button")).focus()
    before = await page.evaluate("scrollY")
    await button.press("Enter")
    await page.keyboard.press("Escape")
    await page.wait_for_function("!history.state.zoom")
    await page.evaluate("new Promise(drawn => requestAnimationFrame(() => requestAnimationFrame(drawn)))")
    await expect(button).to_be_focused()
    assert await page.evaluate("scrollY") == before


@pytest.mark.slow
async def test_a_quote_from_beyond_the_screen_has_its_own_picture_or_else_its_text(agent, read):
    await far_quotes(agent)
    page = await read(agent.run_dir)
    far, passed = (page.locator(".check", has_text=quote) for quote in (FAR_QUOTE, PASSED_QUOTE))
    assert [await colour(each) for each in (far.locator("img"), page.locator("#last-page img"))] == [["blue"], ["red"]]
    await passed.locator("summary").click()
    assert await passed.locator("img").count() == 0 and await passed.locator("mark").inner_text() == f"{PASSED_QUOTE}."
    assert "Ask at the desk" in await passed.inner_text()
    assert "Ask at the desk" not in await (await read(agent.run_dir, prompts=False)).content()


@pytest.mark.slow
async def test_the_page_is_scrolled_back_after_a_quotes_picture(agent, llm, site, chromium):
    page = await chromium.new_page()
    await far_quotes(agent, page=page)
    assert agent.events("conclude")[0]["quote_pictures"]
    assert await page.evaluate("document.querySelector('div').scrollTop") == 0
    await page.context.close()


@pytest.mark.slow
async def test_the_answer_to_a_question_is_the_largest_text_of_its_card(made, read, screen):
    page = await read(await made("attempts"), screen)
    (largest, name), (second, _), *_ = sorted(await page.locator(".verdict *").evaluate_all(SIZES), reverse=True)
    assert name == "answer" and largest > second


@pytest.mark.slow
async def test_the_top_card_has_the_sites_refusal_and_old_stays_left_of_new(made, read, screen):
    page = await read(await made("foreign"), screen)
    assert await texts(page, ".verdict .refusal q") == [REFUSAL]
    assert await on_screen(page.locator(".refusal"))
    await page.set_viewport_size({"width": 1280, "height": 720})
    old, new = await page.locator("#question .values dd", has_text="חיפה").locator("bdi").all()
    assert [await each.inner_text() for each in (old, new)] == ["חיפה", HEBREW]
    assert (await old.bounding_box())["x"] < (await new.bounding_box())["x"]


async def test_a_chosen_theme_outlasts_a_reload(made, read):
    page = await read(await made("mixed"))
    await page.locator("#theme").click()
    await page.reload()
    assert await page.evaluate(IS_DARK)
    await expect(page.locator("#theme")).to_have_attribute("aria-pressed", "true")


@pytest.mark.slow
@pytest.mark.parametrize("name", ["mixed", "bounded", "invoices", "foreign", "dry_job", "sorting", "attempts", "batch"])
async def test_each_kind_of_page_fits_320_pixels(made, read, name):
    page = await read(await made(name), {"width": 320, "height": 640})
    await page.locator("details").evaluate_all("all => all.forEach(each => each.open = true)")
    assert await fits_sideways(page)
    for row in await page.locator("#timeline .step").all():
        await row.dispatch_event("click")
        assert await page.locator("#sheet .body").evaluate("box => box.scrollWidth <= box.clientWidth")
