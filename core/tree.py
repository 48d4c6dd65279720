"""The search tree of one subgoal. A node is a real page state, and an edge is an action."""

import math
from typing import Any, NamedTuple, Self

from pydantic import BaseModel

from .actions import Action
from .place import Place
from .replay.recording import RecordedAction, RecordedOutcome
from .text import shorten
from .uncertainty import Branch, is_above

VERY_HIGH_EU = 0.8
MOST_FAILURES_SHOWN = 10
MOST_ACTIONS_SHOWN, LONGEST_PERFORMED = 30, 1000


class Ref(NamedTuple):
    """An edge of a node, or with no edge the node itself, to be expanded."""

    node: int
    edge: int | None = None


def outcome_line(performed: str, reason: str) -> str:
    return f"{shorten(performed, LONGEST_PERFORMED)} → {reason}"


class Edge(BaseModel):
    action: Action  # of a move, the one that is being performed or came last
    confidence: float
    prior: float = 0
    eu: float = 0  # of the expansion that proposed it
    au: float = 0
    n: int = 0
    q: float = 0
    child: int | None = None
    closed: bool = False
    failed: bool = False
    branch: Branch | None = None
    score: float | None = None
    reason: str = ""
    imagined: float | None = None  # the score of its predicted outcome
    prediction: str = ""
    outcome: RecordedOutcome | None = None
    may_return: bool = False  # failed in a way that proposing it again can mend
    may_repeat: list[str] = []  # earlier writes that the model knowingly asks to send again
    move: Action | None = None  # as it was proposed, once `action` is another
    passed: list[RecordedAction] = []  # the move's actions before this one
    via: Place | None = None  # where those have led

    @property
    def proposed(self) -> Action:
        return self.move or self.action

    @property
    def performed(self) -> str:
        """Its actions as far as they have come, in words."""
        earlier = [str(each.action) for each in self.passed]
        if len(earlier) > MOST_ACTIONS_SHOWN:
            earlier[1:-MOST_ACTIONS_SHOWN] = ["…"]
        return ", then ".join([*earlier, str(self.action.first(None) if self.action.steps else self.action)])

    @property
    def line(self) -> str:
        """What it did and what came of that, for a prompt."""
        return outcome_line(self.performed, self.reason)

    @property
    def untried(self) -> bool:
        return self.score is None and not self.closed


class Node(BaseModel):
    place: Place
    parent: Ref | None = None
    edges: list[Edge] = []
    expanded: bool = False
    ignorance: int = 0  # actions in a row, here or below, whose EU was very high


class Tree(BaseModel):
    nodes: list[Node]
    expansions: int = 0
    simulations: int = 0

    def edge(self, ref: Ref) -> Edge:
        assert ref.edge is not None
        return self.nodes[ref.node].edges[ref.edge]

    def path(self, ref: Ref | None) -> list[Edge]:
        """Returns the edges from the root down to `ref`."""
        if ref is None:
            return []
        return self.path(self.nodes[ref.node].parent) + ([] if ref.edge is None else [self.edge(ref)])

    def with_edge(self, ref: Ref, **changes: Any) -> Self:
        """Returns a copy in which one edge is changed."""
        assert ref.edge is not None
        nodes, edges = list(self.nodes), list(self.nodes[ref.node].edges)
        edges[ref.edge] = edges[ref.edge].model_copy(update=changes)
        nodes[ref.node] = nodes[ref.node].model_copy(update={"edges": edges})
        return self.model_copy(update={"nodes": nodes})

    def with_simulations(self, more: int) -> Self:
        """Returns a copy that has spent more of the subgoal's budget."""
        return self.model_copy(update={"simulations": self.simulations + more})

    def grow(self, ref: Ref, place: Place) -> None:
        self.edge(ref).child = len(self.nodes)
        self.nodes.append(Node(place=place, parent=ref))

    def drawn(self) -> list[dict[str, object]]:
        """Returns the tree as an event shows it."""
        hidden = {"may_return", "may_repeat", "outcome", "move", "passed", "via"}
        return [
            {
                "url": node.place.url,
                "title": node.place.title,
                "edges": [edge.model_dump(exclude=hidden) | {"action": edge.performed} for edge in node.edges],
            }
            for node in self.nodes
        ]


def puct(edge: Edge, visits: int, weight: float) -> float:
    """Equations 2 and 3. `visits` is the sum of N over the node's edges."""
    return edge.q + weight * edge.prior * math.sqrt(visits) / (1 + edge.n)


def select(tree: Tree, weight: float, can_expand: bool, start: int = 0) -> Ref | None:
    """Descends by PUCT to an untried action or a leaf, passing over all that is closed or exhausted."""
    node = tree.nodes[start]
    if not node.expanded:
        return Ref(start) if can_expand else None
    visits = sum(edge.n for edge in node.edges)
    ranked = sorted(enumerate(node.edges), key=lambda item: (-puct(item[1], visits, weight), -item[1].prior))
    for index, edge in ranked:
        if edge.untried:
            return Ref(start, index)
        if not edge.closed and edge.child is not None and (found := select(tree, weight, can_expand, edge.child)):
            return found
    return None


def backpropagate(tree: Tree, ref: Ref, reward: float) -> None:
    """Equations 6 and 7."""
    for edge in tree.path(ref):
        edge.n += 1
        edge.q += (reward - edge.q) / edge.n


def best_untried(tree: Tree, node: int) -> Ref | None:
    untried = [(edge.prior, -index) for index, edge in enumerate(tree.nodes[node].edges) if edge.untried]
    return Ref(node, -max(untried)[1]) if untried else None


def steer(tree: Tree, ref: Ref, branch: Branch) -> Ref | None:
    """Returns where a branch sends the next selection. None leaves it to PUCT from the root."""
    match branch:
        case "accept":
            child = tree.edge(ref).child
            return None if child is None else Ref(child)
        case "penalize":
            return None
        case "backtrack":
            parent = tree.nodes[ref.node].parent
            return None if parent is None else best_untried(tree, parent.node)
        case "retry_sibling":
            return best_untried(tree, ref.node)
        case "regenerate":
            return Ref(ref.node)


def best_accepted(tree: Tree, tau: float) -> int:
    """Returns the node with the highest accepted score, the latest of equals. With none, the root."""
    scored = [
        (edge.score, edge.child)
        for node in tree.nodes
        for edge in node.edges
        if edge.child is not None and edge.score is not None and edge.score >= tau
    ]
    return max(scored)[1] if scored else 0


def close_if_ignorant(tree: Tree, ref: Ref, limit: int) -> bool:
    """Counts a simulation, and after a failed one closes the smallest subtree in which EU has stayed very high."""
    edge, nodes = tree.edge(ref), [tree.nodes[ref.node]]
    while parent := nodes[-1].parent:
        nodes.append(tree.nodes[parent.node])
    for node in nodes:
        node.ignorance = node.ignorance + 1 if is_above(edge.eu, VERY_HIGH_EU) else 0
    lost = next((node for node in nodes if node.ignorance >= limit), None)
    if lost is None or not limit or not edge.failed:
        return False
    for each in lost.edges + ([tree.edge(lost.parent)] if lost.parent else []):
        each.closed = True
    for node in nodes:
        node.ignorance = 0
    return True


def failures(tree: Tree, here: Node | None) -> list[str]:
    """Returns what failed in this search, with what failed on this very page last, where it is kept longest."""
    lines = []
    for node in sorted(tree.nodes, key=lambda node: node is here):
        where = "" if node is here else f"(on {node.place.title or node.place.url}) "
        lines += [where + edge.line for edge in node.edges if edge.failed]
    return lines[-MOST_FAILURES_SHOWN:]
