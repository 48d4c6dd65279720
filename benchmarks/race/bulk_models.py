"""The scripted model for a bulk job. It knows the way, and takes every figure from its prompt."""

import re

from ours import as_move, element
from tasks import Step


class Ours:
    """Signs in, collects, and then asks for all three tables at once, as it has seen the columns by then."""

    def __init__(self, job):
        self.job, self.moves = job, ([self.sign_in] if job.sign_in else []) + [self.collect, self.query]

    def __call__(self, schema, prompt):
        if schema == "Foresight":
            return {"changes": ["A session is opened"], "read_only": False, "reason": "As asked", "score": 10}
        first = "\nLast action: " not in prompt
        turn = {"reason": "It did what was meant.", "score": None if first else 10, "subgoal_done": not first}
        turn |= {
            "notes": [],
            "uncertainty": 0.1,
            "subgoals": ["Reach the list", "Collect it", "Query it"] if first else [],
        }
        if self.moves:
            candidate = {"steps": self.moves.pop(0)(prompt), "confidence": 0.95, "irreversible": False}
            return turn | {"end": None, "candidates": [as_move(candidate)]}
        rows = re.findall(r"^  (\|.*)", prompt.partition("\n- t2: ")[2].partition("\n- t4: ")[0], re.MULTILINE)
        ending = {"answer": " ".join(rows), "evidence": rows[1:2], "delivered": ["answer", "download"]}
        return turn | {"end": {"status": "done", **ending, "confidence": 0.97}, "candidates": []}

    def sign_in(self, prompt):
        return [{"op": step.op, "target": element(step, prompt), "value": step.value} for step in self.job.sign_in]

    def collect(self, prompt):
        text = re.search(self.job.in_a_row, prompt.partition("\nTitle: ")[2])[0]
        return [
            {"op": "collect", "target": element(Step("click", f"link {self.job.next_page}", ""), prompt), "value": text}
        ]

    def query(self, _):
        return [{"op": "query", "target": None, "value": sql} for sql, _ in self.job.checks.values()]
