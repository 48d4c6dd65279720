"""The result: the analyst's verdict, held against the record. An unsure one may lead to a new attempt."""

import asyncio
from contextlib import suppress
from typing import Any

from ..core.errors import Lost, OutOfBudget
from ..core.replay.recording import PathEntry
from ..core.results import attempts, evidence
from ..core.results.attempts import ANSWERED, Attempt
from ..core.results.blocked import starved
from ..core.results.downloads import with_unfinished
from ..core.results.result import Ending, Result, Usage, summarize
from ..core.results.unsent import missing_writes, reconcile, summary
from ..core.state import AttemptState, State
from ..core.writes.record import Write
from ..core.writes.typed import edits_in
from ..tools.gate import Journal
from ..tools.gate.rules import still_unsent
from ..tools.run_folder import RunFolder
from ..tools.tables.doubts import tables_behind, with_missing_rows
from ..tools.tables.store import Tables
from .context import Run


async def conclude(state: State, run: Run) -> None:
    await run.browser.drop("the run ended")
    run.browser.driver.gate.missed.journal_follow_ups()
    run.browser.driver.gate.missed.journal_edits(edits_in(run.browser.steps_on_page))
    answered = state.attempt.ending is not None and state.attempt.ending.status in ANSWERED
    if answered and run.browser.place is None and state.attempt.place:
        with suppress(Lost):  # After a resume the browser is new.
            await run.browser.reach(state.attempt.place)
    place = run.browser.place or state.attempt.place
    latest = Attempt(ending=await _checked(state, run), place=place)
    made = [*state.task.attempts, latest]
    may_retry = attempts.may_start_again(run.journal.writes, run.journal.refusals)
    if may_retry and attempts.wants_another(made, run.settings):
        with suppress(OutOfBudget):
            async with run.clock.within_limit():
                return await _new_attempt(state, run, made)
    # Once the site has been changed, only the attempt that changed it describes it truly.
    best = attempts.choose(made, run.settings) if may_retry else latest
    if best is not latest:  # What later attempts tried counts against it too.
        best.ending = reconcile(best.ending, [], _missing(run), [])
    if best is not latest and best.place:
        with suppress(Lost):
            await run.browser.reach(best.place)
    ending, data = await _with_data(state, run, best.ending)
    place, usage = run.browser.place or best.place, run.record.timed(run.meter.usage)
    url = place.url if place else state.task.url
    folder, fields = (
        run.record.folder,
        {"attempts": len(made), "data": data, "blocked": [each.model_dump() for each in run.blocked]},
    )
    result = await result_of(starved(ending, run.blocked), url, usage, folder, run.journal, _missing(run), **fields)
    await asyncio.to_thread(folder.save, "result.json", result)
    run.record.detail(status=result.status, reason=result.reason, answer=result.answer, confidence=result.confidence)
    run.record.detail(chosen=(chosen := next(number for number, each in enumerate(made, 1) if each is best)))
    run.record.path(PathEntry(attempt=chosen, chosen=True))
    for notice in await run.memory.update(result, was_stopped=bool(run.journal.refusals)):
        run.record.extend("notices", notice)
    state.task.result, state.attempt.place = result.model_dump(mode="json"), place


async def _checked(state: State, run: Run) -> Ending:
    assert state.attempt.ending is not None
    ending, writes = state.attempt.ending.model_copy(), run.journal.writes
    if ending.status in ANSWERED:
        with suppress(OutOfBudget):
            ending.confidence = await run.policy.confidence(state, ending)
        ending.raw_confidence = ending.confidence
        if calibration := run.settings.calibration:
            ending.confidence = calibration.calibrated(ending.confidence)
            if calibration.model not in ("", run.settings.model):
                run.record.warn_once(
                    f"The calibration was fitted for {calibration.model}, not for {run.settings.model}"
                )
        checks = await run.record.find_quotes(ending.evidence, writes)
        if ending.status == "done":
            documents = run.browser.driver.documents
            with suppress(OutOfBudget):
                async with run.clock.within_limit():
                    await documents.finish(run.settings.download_timeout)
            ending = with_unfinished(ending, await documents.unfinished(), state.attempt.delivered)
            downloads = await asyncio.to_thread(run.record.folder.downloads)
            tables = run.browser.driver.tables
            made = [entry for entry in await asyncio.to_thread(tables.entries) if entry.is_made]
            exports = [str(tables.path(each.name)) for each in made]
            ending = with_missing_rows(ending, tables_behind(ending, made))
            checks += evidence.find_deliveries(state.attempt.delivered, writes, downloads or exports)
        ending = evidence.discounted(ending, checks)
    wrote = any(write.requests and not write.sign_in for write in writes)
    typing = edits_in(run.browser.steps_on_page[-1:])
    if ending.status == "done" and "write" in state.attempt.delivered and typing and not wrote:
        ending = Ending(status="failed", reason=f"An edit was not saved (nothing left the browser): {typing[0]}")
    return reconcile(ending, writes, _missing(run), run.journal.refusals)


def _missing(run: Run) -> list[Write]:
    return missing_writes(run.journal.writes, [*still_unsent(run.bounds, run.journal), *run.journal.approvals])


async def _new_attempt(state: State, run: Run, made: list[Attempt]) -> None:
    run.meter.check()
    if state.task.subgoals >= run.settings.max_subgoals:
        raise OutOfBudget("No subgoal is left for another attempt")
    latest = made[-1]
    if run.settings.retry == "summary":
        latest.summary = await run.policy.summarize(state, latest.ending)
    run.record.detail(attempt=len(made), answer=latest.ending.answer, confidence=latest.ending.confidence, again=True)
    state.attempt, state.task.attempts = AttemptState(place=await run.browser.start()), made


async def _with_data(state: State, run: Run, ending: Ending) -> tuple[Ending, Any]:
    """Returns the answer in the caller's schema. A task whose answer does not fill that is not done."""
    if not run.settings.result_schema or ending.status != "done":
        return ending, None
    try:
        async with run.clock.within_limit():
            reply = await run.policy.extract(state, ending)
    except OutOfBudget as error:
        status, reason = "budget", f"{error} before the answer was put into the schema"
    else:
        if reply and not reply.missing:
            entries = await asyncio.to_thread(run.browser.driver.tables.entries)
            return with_missing_rows(ending, [each for each in entries if each.name in reply.tables]), reply.data
        status, reason = "failed", f"The answer does not fill the schema: {reply.missing if reply else 'no data'}"
    return ending.model_copy(update={"status": status, "reason": reason, "confidence": 0}), None


async def result_of(
    ending: Ending, url: str, usage: Usage, folder: RunFolder, journal: Journal, missing: list[Write], **fields: Any
) -> Result:
    return Result(
        **ending.model_dump(),
        url=url,
        writes=[summarize(write) for write in journal.writes if write.outcome != "local" and not write.is_routine],
        unsent=[summary(each) for each in missing],
        downloads=await asyncio.to_thread(folder.downloads),
        tables=await asyncio.to_thread(Tables(folder.path).files),
        usage=usage,
        run_dir=str(folder.path),
        **fields,
    )
