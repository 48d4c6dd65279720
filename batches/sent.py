"""What a row's run has sent, as far as that decides whether the row may be started over."""

import time

from ..core.verification.sought import changes_among
from ..core.writes.record import Write
from ..tools.gate.journal import NAME as JOURNAL
from ..tools.recordings import stored_recording
from ..tools.run_folder import RunFolder
from ..tools.run_writes import writes_in
from .results import RowResult


def writes_of_row(folder: RunFolder) -> list[Write]:
    """Returns the row's writes, without a GET that every row makes alike on the way to its own.

    The gate holds a link such as "Create new" on a guess. It is safe by the protocol, and has nothing of the row.
    """
    writes, recording = writes_in(folder), stored_recording(folder)
    on_the_way = (request for move in (recording.writes[:-1] if recording else []) for request in move.requests)
    alike = {request.key for request in on_the_way if request.method == "GET"}
    return [write for write in writes if not (write.requests and {each.key for each in write.requests} <= alike)]


def unanswered(writes: list[Write]) -> Write | None:
    """Returns a write that may or may not have taken effect, for all that the site has shown."""
    return next((each for each in writes if each.is_open and each.arrived is None and not each.is_routine), None)


def never_arrived(folder: RunFolder, row: RowResult) -> bool:
    """Returns whether the row has just been looked for, and the site has neither its changes nor a word on them.

    A page that has said something unexpected may have put the row into a queue that no list shows.
    """
    changes = changes_among(writes_of_row(folder)).values()
    lost = [each.arrived is False and not (each.message and (each.status or 0) < 500) for each in changes]
    return row.verified is False and bool(lost) and all(lost)


def seconds_since_sending(folder: RunFolder) -> float:
    sendings = (line["time"] for line in folder.lines(JOURNAL) if line.get("state") == "sending")
    return time.time() - max(sendings, default=0)
