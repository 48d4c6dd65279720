"""Sequences under `fast` whose model names all its targets, and orders several things in one move or in an `each`."""

import json
import re

from support.scripted import foresee, last_turn, move, moving
from writes.seeded.promise import Order
from writes.seeded.sequence import Sequence
from writes.seeded.shopping import REPLIES, Shop

USUAL = {"kettle": "1", "lamp": "2", "rope": "1", "mug": "2"}  # each good's amount in the front page's table
FRONT = "All goods"


class Store(Shop):
    """The forms stand on the front page, or each on a page of its own. One good may differ from the others."""

    goods, replies = tuple(USUAL), REPLIES | {"good": 30}  # A bad reply ends a move, and most should get further.

    def __init__(self, site, chance, sequence, hangs_up):
        super().__init__(site, chance, sequence, hangs_up)
        self.has_pages, self.odd = chance.random() < 0.6, chance.choice(self.goods)
        self.oddity = chance.choice(["", "", "another field", "another field", "two buttons", "no button"])
        site["/"] = lambda _: self._front()
        for good in self.goods:
            site[f"/about/{good}"] = lambda _, good=good: self.page(goods=[good])

    def differs(self, good):
        return bool(self.oddity) and good == self.odd

    def _front(self):
        rows = "".join(f"<tr><td>{good}<td>{USUAL[good]}<td><a href=/about/{good}>See {good}</a>" for good in USUAL)
        table = f"<h1>{FRONT}</h1><table><tr><th>Good<th>Amount<th>More{rows}</table>"
        return table + ("" if self.has_pages else self.page())

    def _control(self, good):
        control, button = super()._control(good), f"<button>Order {good}</button>"
        match self.oddity if good == self.odd else "":
            case "another field":
                control = control.replace("&amount=", "&wrap=gift&amount=")
                return control.replace(button, f"<input type=hidden name=wrap value=gift>{button}")
            case "two buttons":
                return control.replace(button, button * 2)
            case "no button":
                return control.replace(button, f"<button>Order {good} oil</button>")
        return control

    def order(self, seen):
        if self.differs(seen.path.rpartition("/")[2]) and self.oddity != "another field":
            self.sequence.broken.append(f"a name fitted {self.oddity}, and {seen.path} was sent")
        return super().order(seen)


class Mover:
    """Makes a few moves, often with the same orders again, may name the next in a dream, and claims success."""

    def __init__(self, llm, chance, sequence):
        self.chance, self.sequence, self.latest = chance, sequence, []
        self.left = chance.choice([1, 2, 2, 3])
        llm.always(("Turn", self.turn), ("Foresight", self.dream))

    def turn(self, call):
        points = 9 if call.line("Last action: ") else None
        self.sequence.reached("evaluating" if points else "proposing")
        self.sequence.promise.taken_over()
        if not self.left:
            return last_turn(score=points, evidence=["URL: http"])[1]
        proposed = self._move(at_front=FRONT in call.page, under_way=[])
        return moving(proposed, score=points, subgoal_done=True, subgoals=["Order something"])[1]

    def dream(self, call):
        good = re.search(r'"(?:Order )?(\w+)"', call.line("Action: "))[1]
        order = Order(good, re.search(rf'textbox "{good}".* value="(\d)"', call.page)[1])
        passed, ahead = self.chance.random() < 0.88, {}
        self.sequence.dreamt(order, passed, self._rows_after(order, call))
        if self.chance.random() < 0.4:
            ahead = {"next": self._move(False, self.latest if passed else [])} if self.left else {"done": "Ordered."}
            self.sequence.figures[f"dreams that gave `{next(iter(ahead))}`"] += 1
        return foresee(9 if passed else 1, **ahead)[1]

    def _rows_after(self, order, call):
        """Returns the later rows that the dream is told it speaks for."""
        if not call.line("This is for the first row"):
            return None
        lists = re.findall(r"^For each of .* Not done \(\d+\): (.*)", call.user, re.MULTILINE)
        lists = [[Order(*row.split(" | ")) for row in each.split("; ")] for each in lists]
        return next(rows[rows.index(order) + 1 :] for rows in reversed(lists) if order in rows)

    def _move(self, at_front, under_way):
        chance, kind = self.chance, self.chance.choice(["one", "several", "several", "list", "list", "list", "query"])
        orders = [self._order() for _ in range(1 if kind == "one" else chance.randint(2, 4))]
        steps, write = [] if at_front else [["goto", "/"]], chance.choices(["no", "yes", "again"], [4, 3, 2])[0]
        if kind == "query":
            orders = [Order(*each) for each in USUAL.items() if each[0] in {order.good for order in orders}]
            among = ", ".join(repr(order.good) for order in orders)
            steps += [["collect", "See kettle"], ["each", f"SELECT good, amount FROM t1 WHERE good IN ({among})"]]
        elif kind == "list":
            steps += [["each", json.dumps([order._asdict() for order in orders])]]
        for at, order in enumerate([Order("{good}", "{amount}")] if kind in ("list", "query") else orders):
            steps += self._ordering(order, from_front=not at)
        for at, order in enumerate(orders):
            self.sequence.proposed(
                order, write == "again", self.sequence.has_had(order) or order in under_way + orders[:at]
            )
        self.sequence.log.append(f"move {steps} {write=}")
        self.left, self.latest = self.left - 1, orders
        return move(*steps, write=write)

    def _order(self):
        if self.latest and self.chance.random() < 0.4:
            return self.chance.choice(self.latest)
        return Order(self.chance.choice(list(USUAL)), self.chance.choice("12"))

    def _ordering(self, order, from_front):
        good, shop = order.good, self.sequence.shop
        by_link = [*([] if from_front else [["goto", "/"]]), ["click", f"See {good}"]]
        way = self.chance.choice([by_link, by_link, [["goto", f"/about/{good}"]]]) if shop.has_pages else []
        by_key = self.chance.random() < 0.2 and "button" not in shop.oddity
        return [*way, ["type", *order], ["press", good, "Enter"] if by_key else ["click", f"Order {good}"]]


class LongSequence(Sequence):
    shop_class, model_class = Store, Mover

    def has_had(self, order):
        return self.promise.received[order, self.shop.parts[0]] > 0

    def dreamt(self, order, passed, later_rows):
        super().dreamt(order, passed)
        self.figures["dreams of a named step"] += 1
        self.figures["dreams of the first row of an each"] += later_rows is not None
        if self.copy is None and self.policy == "auto" and later_rows is not None:
            self._cover(order, later_rows if passed else [])

    def _order_in(self, pending):
        good = re.search(r'"(?:Order )?(\w+)"', pending["last_step"])[1]
        return Order(good, next(amount for field, amount in pending["changes"].items() if f'textbox "{good}"' in field))

    def _answer(self, pending):
        approve, rows = super()._answer(pending), [Order(**row) for row in pending.get("rows", [])]
        self.figures["approvals that cover later rows"] += approve and len(rows) > 1
        if rows:
            self._cover(rows[0], rows[1:] if approve else [])
        return approve

    def _cover(self, first, later):
        """A row is covered up to the first that differs, where the model has to take over."""
        alike = [self.shop.differs(each.good) == self.shop.differs(first.good) for each in later]
        self.figures["passed first rows with a later row that differs"] += not all(alike)
        self.log.append(f"cover {later} {alike=}")
        self.promise.cover(later[: [*alike, False].index(False)])

    def arrived(self, order, part, fate):
        self.figures["requests of a later row, with no decision of its own"] += (
            order,
            part,
        ) not in self.promise.granted
        super().arrived(order, part, fate)
