"""What the calling agent is told after a step. All text that a site could have chosen stands inside a fence."""

import asyncio
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from urllib.parse import urlsplit

from ...core import shell
from ...core.hosts import host_of
from ...core.pages.observation import Observation
from ...core.pages.rendering import render
from ...core.pages.since import render_since
from ...core.results.result import Result
from ...core.results.unsent import is_superseded
from ...core.text import as_data, shorten
from ...core.writes.approval_text import in_words
from ...core.writes.hold import needing_permits
from ...core.writes.permits import as_flags
from ...core.writes.redacted import RedactedRequest
from ...nodes.policies.calling_agent import Outcome
from ...nodes.policies.protocol import PolicyContext
from ...tools.gate.rules import still_blocked
from ...tools.tables.catalog import describe
from .asking import at_a_terminal
from .console import take_errors
from .fence import DATA, FencedResult, fenced

LONGEST_LIST = 600
HEADLINES = {"done": "Done.", "failed": "It failed, perhaps half way.", "not done": "Not done."}
ADVICE = {
    "unknown": "A write got no answer. Look where it would show before you think of sending it again.",
    "unsent": "A write was not sent. Do not get its effect another way. Tell the user, and give them its permit if it "
    "has one: only they can start the server with that.",
    "blocked": "The page made requests that may write, and they were blocked. If it does not work without them, call "
    "`unblock`, or give the user their patterns to start the server with.",
    "inherited": "An earlier server was cut off around a write, or got no answer to it. Check whether it took effect. "
    "Only the user can let it be sent again, and no permit does.",
}


@dataclass(frozen=True)
class Seen:
    """What the agent has been shown."""

    page: Observation | None = None
    writes: frozenset[str] = frozenset()  # by id
    facts: frozenset[str] = frozenset()  # the keys of all that is said only once

    def with_also(self, more: "Seen") -> "Seen":
        return Seen(more.page or self.page, self.writes | more.writes, self.facts | more.facts)


@dataclass
class StepReply:
    text: str
    seen: Seen = field(default_factory=Seen)
    picture: bytes | None = None
    result: FencedResult | None = None


async def page_reply(
    context: PolicyContext, outcome: Outcome, seen: Seen, all_tables: bool = False, pictured: bool = False
) -> StepReply:
    """Returns the outcome, what is new in the journal, the console and the tables, and the page."""
    browser, record, settings = context.browser, context.record, context.settings
    facts = {key: (kind, line) for kind, key, line in await asyncio.to_thread(list, _facts(context))}
    new = [fact for key, fact in facts.items() if key not in seen.facts]
    tables = await _tables(context, frozenset() if all_tables else seen.facts)
    record.saw(browser.page.url, page := render(browser.page, settings.page_tokens), browser.page.lines)
    if outcome.status == "not done" and seen.page and not all_tables:
        page = render_since(seen.page, browser.page, settings.page_tokens) or page
    picture, note = await _picture(context, pictured)
    lines = [HEADLINES[outcome.status], *dict.fromkeys(ADVICE[kind] for kind, _ in new if kind in ADVICE), *note]
    if seen.page is None:
        lines += [f"The run's folder: {record.folder.path}"]
        lines += [f"The user's notes on this site: {as_data(context.site_notes)}"] if context.site_notes else []
    events = [*outcome.happened, *(line for kind, line in new if kind != "routine")]
    if routine := [line for kind, line in new if kind == "routine"]:
        events.append(shorten(f"Sent as routine: {', '.join(routine)}", LONGEST_LIST))
    lines += [DATA, *fenced("events", events)]
    lines += fenced("console", await take_errors(browser.driver))
    lines += [*fenced("tables", [line for table in tables.values() for line in table]), page]
    now = Seen(browser.page, frozenset(write.id for write in context.journal.writes), frozenset([*facts, *tables]))
    return StepReply(record.scrub("\n".join(lines)), now, picture)


async def _picture(context: PolicyContext, asked_for: bool) -> tuple[bytes | None, list[str]]:
    """Returns the picture that goes with a reply, and why there is none if one was asked for."""
    browser = context.browser
    if context.settings.vision or not asked_for:
        return await browser.picture(marks=True) if context.settings.vision else None, []
    if any(browser.secrets.named_in(str(line)) for line in browser.page.lines):
        return None, ["There is no screenshot, since the page shows a secret."]
    picture = await browser.picture()
    return picture, [] if picture else ["No screenshot could be taken."]


def waiting_reply(context: PolicyContext, result: Result, held: Sequence[RedactedRequest]) -> StepReply:
    """Returns the reply for a write that nobody has decided on."""
    pending = result.pending or {}
    if pending.get("dry_run"):
        lines = ["Not sent: this is a dry run. Give the user the permit below.", "The browser has closed."]
        details = [result.reason]
    else:
        lines = ["Not sent: it needs the user's approval, and no form was submitted.", at_a_terminal(result)]
        lines += ["The browser has closed meanwhile. Once the user has answered there, call `look`."]
        details = [_ways_to_allow(held, context)] if held else []
    lines += ["If they do not want it, go on with `act` or `open`, which gives it up.", DATA]
    return StepReply("\n".join([*lines, *fenced("events", [*in_words(pending), *details])]))


def result_reply(result: Result) -> StepReply:
    told = FencedResult.of(result)
    lines = [f"The status is {result.status}, and the browser has closed.", at_a_terminal(result), told.untrusted]
    return StepReply("\n".join(filter(None, lines)), result=told)


def _facts(context: PolicyContext) -> Iterator[tuple[str, str, str]]:
    """Yields the kind, a key and the line of each entry in the run's record."""
    journal = context.journal
    for write in journal.inherited:
        if host_of(write.page) == host_of(context.browser.page.url):
            yield "inherited", write.id, f"Write of an earlier server: {write}"
    for write in journal.writes:
        yield "unknown" if write.outcome == "unknown" else "write", write.id + write.outcome, f"Write: {write}"
    for unsent in journal.unsent:
        if not is_superseded(unsent, journal.writes):
            requests = [] if unsent.by == "user" else needing_permits(unsent.requests, unsent.page)
            line = f"Not sent ({unsent.why}): {unsent.action}. {_ways_to_allow(requests, context)}"
            yield "unsent", f"unsent {unsent.id}", line
    for (method, endpoint), count in journal.routine.items():
        yield "routine", f"{method} {endpoint} {count}", f"{method} {urlsplit(endpoint).path}"
    for each in still_blocked(context.browser.driver.gate.bounds, journal):
        case = "only reads" if each.setting == "read" else "is routine"
        yield "blocked", each.pattern, f"Blocked: {each.method} {each.url[:200]}. If it {case}: {each.flag}"
    for path in context.record.folder.downloads():
        yield "download", path, f"Download: {path}"


def _ways_to_allow(requests: Sequence[RedactedRequest], context: PolicyContext) -> str:
    """Returns the flags with which the server would have sent these requests, or "" if none would."""
    if not (permits := [each.permit for each in requests if each.permit]):
        return ""
    host = urlsplit(context.browser.start_url).netloc
    allowing = "" if context.settings.allow else f" --allow {shell.quote(host)}"
    reads = [each.read_pattern for each in requests if each.read_pattern and each.nature != "write"]
    only_reads = f" (or, if it only reads, {as_flags('--read', reads)})" if reads else ""
    return f"Its permit: {as_flags('--permit', permits)}{allowing}{only_reads}"


async def _tables(context: PolicyContext, known: frozenset[str]) -> dict[str, list[str]]:
    """Returns the lines of each table that is not among the known ones, by its heading."""
    store, shown = context.browser.driver.tables, {}
    for table in describe(await asyncio.to_thread(store.current)):
        context.record.saw(f"the table {table.entry.name}", table.evidence)
        if table.heading not in known:
            file = [f"file: {store.path(table.entry.name)}"] if table.entry.is_made else []
            shown[table.heading] = [table.heading, *file, *table.details, *table.rows]
    return shown
