"""The scripted models for this agent. Each sees only the request, and knows how far the task has come."""

import re

ELEMENT = re.compile(r'^\[(\d+)\] (\S+) "((?:[^"\\]|\\.)*)"', re.MULTILINE)
ENDING = ("status", "answer", "evidence", "delivered", "confidence")
NO_ENDING = {"question": "", "answer": "", "evidence": [], "delivered": [], "confidence": 0}
PASSED = {"reason": "It is what the task asks for, with the right values.", "score": 10}
ASTRAY = {"reason": "This does not bring the subgoal any nearer.", "score": 1}


class PerRole:
    """Answers the `paper` profile's calls, with one move for each page."""

    def __init__(self, task, mistakes):
        self.task, self.done = task, 0
        self.to_make = [turn for turn in task.turns if turn.wrong and mistakes]
        self.astray = False

    @property
    def current(self):
        return self.task.turns[self.done]

    def __call__(self, schema, prompt):
        return getattr(self, schema.lower())(prompt)

    def candidates(self, prompt):
        right, first = (
            self.candidate(self.current.steps, prompt, 0.95, bool(self.current.effect)),
            self.current.steps[0],
        )
        if self.current not in self.to_make:
            # Where the move is a choice among links, a real model often names a second one.
            others = [self.candidate([self.task.mistake(self.current)], prompt, 0.3)] if first.role == "link" else []
            return {"candidates": [right, *others]}
        self.to_make.remove(self.current)
        self.astray = True
        return {"candidates": [self.candidate([self.current.wrong], prompt, 0.8), right | {"confidence": 0.7}]}

    def candidate(self, steps, prompt, confidence, irreversible=False):
        steps = [{"op": step.op, "target": element(step, prompt), "value": step.value} for step in steps]
        return {"steps": steps, "confidence": confidence, "irreversible": irreversible, "repeat": False}

    def evaluation(self, prompt):
        if "\nPredicted: " in prompt:
            return PASSED | self.met(True)
        if self.astray:
            self.astray = False
            return ASTRAY | self.met(False)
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
        if not self.current.effect:  # A link that the gate holds since it looks like a command, such as "Create New".
            return {"changes": [self.current.saw], "read_only": True}
        return {"changes": [self.current.effect], "read_only": False}

    def verification(self, prompt):
        """Returns a reply as long as a model's. Whether the task was done, the race asks the server."""
        quote = re.search("^Title: (.*)", prompt, re.MULTILINE)[1]
        checks = [{"claim": each, "quote": quote, "verdict": "holds", "writes": []} for each in self.criteria]
        return {"checks": checks, "unasked": []}

    @property
    def criteria(self):
        return [turn.effect for turn in self.task.turns if turn.effect][-1:]


class Merged(PerRole):
    """Answers the `fast` profile's calls. A move crosses pages by names up to a write, whose check gives the next."""

    has_begun = False

    def turn(self, prompt):
        if self.done == len(self.task.turns):  # It is asked again after a write that sent no request.
            end = {name: value for name, value in self.outlook(prompt).items() if name in ENDING}
            ahead = {"end": end, "uncertainty": 0, "criteria": [], "subgoals": [], "candidates": []}
            return {"reason": self.task.turns[-1].saw, "score": 10} | self.met(True) | ahead
        if self.has_begun and not self.astray:
            raise LookupError(f"the move did not go as foreseen:{prompt}")
        self.has_begun = True
        judged, criteria = (ASTRAY, []) if self.astray else ({"reason": "", "score": None}, self.criteria)
        ahead = {"end": None, "uncertainty": 0.15, "criteria": criteria, "subgoals": []}
        move = self.move(seen=None if self.astray else prompt)
        return judged | self.met(False) | ahead | {"candidates": [move]}

    def foresight(self, prompt):
        write = self.up_to_a_write[-1]
        if self.astray or write.steps[-1].name not in re.search("^Action: .*", prompt, re.MULTILINE)[0]:
            # A link that the gate holds since it looks like a command, such as "Create New".
            return {"changes": [], "read_only": True} | PASSED | {"next": None, "done": ""}
        self.done += len(self.up_to_a_write)
        is_over = self.done == len(self.task.turns)
        ahead = {"next": None, "done": write.saw} if is_over else {"next": self.move(), "done": ""}
        return {"changes": [write.effect], "read_only": False} | PASSED | ahead

    @property
    def up_to_a_write(self):
        left = self.task.turns[self.done :]
        return left[: next(index for index, turn in enumerate(left, 1) if turn.effect)]

    def move(self, seen=None):
        """Returns the next move, which a mistake ends. Its first steps have numbers if their page has been seen."""
        steps = []
        for turn in self.up_to_a_write:
            self.astray = turn in self.to_make
            for step in [turn.wrong] if self.astray else turn.steps:
                target = element(step, seen) if seen and turn is self.current else _named(step)
                steps.append({"op": step.op, "target": target, "value": step.value})
            if self.astray:
                self.to_make.remove(turn)
                break
        return as_move({"steps": steps, "confidence": 0.8 if self.astray else 0.95, "irreversible": not self.astray})


def _named(step):
    if not (step.role or step.within):
        return step.name
    return f"{step.role} '{step.name}'" + (f" in '{step.within}'" if step.within else "")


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
