"""The random walk: short episodes of random actions, each from a page that an earlier one has reached."""

import time
from collections.abc import Callable
from random import Random

from ..core.actions import Action, ground
from ..core.config.settings import Settings
from ..core.errors import Outage, StartPageError
from ..core.pages.changes import describe_changes
from ..core.pages.observation import Observation
from ..core.pages.rendering import render, window
from ..core.text import quoted
from ..core.writes.hold import Hold
from .folder import WalkFolder
from .links import OFF_SITE
from .mapping import SeenKind
from .moves import WalkMove, choose, moves_on, steps_of
from .session_watch import SessionWatch
from .state import WalkState
from .transitions import Transition
from .visitor import Visitor

# The paper's actions are on average 4.4 deep in their trajectories, as those of an episode of 8 are.
EPISODE_STEPS = 8
MOST_RESTARTS = 12
PUBLISH_EVERY = 50
MOST_SKIPPED = 500
RECORDED, WRITE, BLOCKED, FAILED, EMPTY = "recorded", "would write", "blocked", "failed", "empty"


class Walker:
    def __init__(self, visitor: Visitor, folder: WalkFolder, settings: Settings) -> None:
        self._visitor, self._state, self._advisor = visitor, visitor.state, visitor.advisor
        self._folder, self._page_tokens = folder, settings.page_tokens
        self._watch = SessionWatch(visitor, has_session=bool(settings.session or settings.basic_auth))
        self._left = 0  # steps of the current episode
        self._kind = ""  # of the current page
        self._last: WalkMove | None = None

    async def walk(self, report: Callable[[WalkState], None]) -> None:
        """Takes the steps that are left, and saves each."""
        state, began = self._state, time.monotonic() - self._state.seconds
        await self._watch.open_start_page()
        self._arrive().depth = 0
        self._left = 0 if state.steps else EPISODE_STEPS
        report(state)
        while state.steps < self._visitor.plan.steps:
            transition = await self._step()
            state.seconds = time.monotonic() - began
            self._folder.save(state, transition)
            if state.steps % PUBLISH_EVERY == 0:
                self._folder.publish(state)
            report(state)
            if self._advisor:
                self._advisor.check()
        await self._watch.open_start_page()

    async def _step(self) -> Transition | None:
        """Takes one action, and returns its transition unless it failed, changed nothing or would have written."""
        state, visitor = self._state, self._visitor
        random = Random(f"{state.seed} {state.steps}")
        move = await self._next_move(random)
        before, origin = visitor.page, self._kind
        steps = steps_of(move, before, visitor.forms, random)
        action = ground(steps, before)
        picture = await visitor.picture() if visitor.plan.screenshots else None
        state.tries[move.key(before)] += 1
        if origin in state.map.kinds:
            state.map.kinds[origin].steps += 1
        outcome = await self._perform(move, action, ground(steps, visitor.real_page))
        transition = await self._describe(before, origin, action) if outcome == RECORDED else None
        state.steps, self._left = state.steps + 1, self._left - 1
        state.outcomes[EMPTY if outcome == RECORDED and transition is None else outcome] += 1
        if transition and picture and (after := await visitor.picture()):
            names = {f"{state.steps:06}-before.jpg": picture, f"{state.steps:06}-after.jpg": after}
            transition.screenshots = [self._folder.save_picture(*each) for each in names.items()]
        # After these the page may show an error that a user would never see, or still hold a write to send.
        if outcome != RECORDED or visitor.screen.trust == "sealed":
            self._left = 0
        return transition

    async def _next_move(self, random: Random) -> WalkMove:
        for tried in range(MOST_RESTARTS):
            if self._left <= 0 or tried:
                await self._restart(random, from_start=tried == MOST_RESTARTS - 1)
            moves = self._open_moves() if self._left > 0 else []
            while moves:
                move = choose(moves, self._visitor.page, self._state.tries, random)
                link = move.line.href
                if not (link and await self._visitor.links.ask(link, f"{move.op} {move.line.locator}")):
                    return move
                if self._advisor:
                    self._advisor.check()
                moves = [each for each in moves if each.line.href != link and not self._why_skipped(each)]
        raise Outage("The site has no link or control that the walk may use")

    def _open_moves(self) -> list[WalkMove]:
        page = self._visitor.page
        shown = [page.lines[index] for index in sorted(window(page, self._page_tokens))]
        moves = [move for move in moves_on(shown) if not self._why_skipped(move)]
        tries = self._state.tries
        untried = [move for move in moves if move.op == "click" and move.key(page) not in tries]
        if kind := self._state.map.kinds.get(self._kind):
            kind.untried = sorted({move.key(page) for move in untried})
        if self._last and len({move.key(page) for move in untried if move.line.mark == "new"}) > 1:
            tries[self._last.key(page)] = 0
        return moves

    def _why_skipped(self, move: WalkMove) -> str:
        why, skipped = self._visitor.links.why_skipped(move.line, self._visitor.page.url), self._state.skipped
        if why and why != OFF_SITE and move.line.href and len(skipped) < MOST_SKIPPED:
            skipped.setdefault(self._visitor.links.kind(move.line.href), f"{quoted(move.line.text, 40)}: {why}")
        return why

    async def _restart(self, random: Random, from_start: bool) -> None:
        url = None if from_start else self._state.map.restart_url(self._state.tries, random)
        self._left, self._last = 0, None
        try:
            await (self._visitor.open(url) if url else self._watch.open_start_page())
        except StartPageError:
            await self._watch.open_start_page()
        if await self._watch.page_is_sound():
            self._arrive()
            self._left = EPISODE_STEPS

    def _arrive(self) -> SeenKind:
        visitor, site_map = self._visitor, self._state.map
        self._kind = site_map.kind_of(visitor.page.url)
        return site_map.visit(visitor.page, visitor.forms, visitor.typed)

    async def _perform(self, move: WalkMove, shown: Action, action: Action) -> str:
        """Performs the action, adds what it shows to the map, and returns how it ended."""
        visitor, site_map, origin = self._visitor, self._state.map, self._kind
        downloads, opener, url = visitor.downloads, self._opener(move), visitor.page.url
        outcome = await visitor.attempt(action, move.trust, move.line.text, str(shown))
        self._watch.suspects = visitor.screen.followed or self._watch.suspects
        if isinstance(outcome, Hold):
            if outcome.requests and move.op == "click":
                site_map.add_write(origin, move.line, visitor.hider.hold(outcome).requests[0], visitor.typed)
            return WRITE
        if visitor.downloads > downloads:
            self._state.barred |= dict.fromkeys(visitor.screen.followed[-1:], "it is a file")
            return FAILED
        blocked = bool(visitor.screen.refused)
        if not await self._watch.page_is_sound() or blocked or outcome.failed:
            return BLOCKED if blocked else FAILED
        if move.op == "type" and visitor.page.url != url:
            site_map.note_search(visitor.page.url, action.steps[0].value or "")
        way = "search in" if len(action.steps) > 1 and move.op == "type" else move.op
        site_map.connect(origin, f"{opener}{way} {move.line.role} {quoted(move.line.text, 40)}", self._arrive())
        self._last = move
        return RECORDED

    def _opener(self, move: WalkMove) -> str:
        """Returns the words for the action that has just revealed the move's element, if one has."""
        if move.line.mark != "new" or (last := self._last) is None or last.op not in ("click", "hover"):
            return ""
        return f"{last.op} {last.line.role} {quoted(last.line.text, 40)}, then "

    async def _describe(self, before: Observation, kind: str, action: Action) -> Transition | None:
        after, hider = self._visitor.page, self._visitor.hider
        before = hider.page(before)  # The second page may have shown that a text of the first is a secret.
        changes = describe_changes(before, after)
        described = await self._advisor.describe(before, str(action), after) if changes and self._advisor else None
        if not (changes := changes if described is None else described):
            return None
        return Transition(
            url=before.url,
            page=render(before, self._page_tokens),
            action=hider.text(str(action)),
            changes=[hider.text(change) for change in changes],
            kind=kind,
            described_by="diff" if described is None else "model",
        )
