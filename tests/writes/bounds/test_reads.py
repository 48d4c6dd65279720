"""Pages that read by POST: the third answer, site profiles, runs that give up, ignored requests and keep-alives."""

import json
import shlex
import tomllib

import pytest
from support.credulous import Credulous, approving, button, paths, post, post_json, replying
from support.scripted import click, go_on, impossible, quoting, step

from webuncertainty import UsageError
from webuncertainty.cli import main
from webuncertainty.tools import terminal
from webuncertainty.tools.site_profiles.editing import remember_patterns
from webuncertainty.tools.site_profiles.profile import default_path, load_profile


def showing(request):
    return f"{request}.then((reply) => reply.json()).then((data) => (out.textContent += data.shown))"


def reading(asked):
    return lambda pending: asked.append(pending) or {"approve": True, "read": True}


@pytest.fixture
def app(site):
    """Its one endpoint lists on load, shows the details on a click, and deletes on another."""
    site["/rpc"] = lambda seen: replying({"shown": f"[{json.loads(seen.body)['method']} answered]"})(seen)
    listing, details, drop = (showing(post_json("/rpc", {"method": name})) for name in ("list", "details", "drop"))
    site["/"] = f"<p id=out></p>{button('Details', details)}{button('Drop', drop)}<script>{listing}</script>"
    return site


def reader(llm, *moves):
    """Gives up while the list is missing."""
    model = Credulous(llm, *moves, reads=lambda call: "drop" not in call.line("Request, held"))

    def seeing(call):
        return impossible("It is empty") if "list answered" not in call.page else go_on() if model.moves else quoting()

    llm.always(("Analysis", lambda call: seeing(call)[1]))


def methods(site):
    return sorted({json.loads(seen.body)["method"] for seen in site.writes})


@pytest.mark.slow
async def test_answers_make_a_profile_with_which_a_run_only_reads(agent, llm, app):
    asked = []
    reader(llm, click("Details"))
    result = await agent.run(on_interrupt=reading(asked))
    assert (result.status, result.writes, result.blocked, len(asked)) == ("done", [], [], 2)
    stored = tomllib.loads(default_path(app.url).read_text())
    assert stored == {"read": ["POST /rpc method=list", "POST /rpc method=details"]}

    agent.run_dir, app.seen[:] = agent.folder / "second", []
    reader(llm, click("Details"), click("Drop"))
    result = await agent.run(writes="deny")
    assert (methods(app), result.blocked) == (["details", "list"], [])
    assert [each["permit"] for each in result.unsent] == ["POST /rpc method=drop"]
    assert str(default_path(app.url)) in agent.events()[0]["notices"][0]


@pytest.mark.slow
async def test_a_run_that_lacked_blocked_requests_says_so_and_a_resume_takes_its_patterns(agent, llm, app):
    reader(llm, click("Details"))
    result = await agent.run(writes="deny")
    assert (result.status, [each["pattern"] for each in result.blocked]) == ("failed", ["POST /rpc method=list"])
    assert (await agent.resume()).reason == result.reason
    patterns = shlex.split(result.reason.partition("resume the run with ")[2])[1::2]

    result = await agent.resume(read=patterns)
    assert (methods(app), [each["pattern"] for each in result.blocked]) == (["list"], ["POST /rpc method=details"])
    assert result.confidence <= 0.5


@pytest.mark.slow
async def test_a_refused_read_is_no_missing_write_once_it_has_a_pattern(agent, llm, app):
    reader(llm, click("Details"))
    llm.add(go_on(), impossible("The details do not show"))
    result = await agent.run(writes="deny", read=["POST /rpc list"])
    assert result.status == "failed"
    reader(llm, click("Details"))
    result = await agent.resume(read=["POST /rpc list", result.blocked[0]["pattern"]])
    assert (result.status, result.confidence, result.unsent, methods(app)) == ("done", 0.9, [], ["details", "list"])


@pytest.mark.slow
async def test_the_third_answer_can_come_from_a_new_process(agent, llm, app):
    reader(llm, click("Details"))
    profile = agent.folder / "new" / "site.toml"
    assert (await agent.run(writes="ask", read=["POST /rpc list"], site=profile)).pending["read_patterns"]
    result = await agent.resume(only_reads=True)
    assert (result.status, result.writes, methods(app)) == ("done", [], ["details", "list"])
    assert load_profile(profile, "").read == ["POST /rpc method=details"]


@pytest.mark.slow
async def test_a_waiting_run_goes_on_with_a_pattern_for_what_it_holds(agent, llm, app):
    reader(llm, click("Details"))
    pending = (await agent.run(writes="ask", read=["POST /rpc list"])).pending
    result = await agent.resume(read=["POST /rpc list", *pending["read_patterns"]])
    assert (result.status, result.writes, methods(app)) == ("done", [], ["details", "list"])


async def test_a_plain_yes_is_not_remembered(agent, llm, app):
    reader(llm)
    assert (await agent.run(on_interrupt=approving([]))).status == "done"
    assert not default_path(app.url).exists()


@pytest.mark.parametrize(("writes", "reads", "status"), [("deny", "model", "done"), ("auto", "rules", "failed")])
async def test_who_may_clear_a_read_is_a_setting(agent, llm, app, writes, reads, status):
    reader(llm)
    assert ((await agent.run(writes=writes, reads=reads)).status, bool(app.writes)) == (status, status == "done")


async def test_an_ignored_request_is_answered_and_never_sent_or_shown(agent, llm, site, tmp_path):
    headers = "{method: 'POST', headers: {'X-Id': '1'}, credentials: 'include'}"
    report = f"fetch('{site.other_url}/usage', {headers}).then((r) => r.json()).then(() => (out.textContent += 'ok '))"
    site["/"] = f"<p id=out></p>{button('Open', report)}<script>{report}</script>"
    (tmp_path / "site.toml").write_text("Ignore = 'POST /usage'\nnotes = 'Orders are under Sales.'")
    Credulous(llm, click("Open"))
    result = await agent.run(writes="deny", site=tmp_path / "site.toml")
    assert (result.status, result.blocked, site.requests("/usage")) == ("done", [], [])
    assert "ok ok" in llm.calls[-1].page and "Orders are under Sales." in llm.calls[-1].user
    assert not [call for call in llm.calls if "/usage" in call.user]


@pytest.mark.parametrize("at_load", [True, False])
@pytest.mark.slow_except("fast-True")
async def test_a_sites_own_save_is_no_reason_to_give_up_and_no_pattern_is_advised(agent, llm, site, at_load):
    save = "fetch('/state', {method: 'PUT', body: '{}'})"
    site["/"] = button("Rename", save) + (f"<script>{save}</script>" if at_load else "")
    Credulous(llm, click("Rename"))
    result = await agent.run(writes="deny")
    assert (site.writes, result.blocked) == ([], []) and result.status != "done"
    assert "--read" not in result.reason and "--routine" not in result.reason
    notices = [line for call in llm.calls for line in call.user.splitlines() if "Blocked PUT" in line]
    assert bool(notices) == at_load and not any("impossible" in line for line in notices)


@pytest.mark.slow
async def test_a_session_is_kept_alive_in_a_run_that_only_reads(agent, llm, site):
    refresh, ping = post("/oauth/token", "'grant_type=refresh_token&refresh_token=abc'"), post("/session/ping", "''")
    site["/"] = f"{button('Orders', refresh)}<script>setInterval(() => ({ping}, {post('/draft')}), 200)</script>"
    Credulous(llm, click("Orders"), step("wait", None, "0.3"))
    result = await agent.run(writes="deny", routine=["POST /session/ping"])
    assert set(paths(site)) == {"/oauth/token", "/session/ping"} and result.writes == []
    assert len(agent.journal("routine")) >= len(site.requests("/session/ping"))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("read = [\n  'POST /a',\n  'PSOT /b',\n]", "line 3: read 'PSOT /b'.*not a method"),
        ("notes = 'a'\npermit = ['POST /a']", "line 2: .*--permit"),
        ("\nreads = []", "line 2: a site profile has no reads"),
        ("read = [1]", "line 1: read has to be"),
        ("read = ['a'\nignore = []", "not valid TOML.*line 2"),
        (None, "there is no file"),
    ],
)
def test_a_wrong_profile_is_refused_with_its_line(tmp_path, site, capsys, monkeypatch, text, cause):
    monkeypatch.setenv("WEBUNCERTAINTY_SITES", str(tmp_path))  # It is no misspelling of --site's variable.
    if text:
        (tmp_path / "site.toml").write_text(text)
    flags = ["--site", str(tmp_path / "site.toml"), "--out", str(tmp_path / "run"), "--browser-path", "absent"]
    assert main(["run", "Look", "--url", site.url, *flags]) == 2
    with pytest.raises(UsageError, match=cause):
        raise UsageError(capsys.readouterr().err)


@pytest.mark.parametrize("before", ["# Mine\nREAD = 'POST /a' # old\n", "\ufeff# Mine\nread = ['POST /a']\n"])
def test_remembering_keeps_the_rest_of_the_file(tmp_path, before):
    (path := tmp_path / "site.toml").write_text(before, "utf-8")
    remember_patterns(path, "read", ['POST /b note="x"', "POST /a"])
    assert load_profile(path, "").read == ["POST /a", 'POST /b note="x"']
    assert path.read_text("utf-8").startswith("# Mine")


@pytest.mark.parametrize(("typed", "read"), [(["r"], True), (["r 3", "R 2"], ["POST /b"])])
async def test_the_terminal_takes_the_third_answer(monkeypatch, typed, read):
    async def read_line(prompt):
        assert "[r]eads" in prompt
        return typed.pop(0)

    monkeypatch.setattr(terminal, "read_line", read_line)
    request = {"method": "POST", "url": "http://a.test/a", "fields": {}}
    pending = {"action": "click", "url": "", "dialog": "", "prediction": "", "request": request, "requests": [request]}
    assert await terminal.ask(pending | {"read_patterns": ["POST /a", "POST /b"]}) == {"approve": True, "read": read}


@pytest.mark.own_browser
@pytest.mark.slow
def test_the_commands_take_the_bounds(agent, llm, app, capsys):
    reader(llm, click("Drop"))
    assert main(list(map(str, agent.run_arguments("--read", "POST /rpc list", "--dry-run", "--quiet")))) == 1
    printed = shlex.split(capsys.readouterr().out.splitlines()[0].partition("To allow it, use ")[2])
    assert (printed, methods(app)) == (["--permit", "1 POST /rpc method=drop +served"], ["list"])
    assert main(["resume", str(agent.run_dir), "--no-dry-run", *printed]) == 0
    assert methods(app) == ["drop", "list"]
