"""Which of the run's writes the model has been told of, and may therefore send again."""

from collections.abc import Collection, Sequence

from .actions import Action
from .writes.record import Write

MOST_WRITES_SHOWN = 10


def listed(writes: Sequence[Write]) -> list[Write]:
    """Returns the writes that a prompt lists: the latest, and all whose outcome is unknown.

    A row of an `each` is told of with its loop, unless it is the last or has not gone well.
    """
    writes = [each for each in writes if not (each.row and each.state == "sent") or each is writes[-1]]
    older = [write for write in writes[:-MOST_WRITES_SHOWN] if write.outcome == "unknown"]
    return [*older, *writes[-MOST_WRITES_SHOWN:]]


def repeatable(writes: Sequence[Write], action: Action, warned: Collection[str]) -> list[str]:
    """Returns the ids of the writes that this action may send again: it is marked `repeat`, and the model was told.

    The prompt's list tells of a write. One whose outcome is unknown takes a warning as well, to look first.
    """
    of_rows = [write for write in writes if write.row]
    told = {write.id for write in (*listed(writes), *of_rows) if write.outcome != "unknown"} | set(warned)
    return [write.id for write in writes if action.repeat and write.id in told]
