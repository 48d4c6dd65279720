"""A recorded edit on a real Roundup, replayed for another issue and other values, and judged by its database."""

import pytest
from support.agent import Agent
from support.merging import Merging
from support.scripted import click, do, done, fill, impossible, score, step, subgoal, write

from webuncertainty import areplay
from webuncertainty.evals.sites import Roundup

pytestmark = [pytest.mark.sites, pytest.mark.timeout(900)]
PRIORITIES = "select _issue.id, _priority._name from _issue join _priority on _priority.id = _issue._priority"
TASK = "Set the priority of issue 3 to wish, and add the note Seen in build 1187"


async def test_another_issue_gets_another_priority_and_note_with_no_model(tmp_path, monkeypatch):
    with Roundup() as roundup, Merging() as llm:
        monkeypatch.setenv("ROUNDUP_PASSWORD", roundup.password)
        agent = Agent(llm, roundup, tmp_path)
        llm.add(
            write(
                fill("Login", roundup.username),
                fill("type=password", "{{ROUNDUP_PASSWORD}}"),
                step("press", "type=password", "Enter"),
            )
        )
        llm.add(subgoal("Open it"), do(click("Add a dark theme")), score(9, done=True))
        edit = step("select", "Priority", "wish"), fill("Change Note", "Seen in build 1187"), click("Submit Changes")
        llm.add(write(*edit), done())
        assert (await agent.run(TASK, profile="fast", secret=["ROUNDUP_PASSWORD"])).status == "done"
        before = dict(roundup.query(PRIORITIES))

        llm.always(impossible("Not sure"))
        values = {"3": "6", "wish": "critical", "1187": "1190"}
        events = []
        result = await areplay(agent.run_dir, values, runs_dir=tmp_path, writes="auto", on_event=events.append)
        assert [event["handed_over"] for event in events if "handed_over" in event] == []
        assert (result.status, result.usage.calls) == ("done", 0)
        assert dict(roundup.query(PRIORITIES)) == before | {6: "critical"} != before
        notes = "select nodeid from issue_messages join _msg on _msg.id = linkid where _summary = 'Seen in build 1190'"
        assert roundup.query(notes) == [(6,)]

        unclear = await areplay(agent.run_dir, {"3": "7", "wish": "crit"}, runs_dir=tmp_path, writes="auto")
        assert unclear.status == "impossible"
        assert dict(roundup.query(PRIORITIES)) == before | {6: "critical"}
