"""Dialogs are gate."""

from writes.gate.agent import paths, stragglers
from writes.gate.channels import button, post

from webuncertainty.core.writes.hold import Hold

DRAFT = """<input aria-label=Draft oninput="onbeforeunload = (e) => e.preventDefault()"><a href=/next>Next</a>"""


async def test_confirm_waits_for_a_commit(agent, site):
    start = await agent.visit(button("Delete", f"confirm('Delete it?') ? {post('/delete')} : {post('/keep')}"))
    assert await agent.click("Delete") == Hold(dialog="Delete it?")
    assert await agent.go_to(start)
    await stragglers()
    assert not site.writes
    await agent.hold("Delete")
    await agent.commit()
    assert paths(site) == ["/delete"]


async def test_each_confirm_is_its_own_decision_also_for_a_flagged_action(agent, site):
    await agent.visit(button("Delete", f"confirm('Delete it?') && confirm('And its backups?') && {post('/delete')}"))
    assert (await agent.commit_flagged("Delete")).dialog == "Delete it?"
    assert (await agent.commit()).dialog == "And its backups?"
    assert not site.writes
    await agent.commit()
    assert paths(site) == ["/delete"]


async def test_a_confirm_in_front_of_a_link_makes_its_load_the_write(agent, site):
    site["/delete"] = "Deleted"
    await agent.visit("<a href=/delete onclick=\"return confirm('Sure?')\">Delete</a>")
    await agent.hold("Delete")
    assert not site.requests("/delete")
    effect = await agent.commit()
    assert [(each.url, each.status) for each in effect.sent] == [(f"{site.url}/delete", 200)]
    assert f"{site.url}/delete" in agent.gate.spent_urls


async def test_a_confirm_that_no_action_caused_is_dismissed(agent, site):
    await agent.visit("<body><script>document.body.append(confirm('Subscribe?') ? 'Subscribed' : 'Declined')</script>")
    assert "Declined" in agent.text
    assert "Subscribe?" in "".join(agent.browser.driver.take_notices())


async def test_a_prompt_is_cancelled_unless_answered_and_its_write_is_held(agent, site):
    rename = (
        "const name = prompt('New name?', 'default'); name && fetch('/rename', {method: 'POST', body: `name=${name}`})"
    )
    await agent.visit(button("Rename", rename))
    await agent.click("Rename")
    assert "New name?" in agent.said
    assert (await agent.click("Rename", "Lantern")).requests[0].fields == {"name": "Lantern"}
    assert not site.writes


async def test_an_alert_is_read_out_and_opens_nothing(agent, site):
    await agent.visit(button("Buy", f"alert('Last one!'); {post('/buy')}"))
    assert not (await agent.hold("Buy")).dialog
    assert not site.writes
    await agent.commit()
    assert "Last one!" in agent.said


async def test_leaving_a_draft_is_a_decision_and_no_write(agent, site):
    site["/next"] = "Next page"
    await agent.visit(DRAFT)
    drafted = (await agent.attempt(agent.step("type", "Draft", "Dear Ann"))).place
    assert "Leave this page?" in (await agent.hold("Next")).dialog
    assert await agent.go_to(drafted) == "unchanged"
    assert "Dear Ann" in agent.text and not site.requests("/next")
    await agent.hold("Next")
    assert (await agent.commit()).sent == []
    assert "Next page" in agent.text
    assert f"{site.url}/next" not in agent.gate.spent_urls
