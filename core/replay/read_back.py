"""Checks a replay with no model: its values have to show on the site where the recorded run's values showed."""

from collections.abc import Collection, Sequence
from typing import Literal, NamedTuple

from pydantic import BaseModel

from ..pages.observation import Line
from ..text import quoted, without_clocks_and_tokens, words
from ..values.mentions import is_short
from ..verification.findings import Claim, Findings
from ..verification.pages import FreshPage
from ..verification.sought import Changes, shows, text_of
from ..writes.record import Write
from .records import Anchor, has_text

SHORTEST_WORD = 4
PageRole = Literal["page", "landed"]  # A write was sent from it, or led to it.
# `new` was not there before the write, and `there` may have been. `missing` is not where it would have to be.
Sight = Literal["new", "there", "unclear", "missing"]
_BEST_FIRST: tuple[Sight, ...] = ("new", "there", "unclear", "missing")


class ExpectedPage(BaseModel):
    url: str  # as it was recorded, with the new values
    of_write: tuple[int, PageRole] | None = None
    by_link: bool = False
    fewest_witnesses: int | None = None  # that show it to be the same page for every row. None if it is a record's own.
    is_proof: bool = False  # a check of the recorded run rested on it

    def address(self, writes: Sequence[Write], loaded: Collection[str]) -> str | None:
        """Returns where it is in this replay, if that is known. `loaded` are the addresses that a GET has loaded."""
        if self.of_write is None:
            return None if self.by_link else self.url
        number, role = self.of_write
        own = getattr(writes[number], role) if number < len(writes) else None
        return own if own in loaded else None if self.fewest_witnesses is None else self.url


class ExpectedLine(BaseModel):
    """A line that the recorded run's change had brought onto a page, or taken from it, with the new values."""

    page: ExpectedPage
    write: int  # its place among the recording's changes
    values: dict[str, str] = {}  # the new ones that it has, by the old ones
    is_entered: bool = False  # The write has typed or chosen one of them. Otherwise they only name its record.
    anchor: Anchor | None = None  # for the values
    text: str = ""  # what it has to say besides. An ellipsis is any words.
    beside: Anchor | None = None  # the line that says whose it is, in a list
    is_gone: bool = False
    may_be_old: bool = False  # An equal line may have been there before this replay.
    look_alikes: list[str] = []  # the recorded page's lines that have some of its words, without their clocks
    witnesses: list[list[str]] = []  # the values of a batch's earlier rows in this line, the latest last
    new_choices: list[str] = []  # the options that it has chosen, and none of those rows

    @property
    def claim(self) -> str:
        parts = [*self.values.values(), *filter(None, [self.text, self.beside and self.beside.shown])]
        return f"The site {'no longer ' if self.is_gone else ''}shows {', '.join(map(quoted, parts))}"

    def indexes(self, texts: Sequence[str]) -> list[int]:
        lines = list(map(Line, texts))
        found = [at for at, line in enumerate(lines) if self.anchor is None or self.anchor.fits(line)]
        found = [at for at in found if has_text(texts[at], self.text)]
        return [at for at in found if self.beside is None or self.beside.beside(lines, at) is not None]


class Look(NamedTuple):
    line: ExpectedLine
    sight: Sight
    page: FreshPage | None = None
    quote: str = ""
    by_link: bool = False


def addresses_of(expected: Sequence[ExpectedLine], changes: Changes, loaded: Collection[str]) -> list[str]:
    """Returns the pages that were proof, or all that showed the recorded values if those may not be enough.

    That is so if a write's outcome is open, or if only a link on another page leads to the proof.
    """
    writes = list(changes.values())
    proofs = [line.page.address(writes, loaded) for line in expected if line.page.is_proof]
    needs_all = None in proofs or any(write.is_open for write in writes)
    addresses = [line.page.address(writes, loaded) for line in expected] if needs_all else proofs
    return list(dict.fromkeys(filter(None, addresses)))


def read_back(
    expected: Sequence[ExpectedLine], pages: Sequence[FreshPage], changes: Changes, other_cells: Sequence[str]
) -> Findings:
    """Returns a check for each line that was proof, and what all lines say of a write whose outcome is open."""
    writes, places, addresses = list(changes.values()), list(changes), [page.address for page in pages]
    asked, claims, arrived = addresses_of(expected, changes, addresses), list[tuple[Claim, str]](), {}
    by_link = [page for page in pages if page.address not in asked]

    def look(line: ExpectedLine) -> Look:
        own = [page for page in pages if page.address == line.page.address(writes, addresses)]
        looks = [_look(line, page, places[line.write]) for page in own or by_link if line.write < len(writes)]
        best = min(looks, key=lambda each: _BEST_FIRST.index(each.sight), default=Look(line, "unclear"))
        return best._replace(by_link=not own)

    looks = list(map(look, expected))
    for number in sorted({line.write for line in expected}):
        own = [each for each in looks if each.line.write == number]
        write = writes[number] if number < len(writes) else None
        if write and write.is_open and (outcome := _arrived(own, write, places[number], other_cells)) is not None:
            arrived[write.id] = outcome
        if write and arrived.get(write.id) is False:
            claims.append((Claim(own[0].line.claim, "fails"), ""))
        else:
            claims += _claims([each for each in own if each.line.page.is_proof], bool(write and not write.is_open))
    return Findings(checks=[claim.as_check(where) for claim, where in claims], arrived=arrived)


def _look(line: ExpectedLine, page: FreshPage, at: int) -> Look:
    found, before, difference = line.indexes(page.texts), page.before(at), page.difference(at)
    if line.is_gone:
        was_there = before is not None and line.indexes(list(map(text_of, before.lines)))
        is_same_page = page.has_loaded or page.page.status in (404, 410)
        is_gone = was_there and is_same_page and not any(_has_values(text, line.values.values()) for text in page.texts)
        return Look(line, "missing" if found else "new" if is_gone else "unclear", page)
    if found:
        new = [index for index in found if index in page.new_lines(at)]
        is_new = new and (before or page.address != line.page.url or not line.may_be_old)
        return Look(line, "new" if is_new else "there", page, page.texts[(new or found)[0]])
    is_unchanged = difference is not None and not difference
    lacks_values = line.is_entered and not any(_has_values(text, line.values.values()) for text in page.texts)
    if page.address == line.page.url and line.witnesses:  # It may show only the latest row, which is another job's.
        lacks_values &= any(_has_values(text, line.witnesses[-1]) for text in page.texts)
    would_show = page.has_loaded and (page.is_whole or not line.is_entered)
    return Look(line, "missing" if would_show and (is_unchanged or lacks_values) else "unclear", page)


def _has_values(text: str, values: Collection[str]) -> bool:
    return all(shows(text, value) for value in values)


def _claims(looks: Sequence[Look], may_fail: bool) -> list[tuple[Claim, str]]:
    """Returns the claims about one write. Lines that were there already are no proof by themselves."""
    holding = ("new", "there") if any(each.sight == "new" for each in looks) else ()
    claims = []
    for line, sight, page, quote, _ in looks:
        verdict = "holds" if sight in holding else "fails" if sight == "missing" and may_fail else "unseen"
        claims.append((Claim(line.claim, verdict, quote), page.address if page else ""))
    return claims


def _arrived(looks: Sequence[Look], write: Write, at: int, other_cells: Sequence[str]) -> bool | None:
    """Returns True if a page shows all that it should, and False if one would have to and shows none of it."""
    by_page = [[each for each in looks if each.line.page == one.line.page] for one in looks]
    # The page may have said "exists already", which an equal record explains.
    is_doubted = write.state == "unknown" and bool(write.message)
    sure = [own for own in by_page if not is_doubted or all(each.page and each.page.before(at) for each in own)]
    if any({"new"} <= {each.sight for each in own} <= {"new", "there"} for own in sure):
        # A list may show a namesake, whose own page has other values.
        return None if any(each.sight == "missing" and each.line.page.is_proof for each in looks) else True
    looks = [each for each in looks if not each.by_link]  # Another record's title may equal one of its values.
    if any(each.sight == "new" for each in looks):
        return None
    if write.arrived is False:  # Other rows may have changed the pages since an earlier look found this one missing.
        loaded = [(each.line, each.page) for each in looks if each.page and each.page.has_loaded]
        new = ((line, page.texts[index]) for line, page in loaded if line.is_entered for index in page.new_lines(at))
        return False if loaded and not any(_may_be_own(text, line, other_cells) for line, text in new) else None
    return False if any(_is_absent(each, at, other_cells) for each in looks) else None


def _is_absent(look: Look, at: int, other_cells: Sequence[str]) -> bool:
    """Returns whether the page proves that the write has not arrived. A row that is taken for absent is sent again."""
    line, page = look.line, look.page
    if page is None or look.sight in ("new", "there"):
        return False
    if not line.is_entered or page.address != line.page.url:
        return look.sight == "missing" and page.difference(at) is not None and not page.difference(at)
    # Only other rows show that a list is neither filtered nor cut off where this one would stand.
    places = [next((n for n, text in enumerate(page.texts) if _has_values(text, each)), -1) for each in line.witnesses]
    if -1 in places or line.page.fewest_witnesses is None or len(set(places)) < line.page.fewest_witnesses:
        return False
    rows = [each.text for each in page.page.lines if each.table]
    if not all(any(shows(row, choice) for row in rows) for choice in line.new_choices):
        return False
    is_newest_first = len(set(places)) > 1 and places == sorted(places, reverse=True)
    new = (page.texts[index] for index in page.new_lines(at))
    return (page.is_whole or is_newest_first) and not any(_may_be_own(text, line, other_cells) for text in new)


def _may_be_own(text: str, line: ExpectedLine, other_cells: Sequence[str]) -> bool:
    """Returns whether a line may be the row's own, as the site has reworded it: it has its words, and is no other's."""
    values = list(line.values.values())
    shared = {word for each in line.witnesses for word in words(" ".join(each)).split()}
    own = {word for word in words(" ".join(values)).split() if len(word) >= SHORTEST_WORD} - shared
    if without_clocks_and_tokens(text) in line.look_alikes:
        return False
    if _has_values(text, values):
        return True
    others = (cell for cell in other_cells if cell not in values and not is_short(cell))
    return not own.isdisjoint(words(text).split()) and not any(shows(text, cell) for cell in others)
