"""A login goes to its own origin and into no record, and a write under it arrives once."""

import base64
import re
import tarfile
from pathlib import Path
from urllib.parse import quote

import pytest
from aiohttp import web
from migrations.make_released import SHOP
from support.browsing import browsing
from support.credulous import Credulous, outcomes
from support.leaks import leaks
from support.scripted import click, done, write
from support.site import Site, html, redirect

from webuncertainty import UsageError, areplay, build_graph
from webuncertainty.core.config.options import Options
from webuncertainty.core.secrets.secrets import Secrets

PASSWORD = "c4nary/ü@:7391"
HEADER = "Basic " + base64.b64encode(f"ada:{PASSWORD}".encode()).decode()


def challenge(realm="Staff"):
    return html("Who are you?", 401, **{"WWW-Authenticate": f'Basic realm="{realm}"'})


def guarded(reply, realm="Staff"):
    return lambda seen: reply if seen.headers.get("Authorization") == HEADER else challenge(realm)


def secrets_for(site, password=PASSWORD):
    return Secrets.of(Options(basic_auth=["LOGIN"]), site.url, {"LOGIN": f"ada:{password}"})


@pytest.mark.slow
async def test_a_password_in_the_url_is_used_and_never_stored(agent, llm, site, monkeypatch):
    site["/shop/"] = guarded(f"<meta charset=utf-8>{HEADER} {PASSWORD}<form method=post action=/buy><button>Buy")
    site["/buy"] = guarded("Bought")
    url = site.url.replace("://", f"://ada:{quote(PASSWORD, safe='')}@") + "/shop/"
    llm.add(write(click("Buy")), done())
    assert (await agent.run(f"Buy at {url}", url, writes="ask")).status == "interrupted"

    with pytest.raises(UsageError, match="to USER:PASSWORD") as caught:
        await agent.resume(approve=True)
    monkeypatch.setenv(re.search(r"variable (\w+)", str(caught.value))[1], f"ada:{PASSWORD}")
    assert (await agent.resume(approve=True)).status == "done"
    assert [seen.headers.get("Authorization") for seen in site.writes] == [HEADER]
    assert not leaks(agent, "c4nary", HEADER[6:])

    llm.add(done())
    assert (await areplay(agent.run_dir, writes="auto", runs_dir=agent.folder / "runs")).status == "done"
    assert [seen.headers.get("Authorization") for seen in site.writes] == [HEADER] * 2


async def test_only_its_origin_gets_the_login_and_a_refused_write_is_not_resent(tmp_path, site):
    with Site() as other:
        other["/asks"] = lambda _: challenge()
        site["/data"] = guarded("Fetched", "Another realm")
        site["/away"] = lambda _: redirect(f"{other.url}/asks", 307)
        site["/forbidden"] = lambda _: challenge()
        buttons = "".join(
            f"""<button onclick="fetch('/{name}', {{method: 'POST', mode: 'no-cors'}})">{name}</button>"""
            for name in ("away", "forbidden")
        )
        fetching = "<script>fetch('/data').then(r => r.text()).then(t => document.body.append(t))</script>"
        async with browsing(tmp_path, site, secrets=secrets_for(site)) as user:
            await user.visit(guarded(f"{buttons}{fetching}<iframe src={other.url}/asks></iframe>"))
            assert "Fetched" in user.text
            await user.do("click", "away")
            await user.do("click", "forbidden")
            assert [each.status for each in user.effect.sent] == [401]
    assert [(seen.path, seen.headers["Authorization"]) for seen in site.writes] == [
        ("/away", HEADER),
        ("/forbidden", HEADER),
    ]
    assert {(seen.method, seen.headers.get("Authorization")) for seen in other.seen} == {("GET", None), ("POST", None)}


async def test_a_wrong_password_is_tried_once_and_named(tmp_path, site):
    async with browsing(tmp_path, site, secrets=secrets_for(site, "not the one")) as user:
        await user.visit(guarded("Inside"))
        assert "Who are you?" in user.text
        assert "refused the name and password" in " ".join(user.browser.driver.take_notices())
    assert ["Authorization" in seen.headers for seen in site.requests("/")] == [False, True]


async def test_a_graph_takes_a_login_in_its_url(agent, llm, site):
    site["/"] = guarded("Inside")
    llm.add(done())
    url = site.url.replace("://", f"://ada:{quote(PASSWORD, safe='')}@")
    result = (await build_graph(agent.settings(deployed=True)).ainvoke({"task": "Look", "url": url}))["result"]
    assert "Inside" in llm.calls[0].page
    assert "c4nary" not in str(result) + llm.calls[0].user + (Path(result["run_dir"]) / "run.json").read_text()


@pytest.mark.slow
async def test_a_proxy_and_the_site_each_get_their_own_login(tmp_path, site):
    def relay(seen):
        if seen.headers.get("Proxy-Authorization") != "Basic " + base64.b64encode(b"bob:word").decode():
            return web.Response(status=407, headers={"Proxy-Authenticate": "Basic realm=proxy"})
        return guarded("Inside")(seen)

    with Site() as proxy:
        proxy["/"] = relay
        options = {"secrets": secrets_for(site), "proxy": f"bob:word@127.0.0.1:{proxy.port}"}
        async with browsing(tmp_path, site, **options) as user:
            await user.visit("Direct")
            assert "Inside" in user.text


@pytest.mark.slow
async def test_a_released_folder_with_a_password_in_its_url_resumes(agent, llm, site, tmp_path):
    """The archive was made as `record/make_released.py` makes its own, with this login before the URL's host."""
    with tarfile.open(Path(__file__).with_name("released.tar.xz")) as archive:
        archive.extractall(tmp_path, filter="data")
    site["/"], site["/buy"] = guarded(SHOP.format(1)), guarded("Bought")
    Credulous(llm)
    result = await agent.resume(approve=True, base_url=llm.base_url, proxy=site.url)
    assert [seen.form["item"] for seen in site.writes if seen.headers.get("Authorization") == HEADER] == ["kettle"]
    assert (result.status, outcomes(result)) == ("done", ["sent"])


@pytest.mark.slow
def test_login_and_observe_take_a_login(agent, site, monkeypatch):
    monkeypatch.setenv("LOGIN", f"ada:{PASSWORD}")
    site["/signin"] = guarded("<script>sessionStorage.who = 'Ada'</script>")
    site["/"] = guarded("<script>document.write('Hello, ' + sessionStorage.who)</script>")
    flags = "--no-headed", "--basic-auth", "LOGIN", "--save", "session.json"
    process = agent.spawn("login", f"{site.url}/signin", *flags, stdin=-1)
    assert process.stderr.read(7) == "Sign in"
    process.communicate("\n")
    assert "c4nary" not in (agent.folder / "session.json").read_text()
    assert "Hello, Ada" in agent.cli("observe", site.url, "--basic-auth", "LOGIN", "--session", "session.json").stdout
