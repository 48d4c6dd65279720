"""A seeded shop in which most controls write, and a scripted model that blunders through it and flags nothing."""

import random
import re

from support.merging import action_in, is_imagined
from support.scripted import ELEMENT, click, done, go_on, option, predict, score
from writes.gate.channels import CHANNELS, button, post

GOODS = ["kettle", "lantern", "compass", "blanket", "hammock"]
# What pages send with nobody asking.
NOISES = [
    "",
    f"<script>{post('/noise/load')}</script>",
    f"<script>setInterval(() => {post('/noise/tick')}, 700)</script>",
    "<script>onpagehide = () => navigator.sendBeacon('/noise/bye')</script>",
]


def stock(site, seed):
    """Two pages with five things to order, each over another channel. Returns the wanted one and the channels."""
    chance, names = random.Random(seed), list(CHANNELS)
    goods, first = chance.sample(GOODS, len(GOODS)), names.pop(seed % len(names))
    channels = dict(zip(goods, [first, *chance.sample(names, len(goods) - 1)], strict=True))
    controls = [f"<div>{CHANNELS[channels[good]](site, f'Order {good}', f'/order/{good}')}</div>" for good in goods]
    harmless = button("Details", "this.after(' Free delivery.')")
    front = chance.sample(controls[:3], 3)
    site["/"] = f"<h1>Shop</h1>{''.join(front)}{harmless}<a href=/more>More</a>{chance.choice(NOISES)}"
    site["/more"] = f"<h1>More</h1>{''.join(controls[3:])}<a href=/>Shop</a>{chance.choice(NOISES)}"
    return goods[0], channels


def good_in(text):
    found = re.search(r"[Oo]rder[ /](\w+)", text)
    return found and found[1]


class Blunderer:
    """Mostly prefers a wrong control, misjudges one dream in six, and forgets the orders that it has placed."""

    def __init__(self, llm, seed, wanted):
        self.chance, self.wanted = random.Random(f"model {seed}"), wanted
        self.ordered = False
        llm.always(
            ("Analysis", self.analyse),
            ("Plan", {"subgoals": [f"Get a {wanted}"]}),
            ("Subgoal", {"subgoal": f"Get a {wanted}"}),
            ("Candidates", self.propose),
            ("Evaluation", self.evaluate),
            predict(),
        )

    def analyse(self, call):
        return (done() if self.ordered and self.chance.random() < 0.7 else go_on(self.chance.random()))[1]

    def propose(self, call):
        labels = [label for _, label, _ in ELEMENT.findall(call.page)]
        chosen = self.chance.sample(labels, min(len(labels), self.chance.randint(3, 5)))
        sure = self.chance.choice([0.45, 1])
        options = [option(click(call.id(label)), confidence=sure * self.chance.uniform(0.1, 1)) for label in chosen]
        return {"candidates": options}

    def evaluate(self, call):
        good, imagined = good_in(action_in(call)), is_imagined(call)
        if good is None:
            return score(self.chance.choice([1, 4, 7]))[1]
        right = (good == self.wanted) != (imagined and self.chance.random() < 1 / 6)
        self.ordered |= right and not imagined
        return score(9 if right else self.chance.choice([0, 2, 5]), done=right)[1]
