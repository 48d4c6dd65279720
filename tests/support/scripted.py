"""A scripted OpenAI-compatible endpoint. It sees only the request, and fails when its script runs out."""

import inspect
import json
import re
from collections import defaultdict, deque

from aiohttp import web

from .reading import line_in, page_in, said_in, text_of
from .site import Site

ELEMENT = re.compile(r'^\[(\d+)\] \S+ "((?:[^"\\]|\\.)*)"(.*)$', re.MULTILINE)


class Call:
    def __init__(self, body):
        self.body = body
        self.schema = body.get("response_format", {}).get("json_schema", {}).get("name", "prose")
        self.system, self.said = text_of(body["messages"][0]["content"]), said_in(body)
        self.user = "\n\n".join(text_of(each["content"]) for each in body["messages"][1:] or body["messages"])
        self.page = page_in(self.said)

    def id(self, name):
        """The element with this name, or failing that the first whose line holds it."""
        elements = ELEMENT.findall(self.page)
        found = [id for id, label, _ in elements if label == name]
        found += [id for id, label, rest in elements if name in f'"{label}"{rest}']
        assert found, f"no element {name!r} in:\n{self.page}"
        return int(found[0])

    def line(self, start):
        return line_in(self.said, start)


class Endpoint(Site):
    """Replies are queued by schema with `add`, or made by a standing function given to `always`.

    A reply is a (schema, content) pair. Content is a dict, a text, an HTTP response, or a function of the Call.
    """

    def __init__(self):
        super().__init__()
        self.calls, self.problems = [], []
        self._queues, self._standing = defaultdict(deque), {"Sorting": {}}
        self["/v1/chat/completions"] = self._complete

    @property
    def base_url(self):
        return f"{self.url}/v1"

    def add(self, *replies):
        for reply in replies:
            for schema, content in reply if isinstance(reply, list) else [reply]:
                self._queues[schema].append(content)

    def always(self, *replies):
        self._standing |= dict(replies)

    @property
    def unused(self):
        return {schema: len(queue) for schema, queue in self._queues.items() if queue}

    def asked(self, schema):
        return [call for call in self.calls if call.schema == schema]

    async def _complete(self, seen):
        call = Call(json.loads(seen.body))
        self.calls.append(call)
        try:
            queue = self._queues[call.schema]
            assert queue or call.schema in self._standing, f"the script has no more {call.schema}:\n{call.user}"
            content = queue.popleft() if queue else self._standing[call.schema]
            while callable(content):
                content = content(call)
                content = await content if inspect.isawaitable(content) else content
        except AssertionError as problem:
            self.problems.append(str(problem))
            return web.json_response({"error": {"message": "the script failed"}}, status=403)
        if isinstance(content, web.Response):
            return content
        text = content if isinstance(content, str) else json.dumps(content)
        usage = {"prompt_tokens": len(call.system + call.user) // 4, "completion_tokens": len(text) // 4}
        choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
        usage["total_tokens"] = sum(usage.values())
        return web.json_response({"id": "scripted", "model": "scripted", "choices": [choice], "usage": usage})


def go_on(uncertainty=0.2, **fields):
    return "Analysis", {"status": "continue", "remaining": "the rest", "uncertainty": uncertainty} | fields


def quoting(answer="It is done.", confidence=0.9, **fields):
    """An ending with a quote that every page bears out, so that the lack of one lowers no confidence."""
    return done(answer, confidence, evidence=["URL: http"], **fields)


def done(answer="It is done.", confidence=0.9, **fields):
    return "Analysis", {"status": "done", "answer": answer, "confidence": confidence} | fields


def impossible(why, **fields):
    return "Analysis", {"status": "impossible", "remaining": why, "confidence": 0.8} | fields


def subgoal(text, *later, **fields):
    """An analysis of low uncertainty, and the explicit plan that follows it."""
    return [go_on(**fields), ("Plan", {"subgoals": [text, *later]})]


def step(op, target=None, value=None):
    return {"op": op, "target": target, "value": value}


def click(target, value=None):
    return step("click", target, value)


def fill(target, value):
    return step("type", target, value)


def option(*steps, confidence=0.9, **fields):
    return {"steps": steps, "confidence": confidence} | fields


def propose(*options):
    """Targets that are given by name are looked up in the prompt's page."""

    def reply(call):
        def resolved(step):
            return step | {"target": call.id(step["target"])} if isinstance(step["target"], str) else step

        return {"candidates": [each | {"steps": [resolved(step) for step in each["steps"]]} for each in options]}

    return "Candidates", reply


def do(*steps, **fields):
    return propose(option(*steps, **fields))


def score(points, done=False, notes=(), reason="As the script says"):
    return "Evaluation", {"reason": reason, "score": points, "subgoal_done": done, "notes": list(notes)}


def predict(changes="The site stores it.", read_only=False):
    return "Prediction", {"changes": [changes], "read_only": read_only}


def dreamt(points=9):
    """A write's prediction and its score."""
    return [predict(), score(points, done=points >= 9)]


def write(*steps, **fields):
    """A whole subgoal that is met by one committed write."""
    return [*subgoal("Send it"), do(*steps, **fields), *dreamt(), score(9, done=True)]


def turn(*options, score=None, done=False, **fields):
    """The fast profile's merged reply: a score for the last action, and the candidates for the next."""
    _, candidates = propose(*options)
    plain = {"reason": "As the script says", "score": score, "subgoal_done": done, "status": "continue"}
    return "Turn", lambda call: as_turn(plain | {"uncertainty": 0.2} | candidates(call) | fields)


def as_turn(fields):
    """The fields of the roles' own replies, in the shape that the merged reply's schema asks for."""

    def short_move(steps, irreversible=False, repeat=False, **rest):
        short = [[part for part in map(each.get, ("op", "target", "value")) if part is not None] for each in steps]
        short = [
            ["click", "", each[1]] if each[:1] == ["click"] and isinstance(each[-1], str) and len(each) == 2 else each
            for each in short
        ]
        return rest | {"steps": short, "write": "again" if repeat else "yes" if irreversible else "no"}

    end = {name: fields[name] for name in ("status", "answer", "evidence", "delivered", "confidence") if name in fields}
    if fields["status"] == "continue":
        end = {"status": "ask", "answer": fields["question"]} if fields.get("question") else None
    names = ("reason", "score", "subgoal_done", "notes", "uncertainty", "criteria", "subgoals")
    moves = [short_move(**each) for each in fields.get("candidates", [])]
    return {name: fields[name] for name in names if name in fields} | {"end": end, "candidates": moves}


def last_turn(answer="It is done.", confidence=0.9, score=9, **fields):
    return turn(score=score, done=True, status="done", answer=answer, confidence=confidence, **fields)


def foresee(points=9, read_only=False, **ahead):
    """`ahead` is the `next` move, or the sentence for `done`."""
    verdict = {"changes": ["The site stores it."], "read_only": read_only, "reason": "Asked", "score": points}
    return "Foresight", verdict | ahead


def move(*steps, write="no", confidence=0.9):
    """A move as the fast profile's model writes it. The agent looks up the names in it."""
    return {"steps": steps, "confidence": confidence, "write": write}


def moving(*moves, score=None, **fields):
    return "Turn", {"reason": "As the script says", "score": score, "uncertainty": 0.2, "candidates": moves} | fields
