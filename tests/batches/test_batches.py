"""Whole batches in a real browser, judged by what the server stored."""

import asyncio
import json
import os
import pty
import threading
from contextlib import suppress
from importlib.util import find_spec

import pytest
from support.merging import action_in
from support.rows import play, results_in, save_rows
from support.scripted import click, fill, predict
from support.site import html

from webuncertainty import UsageError

PEOPLE = [("Ada", "ada@a.test"), ("Bo", "bo@b.test"), ("Cy", "cy@c.test"), ("Di", "di@d.test"), ("Ed", "ed@e.test")]


def statuses(result):
    return [row.status for row in result.results]


def by_agent(result):
    return [row.usage.calls > 0 for row in result.results]


@pytest.mark.slow
async def test_rows_share_a_path_and_a_session_and_the_same_call_again_does_what_is_left(book):
    book.needs_login, secret = True, {"secret": ["BOOK_PASSWORD"]}
    rows = [PEOPLE[0], ('Zoë "Z" O\'Neil', ""), ("Eve", "nowhere"), ("{{BOOK_PASSWORD}}", "x@x.test"), ("Save", "=a@b")]
    result = await book.batch(rows, **secret)
    assert statuses(result) == ["done", "done", "failed", "failed", "done"]
    assert book.people == [rows[0], rows[1], rows[4]]
    assert by_agent(result) == [True, False, False, False, False]
    assert len(book.site.requests("/login")) == 1
    listed = results_in(book.out)
    assert list(listed[0]) == ["Name", "E-mail", "status", "answer", "confidence", "reason", "run_dir"]
    assert "that is not a valid address" in listed[2]["reason"] and "secret" in listed[3]["reason"]
    assert listed[4]["E-mail"] == "'=a@b"

    with pytest.raises(UsageError, match="another task"):
        await book.batch(rows, "Remove {name} with the address {email}", **secret)
    with pytest.raises(UsageError, match="row 1 has been entered and is gone"):
        await book.batch([("Ada", "ada@new.test"), *rows[1:]], **secret)

    book.sessions.clear()
    result = await book.batch([PEOPLE[1], *reversed(rows)], "Add {NAME} with the address {e mail}", **secret)
    assert (result.rows, result.done, by_agent(result)[0]) == (6, 4, False)
    assert [seen.form["name"] for seen in book.site.requests("/people")] == ["Ada", rows[1][0], "Eve", "Save", "Bo"]
    assert len(book.site.requests("/login")) == 2


@pytest.mark.slow
@pytest.mark.parametrize("flagged", [False, True], ids=["held", "flagged"])
async def test_all_allows_only_the_same_request_with_the_rows_own_values(book, flagged):
    asked = []

    def ask(pending):
        asked.append(pending)
        return {"approve": True, "all": True} if len(asked) == 1 else None

    book.play(irreversible=flagged)
    book.on_save = lambda name: setattr(book, "plan", "paid" if name == "Bo" else book.plan)
    result = await book.batch(PEOPLE[:3], on_interrupt=ask)
    assert (statuses(result), book.people) == (["done", "done", "interrupted"], PEOPLE[:2])
    assert ['"Cy"' in each["task"] for each in asked] == [False, True]
    assert flagged or '"paid" as plan' in asked[1]["differences"][0]

    result = await book.batch(PEOPLE[:3], on_interrupt=lambda _: {"approve": True})
    assert (result.done, book.people) == (3, PEOPLE[:3])


@pytest.mark.slow
async def test_a_first_row_that_leaves_doubt_is_followed_by_one_that_does_not(book):
    rows = [("Eve", "nowhere"), ("Ada", ""), ("bo@b.test", "bo@b.test"), *PEOPLE[2:]]
    result = await book.batch(rows)
    assert book.people == rows[1:]
    assert by_agent(result) == [True, True, True, True, False, False]


@pytest.mark.slow
async def test_a_link_that_passed_as_a_read_is_skipped_only_under_the_same_bounds(book):
    book.site["/"], book.site["/person"] = "<a href='/person?template=item'>Create New</a>", book.home

    def next_steps(call, name, email):
        if "Create New" in call.page:
            return [click("Create New")]
        return [fill("Name", name), fill("Email", email), click("Save")]

    play(book.llm, "Save", next_steps)
    book.llm.always(("Prediction", lambda call: predict(read_only="Create New" in action_in(call))[1]))
    assert by_agent(await book.batch(PEOPLE[:2])) == [True, False] and book.people == PEOPLE[:2]
    assert sum("Referer" in seen.headers for seen in book.site.requests("/person")) == 1  # one click
    loads = len(book.site.requests("/person"))
    await book.batch(PEOPLE[:3], dry_run=True)
    assert len(book.site.requests("/person")) == loads


@pytest.mark.slow
async def test_a_dry_run_sends_nothing_and_a_permit_counts_for_each_row(book):
    result = await book.batch(PEOPLE[:3], dry_run=True)
    assert (statuses(result), book.site.writes) == (["interrupted", "pending", "pending"], [])
    result = await book.batch(PEOPLE[:3], permit=[result.results[0].pending["permit"]], max_writes=1)
    assert (result.done, book.people, by_agent(result)) == (3, PEOPLE[:3], [True, False, False])


@pytest.mark.slow
async def test_with_nobody_to_ask_the_first_row_waits_and_the_same_call_can_answer_it(book):
    assert statuses(await book.batch(PEOPLE[:2], writes="ask")) == ["interrupted", "pending"]
    assert book.site.writes == []
    result = await book.batch(PEOPLE[:2], writes="ask", on_interrupt=lambda _: {"approve": True, "all": True})
    assert (book.people, by_agent(result)) == (PEOPLE[:2], [True, False])


@pytest.mark.slow
def test_at_a_terminal_one_answer_allows_all_rows(book, tmp_path):
    ours, theirs = pty.openpty()
    command = book.command(save_rows(tmp_path / "people.csv", ["name", "email"], PEOPLE[:3]), writes=())
    process, shown = book.agent.spawn(*command, stdin=theirs, stderr=theirs), b""
    os.close(theirs)
    os.write(ours, b"a\n")
    with suppress(OSError):  # The terminal has closed.
        while text := os.read(ours, 10_000):
            shown += text
    os.close(ours)
    out, _ = process.communicate()
    assert (process.returncode, book.people) == (0, PEOPLE[:3]), shown
    assert shown.count(b"[a]ll rows that send the same") == 1 and b'Row: Add "Ada"' in shown
    assert "3 of 3 rows are done" in out


@pytest.mark.slow
async def test_a_sign_in_that_types_a_cell_serves_no_other_row(book):
    def next_steps(call, name, email):
        if "type=password" in call.page:
            return [fill("User", name), fill("Password", "{{BOOK_PASSWORD}}"), click("Log in")]
        return [fill("Name", "Myself"), fill("Email", email), click("Save")]

    book.needs_login = True
    play(book.llm, "Save", next_steps)
    result = await book.batch(PEOPLE[:3], "As {name}, add Myself with {email}", secret=["BOOK_PASSWORD"])
    assert (result.done, by_agent(result)) == (3, [True, False, False])
    assert [seen.form["user"] for seen in book.site.requests("/login")] == ["Ada", "Bo", "Cy"]
    assert [seen.headers["Cookie"] for seen in book.site.requests("/people")] == [f"session=s{n}" for n in (1, 2, 3)]


@pytest.mark.slow
async def test_a_page_sends_nothing_as_the_row_leaves_it(book):
    book.site["/saved"] = "<h1>Saved</h1><script>onpagehide = () => navigator.sendBeacon('/delete')</script>"
    result = await book.batch(PEOPLE[:3], reads="rules")
    assert (result.done, [seen.path for seen in book.site.writes]) == (3, ["/people"] * 3)


@pytest.mark.slow
async def test_a_site_that_is_down_stops_the_batch(book):
    book.site["/"] = lambda seen: seen.transport.abort() or ""
    result = await book.batch(PEOPLE)
    assert statuses(result) == ["failed"] * 3 + ["pending"] * 2 and "3 rows in a row" in result.stopped


@pytest.mark.slow
async def test_a_row_that_was_killed_on_its_way_is_not_sent_again_and_two_jobs_do_the_rest(book, tmp_path):
    arrived, book.site["/saved"] = threading.Event(), "<h1>Saved</h1>"  # No page shows who was added.
    book.on_save = lambda name: name == "Bo" and (arrived.set() or 600)
    command = book.command(save_rows(tmp_path / "people.csv", ["name", "email"], PEOPLE))
    process = book.agent.spawn(*command)
    try:
        while not await asyncio.to_thread(arrived.wait, 1):
            assert process.poll() is None, process.communicate()
        with pytest.raises(UsageError, match="still going"):
            await book.batch(PEOPLE)
    finally:
        process.kill()
        process.communicate()
    assert [row["status"] for row in results_in(book.out)] == ["done", "unknown", "pending", "pending", "pending"]

    ended = book.agent.cli(*command, "--jobs", 2)
    assert [row["status"] for row in results_in(book.out)] == ["done", "unknown", "done", "done", "done"], ended.stderr
    assert (ended.returncode, sorted(book.people)) == (1, PEOPLE)
    assert "4 of 5 rows are done" in ended.stdout and "no reply was seen" in ended.stdout
    assert "4 changes sent, 1 with an unknown outcome." in ended.stdout
    assert "4 changes sent, 1 with an unknown outcome." in (book.out / "index.html").read_text("utf-8")


@pytest.mark.slow
@pytest.mark.timeout(900)
@pytest.mark.skipif(not find_spec("ray"), reason="needs the ray extra")
def test_rows_run_on_a_ray_cluster(book, tmp_path):
    from evals.clusters import ray_cluster

    book.needs_login = True
    command = book.command(save_rows(tmp_path / "people.csv", ["name", "email"], PEOPLE), "--secret", "BOOK_PASSWORD")
    with ray_cluster(workers=1) as (address, _):
        ended = book.agent.cli(*command, "--ray", address, "--json")
    assert (ended.returncode, json.loads(ended.stdout)["done"], book.people) == (0, 5, PEOPLE), ended.stderr
    assert len(book.site.requests("/login")) == 1


@pytest.mark.slow
async def test_a_row_that_looks_like_a_sign_in_is_not_sent_again_after_a_lost_reply(book):
    book.site["/"] = book.login.replace("/login", "/staff/create").replace("Log in", "Create login")
    book.site["/staff/create"] = lambda _: html("Timed out", 504)
    creating = [fill("Password", "{{BOOK_PASSWORD}}"), click("Create login")]
    play(book.llm, "Create login", lambda _, name, email: [fill("User", name), *creating])
    for _ in range(2):
        result = await book.batch(PEOPLE[:1], secret=["BOOK_PASSWORD"])
        assert (statuses(result), len(book.site.writes)) == (["unknown"], 1)


@pytest.mark.slow
async def test_rows_share_a_routine_sign_in_that_no_bound_counts(book):
    book.needs_login, bounds = True, {"routine": ["POST /login"], "permit": ["POST /people"], "max_writes": 1}
    result = await book.batch(PEOPLE[:3], secret=["BOOK_PASSWORD"], **bounds)
    assert (result.done, by_agent(result), len(book.site.requests("/login"))) == (3, [True, False, False], 1)
