"""Label Studio's wizard opens by sending a draft, and lives in its page. Judged by the application's database."""

import json

import pytest
from kept.keeping import KeptRuns
from support.agent import Agent
from support.scripted import click, done, fill, step, write
from writes.gate.agent import until

from webuncertainty.evals.practice.hosting import Hosting
from webuncertainty.evals.sites import LabelStudio

pytestmark = [pytest.mark.sites, pytest.mark.timeout(900)]


async def test_the_commands_make_one_project_and_leave_no_draft(llm, tmp_path, monkeypatch):
    monkeypatch.delenv("WEBUNCERTAINTY_KEEP_BROWSER")
    with Hosting() as hosting:
        site, login = hosting.fresh("labelstudio", LabelStudio.username)
        monkeypatch.setenv("STARTED_BY_TEST", str(tmp_path))
        (session := tmp_path / "login.json").write_text(json.dumps(login))
        agent, asked = Agent(llm, site, tmp_path), []
        naming = fill("New Project #2", "Birds"), step("press", None, "Tab")
        llm.add(write(click("Create new project")), write(*naming), write(click("Save")), done())
        command = agent.run_arguments("--session", session, path="/projects", by_default=True)
        while (result := json.loads(agent.cli(*command, "--json").stdout))["pending"]:
            assert result["pending"]["kept_until"]
            asked.append(result["pending"]["request"]["method"])
            command = "resume", agent.run_dir, "--approve"
        assert not llm.problems, llm.problems[0]
        assert result["status"] == "done" and asked == ["POST", "PATCH", "PATCH"], result["reason"]
        assert site.query("select title, is_draft from project order by id") == [("Product reviews", 0), ("Birds", 0)]
        await until(lambda: not KeptRuns(str(tmp_path)).processes())
