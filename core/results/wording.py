"""Actions, statuses and costs in everyday words. A record has an action only as text, so it is parsed into steps."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from .. import shell
from ..actions import FILLING_OPS
from ..secrets.secrets import HIDDEN, PLACEHOLDER
from ..text import shorten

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
_QUOTED = r'"(?:[^"\\]|\\.)*"'
_STEP = re.compile(
    rf"(?P<op>\w+)(?: (?!with )(?P<role>\S+) (?P<name>{_QUOTED})(?: in (?P<context>{_QUOTED}))?)?"
    rf"(?: onto \S+ (?P<onto>{_QUOTED})(?: in {_QUOTED})?| (?:with )?(?P<value>{_QUOTED}|a password))?(?:, then |\Z)"
)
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


class ParsedStep(NamedTuple):
    op: str
    role: str
    name: str
    context: str
    value: str

    @property
    def target(self) -> str:
        return f"“{self.name}”" if self.name else f"an unnamed {self.role}"

    def __str__(self) -> str:
        with_target, without = _PHRASES.get(self.op, ("{op} {target} {bare}", "{op} {bare}"))
        bare = shorten(self.value, 120)
        value = "a password" if bare == HIDDEN else f"“{bare}”"
        value = f"the secret {secret[1]}" if (secret := PLACEHOLDER.fullmatch(bare)) else value
        phrase = with_target if self.role else without
        return phrase.format(op=self.op, target=self.target, value=value, bare=bare).strip()


def parse_steps(action: str) -> list[ParsedStep]:
    """Returns the steps of what `str(Action)` gave, or none for any other text."""
    steps, position = [], 0
    while position < len(action):
        if (found := _STEP.match(action, position)) is None:
            return []
        name, context, onto = (_unquoted(found[part]) for part in ("name", "context", "onto"))
        value = HIDDEN if found["value"] == "a password" else _unquoted(found["value"])
        steps.append(ParsedStep(found["op"], found["role"] or "", name, context, value or onto))
        position = found.end()
    return steps


def _unquoted(text: str | None) -> str:
    """Returns the text that `quoted` was given."""
    inner = re.sub(r'(\\+)("|\Z)', lambda run: "\\" * (len(run[1]) // 2) + run[2], (text or "")[1:-1])
    return re.sub(r"\\\[(\s*\d+\s*)\\\]", r"[\1]", inner)


def plain_action(action: str) -> str:
    """Returns an action as one would tell it to a person: `Type “tea” into “Search”, then press Enter in “Search”`."""
    steps = parse_steps(action)
    phrases, filling = list(map(str, steps)), sum(step.op in FILLING_OPS for step in steps)
    if filling > MOST_FIELDS_NAMED:
        phrases = [f"Fill in {filling} fields", *(str(step) for step in steps if step.op not in FILLING_OPS)]
    return capitalized(", then ".join(phrase[0].lower() + phrase[1:] for phrase in phrases) or action)


def control_name(action: str) -> str:
    """Returns what an action sends with, as a noun: `“Save” button`."""
    if not (steps := parse_steps(action)):
        return action
    last = steps[-1]
    if last.op == "click" and last.role:
        return f"“{last.name}” {last.role}" if last.name else f"An unnamed {last.role}"
    if last.op == "press":
        return f"The {last.value} key" + f" in {last.target}" * bool(last.role)
    return f"An edit of {last.target}" if last.op in FILLING_OPS and last.role else capitalized(str(last))


def capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'s' * (number != 1)}"


def why_cost_is_unknown(unpriced_models: Iterable[str]) -> str:
    names = list(dict.fromkeys(unpriced_models))
    which = " or ".join(f"“{name}”" for name in names) or "the model"
    return f"No price is known for {which}. {price_advice(*names or ['MODEL'])}"


def price_advice(*models: str) -> str:
    flags = " ".join(f"--price {shell.quote(f'{name}=[IN,OUT]')}" for name in models)
    return f"Give one with {flags}, in dollars per million tokens."
