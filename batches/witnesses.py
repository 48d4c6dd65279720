"""Tells a row's read-back of the rows before it. Where those show and this one does not, it has not arrived."""

from collections.abc import Sequence
from typing import NamedTuple

from ..core.replay.recording import Recording
from ..core.values.formats import same_value
from ..core.values.mentions import mentions
from .template import Values

MOST_WITNESSES = 5


class EarlierRow(NamedTuple):
    """A row that has sent something."""

    values: Values
    is_done: bool


def add_witnesses(recording: Recording, recorded: Values, own: Values, earlier: Sequence[EarlierRow]) -> None:
    """`recorded` and `own` are the cells of the recording's row and of this one. The latest of `earlier` is last."""
    done = [row.values for row in earlier if row.is_done]
    choices = [each.old for move in recording.writes for each in move.expected if each.chosen]
    # A list may leave out the records with a certain choice, such as the closed ones.
    chosen = [column for column, cell in recorded.items() if any(same_value(cell, each) for each in choices)]
    peers = {each: [at for at, row in enumerate(done) if row[each] == own[each]][-1:] for each in chosen}
    places = sorted({*range(len(done))[-MOST_WITNESSES:], *(at for found in peers.values() for at in found)})
    for line in recording.expected_lines:
        columns = [column for column, cell in recorded.items() if any(mentions(old, cell) for old in line.values)]
        line.may_be_old |= any(all(row.values[column] == own[column] for column in columns) for row in earlier)
        line.witnesses = [cells for at in places if (cells := [done[at][each] for each in columns if done[at][each]])]
        line.new_choices = [own[column] for column, found in peers.items() if not found]
