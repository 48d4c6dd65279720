"""What a row's run has sent, as far as that decides whether the row may be started over."""

import time
from collections.abc import Sequence

from ..core.values.mentions import mentions
from ..core.verification.sought import changes_among
from ..core.writes.record import Write
from ..tools.gate.journal import NAME as JOURNAL
from ..tools.recordings import stored_recording
from ..tools.run_folder import RunFolder
from ..tools.run_writes import writes_in
from .results import RowResult


def writes_of_row(folder: RunFolder, cells: Sequence[str]) -> list[Write]:
    """Returns the row's writes, without those that have nothing of the row and that the next row makes anyway.

    Those are a sign-in that got no reply, and a GET on the way. The gate holds a link such as "Create new" on a guess.
    """
    writes, recording = writes_in(folder), stored_recording(folder)
    on_the_way = (request for move in (recording.writes[:-1] if recording else []) for request in move.requests)
    alike = {request.key for request in on_the_way if request.method == "GET"}

    def is_shared(write: Write) -> bool:
        if write.sign_in and write.outcome == "unknown":
            typed = [*write.values.values(), *(value for each in write.requests for value in each.fields.values())]
            return not any(mentions(text, cell) for text in typed for cell in cells)
        return bool(write.requests) and {request.key for request in write.requests} <= alike

    return [write for write in writes if not is_shared(write)]


def unanswered(writes: list[Write]) -> Write | None:
    """Returns a write that may or may not have taken effect, for all that the site has shown."""
    return next((each for each in writes if each.is_open and each.arrived is None and not each.is_routine), None)


def never_arrived(folder: RunFolder, row: RowResult) -> bool:
    """Returns whether the row has just been looked for, and the site has neither its changes nor a word on them.

    A page that has said something unexpected may have put the row into a queue that no list shows.
    """
    changes = changes_among(writes_of_row(folder, [])).values()
    lost = [each.arrived is False and not (each.message and (each.status or 0) < 500) for each in changes]
    return row.verified is False and bool(lost) and all(lost)


def seconds_since_sending(folder: RunFolder) -> float:
    sendings = (line["time"] for line in folder.lines(JOURNAL) if line.get("state") == "sending")
    return time.time() - max(sendings, default=0)
