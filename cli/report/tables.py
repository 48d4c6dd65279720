"""The rows of the report's tables: the requests that are no change of the agent's, and what the run spent."""

from collections import Counter, defaultdict
from collections.abc import Sequence

from ...core.results.account import Account, Note
from ...core.results.result import Usage
from ...core.writes.redacted import without_tokens
from .records import Event, ModelCall


def other_requests(account: Account) -> list[tuple[Note, int]]:
    """Returns the journal's notes that no change accounts for, each with how many are like it."""
    kept_back = (each for each in (*account.changes, *account.sign_ins) if each.kind in ("unsent", "waiting"))
    listed = {(request.method, request.url) for change in kept_back for request in change.requests}
    alike: dict[tuple[str, ...], list[Note]] = defaultdict(list)
    for note in account.notes:
        if note.kind in ("read", "ignored") or (note.method, without_tokens(note.url)) not in listed:
            alike[note.kind, note.method, note.endpoint, note.why].append(note)
    return [(group[0], len(group)) for group in alike.values()]


def by_role(calls: Sequence[ModelCall]) -> dict[tuple[str, str], Usage]:
    """Returns what was spent by each role and model."""
    spent: dict[tuple[str, str], Usage] = defaultdict(Usage)
    for call in calls:
        spent[call.role, call.model] += call
    return spent


def by_node(events: Sequence[Event]) -> list[tuple[str, int, float]]:
    """Returns each node's runs and seconds, the slowest first. An event's time is that of its end."""
    runs, seconds, clock = Counter[str](), defaultdict[str, float](float), 0.0
    for event in events:
        runs[event.node] += 1
        seconds[event.node] += max(event.seconds - clock, 0)
        clock = max(clock, event.seconds)
    return sorted(((node, runs[node], seconds[node]) for node in runs), key=lambda each: -each[2])
