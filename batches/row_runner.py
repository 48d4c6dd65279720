"""One row from start to result. One that has sent something starts over only if the site shows that it lacks it."""

import asyncio
import shutil
from contextlib import AsyncExitStack
from dataclasses import replace
from pathlib import Path

from filelock import AsyncFileLock, Timeout
from pydantic import SecretStr

from ..core.config.options import BOUNDS, BudgetOptions, ModelOptions
from ..core.config.settings import Settings, make_settings
from ..core.errors import UsageError, WebUncertaintyError
from ..core.replay.starting import WHY_SHUT_OUT
from ..core.results.result import Result, Usage
from ..core.text import quoted
from ..core.writes.approval_text import why_waiting
from ..core.writes.record import TOO_MANY_REQUESTS, Write
from ..core.writes.redacted import LONGEST_MESSAGE
from ..graph.runner import Caller, resume_run, start_run
from ..tools.browser.keeping import KeptBrowser
from ..tools.gate.journal import NAME as JOURNAL
from ..tools.run_folder import RunFolder
from ..tools.run_writes import writes_in
from ..tools.workers.serving import serve
from .answering import Answerer
from .jobs import PLAN, SESSION, RowJob, RowStart
from .results import RowResult
from .sent import never_arrived, seconds_since_sending, unanswered, writes_of_row

LOCK_SECONDS = 60  # A worker that has lost its batch takes a moment to close its run.
PAUSES, LONGEST_PAUSE = (2, 8, 20), 60  # seconds before each new try at a rate limit that names no time
OF_THE_RESULT = {"status", "answer", "verified", "confidence", "reason", "pending"}
MAY_CHANGE = {*BOUNDS, "writes", "browser_path", "headed", *ModelOptions.model_fields, *BudgetOptions.model_fields}


class RowRunner(AsyncExitStack):
    """Runs rows one after another in one browser. It is a worker itself, and is what a worker process serves."""

    def __init__(self, caller: Caller | None = None, api_key: SecretStr | None = None) -> None:
        super().__init__()
        self._caller, self._key = caller or Caller(), {"api_key": api_key} if api_key else {}
        self._browser, self._session = KeptBrowser(), ""
        self.push_async_callback(self._browser.close)

    async def ready(self) -> None:
        """Returns at once."""

    async def close(self) -> None:
        await self._browser.close()

    async def do(self, job: RowJob) -> RowResult:
        if not (job.folder / PLAN).exists():
            why = f"Its worker does not see {job.folder}, which has to be on a disk that all nodes share"
            return RowResult(key=job.key, status="failed", reason=why, outage=True)
        try:
            async with AsyncFileLock(job.folder / ".locks" / job.key, timeout=LOCK_SECONDS):
                return await self._do(job)
        except Timeout:
            return job.lost("An earlier worker still has it")
        except WebUncertaintyError as error:
            if (job.run_dir / JOURNAL).exists():
                return job.lost(str(error))
            return RowResult(key=job.key, status="failed", reason=str(error), outage=True)

    async def _do(self, job: RowJob) -> RowResult:
        spent = Usage()
        if earlier := await asyncio.to_thread(_worth_keeping, job):
            row = await self._continue(job, earlier)
            # A server may work on a write for as long as its reply would have been waited for.
            waited, patience = await asyncio.to_thread(seconds_since_sending, earlier), job.settings["load_timeout"]
            if waited < patience and await asyncio.to_thread(never_arrived, earlier, row):
                await asyncio.sleep(patience - waited)
                row = await self._continue(job, earlier)
            # What happened to it back then says nothing of the session, or of the site, as they are now.
            row.signed_in &= not job.starts[0].session
            row.outage = row.status == "interrupted" and not row.pending
            if not await asyncio.to_thread(never_arrived, earlier, row):
                return row
            spent = row.usage
        row = await self._start(job, *job.starts)
        row.usage += spent
        for pause in PAUSES:
            if row.status != "pending":
                break
            asked = await asyncio.to_thread(_asked_pause, job.run_dir)
            if asked > LONGEST_PAUSE:
                row.reason += f". It asks for a pause of {asked:.0f} seconds"
                break
            await asyncio.sleep(asked or pause)
            spent, row = row.usage, await self._start(job, *job.starts)
            row.usage += spent
        return row

    async def _start(self, job: RowJob, start: RowStart, *fallback: RowStart) -> RowResult:
        """Runs the row anew, and once more from the fallback if its session turns out to have ended."""
        settings = self._settings(job, start)
        if recording := start.recording:
            settings.simulate, settings.screenshots = "browser", job.replay_screenshots
            settings.max_subgoals += len(recording.moves)
        answerer = Answerer(job, recording, self._caller.on_interrupt)
        await asyncio.to_thread(shutil.rmtree, job.run_dir, ignore_errors=True)
        caller = await self._equipped(answerer, settings, start.session)
        result = await start_run(job.task, start.url, settings, caller, recording)
        if fallback and answerer.shut_out == "signed_out" and not await asyncio.to_thread(_worth_keeping, job):
            return await self._start(job, *fallback)
        row = await self._ended(job, result, answerer)
        row.outage |= not (answerer.concluded or result.pending)
        return row

    async def _continue(self, job: RowJob, folder: RunFolder) -> RowResult:
        result = folder.result()
        if result and result.status == "done":
            return _row_result(job, folder, result, None)
        stored, answerer = folder.spec.settings, Answerer(job, None, self._caller.on_interrupt)
        changes = {name: job.settings[name] for name in MAY_CHANGE if job.settings[name] != stored.get(name)}
        settings = self._settings(job, job.starts[0])
        if (own := folder.path / SESSION).exists():
            settings.session = [own]
        caller = await self._equipped(answerer, settings, folder.spec.id)
        return await self._ended(job, await resume_run(folder.path, None, changes | self._key, caller), answerer)

    def _settings(self, job: RowJob, start: RowStart) -> Settings:
        settings = make_settings(**job.settings | self._key, out=job.run_dir)
        if start.session and not (settings.cdp_url or settings.user_data_dir) and (job.folder / SESSION).exists():
            settings.session = [job.folder / SESSION]
        return settings

    async def _equipped(self, answerer: Answerer, settings: Settings, session: str) -> Caller:
        """Returns the run's caller. The browser is kept unless the row has to start from another session."""
        if session != self._session:
            await self._browser.close()
        self._browser.options, self._session = settings, session
        ready = None if settings.cdp_url or settings.har else self._browser
        return replace(self._caller, on_event=answerer.on_event, on_interrupt=answerer, ready=ready)

    async def _ended(self, job: RowJob, result: Result, answerer: Answerer) -> RowResult:
        folder = await asyncio.to_thread(RunFolder, job.run_dir)
        row = await asyncio.to_thread(_row_result, job, folder, result, answerer)
        if row.signed_in:
            self._session = folder.spec.id
        return row


def _worth_keeping(job: RowJob) -> RunFolder | None:
    """Returns an earlier run of the row that is done, has sent something, or has got to a question with a model.

    A sign-in that the site rejected does not count as sent.
    """
    try:
        folder = RunFolder(job.run_dir)
    except UsageError:
        if (job.run_dir / JOURNAL).exists():
            raise
        return None
    folder.lock().release()  # It raises if the user is resuming the run.
    result = folder.result()
    waits = result and result.pending and result.usage.calls and not result.pending.get("dry_run")
    own = (write for write in writes_of_row(folder, job.cells) if not (write.is_routine or write.is_throttled))
    sent = not all(write.sign_in and write.state == "failed" and (write.status or 0) < 500 for write in own)
    return folder if sent or waits or (result and result.status == "done") else None


def _asked_pause(run_dir: Path) -> float:
    requests = (request for write in writes_in(RunFolder(run_dir)) for request in write.requests)
    return max((request.retry_after or 0 for request in requests), default=0)


def _why_unknown(write: Write) -> str:
    if write.state == "failed":
        return f"the site answered HTTP {write.status} to {write.last_step}"
    return write.message or f"no reply was seen to {write.last_step}"


def _row_result(job: RowJob, folder: RunFolder, result: Result | None, answerer: Answerer | None) -> RowResult:
    """Returns how the row stands. There is no answerer if its run has ended under an earlier command."""
    writes, usage = writes_of_row(folder, job.cells), result.usage if result else folder.usage()
    own, sign_ins = ([write for write in writes if write.sign_in == kind] for kind in (False, True))
    row = RowResult(key=job.key, run_dir=str(folder.path), wrote=any(write.outcome == "sent" for write in own))
    if result:
        row = row.model_copy(update=result.model_dump(include=OF_THE_RESULT))
    if row.pending and "open_permits" in row.pending:  # The other rows have other values.
        row.pending["permits"] = row.pending["open_permits"]
        row.reason = why_waiting(row.pending)
    row.usage = usage or row.usage
    row.guides = answerer is None or answerer.asked or row.usage.calls > 0
    row.signed_in = bool(sign_ins) and sign_ins[-1].outcome == "sent"
    if row.status == "done":
        return row
    row.outage = bool(sign_ins) and sign_ins[-1].outcome == "failed"
    was_put_off = writes and writes[-1].status == TOO_MANY_REQUESTS and not row.pending
    if write := unanswered(writes):
        row.status, row.confidence, row.pending, row.outage = "unknown", None, None, True
        row.reason = (
            f"Its outcome is unknown, so it is not sent again: {_why_unknown(write)}. "
            "The same command again looks for it once more. If you find that it is not there, delete its run folder"
        )
    elif never_arrived(folder, row):
        row.reason = "It did not arrive, as a look at the site has shown. The same command again enters it"
    elif own and own[-1].arrived is False and own[-1].message:
        row.reason = f"The site does not show it, and {own[-1].message}"
    elif was_put_off or (answerer and answerer.shut_out == "throttled"):
        is_open = all(write.is_throttled or write.is_routine or write.sign_in for write in writes)
        row.status, row.confidence, row.throttled = "pending" if is_open else "failed", None, True
        row.reason = WHY_SHUT_OUT["throttled"] + ("" if is_open else ", after a part of the row was entered")
    elif own and own[-1].outcome == "failed" and own[-1].message and not row.pending:
        row.status, row.reason = "failed", f"The site rejected it: {quoted(own[-1].message, LONGEST_MESSAGE)}"
    return row


if __name__ == "__main__":
    serve(RowJob, RowRunner)
