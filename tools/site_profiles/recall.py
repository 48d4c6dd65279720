"""Chooses the routes and map lines that fit a task, by the words that they share with it."""

import re
from collections import Counter
from collections.abc import Sequence
from math import log
from typing import NamedTuple

from ...core.pages.site_map import PageKind
from ...core.text import as_data, estimate_tokens, fit, words
from .routes import LONGEST_TASK, Route

TOKENS, ROUTE_TOKENS, PAGE_TOKENS = 1000, 600, 90  # in all; for the routes together; for one line of the map
MOST_ROUTES, MOST_PAGES = 3, 10
FITS = 0.3  # of the best score
_SAYS_NOTHING = words(
    "a an the this that its it my me i of in on to into for from by with at as and or is are be does do what which "
    "how many much has have about click link button type textbox select combobox goto ends write reach form answer"
).split()


class Recalled(NamedTuple):
    routes: list[Route]
    pages: list[str]


def recall(task: str, routes: Sequence[Route], pages: Sequence[PageKind]) -> Recalled:
    """Returns what fits the task best, as far as the token budget allows. Of equal routes the newer comes first."""
    recalled, left = Recalled([], []), TOKENS
    # What a route was for says more than the pages that it passed.
    for index in _ranked(task, [(route.task, route.line()) for route in routes]):
        if len(recalled.routes) < MOST_ROUTES and (cost := tokens_of(routes[index])) <= ROUTE_TOKENS - (TOKENS - left):
            recalled.routes.append(routes[index])
            left -= cost
    lines = [fit(as_data(page.line()), PAGE_TOKENS) for page in pages]
    described = [(f"{page.url} {page.title}", line) for page, line in zip(pages, lines, strict=True)]
    for index in _ranked(task, described)[:MOST_PAGES]:
        if (cost := estimate_tokens(lines[index]) + 2) <= left:
            recalled.pages.append(lines[index])
            left -= cost
    return recalled


def tokens_of(route: Route) -> int:
    return estimate_tokens(as_data(route.line())) + 2


def is_for(route: Route, task: str) -> bool:
    """Returns whether the task has nearly all the words of the one that the route carried out."""
    own = _terms(route.task)
    return 4 * len(own & _terms(task)) >= 3 * len(own) > 0


def _ranked(task: str, entries: Sequence[tuple[str, str]]) -> list[int]:
    """Returns the indexes of the entries that fit, the best first. An entry is a heading and a body."""
    wanted, texts = _terms(task[:LONGEST_TASK]), [(_terms(heading), _terms(body)) for heading, body in entries]
    counts = Counter(term for heading, body in texts for term in heading | body)

    def score(heading: set[str], body: set[str]) -> float:
        shared = sorted(wanted & (heading | body))
        weight = sum(log(1 + len(texts) / counts[term]) * (2 if term in heading else 1) for term in shared)
        return weight / (4 + len(heading | body)) ** 0.25

    scores = [score(*each) for each in texts]
    enough = FITS * max(scores, default=0)
    fitting = [index for index, each in enumerate(scores) if each > 0 and each >= enough]
    return sorted(fitting, key=lambda index: (-scores[index], -index))


def _terms(text: str) -> set[str]:
    """Returns the text's words, cut so that "issue" and "issues", or "closed" and "close", are one."""
    found = words(text.replace("_", " ")).split()
    return {re.sub(r"(?<=\w{3})(?:ies|e[sd]?|ing|[sy])$", "", word)[:6] for word in found if word not in _SAYS_NOTHING}
