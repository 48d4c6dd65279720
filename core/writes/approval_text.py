"""The one account of a waiting write. A client may show only three lines, so those hold what decides it."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping
from itertools import accumulate, groupby
from typing import Any, NamedTuple
from urllib.parse import parse_qsl

from ..text import one_line, shorten
from .guesses import AMOUNT_NAME
from .offers import lines_of
from .permits import as_flags
from .redacted import HIDDEN

Pending = Mapping[str, Any]
LINE, MOST_LISTED, MOST_ROWS = 240, 10, 50
# By the key of the answer that says so.
REMEMBERED = {"read": "it only reads", "routine": "it is routine", "ignore": "it is to be ignored"}
_OUTSIDE_A_NUMBER = r"(?!(?<=\d)[.,]?\d|(?<=\d[.,])\d)"  # 20 is not in 2000, nor in 20.50.


class Value(NamedTuple):
    name: str
    text: str
    typed: bool = False  # or chosen, or ticked
    note: str = ""  # that the task lacks it, or what it was before

    @property
    def kind(self) -> tuple[bool, bool, bool]:
        """Sorts typed values first, among those the ones with a note, and among those the numbers of any script."""
        numerals = sum(map(str.isnumeric, self.text))
        return not self.typed, not self.note, not (numerals and len(self.text) <= min(2 * numerals + 4, 24))


def why_waiting(pending: Pending) -> str:
    """Returns the reason of a run that has stopped at a question, an approval or the write of a dry run."""
    if "question" in pending:
        return " ".join(line.strip() for line in in_words(pending))
    if not pending.get("dry_run"):
        return f"Approval is needed: {pending['action']}"
    allowing = f". To allow it, use {as_flags('--permit', pending['permits'])}" if pending["permits"] else ""
    untried = f". More may follow, since {pending['untried']}" if pending.get("untried") else ""
    return f"The dry run has stopped before its first write: {pending['action']}{untried}{allowing}"


def offered(pending: Pending) -> dict[str, list[str]]:
    """Returns the patterns that an answer can remember for the site, by that answer's key."""
    return {key: patterns for key in REMEMBERED if (patterns := pending.get(f"{key}_patterns"))}


def numbered(pending: Pending, key: str) -> dict[int, str]:
    """Returns by number the patterns that an answer can pick with that key."""
    if pending.get("blocked") and "offers" in pending:
        return {at: each["pattern"] for at, each in enumerate(pending["offers"], 1) if key in each["may_be"]}
    return dict(enumerate(offered(pending).get(key, []), 1))


def in_words(pending: Pending, in_full: bool = False) -> list[str]:
    """Returns the lines for a person, with no control characters. The details are indented."""
    if "question" in pending:
        choices = (f"  {number}. {one_line(each)}" for number, each in enumerate(pending.get("choices", []), 1))
        return [one_line(f"The agent asks: {pending['question']}"), *choices]
    details = ("  " + line[: len(line) - len(line.lstrip(" "))] + one_line(line) for line in _details(pending, in_full))
    return [*filter(None, summary(pending).values()), *details]


def summary(pending: Pending) -> dict[str, str]:
    """Returns the first lines by name. One with nothing to say is empty."""
    if pending.get("blocked") and "offers" in pending:
        counts = Counter(each["sort"] for each in pending["offers"])
        return {
            "action": "The page needs requests that were blocked, since they may change something",
            "values": f"Patterns for them, sorted: {', '.join(f'{count} {sort}' for sort, count in counts.items())}",
        }
    requests = pending["requests"] or [pending["request"]]
    action = [pending.get("last_step", pending["action"]) if pending.get("changes") else pending["action"]]
    action += [f"“{text}”" for text in dict.fromkeys([pending.get("about"), pending["dialog"]]) if text]
    count = f" ({len(requests)} requests)" if len(requests) > 1 else ""
    count += f", for each of {len(rows)} rows" if (rows := pending.get("rows", []))[1:] else ""
    count += ", as the start of a job" if pending.get("job") else ""
    return {
        "warning": _warning(pending),
        "action": f"The agent wants to: {' — '.join(_cut(each, LINE // len(action)) for each in action)}{count}",
        "values": _values(pending) or f"To: {requests[0]['method'] or 'the page'} {_cut(requests[0]['url'], LINE)}",
        "task": f"The task: {_cut(pending['task_text'], LINE)}" if pending.get("task_text") else "",
    }


def _warning(pending: Pending) -> str:
    times, warnings, changed = pending.get("sent_before"), pending.get("warnings", []), pending.get("differences", [])
    # The last warning is the one about another host, if there is one.
    shown = [*warnings[1:][-1:], *warnings[:1], *(f"changed since your approval: {each}" for each in changed[:1])]
    parts = [f"this run has already sent it {'once' if times == 1 else f'{times} times'}"] if times else []
    parts += ["it repeats an earlier write"] if pending.get("repeats") else []
    parts += [f"rows may be missing: {_cut(pending['caveat'], LINE)}"] if pending.get("caveat") else []
    parts += [_cut(each, max(LINE // len(shown), 100)) for each in shown]
    parts += [f"and {more} more"] if (more := len(warnings) + len(changed) - len(shown)) else []
    return f"Warning: {'; '.join(parts)}" if parts else ""


def _values(pending: Pending) -> str:
    """Returns the first value of each kind, so that no kind crowds out another, and as many more as fit."""
    values = _set_by_run(pending)
    typed = {each.text for each in values}
    for request in pending["requests"] or [pending["request"]]:
        query = [Value(*pair) for pair in parse_qsl(request["url"].partition("?")[2])]
        others = [each for each in (*_fields(pending, request), *query) if each.text not in typed]
        values += _differing(pending, request) or others
    values = _ranked([each for each in values if each.text != HIDDEN and (each.text or each.typed or each.note)])
    leaders = [next(same) for _, same in groupby(values, lambda each: each.kind)]
    rest = sorted((each for each in values if each not in leaders), key=lambda each: not each.typed or each.kind[2])
    room = max(LINE // (2 * len(values) or 1), 28)
    parts = [f"{_cut(each.name, room)} = “{_cut(each.text, room)}”{each.note}" for each in (*leaders, *rest)]
    shown = max(len(leaders), sum(end <= LINE for end in accumulate(len(part) + 2 for part in parts)))
    return f"With: {'; '.join(parts[:shown])}{'; …' if parts[shown:] else ''}" if parts else ""


def _set_by_run(pending: Pending) -> list[Value]:
    task, values = one_line(pending.get("task_text", "")).casefold(), []
    numbers = shorten(", ".join(re.findall(r"\d+(?:[.,]\d+)*", task)), 40)
    for name, text in pending.get("changes", {}).items():
        typed = text not in ("checked", "unchecked", HIDDEN)
        whole = _OUTSIDE_A_NUMBER + re.escape(one_line(text).casefold()) + _OUTSIDE_A_NUMBER
        unasked = typed and task and not text.startswith("{{") and not re.search(whole, task)
        instead = f", which has {numbers}" if numbers and re.fullmatch(r"\W*\d[\d\W]*", text) else ""
        values.append(Value(name, text, text != HIDDEN, f" (not in the task{instead})" if unasked else ""))
    return values


def _fields(pending: Pending, request: Pending) -> list[Value]:
    changes = pending.get("changes", {})
    return [Value(name, text) for name, text in request["fields"].items() if name != "…" and name not in changes]


def _differing(pending: Pending, request: Pending) -> list[Value]:
    """Returns what stands for the fields of a page that sends its whole state at each change."""
    values = []
    for name, (old, new) in pending.get("differs", {}).items() if request == pending["request"] else ():
        note = " (new)" if old is None else f" ({'removed, ' if new is None else ''}was “{_cut(str(old), 28)}”)"
        values.append(Value(name, "" if new is None else str(new), note=note))
    return values + [Value(*each) for each in pending.get("records", {}).items() if values]


def _ranked(values: list[Value]) -> list[Value]:
    def rank(value: Value) -> tuple[object, ...]:
        one_of_many = bool(re.search(r"\d", value.name)) or value.text == "checked"
        unlike_money = not AMOUNT_NAME.search(value.name), not re.search(r"\d[.,]\d", value.text)
        return value.kind, value.text in ("", HIDDEN), unlike_money, one_of_many

    return sorted(dict.fromkeys(values), key=rank)


def _details(pending: Pending, in_full: bool) -> Iterator[str]:
    most, requests = None if in_full else MOST_LISTED, pending["requests"] or [pending["request"]]
    if pending.get("blocked") and "offers" in pending and not in_full:
        yield f"On page: {pending['url']}"
        yield from lines_of(pending["offers"])
        return
    first = "".join(summary(pending).values())
    said = {"Warning": pending.get("warnings", []), "Since your approval": pending.get("differences", [])}
    said |= {"It repeats": [pending.get("repeats")], "About": [pending.get("about")]}
    said |= {"The page asks": [pending["dialog"]], "Every step": [pending["action"]] if in_full else []}
    yield from (f"{label}: {each}" for label in said for each in said[label] if each and one_line(each) not in first)
    yield f"On page: {pending['url']}"
    if pending["prediction"]:
        yield f"{'Why' if pending.get('blocked') else 'Predicted'}: {pending['prediction']}"
    if changes := _set_by_run(pending):
        yield from _listed("With these changes:", changes, most)
    for request in requests[:most]:
        heading = f"It sends: {request['method']} {request['url']}" if request["method"] else "The page also holds:"
        if differing := _differing(pending, request):
            yield from _listed(f"{heading}, which differs from the page's last in:", differing, most)
        if in_full or not differing:
            yield from _listed(heading, _fields(pending, request), most, request["fields"].get("…", ""))
    if most and requests[most:]:
        yield f"It sends {len(requests) - most} more requests"
    if pending.get("rows", [])[1:]:
        yield from _rows(pending, None if in_full else MOST_ROWS)
    elif not pending.get("blocked"):
        yield "An approval also covers what the page sends next to finish this action."
    if pending.get("job"):
        yield from _job(pending, in_full)
    if pending.get("tried"):
        yield f"Requests that the dry run has seen, and not sent: {pending['tried']}"
    yield from _patterns(pending)
    if pending.get("sign_in") and pending.get("routine_patterns"):
        yield "It looks like a sign-in. Answer that it is routine, and you will not be asked again for this site."
    if pending.get("permitted"):
        yield "The run's permits allow it."


def _patterns(pending: Pending) -> Iterator[str]:
    if pending.get("blocked") and "offers" in pending:
        yield from lines_of(pending["offers"])
        return
    for patterns, same in groupby(offered(pending).items(), lambda way: way[1]):
        keys = [key for key, _ in same]
        yield f"If {', or '.join(REMEMBERED[key] for key in keys)}, these patterns say so:"
        if "read" in keys and "offers" in pending:
            yield from list(lines_of(pending["offers"]))[1:]
        else:
            yield from (f"  {number}. {each}" for number, each in enumerate(patterns, 1))


def _rows(pending: Pending, most: int | None) -> Iterator[str]:
    rows, own = pending["rows"], pending["own_fields"]
    yield f"That is the first of these {len(rows)} rows:"
    yield from _table(rows, most)
    yield "An approval covers what this action sends, and the same once for each row, with that row's values."
    if own or not pending["requests"]:
        names = f": {_cut(', '.join(own), LINE) if most else ', '.join(own)}" if own else "."
        yield f"Each row sends back the fields that no step changes as its own page has them{names}"
    yield "You are asked again about a row that differs in anything else."


def _table(rows: list[dict[str, str]], most: int | None) -> Iterator[str]:
    for cells in (rows[0].keys(), *(row.values() for row in rows[:most])):
        yield "  " + " | ".join(_cut(each, LINE // len(cells) + 20) if most else each for each in cells)
    if more := len(rows) - len(rows[:most]):
        yield f"  and {more} more, which the details and the run's report list"


def _job(pending: Pending, in_full: bool) -> Iterator[str]:
    """Yields the steps, whole however long, since each of their values may be sent."""
    job = pending["job"]
    for at, part in enumerate(job["parts"]):
        start, rows = "Then" if at else "The job that follows", part["rows"]
        if rows and rows == pending.get("rows") and not at:
            yield "The whole job, for each of those rows:" if rows[1:] else f"The whole job, with {rows[0]}:"
        elif rows:
            yield f"{start}, for each of these rows:"
            yield from _table(rows, None if in_full else MOST_ROWS)
            yield "  these steps:"
        else:
            yield f"{start}:"
        yield from (f"  {number}. {step}" for number, step in enumerate(part["steps"], 1))
    if entered := [Value(*each) for each in job["entered"].items()]:
        yield from _listed("Entered earlier, so a later request may carry it:", entered, None)
    if job["beyond"]:
        yield f"The job ends there, since {job['beyond']}."
    yield "Exact: the first write, and these steps with their values. The answer “this job” lets each step send once."
    yield "You are asked again about any other step, and about another host, sum of money or question of the page."
    yield "The model's plan, which may be wrong: that the steps fit the pages ahead and do what their names say."
    yield from (f"  It expects: {_cut(each, LINE)}" for each in job["expects"][: None if in_full else MOST_LISTED])


def _listed(heading: str, values: list[Value], most: int | None, unrecorded: str = "") -> Iterator[str]:
    yield heading
    for name, text, _, note in _ranked(values)[:most] if most and values[most:] else values:
        count = f" ({text.count(', ') + 1} values)" if len(text) > LINE and text.count(", ") > 4 else ""
        yield f"  {name} = {_cut(text, LINE) + count if most else text}{note}"
    if more := len(values) - len(values[:most]) + int(re.sub(r"\D", "", unrecorded)[:9] or 0):
        yield f"  and {more} more"


def _cut(text: str, limit: int) -> str:
    """Returns the text on one line, without its middle if it is too long. What sets it apart is often at its end."""
    text = one_line(text)
    return text if len(text) <= limit else shorten(text, limit - limit // 3) + text[-(limit // 3) :]
