"""Asks a model whether the fresh pages show the task done. It is shown none of the actor's notes or claims."""

from collections.abc import Sequence
from datetime import date
from urllib.parse import urlsplit

from ... import prompts
from ...core.config.options import ModelRole
from ...core.results.recap import changes_made
from ...core.results.wording import counted
from ...core.state import State
from ...core.text import quoted, shorten
from ...core.verification.findings import Claim, Findings, doubt
from ...core.verification.pages import FreshPage
from ...core.verification.rows import SentRows, entries, sent_rows
from ...core.verification.showing import excerpts
from ...core.verification.sought import Changes, changes_among
from ...core.verification.weighing import weighed
from ...core.writes.record import Write
from ...core.writes.redacted import MORE, without_tokens
from ...prompts.schemas import Verification
from ...tools.model.client import Prompt
from .protocol import PolicyContext

MOST_REQUESTS, LONGEST_REQUEST, LONGEST_VALUE = 2, 400, 60
LONGEST_ACTION = 600


async def ask_verifier(
    context: PolicyContext, state: State, pages: Sequence[FreshPage], changes: Changes, role: ModelRole = "evaluator"
) -> Findings:
    loops = sent_rows(changes_among(context.journal.writes), context.journal.loops)
    listed = entries(changes, loops)
    numbers = {at: number for number, (writes, _) in enumerate(listed, 1) for at in writes}
    values = {"task_text": prompts.Fenced(state.task), "today": date.today().strftime("%A %Y-%m-%d")}
    values |= {"site_notes": context.site_notes, "answers": state.answers, "criteria": state.criteria}
    values |= {"earlier": changes_made(context.journal.earlier)}
    values |= {"writes": [_loop_in_words(rows, pages) if rows else _in_words(*own.values()) for own, rows in listed]}

    def build(budget: int) -> Prompt:
        shown = excerpts(pages, changes, " ".join([state.task, *state.criteria]), budget)
        for each in shown:
            context.record.saw(each.address, each.text, each.page.lines)
        fenced = [prompts.Fenced(each.text) for each in shown]
        return Prompt(*prompts.render("verifier", excerpts=shown, pages=fenced, numbers=numbers, **values))

    reply = await context.models.ask(role, Verification, build)
    findings = _findings_in(reply, state.criteria, pages, changes, [writes for writes, _ in listed])
    for rows in loops:
        left = rows.left(context.journal.writes, context.journal.loops)
        for why, found in (("no page shows it", rows.doubted(pages)), ("it was not sent", left)):
            said = f"{why} for {len(found)} of {len(rows.loop.rows)} rows: {rows.named(found)}"
            findings.checks += [doubt(said).as_check()] if found else []
    return findings


def _findings_in(
    reply: Verification, criteria: list[str], pages: Sequence[FreshPage], changes: Changes, listed: list[Changes]
) -> Findings:
    numbered = dict(enumerate(listed, 1))
    claims = [
        Claim(each.claim, each.verdict, each.quote, [at for number in each.writes for at in numbered.get(number, {})])
        for each in reply.checks
    ]
    # The checks come in the criteria's order, so these have none.
    claims += [Claim(criterion, "unseen") for criterion in criteria[len(claims) :]]
    if not numbered.keys() >= set(reply.unasked):
        claims.append(doubt("the verifier objects to a write, and does not say which"))
    # A write that alone has brought about a part of the task serves it, whatever else the reply says.
    named = (
        [number for number in each.writes if number in numbered] for each in reply.checks if each.verdict == "holds"
    )
    objected = {*reply.unasked} - {numbers[0] for numbers in named if len(numbers) == 1}
    lasts = (writes[max(writes)] for number, writes in numbered.items() if number in objected)
    unasked = [write.action for write in lasts if write.state != "failed"]
    return weighed(claims, pages, changes).model_copy(update={"unasked": unasked, "by_model": True})


def _loop_in_words(rows: SentRows, pages: Sequence[FreshPage]) -> str:
    """Returns a loop's writes as its rows, the first row's writes, and what a count on the pages has found."""
    loop, sent, doubted = rows.loop, list(rows.writes), rows.doubted(pages)
    parts = [
        f"The same steps for {counted(len(sent), 'row')} of {quoted(' | '.join(loop.rows[0]))}: {rows.named(sent)}."
    ]
    if others := [row for row in range(len(loop.rows)) if row not in rows.writes]:
        parts.append(f"Its list had {len(others)} more, which are not among them: {rows.named(others)}.")
    parts += [f"Its list may lack rows: {loop.caveat}."] if loop.caveat else []
    parts += ["The first row's:", *map(_in_words, rows.writes[sent[0]].values())]
    parts.append(
        f"By a count over all their lines, the pages have changed for {len(sent) - len(doubted)} of these rows"
    )
    return " ".join(parts) + (f", and not for: {rows.named(doubted)}." if doubted else ".")


def _in_words(write: Write) -> str:
    record = f'At "{write.record}", ' if write.record else ""
    outcome = " The server refused it." if write.state == "failed" else ""
    outcome = " No reply confirms it." if write.is_open else outcome
    return f"{record}{write.action[:LONGEST_ACTION]}. {_requests_of(write)}.{outcome}"


def _requests_of(write: Write) -> str:
    """Returns what a write has sent. Its fields are left out where its edits say that in the page's words."""
    lines, origin = [], "{}://{}".format(*urlsplit(write.page))
    for request in write.main_requests[:MOST_REQUESTS]:
        fields = {name: value for name, value in request.fields.items() if value and not write.edits}
        fields = request.fields if request.changes and MORE in request.fields else fields
        changes = [each for each in request.changes if not (each.part == "name" and each.label)]
        url = request.url.removeprefix(origin) if request.url.startswith(f"{origin}/") else request.url
        brief = request.model_copy(update={"url": url, "fields": fields, "changes": changes})
        lines.append(shorten(brief.describe(LONGEST_VALUE), LONGEST_REQUEST))
    return without_tokens(f"Sent from {shorten(write.page, 200)}: {'; '.join(lines) or 'no request'}")
