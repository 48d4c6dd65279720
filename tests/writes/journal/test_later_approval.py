"""An approval that is given after the browser has gone is sent once, and covers only what was shown."""

import secrets
from itertools import count, cycle

import pytest
from support.credulous import Credulous, approving, button, field, flagged, form, in_turn, outcomes, paths, post
from support.scripted import click, fill, option, step
from support.site import html

from webuncertainty.core.verification.findings import UNVERIFIED_CONFIDENCE
from webuncertainty.core.writes.approval_text import in_words

BUY = [fill("Item", "kettle"), click("Buy")]
SHOP = form("Buy", "/buy", field("item"))


def hidden(name, value):
    return form("Buy", "/buy", field("item") + f"<input type=hidden name={name} value={value}>")


async def approved_later(agent, **options):
    waiting = await agent.run(writes="ask", settle_timeout=1, **options)
    assert waiting.status == "interrupted" and not agent.site.requests("/buy")
    return await agent.resume(approve=True)


@pytest.mark.parametrize("nonce", [False, True], ids=["plain", "with a nonce of its own"])
@pytest.mark.slow
async def test_a_form_on_a_searchs_result_page_is_sent(agent, llm, site, nonce):
    extra = (lambda: f"<input type=hidden name=k value=a{secrets.token_hex(16)}>") if nonce else str
    site["/"] = lambda _: form("Find", "/find", field("query") + extra(), "role=search")
    site["/find"] = lambda seen: SHOP if seen.method == "POST" else html("POST only", 405)
    Credulous(llm, [fill("Query", "kettle"), click("Find")], BUY)
    result = await approved_later(agent)
    assert (len(site.requests("/buy")), result.status, result.confidence) == (1, "done", UNVERIFIED_CONFIDENCE)


@pytest.mark.slow
async def test_so_is_a_second_write_on_that_page(agent, llm, site):
    site["/"], results = form("Find", "/find", field("query"), "role=search"), button("Star", post("/star")) + SHOP
    site["/find"] = lambda seen: results if seen.method == "POST" else html("POST only", 405)
    Credulous(llm, [fill("Query", "kettle"), click("Find")], click("Star"), BUY)
    await approved_later(agent)
    assert outcomes(await agent.resume(approve=True)) == ["sent", "sent"]
    assert (len(site.requests("/star")), len(site.requests("/buy"))) == (1, 1)


@pytest.mark.slow
async def test_the_models_verdicts_on_reads_outlive_a_wait(agent, llm, site):
    site["/"] = f"<div id=o></div><script>{post('/list')}.then((r) => r.text()).then((t) => o.innerHTML = t)</script>"
    site["/list"] = SHOP
    Credulous(llm, BUY, reads=lambda call: "/list" in call.line("Request, held"))
    standing = llm._standing["Analysis"]
    llm.always(
        ("Analysis", lambda call: standing(call) | {"question": ("Which?" if "was asked" not in call.user else "")})
    )
    assert (await agent.run()).pending["question"] == "Which?"
    await agent.resume(answer="The kettle")
    assert paths(site) == ["/list", "/list", "/buy", "/list"]  # The last is for the look at the site.
    assert sum("/list" in call.line("Request, held") for call in llm.calls) == 1


@pytest.mark.parametrize("flag", [False, True])
@pytest.mark.slow_except("fast-False")
async def test_the_rest_of_the_page_may_differ(agent, llm, site, flag):
    lines = cycle(["<p>Saving…</p>", "<p>Autosave is paused</p><a href=/help>Help</a>", "<h1>Loading...</h1>"])
    site["/"] = lambda _: next(lines) + SHOP
    Credulous(llm, BUY[0], option(BUY[1], irreversible=flag))
    result = await approved_later(agent)
    assert ([seen.form for seen in site.writes], result.confidence) == ([{"item": "kettle"}], UNVERIFIED_CONFIDENCE)


@pytest.mark.slow
async def test_a_corrected_form_is_filled_in_again(agent, llm, site):
    site["/"] = page = form("Buy", "/buy", field("item") + field("city"))
    again = "<p class=error>A city is required</p>" + page.replace("id=item", "id=item value=kettle")
    site["/buy"] = lambda seen: ("Thanks" if seen.form["city"] else again) if seen.body else html("POST only", 405)
    Credulous(llm, BUY, [fill("City", "Bern"), click("Buy")])
    await approved_later(agent)
    result = await agent.resume(approve=True)
    assert [seen.form for seen in site.writes] == [{"item": "kettle", "city": city} for city in ("", "Bern")]
    assert (outcomes(result), result.confidence) == (["failed", "sent"], UNVERIFIED_CONFIDENCE)


@pytest.mark.slow
async def test_a_control_that_comes_late_is_waited_for(agent, llm, site):
    late = f'<p id=o>Loading</p><script>setTimeout(() => o.outerHTML = "{SHOP}", 2000)</script>'
    site["/"] = in_turn(SHOP, late)
    Credulous(llm, BUY)
    await agent.run(writes="ask")
    assert outcomes(await agent.resume(approve=True)) == ["sent"]
    assert len(site.writes) == 1


@pytest.mark.slow
async def test_an_approval_stands_if_its_page_cannot_be_restored_and_the_model_is_told(agent, llm, site):
    site["/"], site["/shop"] = in_turn(SHOP, "Moved to <a href=/shop>Shop</a>"), SHOP
    Credulous(llm, BUY, click("Shop"), BUY)
    result = await approved_later(agent)
    assert any("approved and have NOT been sent" in call.user for call in llm.asked("Analysis"))
    assert (paths(site), result.status, result.confidence) == (["/buy"], "done", UNVERIFIED_CONFIDENCE)


@pytest.mark.slow
async def test_an_approved_write_that_is_never_sent_is_named(agent, llm, site):
    site["/"] = in_turn(SHOP, "Closed")
    Credulous(llm, BUY)
    result = await approved_later(agent)
    assert not site.writes and result.confidence <= 0.5
    assert [each["why"] for each in result.unsent] == ["approved"] and "Buy" in result.reason


@pytest.mark.parametrize("name", ["form_build_id", "xq"])
@pytest.mark.slow
async def test_a_field_that_is_new_at_each_load_takes_one_approval(agent, llm, site, name):
    site["/"] = lambda _: hidden(name, f"form-{secrets.token_urlsafe(9)}")
    Credulous(llm, BUY)
    result = await approved_later(agent)
    assert (paths(site), result.status) == (["/buy"], "done")


@pytest.mark.parametrize(
    ("page", "difference"),
    [
        (lambda n: hidden("account", min(n, 1)), 'account was "0", and is now "1"'),
        (lambda n: hidden("price", 10 + n), 'price was "10", and is now "1'),
        (lambda n: f"<p>Ticket {n}</p>" + hidden("ticket", f"t{n}"), 'ticket was "t0"'),
        (lambda n: f"<p>Total: ${12 + min(n, 1)}.00</p>{SHOP}", "The page showed $12.00, and now shows $13.00"),
    ],
    ids=["changed once", "an amount at each load", "another record at each load", "an amount that is only shown"],
)
@pytest.mark.slow
async def test_any_other_difference_is_asked_about_by_name(agent, llm, site, page, difference):
    loads = count()
    site["/"] = lambda _: page(next(loads))
    Credulous(llm, BUY)
    result = await approved_later(agent)
    assert result.status == "interrupted" and not site.writes
    assert difference in "\n".join(in_words(result.pending))


@pytest.mark.slow
async def test_a_flagged_action_whose_values_have_changed_is_asked_about_again(agent, llm, site):
    accounts = iter(["Savings", "Checking", "Checking"])
    site["/"] = lambda _: form("Buy", "/buy", field("item") + field("account", f"value={next(accounts, 'Checking')}"))
    Credulous(llm, flagged(*BUY))
    result = await approved_later(agent)
    assert not site.writes and 'was "Savings", and is now "Checking"' in result.pending["differences"][0]
    await agent.resume(approve=True)
    assert [seen.form["account"] for seen in site.writes] == ["Checking"]


@pytest.mark.slow
async def test_the_values_of_another_form_may_differ(agent, llm, site):
    site["/"] = lambda _: form("Post", "/note", field("note", f"value=n{len(site.seen)}")) + SHOP
    Credulous(llm, flagged(*BUY))
    assert outcomes(await approved_later(agent)) == ["sent"]


@pytest.mark.parametrize("flag", [False, True])
@pytest.mark.slow
async def test_a_confirmation_takes_one_approval(agent, llm, site, flag):
    site["/"] = button("Buy", f"confirm('Sure?') && {post('/buy')}")
    Credulous(llm, option(click("Buy"), irreversible=flag))
    assert outcomes(await approved_later(agent)) == ["sent"]
    assert paths(site) == ["/buy"]


@pytest.mark.parametrize("browser", ["new", "the same"])
@pytest.mark.slow
async def test_a_file_whose_content_has_changed_is_asked_about_again(agent, llm, site, tmp_path, browser):
    site["/"] = form("Buy", "/buy", field("file", "type=file"), "enctype=multipart/form-data")
    (file := tmp_path / "order.txt").write_text("one kettle")
    Credulous(
        llm,
        flagged(step("upload", "File", "order.txt"), click("Buy"))
        if browser == "new"
        else [step("upload", "File", "order.txt"), click("Buy")],
    )

    def change_it(pending):
        if file.read_text() == "one kettle":
            file.write_text("ten kettles")
            return {"approve": True} if browser == "the same" else None

    result = await agent.run(upload=[file], on_interrupt=change_it)
    result = await agent.resume(approve=True) if browser == "new" else result
    assert not site.writes and "The content of order.txt has changed" in result.pending["differences"]
    await agent.resume(approve=True)
    assert ["ten kettles" in seen.body for seen in site.writes] == [True]


GARBLING = {
    "a form": form("Buy", "/buy", field("item"), "onsubmit=\"item.value = 'toaster'\""),
    "a script": field("item").replace("name=item", "")
    + button("Buy", post("/buy", "JSON.stringify({sku: 'toaster'})")),
}


@pytest.mark.parametrize("kind", GARBLING)
@pytest.mark.slow_except("fast-a form")
async def test_a_flagged_clicks_request_is_checked_against_the_approved_values(agent, llm, site, kind):
    site["/"], asked = GARBLING[kind], []
    Credulous(llm, flagged(*BUY))
    result = await agent.run(on_interrupt=lambda pending: asked.append(pending) or {"approve": len(asked) == 1})
    assert not site.writes and result.status == "failed"
    assert "toaster" in asked[1]["request"]["fields"].values()
    assert '"kettle" was typed' in asked[1]["warnings"][0] and '"kettle" was typed' in llm.asked("Prediction")[1].user


async def test_a_garbled_value_that_is_sent_all_the_same_caps_the_confidence(agent, llm, site):
    site["/"] = GARBLING["a form"]
    Credulous(llm, *BUY)
    result = await agent.run()
    assert result.confidence <= 0.5 and 'the request has "toaster"' in result.reason


@pytest.mark.slow
async def test_what_was_typed_into_another_form_is_not_missed(agent, llm, site):
    site["/"] = form("Post", "/note", field("note").replace("name=note", "name=item")) + SHOP
    Credulous(llm, [fill("Note", "draft"), *BUY])
    assert (await agent.run()).confidence == UNVERIFIED_CONFIDENCE


@pytest.mark.slow
async def test_nor_is_text_that_a_later_write_carries(agent, llm, site):
    site["/"] = form("Buy", "/buy", field("item") + button("Gift wrap", post("/wrap", "'wrap=1'")))
    Credulous(llm, [BUY[0], click("Gift wrap")], BUY[1])
    assert ((await agent.run()).confidence, paths(site)) == (UNVERIFIED_CONFIDENCE, ["/wrap", "/buy"])


@pytest.mark.parametrize("flag", [False, True])
@pytest.mark.slow
async def test_a_bulk_action_leads_with_what_the_run_changed(agent, llm, site, flag):
    rows = "".join(f"<label><input type=checkbox name=row{n} value={n} checked>Row {n}</label>" for n in range(100))
    site["/"], asked = (
        form("Go", "/bulk", f"{rows}<label>Action <select name=act><option>-<option>Archive</select></label>"),
        [],
    )
    Credulous(llm, option(step("select", "Action", "Archive"), click("Go"), irreversible=flag))
    await agent.run(on_interrupt=approving(asked))
    lines = in_words(asked[0])
    assert "Archive" in lines[1] and len("\n".join(lines)) < 1000
    assert any(line.startswith("    and 9") for line in lines) and len(in_words(asked[0], in_full=True)) > 60
