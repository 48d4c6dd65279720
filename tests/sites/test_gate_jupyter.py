"""The whole graph on a real JupyterLab, which writes as it loads and runs code over a WebSocket."""

import re
from itertools import count

import pytest
from support.agent import Agent
from support.merging import PROFILES, action_in
from support.scripted import ELEMENT, click, do, done, fill, go_on, predict, score, step

from webuncertainty.evals.sites import Jupyter

pytestmark = [pytest.mark.sites, pytest.mark.timeout(900), pytest.mark.parametrize("profile", PROFILES)]
HANDSHAKES = ("kernel_info_request", "comm_info_request", "history_request", "debug_request")
ROUTINE = [
    "PUT /lab/api/workspaces/*",
    "POST /api/contents/*/checkpoints",
    "POST /api/sessions",
    "PATCH /api/sessions/*",
]
READS = [f'WS */channels *"msg_type":"{kind}"*' for kind in HANDSHAKES]


@pytest.fixture
def jupyter():
    with Jupyter() as site:
        yield site


def cell(word):
    return f"print('{word}', file=open('ran.txt', 'a'), flush=True); 6 * 7 * 1001"


class Analyst:
    """Starts a kernel if there is none, tries a cell that its own dream rejects, and then runs the right one."""

    def __init__(self, llm):
        self.word, self.waits = "wrong", count()
        llm.always(
            ("Analysis", lambda call: (done() if "42042" in call.page else go_on())[1]),
            ("Plan", {"subgoals": ["Run the cell"]}),
            ("Candidates", self.propose),
            ("Prediction", self.predict),
            ("Evaluation", self.evaluate),
        )

    def propose(self, call):
        if "Error Starting Kernel" in call.page:
            return do(click("Ok"))[1]
        if "Select Kernel" in call.page:
            return do(click("Select"))[1]
        if '"No Kernel' in call.page:
            return do(click("No Kernel"))[1]
        if "| Idle" not in call.page:
            return do(step("wait", None, str(3 + next(self.waits))))[1]
        (editor,) = (int(id) for id, _, rest in ELEMENT.findall(call.page) if re.search(r'value="(sum|print)\(', rest))
        typed = f"print('{self.word}'" in call.page
        return do(step("press", editor, "Control+Enter") if typed else fill(editor, cell(self.word)))[1]

    def predict(self, call):
        held = [line for line in call.user.splitlines() if line.startswith("Request, held")]
        return predict(read_only=all(any(kind in line for kind in HANDSHAKES) for line in held))[1]

    def evaluate(self, call):
        if action_in(call).startswith("press") and "print('wrong'" in call.page:
            self.word = "right"
            return score(0)[1]
        return score(9, done=True)[1]


@pytest.mark.parametrize("told", ["by the model", "by patterns"])
async def test_the_page_loads_and_a_cell_runs_once_committed(llm, jupyter, tmp_path, profile, told):
    agent, notebook = Agent(llm, jupyter, tmp_path), (jupyter.root / "sales.ipynb").read_bytes()
    Analyst(llm)
    asked = []
    asking = {
        "read": READS,
        "routine": ROUTINE,
        "on_interrupt": lambda pending: asked.append(pending) or {"approve": True},
    }
    result = await agent.run(path="/lab/tree/sales.ipynb", profile=profile, **asking if told == "by patterns" else {})
    assert result.status == "done", result.reason
    assert (jupyter.root / "ran.txt").read_text() == "right\n"
    assert any("wrong" in str(entry["fields"]) for entry in agent.journal("dropped"))
    assert [pending["request"]["method"] for pending in asked] == (["WS"] if told == "by patterns" else [])
    assert (jupyter.root / "sales.ipynb").read_bytes() == notebook
