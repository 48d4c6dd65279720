"""Asks the user about the requests that the gate has kept back, before a run gives up for want of them."""

import asyncio
from typing import Any

from ..core.results.blocked import Blocked
from ..core.state import State
from ..tools.gate import Journal
from ..tools.site_profiles.editing import remember_patterns
from .context import Run
from .interrupts import ask_once, is_decision

HOW_TO_ANSWER = (
    'If they only read, resume with {"approve": true, "read": true} to remember that for this site, or with '
    '{"approve": true} for this run. "read" may be a list of some of the patterns, and "routine" does the same for '
    'those that change something harmless. Otherwise {"approve": false}'
)
MOST_AT_ONCE = 20
SETTINGS = ("read", "routine")
TRY_AGAIN = "The user has now allowed requests that were blocked or refused before, and the page has been loaded anew."


def unasked(state: State, run: Run) -> list[Blocked]:
    """Returns the blocked requests to ask about: only in a run that is about to give up, and each only once."""
    ending = state.attempt.ending
    if run.write_mode != "ask" or ending is None or ending.status not in ("impossible", "failed"):
        return []
    return [each for each in run.blocked if each.pattern not in state.task.asked_about][:MOST_AT_ONCE]


async def unblock(state: State, run: Run) -> None:
    blocked, place = state.attempt.blocked, state.attempt.place
    assert place is not None
    if any(each not in run.blocked for each in blocked):  # The run was resumed with a pattern for one.
        state.attempt.blocked = []
        return go_on_unblocked(state, run.journal)
    patterns = [each.pattern for each in blocked]
    requests = [each.model_dump(include={"method", "url", "fields"}) for each in blocked]
    question = {
        "action": "let these requests pass, which the page made and the gate blocked",
        "request": requests[0],
        "requests": requests,
        **{f"{name}_patterns": [each.pattern for each in blocked if each.setting == name] for name in SETTINGS},
        "blocked": True,
        "prediction": "The task could not be done without them. They are safe only if they change nothing.",
        "dialog": "",
        "url": place.url,
        "how": HOW_TO_ANSWER,
    }
    answer = await ask_once(question, is_decision)
    remember = any(map(answer.get, SETTINGS))
    allowed = chosen_patterns(answer if remember else answer | dict.fromkeys(SETTINGS, True), question)
    state.task.asked_about, state.attempt.blocked = [*state.task.asked_about, *patterns], []
    run.record.detail(patterns=patterns, allowed=[each for chosen in allowed.values() for each in chosen])
    if allowed:
        await allow_patterns(run, allowed, remember)
        go_on_unblocked(state, run.journal)


def chosen_patterns(answer: dict[str, Any], question: dict[str, Any]) -> dict[str, list[str]]:
    """Returns the patterns that an answer calls `read` or `routine`. It can choose only among those offered."""
    chosen = {}
    for name in SETTINGS if answer["approve"] else ():
        said, offered = answer.get(name), question[f"{name}_patterns"]
        if patterns := [each for each in offered if said is True or (isinstance(said, list) and each in said)]:
            chosen[name] = patterns
    return chosen


async def allow_patterns(run: Run, chosen: dict[str, list[str]], remember: bool) -> None:
    """Lets such requests pass for the rest of the run, and with `remember` in later runs on this site."""
    folder, site = run.record.folder, run.settings.site
    for name, patterns in chosen.items():
        getattr(run.bounds, name).extend(patterns)
        await asyncio.to_thread(folder.change_settings, **{name: [*folder.spec.settings.get(name, []), *patterns]})
        if remember and site and not run.settings.deployed:  # A server's callers do not edit its owner's files.
            try:
                await asyncio.to_thread(remember_patterns, site, name, patterns)
                run.record.extend("notices", f"Remembered in {site}: {', '.join(patterns)}")
            except (OSError, ValueError) as error:
                run.record.warn_once(f"{site} could not be changed ({error}), so this holds for this run only")


def go_on_unblocked(state: State, journal: Journal) -> None:
    """Lets a run that has given up go on from its page, without what the wider bounds have made untrue."""
    attempt, state.task.result = state.attempt, None
    for refusal in (each for each in journal.refusals if each.by == "bounds"):
        journal.decide(refusal.becomes("refused", by=""))
    attempt.ending, attempt.lookahead, attempt.surprised, attempt.stalls = None, None, False, 0
    attempt.closed, attempt.closed_links, attempt.reload = {}, [], True
    attempt.add_notes([TRY_AGAIN])
