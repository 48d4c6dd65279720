"""The moves that are legal on a page, and their short wording."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

from ....core.actions import Step
from ....core.pages.observation import Line, Locator, Observation
from ....core.pages.rendering import window
from ....core.secrets.secrets import PLACEHOLDER
from ....core.text import quoted

MOST_CONTROLS = 80
MOST_OPTIONS = 20
_TYPED = ("textbox", "searchbox", "spinbutton")
_UNUSED = ("draggable", "pane")


@dataclass(frozen=True)
class LegalAction:
    op: str
    line: Line | None = None
    value: str | None = None

    @property
    def step(self) -> Step:
        return Step(op=self.op, value=self.value, element=self.line and self.line.locator)

    def __str__(self) -> str:
        return _phrase(self.op, self.line and self.line.locator, self.value)


FINISH = LegalAction("finish")


def _phrase(op: str, element: Locator | None, text: str | None) -> str:
    value = quoted(text or "", 300)
    if element is None:
        return op if text is None else f"{op} {value}"
    target = quoted(element.name, 80) + (f" in {quoted(element.context, 60)}" if element.context else "")
    if op == "type":
        return f"type {value} into {target}"
    if op == "select":  # Given a verb of its own, a small model passes over the list and clicks the button.
        return f"click {value}"
    if op == "click" and element.role in _TYPED:
        return f"focus {target}"
    return f"{op} {value if op == 'press' else target}"


def worded(step: Step) -> str:
    """Returns a step in the words of the move that chose it, without any password that it typed."""
    hidden = step.element and step.element.password and not PLACEHOLDER.fullmatch(step.value or "")
    return _phrase(step.op, step.element, "…" if hidden else step.value)


def takes_text(line: Line) -> bool:
    return line.role in (*_TYPED, "combobox") and not line.options and "readonly" not in line.states


def controls(page: Observation, budget: int) -> list[Line]:
    """Returns the usable elements nearest to the screen, in the page's order."""
    near = [index for index in window(page, budget) if _is_usable(page.lines[index])]
    return [page.lines[index] for index in sorted(near[:MOST_CONTROLS])]


def _is_usable(line: Line) -> bool:
    return line.id is not None and line.role not in _UNUSED and not {"disabled", "covered"} & set(line.states)


def untyped_moves(lines: Sequence[Line], task: str, done: Sequence[str]) -> Iterator[LegalAction]:
    """Yields all moves but typing, less those that would change nothing or undo an earlier one."""
    for line in lines:
        if line.options:
            named_first = sorted(line.options, key=lambda option: option.casefold() not in task.casefold())
            yield from (LegalAction("select", line, each) for each in named_first[:MOST_OPTIONS] if each != line.value)
            continue
        click, toggles = LegalAction("click", line), bool({"checked", "unchecked"} & set(line.states))
        is_chosen_radio = line.role == "radio" and "checked" in line.states
        if is_chosen_radio or (str(click) in done and (toggles or "focused" in line.states)):
            continue
        if not (takes_text(line) and is_filled_in(line, done)):
            yield click
        elif "focused" in line.states and "multiline" not in line.states:
            yield LegalAction("press", line, "Enter")


def is_filled_in(line: Line, done: Sequence[str]) -> bool:
    """Returns whether the field holds what an earlier step typed into it."""
    into = str(LegalAction("type", line)).removeprefix('type ""')
    return bool(line.value or "filled" in line.states) and any(step.endswith(into) for step in done)
