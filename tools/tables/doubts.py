"""What an incomplete or doubtful table means for a result."""

import re
from collections.abc import Sequence

from ...core.results.result import Ending
from ...core.results.unsent import UNCONFIRMED_CONFIDENCE
from .catalog import TableEntry


def tables_behind(ending: Ending, made: Sequence[TableEntry]) -> list[TableEntry]:
    """Returns the last table, and each earlier result that is the latest to hold a number which the ending states."""
    stated, used = _numbers([ending.answer, *ending.evidence]), []
    for entry in reversed(made):
        held = _numbers([cell for row in entry.first_rows for cell in row])
        if not used or (entry.source == "query" and held & stated):
            used.append(entry)
            stated -= held
    return used


def _numbers(texts: Sequence[str]) -> set[str]:
    """Returns the digits of each number, so that `1,234.50` equals `1234.5`."""
    return {re.sub(r"\D", "", each).strip("0") for text in texts for each in re.findall(r"\d[\d.,]*", text)}


def with_missing_rows(ending: Ending, used: Sequence[TableEntry]) -> Ending:
    """Returns the ending as unsure, and with the cause, if a table that it rests on may lack rows or is doubted."""
    flaws = [(f"Rows may be missing from {entry.name}", entry.incomplete) for entry in used if entry.incomplete]
    flaws += [(f"A figure from {entry.name} may be wrong", entry.doubt) for entry in used if entry.doubt]
    if not flaws:
        return ending
    what, why = flaws[0]
    reason = ending.reason if why in ending.reason else f"{ending.reason.rstrip('.')}. {what}: {why}"
    return ending.model_copy(update={"reason": reason, "confidence": min(ending.confidence, UNCONFIRMED_CONFIDENCE)})
