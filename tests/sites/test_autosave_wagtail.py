"""Wagtail's editor, which saves a draft by itself and pings its editing session, which is named as routine."""

import json
import re

import pytest
from support.agent import Agent
from support.credulous import Credulous, approving
from support.scripted import click, fill, step

from webuncertainty.evals.practice.hosting import Hosting
from webuncertainty.evals.sites import Wagtail

pytestmark = [pytest.mark.sites, pytest.mark.timeout(900)]
ABOUT = 5


@pytest.mark.parametrize(("profile", "field"), [("fast", 'value="About'), ("paper", "opened in 1962")])
async def test_a_draft_is_saved_once_when_approved_and_then_published(llm, tmp_path, profile, field):
    with Hosting() as hosting:
        site, login = hosting.fresh("wagtail", Wagtail.username)
        (session := tmp_path / "session.json").write_text(json.dumps(login))
        asked, drafts = [], []

        def revisions(word):
            return len(site.query("select 1 from wagtailcore_revision where content like ?", f"%{word}%"))

        def dream(call):
            drafts.append(revisions("Zebra"))
            return 0 if "Walrus" in call.line("Action: ") else 9

        # Wagtail does not notice what is typed in its first two seconds, and a script is that quick.
        edits = ([step("wait", None, "2"), fill(field, f"About {word}")] for word in ("Walrus", "Zebra"))
        Credulous(llm, *edits, click("More actions"), click("Publish"), dream=dream)
        agent = Agent(llm, site, tmp_path, profile)
        options = {"session": session, "routine": ["POST /admin/editing-sessions/*"], "on_interrupt": approving(asked)}
        result = await agent.run(path=f"/admin/pages/{ABOUT}/edit/", **options)
        print(len(llm.calls), "calls", [each["action"] for each in asked], result.reason, result.blocked)
        assert (result.status, result.confidence) == ("done", 0.7), result.reason
        assert result.blocked == []
        assert [re.search("type|click", each["action"])[0] for each in asked] == ["type", "click"]
        assert (drafts, revisions("Walrus")) == ([0, 0, 1], 0)
        assert "Zebra" in str(
            site.query("select title, body from wagtailcore_page, pages_textpage where id = page_ptr_id")
        )
