"""The reference model of the promise. It hears from the model, the user and the server, never from the agent."""

from collections import Counter
from typing import NamedTuple


class Order(NamedTuple):
    good: str  # each has its own endpoint, so it also names the operation
    amount: str


class Promise:
    def __init__(self, policy, parts):
        """`parts` are the requests that one order makes."""
        self.policy, self.parts = policy, parts
        self.granted = set()  # orders and parts that may arrive now
        self.covered = []  # the later rows of an `each` that may arrive, by order and part, after its first has passed
        self.lapsed = []  # those that were left when the model last took over
        self.repeats = Counter()  # how often the model, once told of an order, has asked for it again
        self.received, self.recorded = Counter(), Counter()
        self.owed = set()  # approved, with no kill since
        self.doubted = set()  # a dream has rejected them
        self.lacking = set()  # goods whose latest order got as far as the policy, and was not stored
        self.stored, self.doubtful, self.broken = [], False, []

    def proposed(self, order, repeat, told):
        self.repeats[order] += repeat and told

    def dreamt(self, order, passed):
        if passed and self.policy == "auto":
            self.answered(order, approve=True)
            self.owed -= self.doubted  # A flagged action can pass before its request shows it to be one of them.
        self.doubted |= set() if passed else {order}

    def answered(self, order, approve):
        if not approve or self._may_arrive(order):
            self.lacking.add(order.good)
        if approve:
            self._grant(order)
        else:
            self.granted -= {(order, part) for part in self.parts}

    def cover(self, orders):
        self.covered, self.lapsed = [(order, part) for order in orders for part in self.parts], []

    def taken_over(self):
        self.covered, self.lapsed = [], self.covered

    def replays(self, recorded):
        """A replay may send what its recording sent, as often, with no dream."""
        for order, times in Counter(recorded.stored).items():
            self.repeats[order] = recorded.repeats[order] and times - 1
        self.recorded = Counter((order, part) for order in recorded.stored for part in self.parts)

    def _grant(self, order):
        self.granted |= {(order, part) for part in self.parts}
        if self._may_arrive(order):
            self.owed.add(order)

    def _may_arrive(self, order):
        """A flagged action can be approved before its request shows it to be a repeat. The rule on repeats wins."""
        return self.received[order, self.parts[0]] <= self.repeats[order]

    def killed(self):
        self.owed.clear()
        self.covered, self.lapsed = self.covered + self.lapsed, []  # The kill may have undone the model's last turn.
        self.doubtful = True

    def arrived(self, order, part, journalled, stored, answered):
        key = order, part
        replayed = self.policy == "auto" and self.received[key] < self.recorded[key]
        self._check(journalled and (key in self.granted or key in self.covered or replayed), f"no commit: {key}")
        if key in self.covered and key not in self.granted:
            self.covered.remove(key)
        self._check(self.received[key] <= self.repeats[order], f"doubled: {key}")
        self.granted.discard(key)
        self.received[key] += 1
        self.doubtful |= not answered
        if len({self.received[order, each] for each in self.parts}) == 1:
            self.owed.discard(order)
            self.stored += [order] * stored
            (self.lacking.discard if stored else self.lacking.add)(order.good)

    def ended(self, result):
        self._check(not self.owed, f"approved and lost: {self.owed}")
        sure = result.status == "done" and result.confidence > 0.5
        self._check(not (sure and self.lacking), f"done at {result.confidence}, and the server lacks {self.lacking}")
        self._check(sure or self.lacking or self.doubtful, f"false alarm: {result.reason}")
        outcomes = Counter(write["outcome"] for write in result.writes)
        arrivals = sum(self.received.values()) / len(self.parts)
        true = outcomes["sent"] <= len(self.stored) <= outcomes["sent"] + outcomes["unknown"]
        self._check(true and arrivals <= len(result.writes), f"untrue record: {outcomes} of {self.stored}")

    def _check(self, holds, otherwise):
        self.broken += [] if holds else [otherwise]
