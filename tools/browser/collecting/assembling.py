"""Makes a table of the rows that were collected: chooses its columns, names them, and leaves out its totals."""

import re
from collections import Counter
from dataclasses import dataclass
from itertools import accumulate

from ....core.text import quoted
from ...tables.table import Table, column_names, unused_name
from ...tables.totals.looks import USUAL_SHARE
from ...tables.totals.search import Totals, find_totals
from .pages import Pages

_LABELLED = re.compile(r"([^\W\d][^:\d]{0,30}): (?=\S)")
ICON = "(icon: "  # how the page's script begins the text of a picture that has no name


@dataclass
class Draft:
    """A column before it has its final name, with the link and the mark of each cell."""

    key: str
    name: str
    texts: list[str]
    links: list[str]
    marks: list[str]


def assemble(pages: Pages, is_table: bool, decimal_mark: str = "") -> Table:
    """Returns the table, with `NAME_link`, `NAME_mark` and `_url`. Its totals are taken out of `pages` too."""
    drafts = _table_columns(pages) if is_table else _card_columns(pages)
    proven, doubtful = _totals(pages, drafts, decimal_mark)
    notes = [f"{len(proven):,} totals of other rows are left out: {_shown(drafts, proven)}"] if proven else []
    doubt = f"{len(doubtful):,} of its rows may be totals, and are kept: {_shown(drafts, doubtful)}" if doubtful else ""
    kept = sorted(set(range(len(pages.rows))).difference(proven))
    pages.rows = [pages.rows[at] for at in kept]
    for draft in drafts:
        draft.texts, draft.links, draft.marks = (
            [cells[at] for at in kept] for cells in (draft.texts, draft.links, draft.marks)
        )
    names = column_names([draft.name for draft in drafts])
    columns = {name: each.texts for name, each in zip(names, drafts, strict=True) if _has_text(each, is_table)}
    for name, draft in sorted(zip(names, drafts, strict=True), key=lambda each: each[0] not in columns):
        if any(draft.links) and draft.links not in columns.values() and f"{name}_link" not in columns:
            columns[f"{name}_link"] = draft.links
        if any(draft.marks):
            columns[unused_name(f"{name}_mark", columns)] = draft.marks
            doubt = doubt or _doubtful_mark(name, draft)
    if equal := len(pages.rows) - len(set(zip(*columns.values(), strict=True))):
        notes.append(f"{equal:,} of its rows equal an earlier one, and are kept")
    columns["_url"] = [row.url for row in pages.rows]
    rows = [list(row) for row in zip(*columns.values(), strict=True)]
    return Table(list(columns), rows, notes=notes, decimal_mark=decimal_mark, doubt=doubt)


def _totals(pages: Pages, drafts: list[Draft], decimal_mark: str) -> Totals:
    rows, own = pages.rows, [draft for draft in drafts if draft.key not in ("section", "details")]
    cells = [*(draft.texts for draft in own), *(draft.links for draft in own if any(draft.links))]
    shares = Counter(row.emphasis for row in rows)
    usual = min((each for each, count in shares.items() if count >= USUAL_SHARE * len(rows)), key=len, default="")
    marked = [at for at, row in enumerate(rows) if row.emphasis != usual]
    sections = next((draft.texts for draft in drafts if draft.key == "section"), [""] * len(rows))
    groups = [(row.turn, section) for row, section in zip(rows, sections, strict=True)]
    starts = [at for at in range(1, len(rows)) if groups[at] != groups[at - 1]]
    return find_totals(list(zip(*cells, strict=True)), marked, decimal_mark, starts)


def _shown(drafts: list[Draft], rows: list[int]) -> str:
    texts = (" ".join(filter(None, (draft.texts[at] for draft in drafts))) for at in rows[:3])
    return ", ".join(quoted(text, 60) for text in texts) + (" and others" if rows[3:] else "")


def _doubtful_mark(name: str, draft: Draft) -> str:
    """Returns why a mark may be a part of its number, as raised cents and exponents are, or may cancel it."""
    for text, mark in zip(draft.texts, draft.marks, strict=True):
        is_cents = re.fullmatch(r"[.,]?\d\d", mark) and not re.search(r"[.,]\d\d?(?!\d)", text)
        if mark and (is_cents or mark == f"~~{text}~~" or (text == "10" and mark[-1].isdecimal())):
            return f"{quoted(text)} in {name} is drawn with {quoted(mark)}, which may change its value"
    return ""


def _has_text(draft: Draft, is_table: bool) -> bool:
    if len(texts := set(draft.texts)) == 1 and draft.texts[0].startswith(ICON) and not (is_table and draft.name):
        return False  # It is an ornament.
    return bool(draft.name or any(texts)) if is_table else any(re.search(r"[^\s·•|/,]", each) for each in texts)


def _draft(pages: Pages, key: str, repeats: range, name: str) -> Draft:
    """Returns the column that joins those repeats of a field. Its link is that of the first."""

    def cells(kind: str, most: int | None = None) -> list[str]:
        slots = [
            at for slot, at in pages.slots.items() if (slot.key, slot.kind) == (key, kind) and slot.repeat in repeats
        ]
        return [", ".join(filter(None, map(row.at, slots[:most]))) if slots else "" for row in pages.rows]

    return Draft(key, name, cells("text"), cells("link", 1), cells("mark"))


def _table_columns(pages: Pages) -> list[Draft]:
    keys = sorted({*pages.names, *pages.repeats}, key=lambda key: (not key.isdecimal(), len(key), key))
    drafts = [_draft(pages, key, range(1), pages.names.get(key, "" if key.isdecimal() else key)) for key in keys]
    for draft in drafts:
        if draft.key == "section":  # Only the first row below a group's heading has it.
            draft.texts = list(accumulate(draft.texts, lambda above, text: text or above))
    return drafts


def _card_columns(pages: Pages) -> list[Draft]:
    drafts: list[Draft] = []
    for key, counts in pages.repeats.items():
        name, most = pages.names.get(key, key), max(slot.repeat for slot in pages.slots if slot.key == key) + 1
        # Cards differ in how many tags or authors they have, and not in how many cells.
        is_list = len(counts) > 1 and not re.search(r"/(?:span|div|p|td|b|strong|small)\.$", key)
        for repeats in [range(most)] if is_list else [range(at, at + 1) for at in range(most)]:
            _place(_without_label(_draft(pages, key, repeats, name)), drafts)
    drafts = [draft for draft in drafts if any(draft.texts) or any(draft.links)]
    for draft in drafts:
        if draft.name == "image" and any(other is not draft and other.texts == draft.texts for other in drafts):
            draft.texts = [""] * len(draft.texts)
    return sorted(drafts, key=lambda draft: not _has_text(draft, is_table=False))


def _without_label(draft: Draft) -> Draft:
    """Turns `Price: $5` in every card into `$5` under `price`."""
    filled = [text for text in draft.texts if text]
    label = len(filled) > 1 and _LABELLED.match(filled[0])
    if label and all(text.startswith(label[0]) for text in filled) and not any(draft.links):
        draft.name, draft.texts = label[1], [text.removeprefix(label[0]) for text in draft.texts]
    return draft


def _place(draft: Draft, drafts: list[Draft]) -> None:
    """Adds a column, or merges it into one that differs only in its classes, as `.open` and `.closed` do."""

    def is_variant(other: Draft) -> bool:
        same_tags = other.key != draft.key and re.sub(r"\.[^/]*", "", other.key) == re.sub(r"\.[^/]*", "", draft.key)
        filled = any(other.texts) and any(draft.texts)
        return same_tags and filled and not any(map(all, zip(other.texts, draft.texts, strict=True)))

    if (other := next(filter(is_variant, drafts), None)) is None:
        return drafts.append(draft)
    for kept, added in ((other.texts, draft.texts), (other.links, draft.links), (other.marks, draft.marks)):
        kept[:] = [one or two for one, two in zip(kept, added, strict=True)]
