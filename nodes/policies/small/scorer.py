"""The questions that a small model can answer. It needs no graph, so a benchmark can put them on any page."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from ....core.pages.observation import Line, Observation
from ....core.pages.rendering import window
from ....core.text import as_data, fit, one_line, quoted
from ....prompts.small import turns
from ....tools.model.embedded import Embedded
from .legal_actions import FINISH, MOST_CONTROLS, LegalAction, controls, is_filled_in, takes_text, untyped_moves

PLAUSIBLE = 0.05
GLANCE = 80  # tokens of a page that are shown to check a step
READING = 400  # and to find the answer
_TYPING = 'type "'
_FILLERS = ("a", "an", "the", "my", "of", "for", "and")
_SCORES = [str(score) for score in range(11)]


@dataclass
class Scorer:
    model: Embedded
    task: str
    done: list[str]  # the steps so far, worded as moves
    secrets: Sequence[str] = ()

    async def next_moves(self, page: Observation, budget: int) -> list[tuple[LegalAction, float]]:
        """Returns each legal move with its chance, the likeliest first.

        The prompt leaves the page out: shown a list of controls, a small model picks the first, whatever the task.
        """
        lines = controls(page, budget)
        legal = [*untyped_moves(lines, self.task, self.done), FINISH]
        if len(lines) == MOST_CONTROLS or len(window(page, budget)) < len(page.lines):
            legal.append(LegalAction("scroll", None, "down"))
        moves = {str(move): move for move in reversed(legal)}  # Of look-alikes, the first stands for all.
        fields = [line for line in lines if takes_text(line)]
        case = f"Task: {one_line(self.task)}" + (f"\nText fields: {len(fields)}" if fields else "")
        start = "".join(f"{number}. {step}\n" for number, step in enumerate(self.done, 1)) + f"{len(self.done) + 1}. "
        unfilled = [line for line in fields if not is_filled_in(line, self.done)]
        choices = [*moves, _TYPING] if unfilled else list(moves)
        chances = await self.model.weigh("steps", turns("steps", case, start), choices)
        rated = list(zip(moves.values(), chances, strict=False))
        if unfilled and chances[-1] >= min(PLAUSIBLE, max(chances)):
            rated += [(move, chances[-1] * share) for move, share in await self._typing(case, start, unfilled)]
        return sorted(rated, key=lambda each: -each[1])

    async def _typing(self, case: str, start: str, fields: list[Line]) -> list[tuple[LegalAction, float]]:
        """Returns each field's move with its share. The model writes the text to type, from the task's words."""
        value = await self.model.quote("steps", turns("steps", case, start + _TYPING), [self.task], self.secrets)
        moves = {str(move): move for move in (LegalAction("type", line, value) for line in reversed(fields))}
        shares = await self.model.weigh("steps", turns("steps", case, start), list(moves)) if len(moves) > 1 else [1]
        return list(zip(moves.values(), shares, strict=True))

    async def approval(self, step: str, shows: str = "", in_words: bool = False) -> float:
        """Returns how sure the model is of the step: its chance of saying yes, or the figure that it states."""
        done = ", ".join(self.done) or "nothing"
        case = f"Task: {one_line(self.task)}\nDone: {done}\nStep: {step}" + (f"\nIt shows: {shows}" if shows else "")
        if not in_words:
            return (await self.model.weigh("check", turns("check", case), ["Yes", "No"]))[0]
        chances = await self.model.weigh("check", turns("check", case, variant="in_words"), _SCORES)
        return chances.index(max(chances)) / 10

    async def is_lasting(self, move: LegalAction) -> bool:
        if move.op != "click" or move.line is None or move.line.role not in ("button", "link", "clickable", "menuitem"):
            return False
        name = quoted(move.line.text, 80)[1:-1]
        return bool(name) and (await self.model.weigh("lasting", turns("lasting", name), ["change", "view"]))[0] > 0.5

    async def unseen_subject(self, page: Observation) -> str:
        """Returns what the task is about, if neither the page nor a step names it. The model's yes cannot tell."""
        subject = await self.model.quote("subject", turns("subject", one_line(self.task), '"'), [self.task])
        shown = [f"{line.text} {line.value or ''}" for line in page.lines]
        seen = " ".join([page.title, *shown, *self.done]).casefold()
        stems = [word.removesuffix("s") for word in re.findall(r"\w+", subject.casefold()) if word not in _FILLERS]
        return "" if all(stem in seen for stem in stems) else subject

    async def answer(self, page: Observation) -> str:
        """Returns the answer in the page's own words, so that it cannot be made up."""
        if not (texts := page_texts(page, READING)):
            return ""
        case = f"Page: {' | '.join(texts)}\nTask: {one_line(self.task)}"
        return await self.model.quote("answer", turns("answer", case, '"'), texts)

    async def shape(self, page: Observation, answer: str, schema: dict[str, Any]) -> str:
        case = f"Page: {' | '.join(page_texts(page, READING))}\nTask: {one_line(self.task)}\nAnswer: {as_data(answer)}"
        return await self.model.fill("data", turns("data", case), schema)


def page_texts(page: Observation, budget: int, changed_only: bool = False) -> list[str]:
    lines = [page.lines[index] for index in sorted(window(page, 2 * budget + 50))]
    texts = (as_data(line.text).lstrip("# ") for line in lines if line.mark or not changed_only)
    return fit("\n".join(dict.fromkeys(filter(None, texts))), budget).splitlines()
