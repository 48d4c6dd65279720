"""The result: the analyst's verdict, held against the journal."""

import asyncio
from collections.abc import Sequence

from ..core.result import Ending, Refusal, Result, Usage, reconcile, summarize
from ..core.state import State
from ..tools.journal import Journal
from ..tools.run_folder import RunFolder
from .context import Changes, Run


async def conclude(state: State, run: Run) -> Changes:
    assert state.ending is not None
    await run.drop("the run ended")
    place = run.browser.place or state.place
    usage = run.record.timed(run.meter.usage)
    url = place.url if place else state.url
    result = await save_result(state.ending, url, usage, run.record.folder, run.journal, state.refusals)
    run.record.detail(status=result.status, reason=result.reason, answer=result.answer, confidence=result.confidence)
    return {"result": result, "place": place}


async def save_result(
    ending: Ending,
    url: str,
    usage: Usage,
    folder: RunFolder,
    journal: Journal,
    refusals: Sequence[Refusal] = (),
    pending: dict[str, object] | None = None,
) -> Result:
    result = Result(
        **reconcile(ending, journal.writes, refusals).model_dump(),
        url=url,
        writes=[summarize(write) for write in journal.writes],
        downloads=await asyncio.to_thread(folder.downloads),
        usage=usage,
        run_dir=str(folder.path),
        pending=pending,
    )
    await asyncio.to_thread(folder.save, "result.json", result)
    return result
