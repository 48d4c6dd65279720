"""The seam between the nodes and whatever answers them."""

import ast
import re
from pathlib import Path

import pytest

import webuncertainty.nodes
from webuncertainty.core.actions import Step, ground
from webuncertainty.core.results.result import Ending
from webuncertainty.core.state import Assessment, Proposal
from webuncertainty.graph.runner import Caller, start_run
from webuncertainty.nodes.policies.protocol import Dream, Judgement, Policy


class FormFiller(Policy):
    """Needs no model: it types the task's last word into the page's field, and presses the button."""

    def __init__(self, context):
        self.browser, self.journal = context.browser, context.journal

    async def analyze(self, state, notices):
        ending = Ending(status="done", reason="The form was sent", confidence=1)
        return Assessment(u_plan=0, ending=ending if self.journal.writes else None)

    async def plan(self, state, mode):
        return ["Send the form"]

    async def propose(self, state):
        ids = {line.role: line.id for line in self.browser.page.elements.values()}
        typing = Step(op="type", target=ids["textbox"], value=state.task.split()[-1])
        action = ground([typing, Step(op="click", target=ids["button"])], self.browser.page, self.browser.ops)
        return [Proposal(action=action, confidence=1)]

    async def evaluate(self, state, effect, happened, failure):
        return Judgement(10, happened[0], subgoal_done=True)

    async def imagine(self, state, actions, may_pass):
        return [Dream("The site stores the form", score=10) for _ in actions]

    async def reads(self, request):
        return None


class Careless(FormFiller):
    async def imagine(self, state, actions, may_pass):
        return [Dream("It only reads", score=10, reads=True) for _ in actions]


async def test_a_policy_of_ones_own_completes_a_task(agent, llm, order_form):
    result = await start_run("Buy a kettle", order_form.url, agent.settings(), Caller(make_policy=FormFiller))
    assert [seen.form for seen in order_form.writes] == [{"item": "kettle"}]
    assert (result.status, llm.calls) == ("done", [])


async def test_no_policy_can_pass_a_write_that_the_user_forbids(agent, order_form):
    settings = agent.settings(writes="deny", max_subgoals=1)
    result = await start_run("Buy a kettle", order_form.url, settings, Caller(make_policy=Careless))
    assert order_form.writes == []
    assert [each["why"] for each in result.unsent] == ["refused"]


@pytest.mark.parametrize("file", sorted(Path(webuncertainty.nodes.__file__).parent.glob("*.py")), ids=lambda f: f.name)
def test_no_node_asks_which_mode_it_is_in(file):
    tree = ast.parse(file.read_text("utf-8"))
    attributes = {node.attr for node in ast.walk(tree) if isinstance(node, ast.Attribute)}
    imported = {node.module or "" for node in ast.walk(tree) if isinstance(node, ast.ImportFrom)}
    assert not attributes & {"profile", "search", "recording", "handed_over", "replayed", "is_small", "can_merge"}
    assert not [module for module in imported if re.match(r"policies(?!\.protocol$)", module)]
