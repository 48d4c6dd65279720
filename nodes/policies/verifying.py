"""Asks a model whether the fresh pages show the task done. It is shown none of the actor's notes or claims."""

from collections.abc import Sequence
from datetime import date

from ... import prompts
from ...core.results.values import without_tokens
from ...core.state import State
from ...core.text import shorten
from ...core.verification.findings import Claim, Findings, doubt
from ...core.verification.pages import FreshPage
from ...core.verification.showing import excerpts
from ...core.verification.sought import Changes
from ...core.verification.weighing import weighed
from ...core.writes.record import Write
from ...prompts.schemas import Verification
from ...tools.model.client import Prompt
from .protocol import PolicyContext

MOST_REQUESTS, LONGEST_REQUEST, LONGEST_VALUE = 2, 400, 60


async def ask_verifier(context: PolicyContext, state: State, pages: Sequence[FreshPage], changes: Changes) -> Findings:
    values = {"task_text": prompts.Fenced(state.task), "today": date.today().strftime("%A %Y-%m-%d")}
    values |= {"site_notes": context.site_notes, "answers": state.answers, "criteria": state.criteria}
    values |= {"changes": changes, "requests": {at: _requests_of(write) for at, write in changes.items()}}

    def build(budget: int) -> Prompt:
        shown = excerpts(pages, changes, " ".join([state.task, *state.criteria]), budget)
        for each in shown:
            context.record.saw(each.address, each.text, each.page.lines)
        fenced = [prompts.Fenced(each.text) for each in shown]
        return Prompt(*prompts.render("verifier", excerpts=shown, pages=fenced, **values))

    reply = await context.models.ask("evaluator", Verification, build)
    return _findings_in(reply, state.criteria, pages, changes)


def _findings_in(reply: Verification, criteria: list[str], pages: Sequence[FreshPage], changes: Changes) -> Findings:
    places = dict(enumerate(changes, 1))  # in the journal, by the numbers that the prompt has given
    claims = [
        Claim(each.claim, each.verdict, each.quote, [places[number] for number in each.writes if number in places])
        for each in reply.checks
    ]
    # The checks come in the criteria's order, so these have none.
    claims += [Claim(criterion, "unseen") for criterion in criteria[len(claims) :]]
    if not places.keys() >= set(reply.unasked):
        claims.append(doubt("the verifier objects to a write, and does not say which"))
    # A write that alone has brought about a part of the task serves it, whatever else the reply says.
    serving = [each.writes[0] for each in claims if each.verdict == "holds" and len(each.writes) == 1]
    named = (changes[at] for number, at in places.items() if number in reply.unasked and at not in serving)
    unasked = [write.action for write in named if write.state != "failed"]
    return weighed(claims, pages, changes).model_copy(update={"unasked": unasked, "by_model": True})


def _requests_of(write: Write) -> str:
    """Returns what a write has sent. Its fields are left out where its edits say that in the page's words."""
    lines = []
    for request in write.main_requests[:MOST_REQUESTS]:
        fields = {name: value for name, value in request.fields.items() if value and not write.edits}
        lines.append(shorten(request.model_copy(update={"fields": fields}).describe(LONGEST_VALUE), LONGEST_REQUEST))
    return without_tokens(f"Sent from {shorten(write.page, 200)}: {'; '.join(lines) or 'no request'}")
