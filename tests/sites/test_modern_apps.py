"""Applications that read by POST or WebSocket, with no pattern written by hand. They are judged by their own data."""

import re
from collections.abc import Callable
from dataclasses import dataclass

import pytest
from support.agent import Agent
from support.scripted import ELEMENT, click, do, fill, go_on, impossible, predict, quoting, score, step

from webuncertainty.evals.practice.hosting import contents
from webuncertainty.evals.sites import Dash, Gradio, Jupyter, MLflow, Streamlit

pytestmark = [pytest.mark.sites, pytest.mark.timeout(1800)]
MOST_WAITS = 2


class Follower:
    """Makes each move once the page shows what it needs, and gives up once the page has stopped changing."""

    def __init__(self, llm, moves, goal, reads):
        self.moves, self.goal, self.waits, self.page = list(moves), goal, 0, ""
        llm.always(
            ("Analysis", lambda call: self.analyze(call)[1]),
            ("Plan", {"subgoals": ["Go on"]}),
            ("Candidates", lambda call: self.propose(call)[1]),
            predict(read_only=reads),
            score(9, done=True),
        )
        llm.scores_reads = True

    def ready(self, call):
        return bool(self.moves) and re.search(self.moves[0][0], call.page)

    def analyze(self, call):
        if not self.moves and re.search(self.goal, call.user):
            return quoting()
        if self.waits < MOST_WAITS or self.ready(call):
            return go_on()
        self.waits = 0
        return impossible("The page does not load its data")

    def propose(self, call):
        if not self.ready(call):
            self.waits, self.page = self.waits + (call.page == self.page or not self.waits), call.page
            return do(step("wait", None, str(4 + self.waits)))
        self.waits, steps = 0, self.moves.pop(0)[1]
        return do(*steps(call) if callable(steps) else steps)


@dataclass
class App:
    server: type
    reading: list  # each move: what the page has to show, and the steps
    answer: str
    writing: Callable  # from a text to the moves that store it
    stored: Callable  # how often the server has stored that text
    data: Callable = contents
    path: Callable = lambda _: "/"


def stockroom(server, enter=False):
    filtering = [fill("Filter parts", "wing"), *[step("press", "Filter parts", "Enter")] * enter]
    return App(
        server,
        reading=[(r"(?s)Filter parts.*\| \d+ \|", filtering)],
        answer=r"Wing nut.*517",
        writing=lambda text: [(r"(?s)\| \d+ \|.*Save note", [fill("Note", text), click("Save note")])],
        stored=lambda site, text: len(site.query("select 1 from notes where text = ?", text)),
    )


def running_a_cell(text):
    def steps(call):
        (editor,) = (int(id) for id, _, rest in ELEMENT.findall(call.page) if 'value="sum(' in rest)
        return fill(editor, f"print('{text}', file=open('ran.txt', 'a'), flush=True)"), step(
            "press", editor, "Control+Enter"
        )

    return [(r"\| Idle", steps)]


def tagging(text):
    entries = fill("Key", text), step("press", "Key", "Enter"), fill("Value", "yes"), click("Add tag")
    opening = [
        ('link "run-40"', [click("run-40")]),
        ('"(Add|Edit) tags"', lambda call: [click(re.search('"((Add|Edit) tags)"', call.page)[1])]),
    ]
    return [*opening, ('"Save tags"', [*entries, click("Save tags")])]


def files(site):
    return {path.name: path.read_bytes() for path in site.root.iterdir() if path.is_file()}


APPS = {
    "dash": stockroom(Dash),
    "streamlit": stockroom(Streamlit, enter=True),
    "mlflow": App(
        MLflow,
        reading=[('link "run-40"', [click("run-40")])],
        answer="accuracy",
        writing=tagging,
        stored=lambda site, text: len(site.query("select 1 from tags where key = ?", text)),
        path=lambda _: "/#/experiments/1/runs",
    ),
    "jupyter": App(
        Jupyter,
        reading=[],
        answer=r"\| Idle",
        writing=running_a_cell,
        stored=lambda site, text: files(site).get("ran.txt", b"").decode().count(text),
        data=files,
        path=lambda _: "/lab/tree/sales.ipynb",
    ),
    "gradio": stockroom(Gradio),
}


def harmless(pending):
    """Says "it only reads" wherever that is offered, and "it is routine" of the rest."""
    routine = [each for each in pending["routine_patterns"] if each not in pending["read_patterns"]]
    return {"approve": True, "read": True, "routine": routine}


@pytest.mark.parametrize("name", APPS)
async def test_it_is_read_with_a_profile_and_written_with_a_permit(llm, tmp_path, name):
    app, asked = APPS[name], []

    async def run(label, moves, goal, answer=None, **settings):
        agent = Agent(llm, site, tmp_path / label, "fast")
        Follower(llm, moves, goal, reads=goal == app.answer)
        asked.clear()
        asking = (
            {"on_interrupt": lambda pending: asked.append(pending) or (answer(pending) if callable(answer) else answer)}
            if answer
            else {}
        )
        return await agent.run(path=app.path(site), site=tmp_path / "site.toml", **asking, **settings)

    with app.server() as site:
        before = app.data(site)
        (tmp_path / "site.toml").touch()
        result = await run("answering", app.reading, app.answer, harmless)
        print((tmp_path / "site.toml").read_text())
        assert result.status == "done", result.reason
        print("Prompts for the profile:", prompts := len(asked))

        result = await run("reading", app.reading, app.answer, writes="deny")
        assert (result.status, result.confidence, app.data(site)) == ("done", 0.9, before), result.reason

        result = await run("dry", app.writing("second"), ": SENT", dry_run=True)
        print(result.reason)
        assert (result.status, app.data(site)) == ("interrupted", before), result.reason
        result = await run("unattended", app.writing("second"), ": SENT", permit=result.pending["permits"])
        assert (result.status, app.stored(site, "second")) == ("done", 1), result.reason
        print("The unattended run:", result.confidence, result.reason)

        site.reset()
        result = await run("asking", app.writing("first"), ": SENT", {"approve": True})
        assert (result.status, app.stored(site, "first"), len(asked)) == ("done", 1, 1), result.reason
        assert prompts <= 5
