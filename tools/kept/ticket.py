"""The file that says who keeps a run's browser. Whoever goes on with the run removes it, which ends that browser."""

from contextlib import suppress
from datetime import datetime
from pathlib import Path

from pydantic import BaseModel, ValidationError

from ..files import write_private

NAME = ".kept.json"


class Ticket(BaseModel, frozen=True):
    run_dir: Path  # since a copy of the folder has the ticket too
    socket: Path  # where the keeper takes a resume from another process
    until: datetime


def issue(ticket: Ticket) -> None:
    write_private(ticket.run_dir / NAME, ticket.model_dump_json())


def ticket_in(run_dir: Path) -> Ticket | None:
    with suppress(OSError, ValidationError):
        ticket = Ticket.model_validate_json((run_dir / NAME).read_bytes())
        return ticket if ticket.run_dir == run_dir.resolve() else None
    return None


def withdraw(run_dir: Path) -> None:
    (run_dir / NAME).unlink(missing_ok=True)
