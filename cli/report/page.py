"""A run's report: gathers what its templates show."""

import base64
import os
import tempfile
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from ...core.config.options import BudgetOptions, ConfidenceOptions, SearchOptions, SteadyingOptions
from ...core.results.result import Result
from ...core.results.wording import why_cost_is_unknown
from ...tools.files import write_private
from . import marks, outcome, tables
from .claims import attempts_of, claim_of
from .commands import commands_of
from .lists import tables_of
from .records import Records
from .stages import Stage, stages_of
from .templates import fill
from .timeline import Timeline

NAME = "report.html"
MOST_PICTURE_BYTES = 20_000_000
MOST_PROMPT_CHARACTERS = 20_000_000
# The other settings name hosts and files, and their URLs may hold a password.
SHOWN_GROUPS = (SearchOptions, ConfidenceOptions, SteadyingOptions, BudgetOptions)
SHOWN_SETTINGS = (
    "model",
    "temperature",
    "writes",
    "vision",
    *(n for group in SHOWN_GROUPS for n in group.model_fields),
)


class BatchRow(NamedTuple):
    """The place of a run in its batch."""

    where: str  # such as "line 7"
    link: str  # the URL of its entry in the batch's index, if there is one


def writable(folder: Path) -> Path:
    """Returns the folder, or a new private one if that is read-only."""
    return folder.resolve() if os.access(folder, os.W_OK) else Path(tempfile.mkdtemp(prefix="webuncertainty-report-"))


def write_page(records: Records, into: Path, prompts: bool, screenshots: bool, row: BatchRow | None) -> Path:
    into.mkdir(parents=True, exist_ok=True)
    write_private(into / NAME, render(records, into, prompts, screenshots, row))
    return into / NAME


def render(records: Records, into: Path, prompts: bool, screenshots: bool, row: BatchRow | None) -> str:
    stages, spec = stages_of(records.events, records.calls), records.folder.spec
    timeline, claim = Timeline(stages, records.account, records.replayed_lines), claim_of(records, stages)
    ending = _ending_picture(stages, records.result)
    # In this order, so that the first screen has its pictures if not all fit.
    first = [*(tried for tried in timeline.steps if tried.changes), *(claim.checks if claim else [])]
    parts = [*first, *stages, *(tried for stage in stages for tried in stage.actions)]
    wanted = [ending, *(part.picture for part in parts)] if screenshots else []
    pictures, names, left_out = _pictures(records.folder.path, filter(None, wanted))
    return fill(
        "report.html.jinja",
        ("rows.js", "places.js"),
        row=row,
        kept_until=outcome.kept_until(records.result),
        commands=commands_of(records, row is not None),
        lists=list(tables_of(records, into)),
        records=records,
        spec=spec,
        task=outcome.task_of(spec.task),
        result=records.result,
        account=records.account,
        usage=records.usage,
        search=records.search,
        seconds=max(records.usage.seconds, records.seconds),
        status=outcome.status_of(records.result),
        reason=outcome.reason_of(records.result, records.account),
        question=outcome.question_of(records.result, records.account),
        permits=outcome.permits_of(spec.settings.get("permit", []), records.account),
        claim=claim,
        table_names={f"the table {table.name}": table.name for table in records.tables},
        attempts=attempts_of(records, stages),
        stages=stages,
        timeline=timeline,
        task_marks=marks.of_subgoals(stages, records.seconds),
        action_marks=marks.of_steps(timeline.steps),
        requests=tables.other_requests(records.account),
        roles=tables.by_role(records.calls),
        nodes=tables.by_node(records.events),
        no_cost=why_cost_is_unknown(call.model for call in records.calls if call.cost is None),
        quoted=_quoted_calls(records) if prompts else set(),
        prompts=prompts,
        settings={name: spec.settings[name] for name in SHOWN_SETTINGS if spec.settings.get(name) is not None},
        pictures=pictures,
        picture_ids=names,
        pictures_left_out=left_out,
        ending_picture=ending,
    )


def _ending_picture(stages: list[Stage], result: Result | None) -> str | None:
    if result and result.attempts > 1:  # The answer need not be the last attempt's.
        there = [stage for stage in stages if stage.kind == "ending" and stage.last("url") == result.url]
        return there[-1].picture if there else None
    if not stages:
        return None
    seen = [event for tried in stages[-1].actions for event in tried.events if event.screenshot]
    return max(seen, key=lambda event: event.seconds).screenshot if seen else stages[-1].picture


def _pictures(folder: Path, names: Iterable[str]) -> tuple[list[str], dict[str, int], int]:
    """Returns the distinct pictures in base64, each name's place among them, and how many did not fit."""
    distinct: dict[bytes, int] = {}
    places: dict[str, int] = {}
    room, left_out = MOST_PICTURE_BYTES, 0
    for name in dict.fromkeys(names):
        path = (folder / name).resolve()
        # A folder may come from someone else, and must not put this machine's files into a report that is passed on.
        if path.parent != folder / "screenshots" or not path.is_file():
            continue
        if path.stat().st_size > room:
            left_out += 1
        elif picture := path.read_bytes():
            room -= 0 if picture in distinct else len(picture)
            places[name] = distinct.setdefault(picture, len(distinct))
    return [base64.b64encode(picture).decode() for picture in distinct], places, left_out


def _quoted_calls(records: Records) -> set[str]:
    room, fitting = MOST_PROMPT_CHARACTERS, set()
    for call in records.calls:
        room -= sum(map(len, [call.reply, *call.prompt.values()]))
        if room >= 0:
            fitting.add(call.id)
    return fitting
