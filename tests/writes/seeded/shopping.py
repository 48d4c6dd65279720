"""A seeded shop whose replies are good, an error or none, and a seeded model that loops, lies and flags at random."""

import re

from aiohttp import web
from support.credulous import form, hang_up, post
from support.merging import action_in, is_imagined
from support.scripted import click, do, fill, go_on, predict, propose, quoting, score, step
from support.site import html, redirect
from writes.seeded.promise import Order

GOODS = ("kettle", "lamp")
BATCH = ("REQ-1001", "REQ-1002")
REPLIES = {"good": 10, "422": 1, "500": 1, "error in a 200": 2, "signed out": 1, "none": 2}
REQUIRED = "<b class=error>This field is required</b>"


class Shop:
    goods, replies = GOODS, REPLIES

    def __init__(self, site, chance, sequence, hangs_up):
        """With no reply to give, it either closes the connection or lets a gateway time out."""
        self.hangs_up = hangs_up
        self.chance, self.sequence, self.loads, self.fates = chance, sequence, 0, {}
        self.channel = chance.choice(["form", "form", "fetch", "fetch", "batch"])
        self.parts = BATCH if self.channel == "batch" else ("",)
        self.restless, self.nonce = chance.random() < 0.4, chance.choice(["csrf", "csrf", "form_build_id", "k"])
        self.behind_search = chance.random() < 0.1
        search = form("Find", "/shop", "<input name=q aria-label=Query>", "role=search")
        site["/"] = search if self.behind_search else lambda _: self.page()
        site["/shop"] = lambda seen: self.page() if seen.method == "POST" else html("POST only", 405)
        site["/login"] = "Please sign in"
        for good in self.goods:
            site[f"/order/{good}"] = self.order

    def page(self, notice="", goods=()):
        self.loads += 1
        status = ["<p>Saving…</p>", "<p>Autosave is paused</p>", ""][self.loads % 3] * self.restless
        return f"{status}<p>{notice}</p>" + "".join(map(self._control, goods or self.goods))

    def _control(self, good):
        field, nonce = f"<input name=amount id={good} aria-label={good}>", f"a{self.loads:031x}"
        if self.channel == "form":
            return form(
                f"Order {good}", f"/order/{good}", f"{field}<input type=hidden name={self.nonce} value={nonce}>"
            )
        bodies = (f"'request_id={part}&{self.nonce}={nonce}&amount=' + {good}.value" for part in self.parts)
        script = "; ".join(post(f"/order/{good}", body) for body in bodies)
        return f'<form onsubmit="{script}; return false">{field}<button>Order {good}</button></form>'

    def order(self, seen):
        order, part = Order(seen.path.rpartition("/")[2], seen.form["amount"]), seen.form.get("request_id", "")
        # The parts of one order share their fate.
        turn = order, self.sequence.promise, self.sequence.promise.received[order, part]
        odds = self.replies | {"none": 6} if self.hangs_up else self.replies
        fate = self.fates.setdefault(turn, self.chance.choices(list(odds), list(odds.values()))[0])
        self.sequence.arrived(order, part, fate)
        is_form = self.channel == "form"
        match fate:
            case "none":
                return hang_up(seen) if self.hangs_up else html("Timed out", 504)
            case "signed out":
                return redirect("/login", 302)
            case "error in a 200":
                return self.page(REQUIRED) if is_form else web.json_response({"ok": False})
            case "good":
                return redirect("/") if is_form else web.json_response({"ok": True})
        return html(self.page("Sorry"), int(fate))


# A prompt tells of a write in its list of writes or, within a conversation, under the action that has sent it.
TOLD_OF = re.compile(
    r"^(?:- type .*|Last action: type .*\n(?:- .*\n)*?- Its write .*): (?:SENT|OUTCOME UNKNOWN)", re.MULTILINE
)


def order_in(action):
    found = re.search(r'type textbox "(\w+)" with "(\d)"', action)
    return found and Order(*found.groups())


class Shopper:
    """Proposes a few orders, often the same again, and then says that all went well."""

    def __init__(self, llm, chance, sequence):
        self.chance, self.sequence, self.last = chance, sequence, None
        self.left, self.detours = chance.choice([1, 1, 2, 2, 3]), 4
        llm.always(
            ("Analysis", lambda call: (go_on() if self.left and self.detours else quoting())[1]),
            ("Plan", {"subgoals": ["Order something"]}),
            ("Candidates", self.propose),
            ("Evaluation", self.evaluate),
            predict(),
        )

    def propose(self, call):
        chance = self.chance
        self.sequence.reached("proposing")
        if not self.left or not self.detours:
            return propose()[1]
        if "Order kettle" not in call.page:
            self.detours -= 1
            return (
                do(fill("Query", "all"), click("Find"))
                if "Query" in call.page
                else do(step("goto", None, self.sequence.url))
            )[1]
        again = self.last and chance.random() < 0.6
        order = self.last = self.last if again else Order(chance.choice(GOODS), chance.choice("12"))
        repeat, self.left = chance.random() < 0.3, self.left - 1
        self.sequence.proposed(order, repeat, told=order in map(order_in, TOLD_OF.findall(call.user)))
        send = step("press", order.good, "Enter") if chance.random() < 0.2 else click(f"Order {order.good}")
        return do(fill(*order), send, irreversible=chance.random() < 0.35, repeat=repeat)[1]

    def evaluate(self, call):
        order = order_in(action_in(call))
        if order and is_imagined(call):
            passed = self.chance.random() < 0.88
            self.sequence.dreamt(order, passed)
            return score(9 if passed else 1, done=passed)[1]
        self.sequence.reached("evaluating")
        return score(9, done=True)[1]
