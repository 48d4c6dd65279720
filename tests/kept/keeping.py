"""A wizard that lives in its page's memory, and the processes that a test's runs have started."""

import os
from contextlib import suppress

import psutil
from aiohttp import web
from support.scripted import click, done, fill, write

WIZARD = """<main><button onclick="begin()">New project</button></main><script>
const main = document.querySelector('main'); let draft;
const post = (url, body) => fetch(url, {method: 'POST', body: JSON.stringify(body)}).then(reply => reply.json());
async function begin() {
  draft = (await post('/drafts', {})).id;
  main.innerHTML = '<input aria-label=Title><button onclick="named()">Next</button>';
}
async function named() {
  await post(`/title`, {draft, title: main.firstChild.value});
  main.innerHTML = '<button onclick="publish()">Publish</button>';
}
async function publish() { await post('/publish', {draft}); main.textContent = 'Published'; }
</script>"""
FINISHED = [("/drafts", "{}"), ("/title", '{"draft":1,"title":"Birds"}'), ("/publish", '{"draft":1}')]


def wizard(agent):
    site = agent.site
    site["/"] = WIZARD
    site["/drafts"] = lambda _: web.json_response({"id": len(site.requests("/drafts"))})
    site["/title"] = site["/publish"] = lambda _: web.json_response({})
    steps = write(click("New project")), write(fill("Title", "Birds"), click("Next")), write(click("Publish"))
    agent.llm.add(*steps, done())


def sent(site):
    return [(seen.path, seen.body) for seen in site.writes]


class KeptRuns:
    def __init__(self, mark):
        self._mark, self._seen = mark, set()

    def processes(self):
        """Those that live. Chromium's helpers overwrite their environment, so they are known by their parent."""
        for process in psutil.process_iter():
            with suppress(psutil.Error):
                if process.pid != os.getpid() and process.environ().get("STARTED_BY_TEST") == self._mark:
                    self._seen |= {process, *process.children(recursive=True)}
        return [each for each in self._seen if _lives(each)]

    def one(self, part):
        """The process with this among its arguments, and no parent that has it too."""
        found = [each for each in self.processes() if part in " ".join(each.cmdline())]
        (first,) = [each for each in found if each.parent() not in found]
        return first

    @property
    def driver(self):
        return self.one("run-driver")

    @property
    def holder(self):
        return self.driver.parent()

    @property
    def chromium(self):
        return self.driver.children()[0]


def _lives(process):
    with suppress(psutil.Error):
        return process.is_running() and process.status() != psutil.STATUS_ZOMBIE
    return False


def drop_connections(site):
    for connection in site._runner.server.connections:
        site._loop.call_soon_threadsafe(connection.force_close)
