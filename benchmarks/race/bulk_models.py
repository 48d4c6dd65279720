"""The scripted models for a bulk job. Each knows the way, and takes every figure from its prompt."""

import json
import re
from collections import Counter
from decimal import Decimal

from ours import as_move, element
from tasks import Step
from theirs import action

FIRST_ORDER = "100001"
SCRIPT = """(async function(){let sum=0,counts={},url=location.href;while(url){const page=new DOMParser().\
parseFromString(await (await fetch(url)).text(),'text/html');for(const row of page.querySelectorAll('tbody tr')){\
sum+=Number(row.cells[2].textContent.replace(/\\D/g,''));const status=row.cells[4].textContent.trim();\
counts[status]=(counts[status]||0)+1}const next=[...page.links].find(a=>a.textContent.trim()=='next');\
url=next&&new URL(next.getAttribute('href'),url).href}return 'RESULT '+JSON.stringify([sum,counts])})()"""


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


class Theirs:
    """browser-use on Oscar's orders, in flash mode, which is its cheapest.

    With `by_script` it runs one flawless script in the page. Otherwise each step reads a page's rows from the
    browser state and loads the next page, and the model keeps exact running totals in its memory.
    """

    def __init__(self, job, url, by_script):
        self.job, self.url, self.by_script = job, url, by_script
        self.page, self.cents, self.counts = 0, 0, Counter()
        self.answer = None

    def __call__(self, _, prompt):
        if "<browser_state>" not in prompt:
            unmet = {"failure_reason": "", "impossible_task": False, "reached_captcha": False}
            return {"reasoning": "The totals cover all pages.", "verdict": True} | unmet
        state = prompt.rpartition("<browser_state>")[2].partition("</browser_state>")[0]
        if "type=password" in state:
            return self.reply([action(step, state) for step in self.job.sign_in])
        return self.run_script(prompt) if self.by_script else self.read_page(state)

    def run_script(self, prompt):
        if self.page == 0:
            self.page = 1
            return self.reply([{"evaluate": {"code": SCRIPT}}])
        self.cents, self.counts = json.loads(re.findall(r"RESULT (\[\d.*\])", prompt)[-1])
        return self.done()

    def read_page(self, state):
        orders = re.findall(r"\b(1\d{5})\n.*?\$([\d,.]+)\n.*?(Pending|Shipped|Cancelled)\n", state, re.DOTALL)
        if not orders:
            raise LookupError(f"no orders in:\n{state}")
        self.page += 1
        self.cents += sum(int(re.sub(r"\D", "", total)) for _, total, _ in orders)
        self.counts.update(status for _, _, status in orders)
        if orders[-1][0] == FIRST_ORDER:
            return self.done()
        return self.reply([{"navigate": {"url": f"{self.url}?page={self.page + 1}"}}])

    def done(self):
        self.answer = {"sum": [[Decimal(self.cents) / 100]], "groups": sorted(map(list, self.counts.items()))}
        return self.reply([{"done": {"text": f"{self.cents / 100:.2f} {dict(self.counts)}", "success": True}}])

    def reply(self, actions):
        return {"memory": f"Page {self.page}: {self.cents / 100:.2f} {dict(self.counts)}", "action": actions}
