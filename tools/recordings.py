"""Makes the recording for a replay from a finished run's folder."""

from collections.abc import Mapping

from ..core.actions import TYPING_OPS
from ..core.errors import UsageError
from ..core.replay.parameters import with_values
from ..core.replay.recording import PathEntry, RecordedAction, Recording, SiteLook
from ..core.results.evidence import SeenText, find_quotes
from ..core.results.result import Result
from ..core.secrets.secrets import PLACEHOLDER
from ..core.text import words
from ..core.values.mentions import mentions
from ..core.verification.addresses import since_sign_in
from ..core.verification.pages import FreshPage, loads_of
from ..core.verification.sought import changes_among
from ..core.writes.record import Write
from .recorder import PATH
from .run_folder import RunFolder
from .run_writes import writes_in

NAME = "script.json"


def stored_recording(folder: RunFolder) -> Recording | None:
    path = folder.path / NAME
    return Recording.model_validate_json(path.read_bytes()) if path.exists() else None


def recording_of(folder: RunFolder, changes: Mapping[str, str]) -> Recording:
    result = folder.result()
    if result is None or result.status != "done":
        raise UsageError(f"{folder.path} did not end as done, so it has no path to replay")
    return with_values(recorded_path(folder, folder.spec.task, bool(changes)), changes)


def recorded_path(folder: RunFolder, task: str, for_new_values: bool = False) -> Recording:
    """Returns a run's path as far as it can be repeated."""
    result = folder.result() or Result(status="interrupted", reason="")
    moves, complete, delivered = _path(folder)
    writes = {write.id: write for write in writes_in(folder)}
    sent = [write for write in writes.values() if not write.sign_in]
    own = {write.id for write in writes.values() if not write.is_routine}
    complete = complete and own <= {move.outcome.write for move in moves}
    # A run that changed and fetched nothing may have found its work done, which says nothing of other values.
    acted = bool(sent or result.downloads or (delivered and not for_new_values))
    pages, performed = list(map(SeenText.model_validate, folder.lines("pages.jsonl"))), list(folder.performed())
    for move in moves:
        earlier = [page for page in pages if page.seconds < move.outcome.seconds]
        move.copied = [each.claim for each in find_quotes(_not_given(move, task), earlier) if each.found]
        if write := writes.get(move.outcome.write or ""):
            move.requests, move.sign_in = write.requests, write.sign_in
        if done := next((each for each in performed if each.seconds >= move.outcome.seconds), None):
            move.before, move.after = done.before.lines, done.after.lines if done.after and done.write else []
    return Recording(
        task=task,
        moves=moves,
        complete=complete,
        reads="answer" in delivered or not acted or bool(folder.spec.settings.get("result_schema")),
        confidence=result.confidence,
        delivered=delivered,
        verified=bool(result.verified),
        look=_last_look(folder, list(writes.values()), result),
        verdicts={each["shape"]: each["reads"] for each in folder.lines("verdicts.jsonl")},
    )


def _last_look(folder: RunFolder, writes: list[Write], result: Result) -> SiteLook | None:
    loads, changes = folder.loads(), changes_among(writes)
    anew = {load.url: load.page for load in loads if load.anew and load.writes_before == len(writes)}
    if not (anew and changes):
        return None
    own = since_sign_in(loads, writes)
    pages = [FreshPage(url, page, loads_of(url, own)) for url, page in anew.items()]
    links = {line.href for load in own if load.writes_before <= min(changes) for line in load.page.lines}
    return SiteLook(pages, changes, [check for check in result.checks if check.kind == "site"], links)


def _path(folder: RunFolder) -> tuple[list[RecordedAction], bool, list[str]]:
    """Returns the actions of the attempt that gave the result, whether they are all of them, and its deliveries."""
    entries = list(map(PathEntry.model_validate, folder.lines(PATH)))
    chosen = next((entry.attempt for entry in reversed(entries) if entry.chosen), 1)
    actions, complete, noted, delivered = [], True, False, []
    for entry in (each for each in entries if each.attempt == chosen):
        noted, complete = noted or entry.noted, complete and entry.repeatable
        delivered = delivered if entry.delivered is None else entry.delivered
        for each in entry.actions if complete else []:
            each.read_first, noted = noted, each.outcome.noted or (noted and not each.action.steps)
            if each.action.steps:
                actions.append(each)
    return actions, complete, delivered


def _not_given(move: RecordedAction, task: str) -> list[str]:
    typed = [step.value for step in move.action.steps if step.op in TYPING_OPS and step.value]
    typed = [value for value in typed if not PLACEHOLDER.search(value) and not mentions(task, value)]
    return [value for value in typed if f" {words(value)} " not in f" {words(task)} "]
