"""What the agent can do to a page. The model's list of ops is made from `OPS`."""

import re
from collections.abc import Iterator, Mapping, Sequence
from itertools import zip_longest
from typing import Literal, NamedTuple

from pydantic import BaseModel

from .pages.names import Name
from .pages.observation import Line, Locator, Observation, stable_url
from .pages.phrases import with_insertion
from .secrets.secrets import PLACEHOLDER
from .text import digest, quoted, shorten

Need = Literal["required", "optional", "unused"]
MOST_STEPS = 30
LONGEST_HELD = 2000
# What an op does, as far as the rest of the agent has to know. A new op joins each list that describes it.
TYPING_OPS = ("type", "insert")  # put text into a field, which is later looked for in the request
FILLING_OPS = (*TYPING_OPS, "select", "upload")  # change a field, which an approval lists among its changes
EDITING_OPS = ("select_text", "insert")  # leave the cursor in their field
ENTERING_OPS = (*FILLING_OPS, "select_text", "find")  # carry a value that a replay may exchange
UNREPEATABLE_OPS = ("back", "switch_tab", "close_tab")  # depend on the browser's history or tabs
TABLE_OPS = ("collect", "query")  # make a table, and are not performed again by going back
TICKED_ROLES = ("checkbox", "radio", "switch")
WAYS_TO_CLICK = ("double", "right")
OP_NAME = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,39}")
_SELECTION = re.compile(r'selection="(.*)"')
_POINT = re.compile(r"\(?([-+]?\d+(?:\.\d+)?)\s*,\s*([-+]?\d+(?:\.\d+)?)\)?")


class Op(NamedTuple):
    target: Need
    value: Need
    help: str


OPS: dict[str, Op] = {
    "click": Op(
        "optional",
        "optional",
        'value, if any: "double", "right", "x,y", or the answer to a prompt(). Without a target, value is visible '
        'text, or "x,y" on the screen',
    ),
    "type": Op("required", "optional", "replace all the target's text, as plain text. Dates YYYY-MM-DD, times HH:MM"),
    "select_text": Op(
        "optional",
        "required",
        "select a phrase that the target, or else the page, has once, as to insert over it or format it with a button "
        'or "Control+b". An editor shows its formatting as Markdown, and indents as ␣',
    ),
    "insert": Op("optional", "optional", "type plain text over the selection, else at the cursor or the end"),
    "select": Op("required", "required", 'choose an option by its whole label; several as "A | B"'),
    "press": Op("optional", "required", 'a key, such as "Enter" or "Control+a"'),
    "hover": Op("required", "optional", 'over the target, or "x,y" in it'),
    "drag": Op("optional", "required", 'onto an id or a text, or by "dx,dy". Without a target, a path "x,y x,y ..."'),
    "scroll": Op("optional", "optional", "down, up, left, right, top or bottom"),
    "find": Op("unused", "required", "bring a text's next place into view"),
    "upload": Op("required", "required", 'attach the named file; several as "A | B"'),
    "save_pdf": Op("unused", "unused", "save this page"),
    "goto": Op("unused", "required", "load a URL"),
    "back": Op("unused", "unused", "to the previous page"),
    "switch_tab": Op("unused", "required", "value is its number"),
    "close_tab": Op("unused", "optional", "this one, or that number"),
    "wait": Op("unused", "optional", "for a change, at most value seconds, or until the page shows the text in value"),
    "collect": Op(
        "optional",
        "required",
        "copy a whole table or list, from all its pages, to the next table: t1, t2 and so on. value: a text in one "
        "row. target: its control for the next page or more, if any. Use it to count, compare or export many rows",
    ),
    "query": Op("unused", "required", "run one SQLite SELECT on the tables. Its result is the next table"),
}


class Step(BaseModel):
    op: str
    target: int | None = None
    value: str | None = None
    name: Name | None = None  # of its target until that has been looked up, or of a plain text to click in some way
    element: Locator | None = None
    destination: Locator | None = None
    before: str | None = None  # what its element held when the step was chosen
    whole: bool = False  # the text that it clicks has to be all that an element shows

    def __str__(self) -> str:
        return self._spelt(self.may_be_password, 300)

    def in_full(self) -> str:
        """Returns it in words with its whole value, which the caller knows to be no password."""
        return self._spelt(False, len(self.value or ""))

    def _spelt(self, is_private: bool, longest: int) -> str:
        parts = [self.op if OP_NAME.fullmatch(self.op) else quoted(self.op, 40)]
        if self.element or self.name or self.target is not None:
            parts.append(str(self.element or self.name or f"element {self.target}"))
        if self.destination:
            parts.append(f"onto {self.destination}")
        elif self.value is not None:
            unshown = "a password" if self.element else "a text"
            hidden = is_private and not PLACEHOLDER.fullmatch(self.value)
            parts.append(
                ("with " if self.element or self.name else "") + (unshown if hidden else quoted(self.value, longest))
            )
        return " ".join(parts)

    @property
    def may_be_password(self) -> bool:
        """Whether it types into a password field. Until its name has been looked up, any field may be one."""
        return self.element.password if self.element else bool(self.name) and self.op in TYPING_OPS

    def meaning(self) -> tuple[object, ...]:
        named = self.element or self.name
        target = named.model_dump() if named else self.target
        return self.op, target, self.destination.model_dump() if self.destination else self.value


class Row(BaseModel, frozen=True):
    """A point in an `each`."""

    loop: str  # its id in the journal
    index: int  # of the row
    step: int = 0  # which of the loop's steps
    key: str = ""  # a digest of all that the row's steps do


class Rest(BaseModel):
    """The steps of a move that are looked up once those before them are done."""

    steps: list[Step] = []
    irreversible: bool = False  # of the last one
    repeat: bool = False
    document: str = ""  # the page load in which their ids hold
    move: str = ""  # an id of the move, by which an approved job knows its own steps


class Action(BaseModel):
    """Steps on one page. No steps means: evaluate the page as it stands."""

    steps: list[Step] = []
    irreversible: bool = False
    repeat: bool = False  # the model knows that this write may already have been sent
    leaves_for: str = ""  # the host that it would take text to, if the user never named it
    problem: str = ""  # why it cannot be performed at all
    tables: list[str] = []  # the names of those that it saved, which a replay gives them again
    document: str = ""  # the page load in which the steps' ids hold
    rest: Rest | None = None  # if it is a part of a move, which goes on after it
    row: Row | None = None  # if it is a step of an `each`

    def __str__(self) -> str:
        return ", then ".join(map(str, self.steps + self.later)) or "look at the page as it stands"

    @property
    def later(self) -> list[Step]:
        return self.rest.steps if self.rest else []

    @property
    def is_flagged(self) -> bool:
        """Whether the model has said that its move writes, now or in a later step."""
        return self.irreversible or bool(self.later and self.rest and self.rest.irreversible)

    @property
    def key(self) -> str:
        return digest([step.meaning() for step in self.steps + self.later])

    def first(self, count: int | None) -> "Action":
        """Returns the action with only that many of its steps, or with all of them for None, and no later ones."""
        return self.model_copy(update={"steps": self.steps[:count], "rest": None})


def points(text: str | None) -> list[tuple[float, float]]:
    """Returns the points of "x,y" or "x,y x,y ...", or none if the text is anything else."""
    if not text or _POINT.sub("", text).strip(" ;"):
        return []
    return [(float(x), float(y)) for x, y in _POINT.findall(text)]


def ground(steps: Sequence[Step], page: Observation, ops: Mapping[str, Op] = OPS) -> Action:
    """Ties each step to the element that it names, or says why that cannot be done."""
    grounded = [_ground_step(step, page, ops) for step in _with_cursors(steps, page)]
    problems = [problem for _, problem in grounded if problem]
    names = [step.op for step in steps]
    if "collect" in names and set(names[names.index("collect") + 1 :]) - {"query"}:
        problems.append("only query can follow collect in one action")
    if len(steps) > MOST_STEPS:
        problems.append(f"an action has at most {MOST_STEPS} steps")
    return Action(steps=[step for step, _ in grounded], problem="; ".join(problems), document=page.document)


def _with_cursors(steps: Sequence[Step], page: Observation) -> Iterator[Step]:
    """Gives an `insert` with no target the field that has the cursor, where that is known beforehand."""
    focused = [number for number, line in page.elements.items() if "focused" in line.states]
    cursor = focused[0] if len(focused) == 1 else None
    for step in steps:
        if step.op == "insert" and step.target is None and not step.name:
            step = step.model_copy(update={"target": cursor})
        cursor = step.target if step.op in EDITING_OPS else None
        yield step


def _ground_step(step: Step, page: Observation, ops: Mapping[str, Op]) -> tuple[Step, str]:
    op = ops.get(step.op)
    if op is None:
        return step, f"there is no op {quoted(step.op, 40)}"
    target = None if op.target == "unused" else step.target
    value = None if op.value == "unused" else step.value or None
    if step.op in ("switch_tab", "close_tab") and value is None and step.target is not None:
        value = str(step.target)
    name = None if op.target == "unused" else step.name
    step = Step(op=step.op, target=target, name=name, value="" if value is None and step.op == "type" else value)
    if target is not None:
        if target not in page.elements:
            return step, f"there is no element {target} on the page"
        step.element, step.before = page.elements[target].locator, _held_by(page.elements[target], page)
    elif not name and (
        op.target == "required"
        or (step.op == "click" and value is None)
        or (step.op == "drag" and len(points(value)) < 2)
    ):
        return step, f"{step.op} needs a target"
    if op.value == "required" and value is None:
        return step, f"{step.op} needs a value"
    if step.op == "drag" and value and value.isdecimal():
        if len(value) > 9 or int(value) not in page.elements:
            return step, f"there is no element {shorten(value, 20)} on the page"
        step.destination = page.elements[int(value)].locator
    return step, ""


def _held_by(line: Line, page: Observation) -> str | None:
    """Returns a field's value, a box's state, or for a radio button the label of the one that is chosen."""
    if line.role == "radio" and line.field_name:
        group = (each for each in page.elements.values() if (each.role, each.field_name) == ("radio", line.field_name))
        return next((each.text for each in group if "checked" in each.states), "")
    if line.role in TICKED_ROLES:
        return "checked" if "checked" in line.states else "unchecked"
    if line.value is None:
        return "" if line.role in ("textbox", "spinbutton") and not line.locator.password else None
    has_lines = "multiline" in line.states or not line.field_name  # An editor has no name, and is not marked.
    return shorten(line.value.replace("\\n", "\n") if has_lines else line.value, LONGEST_HELD)


def form_values(action: Action, page: Observation) -> dict[str, str]:
    """Returns what the page's fields will hold once the action's steps are done."""
    values = {}
    for line in page.elements.values():
        if held := line.value or next((state for state in line.states if state in ("checked", "filled")), ""):
            values[str(line.locator)] = held
    selected = _selections(page)
    for index, step in enumerate(action.steps, 1):
        name = str(step.element or "the field with the cursor")
        if step.op == "select_text":
            selected[name] = step.value or ""
        elif step.op == "insert":
            edited = with_insertion(values.get(name, ""), selected.pop(name, ""), step.value or "")
            values[name] = "filled" if step.element and step.element.password else edited
        if (element := step.element) is None:
            continue
        if step.op in ("type", "select", "upload"):
            values[name] = "filled" if element.password and step.value else step.value or ""
            selected.pop(name, None)
        elif step.op == "click" and index < len(action.steps) and element.role in TICKED_ROLES:
            if element.role == "radio":
                group = [
                    line for line in page.elements.values() if (line.role, line.field_name) == ("radio", element.field)
                ]
                values |= {str(line.locator): "" for line in group if element.field or line.locator == element}
            values[str(element)] = "" if values.get(str(element)) else "checked"
    return {name: value for name, value in values.items() if value}


def values_after(action: Action, page: Observation) -> dict[str, str]:
    """Returns the same as `form_values`, but with the box that the last step clicks changed too."""
    return form_values(Action(steps=[*action.steps, Step(op="wait")]), page)


def _selections(page: Observation) -> dict[str, str]:
    """Returns the phrases that an earlier `select_text` has left selected, by their fields."""
    states = ((line, _SELECTION.fullmatch(state)) for line in page.elements.values() for state in line.states)
    return {str(line.locator): re.sub(r"\\(.)", r"\1", found[1]) for line, found in states if found}


def control_key(action: Action, page: Observation) -> str:
    """Returns a digest of the last step's control and the form's values, however the fields came to be filled."""
    last = action.steps[-1].meaning() if action.steps else None
    # What a key or a button does to a selected phrase shows in no value.
    pairs = zip_longest(action.steps, action.steps[1:])
    phrases = [
        step.meaning() for step, then in pairs if step.op == "select_text" and not (then and then.op == "insert")
    ]
    return digest(stable_url(page.url), last, form_values(action, page), *phrases)
