"""Holds an ending against the site, the pages that were seen, the files and the journal."""

import asyncio
from contextlib import suppress
from datetime import date

from ..core.errors import OutOfBudget
from ..core.results import evidence
from ..core.results.attempts import ANSWERED
from ..core.results.downloads import with_unfinished
from ..core.results.result import Check, Ending
from ..core.results.unsent import missing_writes, reconcile
from ..core.state import State
from ..core.verification.findings import VERIFIED_CONFIDENCE, Findings, with_findings, without_a_write
from ..core.writes.record import Write
from ..core.writes.typed import edits_in
from ..tools.gate.rules import still_unsent
from ..tools.tables.doubts import tables_behind, with_missing_rows
from .context import Run


async def checked(state: State, run: Run, ending: Ending) -> Ending:
    """Returns the ending as far as all of those bear it out."""
    writes = run.journal.writes
    findings = state.findings if state.findings and state.findings.are_of(writes) else None
    if ending.status in ANSWERED:
        ending = await _with_evidence(state, run, ending, findings or Findings())
    wrote = any(write.requests and not write.sign_in for write in writes)
    typing = edits_in(run.browser.steps_on_page[-1:])
    if ending.status == "done" and "write" in state.delivered and typing and not wrote:
        ending = Ending(status="failed", reason=f"An edit was not saved (nothing left the browser): {typing[0]}")
    if ending.status == "done" and state.criteria and all(write.outcome == "local" for write in writes):
        ending = without_a_write(ending)
    ending = reconcile(ending, writes, missing_in(run), run.journal.refusals)
    return with_findings(ending, findings) if findings else ending


def missing_in(run: Run) -> list[Write]:
    return missing_writes(run.journal.writes, [*still_unsent(run.bounds, run.journal), *run.journal.approvals])


async def _with_evidence(state: State, run: Run, ending: Ending, findings: Findings) -> Ending:
    """Returns an answered ending with its confidence and its checks."""
    writes, deliveries = run.journal.writes, list[Check]()
    # A verifier has seen that the change was made. Whether an answer is right, it has not checked.
    only_acts = ending.status == "done" and "answer" not in state.delivered
    least = VERIFIED_CONFIDENCE if only_acts and findings.verified and findings.by_model else 0
    ending = await _with_confidence(state, run, ending, least)
    checks = await run.record.find_quotes(ending.evidence, writes)
    if ending.status == "done":
        ending, deliveries = await _with_deliveries(ending, state.delivered, run)
        checks += await run.record.find_unseen_terms(ending.answer, await _known(state, run), writes)
    downloaded = any(check.found for check in deliveries if check.kind == "download") and not findings.checks
    is_confirmed = only_acts and (findings.verified or downloaded)
    return evidence.discounted(ending, checks + deliveries, needs_quotes=run.policy.quotes_pages() and not is_confirmed)


async def _with_confidence(state: State, run: Run, ending: Ending, least: float) -> Ending:
    raw, calibration, model = ending.confidence, run.settings.calibration, run.settings.model
    with suppress(OutOfBudget):
        raw = await run.policy.confidence(state, ending)
    if calibration and calibration.model not in ("", model):
        run.record.warn_once(f"The calibration was fitted for {calibration.model}, not for {model}")
    confidence = calibration.calibrated(max(raw, least)) if calibration else max(raw, least)
    return ending.model_copy(update={"confidence": confidence, "raw_confidence": raw})


async def _known(state: State, run: Run) -> list[str]:
    """Returns the texts beside the pages from which an answer may take a figure or a name."""
    tables, files = run.browser.driver.tables, await asyncio.to_thread(run.record.folder.downloads)
    names = [f"{entry.name} {entry.name}.csv" for entry in await asyncio.to_thread(tables.entries)]
    told = [state.task, run.site_notes, *(answer for _, answer in state.answers), *map(str, run.settings.upload)]
    told += [f"{write.record} {edit.before} {edit.after}" for write in run.journal.earlier for edit in write.edits]
    return [*told, date.today().strftime("%A %Y-%m-%d"), *files, *names]


async def _with_deliveries(ending: Ending, delivered: list[str], run: Run) -> tuple[Ending, list[Check]]:
    """Returns the ending with any doubt about its downloads and tables, and a check of each thing that it claims."""
    documents, tables = run.browser.driver.documents, run.browser.driver.tables
    with suppress(OutOfBudget):
        async with run.clock.within_limit():
            await documents.finish(run.settings.download_timeout)
    ending = with_unfinished(ending, await documents.unfinished(), delivered)
    made = [entry for entry in await asyncio.to_thread(tables.entries) if entry.is_made]
    files = await asyncio.to_thread(run.record.folder.downloads) or [str(tables.path(each.name)) for each in made]
    checks = evidence.find_deliveries(delivered, run.journal.writes, files)
    return with_missing_rows(ending, tables_behind(ending, made)), checks
