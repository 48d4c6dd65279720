"""The part of an agent that calls the step tools, and of the user who fills in its forms."""

import json
import re
from contextlib import asynccontextmanager

from mcp import Client
from mcp.types import ElicitResult

from webuncertainty import Settings
from webuncertainty.cli.mcp.step_tools import build_step_server

YES = ElicitResult(action="accept", content={"approve": True})
NO = ElicitResult(action="accept", content={"approve": False, "reason": "too dear"})


def number(page, element):
    """The id of the first element whose line starts so, such as 'button "Buy"'."""
    found = re.search(rf"^\[(\d+)\] {re.escape(element)}", page, re.MULTILINE)
    assert found, page
    return int(found[1])


def unfenced(content):
    """The run's whole result, from a tool's structured content."""
    _, opening, line, closing = content["untrusted"].splitlines()
    assert (opening, closing) == ("<page-result>", "</page-result>")
    return json.loads(line)


class User:
    """Gives the replies in turn. One that is a function is awaited, with the form still open."""

    def __init__(self, *replies):
        self.replies, self.forms = list(replies), []

    async def __call__(self, context, form):
        self.forms.append(form.message)
        reply = self.replies.pop(0)
        return await reply() if callable(reply) else reply


class Steps:
    def __init__(self, client):
        self.client, self.page, self.run_dir = client, "", None

    async def call(self, tool, **arguments):
        reply = await self.client.call_tool(tool, arguments)
        text = reply.content[0].text
        assert not reply.is_error, text
        self.page = text if "<page>" in text else self.page
        if found := re.search(r"^The run's folder: (.*)", text, re.MULTILINE):
            self.run_dir = found[1]
        return reply.structured_content or text

    async def error(self, tool, **arguments):
        reply = await self.client.call_tool(tool, arguments)
        assert reply.is_error, reply.content
        return reply.content[0].text

    async def open(self, url):
        return await self.call("open", url=url, task="Buy a kettle")

    def action(self, *steps, **more):
        """Each step is (op, element, value), of which the last two may be missing."""
        filled = [(*step, None, None)[:3] for step in steps]
        steps = [{"op": op, "target": at and number(self.page, at), "value": value} for op, at, value in filled]
        return {"steps": steps, "intent": "Buy it"} | more

    async def act(self, *steps, **more):
        return await self.call("act", **self.action(*steps, **more))

    async def buy(self, item="kettle", **more):
        return await self.act(("type", 'textbox "Item"', item), ("click", 'button "Buy"'), **more)

    async def finish(self, **more):
        return unfenced(await self.call("finish", **{"status": "done", "answer": "Bought", "confidence": 0.9} | more))


@asynccontextmanager
async def stepping(folder, user=None, mode="auto", **settings):
    """A client of a server in this process, which has no model and no key."""
    server = build_step_server(Settings(**{"runs_dir": folder / "runs", "screenshots": False} | settings))
    async with Client(server, elicitation_callback=user, mode=mode) as client:
        yield Steps(client)
