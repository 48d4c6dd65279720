"""Prefect and Label Studio, whose pages send POSTs by themselves: one question, and the recipe for a developer."""

import json
import re

import pytest
from mcp_server.stepping import stepping
from support.agent import Agent
from support.scripted import foresee, last_turn, move, moving

from webuncertainty.evals.practice.hosting import log_in
from webuncertainty.evals.sites import LabelStudio, Prefect

pytestmark = [pytest.mark.sites, pytest.mark.timeout(900)]
PROJECTS = "select title, is_draft, label_config like '%Choices%' from project where id > 1"


@pytest.fixture(scope="module")
def prefect():
    with Prefect() as site:
        yield site


@pytest.fixture
def studio(tmp_path):
    with LabelStudio() as site:
        (tmp_path / "session.json").write_text(json.dumps(log_in(site, site.username)))
        yield site


def recipe(site):
    return {"allow": [site.url.split("/")[2]], "permit": ["any *"], "routine": ["*"]}


def counting(call):
    """Answers with the count that the page shows, and with 0 if it shows none."""
    if "Unable to connect" in call.page:
        return last_turn("0", delivered=["answer"])[1]
    if "state=FAILED" in call.page or 'value="Failed"' in call.page:
        count = re.search(r"(\d+) Flow runs", call.page)
        return last_turn(count[1], delivered=["answer"], evidence=[count[0]])[1]
    return moving(move(["click", "Runs"], ["click", "State types"], ["click", "Failed"], ["press", "Escape"]))[1]


def opinions(call):
    listed = re.findall(r"(?m)^(\d+)\. POST (\S+)", call.user)
    writes = ("/schedules", "/queues")
    return {"opinions": [{"number": n, "sort": "write" if path.endswith(writes) else "read"} for n, path in listed]}


async def test_a_count_on_prefect_takes_one_question_and_then_none(llm, tmp_path, prefect):
    [(failed,)] = prefect.query("select count(*) from flow_run where state_type = 'FAILED'")
    llm.always(("Turn", counting), ("Sorting", opinions))
    agent = Agent(llm, prefect, tmp_path, "fast")
    pending = (await agent.run(writes=None)).pending
    assert {"POST /api/*/filter", "POST /api/*/count", "POST /api/*/paginate"} <= set(pending["read_patterns"])
    result = await agent.resume(as_sorted=True)
    assert (result.status, result.answer, result.blocked) == ("done", str(failed), [])

    agent.run_dir = tmp_path / "second"
    result = await agent.run(writes="deny")
    assert (result.status, result.answer, result.blocked, result.writes) == ("done", str(failed), [], [])


async def test_the_wizard_of_label_studio_is_asked_about_for_its_draft_and_its_save(llm, tmp_path, studio):
    def dream(call):
        is_meant = "/projects with" in call.line("Request, held") if "Request, held" in call.said[-1] else True
        return foresee(incidental=not is_meant)[1]

    steps = [["type", "textbox 'Project Name'", "Birds"], ["click", "Labeling Setup"]]
    steps += [["click", "Natural Language Processing"], ["click", "Text Classification"]]
    llm.add(moving(move(["click", "Create new project"])), moving(move(*steps), score=9))
    llm.add(moving(move(["click", "Save"], write="yes"), score=9), last_turn(delivered=["write"]))
    llm.always(("Foresight", dream), ("Verification", {"checks": []}))
    asked, agent = [], Agent(llm, studio, tmp_path, "fast")
    answer = lambda pending: asked.append(pending["action"]) or {"approve": True}  # noqa: E731
    result = await agent.run(path="/projects/", session=tmp_path / "session.json", on_interrupt=answer)
    assert (result.status, len(asked), studio.query(PROJECTS)) == ("done", 2, [("Birds", 0, 1)]), asked


async def test_the_recipe_on_prefect(tmp_path, prefect):
    async with stepping(tmp_path, **recipe(prefect)) as agent:
        assert "30 total" in await agent.open(prefect.url)
        for _ in range(2):  # The same requests may be sent again.
            assert "30 Flow runs" in await agent.act(("click", 'link "Runs"'), ("wait", None, "30 Flow runs"))
            assert "30 total" in await agent.act(("click", 'link "Dashboard"'))
        assert (await agent.finish(answer="30", evidence=["30 total"]))["status"] == "done"


async def test_the_recipe_on_label_studio(tmp_path, studio):
    config = '<View><Labels name="l" toName="t"><Label value="Part"/></Labels><Text name="t" value="$text"/></View>'
    async with stepping(tmp_path, session=tmp_path / "session.json", **recipe(studio)) as agent:
        await agent.open(f"{studio.url}/projects/")
        await agent.act(("click", 'button "Create new project"'))
        await agent.act(("type", 'textbox "Project Name"', "Birds"), ("click", 'button "Save"'))
        assert studio.query(PROJECTS) == [("Birds", 0, 0)]

        studio.execute("update project set label_config = ?, parsed_label_config = null where id = 1", [config])
        assert "The lid broke in a week." in await agent.open(f"{studio.url}/projects/1/data")
        await agent.act(("goto", None, "/projects/1/data?labeling=1"), ("wait", None, "It boils"))
        await agent.act(("click", None, "Part"), ("select_text", None, "boils quickly"))
        await agent.act(("click", 'button "Submit current annotation"'))
    [(result,)] = studio.query("select result from task_completion")
    assert json.loads(result)[0]["value"]["text"] == "boils quickly"
