"""The report of a real run, read in Chromium."""

import base64
import json
import shutil

import pytest
from looking import colour, panel_text
from showcase import ANSWER, MARKUP, TASK
from support.scripted import click, last_turn, option, turn

from webuncertainty.cli import main
from webuncertainty.cli.report import page as rendering

# Level, action, branch, score, N, Q, prior, EU and AU, worked out from the script by the paper's equations.
FIRST_TREE = [
    "2 Click “Offers” penalize 2 1 −5 0.36 0.58 0.42",
    "2 Click “Kitchen” accept 7 5 5.6 0.32 0.58 0.42",
    "3 Click “Pans” retry_sibling 3 1 3 0.35 0.15 0.85",
    "3 Click “Water” accept 8 3 6 0.33 0.15 0.85",
    "4 Click “Jugs” regenerate 3 1 0 1.00 0.10 0.00",
    "4 Click “Kettle” accept 10 1 10 1.00 0.10 0.00",
    "3 Click “Cups” untried – 0 0 0.31 0.15 0.85",
    "2 Click “Garden” untried – 0 0 0.32 0.58 0.42",
]


async def tree(page):
    return await page.locator(".move").evaluate_all(
        """rows => rows.map(row => [row.ariaLevel,
            ...[...row.querySelectorAll('.title, .branch, .figure')].map(cell => cell.lastChild.data)].join(' '))"""
    )


def row(page, text):
    return page.locator("#tree").get_by_role("treeitem").filter(has_text=text).first


def cut_before(folder, stop):
    """Leaves the folder as a kill before the first event that `stop` names would have."""
    lines = (folder / "events.jsonl").read_text().splitlines()
    kept = next(index for index, line in enumerate(lines) if json.loads(line)["node"] == stop)
    (folder / "events.jsonl").write_text("\n".join([*lines[:kept], lines[kept][:20]]))
    (folder / "result.json").unlink()


async def test_markup_in_the_task_page_and_answer_stays_text(shown, read):
    page = await read(shown.run_dir)
    assert await page.locator("h1").inner_text() == TASK
    assert await page.locator("#answer").inner_text() == ANSWER
    assert MARKUP in await page.locator("#sent .values").inner_text()
    await row(page, "“Kettle”").click()
    await page.locator("#panel summary", has_text="evaluator").click()
    assert MARKUP in await page.locator("#panel .facts").first.inner_text()
    assert f"Blue kettle {MARKUP}" in await page.locator("#panel details[open]").inner_text()
    for each in await page.locator("#tree").get_by_role("treeitem").all():
        await each.dispatch_event("click")
        assert await page.locator("#injected, img[src='/leak']").count() == 0
    assert (await page.title()).startswith("Order the blue kettle <img")


async def test_the_result_its_evidence_and_its_cost(shown, read):
    page, usage = await read(shown.run_dir), shown.result.usage
    assert (await page.locator(".status").inner_text()).split() == ["Done", "Verified", "85%", "confident"]
    assert await page.locator("#evidence .check").inner_text() == "Order 1042 is placed\nSeen at step 8 on /order"
    assert await colour(page.locator("#last-page img")) == ["green"]
    cost = f"${(2 * usage.input_tokens + 10 * usage.output_tokens) / 1e6:.4f}"
    spent, _, *counts = await page.locator(".totals dd").all_inner_texts()
    assert (spent, counts) == (cost, ["8", str(len(shown.llm.calls)), f"{usage.input_tokens + usage.output_tokens:,}"])
    assert await page.locator("#no-cost").count() == 0
    by_role = await page.locator("#roles tbody td:nth-child(5)").all_inner_texts()
    assert sum(float(text.lstrip("$")) for text in by_role) == pytest.approx(usage.cost, abs=0.0003)


async def test_the_tree_has_each_actions_numbers_and_each_branch_its_colour(shown, read):
    page = await read(shown.run_dir)
    assert (await tree(page))[:8] == FIRST_TREE
    colours = await page.locator(".move .branch").evaluate_all(
        "cells => Object.fromEntries(cells.map(cell => [cell.innerText, getComputedStyle(cell).color]))"
    )
    assert len(set(colours.values())) == len(colours) == 6


async def test_u_plan_is_drawn_over_time_against_delta(shown, read):
    page = await read(shown.run_dir)
    plot = await page.locator("#u-plan").bounding_box()
    boxes = [await each.bounding_box() for each in await page.locator("#u-plan .mark, #delta").all()]
    heights = [1 - (box["y"] + box["height"] / 2 - plot["y"]) / plot["height"] for box in boxes]
    assert heights[:3] == pytest.approx([0.4, 0.7, 0.2], abs=0.01)
    assert boxes[1]["x"] < boxes[2]["x"]
    await page.locator("#u-plan a").first.click()
    assert "0.70, is above the limit δ = 0.4, so only the next step" in await page.locator("#panel .why").inner_text()


async def test_behind_a_node_are_its_screenshot_change_and_prompt(shown, read):
    page = await read(shown.run_dir)
    for name, filled in (("Offers", "red"), ("Kettle", "blue")):
        await row(page, f"“{name}”").click()
        assert await colour(page.locator("#panel img")) == [filled]
        assert f"{shown.site.url}/{name}" in await panel_text(page)
    prompts = await page.locator("#panel pre").all_text_contents()
    assert shown.llm.asked("Candidates")[3].user in prompts
    await page.locator("#panel .shot button").click()
    assert await colour(page.locator("#zoom[open] img")) == ["blue"]


async def test_writes_are_listed_as_the_server_saw_them(shown, read):
    page = await read(shown.run_dir)
    assert [seen.path for seen in shown.site.writes] == ["/order"]
    await page.locator("#sent a").click()
    assert "/order → 200" in await panel_text(page)
    await page.locator("#unsent a").click()
    told = await panel_text(page)
    assert all(part in told for part in ("/subscribe", "Nobody asked", "A newsletter begins."))


@pytest.mark.slow
async def test_the_keyboard_reaches_walks_and_folds_the_tree(shown, read):
    page = await read(shown.run_dir)

    async def after(*keys):
        for key in keys:
            await page.keyboard.press(key)
        return await page.locator("#panel h3").inner_text()

    await page.get_by_role("link", name="Search", exact=True).press("Enter")
    assert await after("Tab", "ArrowDown", "ArrowDown") == "Click “Kitchen”"
    assert await after("ArrowRight") == "Click “Pans”"
    assert await after("ArrowLeft", "ArrowLeft", "ArrowDown") == "Click “Garden”"
    assert await row(page, "Pans").count() == 0
    assert await after("End") == "A check of the site, and the conclusion"
    assert await after("Home") == "Find the kettle"
    await after("Enter", "Tab", "Tab", "Enter")
    assert await page.locator("#panel details[open]").count() == 1


async def test_a_killed_run_has_the_same_tree(copied, read):
    cut_before(copied, "mcts")
    page = await read(copied)
    assert await tree(page) == FIRST_TREE
    assert "killed" in await page.locator("#reason").inner_text()


async def test_a_write_cut_off_before_its_reply_is_unknown(copied, read):
    cut_before(copied, "commit")
    lines = (copied / "writes.jsonl").read_text().splitlines()
    intent = next(index for index, line in enumerate(lines) if json.loads(line)["kind"] == "commit")
    (copied / "writes.jsonl").write_text("\n".join(lines[: intent + 1]))
    page = await read(copied)
    assert await page.locator("#headline").inner_text() == "1 change with an unknown outcome, 1 not sent."


@pytest.mark.slow
async def test_damaged_and_missing_files_cost_only_their_part(copied, read):
    with (copied / "events.jsonl").open("a") as file:
        file.write('{"node": 5}\n[]\n')
    (copied / "calls.jsonl").unlink()
    shutil.rmtree(copied / "screenshots")
    page = await read(copied)
    assert "events.jsonl" in await page.locator(".notice").first.inner_text()
    assert (await tree(page))[:8] == FIRST_TREE
    (copied / "events.jsonl").unlink()
    assert "took no step" in await (await read(copied)).locator("#steps").inner_text()


@pytest.mark.slow
async def test_merged_replies_attempts_and_unseen_evidence_under_the_fast_profile(agent, llm, site, read):
    site["/"], site["/a"] = "<a href=/a>a</a> <a href=/b>b</a>", "Room a"
    llm.add(last_turn("Perhaps b", 0.2, score=None), turn(option(click("a")), subgoals=["Open a"]))
    llm.add(last_turn("Room a", 0.9, evidence=["Room z"]))
    result = await agent.run(profile="fast", attempts=2)
    page = await read(agent.run_dir)
    assert (await page.locator(".stage .about").all_inner_texts())[0].split("\n") == ["attempt 1", "tried again"]
    status = await page.locator(".status").inner_text()
    assert all(part in status for part in (f"{result.confidence:.0%} confident", "own figure was 90%", "2 attempts"))
    assert await page.locator(".check").inner_text() == "Room z\nOn no page that the agent saw"
    prompts = await page.locator("#panel pre").all_text_contents()
    assert prompts[1::3] == [call.said[-1] for call in llm.calls[1:]]


async def test_the_command_can_leave_out_prompts_and_screenshots(copied, capsys):
    def written(*flags):
        assert main(["report", str(copied), *flags]) == 0
        assert capsys.readouterr().out == f"{copied / 'report.html'}\n"
        text = (copied / "report.html").read_text()
        return "&lt;page&gt;" in text, "data:image/jpeg" in text

    assert [written(), written("--no-prompts"), written("--no-screenshots")] == [(1, 1), (0, 1), (1, 0)]
    assert main(["report", str(copied.parent)]) == 2
    assert "is not a run folder" in capsys.readouterr().err


@pytest.mark.slow
async def test_only_screenshots_that_fit_and_lie_in_the_folder_go_in(copied, read, monkeypatch):
    private = copied.parent / "private.jpg"
    private.write_bytes(b"not for the report")
    first = min((copied / "screenshots").iterdir())
    first.unlink()
    first.symlink_to(private)
    monkeypatch.setattr(rendering, "MOST_PICTURE_BYTES", 20_000)
    page = await read(copied)
    assert "Screenshots left out" in await page.locator(".notice").first.inner_text()
    assert base64.b64encode(private.read_bytes()).decode() not in await page.content()
