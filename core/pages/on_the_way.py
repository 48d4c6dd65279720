"""The pages that a move has asked to see on its way, each as its changes from the one before."""

from collections.abc import Sequence

from ..text import estimate_tokens
from .observation import Observation
from .rendering import render
from .since import render_since

BUDGETS = 3  # times a page's budget, for all of them


def views_of(pages: Sequence[Observation], shown: Observation | None, budget: int) -> list[str]:
    """Returns the views of as many of the pages as fit, from the first. `shown` is the last that the model has seen."""
    views, left = [], BUDGETS * budget
    for page in pages:
        view = (shown and render_since(shown, page, budget)) or render(page, budget)
        if (left := left - estimate_tokens(view)) < 0:
            break
        views.append(view)
        shown = page
    return views
