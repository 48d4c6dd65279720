"""Closing the issues that a query selects in a real Redmine, judged by its database. The sign-in's calls count."""

import asyncio
import os
import re

import pytest
from support.agent import Agent
from support.scripted import Endpoint, foresee, last_turn, move, moving
from support.verifiers import check, lines_in

from webuncertainty import aresume
from webuncertainty.evals.sites import Redmine

pytestmark = [pytest.mark.sites, pytest.mark.timeout(3600)]
ROWS = int(os.environ.get("EACH_ROWS", "30"))
TASK = "Close every open issue of low priority"
LIST = "/projects/lantern/issues"
SUBMIT = [["select", "Status", "Closed"], ["click", "Submit"]]
CLOSE = [["goto", "/issues/{id}/edit"], *SUBMIT]
IN_PLACE = [["goto", "/issues/{id}"], ["click", 'link "Edit" in "Log time"'], *SUBMIT]
LOW = "SELECT number AS id, subject FROM t1 WHERE priority = 'Low'"
KEPT = "select id, subject, description, tracker_id, assigned_to_id, estimated_hours, done_ratio from issues"
CLOSINGS = """select journalized_id from journals join journal_details on journal_id = journals.id
    where prop_key = 'status_id' and value = '5' and journalized_id > 25"""


@pytest.fixture(scope="module")
def server():
    with Redmine() as redmine:
        yield redmine, redmine.checkpoint()


@pytest.fixture
def redmine(server, monkeypatch):
    server[1]()
    monkeypatch.setenv("REDMINE_PASSWORD", server[0].password)
    return server[0]


def add_issues(redmine, count):
    """Returns the ids of new issues of low priority, which differ in all their other fields. Others lie between."""
    same = {"project_id": 1, "author_id": 1, "lft": 1, "rgt": 2, "created_on": "2025-01-01", "updated_on": "2025-01-01"}
    issues = [
        same
        | {"id": n, "root_id": n, "subject": f"Report {n * 37 % 1009} is cut", "description": f"Seen\r\nby {n} users"}
        | {"tracker_id": n % 3 + 1, "status_id": n % 2 + 1, "priority_id": 2 if n % 7 == 0 else 1}
        | {"assigned_to_id": n % 2 or None, "estimated_hours": n % 4 * 1.5 or None, "done_ratio": n % 5 * 10}
        | {"lock_version": n % 6}
        for n in range(26, 26 + count * 7 // 6 + 1)
    ]
    low = [each["id"] for each in issues if each["priority_id"] == 1][:count]
    redmine.insert("issues", [each for each in issues if each["id"] <= low[-1]])
    notes = {"journalized_type": "Issue", "user_id": 1, "notes": "Me too", "created_on": "2025-01-02"}
    redmine.insert("journals", [notes | {"journalized_id": n} for n in low[::3]])
    return low


def closing_model(redmine, steps=CLOSE):
    """It signs in, collects the list and closes its rows. One that it is told is half done, it finishes by hand."""
    by_hand = []

    def turn(call):
        if "type=password" in call.page:
            password = ["type", call.id("type=password"), "{{REDMINE_PASSWORD}}"]
            return moving(move(["type", "Login", redmine.username], password, ["click", 'button "Login"']), score=9)[1]
        if "- t1: " not in call.user:
            return moving(move(["collect", call.id("Next »"), re.search(r"Report \d+ is cut", call.page)[0]]), score=9)[
                1
            ]
        if "For each of" not in call.user:
            return moving(move(["each", LOW], *steps, write="yes"), score=9, criteria=["No low issue is open"])[1]
        begun = re.search(r"Begun and not finished \(1\): (\d+)", call.said[-1])
        if begun and not by_hand:
            by_hand.append(begun[1])
            return moving(move(["goto", f"/issues/{begun[1]}/edit"], *SUBMIT, write="again"), score=9)[1]
        return last_turn(delivered=["write"])[1]

    def foresight(call):
        return foresee(done="They are closed." if '"Submit"' in call.line("Action: ").partition(", then")[0] else "")[1]

    def verification(call):
        line = next(line for line in lines_in(call) if "Closed" in line)
        return {"checks": [check("holds", line, "No low issue is open", writes=[1])]}

    llm = Endpoint()
    llm.always(("Turn", turn), ("Foresight", foresight), ("Verification", verification))
    return llm


async def close_all(redmine, llm, folder, **arguments):
    agent = Agent(llm, redmine, folder, "fast")
    return await agent.run(TASK, f"/login?back_url={LIST}", secret=["REDMINE_PASSWORD"], max_calls=12, **arguments)


def closed(redmine):
    return sorted(each for (each,) in redmine.query(CLOSINGS))


async def test_the_calls_do_not_grow_with_the_rows(redmine, tmp_path):
    low = add_issues(redmine, ROWS)
    kept = redmine.query(KEPT)
    with closing_model(redmine) as llm:
        result = await close_all(redmine, llm, tmp_path)
    sizes = [(call.schema, len(call.system + call.user)) for call in llm.calls]
    print(f"\n{ROWS} rows in {result.usage.seconds:.0f} s. Characters by call: {sizes}")
    assert (closed(redmine), redmine.query(KEPT)) == (low, kept), result.reason
    assert (result.status, result.verified) == ("done", True), result.reason
    assert len(llm.calls) <= 7 and len(llm.calls[-1].user) < 30_000


@pytest.mark.parametrize("steps", [IN_PLACE, CLOSE], ids=["in place", "own page"])
async def test_each_step_that_writes_is_asked_about_once(redmine, tmp_path, steps):
    low, asked = add_issues(redmine, 12), []
    with closing_model(redmine, steps) as llm:
        await close_all(redmine, llm, tmp_path, on_interrupt=lambda each: asked.append(each) or {"approve": True})
    assert closed(redmine) == low
    # The sign-in, the form's refresh at a new status, and the form.
    assert [len(each.get("rows", [])) for each in asked] == [0, 12, 12]
    assert {"issue[subject]", "issue[lock_version]"} <= {*asked[2]["own_fields"]}
    assert "issue[status_id]" not in asked[2]["own_fields"]


def commenting(status="Closed", note="Closed for age."):
    return [CLOSE[0], ["select", "Status", status], ["type", "issue[notes]", note], SUBMIT[1]]


def notes(redmine):
    return dict(redmine.query("select journalized_id, notes from journals where notes like 'Closed for%'"))


async def test_one_answer_covers_the_job(redmine, tmp_path):
    low, asked = add_issues(redmine, 6), []
    with closing_model(redmine, commenting()) as llm:
        answer = lambda each: asked.append(each) or {"approve": True, "job": True}  # noqa: E731
        await close_all(redmine, llm, tmp_path, routine=["POST /login"], on_interrupt=answer)
    assert (closed(redmine), sorted(notes(redmine)), len(asked)) == (low, low, 1)


async def test_the_permits_of_a_dry_run_allow_the_job_and_no_other_values(redmine, tmp_path):
    low = add_issues(redmine, 6)

    async def run(name, steps, **bounds):
        with closing_model(redmine, steps) as llm:
            return await close_all(redmine, llm, tmp_path / name, routine=["POST /login"], **bounds)

    permits = (await run("dry", commenting(), dry_run=True)).pending["permits"]
    print(*permits, sep="\n")
    retitling = [*commenting()[:3], ["type", "Subject", "Defaced"], ["click", "Submit"]]
    kept = redmine.query(KEPT + " union all select id, status_id, lock_version, 0, 0, 0, 0 from issues")
    for at, steps in enumerate([commenting(status="Rejected"), commenting(note="Closed for good."), retitling]):
        assert (await run(str(at), steps, permit=permits)).unsent
    assert redmine.query(KEPT + " union all select id, status_id, lock_version, 0, 0, 0, 0 from issues") == kept
    result = await run("real", commenting(), permit=permits)
    assert (closed(redmine), sorted(notes(redmine))) == (low, low), result.reason


async def test_with_the_refresh_as_routine_one_later_answer_covers_the_rows(redmine, tmp_path):
    low, answers = add_issues(redmine, 4), 0
    with closing_model(redmine) as llm:
        result = await close_all(
            redmine, llm, tmp_path, writes="ask", routine=["PATCH /issues/*/edit.js", "POST /login"]
        )
        while result.pending and (answers := answers + 1) < 8:
            result = await aresume(result.run_dir, approve=True)
    assert (closed(redmine), answers) == (low, 1), result.reason


async def test_an_issue_whose_form_has_another_field_goes_to_the_model(redmine, tmp_path):
    low = add_issues(redmine, 6)
    field = {"type": "IssueCustomField", "name": "Cause", "field_format": "string", "is_for_all": 1, "id": 1}
    redmine.insert("custom_fields", [field])
    redmine.insert("custom_fields_trackers", [{"custom_field_id": 1, "tracker_id": low[-3] % 3 + 1}])
    with closing_model(redmine) as llm:
        await close_all(redmine, llm, tmp_path)
    assert closed(redmine) == low[-2:]
    assert "differs from the first: the request has other fields" in llm.asked("Turn")[-1].said[-1]


@pytest.mark.parametrize("delay", [0, 0.3, 0.6, 0.9, 1.3])
async def test_a_run_that_is_killed_and_resumed_closes_none_twice(redmine, tmp_path, delay):
    low = add_issues(redmine, 6)
    with closing_model(redmine) as llm:
        agent = Agent(llm, redmine, tmp_path, "fast")
        flags = agent.run_arguments("--secret", "REDMINE_PASSWORD", task=TASK, path=f"/login?back_url={LIST}")
        process = agent.spawn(*flags)
        while len(closed(redmine)) < 2 and process.poll() is None:
            await asyncio.sleep(0.02)
        await asyncio.sleep(delay)
        process.kill()
        process.communicate()
        assert len(closed(redmine)) < len(low)
        await agent.resume()
    # A second sending would add no closing to the history, but it would raise the lock's version.
    versions = dict(redmine.query("select id, lock_version from issues"))
    assert (closed(redmine), [versions[n] - n % 6 for n in low]) == (low, [1] * len(low))
    sent = {each["id"]: each["requests"][0]["url"] for each in agent.journal("commit") if each["requests"]}
    forms = [url for url in sent.values() if re.search(r"/issues/\d+$", url)]
    assert len(forms) == len({*forms})
