"""A move: steps that may cross pages. It is cut into actions as it runs, each tied to the page that it begins on."""

from collections.abc import Mapping, Sequence
from itertools import pairwise
from uuid import uuid4

from .actions import EDITING_OPS, FILLING_OPS, MOST_STEPS, TABLE_OPS, WAYS_TO_CLICK, Action, Op, Rest, Step, ground
from .pages.names import fitting, nearest
from .pages.observation import Line, Observation
from .text import shorten

EACH, LOOK = "each", "look"
# The ops that steer a move, beside those that act on a page.
MOVE_OPS = {
    LOOK: Op("unused", "unused", "be shown the page at this step too, so that one move can read several"),
    EACH: Op(
        "unused",
        "required",
        "run the move's later steps for every row of value, each time from this page. value: a SELECT on the tables, "
        "or a JSON list of objects. {column} in a name or a value stands for the row's cell. Use it to change or look "
        "at two or more records alike",
    ),
}
PASSIVE_OPS = (LOOK, "wait", "scroll", "find")
MOST_LISTED = 4


def as_move(
    steps: Sequence[Step], page: Observation, ops: Mapping[str, Op], irreversible: bool, repeat: bool
) -> Action:
    """Returns a move of which nothing has been looked up yet. Its numbers are those of the page."""
    steps, problems = _with_one_target(steps, page)
    names, ops = [step.op for step in steps], {**ops, **MOVE_OPS}
    # A collect ends its action, and the move goes on.
    ends = [0, *(at + 1 for at, name in enumerate(names) if name == "collect"), len(steps)]
    parts = [ground(steps[start:end], page, ops) for start, end in pairwise(ends)]
    problems += [part.problem for part in parts]
    body = set(names[names.index(EACH) + 1 :]) if EACH in names else None
    if body is not None and (body <= {LOOK} or body & {EACH, *TABLE_OPS}):
        problems.append("each needs steps after it that do more than look, and none can be each, collect or query")
    if len(steps) > MOST_STEPS:
        problems.append(f"an action has at most {MOST_STEPS} steps")
    rest = Rest(steps=[step for part in parts for step in part.steps], repeat=repeat, document=page.document)
    rest.irreversible, rest.move = irreversible and acts(steps), uuid4().hex[:12]
    return Action(rest=rest, problem="; ".join(dict.fromkeys(filter(None, problems))))


def _with_one_target(steps: Sequence[Step], page: Observation) -> tuple[list[Step], list[str]]:
    """Settles each target that is digits in quotes, which may be an element's number or its name, such as a day's."""
    settled, problems = list[Step](), []
    for step in steps:
        if step.name and step.target is not None:
            is_number = step.target in page.elements and not any(each.name or each.op == EACH for each in settled)
            if is_number and any(line.id != step.target for line in fitting(page, step.op, step.name)):
                problems.append(f"{step.name} is one element's number and another's name. Give the number unquoted")
            step = step.model_copy(update={"name" if is_number else "target": None})
        settled.append(step)
    return settled, problems


def begun(move: Action, page: Observation, ops: Mapping[str, Op]) -> Action:
    """Returns the move with its first action tied to the page that it was written for, if that takes no name."""
    assert move.rest is not None
    if move.problem or not move.rest.steps or move.rest.steps[0].name or move.rest.steps[0].op in MOVE_OPS:
        return move
    return next_action(move.rest, page, ops)


def next_action(rest: Rest, page: Observation, ops: Mapping[str, Op]) -> Action:
    """Returns the steps up to the next that has to be looked up, or the first with the reason why it does not fit."""
    first, ids_hold = rest.steps[0], rest.document == page.document
    if len(found := _targets_of(first, page, ids_hold)) != 1 and (first.name or first.element):
        return Action(steps=[first], rest=_after(rest, 1), problem=_misfit(first, found, page))
    steps = [first.model_copy(update={"name": None, "target": found[0].id}) if found else first]
    for step in rest.steps[1:]:
        stays = not step.element or [line.id for line in _targets_of(step, page, ids_hold)] == [step.target]
        # After a step on a page that the model may not have seen, only a field's own key stays with it.
        is_apart = first.name is not None and steps[-1].op not in (*FILLING_OPS, *EDITING_OPS)
        if step.name or step.op in MOVE_OPS or steps[-1].op in TABLE_OPS or is_apart or not stays:
            break
        steps.append(step)
    action = with_rest(ground(steps, page, ops), rest)
    if not ids_hold and any(step.destination for step in steps):
        action.problem = "the number to drag onto is one of another page"
    return action


def misfit_ahead(steps: Sequence[Step], page: Observation) -> str:
    """Returns why a name does not fit, among the steps that fill in this page and the one after them, or ""."""
    for step in steps:
        if step.name and len(found := fitting(page, step.op, step.name)) != 1 and not may_be_text(step, page):
            return _misfit(step, found, page)
        if step.op not in FILLING_OPS:
            break
    return ""


def may_be_text(step: Step, page: Observation) -> bool:
    """Returns whether a step's name may be that of a plain text to click, since no element has it."""
    name = step.name
    is_plain = name is not None and step.op == "click" and not (name.role or name.within)
    return is_plain and step.value in (None, *WAYS_TO_CLICK) and not _targets_of(step, page, ids_hold=False)


def with_rest(action: Action, rest: Rest) -> Action:
    """Returns an action that is made of the first steps of `rest`. The move's flag is for its last step."""
    later = _after(rest, len(action.steps))
    flags = {"irreversible": rest.irreversible and acts(action.steps) and not acts(later.steps), "repeat": rest.repeat}
    return action.model_copy(update=flags | {"rest": later})


def acts(steps: Sequence[Step]) -> bool:
    """Returns whether any of the steps may write."""
    return any(step.op not in PASSIVE_OPS for step in steps)


def _after(rest: Rest, count: int) -> Rest:
    return rest.model_copy(update={"steps": rest.steps[count:]})


def _targets_of(step: Step, page: Observation, ids_hold: bool) -> list[Line]:
    if step.name:
        return fitting(page, step.op, step.name)
    if (then := step.element) is None:
        return []
    line = page.elements.get(step.target or 0) if ids_hold else None
    return [line] if line and (line.locator == then or line.was(then)) else page.matches(then)


def _misfit(step: Step, found: list[Line], page: Observation) -> str:
    target = step.name or step.element
    if found:
        return f"{target} fits {len(found)} elements: {_listed(found)}"
    near = nearest(page, step.op, step.name) if step.name else []
    return f"{target} fits no element that can be used now" + (f". Nearest: {_listed(near)}" if near else "")


def _listed(lines: list[Line]) -> str:
    return "; ".join(shorten(str(line), 120) for line in lines[:MOST_LISTED])
