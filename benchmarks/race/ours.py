"""The scripted model for this agent. It sees only the request, and knows how far the task has come."""

import re

ELEMENT = re.compile(r'^\[(\d+)\] (\S+) "((?:[^"\\]|\\.)*)"', re.MULTILINE)
NO_ENDING = {"question": "", "answer": "", "evidence": [], "delivered": [], "confidence": 0}


class Ours:
    def __init__(self, task, mistakes):
        self.task, self.done = task, 0
        self.to_make = [turn for turn in task.turns if turn.wrong and mistakes]
        self.astray = False

    @property
    def turn(self):
        return self.task.turns[self.done]

    def __call__(self, schema, prompt):
        return getattr(self, schema.lower())(prompt) if schema != "Turn" else self.merged(prompt)

    def candidates(self, prompt):
        right, first = self.candidate(self.turn.steps, prompt, 0.95, bool(self.turn.effect)), self.turn.steps[0]
        if self.turn not in self.to_make:
            # Where the move is a choice among links, a real model often names a second one.
            others = [self.candidate([self.task.mistake(self.turn)], prompt, 0.3)] if first.role == "link" else []
            return {"candidates": [right, *others]}
        self.to_make.remove(self.turn)
        self.astray = True
        return {"candidates": [self.candidate([self.turn.wrong], prompt, 0.8), right | {"confidence": 0.7}]}

    def candidate(self, steps, prompt, confidence, irreversible=False):
        steps = [{"op": step.op, "target": element(step, prompt), "value": step.value} for step in steps]
        return {"steps": steps, "confidence": confidence, "irreversible": irreversible, "repeat": False}

    def evaluation(self, prompt):
        if "\nPredicted: " in prompt:
            return {"reason": "It is what the task asks for, with the right values.", "score": 10} | self.met(True)
        if self.astray:
            self.astray = False
            return {"reason": "This does not bring the subgoal any nearer.", "score": 1} | self.met(False)
        self.done += 1
        return {"reason": self.task.turns[self.done - 1].saw, "score": 10} | self.met(True)

    def met(self, subgoal_done):
        return {"subgoal_done": subgoal_done, "notes": []}

    def outlook(self, prompt):
        if self.done < len(self.task.turns):
            return {"status": "continue", "uncertainty": 0.15} | NO_ENDING
        quotes = [re.search("^Title: (.*)", prompt, re.MULTILINE)[1]]
        ending = {"answer": self.task.turns[-1].saw, "evidence": quotes, "delivered": ["write"], "confidence": 0.97}
        return {"status": "done", "uncertainty": 0} | NO_ENDING | ending

    def analysis(self, prompt):
        remaining, criteria = ", then ".join(self.plan(prompt)["subgoals"]), [] if self.done else self.criteria
        return {"notes": [], "remaining": remaining, "criteria": criteria} | self.outlook(prompt)

    def plan(self, _):
        return {"subgoals": [turn.goal for turn in self.task.turns[self.done :]]}

    def prediction(self, prompt):
        if "Action to predict" not in prompt and "\nAction: " not in prompt:
            return {"changes": [], "read_only": True}  # A request that the page made by itself.
        if not self.turn.effect:  # A link that the gate holds since it looks like a command, such as "Create New".
            return {"changes": [self.turn.saw], "read_only": True}
        return {"changes": [self.turn.effect], "read_only": False}

    def foresight(self, prompt):
        return self.prediction(prompt) | {"reason": "It is what the task asks for, with the right values.", "score": 10}

    def verification(self, prompt):
        """Returns a reply as long as a model's. Whether the task was done, the race asks the server."""
        quote = re.search("^Title: (.*)", prompt, re.MULTILINE)[1]
        checks = [{"claim": each, "quote": quote, "verdict": "holds", "writes": []} for each in self.criteria]
        return {"checks": checks, "unasked": []}

    @property
    def criteria(self):
        return [turn.effect for turn in self.task.turns if turn.effect][-1:]

    def merged(self, prompt):
        first = "\nLast action: " not in prompt
        judged = {"reason": "", "score": None} | self.met(False) if first else self.evaluation(prompt)
        outlook = self.outlook(prompt)
        goes_on = outlook["status"] == "continue" and judged["score"] != 1
        plan = self.plan(prompt) if first else {"subgoals": []}
        moves = [as_move(each) for each in self.candidates(prompt)["candidates"]] if goes_on else []
        end = {name: outlook[name] for name in ("status", "answer", "evidence", "delivered", "confidence")}
        ahead = {"end": end if end["status"] == "done" else None, "uncertainty": outlook["uncertainty"]}
        return judged | ahead | {"criteria": self.criteria if first else []} | plan | {"candidates": moves}


def as_move(candidate):
    """Returns the actor's candidate as the merged reply writes it."""
    steps = [[part for part in step.values() if part is not None] for step in candidate["steps"]]
    return {
        "steps": steps,
        "confidence": candidate["confidence"],
        "write": "yes" if candidate["irreversible"] else "no",
    }


def element(step, prompt):
    page = prompt[prompt.index("<page>\n") :]
    fitting = [(int(id), name) for id, role, name in ELEMENT.findall(page) if step.role in ("", role)]
    for fits in (str.__eq__, str.startswith):
        if found := [id for id, name in fitting if fits(name, step.name)]:
            return found[0]
    raise LookupError(f"no {step.label} in:\n{page}")
