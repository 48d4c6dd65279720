"""The result: the analyst's verdict, held against the record. An unsure one may lead to a new attempt."""

import asyncio
from contextlib import suppress
from typing import Any

from langgraph.runtime import Runtime

from ..core.errors import Lost, OutOfBudget
from ..core.replay.recording import PathEntry
from ..core.results import attempts
from ..core.results.attempts import ANSWERED, Attempt
from ..core.results.blocked import with_blocked_hint
from ..core.results.result import Ending, Result, Usage, summarize
from ..core.results.unsent import reconcile, summary
from ..core.state import State, Update
from ..core.verification.sought import only_reports_a_change
from ..core.writes.record import Write
from ..core.writes.typed import edits_in
from ..tools.browser.observing.quote_pictures import quote_pictures
from ..tools.gate import Journal
from ..tools.run_folder import RunFolder
from ..tools.tables.doubts import with_missing_rows
from ..tools.tables.store import Tables
from .checking import checked, missing_in
from .context import Run

WITHDRAWN = "An earlier reply ended the task, and is in doubt. What it or its notes tell of may never have happened."
_IN_THE_EVENT = {"status", "reason", "answer", "verified", "confidence"}


async def conclude(state: State, runtime: Runtime[Run]) -> Update:
    run, browser = runtime.context, runtime.context.browser
    assert state.ending is not None
    await browser.drop("the run ended")
    run.gate.missed.journal_follow_ups()
    run.gate.missed.journal_edits(edits_in(browser.steps_on_page))
    if state.ending.status in ANSWERED and browser.place is None and state.place:
        with suppress(Lost):  # After a resume the browser is new.
            await browser.reach(state.place)
    latest = Attempt(place=browser.place or state.place, ending=await checked(state, run, state.ending))
    if _is_for_the_strong_model(state, run, latest.ending):
        run.record.detail(withdrawn=latest.ending.reason)
        return state.with_notes([WITHDRAWN]) | {"ending": None, "setback": "ending", "lookahead": None}
    made = [*state.attempts, latest]
    may_retry = attempts.may_start_again(run.journal.writes, run.journal.refusals)
    has_room = state.subgoals < run.settings.max_subgoals and not state.choices  # Another attempt might just pick one.
    if may_retry and has_room and attempts.wants_another(made, run.settings):
        with suppress(OutOfBudget):
            async with run.clock.within_limit():
                return await _new_attempt(state, run, latest)

    # Once the site has been changed, only the attempt that changed it describes it truly.
    best = attempts.choose(made, run.settings) if may_retry else latest
    # What later attempts tried counts against an earlier one too.
    ending = best.ending if best is latest else reconcile(best.ending, [], missing_in(run), [])
    if best is not latest and best.place:
        with suppress(Lost):
            await browser.reach(best.place)
    ending, data = await _with_data(state, run, ending)
    place, folder, usage = browser.place or best.place, run.record.folder, run.record.timed(run.meter.usage)
    url, ending = place.url if place else state.url, with_blocked_hint(ending, run.blocked)
    if browser.sign_in_advice and ending.status != "done":
        ending = ending.model_copy(update={"reason": f"{ending.reason.rstrip('.')}. {browser.sign_in_advice}"})
    fields = {"attempts": len(made), "data": data, "blocked": [each.model_dump() for each in run.blocked]}
    result = await result_of(ending, url, usage, folder, run.journal, missing_in(run), **fields)
    await asyncio.to_thread(folder.save, "result.json", result)
    if run.settings.screenshots and browser.place and result.evidence:
        for quote, picture in await quote_pictures(browser.driver, result.evidence):
            run.record.picture(picture, quote)
    chosen = next(number for number, each in enumerate(made, 1) if each is best)
    run.record.detail(**result.model_dump(include=_IN_THE_EVENT), chosen=chosen, models=usage.model_dump()["models"])
    run.record.path(PathEntry(attempt=chosen, chosen=True))
    for notice in await run.memory.update(result, was_stopped=bool(run.journal.refusals)):
        run.record.extend("notices", notice)
    return {"result": result.model_dump(mode="json"), "place": place}


def _is_for_the_strong_model(state: State, run: Run, ending: Ending) -> bool:
    """Returns whether the main model's ending is too unsure once checked."""
    settings, only_wrote = run.settings, only_reports_a_change(ending, state.delivered, run.journal.writes)
    is_the_models = run.policy.reconsiders and run.meter.usage.calls and not state.by_strong  # A replay makes no call.
    if not (settings.strong_model and is_the_models) or only_wrote:
        return False
    with suppress(OutOfBudget):  # An unsure answer is better than none.
        run.meter.check()
        return ending.status in ANSWERED and ending.confidence < settings.confidence_threshold
    return False


async def _new_attempt(state: State, run: Run, latest: Attempt) -> Update:
    run.meter.check()
    ending = latest.ending
    if run.settings.retry == "summary":
        latest.summary = await run.policy.summarize(state, ending)
    run.record.detail(attempt=state.attempt_number, answer=ending.answer, confidence=ending.confidence, again=True)
    return state.with_new_attempt([*state.attempts, latest], await run.browser.start())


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
        writes=[summarize(write) for write in journal.writes if write.is_change],
        unsent=[summary(each) for each in missing],
        downloads=await asyncio.to_thread(folder.downloads),
        tables=await asyncio.to_thread(Tables(folder.path).files),
        usage=usage,
        run_dir=str(folder.path),
        **fields,
    )
