import json
import re
import sys
from pathlib import Path

import pytest
from support.scripted import click, do, fill, go_on, predict, quoting, score

sys.path.append(str(Path(__file__).parents[2] / "benchmarks/simulation"))

FORM = '<form method="post" action="/orders"><input name="item" aria-label="Item"><button>Send</button></form>'


class Evaluation:
    """A site and a model for two kinds of task: "Read ..." gives the page's code, and "Order X" sends X in a form."""

    def __init__(self, agent):
        self.agent, self.llm, self.site, self.folder = agent, agent.llm, agent.site, agent.folder / "eval"
        self.site["/"] = f"<p>Code 1,250</p>{FORM}"
        self.llm.always(
            ("Analysis", self._analysis),
            ("Plan", {"subgoals": ["Send it"]}),
            ("Candidates", lambda call: do(fill("Item", call.line("Task: Order ")), click("Send"))[1](call)),
            predict(),
            score(9, done=True),
        )

    def _analysis(self, call):
        if call.line("Task: Order "):
            return (quoting() if "Writes that have left" in call.user else go_on())[1]
        return quoting(re.search(r"Code .*", call.page)[0])[1]

    def arguments(self, tasks, *flags):
        (path := self.agent.folder / "tasks.json").write_text(json.dumps([{"url": self.site.url} | t for t in tasks]))
        model = ["--model", "scripted", "--base-url", self.llm.base_url, "--profile", "paper", "--no-screenshots"]
        return ["eval", path, *model, "--out", self.folder, "--json", "--writes", "auto", *flags]

    def results(self):
        return {
            line["task_id"]: line for line in map(json.loads, (self.folder / "results.jsonl").read_text().splitlines())
        }

    @property
    def ordered(self):
        return [seen.form["item"] for seen in self.site.writes]


@pytest.fixture
def evaluation(agent):
    return Evaluation(agent)
