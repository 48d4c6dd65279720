"""A script for each MiniWoB++ task. Each gets a Player, and nothing else: no DOM, no page script, no answer key."""

from . import dragging, forms, lists, pictures, widgets  # noqa: F401
from .registry import SOLVERS

__all__ = ["MAY_LOSE", "NOT_SOLVED", "SOLVERS"]

NOT_SOLVED = {
    "button-delay": "it times two clicks to a fraction of a second, and no op keeps time",
    "chase-circle": "it needs the mouse to follow a moving shape",
    "drag-cube": "which face is in front shows only in the screenshot, and the script cannot read a digit there",
    "hover-shape": "it grades how soon the mouse follows a colour that jumps",
    "moving-items": "it needs clicks on moving shapes",
    "simon-says": "the order is shown only by blinks between two looks",
    "click-checkboxes-soft": "the script knows no synonyms; the controls are those of click-checkboxes",
}
MAY_LOSE = {"tic-tac-toe": "the cells work, but the best play does not win every game"}
