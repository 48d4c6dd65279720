"""Asks the user to sort the requests that the gate has kept back, before a run ends for want of them."""

from langgraph.runtime import Runtime

from ..core.state import State, Update
from ..core.writes.offers import SETTINGS
from ..tools.gate.asking import chosen_patterns, is_decision
from ..tools.gate.journal import SEEN
from .context import Run
from .interrupts import ask_once
from .patterns import store_patterns
from .reopening import under_wider_bounds

HOW_TO_ANSWER = (
    'Resume with {"approve": true, "remember": true} to accept this sorting for the site, or with {"approve": true} '
    'for this run. To pick or to sort anew, give "read", "routine" or "ignore" as a list of the patterns, or as true '
    'for those shown so. Otherwise {"approve": false}'
)


async def unblock(state: State, runtime: Runtime[Run]) -> Update:
    run, blocked = runtime.context, state.blocked
    assert state.place is not None
    if any(each not in run.blocked for each in blocked):  # The run was resumed with a pattern for one.
        return under_wider_bounds(state, run.journal)
    offers = state.offers or [each.offer for each in blocked]
    patterns, requests = [each.pattern for each in blocked], [each.model_dump(include=SEEN) for each in blocked]
    question = {
        "action": "let these requests pass, which the page made and the gate blocked",
        "request": requests[0],
        "requests": requests,
        "offers": [each.shown() for each in offers],
        **{f"{name}_patterns": [each.pattern for each in offers if each.sort == name] for name in SETTINGS},
        "blocked": True,
        "prediction": "The task could not be done without them.",
        "dialog": "",
        "url": state.place.url,
        "how": HOW_TO_ANSWER,
    }
    answer = await ask_once(question, is_decision)
    picks = any(answer.get(name) not in (None, False) for name in SETTINGS)
    allowed = chosen_patterns(answer if picks else answer | dict.fromkeys(SETTINGS, True), question)
    run.record.detail(patterns=patterns, allowed=[each for chosen in allowed.values() for each in chosen])
    asked: Update = {"asked_about": [*state.asked_about, *patterns], "blocked": [], "offers": []}
    if not allowed:
        return asked
    run.bounds.add_patterns(allowed)
    await store_patterns(run, allowed, remember=answer.get("remember", picks) is True)
    return asked | under_wider_bounds(state, run.journal)
