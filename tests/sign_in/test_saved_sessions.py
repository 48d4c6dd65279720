"""Who gets the session that `login` saved, what a site's new cookies do to it, and how session files merge."""

import itertools
import json
import stat
from argparse import Namespace

import pytest
from mcp import Client
from support.scripted import click, done, fill, go_on, impossible, write
from support.site import html, redirect

from webuncertainty import Settings, UsageError, abatch, areplay, as_tool, build_graph
from webuncertainty.cli import flags, main
from webuncertainty.cli.mcp.server import build_server
from webuncertainty.tools.browser.sign_in.saved import keep, saved_path, site_of, with_saved_session
from webuncertainty.tools.browser.sign_in.storage import load_sessions

FORM = "<form method=post action=/in><input type=password name=p aria-label=Kennwort><button>Weiter</button></form>"


def state(origins=(), **cookies):
    made = [{"name": name, "value": value, "domain": "127.0.0.1", "path": "/"} for name, value in cookies.items()]
    return {"cookies": made, "origins": list(origins)}


def cookies_seen(site):
    return [seen.headers.get("Cookie") for seen in site.requests("/")]


def values_in(path):
    return {cookie["name"]: cookie["value"] for cookie in json.loads(path.read_text())["cookies"]}


@pytest.fixture
def saved(site, llm):
    site["/"] = "Welcome"
    llm.always(done())
    keep(path := saved_path(site.url), state(sid="ann"))
    return path


@pytest.mark.slow
def test_login_serves_each_later_command_until_it_is_forgotten(agent, llm, site):
    site["/signin"], site["/"] = "<script>document.cookie = 'sid=ann'</script>", "Welcome"
    llm.always(done())
    process = agent.spawn("login", site.url + "/signin", "--no-headed", stdin=-1)
    assert process.stderr.read(7) == "Sign in"
    assert str(path := saved_path(site.url)) in process.communicate("\n")[0]
    assert [stat.S_IMODE(each.stat().st_mode) for each in (path, path.parent)] == [0o600, 0o700]
    assert path.is_relative_to(agent.folder)
    (agent.folder / "rows.csv").write_text("name\nAnn\n")
    model = "--model", "scripted", "--base-url", llm.base_url, "--profile", "paper"
    for command in (
        agent.run_arguments(),
        ["replay", agent.run_dir],
        ["batch", "Look for {name}", "--rows", "rows.csv", "--url", site.url, "--out", "batch", *model],
        ["learn", site.url, "--out", "walk", "--steps", 1, "--delay", 0],
        ["observe", site.url],
    ):
        site.seen.clear()
        assert f"session that `login` saved for {site.url}" in agent.cli(*command).stderr, command
        assert set(cookies_seen(site)) == {"sid=ann"}
    assert [agent.cli("login", site.url, "--forget").returncode for _ in range(2)] == [0, 2]
    site.seen.clear()
    assert agent.cli("replay", agent.run_dir).returncode == 0
    assert set(cookies_seen(site)) == {None}


async def test_a_run_uses_it_and_says_so_and_a_replay_can_do_without(agent, site, saved):
    await agent.run()
    assert agent.events()[0]["notices"] == [f"Using the session that `login` saved for {site.url}"]
    await areplay(agent.run_dir, saved_session=False, out=agent.folder / "again")
    assert cookies_seen(site) == ["sid=ann", None]


def test_it_is_for_one_scheme_host_and_port_and_gives_way_to_what_the_user_names(tmp_path):
    keep(path := saved_path("https://Shop.example/login"), state())
    for url in ("shop.example", "HTTPS://SHOP.example:443/a?b", "https://ann:secret@shop.example"):
        assert with_saved_session(Settings(), url).session == [path]
    others = "http://shop.example", "http://shop.example:443", "https://shop.example:8443", "https://www.shop.example"
    for url in (*others, "https://shop.example@other.example", "https://other.example\\@shop.example", "about:blank"):
        assert with_saved_session(Settings(), url).session == []
    for own in ({"session": "a"}, {"user_data_dir": "a"}, {"cdp_url": "http://localhost:1"}, {"saved_session": False}):
        assert with_saved_session(Settings(**own), "shop.example") == Settings(**own)
    for origin in ("http://[::1]:3000", "https://a-b_c.example", "http://localhost:443"):
        assert site_of(saved_path(origin)) == origin


@pytest.mark.slow_except("graph")
@pytest.mark.parametrize("interface", ["graph", "tool", "mcp"])
async def test_a_server_gets_it_only_if_its_owner_names_it(agent, site, saved, interface):
    call = {"task": "Look", "url": site.url}
    for settings in (agent.settings(), agent.settings(session=saved)):
        if interface == "mcp":
            async with Client(build_server(settings)) as client:
                await client.call_tool("browse", call)
        else:
            await (build_graph if interface == "graph" else as_tool)(settings).ainvoke(call)
    assert cookies_seen(site) == [None, "sid=ann"]


@pytest.mark.parametrize("setting", ["session", "upload"])
async def test_a_graphs_caller_cannot_name_it(agent, site, saved, setting):
    (link := agent.folder / "link.json").symlink_to(saved)
    with pytest.raises(UsageError, match="a caller cannot choose a session"):
        await build_graph(agent.settings()).ainvoke({"task": "Look", "url": site.url}, context={setting: [str(link)]})
    assert not site.seen


def rotate(site):
    numbers = itertools.count(1)
    site["/"] = lambda _: html("Welcome", **{"Set-Cookie": f"sid=ann{next(numbers)}"})


async def test_a_rotated_cookie_is_saved_but_not_into_a_file_of_the_users(agent, site, saved):
    rotate(site)
    (own := agent.folder / "own.json").write_text(json.dumps(state(sid="bob")))
    for number, session in enumerate([None, None, own]):
        await agent.run(session=session, out=agent.folder / str(number))
    assert cookies_seen(site) == ["sid=ann", "sid=ann1", "sid=bob"]
    assert (values_in(saved), values_in(own)) == ({"sid": "ann2"}, {"sid": "bob"})


@pytest.mark.slow
async def test_a_rotated_token_in_storage_is_saved_and_nothing_is_added(agent, site, saved):
    keep(saved, state([{"origin": site.url, "localStorage": [{"name": "token", "value": "t"}]}]))
    site["/"] = "<script>localStorage.token += '+'; localStorage.draft = 'x'; document.cookie = 'cart=1'</script>Hi"
    await agent.run()
    assert json.loads(saved.read_text()) == state(
        [{"origin": site.url, "localStorage": [{"name": "token", "value": "t+"}]}]
    )


@pytest.mark.slow
async def test_the_rows_of_a_batch_and_a_walk_keep_up_with_a_rotating_cookie(agent, llm, site, saved):
    rotate(site)
    llm.always(("Conditions", {}))
    await abatch("Look for {name}", [{"name": "A"}, {"name": "B"}], site.url, agent.folder / "out", agent.settings())
    assert values_in(saved) == {"sid": f"ann{len(cookies_seen(site))}"}
    agent.cli("learn", site.url, "--out", "walk", "--steps", 1, "--delay", 0)
    assert values_in(saved) == {"sid": f"ann{len(cookies_seen(site))}"}


@pytest.mark.slow_except("forgotten")
@pytest.mark.parametrize("meanwhile", ["forgotten", "replaced"])
async def test_a_run_does_not_undo_what_the_user_does_meanwhile(agent, site, saved, meanwhile):
    def home(_):
        saved.unlink() if meanwhile == "forgotten" else keep(saved, state(sid="bob"))
        return html("Welcome", **{"Set-Cookie": "sid=ann1"})

    site["/"] = home
    await agent.run()
    assert not saved.exists() if meanwhile == "forgotten" else values_in(saved) == {"sid": "bob"}


@pytest.mark.slow
async def test_an_account_that_a_run_signs_in_to_is_not_saved(agent, llm, site, saved, monkeypatch):
    def sign_in(_):
        (reply := redirect("/home")).headers["Set-Cookie"] = "sid=bob; HttpOnly"
        return reply

    monkeypatch.setenv("PASSWORD", "hunter22")
    site["/"], site["/in"], site["/home"] = FORM, sign_in, "Hallo, Bob"
    llm.add(write(fill("Kennwort", "{{PASSWORD}}"), click("Weiter")))
    await agent.run(secret=["PASSWORD"])
    assert (values_in(agent.run_dir / "session.json"), values_in(saved)) == ({"sid": "bob"}, {"sid": "ann"})
    keep(saved, state(sid="ann2"))
    await agent.resume(then="Look again")
    assert site.requests("/home")[-1].headers["Cookie"] == "sid=bob"


@pytest.mark.slow
@pytest.mark.own_browser
async def test_an_ended_session_says_how_to_sign_in_and_the_run_resumes_with_the_new_one(agent, llm, site, saved):
    site["/"] = lambda seen: "Welcome" if seen.headers.get("Cookie") == "sid=new" else FORM
    advice = f"Sign in again with `webuncertainty login {site.url}`"
    llm.add(impossible("It wants a password"), go_on(question="What is the password?"))
    assert advice in (await agent.run(out=agent.folder / "first")).reason
    agent.run_dir = agent.folder / "second"
    assert (await agent.run(keep_browser=60)).pending and advice in agent.events()[0]["notices"][1]
    keep(saved, state(sid="new"))
    assert (await agent.resume(answer="I have signed in")).status == "done"
    assert cookies_seen(site)[-1] == "sid=new"


def test_a_damaged_one_stops_the_run_and_says_what_to_do(agent, site, saved, capsys):
    saved.write_text('{"cookies": [')
    assert main(list(map(str, agent.run_arguments()))) == 2
    assert f"`webuncertainty login {site.url}`, or give --no-saved-session" in capsys.readouterr().err
    assert not site.seen and not agent.run_dir.exists()


@pytest.mark.slow
def test_several_files_merge_and_the_later_one_counts(agent, site):
    def origin(value, own):
        items = [{"name": "both", "value": value}, {"name": own, "value": value}]
        databases = [{"name": name, "version": len(value), "stores": []} for name in ("both", own)]
        return {"origin": site.url, "localStorage": items, "sessionStorage": items, "indexedDB": databases}

    (agent.folder / "a.json").write_text(json.dumps(state([origin("1", "a")], a="1", both="1")))
    (agent.folder / "b.json").write_text(json.dumps(state([origin("22", "b")], b="22", both="22")))
    site["/"] = """<p id=p></p><script>const listed = pairs => pairs.map(pair => pair.join('=')).sort().join(' ');
        indexedDB.databases().then(all => p.append([localStorage, sessionStorage].map(Object.entries).concat(
            [all.map(each => [each.name, '12'[each.version - 1].repeat(each.version)])]).map(listed).join(', ')))
        </script>"""
    shown = agent.cli("observe", site.url, "--session", "a.json", "--session", "b.json").stdout
    assert ", ".join(["a=1 b=22 both=22"] * 3) in shown
    assert sorted(cookies_seen(site)[0].split("; ")) == ["a=1", "b=22", "both=22"]


def test_cookies_of_other_domains_or_paths_do_not_replace_each_other(tmp_path):
    scopes = [{"domain": "a.test"}, {"domain": ".a.test"}, {"domain": "a.test", "path": "/b"}, {"url": "http://a.test"}]
    for number, scope in enumerate(scopes):
        (tmp_path / str(number)).write_text(json.dumps([{"name": "sid", "value": str(number)} | scope]))
    merged = load_sessions(tmp_path / str(number) for number in range(4))
    assert sorted(cookie["value"] for cookie in merged["cookies"]) == ["1", "2", "3"]


def test_one_path_or_a_list_may_come_from_any_source(tmp_path, monkeypatch):
    def names(settings):
        return [path.name for path in settings.session]

    assert [names(Settings(session=given)) for given in ("a", tmp_path / "a", ["a"], None)] == [["a"]] * 3 + [[]]
    (config := tmp_path / "settings.toml").write_text('session = "a"')
    assert names(flags.settings(Namespace(config=config))) == ["a"]
    for text, expected in (("[old] a.json", ["[old] a.json"]), ('["a", "b"]', ["a", "b"])):
        monkeypatch.setenv("WEBUNCERTAINTY_SESSION", text)
        assert names(Settings()) == expected
