"""Tells a row's read-back of the rows before it. Where those show and this one does not, it has not arrived."""

from collections.abc import Sequence

from ..core.replay.recording import Recording
from ..core.values.formats import same_value
from ..core.values.mentions import mentions
from .template import Values

MOST_WITNESSES = 5


def add_witnesses(recording: Recording, recorded: Values, own: Values, earlier: Sequence[Values]) -> None:
    """`recorded` and `own` are the cells of the recording's row and of this one. The latest of `earlier` is last."""
    choices = [each.old for move in recording.writes for each in move.expected if each.chosen]
    # A list may leave out the records with a certain choice, such as the closed ones.
    chosen = [column for column, cell in recorded.items() if any(same_value(cell, each) for each in choices)]
    peers = [max((at for at, row in enumerate(earlier) if row[each] == own[each]), default=None) for each in chosen]
    latest = range(len(earlier))[-MOST_WITNESSES:]
    rows = [] if None in peers else [earlier[at] for at in sorted({*latest, *(at for at in peers if at is not None)})]
    for line in recording.expected_lines:
        columns = [column for column, cell in recorded.items() if any(mentions(old, cell) for old in line.values)]
        line.may_be_old |= any(all(row[column] == own[column] for column in columns) for row in earlier)
        line.witnesses = [cells for row in rows if (cells := [row[column] for column in columns if row[column]])]
