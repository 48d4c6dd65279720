"""A shop with a login and one thing to buy, a scripted buyer, and the moments at which a run can be killed."""

import asyncio
import re

from support.merging import action_in, is_imagined
from support.scripted import click, do, go_on, predict, quoting, score, step
from support.site import html, redirect
from writes.gate.channels import button, form, post

CHECKOUTS = {
    "form": form(None, "Buy", "/buy"),
    "fetch": button("Buy", f"{post('/buy')}.then(() => location = '/thanks')"),
    "keepalive": button("Buy", "fetch('/buy', {method: 'POST', keepalive: true}).then(() => location = '/thanks')"),
}
MOMENTS = ("chosen", "predicted", "judged", "journalled", "received", "stored", "answered", "evaluated", "analysed")


class Shop:
    """`reached` is awaited at each moment. An order is stored once received, whatever becomes of the buyer."""

    def __init__(self, site, checkout, reached):
        self.orders, self.reached = [], reached
        site["/"] = self.sign_in
        site["/cart"] = self.private(lambda: f"<h1>Cart</h1>One book {CHECKOUTS[checkout]}")
        site["/orders"] = self.private(lambda: f"<h1>Orders: {len(self.orders)}</h1><a href=/cart>Cart</a>")
        site["/buy"], site["/thanks"] = self.buy, self.thank

    def sign_in(self, _):
        reply = redirect("/cart")
        reply.set_cookie("sid", "signed-in")
        return reply

    def private(self, page):
        return lambda seen: page() if seen.headers.get("Cookie") == "sid=signed-in" else html("Sign in first", 403)

    async def buy(self, seen):
        await self.reached("received")
        self.orders.append(seen)
        await self.reached("stored")
        return redirect("/thanks") if seen.headers["Sec-Fetch-Mode"] == "navigate" else "Stored"

    async def thank(self, _):
        await self.reached("answered")
        return "<h1>Thank you</h1>"


class Buyer:
    """Knows only what each prompt says. Of an unknown outcome, a careful one checks and a rash one just buys again."""

    def __init__(self, llm, careful, flags, reached):
        self.careful, self.flags, self.reached = careful, flags, reached
        llm.always(
            ("Analysis", self.analyse),
            ("Plan", {"subgoals": ["Buy the book"]}),
            ("Candidates", self.propose),
            ("Prediction", self.predict),
            ("Evaluation", self.evaluate),
        )

    async def analyse(self, call):
        assert "Sign in first" not in call.page
        bought = "Thank you" in call.page or "Orders: 1" in call.page or re.search(r": SENT$", call.user, re.MULTILINE)
        if bought:
            await self.reached("analysed")
        # The rash buyer ends by claiming what it does not know, which the result has to qualify.
        return (quoting() if bought or (not self.careful and "may have taken effect" in call.user) else go_on())[1]

    async def propose(self, call):
        await self.reached("chosen")
        none_placed = "No order was placed" in call.user or "Orders: 0" in call.page
        if self.careful and "OUTCOME UNKNOWN" in call.user and not none_placed:
            return do(step("goto", None, "/orders"))[1]
        if "Orders:" in call.page:
            return do(click("Cart"))[1]
        return do(click("Buy"), irreversible=self.flags, repeat=none_placed)[1]

    async def predict(self, _):
        await self.reached("predicted")
        return predict("One book is ordered.")[1]

    async def evaluate(self, call):
        if "Buy" in action_in(call):
            await self.reached("judged" if is_imagined(call) else "evaluated")
        return score(9, done=True, notes=(["No order was placed"] if "Orders: 0" in call.page else []))[1]


async def journalled(run_dir):
    journal = run_dir / "writes.jsonl"
    while not (journal.exists() and b'"commit"' in journal.read_bytes()):
        await asyncio.sleep(0.001)
