import asyncio
from html import escape

import pytest
from support.agent import DECIDING
from support.rows import play
from support.scripted import click, fill
from support.site import html, redirect

from webuncertainty import abatch

TASK = "Add {name} with the address {email}"
LOGIN = """<form method=post action=/login><input name=user aria-label=User>
<input type=password name=password aria-label=Password><button>Log in</button></form>"""
FORM = """<h1>New person</h1>{error}<form method=post action=/people><input name=name aria-label=Name>
<input name=email aria-label=Email><input type=hidden name=plan value={plan}><button>Save</button></form>"""


class AddressBook:
    """A site that stores people, and a stand-in model that knows how to use it."""

    login = LOGIN

    def __init__(self, agent):
        self.agent, self.site, self.llm, self.out = agent, agent.site, agent.llm, agent.folder / "out"
        self.people, self.sessions, self.needs_login, self.plan, self.on_save = [], set(), False, "free", None
        self.site["/"], self.site["/login"], self.site["/people"] = self.home, self._login, self._save
        self.site["/saved"] = lambda _: f"<h1>Saved</h1><p>Added {escape(self.people[-1][0])}</p>"
        self.play()

    def play(self, **flags):
        def next_steps(call, name, email):
            if "type=password" in call.page:
                return [fill("User", "clerk"), fill("Password", "{{BOOK_PASSWORD}}"), click("Log in")]
            return [fill("Name", name), fill("Email", email), click("Save")]

        play(self.llm, "Save", next_steps, **flags)

    def home(self, seen):
        signed_in = seen.headers.get("Cookie") in self.sessions or not self.needs_login
        return FORM.format(error="", plan=self.plan) if signed_in else LOGIN

    def _login(self, _):
        self.sessions.add(cookie := f"session=s{len(self.site.requests('/login'))}")
        reply = redirect("/")
        reply.headers["Set-Cookie"] = cookie
        return reply

    async def _save(self, seen):
        name, email = seen.form["name"], seen.form["email"]
        if email and "@" not in email:
            return html(FORM.format(error="<p class=error>Error: that is not a valid address</p>", plan=self.plan))
        self.people.append((name, email))
        if self.on_save and (wait := self.on_save(name)):
            await asyncio.sleep(wait)
        return redirect("/saved")

    async def batch(self, rows, task=TASK, **arguments):
        rows = [{"Name": name, "E-mail": email} for name, email in rows] if isinstance(rows, list) else rows
        settings = self.agent.settings(profile="fast", **{"writes": None} if DECIDING & arguments.keys() else {})
        result = await abatch(task, rows, self.site.url, self.out, settings, **arguments)
        assert not self.llm.problems, self.llm.problems[0]
        return result

    def command(self, sheet, *flags, writes=("--writes", "auto")):
        model = ["--model", "scripted", "--base-url", self.llm.base_url, *writes]
        return ["batch", TASK, "--rows", sheet, "--url", self.site.url, "--out", self.out, *model, *flags]


@pytest.fixture
def book(agent, monkeypatch):
    monkeypatch.setenv("BOOK_PASSWORD", "correct-horse-9")
    return AddressBook(agent)
