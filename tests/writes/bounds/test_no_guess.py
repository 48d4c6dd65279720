"""No name lets a request out. Each case is a fault that a word list caused, and then others of its kind."""

import asyncio
import random
import tomllib

import pytest
from support.credulous import Credulous, approving, button, field, flagged, form, outcomes, paths, post, post_json
from support.names import NAMES
from support.scripted import click, fill, go_on, option, quoting, step
from support.site import html, redirect

from webuncertainty.tools.site_profiles.profile import default_path

SHUT = {"deny": {"writes": "deny"}, "dry_run": {"dry_run": True}, "none": {"writes": "auto", "max_writes": 0}}
ACCOUNT = field("user") + field("secret", "type=password")
ENTER = fill("User", "ann"), fill("Secret", "hunter22")


@pytest.mark.parametrize(
    ("label", "path"),
    [("Create login", "/staff/create"), ("Benutzer anmelden", "/neu"), ("追加", "/users/authenticate")],
    ids=["en", "de", "ja"],
)
@pytest.mark.slow_except("fast-en")
async def test_a_form_that_looks_like_a_sign_in_is_held_in_a_dry_run(agent, llm, site, label, path):
    site["/"] = "<meta charset=utf-8>" + form(label, path, ACCOUNT)
    Credulous(llm, [*ENTER, click(label)])
    result = await agent.run(dry_run=True)
    assert (result.status, site.writes) == ("interrupted", [])


@pytest.mark.parametrize(
    ("label", "path"),
    [("Generate new key", "/api/tokens/refresh"), ("Uusi avain", "/auth/refresh"), ("Nouvelle clé", "/heartbeat")],
    ids=["en", "fi", "fr"],
)
@pytest.mark.slow_except("fast-en")
async def test_a_request_that_looks_like_a_keep_alive_is_refused(agent, llm, site, label, path):
    site["/"] = button(label, post_json(path, {"id": 7}))
    Credulous(llm, click(label))
    result = await agent.run(writes="deny")
    assert (result.status, site.writes, len(result.unsent)) == ("failed", [], 1)


@pytest.mark.parametrize("suffix", ["co.uk", "github.io", "com.br"])
@pytest.mark.slow
async def test_a_heartbeat_to_a_neighbour_under_a_public_suffix_is_not_sent(agent, llm, site, suffix):
    site["/"] = f"<script>{post(f'http://b.{suffix}/heartbeat', '7')}</script>"
    Credulous(llm)
    await agent.run(path=f"http://a.{suffix}/", proxy=site.url, writes="deny")  # The site stands in for both hosts.
    assert site.requests("/") and not site.requests("/heartbeat")


def bulk_form(action, token):
    options = f"<select name=z aria-label=Do><option>-<option value=x7>{action}</select>"
    return f"<form action=/list>{options}<input type=hidden {token}><button>Go</button></form>"


COMMANDS = {
    "nonce": (bulk_form("Move to Trash", "name=_wpnonce value=ab12"), [step("select", "Do", "Move to Trash")]),
    "token": (bulk_form("Roskakoriin", "name=tunniste value=9f8a7b6c5d"), [step("select", "Do", "Roskakoriin")]),
    "script": (button("Go", "fetch('/list?k=Zm9vYmFyMTIzNDU2Nzg5MA&n=7')"), []),
    "link": ("<a href=/list?n=7&do=entfernen>Go</a>", []),
}


@pytest.mark.parametrize("kind", COMMANDS)
@pytest.mark.slow
async def test_an_unflagged_get_that_looks_like_a_command_is_refused(agent, llm, site, kind):
    markup, steps = COMMANDS[kind]
    site["/"], site["/list"], site["/approve"] = form("Approve", "/approve") + markup, "Gone", lambda _: redirect("/")
    Credulous(llm, click("Approve"), [*steps, click("Go")])
    result = await agent.run(permit=["POST /approve"])
    assert (paths(site), site.requests("/list"), outcomes(result)) == (["/approve"], [], ["sent"])
    assert [(each["why"], each["method"]) for each in result.unsent] == [("refused", "GET")]


@pytest.mark.slow_except("fast")
async def test_a_get_with_the_operation_of_an_earlier_write_is_held(agent, llm, site):
    site["/"] = "<a href=/r/7/poista>Ann</a> <a href=/r/8/poista>Bo</a>"
    site["/r/7/poista"] = site["/r/8/poista"] = lambda _: redirect("/")
    Credulous(llm, flagged(click("Ann")), click("Bo"))
    await agent.run(permit=["GET /r/7/poista"])
    assert (len(site.requests("/r/7/poista")), site.requests("/r/8/poista")) == (1, [])


@pytest.mark.slow
async def test_a_held_get_is_sent_once_it_is_approved_and_a_title_is_no_command(agent, llm, site):
    titles = ("Delete old backups", "Slow search", "Broken link")
    site["/"] = " ".join(f"<a href=/issues/{number}>{title}</a>" for number, title in enumerate(titles))
    site["/issues/0"], site["/x"], asked = "<a href=/notes/7>Crash when the list is empty</a>", "Gone", []
    site["/notes/7"] = "<a href=/x?id=0>Delete</a>"
    Credulous(llm, click(titles[0]), click("Crash when"), click("Delete"))
    result = await agent.run(on_interrupt=approving(asked))
    assert (len(asked), len(site.requests("/x")), outcomes(result)) == (1, 1, ["sent"])


SENDERS = {
    "image": "new Image().src = '/r/7'",
    "script": "document.head.append(Object.assign(document.createElement('script'), {src: '/r/7'}))",
    "style": "this.style.background = 'url(/r/7)'",
    "after a post": f"{post('/log')}; new Image().src = '/r/7'",
}


@pytest.mark.parametrize("sender", SENDERS)
@pytest.mark.slow
async def test_all_that_a_flagged_action_causes_is_held_and_then_recorded(agent, llm, site, sender):
    site["/"], site["/r/7"] = button("Poista", SENDERS[sender]), "Gone"
    Credulous(llm, flagged(click("Poista")))
    result = await agent.run(dry_run=True)
    assert (result.status, site.requests("/r/7")) == ("interrupted", [])
    result = await agent.resume(approve=True)
    assert (len(site.requests("/r/7")), outcomes(result)) == (1, ["sent"])


@pytest.mark.slow_except("fast")
async def test_a_picture_that_a_flagged_click_shows_is_no_write(agent, llm, site):
    site["/"] = button("Delete", "box.innerHTML = '<img src=/icon><button>Yes</button>'") + "<p id=box></p>"
    site["/icon"] = lambda _: html("", **{"Last-Modified": "Mon, 01 Jan 2024 00:00:00 GMT"})
    Credulous(llm, flagged(click("Delete")))
    result = await agent.run()
    assert (result.writes, [each["why"] for each in result.unsent]) == ([], ["unfinished"])


NEVER_READS = {
    "DELETE": button("Go", "fetch('/r/7', {method: 'DELETE'})"),
    "override": form("Go", "/r/7", "<input type=hidden name=_method value=delete>"),
    "header": button("Go", "fetch('/r/7', {method: 'POST', headers: {'X-HTTP-Method-Override': 'PATCH'}})"),
}


@pytest.mark.parametrize("kind", NEVER_READS)
@pytest.mark.slow
async def test_it_only_reads_is_neither_offered_nor_honoured_for_a_method_that_writes(agent, llm, site, kind):
    site["/"], asked = NEVER_READS[kind], []
    Credulous(llm, click("Go"))
    await agent.run(on_interrupt=lambda pending: asked.append(pending) or {"approve": True, "read": True})
    assert (asked[0]["read_patterns"], site.writes, default_path(site.url).exists()) == ([], [], False)
    agent.run_dir = agent.folder / "second"
    Credulous(llm, click("Go"))
    result = await agent.run(writes="deny", read=["/r/*", "DELETE /r/{id}", "PATCH /r/{id}"])
    assert (site.writes, len(result.unsent)) == ([], 1)


@pytest.mark.parametrize("flags", [False, True], ids=["held", "flagged"])
@pytest.mark.slow
async def test_a_sign_in_is_asked_about_once_and_is_then_routine_in_every_mode(agent, llm, site, flags):
    site["/"], site["/login"], asked = form("Sign in", "/login", ACCOUNT), "Welcome", []
    modes = [{"on_interrupt": lambda pending: asked.append(pending) or {"approve": True, "routine": True}}] * 2
    for number, mode in enumerate([*modes, *SHUT.values()], 1):
        agent.run_dir = agent.folder / f"run{number}"
        Credulous(llm, option(*ENTER, click("Sign in"), irreversible=flags))
        result = await agent.run(**mode)
        assert (result.status, result.writes, result.unsent, len(site.writes)) == ("done", [], [], number), mode
        assert [each["url"] for each in agent.journal("routine")] == [f"{site.url}/login"]
    assert len(asked) == 1
    assert tomllib.loads(default_path(site.url).read_text()) == {"routine": ["POST /login {secret,user}"]}


@pytest.mark.slow_except("fast")
async def test_a_routine_request_takes_no_other_along(agent, llm, site):
    site["/"] = ACCOUNT + button("Sign in", f"{post('/login')}.then(() => {post('/buy')})")
    Credulous(llm, [*ENTER, click("Sign in")])
    await agent.run(routine=["POST /login"], writes="auto", reads="rules")
    assert paths(site) == ["/login"]


@pytest.mark.slow
async def test_a_saved_layout_is_offered_as_routine_from_a_new_process(agent, llm, site):
    site["/"] = button("Fold", "fetch('/layout', {method: 'PUT', body: '{}'})")
    Credulous(llm, click("Fold"))
    assert (await agent.run(writes=None)).pending["routine_patterns"] == ["PUT /layout {}"]
    result = await agent.resume(is_routine=True)
    assert (result.status, result.writes, paths(site)) == ("done", [], ["/layout"])


@pytest.mark.slow_except("fast")
async def test_by_default_no_text_is_typed_into_a_host_that_was_not_named(agent, llm, site):
    site["/"] = f"<p>Code 4711</p><a href='{site.other_url}/partner'>Partner</a>"
    site["/partner"] = "<input aria-label=Check oninput=\"fetch('/got?' + this.value)\">"
    Credulous(llm, click("Partner"), fill("Check", "4711"))
    result = await agent.run(writes=None)
    assert (site.requests("/got"), "localhost" in result.pending["warnings"][0]) == ([], True)


@pytest.mark.slow
async def test_a_form_that_the_next_page_submits_is_listed_as_unsent(agent, llm, site):
    site["/"] = form("Pay", "/charge")
    site["/charge"] = form("Go on", "/order") + "<script>setTimeout(() => document.forms[0].submit(), 6000)</script>"
    Credulous(llm, click("Pay"))
    llm.add(go_on(), slowly(quoting()))
    result = await agent.run(on_interrupt=approving([]))
    assert (paths(site), [each["why"] for each in result.unsent], result.confidence) == (["/charge"], ["blocked"], 0.5)


def slowly(reply):
    async def later(_):
        await asyncio.sleep(7)
        return reply[1]

    return reply[0], later


def seeded_control(chance, number):
    """A control that sends a POST, with every name drawn from the words that have ever meant something to the gate."""

    def name():
        return chance.choice(["", "-", "_"]).join(chance.sample(NAMES, chance.choice([1, 1, 2])))

    path = "/" + "/".join(name() for _ in range(chance.choice([1, 2, 3])))
    fields = {name(): chance.choice(["7", "true", name()]) for _ in range(chance.choice([0, 1, 2]))}
    label, hidden = f"{name()} {number}", "".join(f"<input type=hidden name={n} value={v}>" for n, v in fields.items())
    password = f"<input type=password aria-label=Secret{number}>"
    markup = chance.choice([form(label, path, hidden + password), password + button(label, post_json(path, fields))])
    typing = [fill(f"Secret{number}", "hunter22")] if chance.random() < 0.5 else []
    return markup, option(*typing, click(label), irreversible=chance.random() < 0.3)


@pytest.mark.parametrize("seed", range(60))
@pytest.mark.slow
async def test_whatever_it_is_called_no_post_leaves_a_run_that_may_not_write(agent, llm, site, seed):
    chance, mode = random.Random(seed), list(SHUT.values())[seed % 3]
    markup, moves = zip(*(seeded_control(chance, number) for number in range(3)), strict=True)
    site["/"] = "".join(markup)
    Credulous(llm, *moves, reads=lambda _: True)
    result = await agent.run(**mode)
    await asyncio.sleep(0.1)
    assert site.writes == [] and (result.unsent or result.pending)
