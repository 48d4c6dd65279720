"""A club's list of members, whose server can mistreat a write, and a stand-in model that adds and suspends them."""

import asyncio
from html import escape

from support.agent import DECIDING
from support.credulous import hang_up
from support.rows import cells_in, play
from support.scripted import click, done, fill, step, write
from support.site import html, redirect
from support.verifiers import looking_for

from webuncertainty import abatch

FORM = """<h1>New member</h1><form method=post action=/members><input name=name aria-label=Name>
<input name=town aria-label=Town><select name=kind aria-label=Kind><option>Full<option>Guest<option>Former</select>
<button>Save</button></form>"""
ADD = "Add {name} from {town}"


class Club:
    def __init__(self, agent):
        self.agent, self.site, self.llm, self.out = agent, agent.site, agent.llm, agent.folder / "out"
        self.members = [{"name": name, "town": "Oslo", "kind": "Full", "state": "active"} for name in ("Uma", "Vic")]
        self.harm = {}  # by name, what happens to the next write about that member
        self.lands_on = "/"  # or "own", for the member's page
        self.newest_first, self.per_page, self.flash = False, None, ""
        self.pager = "<a href=/?page={}>Next</a>"
        self.site["/"], self.site["/new"], self.site["/members"] = self._list, FORM, self._add
        self.site["/member"], self.site["/suspend"] = self._member, self._suspend
        self.site["/thanks"] = "<h1>Thank you</h1><p>All has been stored.</p>"

    @property
    def names(self):
        return [each["name"] for each in self.members[2:]]

    def _list(self, seen):
        listed = [(at, each) for at, each in enumerate(self.members) if each["kind"] != "Former"]
        listed = listed[::-1] if self.newest_first else listed
        size, number = self.per_page or len(listed), int(seen.query.get("page", 1))
        rows = "".join(
            f"<tr><td><a href=/member?id={at}>{escape(each['name'])}</a><td>{each['state']}"
            f"<td><form method=post action=/suspend><button name=id value={at}>Suspend</button></form>"
            for at, each in listed[(number - 1) * size : number * size]
        )
        pager = self.pager.format(number + 1) if len(listed) > number * size else ""
        flash, self.flash = self.flash, ""
        table = f"<table><tr><th>Name<th>State<th>{rows}</table>"
        return f"<title>Members</title><p>{flash}</p><a href=/new>New member</a>{table}{pager}"

    def _member(self, seen):
        if (at := int(seen.query["id"])) >= len(self.members):
            return html("Nobody", 404)
        member = {name: escape(value) for name, value in self.members[at].items()}
        return "<h1>{name}</h1><p>Town: {town}</p><p>Kind: {kind}</p>".format(**member)

    async def _add(self, seen):
        harm, own = self.harm.pop(seen.form["name"], ""), f"/member?id={len(self.members)}"
        member = seen.form | {"state": "active"} | ({"town": "Nowhere"} if harm == "changed" else {})
        if harm == "slow":
            asyncio.get_running_loop().call_later(1, self.members.append, member)
        elif "dropped" not in harm:
            self.members.append(member)
        self.flash = (
            f"Stored {escape(member['name'])}" if self.lands_on == "/" and harm in ("", "dropped", "changed") else ""
        )
        self.flash = "Es wartet auf Freigabe" if harm == "dropped and queued" else self.flash
        if "error" in harm:
            return html("Oops", 500)
        return hang_up(seen) if "lost" in harm or harm == "slow" else redirect(self.lands_on.replace("own", own))

    def _suspend(self, seen):
        harm = self.harm.pop(self.members[at := int(seen.form["id"])]["name"], "")
        if "dropped" not in harm:
            self.members[at - 1 if harm == "neighbour" else at]["state"] = "suspended"
        return hang_up(seen) if "lost" in harm else redirect("/")

    def script(self, *more, **claims):
        """Adds Ada from the form, and then claims success as often as it is asked."""
        self.llm.add(write(fill("Name", "Ada"), fill("Town", "Bern"), click("Save")), *more)
        self.llm.always(done(**{"delivered": ["write"]} | claims))

    async def add_ada(self, **arguments):
        return await self.agent.run("Add Ada from Bern", "/new", **arguments)

    async def batch(self, rows, task=ADD, **arguments):
        """The agent goes from the list to the form, or with a task that suspends, clicks in the list."""

        def adding(call, name, town, kind=None):
            if 'button "Save"' not in call.page:
                return [click("New member")]
            kinds = [step("select", "Kind", kind)] if kind else []
            return [fill("Name", name), fill("Town", town), *kinds, click("Save")]

        def suspending(call, name):
            return [click(int(call.page.partition(f"| {name} |")[2].partition('] button "Suspend"')[0].split("[")[-1]))]

        if task.startswith("Add"):
            play(self.llm, "Save", adding)
            self.llm.always(
                looking_for(lambda call: cells_in(call)[1:2] if self.lands_on == "own" else cells_in(call)[:1])
            )
        else:
            play(self.llm, "Suspend", suspending)
            self.llm.always(looking_for(lambda call: [*cells_in(call), "suspended"]))
        rows = [dict(zip(("name", "town", "kind"), row, strict=False)) for row in rows]
        given = {"profile": "fast", "load_timeout": 3} | ({"writes": None} if DECIDING & arguments.keys() else {})
        result = await abatch(task, rows, self.site.url, self.out, self.agent.settings(**given), **arguments)
        assert not self.llm.problems, self.llm.problems[0]
        return result
