"""What an action did, kept so that a replay can tell whether it does the same again."""

import re
from collections.abc import Mapping, Sequence

from pydantic import BaseModel

from .actions import Action, Step
from .evidence import words
from .page import Line, Locator, Observation
from .planning import page_kind
from .text import digest, without_clocks_and_tokens
from .writes import Hold

MOST_LINES = 4


class Footprint(BaseModel):
    url: str  # where it led
    seconds: float  # on the run's clock, before the model saw the outcome
    appeared: list[str] = []  # after a write, the first lines that were not there before
    alerts: int = 0
    noted: bool = False  # the model took notes on the page that followed
    holds: dict[str, bool] = {}  # by signature, all that the gate held, and whether it passed as a read
    write: str | None = None
    status: int | None = None


class Move(BaseModel):
    subgoal: str
    action: Action
    prediction: str = ""
    footprint: Footprint
    read_first: bool = False  # the page before it holds a part of the answer
    copied: list[str] = []  # typed values that came from a page


class Script(BaseModel):
    moves: list[Move]
    complete: bool  # the moves alone carry out the task
    reads: bool  # the answer is information from the site
    confidence: float
    delivered: list[str] = []
    changed: bool = False  # it has new values
    verdicts: dict[str, bool] = {}  # by shape, whether a request that no action caused only reads


def signature(hold: Hold) -> str:
    """Equal for the same requests and dialog with other values."""
    requests = {(each.method, page_kind(each.url), *sorted(map(_generic, each.fields))) for each in hold.requests}
    return digest(sorted(requests), bool(hold.dialog))


def _generic(text: str) -> str:
    return re.sub(r"\d[\d.,]*", "0", words(without_clocks_and_tokens(text)))


def appeared(before: Observation, after: Observation) -> list[str]:
    old = {line.text for line in before.lines}
    new = [line for line in after.lines if line.id is None and line.text not in old and words(line.text)]
    return [line.text[:300] for line in sorted(new, key=lambda line: not line.fleeting)[:MOST_LINES]]


def alerts(page: Observation) -> int:
    return sum(line.fleeting for line in page.lines)


def departure(recorded: Footprint, page: Observation, status: int | None, wrote: bool, changed: bool) -> str:
    """How the outcome differs from the recorded one. Empty if it does not."""
    if wrote != bool(recorded.write):
        return "it sent a write, unlike before" if wrote else "it sent no write, unlike before"
    if (status or 0) // 100 != (recorded.status or 0) // 100:
        return f"the server answered {status or 'nothing'}, and before it answered {recorded.status or 'nothing'}"
    then, now = (page_kind(url).partition("#")[0].split("/") for url in (recorded.url, page.url))
    # A new value may well lead to another item's page, in the same section of the site.
    if (then != now and not (changed and len(then) == len(now) > 4 and then[:4] == now[:4])) or (
        page.status or 0
    ) >= 400:
        return f"it led to {page.url}, and before it led to {recorded.url}"
    shown = [f" {_generic(line.text[:300])} " for line in page.lines]
    if missing := [text for text in recorded.appeared if not any(f" {_generic(text)} " in line for line in shown)]:
        return f"the page does not show this, as it did before: {missing[0]}"
    return "the page shows an alert, unlike before" if wrote and alerts(page) > recorded.alerts else ""


def relocated(steps: Sequence[Step], page: Observation) -> list[Step] | str:
    """The steps with this page's ids, or why there are none."""
    found = []
    for step in steps:
        ids = []
        for locator in (step.element, step.destination):
            lines = _fitting(locator, page) if locator else []
            if locator and len(lines) != 1:
                return f"{len(lines)} elements look like {locator}" if lines else f"{locator} is not on the page"
            ids.append(lines[0].id if lines else None)
        found.append(Step(op=step.op, target=ids[0], value=step.value if ids[1] is None else str(ids[1])))
    return found


def _fitting(wanted: Locator, page: Observation) -> list[Line]:
    """Never a guess: of several "Delete" buttons only the one in the same row fits, even if it alone is left."""
    lines = [line for line in page.elements.values() if line.role == wanted.role]
    lines = [line for line in lines if _same(line.locator.name, wanted.name)]
    for name in ("href", "field"):
        value = getattr(wanted, name)
        same = [line for line in lines if value and getattr(line.locator, name) == value]
        if same and (name == "href" or (len(same) == 1 and wanted.role in ("textbox", "combobox", "searchbox"))):
            return same[:1]
    if wanted.context:
        lines = [line for line in lines if _same(line.locator.context, wanted.context)]
    return lines[:1] if len({line.href for line in lines}) == 1 and lines[0].href else lines


def _same(one: str, other: str) -> bool:
    return one.casefold() == other.casefold()


def substitute(text: str, changes: Mapping[str, str]) -> str:
    """All changes at once, and whole words only: 1=2 leaves 17 alone."""
    if not changes:
        return text
    olds = sorted(changes, key=len, reverse=True)
    pattern = "|".join(
        "(" + r"(?<![a-z\d])" * old[0].isalnum() + re.escape(old) + r"(?![a-z\d])" * old[-1].isalnum() + ")"
        for old in olds
    )
    return re.sub(pattern, lambda match: changes[olds[(match.lastindex or 1) - 1]], text, flags=re.IGNORECASE)


def with_values(move: Move, changes: Mapping[str, str]) -> Move:
    move = move.model_copy(deep=True)
    move.subgoal, move.prediction = (substitute(text, changes) for text in (move.subgoal, move.prediction))
    move.footprint.appeared = [substitute(text, changes) for text in move.footprint.appeared]
    move.copied = [value for value in move.copied if substitute(value, changes) == value]
    for step in move.action.steps:
        step.value = step.value and substitute(step.value, changes)
        for locator in filter(None, (step.element, step.destination)):
            name, context = substitute(locator.name, changes), substitute(locator.context, changes)
            if (name, context) != (locator.name, locator.context):
                locator.name, locator.context, locator.href = name, context, ""
    return move
