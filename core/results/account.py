"""What a run changed on the site, and what it did not, for the person whose account it is."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import groupby
from typing import Literal

from pydantic import BaseModel

from ..actions import Row
from ..text import one_line, shorten
from ..writes.permits import as_flags
from ..writes.record import Write
from ..writes.redacted import RedactedRequest
from .blocked import Blocked
from .look import Look
from .wording import counted

Kind = Literal["waiting", "sent", "unknown", "failed", "lost", "unsent"]
# In the order in which they are listed.
HEADINGS: dict[Kind, str] = {
    "waiting": "Waiting for approval",
    "sent": "Sent",
    "unknown": "Outcome unknown",
    "failed": "Refused by the site",
    "lost": "Did not arrive",
    "unsent": "Not sent",
}
COUNTED_AS: dict[Kind, str] = {
    "waiting": "waiting for approval",
    "sent": "sent",
    "unknown": "with an unknown outcome",
    "failed": "refused by the site",
    "lost": "that did not arrive",
    "unsent": "not sent",
}
NO_PROOF = "The site reported no error, which is not proof that it kept the change."
MAY_BE = {"read": "only read", "routine": "be routine"}
MOST_VALUES = 8
MOST_LISTED = 20


class Change(BaseModel):
    """One write, whether or not it left the browser."""

    kind: Kind
    action: str  # as the record has it
    title: str  # its control, such as “Save” button
    record: str = ""  # as the page names it
    page: str = ""
    edits: list[tuple[str, str]] = []  # each field's label, and its values before and after
    changed: int = 0  # how many of those, which come first, are not as they were
    values: list[tuple[str, str]] = []  # of the request, where the edits do not tell them; the typed ones first
    hidden: int = 0  # how many tokens, passwords and secrets are left out of `values`
    why: str = ""  # from the record, and never the model's words
    site_said: str = ""
    model_said: str = ""  # why it dropped the write
    model_expects: str = ""  # of a write that waits
    allowed_by: str = ""
    permits_needed: list[str] = []  # as `--permit` takes them
    was_seen: bool = False  # a look at the site has shown that it arrived
    sign_in: bool = False  # one that the user allows as routine
    requests: list[RedactedRequest] = []
    event: int | None = None  # the index of an event of its action
    row: Row | None = None  # of an `each`

    @property
    def quotes(self) -> list[tuple[str, str]]:
        """Who said what of it. Words that are not ours are always marked so."""
        said = {"The site said": self.site_said, "The model said": self.model_said}
        return [(who, words) for who, words in (said | {"The model expects": self.model_expects}).items() if words]

    def lines(self) -> list[str]:
        record = f"{self.record}, " if self.record else ""
        details = [f"{record}{label}: {values}" for label, values in self.edits]
        details += [f"{name}: {shorten(value, 200)}" for name, value in self.values]
        if len(details) > MOST_VALUES:
            details[MOST_VALUES:] = [f"and {counted(len(details) - MOST_VALUES, 'more value')}"]
        details += [self.why, *(f"{who}: “{words}”" for who, words in self.quotes)]
        if self.permits_needed:
            details.append(f"To allow it: {as_flags('--permit', self.permits_needed)}")
        title = f"{self.title} at “{self.record}”" if self.record and not self.edits else self.title
        title = f"{title} on {self.page}" if self.page else title
        return [one_line(title), *(f"  {one_line(line)}" for line in details if line)]


class Note(RedactedRequest):
    """A line of the journal on a request that passed or was stopped outside any commit."""

    kind: Literal["blocked", "dropped", "read", "routine", "ignored"]
    why: str = ""


class Account(BaseModel):
    """Every count is taken from `changes`, so it agrees with the list."""

    changes: list[Change] = []  # oldest first
    sign_ins: list[Change] = []
    writes: list[Write] = []  # the journal's commits
    blocked: list[Blocked] = []  # kept back, although they may only read
    notes: list[Note] = []
    permits: dict[str, int] = {}  # how often each pattern was used
    look: Look | None = None  # at the site, once the run had ended
    damaged: bool = False  # a part of the journal could not be read

    @property
    def groups(self) -> dict[Kind, list[Change]]:
        counts = self.counts
        return {kind: [each for each in self.changes if each.kind == kind] for kind in HEADINGS if counts[kind]}

    @property
    def counts(self) -> Counter[Kind]:
        return Counter(change.kind for change in self.changes)

    @property
    def headline(self) -> str:
        return headline(self.counts, self.damaged)

    @property
    def no_proof(self) -> str:
        """The warning that goes with the sent changes, unless a look at the site has answered it."""
        all_seen = all(each.was_seen for each in self.changes if each.kind == "sent")
        return "" if all_seen or (self.look and self.look.verified) else NO_PROOF

    @property
    def caveats(self) -> list[str]:
        """Why the list may not be all that happened on the site."""
        caveats = ["A part of the run's journal is damaged, so this list may be incomplete."] if self.damaged else []
        # One with a reason passed by a rule.
        if reads := ", ".join(_endpoints(note for note in self.notes if note.kind == "read" and not note.why)):
            caveats.append(f"Requests that were taken to change nothing, and let through: {shorten(reads, 300)}")
        return caveats

    def lines(self) -> list[str]:
        """Returns the account as plain text, with no control character in it."""
        lines = [self.headline]
        for kind, changes in self.groups.items():
            lines.append(f"{HEADINGS[kind]}. {self.no_proof}".rstrip() if kind == "sent" else f"{HEADINGS[kind]}.")
            entries = list(_by_loop(changes)) if changes[MOST_LISTED:] else [each.lines() for each in changes]
            lines += [f"  {line}" for entry in entries[:MOST_LISTED] for line in entry]
            if len(entries) > MOST_LISTED:
                lines.append(f"  and {len(entries) - MOST_LISTED} more")
        for each in self.sign_ins:
            title, *details = each.model_copy(update={"edits": [], "values": []}).lines()
            lines += [f"Sign-in, {COUNTED_AS[each.kind]}: {title}", *details]
        routine = _endpoints(note for note in self.notes if note.kind == "routine")
        notes = [
            *(f"Permit used {counted(count, 'time')}: {pattern}" for pattern, count in self.permits.items()),
            *(f"Sent as routine: {each}" for each in routine[:MOST_LISTED]),
            *(f"Blocked, and may {MAY_BE[each.setting]}: {each.flag}" for each in self.blocked),
            *self.caveats,
        ]
        return lines + list(map(one_line, notes))


def _by_loop(changes: Iterable[Change]) -> Iterator[list[str]]:
    """Yields the lines of each change, but one entry for an `each`: its first row, then the others' names."""
    for loop, group in groupby(changes, lambda each: each.row and each.row.loop):
        if loop is None:
            yield from (each.lines() for each in group)
            continue
        first, *others = (list(row) for _, row in groupby(group, lambda each: each.row and each.row.index))
        names = shorten(one_line(", ".join(dict.fromkeys(row[-1].record or row[-1].page for row in others))), 300)
        rest = [f"The same steps for {counted(len(others), 'more row')}: {names}"] if others else []
        yield [*(line for each in first for line in each.lines()), *rest]


def _endpoints(notes: Iterable[Note]) -> list[str]:
    return list(dict.fromkeys(f"{note.method} {note.endpoint}" for note in notes))


def headline(counts: Mapping[Kind, int], damaged: bool = False) -> str:
    """Returns the counts as a sentence: `1 change sent, 1 refused by the site.`"""
    nothing = "The damaged record shows no change as sent" if damaged else "No change was sent"
    if not (present := [(counts[kind], words) for kind, words in COUNTED_AS.items() if counts.get(kind)]):
        return f"{nothing}."
    if not any(counts.get(kind) for kind in ("sent", "unknown", "failed", "lost")):
        kept = (f"{count:,} {words.replace('not sent', 'held back')}" for count, words in present)
        return f"{nothing}: {', '.join(kept)}."
    (first, words), *others = present
    return ", ".join([f"{counted(first, 'change')} {words}", *(f"{count:,} {words}" for count, words in others)]) + "."
