"""A rendered page, cut down to its heading and the lines around the elements that an action names."""

import re

from ..text import estimate_tokens, fit

_ELEMENT = re.compile(r'\[\d+\] (\S+ ")((?:[^"\\]|\\.)*)"(.*)')
_CONTEXT = re.compile(r' in "(?:[^"\\]|\\.)*"(?=(?: \(\w+\))?$)')
_HEADING = ("URL: ", "Title: ", "HTTP status: ")
_NAME_SHOWN = 70  # characters of a long name that both an action and a page print
GAP = "…"


def excerpt(page: str, action: str, budget: int) -> str:
    """Returns the page within about `budget` tokens. It works on text, so recorded and live pages are cut alike."""
    if estimate_tokens(page) <= budget:
        return page
    lines = [line for line in page.split("\n") if line not in ("<page>", "</page>")]
    size = next((index for index, line in enumerate(lines[:3]) if not line.startswith(_HEADING)), 3)
    heading, body = [fit(line, budget // 5) for line in lines[:size]], lines[size:]
    targets = [at for step in action.split(", then ") if (at := _target(body, step)) is not None] or [0]
    left, kept = budget - estimate_tokens("\n".join(["<page>", *heading, GAP, GAP, "</page>"])), {}
    # Of equal distances the later target wins, since an action's last step is the one that sends.
    for index in sorted(range(len(body)), key=lambda index: (min(abs(index - at) for at in targets), -index)):
        line = fit(body[index], budget // 4)
        opens_gap = kept and not {index - 1, index + 1} & kept.keys()
        left -= estimate_tokens(line) + (3 if opens_gap else 1)
        if left < 0 and kept:
            break
        kept[index] = line
    shown = [kept.get(index, GAP) for index in range(len(body)) if index in kept or index - 1 in kept or not index]
    return "\n".join(["<page>", *heading, *shown, "</page>"])


def _target(lines: list[str], step: str) -> int | None:
    """Returns the index of the element that the step names. Of look-alikes, the one whose context fits."""
    found = []
    for index, line in enumerate(lines):
        if element := _ELEMENT.match(line):
            role, name, rest = element.groups()
            label = role + (name[:_NAME_SHOWN] if len(name) > _NAME_SHOWN else f'{name}"')
            if f" {label}" in step:
                context = _CONTEXT.search(rest)
                fits = context[0] in step if context else f"{label} in " not in step
                found.append((not fits, index))
    return min(found)[1] if found else None
