"""No write is doubled, and no two different writes are taken for one."""

import pytest
from support.credulous import (
    Credulous,
    approving,
    button,
    field,
    flagged,
    form,
    hang_up,
    in_turn,
    outcomes,
    paths,
    post,
)
from support.scripted import click, fill, option, step
from support.site import html, redirect

from webuncertainty.core.verification.findings import UNVERIFIED_CONFIDENCE


@pytest.mark.parametrize("status", [200, 500])
@pytest.mark.slow_except("fast-500")
async def test_a_model_that_never_notices_buys_once(agent, llm, site, status):
    site["/"], site["/buy"] = button("Buy", post("/buy")), lambda _: html("Hm", status)
    Credulous(llm, *[click("Buy")] * 8)
    await agent.run()
    assert paths(site) == ["/buy"]


@pytest.mark.slow
async def test_a_flagged_control_cannot_send_what_another_has_sent(agent, llm, site):
    site["/"] = button("Buy", post("/buy")) + button("Buy now", post("/buy"))
    Credulous(llm, click("Buy"), flagged(click("Buy now")))
    await agent.run()
    assert paths(site) == ["/buy"]


async def test_nor_can_it_follow_another_write(agent, llm, site):
    site["/"] = button("Buy", post("/buy")) + button("Wrap", f"{post('/wrap')}.then(() => {post('/buy')})")
    Credulous(llm, click("Buy"), click("Wrap"))
    await agent.run()
    assert paths(site) == ["/buy", "/wrap"]


@pytest.mark.slow
async def test_enter_repeats_a_click_although_the_form_has_a_nonce_of_its_own(agent, llm, site):
    site["/"] = lambda _: form(
        "Buy", "/buy", field("item") + f"<input type=hidden name=k value=a{len(site.seen):031x}>"
    )
    site["/buy"] = lambda _: redirect("/")
    Credulous(llm, [fill("Item", "book"), click("Buy")], [fill("Item", "book"), step("press", "Item", "Enter")])
    await agent.run()
    assert paths(site) == ["/buy"]


@pytest.mark.slow
async def test_a_task_that_asks_for_the_same_write_twice_is_done_and_the_dream_knows(agent, llm, site):
    site["/"], asked = button("Add", post("/add")), []
    Credulous(llm, click("Add"), option(click("Add"), repeat=True))
    result = await agent.run(on_interrupt=approving(asked))
    assert (paths(site), result.status, result.confidence) == (["/add", "/add"], "done", UNVERIFIED_CONFIDENCE)
    assert ["already been sent once" in call.user for call in llm.asked("Prediction")] == [False, True]
    assert [pending["sent_before"] for pending in asked] == [0, 1]


@pytest.mark.parametrize(
    ("name", "values"),
    [("request_id", ["REQ-1001", "REQ-1002", "REQ-1003"]), ("timestamp", ["1799000001", "1799000002", "1799000003"])],
)
@pytest.mark.slow_except("fast-request_id-values0")
async def test_requests_that_differ_in_one_value_are_each_shown_and_sent(agent, llm, site, name, values):
    site["/"], asked = button("Pay all", "; ".join(post("/pay", f"'{name}={value}'") for value in values)), []
    Credulous(llm, click("Pay all"))
    result = await agent.run(on_interrupt=approving(asked))
    assert sorted(seen.form[name] for seen in site.writes) == values
    assert sorted(request["fields"][name] for request in asked[0]["requests"]) == values
    assert sorted(request["fields"][name] for request in result.writes[0]["requests"]) == values


async def test_pieces_of_a_file_that_differ_only_in_content_are_each_sent(agent, llm, site):
    piece = "(f = new FormData(), f.append('file', new Blob([text]), 'a.txt'), f)"
    site["/"] = button("Upload", f"for (const text of ['one', 'two']) {post('/piece', piece)}")
    Credulous(llm, click("Upload"))
    await agent.run()
    assert sorted("one" in seen.body for seen in site.writes) == [False, True]


@pytest.mark.slow
async def test_what_may_be_a_retry_is_neither_sent_nor_passed_over(agent, llm, site):
    buy = post("/buy", "'ref=' + crypto.randomUUID().replace(/./, 'a')")
    site["/"] = button("Buy", f"{buy}.then(() => {buy})")
    site["/buy"] = lambda _: html("Broken", 503)
    Credulous(llm, click("Buy"))
    result = await agent.run()
    assert paths(site) == ["/buy"]
    assert sorted(each["why"] for each in result.unsent) == ["blocked", "failed"]


@pytest.mark.parametrize("control", [form("Buy", "/buy"), button("Buy", post("/buy"))], ids=["form", "fetch"])
@pytest.mark.slow
async def test_a_connection_that_closes_with_no_reply_gets_one_post(agent, llm, site, control):
    site["/"], site["/buy"] = control, in_turn(hang_up, "Thanks")
    Credulous(llm, click("Buy"))
    result = await agent.run()
    assert (paths(site), outcomes(result)) == (["/buy"], ["unknown"])
    assert result.confidence <= 0.5


@pytest.mark.slow
async def test_so_does_a_follow_up_on_the_first_requests_connection(agent, llm, site):
    site["/"], site["/buy"] = (
        button("Buy", f"{post('/check')}.then((r) => r.text()).then(() => {post('/buy')})"),
        hang_up,
    )
    Credulous(llm, click("Buy"))
    assert outcomes(await agent.run()) == ["unknown"]
    assert paths(site) == ["/check", "/buy"]
