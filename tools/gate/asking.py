"""The question about a write that its verdict leaves held, and what the user's answer makes of it."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

from ...core.writes.approvals import differences
from ...core.writes.hold import needing_permits
from ...core.writes.offers import SETTINGS
from ...core.writes.reasons import USER_REFUSED
from ...core.writes.record import Write
from ...core.writes.redacted import HIDDEN, RedactedRequest
from .allowances import approved_for_rows, beyond_approval, beyond_job, job_with, rows_asked_about
from .bounds import Bounds
from .journal import SEEN, Journal
from .rules import Verdict, standing_approval, verdict

Question = dict[str, Any]
Answer = dict[str, Any]
HOW_TO_ANSWER = 'Resume with {"approve": true} or {"approve": false, "reason": "..."}'
HOW_TO_APPROVE_JOB = f'{HOW_TO_ANSWER}, or with {{"approve": true, "job": true}} for the whole job'


def question_about(write: Write, journal: Journal, task: str = "", prediction: str = "", link: str = "") -> Question:
    """Returns what the user is asked. `link` is where the action's last control leads, if it is a link."""
    standing = standing_approval(write, journal)
    requests = [request.model_dump(include=SEEN) for request in write.requests]
    # A flagged action has not been performed, so what is known of its request is the form's values.
    form = {"method": None, "url": link or write.page, "fields": write.values}
    leaving = [f"It takes text to {write.leaves_for}, a host that you did not name"] if write.leaves_for else []
    own = [] if write.dialog else needing_permits(write.requests, write.page)
    patterns = list(dict.fromkeys(each.read_pattern for each in own)) if all(each.read_pattern for each in own) else []
    opener = next((each for each in reversed(write.openers) if write.about not in each or not write.about), "")
    question = {
        "action": write.action,
        "last_step": write.last_step,
        "about": " ".join(filter(None, [write.about, f"(opened by {opener})" if opener else ""])),
        "task_text": task,
        "changes": write.changes,
        "differs": {name: list(values) for each in own[:1] for name, values in each.differs.items()},
        "records": {each.field: each.after for one in own[:1] for each in one.changes if each.before == each.after},
        "warnings": [*write.mismatches.values(), *leaving],
        "sent_before": write.sent_before,
        "repeats": write.repeats or None,
        "differences": differences(standing, write) if standing else [],
        "request": requests[0] if requests else form,
        "requests": requests,
        "prediction": prediction,
        "read_patterns": patterns if all(each.nature != "write" for each in own) else [],
        "routine_patterns": patterns if not write.paging and all(each.acts_as != "DELETE" for each in own) else [],
        "sign_in": write.sign_in,
        "dialog": write.dialog,
        "url": write.page,
        "how": HOW_TO_ANSWER,
    }
    if write.offers:
        question["offers"] = [each.shown() for each in write.offers]
        question["read_patterns"] = [each.pattern for each in write.offers]
    return question | _about_rows(write, journal) | _about_job(write, journal, question["differences"])


def _about_rows(write: Write, journal: Journal) -> Question:
    """Returns the rows that a yes covers, or how the write differs from the one that was approved for its row."""
    if approved := approved_for_rows(write, journal):
        return {"differences": [*filter(None, [beyond_approval(write, approved, journal)])]}
    if not (write.row and (rows := rows_asked_about(write, journal))):
        return {}
    own = [name for each in write.requests for name in each.served.own if each.fields.get(name) != HIDDEN]
    return {"rows": rows, "caveat": journal.loops[write.row.loop].caveat, "own_fields": list(dict.fromkeys(own))}


def _about_job(write: Write, journal: Journal, differences: list[str]) -> Question:
    """Returns the job that follows the write, why an approved one does not cover it, and a dry run's permits."""
    about: Question = {}
    if (approved := job_with(write, journal)) and not approved_for_rows(write, journal):
        about["differences"] = [*differences, *filter(None, [beyond_job(write, approved, journal)])]
    if (job := journal.jobs.get(write.id)) and job.parts:
        about |= {"job": job.shown(), "how": HOW_TO_APPROVE_JOB}
    if job and (preview := job.preview):
        permit = next((f"1 {each.permit}" for each in needing_permits(write.requests, write.page) if each.permit), None)
        about |= preview.model_dump(include={"permits", "open_permits", "permitted"})
        about |= {"dry_run": True, "permit": permit, "tried": preview.requests, "untried": preview.stop or job.beyond}
    return about


def permits_for(requests: Iterable[RedactedRequest]) -> dict[str, str]:
    """Returns by pattern the permits, with their counts, that allow just these requests."""
    counts = Counter(each.permit for each in requests if each.permit)
    return {pattern: f"{count} {pattern}" for pattern, count in counts.items()}


def is_decision(answer: Any) -> bool:
    """Returns whether `approve` is a boolean. Nothing else counts, since the text "false" would be true."""
    return isinstance(answer, dict) and isinstance(answer.get("approve"), bool)


def chosen_patterns(answer: Answer, question: Question) -> dict[str, list[str]]:
    """Returns the patterns that an answer chooses, by setting. It can choose only among those offered."""
    said = {name: answer.get(name) for name in SETTINGS if answer["approve"]}
    lists = {name: listed for name, listed in said.items() if isinstance(listed, list)}
    # In a question about blocked requests, a list may also take a pattern from where it was shown.
    movable = question.get("offers", []) if question.get("blocked") else []
    chosen = {}
    for name, choice in said.items():
        shown = question.get(f"{name}_patterns", [])
        if choice is True:
            chosen[name] = [each for each in shown if not any(each in listed for listed in lists.values())]
        elif name in lists:
            offered = dict.fromkeys([*shown, *(each["pattern"] for each in movable if name in each["may_be"])])
            chosen[name] = [each for each in offered if each in lists[name]]
    return {name: patterns for name, patterns in chosen.items() if patterns}


def verdict_after(
    answer: Answer, question: Question, write: Write, bounds: Bounds, journal: Journal, scrub: Callable[[str], str]
) -> Verdict:
    """Returns the verdict once the user has answered. The patterns that the answer chooses are added to `bounds`."""
    if not answer["approve"]:
        said = scrub(str(answer.get("reason") or "").strip())
        return Verdict("refused", "user", f"{USER_REFUSED}: {said}" if said else USER_REFUSED)
    if chosen := chosen_patterns(answer, question):
        bounds.add_patterns(chosen)
        # Of several held requests, those whose pattern was not chosen stay held, and come up again.
        return decision if (decision := verdict(write, bounds, journal)).state == "routine" else Verdict("read")
    if write.requests and (answer.get("read") or answer.get("routine")):
        return Verdict("refused", "user", "the user took it for a read or a routine request, which it cannot be")
    if write.paging:
        return Verdict("read", "user")
    if answer.get("all") is True:
        journal.trust()
    if write.row and question.get("rows"):
        journal.allow_rows(write.row)
    if answer.get("job") is True and question.get("job"):
        journal.allow_job(write.id)
    # The user's last word on a form counts, or its request would be stopped by an earlier no.
    for no in filter(write.same_form, journal.refusals):
        journal.decide(no.becomes("refused", by=""))
    return verdict(write.becomes("granted", by="user"), bounds, journal)
