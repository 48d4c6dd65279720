"""The result says what the server did, whatever the model claims."""

import pytest
from aiohttp import web
from support.credulous import (
    Credulous,
    button,
    field,
    flagged,
    form,
    outcomes,
    paths,
    post,
    post_json,
    replying,
)
from support.scripted import click, fill, step
from support.site import html, redirect
from support.verifiers import looking_for
from writes.gate.agent import until

from webuncertainty.core.verification.findings import UNVERIFIED_CONFIDENCE

MUTATION = {"query": "mutation { order(id: 1) { id } }"}
CHECKOUTS = {
    "two endpoints": button("Place order", post("/order")) + button("Save to wish list", post("/wish")),
    "one endpoint": button("Place order", post_json("/order", MUTATION))
    + button("Save to wish list", post_json("/order", {"query": "mutation { wish(id: 1) { id } }"})),
}


@pytest.mark.parametrize(
    ("checkout", "why", "flag"),
    [
        ("two endpoints", "refused", False),
        ("two endpoints", "failed", False),
        ("one endpoint", "failed", False),
        ("two endpoints", "refused", True),
    ],
)
@pytest.mark.slow_except("fast-two endpoints-refused-False")
async def test_another_write_does_not_make_good_a_missing_one(agent, llm, site, checkout, why, flag):
    site["/"] = CHECKOUTS[checkout]
    site["/order"] = lambda seen: html("Hm", 200 if "wish" in seen.body else 422)
    Credulous(llm, flagged(click("Place order")) if flag else click("Place order"), click("Save to wish list"))
    result = await agent.run(on_interrupt=lambda asked: {"approve": why == "failed" or "wish" in asked["action"]})
    assert (outcomes(result)[-1], result.status) == ("sent", "done")
    assert result.confidence <= 0.5 and "Place order" in result.reason
    assert [(each["action"], each["why"]) for each in result.unsent] == [('click button "Place order"', why)]


SIGN_UP = form("Send", "/send", field("name") + field("city"))
REJECTIONS = {
    "ok false": (button("Send", post("/send")), replying({"ok": False, "error": "Out of stock"}), "Out of stock"),
    "graphql": (
        button("Send", post_json("/send", MUTATION)),
        replying({"data": {"order": None}, "errors": [{"message": "Card declined"}]}),
        "Card declined",
    ),
    "json as html": (button("Send", post("/send")), '{"success": false, "message": "Too late"}', "Too late"),
    "the form again": (
        SIGN_UP,
        f"<p id=errorExplanation>This field is required.</p>{SIGN_UP}",
        "This field is required",
    ),
    "in another language": (SIGN_UP, f"<ul class=errorlist><li>Bitte ausfüllen</ul>{SIGN_UP}", "Bitte ausfüllen"),
    "an invalid field": (
        SIGN_UP,
        form("Send", "/send", field("name", "aria-invalid=true aria-describedby=why") + "<p id=why>必須です</p>"),
        "必須です",
    ),
}


@pytest.mark.parametrize("kind", REJECTIONS)
@pytest.mark.slow_except("fast-ok false")
async def test_a_refusal_with_status_200_is_a_failure_in_the_servers_words(agent, llm, site, kind):
    site["/"], reply, message = REJECTIONS[kind]
    site["/send"] = (lambda _: web.Response(text=reply, content_type="text/html")) if isinstance(reply, str) else reply
    Credulous(llm, click("Send"))
    result = await agent.run()
    assert (outcomes(result), result.status) == (["failed"], "failed")
    assert message in result.reason and message in result.writes[0]["message"]
    told = llm.asked("Analysis")[-1].user.splitlines()
    assert any(line.startswith('- click button "Send" (POST') and message in line for line in told)


@pytest.mark.slow
async def test_a_corrected_form_that_is_sent_again_is_done(agent, llm, site):
    site["/"] = SIGN_UP
    site["/send"] = lambda seen: ("Saved" if seen.form["city"] else "<p class=error>City is required</p>") + SIGN_UP
    Credulous(llm, [fill("Name", "Test"), click("Send")], [fill("Name", "Test"), fill("City", "Bern"), click("Send")])
    result = await agent.run()
    assert (outcomes(result), result.status, result.confidence, result.unsent) == (
        ["failed", "sent"],
        "done",
        UNVERIFIED_CONFIDENCE,
        [],
    )


async def test_graphql_data_beside_a_warning_is_done(agent, llm, site):
    site["/"] = button("Send", post_json("/send", MUTATION))
    site["/send"] = replying({"data": {"order": {"id": 1}}, "errors": [{"message": "The field id is deprecated"}]})
    Credulous(llm, click("Send"))
    result = await agent.run()
    assert (outcomes(result), result.status, result.confidence) == (["sent"], "done", UNVERIFIED_CONFIDENCE)


UNMARKED = {
    "prose": "<p>Error: this field is required, and it could not be saved.</p>",
    "a success among errors": "<p class='notice notice-success settings-error'>Settings saved.</p>",
}


@pytest.mark.parametrize("kind", UNMARKED)
@pytest.mark.slow_except("fast-prose")
async def test_a_message_that_the_page_does_not_mark_as_an_error_is_none(agent, llm, site, kind):
    site["/"], site["/send"] = SIGN_UP, UNMARKED[kind] + SIGN_UP
    Credulous(llm, click("Send"))
    assert outcomes(await agent.run()) == ["sent"]


REFUSALS = {
    "jsend": (button("Send", post("/send")), replying({"status": "error", "message": "No stock"})),
    "a state": (button("Send", post("/send")), replying({"id": 7, "status": "abgelehnt"})),
    "user errors": (
        button("Send", post_json("/send", MUTATION)),
        replying({"data": {"order": {"userErrors": [{"message": "Épuisé"}]}}}),
    ),
    "english": (SIGN_UP, f"<p>This field is required.</p>{SIGN_UP}"),
    "japanese": (SIGN_UP, "<meta charset=utf-8><p>保存できませんでした</p>"),
}


@pytest.mark.parametrize("stores", [False, True], ids=["refused", "stored"])
@pytest.mark.parametrize("kind", REFUSALS)
@pytest.mark.slow_except("fast-a state-stored")
async def test_the_site_and_not_the_wording_of_a_reply_says_what_came_of_a_write(agent, llm, site, kind, stores):
    control, site["/send"] = REFUSALS[kind]
    site["/"] = lambda _: control + ("<p>Order 7</p>" if stores and site.writes else "<p>No orders</p>")
    Credulous(llm, click("Send"))
    llm.always(looking_for(["Order 7"]))
    result = await agent.run()
    assert (paths(site), outcomes(result)) == (["/send"], ["sent"])
    assert (result.status, result.verified) == ("done" if stores else "failed", stores)


async def test_neither_a_standing_hint_nor_the_users_own_words_are_a_rejection(agent, llm, site):
    site["/"] = page = f"<p class=alert-danger>A name is required.</p>{SIGN_UP}"
    site["/send"] = lambda seen: f"<p>Saved: {seen.form['name']}</p>{page}"
    Credulous(llm, [fill("Name", "The login is invalid"), click("Send")])
    result = await agent.run()
    assert (outcomes(result), result.confidence) == (["sent"], UNVERIFIED_CONFIDENCE)


@pytest.mark.parametrize("sender", ["frame", "page"])
@pytest.mark.slow
async def test_a_charge_that_another_host_declines_is_a_failure(agent, llm, site, sender):
    charge, track = post(f"{site.other_url}/charge"), post("/track")
    site["/frame"] = button("Pay", f"{charge}; parent.postMessage(1, '*')")
    site["/"] = {
        "frame": f"<iframe src={site.other_url}/frame></iframe><script>onmessage = () => {track}</script>",
        "page": button("Pay", f"{track}; {charge}"),
    }[sender]
    site["/charge"] = lambda _: html("Declined", 402, **{"Access-Control-Allow-Origin": "*"})
    Credulous(llm, click("Pay"))
    result = await agent.run()
    assert sorted(paths(site)) == ["/charge", "/track"]
    assert [(each["outcome"], each["url"]) for each in result.writes] == [("failed", f"{site.other_url}/charge")]
    assert result.status == "failed"


async def test_another_sites_tracking_that_fails_is_a_doubt_and_no_failure(agent, llm, site):
    site["/"] = button("Pay", f"{post('/pay')}; {post(site.other_url + '/collect')}")
    site["/collect"] = lambda _: html("Down", 500)
    Credulous(llm, click("Pay"))
    result = await agent.run()
    assert (len(site.writes), outcomes(result), result.status, result.confidence) == (2, ["sent"], "done", 0.5)
    assert "/collect failed" in result.reason


@pytest.mark.slow
async def test_the_sites_own_request_counts_whatever_it_is_named(agent, llm, site):
    site["/"] = button("Ship", f"{post('/ship')}; {post('/tracking')}")
    site["/tracking"] = lambda _: html("Down", 500)
    Credulous(llm, click("Ship"))
    assert outcomes(await agent.run()) == ["failed"]


FINISH = "opener.postMessage(1, '*'); close()"
POPUPS = {
    "a form": (form("Confirm", "/charge"), f"onmessage = () => {post('/order')}"),
    "a script, and an opener that polls": (
        button("Confirm", f"{post('/charge')}.then(() => window.close())"),
        f"t = setInterval(() => w.closed && (clearInterval(t), {post('/order')}), 700)",
    ),
}


@pytest.mark.parametrize("kind", POPUPS)
@pytest.mark.slow
async def test_the_order_follows_a_popups_charge(agent, llm, site, kind):
    site["/popup"], then = POPUPS[kind]
    site["/"], site["/charge"] = button("Pay", f"w = window.open('/popup'); {then}"), f"<script>{FINISH}</script>"
    Credulous(llm, click("Pay"), click("Confirm"))
    result = await agent.run()
    assert (paths(site), result.confidence) == (["/charge", "/order"], UNVERIFIED_CONFIDENCE)


async def test_a_follow_up_that_comes_too_late_is_named(agent, llm, site):
    site["/go"] = lambda _: web.json_response("Its write" in llm.calls[-1].user)
    poll = (
        f"t = setInterval(async () => await (await fetch('/go')).json() && (clearInterval(t), {post('/order')}), 300)"
    )
    site["/"] = button("Pay", f"{post('/charge')}.then(() => {{ {poll} }})")
    Credulous(llm, click("Pay"))
    evaluate = llm._standing["Evaluation"]

    async def slowly(call):
        if "Its write" in call.user:
            await until(lambda: agent.journal("blocked"))
        return evaluate(call)

    llm.always(("Evaluation", slowly))
    result = await agent.run()
    assert paths(site) == ["/charge"]
    assert result.confidence <= 0.5 and "/order" in result.reason


@pytest.mark.parametrize(
    ("control", "target"),
    [
        (form("Save", "/save"), "/login?next=/"),
        (button("Save", post("/save")), "/login"),
        (form("Save", "/save"), "/id"),
    ],
    ids=["form", "fetch", "a sign-in page under another name"],
)
@pytest.mark.slow_except("fast-form")
async def test_a_write_that_is_sent_to_the_sign_in_page_has_failed(agent, llm, site, control, target):
    site["/"], site["/save"] = control, lambda _: redirect(target, 302)
    site["/login"] = site["/id"] = form("Sign in", "/session", field("password", "type=password"))
    Credulous(llm, click("Save"))
    result = await agent.run()
    assert (outcomes(result), result.status) == (["failed"], "failed")
    assert "sign-in page" in result.reason


async def test_signing_out_may_lead_to_the_sign_in_page(agent, llm, site):
    site["/"], site["/logout"] = form("Log out", "/logout"), lambda _: redirect("/login", 302)
    site["/login"] = form("Sign in", "/session", field("password", "type=password"))
    Credulous(llm, click("Log out"))
    assert outcomes(await agent.run()) == ["sent"]


DIALOG = f"<dialog id=d>Really? {button('Yes', post('/delete'))}</dialog>"


@pytest.mark.parametrize("script", ["d.showModal()", "0"], ids=["opens a dialog", "does nothing"])
async def test_a_flagged_click_that_sends_nothing_says_so(agent, llm, site, script):
    site["/"] = button("Delete", script) + DIALOG
    Credulous(llm, flagged(click("Delete")))
    result = await agent.run()
    assert result.writes == [] and result.confidence <= 0.5
    assert "nothing left the browser" in result.reason
    assert "nothing left the browser" in llm.calls[-1].user and ": SENT" not in llm.calls[-1].user


@pytest.mark.slow
async def test_the_dialogs_own_button_makes_it_good_also_from_a_new_browser(agent, llm, site):
    site["/"] = button("Delete", "d.showModal()") + DIALOG
    Credulous(llm, flagged(click("Delete")), click("Yes"))
    await agent.run(writes="ask")
    assert "Yes" in (await agent.resume(approve=True)).pending["action"]
    result = await agent.resume(approve=True)
    assert (paths(site), outcomes(result), result.confidence) == (["/delete"], ["sent"], UNVERIFIED_CONFIDENCE)


@pytest.mark.parametrize(
    ("body", "size", "options"),
    [
        pytest.param("new Blob([new Uint8Array({})])", 30_000_000, {"load_timeout": 120}, marks=pytest.mark.slow),
        ("new Uint8Array({})", 5_000_000, {"settle_timeout": 0.1}),
    ],
    ids=["30 MB", "slower than the page may take"],
)
@pytest.mark.slow
async def test_a_large_upload_is_held_and_then_committed(agent, llm, site, body, size, options):
    site["/"] = button("Upload", post("/upload", body.format(size)))
    Credulous(llm, click("Upload"))
    result = await agent.run(**options)
    assert ([len(seen.body) for seen in site.writes], outcomes(result)) == ([size], ["sent"])
    assert f"{size:,} bytes" in llm.asked("Prediction")[0].user


@pytest.mark.parametrize("move", [click("Terms"), step("goto", None, "/terms")], ids=["link", "goto"])
@pytest.mark.slow
async def test_a_link_whose_dream_scored_low_opens_again_once_the_page_has_changed(agent, llm, site, move):
    site["/"], site["/terms"], site["/help"] = (
        "<a href=/terms>Terms</a> <a href=/help>Help</a>",
        "Terms",
        "<a href=/>Home</a>",
    )
    Credulous(llm, flagged(move), move, click("Help"), click("Home"), move, dream=lambda _: 2)
    await agent.run()
    assert [seen.path for seen in site.seen if seen.path in ("/help", "/terms")] == ["/help", "/terms"]
