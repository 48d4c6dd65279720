"""A batch that finds each record by its name in a real Redmine, judged by its database."""

import os
import random
import re

import pytest
from support.agent import Agent
from support.merging import Merging
from support.rows import play
from support.scripted import click, fill, step

from webuncertainty import abatch
from webuncertainty.evals.sites import Redmine

pytestmark = [pytest.mark.sites, pytest.mark.timeout(3600)]
ROWS = int(os.environ.get("BATCH_ROWS", "50"))
TASK = "Set the estimate of the issue named {subject} to {hours} hours"
ESTIMATES = "select subject, estimated_hours from issues"


def add_issues(redmine):
    """Each seeded issue gets two whose subjects hold its own, of other trackers and states. Some have an estimate."""
    columns = "project_id, priority_id, author_id, created_on, updated_on, lft, rgt, description"
    for subject, tracker, status, hours in (("subject || ' again'", 1, 1, "null"), ("'Re: ' || subject", 2, 2, "id")):
        values = f"{subject}, (id + {tracker}) % 3 + 1, {status}, {hours}, {columns}"
        names = f"subject, tracker_id, status_id, estimated_hours, {columns}"
        redmine.execute(f"insert into issues ({names}) select {values} from issues where id <= 25")
    redmine.execute("update issues set root_id = id")


async def test_issues_are_updated_by_name_with_the_model_in_few_rows(tmp_path, monkeypatch):
    def next_steps(call, subject, hours):
        if "type=password" in call.page:
            password = fill("type=password", "{{REDMINE_PASSWORD}}")
            return [fill("Login", redmine.username), password, step("press", "type=password", "Enter")]
        if 'textbox "Estimated time"' in call.page:
            return [fill("Estimated time", hours), step("press", "Estimated time", "Enter")]
        if re.search(r"/issues/\d+", call.line("URL: ")):
            return [click("Edit")]
        if hit := re.search(rf'^\[(\d+)\] link "\w+ #\d+ \([\w ]+\): {re.escape(subject)}"', call.page, re.MULTILINE):
            return [click(int(hit[1]))]
        box = int(re.search(r'^\[(\d+)\] (?:text|search|combo)box "Search', call.page, re.MULTILINE)[1])
        return [fill(box, subject), step("press", box, "Enter")]

    with Redmine() as redmine, Merging() as llm:
        monkeypatch.setenv("REDMINE_PASSWORD", redmine.password)
        add_issues(redmine)
        before, draw = dict(redmine.query(ESTIMATES)), random.Random(0)
        sheet = {subject: draw.randrange(60, 400) / 2 for subject in draw.sample(sorted(before), ROWS)}
        play(llm, "Estimated time", next_steps, sender='press textbox "Estimated time"')
        settings = Agent(llm, redmine, tmp_path, "fast").settings(secret=["REDMINE_PASSWORD"])
        rows = [{"subject": subject, "hours": f"{hours:g}"} for subject, hours in sheet.items()]
        result = await abatch(TASK, rows, redmine.url + "/login", tmp_path / "out", settings)

        with_model = {row.where: row.usage.calls for row in result.results if row.usage.calls}
        print(f"\n{result.statuses}, calls by row: {with_model}")
        assert not llm.problems, llm.problems[0]
        assert dict(redmine.query(ESTIMATES)) == before | sheet
        assert [(row.where, row.reason) for row in result.results if row.status != "done"] == []
        assert len(with_model) <= 3
