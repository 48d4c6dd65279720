"""What the owner of the account learns from a report, on real runs and at both widths."""

import json
import re
import shutil
import tarfile
from itertools import combinations

import pytest
from looking import close_sheet, colour, fits_sideways, on_screen, panel_text, step_row, texts, values
from migrations.make_released import FOLDER
from scenarios import ADDRESS, FALSE_QUOTE, PIN, TOKEN, TRUE_QUOTE

from webuncertainty.cli import main
from webuncertainty.cli.progress import show
from webuncertainty.core.writes.approval_text import in_words
from webuncertainty.tools.run_folder import RunFolder


async def counts(page):
    """Each group's number of entries, which has to be the number in its heading."""
    listed = {}
    for group in await page.locator(".group:has(.count)").all():
        listed[await group.get_attribute("id")] = number = await group.locator(".change").count()
        assert await group.locator(".count").inner_text() == str(number)
    return listed


@pytest.mark.slow
async def test_the_first_screen_says_what_was_sent_refused_and_not_sent(made, read, screen):
    page = await read(await made("mixed"), screen)
    assert await texts(page, "#headline") == ["1 change sent, 1 refused by the site, 1 not sent."]
    assert await counts(page) == {"sent": 1, "failed": 1, "unsent": 1}
    assert await values(page, "#sent") == list(ADDRESS.items())
    assert "not proof" in await page.locator("#sent .lead").inner_text()
    assert await values(page, "#failed") == [("Delivery day", "Monday")]
    assert await texts(page, "#changes .cause") == [
        "The site failed with an error (HTTP 500). It may still have taken effect.",
        "The agent expected a wrong result, and dropped it.",
    ]
    assert await texts(page, "#unsent .said") == ["The model said: Nobody asked for a newsletter."]
    assert all([await on_screen(each) for each in await page.locator("#headline, .change").all()])
    assert await fits_sideways(page)
    assert TOKEN not in await page.content()


@pytest.mark.slow_except("wide")
async def test_an_overruled_claim_is_shown_with_each_quote_checked(made, read, screen):
    page = await read(await made("mixed"), screen)
    assert await page.locator("#answer").count() == 0
    await page.get_by_role("link", name="overruled").click()
    assert await on_screen(page.locator("#overruled"))
    assert await texts(page, "#evidence .said") == ["Its words: Your address and delivery day are saved."]
    assert await texts(page, ".check.is-done q") == [TRUE_QUOTE]
    assert await texts(page, ".check.is-failed") == [f"{FALSE_QUOTE} On no page that the agent saw"]


@pytest.mark.slow
async def test_an_overruled_claim_is_read_from_a_merged_reply_too(made, read):
    page = await read(await made("overruled"))
    assert await texts(page, "#evidence .said") == ["Its words: Your day is saved."]
    assert await texts(page, ".check.is-done q") == ["Your account"]
    assert await texts(page, ".check.is-failed") == [f"{FALSE_QUOTE} On no page that the agent saw"]


@pytest.mark.slow
async def test_a_quote_leads_to_its_own_pages_picture_and_step(made, read, screen):
    page = await read(await made("mixed"), screen)
    assert [await colour(page.locator(each)) for each in (".check img", "#last-page img")] == [["blue"], ["red"]]
    await page.get_by_role("link", name="Seen at step 5").click()
    assert await page.locator("#panel h3").inner_text() == "Click “Delivery”"
    assert await colour(page.locator("#panel img")) == ["blue"] and await on_screen(page.locator("#panel img"))


@pytest.mark.slow
async def test_steps_are_in_time_order_and_each_call_leads_to_its_step(made, read, screen):
    page = await read(folder := await made("mixed"), screen)
    assert list(filter(None, await texts(page, "#tree .dot")))[:5] == list("12534")
    assert await texts(page, "#timeline .dot") == list("123456789")
    clocks = [text.split(":") for text in await texts(page, "#timeline .clock")]
    seconds = [60 * int(minutes) + float(rest) for minutes, rest in clocks]
    assert seconds == sorted(seconds) and seconds[0] < seconds[-1]
    assert "Back on the page of step 1" in await step_row(page, 5).inner_text()
    await page.locator("#calls > summary").click()
    calls = list(RunFolder(folder).lines("calls.jsonl"))
    assert await page.locator("#calls > div > a").count() == len(calls)
    judged = next(call for call in calls if 'Action: click link "Offers"' in call["prompt"]["user"])
    await page.locator(f"#call-{judged['id']} > a").click()
    assert await page.locator("#panel h3").inner_text() == "Click “Offers”"
    assert judged["prompt"]["user"] in await page.locator("#panel pre").all_text_contents()


@pytest.mark.parametrize(
    ("name", "number", "cause"),
    [
        ("mixed", 9, "Refused by the site. The site failed with an error (HTTP 500)."),
        pytest.param("denied", 1, "Not sent. This run was not allowed to change anything.", marks=pytest.mark.slow),
    ],
    ids=["500", "deny"],
)
@pytest.mark.slow_except("wide-500")
async def test_a_write_that_did_not_go_through_gives_its_true_cause(made, read, screen, name, number, cause):
    page = await read(await made(name), screen)
    await step_row(page, number).click()
    assert (await page.locator("#panel .why").inner_text()).startswith(cause)
    assert "imagines its result" in await panel_text(page)
    assert "sure and wrong" not in await page.content()


@pytest.mark.slow_except("wide")
async def test_symbols_and_an_unknown_cost_are_explained_where_they_stand(made, read, screen):
    page = await read(await made("mixed"), screen)
    assert await texts(page, "#legend dt") == ["Score", "N", "Q", "Prior", "EU", "AU", "Branch"]
    assert "pass mark, τ (tau), is 6" in await page.locator("#legend").inner_text()
    assert "--price 'scripted=[IN,OUT]'" in await page.locator("#no-cost").inner_text()


@pytest.mark.slow
async def test_marks_that_coincide_can_each_be_reached(made, read, screen):
    page, reached = await read(await made("mixed"), screen), []
    boxes = [await each.bounding_box() for each in await page.locator(".mark").all()]
    assert not [pair for pair in combinations(boxes, 2) if all(abs(pair[0][at] - pair[1][at]) < 25 for at in "xy")]
    for mark in await page.locator("#conactu .mark").all():
        await mark.click()
        reached += [text.partition(":")[0] for text in await page.locator(".shared:visible a").all_inner_texts()]
    assert sorted(reached) == [f"Step {number}" for number in range(1, 10)]
    await page.locator(".shared:visible a").last.click()
    assert (await panel_text(page)).startswith(reached[-1])


async def test_the_terminal_gives_the_same_account(made, capsys):
    result = RunFolder(folder := await made("mixed")).result()
    result.run_dir = str(folder)
    show(result, as_json=False)
    ending, account, closing = capsys.readouterr().out.split("\n\n")
    assert ending.startswith("Failed") and "No price is known for “scripted”" in closing
    assert account.startswith("1 change sent, 1 refused by the site, 1 not sent.\n") and TOKEN not in account
    assert all(f"    Your account, {name}: {value}\n" in account for name, value in ADDRESS.items())
    show(result, as_json=True)
    printed = capsys.readouterr()
    assert json.loads(printed.out) == result.model_dump(mode="json") and account in printed.err


@pytest.mark.slow
async def test_permits_blocked_requests_and_a_wide_table(made, read, screen):
    page = await read(await made("bounded"), screen)
    assert await counts(page) == {"sent": 1, "unsent": 1}
    assert "sent under a permit" in await page.locator("#sent").inner_text()
    assert await texts(page, "#permits li") == ["POST /address used 1 time of 2"]
    assert await texts(page, "#unsent :is(.cause, code)") == ["No permit allows it.", "--permit 'POST /day {day}'"]
    assert await texts(page, "#blocked li") == ["--read 'POST /points {user}'"]
    hint = await page.locator("#tables .scrolls").evaluate("box => getComputedStyle(box, '::before').content")
    assert ("Scroll sideways" in hint) == (screen["width"] < 500) and await fits_sideways(page)
    await (total := page.locator("#tables td", has_text="44").last).scroll_into_view_if_needed()
    assert await total.is_visible()


@pytest.mark.slow
async def test_a_waiting_run_shows_the_held_write_and_no_secret(made, read, screen):
    page = await read(await made("waiting"), screen)
    assert await texts(page, "#headline") == ["No change was sent: 1 waiting for approval."]
    assert await counts(page) == {"waiting": 1}
    assert await values(page, "#waiting") == [("Code", "(hidden)"), ("Amount", "44.00")]
    assert "--approve" in await page.locator("#next").inner_text() and await on_screen(page.locator("#waiting"))
    await page.locator("#waiting a").click()
    assert "/pay" in await panel_text(page) and PIN not in await page.content()


@pytest.mark.slow
async def test_a_waiting_run_gives_the_terminals_account_before_it_offers_to_approve(made, read, screen):
    page = await read(folder := await made("garbled"), screen)
    lines = await texts(page, "#question > p")
    assert lines == in_words(json.loads((folder / "result.json").read_text())["pending"])[:3]
    assert lines[0].startswith('Warning: "20" was typed') and "“2000”" in lines[2]
    assert await on_screen(page.locator("#question .notice")) and await fits_sideways(page)
    assert "sum = 2000" in await page.locator("#question pre").inner_text()
    assert "--approve" in await page.locator("#question + #next").inner_text()


@pytest.mark.slow
async def test_a_waiting_run_names_the_flags_that_remember_and_escapes_its_record(made, read, tmp_path):
    folder = shutil.copytree(await made("garbled"), tmp_path / "copy")
    result = json.loads((folder / "result.json").read_text())
    result["pending"] |= {"about": "<b id=injected>Bill 7</b>", "routine_patterns": ["POST /pay"]}
    (folder / "result.json").write_text(json.dumps(result))
    page = await read(folder)
    assert [line.split()[-1] for line in await texts(page, "#next code")][-2:] == ["--only-reads", "--is-routine"]
    assert "<b id=injected>Bill 7</b>" in await page.locator("#question").inner_text()


@pytest.mark.slow
async def test_a_dry_run_shows_its_write_once_with_its_permit(made, read, screen):
    page = await read(await made("dry"), screen)
    assert (await texts(page, ".status"), await counts(page)) == (["Dry run"], {"unsent": 1})
    assert await values(page, "#unsent") == list(ADDRESS.items())
    assert "--permit '1 POST /address" in await page.locator("#unsent").inner_text()


@pytest.mark.slow
async def test_a_killed_run_says_what_is_unknown(made, read, screen):
    page = await read(await made("killed"), screen)
    assert (await texts(page, ".status"), await counts(page)) == (["Unfinished"], {"sent": 1, "unknown": 1})
    assert await values(page, "#unknown") == [("Delivery day", "Monday")] and await on_screen(page.locator("#unknown"))
    await page.locator("#unknown a").click()
    assert "Outcome unknown. No reply was seen." in await panel_text(page)


@pytest.mark.slow
async def test_each_attempt_has_its_answer_and_the_chosen_one_its_page(made, read, screen):
    page = await read(await made("attempts"), screen)
    assert await texts(page, "#attempts li") == [
        "Attempt 1 The model, 20% sure: Perhaps Friday",
        "Attempt 2 gave the result The model, 70% sure: Monday",
        "Attempt 3 The model, 30% sure: Any day",
    ]
    assert (await texts(page, "#headline, #answer"), await counts(page)) == (["Monday", "No change was sent."], {})
    assert [await colour(each) for each in await page.locator(".beside img").all()] == [["blue"], ["blue"]]
    assert await page.locator("#timeline .attempt").last.inner_text() == "attempt 3"


@pytest.mark.slow
@pytest.mark.timeout(900)
async def test_a_run_of_200_actions_stays_readable(made, read, screen):
    page = await read(await made("long"), screen)
    assert (await texts(page, "#headline"), await counts(page)) == (["20 changes sent."], {"sent": 20})
    assert await page.locator(".change:visible").count() == 3
    await page.get_by_text("17 more sent").click()
    await page.get_by_role("link", name="Step 200").click()
    assert "/s199 → 303" in await panel_text(page)
    await close_sheet(page)
    assert await texts(page, "#timeline .dot") == [str(number) for number in range(1, 201)]
    assert await page.locator("[id^=actions-] a").count() == 200 and await fits_sideways(page)


@pytest.mark.slow
@pytest.mark.parametrize("profile", ["paper", "fast"])
@pytest.mark.parametrize("kind", ["finished", "", "flagged", "killed", "killed-sending"])
async def test_a_released_folder_gives_a_whole_report(read, tmp_path, profile, kind):
    with tarfile.open(FOLDER / f"{profile}{f'-{kind}' * bool(kind)}.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    page = await read(tmp_path / "run")
    group = {"finished": "sent", "killed": "unsent", "killed-sending": "unknown"}.get(kind, "waiting")
    assert (await counts(page), await values(page, "#changes")) == ({group: 1}, [("Item", "kettle")])
    assert await page.locator(".notice").count() == 0
    await page.locator("#changes a").click()
    assert re.match(r"Step \d · 0:\d\d.\d into the run\n+Type “kettle”", await panel_text(page))


@pytest.mark.slow
async def test_a_batchs_index_has_each_rows_changes_and_report(made, read, screen, tmp_path, capsys):
    folder = shutil.copytree(await made("batch"), tmp_path / "moved")
    page = await read(folder, screen)
    assert main(["report", str(folder)]) == 0 and capsys.readouterr().out == f"{folder / 'index.html'}\n"
    await page.goto((folder / "index.html").as_uri())
    assert await texts(page, "#headline") == ["2 changes sent, 1 refused by the site."]
    assert await texts(page, "#done .name .tag.is-done") == ["Done", "Verified"] * 2
    assert await texts(page, "#verified") == ["Verified by a look at the site: 2 of 3 rows."]
    assert await values(page, "#done") == [("Name", "Ada"), ("Name", "<b id=injected>Cy</b>")]
    assert await values(page, "#troubled") == [("Name", "Bo")] and await page.locator("#injected").count() == 0
    assert await texts(page, "#troubled .said") == ["The site said: Error: that name is taken"]
    assert await on_screen(page.locator("#troubled")) and await fits_sideways(page)
    await page.locator("#troubled a").click()
    await page.wait_for_url("**/report.html")
    assert await texts(page, "h1, #headline") == ['Add "Bo"', "1 change refused by the site."]
