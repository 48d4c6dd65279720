"""Approvals given by `resume --approve` in a new process, on Wagtail and MLflow, judged by their databases."""

import json
import re

import pytest
from support.agent import Agent
from support.merging import PROFILES
from support.scripted import ELEMENT, click, do, fill, go_on, predict, quoting, score, step

from webuncertainty.evals.practice.hosting import Hosting
from webuncertainty.evals.sites import MLflow, Wagtail

ROUNDS = [(PROFILES[number % 2], number) for number in range(5)]
pytestmark = [pytest.mark.sites, pytest.mark.timeout(1500), pytest.mark.parametrize(("profile", "number"), ROUNDS)]


@pytest.fixture(scope="module")
def wagtail(tmp_path_factory):
    with Hosting() as hosting:
        site, login = hosting.fresh("wagtail", Wagtail.username)
        site.session = tmp_path_factory.mktemp("login") / "session.json"
        site.session.write_text(json.dumps(login))
        yield site


@pytest.fixture(scope="module")
def mlflow():
    with MLflow() as site:
        yield site


def follow(llm, is_done, propose):
    llm.always(
        ("Analysis", lambda call: (quoting() if is_done(call) else go_on())[1]),
        ("Plan", {"subgoals": ["Go on"]}),
        ("Candidates", lambda call: propose(call)[1]),
        predict(),
        score(9, done=True),
    )


def approve_each_in_a_new_process(agent, path, *flags):
    """Returns the result and the questions. Each approval has to send its write.

    One may be asked again only because a new browser has loaded the revision that an autosave made.
    """
    result = json.loads(agent.cli(*agent.run_arguments("--writes", "ask", "--json", *flags, path=path)).stdout)
    asked = []
    while result["pending"]:
        assert all("revision" in each for each in result["pending"]["differences"])
        asked += [result["pending"]] if not result["pending"]["differences"] else []
        result = json.loads(agent.cli("resume", agent.run_dir, "--approve", "--json").stdout)
        assert not agent.llm.problems, agent.llm.problems[0]
        again = bool(result["pending"] and result["pending"]["differences"])
        print("Asked again:" if again else "Sent:", asked[-1]["action"])
        assert [write["outcome"] for write in result["writes"]] == ["sent"] * (len(asked) - again), result
    assert (result["status"], result["confidence"]) == ("done", 0.7), result["reason"]
    return asked


def test_wagtail_publishes_once(llm, wagtail, tmp_path, profile, number):
    title, page = f"About us, round {number}", 5

    def propose(call):
        if 'textbox "Title' not in call.page:
            return do(step("wait", None, str(3 + len(llm.calls))))
        if f'value="{title}"' not in call.page:
            return do(fill('value="About', title))
        # While an earlier editing session is open, it asks once more, in a dialog.
        buttons = re.findall(r'^\[(\d+)\] button "Publish"(?! covered)', call.page, re.MULTILINE)
        return do(click(int(buttons[-1])), irreversible=number >= 3) if buttons else do(click("More actions"))

    def published():
        rows = wagtail.query("select label from wagtailcore_pagelogentry where action = 'wagtail.publish'")
        return sum(title in label for (label,) in rows)

    follow(llm, lambda call: "has been published" in call.page, propose)
    flags = "--session", wagtail.session, "--routine", "POST /admin/editing-sessions/*"
    asked = approve_each_in_a_new_process(Agent(llm, wagtail, tmp_path, profile), f"/admin/pages/{page}/edit/", *flags)
    assert 'click button "Publish"' in asked[-1]["action"]
    assert (published(), wagtail.query("select title from wagtailcore_page where id = ?", page)) == (1, [(title,)])


def test_mlflow_adds_a_tag_once(llm, mlflow, tmp_path, profile, number):
    (run,), key = mlflow.query("select run_uuid from runs order by name")[number], f"round{number}"

    def propose(call):
        names = [name for _, name, _ in ELEMENT.findall(call.page)]
        if "Save tags" not in names:
            return do(click("Add tags")) if "Add tags" in names else do(step("wait", None, str(3 + len(llm.calls))))
        entries = fill("Key", key), step("press", "Key", "Enter"), fill("Value", "yes"), click("Add tag")
        return do(*entries, click("Save tags"), irreversible=number >= 3)

    follow(llm, lambda call: ": SENT" in call.user, propose)
    flags = [word for end in ("search", "search-datasets", "traces/metrics") for word in ("--read", f"POST */{end}")]
    asked = approve_each_in_a_new_process(Agent(llm, mlflow, tmp_path, profile), f"/#/experiments/1/runs/{run}", *flags)
    assert len(asked) == 1
    assert mlflow.query("select value from tags where run_uuid = ? and key = ?", run, key) == [("yes",)]
