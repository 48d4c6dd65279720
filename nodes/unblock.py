"""Asks the user about the requests that the gate has kept back, before a run gives up for want of them."""

from langgraph.runtime import Runtime

from ..core.state import State, Update
from ..tools.gate.asking import chosen_patterns, is_decision
from ..tools.gate.journal import SEEN
from .context import Run
from .interrupts import ask_once
from .patterns import store_patterns
from .reopening import under_wider_bounds

SETTINGS = ("read", "routine")
HOW_TO_ANSWER = (
    'If they only read, resume with {"approve": true, "read": true} to remember that for this site, or with '
    '{"approve": true} for this run. "read" may be a list of some of the patterns, and "routine" does the same for '
    'those that change something harmless. Otherwise {"approve": false}'
)


async def unblock(state: State, runtime: Runtime[Run]) -> Update:
    run, blocked = runtime.context, state.blocked
    assert state.place is not None
    if any(each not in run.blocked for each in blocked):  # The run was resumed with a pattern for one.
        return under_wider_bounds(state, run.journal)
    patterns = [each.pattern for each in blocked]
    requests = [each.model_dump(include=SEEN) for each in blocked]
    question = {
        "action": "let these requests pass, which the page made and the gate blocked",
        "request": requests[0],
        "requests": requests,
        **{f"{name}_patterns": [each.pattern for each in blocked if each.setting == name] for name in SETTINGS},
        "blocked": True,
        "prediction": "The task could not be done without them. They are safe only if they change nothing.",
        "dialog": "",
        "url": state.place.url,
        "how": HOW_TO_ANSWER,
    }
    answer = await ask_once(question, is_decision)
    remember = any(map(answer.get, SETTINGS))
    allowed = chosen_patterns(answer if remember else answer | dict.fromkeys(SETTINGS, True), question)
    run.record.detail(patterns=patterns, allowed=[each for chosen in allowed.values() for each in chosen])
    asked: Update = {"asked_about": [*state.asked_about, *patterns], "blocked": []}
    if not allowed:
        return asked
    run.bounds.add_patterns(allowed)
    await store_patterns(run, allowed, remember)
    return asked | under_wider_bounds(state, run.journal)
