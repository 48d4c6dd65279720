"""Groups a run's events into stages, each with its search tree. Trees are rebuilt, so a killed run has them too."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Any

from ...core.results.account import Change
from ...core.results.look import Look
from ...core.tree import Ref
from .records import DrawnEdge, Event, ModelCall

EXPANDING = ("expand", "conactu")


@dataclass
class EventGroup:
    """A part of the report that has events: a stage or a tried action."""

    id: str
    events: list[Event] = field(default_factory=list)
    before: str | None = None  # the screenshot of the page on which it began
    step: int | None = None  # of an action: it was the nth of the run to be tried

    def last(self, name: str) -> Any:
        """Returns the latest value that one of its events gave that field."""
        values = (getattr(event, name) for event in reversed(self.events))
        return next((value for value in values if value not in (None, [])), None)

    @property
    def seconds(self) -> float:
        """When its first node ended."""
        return self.events[0].seconds if self.events else 0

    @property
    def calls(self) -> list[str]:
        return [call for event in self.events for call in event.calls]

    @property
    def picture(self) -> str | None:
        return self.last("screenshot") or self.before


@dataclass(kw_only=True)
class TriedAction(EventGroup):
    """An edge of a search tree. One that was never tried has no events."""

    edge: DrawnEdge
    proposed_in: list[str] = field(default_factory=list)  # model calls
    changes: list[Change] = field(default_factory=list)
    page: int = 0  # the node of the tree that it acts from


@dataclass
class Row:
    tried: TriedAction
    rails: list[bool]  # for each level down to its own: whether a sibling follows
    has_children: bool


@dataclass(kw_only=True)
class Stage(EventGroup):
    """An analysis and what came of it: a subgoal's search, a question, or the end of an attempt."""

    attempt: int
    number: int | None = None  # of the subgoal
    pages: dict[int, list[TriedAction]] = field(default_factory=dict)

    @property
    def kind(self) -> str:
        nodes = {event.node for event in self.events if not event.withdrawn}
        named = (("subgoal", self.number), ("ending", "conclude" in nodes), ("question", "ask_user" in nodes))
        return next((kind for kind, fits in named if fits), "analysis")

    @property
    def look(self) -> Look | None:
        """What its `verify` found, if that ran."""
        events = (event for event in reversed(self.events) if event.node == "verify")
        return next((Look(verified=event.verified, checks=event.checks) for event in events), None)

    @property
    def planned(self) -> Event | None:
        return next((event for event in reversed(self.events) if event.mode and event.u_plan is not None), None)

    @property
    def actions(self) -> list[TriedAction]:
        return [tried for actions in self.pages.values() for tried in actions]

    @property
    def steps(self) -> list[TriedAction]:
        """The actions that were tried, in that order."""
        return sorted((tried for tried in self.actions if tried.events), key=lambda tried: tried.events[0].line)

    def rows(self, page: int = 0, rails: Sequence[bool] = ()) -> Iterator[Row]:
        actions = self.pages.get(page, [])
        for tried in actions:
            child, own = tried.edge.child, [*rails, tried is not actions[-1]]
            below = list(self.rows(child, own)) if child is not None and child > page else []
            yield Row(tried, own, bool(below))
            yield from below

    def action_at(self, ref: Ref | None) -> TriedAction | None:
        actions = self.pages.get(ref.node, []) if ref else []
        return actions[ref.edge] if ref and ref.edge is not None and 0 <= ref.edge < len(actions) else None

    def leading_to(self, page: int) -> TriedAction | None:
        return next((tried for tried in self.actions if tried.edge.child == page > tried.page), None)


def stages_of(events: Sequence[Event], calls: Sequence[ModelCall]) -> list[Stage]:
    stages: list[Stage] = []
    attempt, subgoals, steps, picture = 1, 0, 0, None
    for group in _grouped(_with_merged_calls(events, calls)):
        stage = Stage(f"s{len(stages)}", attempt=attempt, before=picture)
        if any(event.mode for event in group):
            stage.number = subgoals = subgoals + 1
        _TreeBuilder(stage).build(group)
        stages.append(stage)
        attempt += stage.kind == "ending"
        for tried in stage.steps:
            tried.step = steps = steps + 1
        picture = _picture_at_end(stage, group)
    return stages


def _with_merged_calls(events: Sequence[Event], calls: Sequence[ModelCall]) -> Iterator[Event]:
    """Yields the events, adding the last merged call to each analysis or expansion that used its reply."""
    schemas, merged = {call.id: call.reply_schema for call in calls}, []
    for event in events:
        made = {schemas.get(call): call for call in event.calls}
        if "Turn" in made:
            merged = [made["Turn"]]
        elif event.node in ("analyze", "expand") and not made.keys() & {"Analysis", "Candidates"}:
            event = event.model_copy(update={"calls": [*merged, *event.calls]})
        yield event


def _grouped(events: Iterable[Event]) -> list[list[Event]]:
    groups: list[list[Event]] = []
    for event in events:
        # An analysis that is run again after a crash begins no new stage.
        if not groups or (event.node == "analyze" and groups[-1][-1].node != "analyze"):
            groups.append([])
        groups[-1].append(event)
    return groups


def _picture_at_end(stage: Stage, events: list[Event]) -> str | None:
    """Returns the screenshot of the page on which a stage ended, which need not be the last one that it saw."""
    left = next((event for event in reversed(events) if event.node == "mcts"), None)
    if left is None:
        return stage.picture
    there = [tried for tried in stage.actions if tried.edge.branch and tried.last("url") == left.url]
    kept = [tried for tried in there if tried.edge.branch == "accept" or tried.last("write")]
    if kept:
        done = [tried for tried in kept if tried.last("write") or left.outcome == "done"]
        return max(done or kept, key=lambda tried: (0 if done else tried.edge.score or 0, tried.step)).picture
    return stage.picture if left.url == next((event.url for event in events if event.url), None) else None


class _TreeBuilder:
    """Gives each of a stage's events to the action that it is about, or else to the stage."""

    def __init__(self, stage: Stage) -> None:
        self._stage = stage
        self._cursor: Ref | None = None
        self._expansion: list[str] | None = None

    def build(self, events: list[Event]) -> None:
        for event in events:
            if event.node == "select" or event.at:
                self._cursor = event.at
            if event.node in EXPANDING:
                self._expand(event)
            elif event.node == "mcts":
                self._finish(event)
            elif event.node != "conclude" and (tried := self._stage.action_at(self._cursor)):
                self._try(tried, event)
            elif event.node != "select":
                self._stage.events.append(event)

    def _expand(self, event: Event) -> None:
        stage, page = self._stage, self._cursor.node if self._cursor else 0
        owner = stage.leading_to(page) or stage
        if event.node == "expand":
            self._expansion = event.calls
        # An expansion that gave no candidate has no row of its own, so it is shown with its page.
        if event.stopped or event.candidates == []:
            owner.events.append(event.model_copy(update={"calls": self._expansion or []}))
        if event.candidates is None or self._expansion is None:
            return
        actions = stage.pages.setdefault(page, [])
        for old in actions:
            old.edge.closed = old.edge.closed or old.edge.score is None
        for candidate in event.candidates:
            edge = candidate.model_copy(update={"eu": event.eu, "au": event.au})
            name = f"{stage.id}-{page}-{len(actions)}"
            calls = [*self._expansion, *event.calls]
            actions.append(TriedAction(name, before=owner.picture, edge=edge, proposed_in=calls, page=page))
        self._expansion = None  # A `conactu` that is run again after a crash adds nothing.

    def _try(self, tried: TriedAction, event: Event) -> None:
        if event.node == "backprop":
            each: TriedAction | None = tried
            for counts in reversed(event.path):
                if each:
                    each.edge.n, each.edge.q = counts["n"], counts["q"]
                    each = self._stage.leading_to(each.page)
        elif event.node != "select":
            tried.events.append(event)
        for name in ("score", "reason", "branch", "child", "imagined", "prediction"):
            if (value := getattr(event, name)) is not None:
                setattr(tried.edge, name, value)

    def _finish(self, event: Event) -> None:
        """Replaces the rebuilt tree with the one that the `mcts` event holds, if it has one."""
        stage, self._cursor = self._stage, None
        stage.events.append(event)
        for page, drawn in enumerate(event.tree or []):
            actions = stage.pages.setdefault(page, [])
            for index, edge in enumerate(drawn.edges):
                if index == len(actions):
                    actions.append(TriedAction(f"{stage.id}-{page}-{index}", edge=edge, page=page))
                actions[index].edge = edge.model_copy(update={"steps": actions[index].edge.steps})
