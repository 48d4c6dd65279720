"""What a walk records, and how it starts, stops and goes on."""

import io
import json
import os
import shutil
import signal
import time

import pytest
from PIL import Image
from support.agent import browsers_of
from support.scripted import predict
from support.site import html, redirect

from webuncertainty.cli import main
from webuncertainty.core.errors import UsageError
from webuncertainty.learning import visitor
from webuncertainty.tools.site_profiles.profile import load_profile

LOGIN = "<form method=post><input type=password aria-label=Password><button>Go</button></form>"


@pytest.fixture
def shop(site):
    menu = "<button onclick='nextSibling.hidden = false'>Menu</button><div hidden><a href=/help>Help</a></div>"
    search = "<form action=/search><input type=search name=q aria-label=Search></form>"
    script = "<script>fetch('/api/products/query', {method: 'POST'}); navigator.sendBeacon('/track')</script>"
    site["/"] = (
        f"<title>Home | Shop</title>{menu}{search}<a href=/items/1>Kettle</a> <a href=/items/2>Toaster</a>{script}"
    )
    site["/help"], site["/search"] = "<title>Help | Shop</title><h1>Help</h1>", lambda seen: f"No {seen.query['q']}"
    for number in "12":
        site[f"/items/{number}"] = (
            f"<title>Item {number} | Shop</title><form method=post action=/cart/{number}>"
            "<input name=note aria-label=Note required><input type=hidden name=csrf value=a1b2c3d4><button>Buy</button>"
        )
    return site


@pytest.mark.slow
async def test_a_walk_gives_transitions_a_map_and_proposals(shop, walks):
    summary = await walks(12)
    by_action = {each.action: each for each in walks.transitions}
    opened, followed = by_action['click button "Menu"'], by_action['click link "Help"']
    assert (opened.url, opened.kind, opened.source) == (f"{shop.url}/", "/", "walk")
    assert (
        opened.page.startswith(f"<page>\nURL: {shop.url}/\nTitle: Home | Shop\n[1] button")
        and "Help" not in opened.page
    )
    assert opened.changes == ['The page now shows the link "Help".']
    assert followed.changes[0] == 'The page "Help" opens at /help.' and '"Help" (new)' in followed.page
    assert shop.writes == [] and summary.transitions == summary.outcomes["recorded"] < summary.steps == 12
    profile = load_profile(walks.profile, shop.url, may_be_new=False)
    pages = {page.url: page for page in profile.pages}
    assert pages["/help"].line() == '/help "Help"; reach by click button "Menu", then click link "Help" on /'
    assert pages["/items/*"].forms == ['"Buy" (Note) sends POST /cart/* with note']
    assert (profile.read, profile.ignore) == ([], [])
    assert (profile.proposed.read, profile.proposed.ignore) == (["POST /api/products/query"], ["POST /track {}"])


@pytest.mark.slow
async def test_a_proposal_has_no_effect_until_it_is_accepted(shop, walks, capsys):
    await walks(1)
    await walks(2, site=walks.profile)
    assert shop.writes == []
    assert main(["learn", "--out", str(walks.out), "--accept", "POST /api/products/query"]) == 0
    assert "1. ignore POST /track" in capsys.readouterr().out
    await walks(3)
    assert {seen.path for seen in shop.writes} == {"/api/products/query"}
    assert load_profile(walks.profile, "").proposed.read == []


@pytest.mark.slow
async def test_a_seed_gives_the_same_walk_and_another_seed_another(maze, walks):
    async def actions(seed):
        shutil.rmtree(walks.out, ignore_errors=True)
        await walks(8, seed=seed)
        return [each.action for each in walks.transitions]

    assert await actions(1) == await actions(1) != await actions(2)


@pytest.mark.slow
def test_a_killed_walk_goes_on_with_the_same_command(maze, agent):
    out = agent.folder / "walk"
    command = ["learn", maze.url, "--steps", 12, "--out", out, "--delay", 0.2, "--json"]
    process, data = agent.spawn(*command), out / "transitions.jsonl"
    while process.poll() is None and not (data.exists() and data.read_bytes().count(b"\n") >= 3):
        time.sleep(0.02)
    process.kill()
    assert "cannot rule out" in process.communicate()[1] and process.returncode == -signal.SIGKILL
    earlier = data.read_text().splitlines()[:3]
    data.write_bytes(data.read_bytes() + b'{"url": "cut sho')
    summary, lines = json.loads(agent.cli(*command).stdout), data.read_text().splitlines()
    assert summary["steps"] == 12 and lines[:3] == earlier and 11 <= len(lines) <= 12
    assert all(json.loads(line)["changes"] for line in lines)
    seen = len(maze.seen)
    assert agent.cli(*command).returncode == 0 and len(maze.seen) == seen


@pytest.mark.slow
@pytest.mark.parametrize("victim", ["the browser", "Ctrl-C"])
def test_a_walk_that_is_stopped_says_so_and_leaves_its_map(maze, agent, victim):
    out = agent.folder / "walk"
    process = agent.spawn("learn", maze.url, "--steps", 500, "--out", out, "--delay", 0.2, start_new_session=True)
    try:
        while process.poll() is None and not (out / "transitions.jsonl").exists():
            time.sleep(0.02)
        if victim == "Ctrl-C":
            os.killpg(process.pid, signal.SIGINT)
        else:
            browsers_of(process.pid)[0].kill()
        errors = process.communicate(timeout=90)[1]
    finally:
        process.kill()
    assert process.returncode == 1 and "Traceback" not in errors, errors
    assert ("Stopped." if victim == "Ctrl-C" else "The browser crashed") in errors
    assert load_profile(out / "site.toml", maze.url).pages


@pytest.mark.slow
async def test_a_typed_word_is_in_no_part_of_the_profile(site, walks):
    site["/"] = (
        "<p>zanzibar<form onsubmit=\"location = '/find/' + q.value; return false\"><input type=search name=q title=Go>"
    )
    site["/find/zanzibar"] = "<title>Results for zanzibar</title>Nothing"
    await walks(1)
    assert '"/find/*"' in walks.profile.read_text() and "zanzibar" not in walks.profile.read_text()


@pytest.mark.slow
@pytest.mark.parametrize("sign", ["a form", "a link", "HTTP 403", "another host"])
async def test_a_walk_stops_when_it_is_signed_out_and_never_takes_that_link_again(site, walks, sign):
    sessions = {"first-session"}
    refusals = {
        "a form": lambda: html(LOGIN),
        "a link": lambda: html("Welcome. <a href=/door>Log in</a>"),
        "HTTP 403": lambda: html("Forbidden", 403),
        "another host": lambda: redirect(f"{site.other_url}/sso"),
    }

    def private(page):
        return lambda seen: page if seen.headers.get("Cookie", "")[4:] in sessions else refusals[sign]()

    site["/"], site["/a"] = private("<a href=/a>Notes</a> <a href=/farewell>Ada</a>"), private("<a href=/>Home</a>")
    site["/farewell"] = lambda _: sessions.clear() or redirect("/")
    summary = await walks(10, session=walks.session(sid="first-session"))
    assert "signed out after it loaded" in summary.stopped and "/farewell" in summary.stopped and not summary.signed_in
    assert "signed out" in (await walks(10, session=walks.session(sid="first-session"))).stopped
    sessions.add("second-session")
    summary = await walks(summary.steps + 3, session=walks.session(sid="second-session"))
    assert (summary.stopped, summary.signed_in, len(site.requests("/farewell"))) == ("", True, 1)
    assert not any("Ada" in each.action for each in walks.transitions)


@pytest.mark.slow
async def test_the_start_page_may_redirect_within_the_site(maze, walks):
    maze["/begin"], maze["/start"] = (lambda _: redirect("/start?lang=en")), maze.routes["/"]
    maze["/away"] = lambda _: redirect(maze.other_url)
    assert "leads to localhost" in (await walks(1, "/away")).stopped
    assert (await walks(1, "/begin")).transitions == 1


@pytest.mark.slow
async def test_a_session_that_is_not_signed_in_is_said_at_once(site, walks):
    site["/"] = LOGIN
    summary = await walks(5, session=walks.session(sid="stale"))
    assert summary.steps == 0 and "session is not signed in" in summary.stopped


@pytest.mark.slow
async def test_no_secret_reaches_the_folder_or_the_model(site, walks, llm, monkeypatch):
    canaries = {
        "cookie": "canarycookievalue",
        "named": "Tr0ub4dor&3",
        "in the start URL": "canarystarttoken",
        "in a redirect": "canaryaccess",
        "prefixed": "ghp_CanaryCanaryCanaryCanary",
        "random": "9f8e7d6c5b4a39281706f5e4d3c2b1a098765432",
        "in a field": "canaryfieldvalue",
        "labelled": "canary2024",
        "stored": "canarystoredvalue",
    }
    monkeypatch.setenv("PASSWORD", canaries["named"])
    site["/"] = (
        f"<script>localStorage.authToken = '{canaries['stored']}'</script><title>{canaries['cookie']}</title>"
        f"<a href=/go>Keys of {canaries['named']}</a>"
    )
    site["/go"] = lambda _: redirect(f"/keys#access_token={canaries['in a redirect']}")
    site["/keys"] = (
        f"<body style='margin:0'><div style='width:600px;height:60px'>{canaries['prefixed']}</div>"
        f"<a href=/>{canaries['random']}</a><p>Debug: {canaries['cookie']} {canaries['stored']}"
        f"<table><tr><th>Webhook secret<td>{canaries['labelled']}</table>"
        f"<input readonly aria-label='API key' value={canaries['in a field']}>"
    )
    llm.always(predict(read_only=True), ("Description", {"changes": ["It changes."]}))
    given = {"session": walks.session(id=canaries["cookie"]), "secret": ["PASSWORD"], "screenshots": True}
    await walks(1, f"/?token={canaries['in the start URL']}", **given)
    await walks(3, f"/?token={canaries['in the start URL']}", llm, **given)
    written = b"".join(path.read_bytes() for path in walks.out.rglob("*") if path.is_file()).decode(errors="replace")
    written += json.dumps([call.body for call in llm.calls])
    assert [name for name, canary in canaries.items() if canary[:10] in written] == []
    assert any('"API key" readonly value="(hidden)"' in each.page for each in walks.transitions) and llm.calls
    after = Image.open(io.BytesIO((walks.out / walks.transitions[0].screenshots[1]).read_bytes())).convert("L")
    assert after.crop((2, 2, 150, 14)).getextrema()[1] < 60 and after.getpixel((900, 500)) > 200


@pytest.mark.slow
async def test_a_walk_keeps_its_delay_and_backs_off_from_a_busy_site(site, walks, monkeypatch):
    monkeypatch.setattr(visitor, "FIRST_PAUSE", 0.05)
    times = []
    site["/"] = lambda _: times.append(time.monotonic()) or html("<a href=/>Again</a>", 429 if len(times) > 3 else 200)
    summary = await walks(50, delay=1)
    assert times[2] - times[0] > 1 and "HTTP 429" in summary.stopped and len(times) < 12


async def test_a_folder_of_another_site_or_of_a_run_is_refused(site, walks):
    walks.out.mkdir()
    (walks.out / "run.json").write_text("{}")
    with pytest.raises(UsageError, match="no walk wrote"):
        await walks(1)
    (walks.out / "walk.json").write_text(json.dumps({"url": "https://shop.example/", "seed": 0}))
    with pytest.raises(UsageError, match=r"holds a walk of https://shop\.example"):
        await walks(1)
    assert site.seen == []


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("{url} --steps 0", "--steps takes"),
        ("{url} --delay nan", "--delay takes"),
        ("{url} --skip *", "--skip takes"),
        ("{url} --writes auto", "unrecognized"),
        ("file:///page.html", "not an http"),
        ("{url} --session missing.json", "cannot be read"),
        ("--accept all", "give a URL"),
    ],
)
def test_a_wrong_call_names_its_cause_and_makes_nothing(site, tmp_path, capsys, arguments, message):
    assert main(["learn", *arguments.format(url=site.url).split(), "--out", str(tmp_path / "walk")]) == 2
    assert message in capsys.readouterr().err and not (tmp_path / "walk").exists()
