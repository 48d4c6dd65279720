"""Looks at the site before a run claims a change, and settles the writes whose outcome is open. It only reads."""

import asyncio
from dataclasses import replace
from http import HTTPStatus

from langgraph.runtime import Runtime

from ..core.errors import OutOfBudget, StartPageError
from ..core.pages.paging import has_same_rows, lower_address, next_address
from ..core.results.result import Ending
from ..core.results.unsent import overruled
from ..core.state import State, Update
from ..core.text import digest
from ..core.verification import addresses, rows
from ..core.verification.findings import Findings, nothing_seen
from ..core.verification.pages import FreshPage, PageLoad, joined, loads_of, without_echoes
from ..core.verification.sought import Changes, changes_among, entered_by
from ..tools.gate import Journal
from .context import Run

SECOND_LOOK_SECONDS = 2  # A server may still be at work on a write whose reply was lost, or says so.
MOST_LIST_PAGES, MOST_PAGES_OF_ROWS = 20, 50
NO_PAGE = "no page that shows it could be loaded anew"


def needs_a_look(state: State, journal: Journal) -> bool:
    """Returns whether the ending claims success after a change, or leaves a write open that has not been looked for."""
    assert state.ending is not None
    changes = changes_among(journal.writes).values()
    if not changes or state.ending.status in ("budget", "interrupted"):
        return False
    found = state.findings if state.findings and state.findings.are_of(journal.writes) else None
    if overruled(state.ending, journal.writes, journal.refusals).status == "done":
        return not (found and found.verified)
    return any(write.is_open for write in changes) and not found


async def verify(state: State, runtime: Runtime[Run]) -> Update:
    run, ending = runtime.context, state.ending
    assert ending is not None
    await run.browser.drop("the run ended")
    changes, pages = changes_among(run.journal.writes), list[FreshPage]()
    try:
        async with run.clock.within_limit():
            loops = rows.sent_rows(changes, run.journal.loops)
            pages, changes = await _look(run, changes, loops)
            findings = await _findings(state, run, ending, pages, changes)
    except OutOfBudget as error:
        findings = nothing_seen(f"it could not be checked. {error}")
    findings.writes = len(run.journal.writes)
    for write in (each for each in changes.values() if each.id in findings.arrived):
        await run.journal.record_commit(write.looked_for(findings.arrived[write.id]))
    checks = [check.model_dump() for check in findings.checks]
    run.record.detail(verified=findings.verified, checks=checks, pages=[page.address for page in pages])
    run.record.detail(unasked=findings.unasked, arrived=findings.arrived)
    if state.foreseen and not findings.verified and (state.sent_back or not findings.claims("fails")):
        # The ending was given before the write was sent, and the page that came back may tell what these do not.
        return {"findings": findings, "ending": None, "foreseen": None}
    if state.sent_back or not run.policy.reconsiders or not _contradicts(findings, ending, run.journal):
        return {"findings": findings}
    return await _sent_back(run, pages, findings)


async def _findings(state: State, run: Run, ending: Ending, pages: list[FreshPage], changes: Changes) -> Findings:
    """Returns what the pages show. A model is not asked again while neither they nor the writes have changed."""
    if not pages:
        return nothing_seen(NO_PAGE)
    seen, earlier = digest(sorted(each.page.fingerprint for each in pages)), state.findings
    if earlier and earlier.by_model and earlier.are_of(run.journal.writes) and earlier.pages == seen:
        return earlier
    return (await run.policy.verify(state, ending, pages, changes)).model_copy(update={"pages": seen})


async def _look(run: Run, changes: Changes, loops: list[rows.SentRows]) -> tuple[list[FreshPage], Changes]:
    """Returns the fresh pages, and the changes that they were loaded for. Of a loop, those are some of its rows."""
    writes, kept = run.journal.writes, {at for each in loops for at in each.of(each.sample)}
    loads = addresses.since_sign_in(await run.record.loads(), writes)
    starts = [each.loop.url for each in loops if loads_of(each.loop.url, loads)]
    pages = await _fresh_pages(run, loads, rows.without_rows(changes, loops, kept), starts)
    for each in loops:
        each.count_on(pages)
        for first in [page for page in pages if next_address(page.page) and each.listing_on(page)]:
            if each.doubted(pages) and (whole := await _with_later_pages(run, first, MOST_PAGES_OF_ROWS)) is not first:
                each.count_on([replace(whole, earlier=first.earlier)])
                pages.append(whole)
        doubted = each.of(each.doubted(pages)[: rows.MOST_DOUBTED])
        urls = (url for url in addresses.own_addresses(loads, doubted) if all(url != page.address for page in pages))
        if urls := addresses.may_be_loaded(urls, writes):
            each.count_on(own := await run.browser.look_anew(urls, loads, []))
            pages += own
        kept |= doubted.keys()
    return pages, rows.without_rows(changes, loops, kept)


async def _fresh_pages(run: Run, loads: list[PageLoad], changes: Changes, starts: list[str]) -> list[FreshPage]:
    browser, writes = run.browser, run.journal.writes
    given = run.policy.where_to_look(changes, {load.url for load in loads})
    urls = [*starts, *addresses.usual_addresses(loads, writes, changes)] if given is None else given
    urls = addresses.may_be_loaded(urls, writes)
    sought = sorted((value for write in changes.values() for value in entered_by(write)), key=len, reverse=True)
    if given == []:  # The recorded run's change showed on no page.
        return []
    pages = await browser.look_anew(urls, loads, sought) if urls else []
    awaited = [(at, write) for at, write in changes.items() if write.is_open or write.status == HTTPStatus.ACCEPTED]
    if pages and any(not any(page.has_sign_of(*each) for page in pages) for each in awaited):
        await asyncio.sleep(SECOND_LOOK_SECONDS)
        pages = await browser.look_anew(urls, loads, sought)
    # A replay knows on which lists its values show. Reading those to the end is too slow for any but a lost write.
    lost = [(at, write) for at, write in changes.items() if given is not None and (write.is_open or write.arrived)]
    # On a page that was not seen before the write, a value such as a priority may be any other record's.
    if any(not any(page.before(at) and page.tells_of(at, write) for page in pages) for at, write in lost):
        pages = [await _with_later_pages(run, page) for page in pages]
    links = [line for page in (browser.page, *(load.page for load in loads)) for line in page.lines if line.href]
    if further := addresses.may_be_loaded(addresses.further_addresses(pages, links, changes), writes):
        pages += await browser.look_anew(further[: addresses.MOST_BESIDE], loads, sought)
    return pages if given is not None else without_echoes(pages, changes)


async def _with_later_pages(run: Run, first: FreshPage, most: int = MOST_LIST_PAGES) -> FreshPage:
    """Returns a list with all its pages, or only the first if they are too many or one does not load."""
    parts = [first, *await _second_page_elsewhere(run, first)]
    while url := next_address(parts[-1].page):
        is_new = len(parts) < most and all(url != part.address for part in parts)
        if not (later := is_new and await _loaded(run, url)):
            return first
        parts.append(later)
    return joined(parts) if len(parts) > 1 else first


async def _second_page_elsewhere(run: Run, first: FreshPage) -> list[FreshPage]:
    """Returns the next page of a list that goes on under another path, as one on a home page does.

    It is the same list if the page before that one has the very rows of the first.
    """
    if next_address(first.page) or not (second := await _loaded(run, next_address(first.page, anywhere=True))):
        return []
    before = await _loaded(run, lower_address(second.page))
    return [second] if before and has_same_rows(before.page, first.page) else []


async def _loaded(run: Run, url: str) -> FreshPage | None:
    pages = await run.browser.look_anew(urls, [], []) if (urls := addresses.may_be_loaded([url], [])) else []
    return next((page for page in pages if page.has_loaded), None)


def _contradicts(findings: Findings, ending: Ending, journal: Journal) -> bool:
    """Returns whether the analyst ended without knowing what has been found. An unasked write cannot be put right."""
    if ending.status == "done":
        return bool(findings.claims("fails"))
    return any(write.arrived is not None for write in journal.writes)


async def _sent_back(run: Run, pages: list[FreshPage], findings: Findings) -> Update:
    """Returns the task to the analyst on a fresh page, since the run's own may show what the site never stored."""
    failed = (check.where for check in findings.checks if check.verdict == "fails" and check.where)
    try:
        place = await run.browser.open(next(failed, pages[0].address))
    except StartPageError:
        return {"findings": findings}
    run.record.detail(sent_back=True)
    anew = Update(ending=None, lookahead=None, foreseen=None, stalls=0, place=place)
    return anew | {"findings": findings, "sent_back": True, "setback": "check"}
