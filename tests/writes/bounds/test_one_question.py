"""One question for an application's reads: families, their sorting, later answers, and answers that lack data."""

import tomllib

import pytest
from aiohttp import web
from support.credulous import Credulous, button, paths, post, post_json
from support.scripted import click, foresee, go_on, impossible, last_turn, move, moving, quoting

from webuncertainty import UsageError
from webuncertainty.core.writes.families import families
from webuncertainty.core.writes.offers import exact_offer, in_families
from webuncertainty.core.writes.redacted import RedactedRequest
from webuncertainty.tools import terminal
from webuncertainty.tools.site_profiles.profile import default_path

SCRIPT = """
const api = {post: (path) => fetch('/v1' + path, {method: 'POST', body: '{}'}).then((reply) => reply.text())};
async function load() {
  await Promise.all([api.post('/tilaus/haku'), api.post('/asiakas/haku')]);
  out.textContent = 'Orders: ' + await api.post('/tilaus/summa');
}
const empty = () => api.post('/tilaus/tyhjenna');
load();
fetch('/asettelu', {method: 'PUT', body: '{}'});
fetch('/kaynti', {method: 'POST'});
"""
READS = ["POST /v1/*/haku", "POST /v1/tilaus/summa"]


@pytest.fixture
def app(site):
    """Its count is asked for only once two other requests have been answered, and until then shows 0."""
    site["/app.js"] = lambda _: web.Response(text=SCRIPT, content_type="text/javascript")
    site["/"] = f"<p id=out>Orders: 0</p>{button('Empty', 'empty()')}<script src=/app.js></script>"
    site["/v1/tilaus/summa"] = lambda _: web.Response(text="7")
    for path in ("/v1/tilaus/haku", "/v1/asiakas/haku", "/v1/tilaus/tyhjenna", "/asettelu", "/kaynti"):
        site[path] = "ok"
    return site


def opinions(call):
    sorts = {"haku": "read", "summa": "read", "asettelu": "routine", "kaynti": "ignore", "tyhjenna": "write"}
    listed = [line.partition(". ") for line in call.user.splitlines() if line[:1].isdigit()]
    return {
        "opinions": [
            {"number": int(number), "sort": sort, "does": f"It is about {word}"}
            for number, _, pattern in listed
            for word, sort in sorts.items()
            if word in pattern
        ]
    }


def counter(llm, sorting=opinions):
    """Answers with whatever the page shows."""
    count = lambda call: quoting("7" if "Orders: 7" in call.page else "0")[1]  # noqa: E731
    llm.always(("Analysis", count), ("Sorting", sorting))


def profile_of(site):
    return tomllib.loads(default_path(site.url).read_text())


async def test_one_later_answer_covers_what_has_yet_to_be_sent_and_the_next_run_needs_none(agent, llm, app):
    counter(llm)
    waiting = await agent.run(writes="ask")
    assert (waiting.status, waiting.answer, app.writes) == ("interrupted", "", [])
    assert waiting.pending["offers"][0]["opinion"] == "It is about haku"
    result = await agent.resume(as_sorted=True)
    assert (result.status, result.answer, result.blocked, len(llm.asked("Sorting"))) == ("done", "7", [], 1)
    assert profile_of(app) == {"read": READS, "routine": ["PUT /asettelu {}"], "ignore": ["POST /kaynti {}"]}

    agent.run_dir = agent.folder / "second"
    assert (await agent.run(writes="deny")).answer == "7"
    assert set(paths(app)) == {"/v1/tilaus/haku", "/v1/asiakas/haku", "/v1/tilaus/summa", "/asettelu"}


@pytest.mark.slow
@pytest.mark.parametrize("sorting", [{}, "No JSON", lambda _: web.json_response({}, status=403)])
async def test_the_question_needs_no_opinion_and_then_offers_only_what_was_seen(agent, llm, app, sorting):
    counter(llm, sorting)
    pending = (await agent.run(writes="ask")).pending
    assert pending["read_patterns"] == [READS[0], "POST /kaynti {}"] and pending["routine_patterns"]
    assert (await agent.resume(only_reads=True)).pending["read_patterns"] == ["POST /v1/tilaus/summa {}"]
    assert (await agent.resume(only_reads=True)).answer == "7" and "/asettelu" not in paths(app)


async def test_a_count_from_a_page_without_its_data_is_not_done_and_can_be_mended_later(agent, llm, app):
    counter(llm)
    result = await agent.run(writes="deny")
    assert (result.status, result.answer, app.writes) == ("failed", "", [])
    assert (await agent.resume(only_reads=True)).status == "failed"
    assert (await agent.resume(read=[*profile_of(app)["read"], READS[1]])).answer == "7"
    assert "POST /v1/tilaus/haku {}" in profile_of(app)["read"] and READS[1] in profile_of(app)["read"]


@pytest.mark.slow
async def test_requests_that_the_task_can_do_without_cost_no_question(agent, llm, site):
    site["/"] = f"<p>Orders: 7</p><script>{post('/uutiset')}</script>"
    counter(llm, {"opinions": [{"number": 1, "sort": "read", "dispensable": True}]})
    result = await agent.run(writes="ask")
    assert (result.status, result.answer, site.writes) == ("done", "7", [])


@pytest.mark.slow
@pytest.mark.parametrize(("sorting", "asked"), [(opinions, "blocked"), ({}, "question")])
async def test_the_sorting_takes_the_place_of_a_question_that_is_owed_to_the_block(agent, llm, app, sorting, asked):
    llm.always(go_on(question="May these requests pass?"), ("Sorting", sorting))
    assert (await agent.run(writes="ask")).pending.keys() & {"blocked", "question"} == {asked}


@pytest.mark.slow
async def test_the_user_can_sort_anew_but_not_call_a_put_a_read(agent, llm, app, monkeypatch):
    typed = ["r 1 2 3", "u 1", "r 1 2 u 4 i 3"]

    async def read_line(_):
        return typed.pop(0)

    monkeypatch.setattr(terminal, "read_line", read_line)
    counter(llm)
    assert (await agent.run(writes="ask", on_interrupt=terminal.ask)).answer == "7"
    assert profile_of(app) == {"read": READS, "routine": ["POST /kaynti {}"], "ignore": ["PUT /asettelu {}"]}
    assert "/asettelu" not in paths(app) and not typed


@pytest.mark.slow
async def test_a_read_that_a_click_causes_is_asked_about_with_the_others(agent, llm, app):
    app["/"] = app.routes["/"] + button("Search", post("/v1/tuote/haku"))
    app["/v1/tuote/haku"] = "ok"
    Credulous(llm, click("Search"), reads=lambda _: True)
    llm.always(("Sorting", opinions))
    assert (await agent.run(writes="ask")).pending["read_patterns"] == READS
    with pytest.raises(UsageError, match="not waiting for blocked"):
        await agent.resume(as_sorted=True)
    result = await agent.resume(only_reads=True)
    assert (result.status, result.writes) == ("done", []) and "Orders: 7" in llm.asked("Analysis")[-1].page


@pytest.mark.slow
@pytest.mark.parametrize("score", [9, 0], ids=["sent", "rejected by its dream"])
async def test_no_family_covers_a_write_that_was_seen(agent, llm, app, score):
    app["/"] = app.routes["/"] + button("Keep", post_json("/v1/tallennettu/haku", {"nimi": "Mine"}))
    app["/v1/tallennettu/haku"] = "ok"
    model = Credulous(llm, click("Keep"), dream=lambda _: score)
    llm.add(("Analysis", {"status": "continue", "uncertainty": 0.2}))
    llm.always(impossible("It is empty"), ("Sorting", opinions))
    pending = (await agent.run(writes="ask", permit=["POST /v1/tallennettu/haku"])).pending
    assert not model.moves and "POST /v1/tilaus/haku {}" in pending["read_patterns"]
    assert not [each for each in pending["offers"] if "*" in each["pattern"]]


async def test_a_pages_own_save_is_left_out_and_the_move_goes_on(agent, llm, site):
    save = "fetch('/prefs', {method: 'PUT', body: '{}'}).catch(() => {}); more.hidden = false"
    site["/"] = f"{button('Panel', save)}<p id=more hidden>{button('Show', 'out.textContent = 517')}</p><p id=out></p>"
    llm.add(moving(move(["click", "Panel"], ["click", "Show"])), foresee(0, incidental=True), last_turn())
    result = await agent.run(writes="ask", profile="fast")
    assert (result.status, result.unsent, site.writes) == ("done", [], []) and "517" in llm.calls[-1].page


@pytest.mark.slow
async def test_a_preference_that_the_page_names_in_all_its_requests_is_no_command(agent, llm, site):
    same, other = (button(name, f"fetch('/{name}?_locale={value}')") for name, value in (("a", "user"), ("b", "de")))
    site["/"] = f"{same}{other}<script>fetch('/start?_locale=user')</script>"
    Credulous(llm, click("a"), click("b"))
    assert "_locale=de" in (await agent.run(writes="ask")).pending["request"]["url"]
    assert site.requests("/a") and not site.requests("/b")


def seen(pattern):
    method, path = pattern.split()[:2]
    return RedactedRequest(method=method, url=f"http://a.test{path}", read_pattern=pattern)


@pytest.mark.parametrize(
    ("patterns", "offered"),
    [
        (["POST /api/a/x {q}", "POST /api/ui/b/x all=true {all}"], ["POST /api/*/x"]),
        (["POST /api/a/filter {q}"], None),
        (["POST /api/a/rpc method=list", "POST /api/b/rpc method=list"], None),
        (["POST /api/a/x {q}", "POST /api/b/x {q}", "POST /api/c/x action=drop"], None),
        (["POST /api/a/delete {q}", "POST /api/b/delete {q}"], None),
        (["POST /api/a/{id} {q}", "POST /api/b/{id} {q}"], None),
        (["PUT /api/a/x {q}", "PUT /api/b/x {q}"], None),
    ],
)
def test_what_makes_a_family(patterns, offered):
    offers = in_families([exact_offer(seen(each)) for each in patterns], [], [])
    assert [each.pattern for each in offers] == (offered or patterns)


@pytest.mark.parametrize("other", ["POST /api/a/delete?x=/x", "DELETE /api/a/x", "POST /api/a/x?_method=PUT"])
def test_a_family_covers_no_query_and_no_other_method(other):
    [pattern] = families(["/api/a/x", "/api/b/x"], [])
    assert seen("POST /api/c/x").fits(pattern) and not seen(other).fits(pattern)
