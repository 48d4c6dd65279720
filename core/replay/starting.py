"""Where a batch's row joins a path: after its sign-in, whose session all rows share, and after its fixed links."""

import re
from collections.abc import Sequence
from itertools import takewhile
from typing import Literal, Self
from urllib.parse import urljoin, urlsplit

from pydantic import BaseModel

from ..actions import Action, Step
from ..hosts import host_of
from ..pages.observation import Locator
from ..writes.guesses import SIGN_IN
from .recording import RecordedAction, RecordedOutcome, Recording
from .records import is_shown

ShutOut = Literal["signed_out", "throttled"]  # why a row has ended before it sent anything
WHY_SHUT_OUT: dict[ShutOut, str] = {
    "signed_out": "The session has ended",
    "throttled": "The site answered that there are too many requests (HTTP 429)",
}


def sign_in_length(moves: Sequence[RecordedAction]) -> int:
    """Returns how many actions lead up to the end of a sign-in that comes before any other write."""
    before_writing = takewhile(lambda move: not move.makes_a_change, moves)
    return max((number for number, move in enumerate(before_writing, 1) if move.sign_in), default=0)


def without_sign_in(recording: Recording, url: str) -> tuple[Recording, str]:
    """Returns the path that follows its sign-in, and the page where that begins. `url` is where all of it began."""
    if not (length := sign_in_length(recording.moves)):
        return recording, url
    last = recording.moves[length - 1]
    landed = last.outcome.url
    # A form's own reply is no page that a GET would show, and secrets and permits are bound to the start URL's host.
    loads = all(landed != request.url for request in last.requests) and host_of(landed) == host_of(url)
    return _from(recording, length), landed if loads else url


def without_links(recording: Recording, url: str, trusts_reads: bool = False) -> tuple[Recording, str]:
    """Returns the path that follows its first links, and the page that they lead to, which can be loaded at once.

    With `trusts_reads`, those include a link that was held and then passed as a read.
    """
    count, varying = 0, {each.move for each in recording.parameters}
    for move in recording.moves[:-1]:
        passes = all(trusts_reads and is_read for is_read in move.outcome.holds.values())
        if count in varying or not (passes and _is_fixed_link(move, url)):
            break
        count, url = count + 1, move.outcome.url
    return _from(recording, count), url


def _is_fixed_link(move: RecordedAction, url: str) -> bool:
    """Returns whether the action only loaded its link's address.

    One with a number may be the next item's another time.
    """
    step, *others = move.action.steps
    if others or step.op != "click" or step.value or not (step.element and step.element.href):
        return False
    landed = urlsplit(move.outcome.url)
    only_loads = not (move.action.irreversible or move.outcome.write or move.read_first)
    direct = urljoin(url, step.element.href) == move.outcome.url != url and host_of(move.outcome.url) == host_of(url)
    return only_loads and direct and not (landed.fragment or re.search(r"\d", landed.path + landed.query))


def _from(recording: Recording, first: int) -> Recording:
    parameters = [each.model_copy(update={"move": each.move - first}) for each in recording.parameters]
    return recording.model_copy(update={"moves": recording.moves[first:], "parameters": parameters})


class SignIn(BaseModel):
    """The way to sign in, as one run found it."""

    id: str  # of that run, which also names the session that it got
    url: str  # where the moves begin
    moves: list[RecordedAction]
    controls: list[Locator]  # those that show only while signed out

    @classmethod
    def of(cls, id: str, url: str, recording: Recording) -> Self | None:
        """Returns the sign-in with which the path begins, if it has one."""
        if not (length := sign_in_length(recording.moves)):
            return None
        moves, later = recording.moves[:length], recording.moves[length:]
        used = [step.element for move in moves for step in move.action.steps if step.element]
        controls = [each for each in used if each.password or SIGN_IN.search(each.name)]
        controls = [each for each in controls if not any(is_shown(each, move.before) for move in later)]
        return cls(id=id, url=url, moves=moves, controls=controls)

    def before(self, recording: Recording, url: str) -> Recording:
        """Returns the path that signs in, and then follows the recording from its page at `url`."""
        moves = list(self.moves)
        if moves[-1].outcome.url != url:
            action, outcome = Action(steps=[Step(op="goto", value=url)]), RecordedOutcome(url=url, seconds=0)
            moves.append(RecordedAction(subgoal="Open the page where the task goes on", action=action, outcome=outcome))
        parameters = [each.model_copy(update={"move": each.move + len(moves)}) for each in recording.parameters]
        return recording.model_copy(update={"moves": [*moves, *recording.moves], "parameters": parameters})
