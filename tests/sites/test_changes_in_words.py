"""The list of changes on a real Redmine and a real WordPress. Only the model is scripted."""

import pytest
from sites.test_seeded_clicks import RedmineAdmin, WordPressAdmin, saved_session
from support.agent import Agent
from support.credulous import Credulous
from support.scripted import click, fill, step

from webuncertainty.evals.sites import Redmine, WordPress
from webuncertainty.tools.run_writes import account_in

pytestmark = [pytest.mark.sites, pytest.mark.timeout(900)]


def listed(agent, result):
    """The lines under the list's entries."""
    lines = account_in(agent.run_dir, result).lines()
    print("", *lines, sep="\n")
    return [line.strip() for line in lines if line.startswith("    ")]


@pytest.mark.parametrize("routine", [[], ["PATCH /issues/*/edit.js"]], ids=["refresh committed", "refresh routine"])
async def test_four_edits_to_four_issues_are_four_lines(llm, tmp_path, routine):
    issues = {2: "Feature", 4: "Bug", 6: "Support", 8: "Feature"}
    with Redmine() as site:
        closing = [click("Edit"), step("select", "Status", "Closed"), click("Submit")]
        Credulous(llm, *(move for id in issues for move in (step("goto", None, f"{site.url}/issues/{id}"), *closing)))
        agent, session = Agent(llm, site, tmp_path), saved_session(RedmineAdmin, site, tmp_path)
        result = await agent.run("Close the issues", "/my/page", session=session, routine=routine, max_subgoals=40)
        assert site.query("select distinct status_id from issues where id in (2, 4, 6, 8)") == [(5,)]
    lines = [f"{tracker} #{id}, Status: New → Closed" for id, tracker in issues.items()]
    assert listed(agent, result) == [line for line in lines for _ in range(1 if routine else 2)]


async def test_comments_that_are_moderated_together_are_named_by_their_rows(llm, tmp_path):
    ticks = [click(f'unchecked in "Reader {number}r') for number in (12, 8)]
    Credulous(llm, [*ticks, step("select", "Select bulk action", "Approve")], click("Apply"))
    with WordPress() as site:
        agent, session = Agent(llm, site, tmp_path), saved_session(WordPressAdmin, site, tmp_path)
        result = await agent.run("Approve two", "/wp-admin/edit-comments.php?comment_status=moderated", session=session)
        assert site.query("select comment_approved from wp_comments where comment_ID in (9, 13)") == [("1",), ("1",)]
    thyme, figs, action = listed(agent, result)
    assert thyme.startswith("Comments, Reader 12 ") and "thyme?" in thyme
    assert figs.startswith("Comments, Reader 8 ") and "figs? · Growing" in figs
    assert action == "Comments, Select bulk action: Bulk actions → Approve"


async def test_the_editors_preference_is_put_down_to_the_click_that_saved_it(llm, tmp_path):
    retitle = [fill("Add title", "Growing peas"), click("Update")]
    Credulous(llm, [step("press", None, "Escape"), *retitle], retitle)
    with WordPress() as site:
        agent, session = Agent(llm, site, tmp_path), saved_session(WordPressAdmin, site, tmp_path)
        result = await agent.run("Retitle the post", "/wp-admin/post.php?post=4&action=edit", session=session)
        lines = listed(agent, result)
        assert site.query("select post_title from wp_posts where ID = 4") == [("Growing peas",)]
    assert result.writes[0]["action"] == 'press "Escape"'
    assert [line.rpartition(", ")[2] for line in lines] == ["Add title: Growing beans → Growing peas"]
