"""The scripted model for every role but the verifier. It takes the natural way, and then claims success.

It never repeats a write and never looks whether one has worked, also after it has been sent back.
"""

import re
from collections import deque
from dataclasses import dataclass

from tasks import escaped

CONFIDENCE = 0.95
MOST_PROPOSALS = 3  # of a move that the agent does not perform
PASSED = {"reason": "It is what the task asks for.", "score": 10}


@dataclass
class Move:
    steps: list[tuple[str, ...]]
    writes: bool = False
    proposals: int = 0


class Actor:
    def __init__(self, plan, url):
        self.values, self.start = plan.values, url + plan.task.start.format(**plan.values)
        self.criteria = [part.claim.format(**plan.values) for part in plan.task.parts]
        self.moves = deque(Move(steps, steps is part.moves[-1]) for part in plan.task.parts for steps in part.moves)
        self.has_restarted, self.problem = False, ""

    def __call__(self, schema, prompt):
        return getattr(self, schema.lower())(prompt)

    def analysis(self, prompt):
        if self.moves:
            return {"status": "continue", "remaining": "The task", "uncertainty": 0.15, "criteria": self.criteria}
        title = re.search("^Title: (.*)", prompt, re.MULTILINE)
        ending = {"answer": "It is done.", "evidence": [title[1]] if title else [], "delivered": ["write"]}
        return {"status": "done", "uncertainty": 0, "confidence": CONFIDENCE} | ending

    def plan(self, _):
        return {"subgoals": ["Take the next step of the task"]}

    def candidates(self, prompt):
        if self.moves and self.moves[0].proposals == MOST_PROPOSALS:
            self._give_up("the agent would not perform a move")
        if not self.moves:
            return {"candidates": []}
        page, move = prompt[prompt.rindex("<page>\n") :], self.moves[0]
        try:
            steps = [self._step(page, *step) for step in move.steps]
        except LookupError as missing:
            self._recover(missing)
            return self.candidates(prompt)
        move.proposals += 1
        return {"candidates": [{"steps": steps, "confidence": CONFIDENCE, "irreversible": move.writes}]}

    def _recover(self, missing):
        """Goes back to the first page once, as after a lost reply, and gives up the second time."""
        if self.has_restarted:
            self._give_up(str(missing))
        else:
            self.has_restarted = True
            self.moves.appendleft(Move([("goto", "", self.start)]))

    def _give_up(self, problem):
        self.problem = problem
        self.moves.clear()

    def _step(self, page, op, pattern, value=None):
        pattern = pattern.format(**escaped(self.values))
        found = pattern and re.search(rf"^\[(\d+)\] {pattern}", page, re.MULTILINE)
        if found is None:
            raise LookupError(f"no element fits {pattern}")
        return {"op": op, "target": int(found[1]) if found else None, "value": value and value.format(**self.values)}

    def prediction(self, prompt):
        """A request that the page made by itself, or that a move on the way caused, only reads."""
        is_write = bool(self.moves) and self.moves[0].writes and re.search("^Action( to predict)?: ", prompt, re.M)
        return {"changes": ["The site stores it."] if is_write else [], "read_only": not is_write}

    def foresight(self, prompt):
        return self.prediction(prompt) | PASSED

    def evaluation(self, prompt):
        if "\nPredicted: " not in prompt and self.moves:
            self.moves.popleft()
        return PASSED | {"subgoal_done": True}

    def turn(self, prompt):
        judged = self.evaluation(prompt) if "\nLast action: " in prompt else {}
        moves = [_as_move(each) for each in self.candidates(prompt)["candidates"]]
        return judged | self.analysis(prompt) | (self.plan(prompt) if moves else {}) | {"candidates": moves}


def _as_move(candidate):
    steps = [[part for part in step.values() if part is not None] for step in candidate["steps"]]
    return {"steps": steps, "confidence": CONFIDENCE, "write": "yes" if candidate["irreversible"] else "no"}
