"""The scripted model for browser-use: the same actions, several to a step, in its reply format.

Its prompt asks for systematic reasoning at each step. The replies here keep that to about 50 words, and write no plan
or file, which errs in its favour.
"""

import re
from dataclasses import replace
from itertools import takewhile

ELEMENT = re.compile(r"\[(\d+)\]<(\w+)(.*?)(?=\[\d+\]<|\Z)", re.DOTALL)
QUIET = {
    "ANONYMIZED_TELEMETRY": "false",
    "BROWSER_USE_CLOUD_SYNC": "false",
    "BROWSER_USE_VERSION_CHECK": "false",
    "BROWSER_USE_DISABLE_EXTENSIONS": "1",
}
TAGS = {"link": ("a",), "button": ("button", "input"), "clickable": ("li", "div", "a")}


class Theirs:
    def __init__(self, task, mistakes, flash):
        self.task, self.flash, self.saw = task, flash, "The start page is open."
        self.script, self.waited = [], False
        for turn in task.turns:
            if mistakes and turn.wrong:
                self.script += [(turn, [turn.wrong])] + ([(turn, "back")] if task.decoy else [])
            self.script.append((turn, turn.steps))

    def __call__(self, _, prompt):
        if "<browser_state>" not in prompt:
            reasoning = f"The agent was asked: {self.task.words} Its steps did so. {self.saw}"
            unmet = {"failure_reason": "", "impossible_task": False, "reached_captcha": False}
            return {"reasoning": reasoning, "verdict": True} | unmet
        page = prompt.rpartition("<browser_state>")[2].partition("</browser_state>")[0]
        if not self.script:
            return self.reply("Report that the task is done", [{"done": {"text": self.saw, "success": True}}])
        turn, steps = self.script[0]
        if steps != "back" and steps[0].role == "clickable" and element(steps[0], page) is None:
            # It does not list an autocomplete's suggestions, so it may type the one that it cannot see.
            steps = [replace(self.task.turns[0].steps[0], value=steps[0].name), *steps[1:]]
        actions = (
            [{"go_back": {}}] if steps == "back" else list(takewhile(bool, (action(step, page) for step in steps)))
        )
        if not actions:
            return self.look_further(steps[0], page)
        reply = self.reply(turn.goal, actions)
        if steps != "back" and steps[len(actions) :]:
            self.script[0] = turn, steps[len(actions) :]  # It lists no button that is still disabled.
        else:
            self.saw = self.script.pop(0)[0].saw
        return reply

    def look_further(self, step, page):
        if "pages below" in page and " 0.0 pages below" not in page:
            return self.reply(f"Scroll down to {step.name}", [{"scroll": {"down": True, "pages": 1}}])
        if self.waited:
            raise LookupError(f"no {step.label} in:\n{page}")
        self.waited = True
        return self.reply(f"Wait for {step.name}", [{"wait": {"seconds": 1}}])

    def reply(self, goal, actions):
        memory = {"memory": f"{self.saw} Next: {goal}.", "action": actions}
        thinking = (
            f"{self.saw} The request is not complete until that has been checked, and the elements that I need are in "
            f"the browser state with their indexes, so the next step is this: {goal}."
        )
        reasoning = {
            "thinking": thinking,
            "evaluation_previous_goal": f"{self.saw} Verdict: Success",
            "next_goal": goal,
        }
        return memory if self.flash else reasoning | memory


def action(step, page):
    if (index := element(step, page)) is None:
        return None
    if step.op == "click":
        return {"click": {"index": index}}
    return {"input" if step.op == "type" else "select_dropdown": {"index": index, "text": step.value}}


def element(step, page):
    """By the id or name that its line shows, else by another attribute or the text under it."""
    elements = ELEMENT.findall(page)
    if step.role == "button":  # A search field has its button's name.
        elements = [(id, tag, rest) for id, tag, rest in elements if tag != "input" or "type=submit" in rest]
    tags = TAGS.get(step.role, ("input", "textarea", "select"))
    named = re.fullmatch(r"#([\w-]+)|\[name=(\w+)\]", step.css)
    patterns = [rf"\b(?:id|name)={re.escape(named[1] or named[2])}\s"] if named else []
    words = r"\s+".join(map(re.escape, step.name.split()))
    patterns += ["type=password"] if "password" in step.css else []
    patterns += [rf"={words}\s+(?:[\w-]+=|/>)"]
    patterns += [rf">\s*{words}\s*(?:\n|$)"] if step.op == "click" else []
    for pattern in patterns:
        if found := [id for id, tag, rest in elements if tag in tags and re.search(pattern, rest)]:
            return int(found[0])
    if "textarea" in step.css and (found := [id for id, tag, _ in elements if tag == "textarea"]):
        return int(found[0])
    return None
