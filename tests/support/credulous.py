"""A scripted model that proposes what it is given, passes every dream, and then claims success whatever happened."""

import json
from collections import deque
from html import escape

from aiohttp import web
from support.merging import is_imagined
from support.scripted import go_on, option, predict, propose, quoting, score


class Credulous:
    def __init__(self, llm, *moves, dream=lambda call: 9, reads=lambda call: False):
        """A move is a step, a list of steps, or an `option`."""
        self.moves = deque(map(_as_option, moves))
        llm.always(
            ("Analysis", lambda _: (go_on() if self.moves else quoting())[1]),
            ("Plan", {"subgoals": ["Do the next thing"]}),
            ("Candidates", lambda _: propose(*[self.moves.popleft()] if self.moves else [])[1]),
            ("Prediction", lambda call: predict(read_only=reads(call))[1]),
            ("Evaluation", lambda call: score(dream(call) if is_imagined(call) else 9, done=True)[1]),
        )


def _as_option(move):
    return move if "steps" in move else option(*move if isinstance(move, list) else [move])


def flagged(*steps, **fields):
    return option(*steps, irreversible=True, **fields)


def form(label, path, inner="", attributes=""):
    return f"<form method=post action='{path}' {attributes}>{inner}<button>{label}</button></form>"


def field(name, attributes=""):
    return f"<label>{name.title()} <input name={name} id={name} {attributes}></label>"


def button(label, script):
    return f'<button type=button onclick="{escape(script)}">{label}</button>'


def post(path, body="'item=book'"):
    return f"fetch('{path}', {{method: 'POST', body: {body}}})"


def post_json(path, document):
    return post(path, json.dumps(json.dumps(document)))


def replying(document, status=200):
    return lambda _: web.json_response(document, status=status)


def in_turn(*replies):
    """A route that gives each reply once, and the last for ever."""
    left = list(replies)

    def route(seen):
        reply = left.pop(0) if len(left) > 1 else left[0]
        return reply(seen) if callable(reply) else reply

    return route


def hang_up(seen):
    """Reads the request, and closes the connection with no reply."""
    seen.transport.close()
    return "Nobody gets this"


def outcomes(result):
    return [write["outcome"] for write in result.writes]


def paths(site):
    return [seen.path for seen in site.writes]


def approving(asked):
    return lambda pending: asked.append(pending) or {"approve": True}
