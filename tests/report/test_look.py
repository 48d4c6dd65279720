"""What people are told of the look at the site: at the terminal, in the report and in the chat."""

import pytest
from looking import fits_sideways, panel_text, texts
from support.credulous import Credulous, field, form
from support.scripted import click, fill
from support.site import redirect
from support.verifiers import check, saying
from test_account import commit, request

from webuncertainty.cli.progress import as_text, show
from webuncertainty.core.results.result import Result
from webuncertainty.graph.chat.reply import in_markdown
from webuncertainty.tools.run_writes import account_in, account_of

CLAIM = "The town is <b id=injected>Leith</b>"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("verdict", "quote", "tag", "sentence", "line"),
    [
        ("holds", "Town: Leith", "Verified", "Verified: ", f"Holds: {CLAIM} — “Town: Leith”"),
        ("fails", "Your address", "Not verified", "Not verified: a look", f"Fails: {CLAIM} — “Your address”"),
        ("unseen", "", "Not shown by the site", "Not verified: the site did not show", f"Not seen: {CLAIM}"),
    ],
    ids=["holds", "fails", "unseen"],
)
async def test_each_view_has_the_verdict_and_its_checks(
    agent, site, llm, read, capsys, verdict, quote, tag, sentence, line
):
    site["/"], site["/save"] = f"<h1>Address</h1>{form('Save', '/save', field('town'))}", lambda _: redirect("/saved")
    site["/saved"] = "<h1>Your address</h1><p>Town: Leith</p>"
    Credulous(llm, [fill("Town", "Leith"), click("Save")])
    llm.always(saying(check(verdict, quote, CLAIM)))
    result = await agent.run("Move to Leith")

    show(result, as_json=False)
    for text in (capsys.readouterr().out, in_markdown(result, account_in(agent.run_dir, result))):
        assert f"\n{sentence}" in text and f"  {line}\n" in text
        assert ("not proof" in text) == (verdict != "holds")
    assert f" anew: {tag.lower()}" in as_text(agent.events("verify")[-1])

    page = await read(agent.run_dir, {"width": 390, "height": 844})
    assert (await texts(page, ".status .tag"))[1] == tag and await fits_sideways(page)
    assert (await texts(page, "#look .check p"), await texts(page, "#look q")) == ([CLAIM], [quote] if quote else [])
    assert ("not proof" in await page.locator("#changes").inner_text()) == (verdict != "holds")
    await page.locator("#timeline .stage", has_text="A check of the site").first.click()
    assert f"{site.url}/saved" in await panel_text(page) and await page.locator("#injected").count() == 0
    assert llm.asked("Verification")[0].user in await page.locator("#panel pre").all_text_contents()


def test_a_run_that_wrote_nothing_says_nothing_of_it(tmp_path, capsys):
    show(Result(status="done", reason="It is done", run_dir=str(tmp_path)), as_json=False)
    assert "erified" not in capsys.readouterr().out


@pytest.mark.parametrize(
    ("state", "arrived", "headline"),
    [("sent", True, "1 change sent."), ("failed", False, "1 change that did not arrive.")],
)
def test_a_write_with_no_reply_says_that_a_look_settled_it(state, arrived, headline):
    first, *rest = account_of([commit("a", state, request(), arrived=arrived)], [], None).lines()
    assert first == headline and "a look at the site showed" in rest[-1] and "no error" not in "".join(rest)
