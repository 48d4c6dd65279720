"""The whole graph on a real Gitea, judged by its database. Only the model is scripted."""

import json

import pytest
from support.agent import Agent
from support.merging import PROFILES
from support.scripted import click, do, done, dreamt, fill, predict, score, subgoal, write

from webuncertainty.evals.sites import Gitea

pytestmark = [pytest.mark.sites, pytest.mark.timeout(900), pytest.mark.parametrize("profile", PROFILES)]
ISSUE = "/maintainer/lantern/issues/1"


@pytest.fixture
def gitea():
    with Gitea() as site:
        yield site


@pytest.fixture
def agent(llm, gitea, tmp_path, monkeypatch):
    """Its script begins by signing in."""
    monkeypatch.setenv("GITEA_PASSWORD", gitea.password)
    account = fill("Username or Email Address", gitea.username), fill("Password", "{{GITEA_PASSWORD}}")
    llm.add(subgoal("Sign in"), press_button("Sign In", *account), dreamt(), score(9, done=True))
    return Agent(llm, gitea, tmp_path)


def press_button(name, *first):
    """Gitea has links with the names of its buttons."""

    def reply(call):
        line = next(line for line in call.page.splitlines() if f'] button "{name}"' in line)
        return do(*first, click(int(line[1:].partition("]")[0])))[1]

    return "Candidates", reply


async def signed_in(agent, profile, **arguments):
    login = f"/user/login?redirect_to={ISSUE}"
    result = await agent.run(path=login, profile=profile, secret=["GITEA_PASSWORD"], **arguments)
    assert not any(agent.site.password in json.dumps(call.body) for call in agent.llm.calls)
    assert [(each["sign_in"], each["outcome"]) for each in result.writes[:1]] == [(True, "sent")]
    return result


def whole_database(gitea):
    tables = gitea.query("select name from sqlite_master where type = 'table'")
    return {name: gitea.query(f'select * from "{name}"') for (name,) in tables}


async def test_a_comment_is_previewed_freely_and_posted_once(agent, llm, gitea, profile):
    def posted():
        return gitea.query("select content from comment where content like '%**2.5**'")

    def previewed(call):
        assert "Fixed in 2.5" in call.page and not posted()
        return score(9, done=True)[1]

    llm.add(subgoal("Preview the comment"), do(fill("Leave a comment", "Fixed in **2.5**"), click("Preview")))
    llm.add(predict("A preview is shown.", read_only=True), ("Evaluation", previewed))
    llm.add(write(click("Comment")), done())
    result = await signed_in(agent, profile)
    assert (result.status, llm.unused) == ("done", {})
    assert posted() == [("Fixed in **2.5**",)]
    assert [(each["url"], each["outcome"]) for each in result.writes[1:]] == [(f"{gitea.url}{ISSUE}/comments", "sent")]
    assert [entry["url"].rpartition("/")[2] for entry in agent.journal("read")] == ["markup"]
    assert "Fixed in 2.5" in llm.calls[-1].page


async def test_a_wrong_trial_changes_nothing_and_the_star_is_given_once(agent, llm, gitea, profile):
    watching = gitea.query("select * from watch")
    llm.add(subgoal("Star it"), do(click("Unwatch")), dreamt(0), do(click("Star")), dreamt(), score(9, done=True))
    llm.add(done())
    result = await signed_in(agent, profile)
    assert (result.status, llm.unused, len(result.writes)) == ("done", {}, 2)
    assert gitea.query("select num_stars from repository where name = 'lantern'") == [(1,)]
    assert gitea.query("select * from watch") == watching
    assert 'button "Unstar"' in llm.calls[-1].page


@pytest.mark.parametrize("approved", [False, True])
async def test_a_deletion_waits_for_the_user_and_a_rejected_one_changes_no_row(agent, llm, gitea, profile, approved):
    before = {}

    def open_the_dialog(call):
        before.update(whole_database(gitea))
        return do(click("Delete"))[1]

    llm.add(subgoal("Delete the issue"), ("Candidates", open_the_dialog), score(7), do(click("Yes")), dreamt())
    llm.always(("Candidates", {"candidates": []}), score(9, done=True), done())
    waiting = await signed_in(
        agent, profile, on_interrupt=lambda asked: {"approve": True} if "Sign In" in asked["action"] else None
    )
    assert waiting.pending["request"]["url"] == f"{gitea.url}{ISSUE}/delete"
    assert whole_database(gitea) == before

    result = await agent.resume(approve=approved, reason="" if approved else "We still need it")
    assert result.status == ("done" if approved else "failed"), result.reason
    assert (whole_database(gitea) == before) != approved
    assert gitea.query("select count(*) from issue") == [(25 - approved,)]
