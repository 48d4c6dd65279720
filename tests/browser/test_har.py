import json

import pytest
from aiohttp import web
from support.browsing import browsing
from support.site import html, redirect

from webuncertainty.core.actions import ground
from webuncertainty.core.secrets.secrets import Secret, Secrets

FORM = """<form method=post action=/login><input name=pin aria-label=Pin><button>Enter</button></form>
  <button onclick="fetch('/dropped', {method: 'POST'})">Other</button><script>fetch("/data")</script>"""


@pytest.mark.slow
async def test_the_har_has_what_servers_saw_and_no_secret_or_cookie(tmp_path, site):
    site["/data"] = lambda _: web.json_response({"pin": "sword fish"})
    site["/login"] = lambda _: redirect("/home?pin=sword+fish")
    site["/home"] = "Welcome"
    secrets = Secrets([Secret("PIN", "127.0.0.1", "sword fish")])
    async with browsing(tmp_path, site, secrets=secrets, har=True) as user:
        await user.visit(lambda _: html(FORM, **{"Set-Cookie": "user=biscuit"}))
        await user.browser.attempt(ground([user.step("click", "Other")], user.browser.page))
        await user.browser.drop("not wanted")
        await user.act(user.step("type", "Pin", "{{PIN}}"), user.step("click", "Enter"))
    async with browsing(tmp_path, site, har=True) as user:
        await user.visit("Resumed", "/later")
    path = tmp_path / "network.har"
    assert site.requests("/login")[0].headers["Cookie"] == "user=biscuit"
    assert not any(word in path.read_text() for word in ("sword", "biscuit"))
    assert path.stat().st_mode & 0o077 == 0
    entries = {each["request"]["url"].removeprefix(site.url): each for each in json.load(path.open())["log"]["entries"]}
    entries.pop("/favicon.ico", None)
    assert list(entries) == ["/", "/data", "/login", "/home?pin={{PIN}}", "/later"]
    sent, reply = entries["/login"]["request"], entries["/login"]["response"]
    assert (sent["method"], sent["postData"]["text"]) == ("POST", "pin={{PIN}}")
    assert {"name": "sec-fetch-dest", "value": "document"} in sent["headers"]
    assert (reply["status"], reply["redirectURL"]) == (303, site.url + "/home?pin={{PIN}}")
    assert json.loads(entries["/data"]["response"]["content"]["text"]) == {"pin": "{{PIN}}"}
