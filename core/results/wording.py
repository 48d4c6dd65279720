"""Actions, statuses and costs in everyday words."""

from collections.abc import Iterable, Sequence

from .. import shell
from ..actions import FILLING_OPS, Step
from ..pages.observation import Locator
from ..secrets.secrets import HIDDEN, PLACEHOLDER
from ..text import one_line, shorten

MOST_FIELDS_NAMED = 2
STATUS_WORDS = {
    "done": "Done",
    "impossible": "Cannot be done",
    "failed": "Failed",
    "budget": "Stopped at a limit",
    "interrupted": "Interrupted",
    "pending": "Not begun",
    "unknown": "Outcome unknown",
}
# For each op: its words with a target, and without one.
_PHRASES = {
    "click": ("Click {target}", "Click {value}"),
    "type": ("Type {value} into {target}", "Type {value}"),
    "insert": ("Add {value} to {target}", "Type {value}"),
    "select_text": ("Select {value} in {target}", "Select {value}"),
    "select": ("Choose {value} in {target}", "Choose {value}"),
    "press": ("Press {bare} in {target}", "Press {bare}"),
    "hover": ("Point at {target}", "Point"),
    "drag": ("Drag {target} to {value}", "Drag along {bare}"),
    "scroll": ("Scroll {target} {bare}", "Scroll {bare}"),
    "find": ("Find {value}", "Find {value} on the page"),
    "upload": ("Attach {value} to {target}", "Attach {value}"),
    "goto": ("Open {bare}", "Open {bare}"),
    "back": ("Go back", "Go back"),
    "switch_tab": ("Switch to tab {bare}", "Switch to tab {bare}"),
    "close_tab": ("Close the tab", "Close the tab"),
    "wait": ("Wait", "Wait"),
    "collect": ("Copy the list that holds {value}, page by page", "Copy the list that holds {value}"),
    "query": ("Work out {bare}", "Work out {bare}"),
}


def plain_action(steps: Sequence[Step]) -> str:
    """Returns steps as one would tell them to a person: `Type “tea” into “Search”, then press Enter in “Search”`."""
    phrases, filling = list(map(_phrase, steps)), sum(step.op in FILLING_OPS for step in steps)
    if filling > MOST_FIELDS_NAMED:
        phrases = [f"Fill in {filling} fields", *(_phrase(step) for step in steps if step.op not in FILLING_OPS)]
    return capitalized(", then ".join(phrase[:1].lower() + phrase[1:] for phrase in phrases))


def control_name(step: Step) -> str:
    """Returns what a step sends with, as a noun: `“Save” button`."""
    control = step.element
    if step.op == "click" and control:
        return f"{_target(control)} {control.role}" if control.name else f"An unnamed {control.role}"
    if step.op == "press":
        return f"The {step.value} key in {_target(control)}" if control else f"The {step.value} key"
    return f"An edit of {_target(control)}" if step.op in FILLING_OPS and control else capitalized(_phrase(step))


def _phrase(step: Step) -> str:
    with_target, without = _PHRASES.get(step.op, ("{op} {target} {bare}", "{op} {bare}"))
    bare = shorten(one_line(step.destination.name if step.destination else step.value or ""), 120)
    value = "a password" if bare == HIDDEN else f"“{bare}”"
    value = f"the secret {secret[1]}" if (secret := PLACEHOLDER.fullmatch(bare)) else value
    phrase, target = (with_target, _target(step.element)) if step.element else (without, "")
    return phrase.format(op=step.op, target=target, value=value, bare=bare).strip()


def _target(element: Locator) -> str:
    return f"“{shorten(element.name, 80)}”" if element.name else f"an unnamed {element.role}"


def capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]


def counted(number: int, noun: str) -> str:
    return f"1 {noun}" if number == 1 else f"{number:,} {noun}s"


def why_cost_is_unknown(unpriced_models: Iterable[str]) -> str:
    names = list(dict.fromkeys(unpriced_models))
    which = " or ".join(f"“{name}”" for name in names) or "the model"
    return f"No price is known for {which}. {price_advice(*names or ['MODEL'])}"


def price_advice(*models: str) -> str:
    flags = " ".join(f"--price {shell.quote(f'{name}=[IN,OUT]')}" for name in models)
    return f"Give one with {flags}, in dollars per million tokens."
