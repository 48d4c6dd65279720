"""Chooses the walk's next action, as WebDreamer's random walk does (section 3.3 and appendix C.2 of its paper)."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from random import Random

from ..core.actions import Step
from ..core.pages.observation import Line, Observation
from ..core.pages.site_map import url_pattern
from ..core.secrets.secrets import HIDDEN
from ..core.statistics import grouped
from ..core.text import digest
from ..core.writes import guesses
from .screen import Trust
from .survey import Form

# The paper gives the share of clicks. The rest is split about evenly, less for selects, which are rare.
MIX = {"click": 0.84, "hover": 0.06, "type": 0.07, "select": 0.03}
NEW_ELEMENT_SHARE = 0.75
MENU_WEIGHT = 4
TOGGLES = ("checkbox", "radio", "switch", "menuitemcheckbox", "menuitemradio")
UNUSED_ROLES = ("pane", "canvas", "slider", "draggable", "dropzone")
UNUSED_STATES = {"disabled", "covered", "readonly", "type=file", "type=password", "type=color"}
TEXT_ROLES = ("textbox", "searchbox", "combobox")
SAMPLES = {"type=date": "2025-03-14", "type=time": "09:30", "type=datetime-local": "2025-03-14T09:30"}
SAMPLES |= {"type=month": "2025-03", "type=week": "2025-W11"}


@dataclass(frozen=True)
class WalkMove:
    op: str
    line: Line

    def key(self, page: Observation) -> str:
        """Returns what the same move on another record shares. Only a command also depends on the kind of page."""
        line = self.line
        if line.href:
            return digest(self.op, guesses.link_kind(line.href))[:10]
        where = url_pattern(page.url) if self.trust == "sealed" else ""
        return digest(self.op, where, line.role, re.sub(r"\d+", "", line.text))[:10]

    @property
    def trust(self) -> Trust:
        line = self.line
        if self.op == "hover":
            return "touched"
        if line.href or line.role == "tab" or _is_search_field(line):
            return "reading"
        if line.role == "switch" or "pressed" in line.states or guesses.may_write(line.text):
            return "sealed"
        return "edited" if self.op != "click" or line.role in TOGGLES else "touched"


def _is_search_field(line: Line) -> bool:
    label, name = guesses.words_of(line.text), guesses.words_of(line.field_name)
    named = guesses.SEARCHES.search(label) or guesses.SEARCHES.fullmatch(name)
    return line.role == "searchbox" or (line.role in TEXT_ROLES and not line.options and bool(named))


def moves_on(lines: Sequence[Line]) -> Iterator[WalkMove]:
    for line in lines:
        if line.id is None or line.role in UNUSED_ROLES or UNUSED_STATES.intersection(line.states):
            continue
        if line.options:
            if _other_options(line):
                yield WalkMove("select", line)
        elif line.role in ("textbox", "searchbox", "spinbutton") or _is_search_field(line):
            yield WalkMove("type", line)
        elif line.role == "hoverable":
            yield WalkMove("hover", line)
        else:
            yield WalkMove("click", line)
            if "collapsed" in line.states or not line.text:  # Over any other a hover nearly always changes nothing.
                yield WalkMove("hover", line)


def choose(moves: Sequence[WalkMove], page: Observation, tries: Mapping[str, int], random: Random) -> WalkMove:
    """Draws an op by the paper's mix, and an element: mostly one that has just appeared, and a little-tried one."""
    appeared = [move for move in moves if move.line.mark == "new"]
    if appeared and random.random() < NEW_ELEMENT_SHARE:
        moves = appeared
    ops = [op for op in MIX if any(move.op == op for move in moves)]
    [op] = random.choices(ops, [MIX[each] for each in ops])
    alike = grouped((move for move in moves if move.op == op), lambda move: move.key(page))
    [key] = random.choices(list(alike), [_weight(tries.get(each)) for each in alike])
    return random.choice(alike[key])


def _weight(tries: int | None) -> float:
    """Returns how much a move counts in the draw. A 0 marks an opened menu with items that were never tried."""
    return 1 if tries is None else MENU_WEIGHT if tries == 0 else (1 + tries) ** -3


def steps_of(move: WalkMove, page: Observation, forms: Sequence[Form], random: Random) -> list[Step]:
    """Returns the steps that make the move. A search is also sent, and a form's required fields are filled first."""
    line = move.line
    if move.op == "type" and _is_search_field(line):
        return [_filling(line, page, random), Step(op="press", target=line.id, value="Enter")]
    if move.op in ("type", "select"):
        return [_filling(line, page, random)]
    fields = [page.elements[each] for form in forms if line.id in form.buttons for each in form.fields]
    empty = [each for each in fields if "required" in each.states and not each.value and move.op == "click"]
    fillable = [each.line for each in moves_on(empty) if each.op in ("type", "select")]
    return [*(_filling(each, page, random) for each in fillable), Step(op=move.op, target=line.id)]


def _other_options(line: Line) -> list[str]:
    named = (each for each in line.options if any(map(str.isalnum, each)) and each != line.value)
    return [each for each in named if " | " not in each and HIDDEN not in each and not guesses.ends_or_destroys(each)]


def _filling(line: Line, page: Observation, random: Random) -> Step:
    if line.options:
        return Step(op="select", target=line.id, value=random.choice(_other_options(line)))
    return Step(op="type", target=line.id, value=_text_for(line, page, random))


def _text_for(line: Line, page: Observation, random: Random) -> str:
    """Returns a value that the field will take. Words come from the page, so that a search finds something."""
    name = f"{line.text} {line.field_name}".lower()
    if sample := next((SAMPLES[state] for state in line.states if state in SAMPLES), None):
        return sample
    if line.role == "spinbutton":
        return str(random.randint(1, 9))
    if not _is_search_field(line) and (found := re.search(r"e-?mail|\burl\b|website", name)):
        return "sample@example.com" if "mail" in found[0] else "https://example.com/"
    text = " ".join(each.text for each in page.lines if each.href or each.id is None).replace(HIDDEN, "")
    found = [word for word in re.findall(r"(?<![\w{])[^\W\d_]{4,12}(?![\w}])", text) if not guesses.may_write(word)]
    return random.choice(found or ["sample"]).lower()
