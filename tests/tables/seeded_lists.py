"""Lists made from a seed, each with the sum that it should give: totals anywhere, locales, marks and failing pages."""

import random
from dataclasses import dataclass
from decimal import Decimal
from typing import NamedTuple

from support.site import html


class Locale(NamedTuple):
    group: str
    point: str
    money: str
    total: str
    subtotal: str
    onward: str
    span: str
    count: str
    error: str
    age: str


# fmt: off
LOCALES = {
    "en": Locale(",", ".", "${}", "Total", "Subtotal", "Next", "{a}-{b} of {n}", "{n} results", "Could not load",
                 "{} seconds ago"),
    "de": Locale(".", ",", "{} €", "Insgesamt", "Zwischensumme", "Weiter", "{a} bis {b} von {n}", "{n} Treffer",
                 "Laden fehlgeschlagen", "vor {} Sekunden"),
    "fr": Locale("\u202f", ",", "{}\xa0€", "Ensemble", "Sous-total", "Suivant", "{a} à {b} sur {n}", "{n} lignes",
                 "Chargement impossible", "il y a {} secondes"),
    "fi": Locale("\xa0", ",", "{} €", "Yhteensä", "Välisumma", "Seuraava", "{a}\u2013{b} / {n}", "{n} tulosta",
                 "Lataus epäonnistui", "{} sekuntia sitten"),
    "pl": Locale("\xa0", ",", "{} zł", "Razem", "Suma częściowa", "Dalej", "{a}-{b} z {n}", "Wyniki: {n}",
                 "Nie udało się wczytać", "{} sekund temu"),
    "ja": Locale(",", ".", "¥{}", "総計", "小計", "次へ", "全{n}件中 {a}~{b}件", "{n}件", "読み込めません", "{}秒前"),
    "de-CH": Locale("'", ".", "CHF {}", "Gesamtbetrag", "Übertrag", "Vorwärts", "{a}-{b} ({n})", "{n} Einträge",
                    "Fehler", "vor {} s"),
}
# fmt: on
FIRST = ["Alder", "Birch", "Cedar", "Elm", "Fir", "Hazel", "Larch", "Maple", "Oak", "Pine", "Rowan", "Yew"]
SECOND = ["Mill", "Farm", "Works", "Yard", "Foods", "Press"]
TOTALS = ["none", "bottom", "top", "middle", "groups", "groups and total", "headings", "nested", "pages", "each page"]
MARKS = ["<sup>1</sup>", "<sup><a href=#n>[2]</a></sup>", "<sup>*</sup>", "<span style=vertical-align:super>3</span>"]
FAULTS = {"none": 76, "added": 7, "removed": 6, "message once": 3, "500 once": 2, "message": 3, "blank": 1, "500": 2}


@dataclass
class Line:
    label: str
    cents: int
    count: int
    number: int = 0  # a total has none
    mark: str = ""
    bold: bool = False
    note: str = ""


class SeededList:
    """A site's route. `sums` has the list's sum in each state that it has been in, and any of them is right."""

    def __init__(self, seed):
        self.random = pick = random.Random(seed)
        self.language = pick.choice(list(LOCALES))
        self.locale = LOCALES[self.language]
        self.layout = pick.choices(["table", "grid", "cards"], [7, 1, 2])[0]
        self.extra = [name for name in ("id", "date", "count", "note", "age") if pick.random() < 0.35]
        self.amounts = pick.choices(["cents", "whole", "round", "small"], [5, 2, 2, 1])[0]
        self.signed, self.money, self.linked = (pick.random() < share for share in (0.15, 0.6, 0.3))
        self.totals = pick.choice(TOTALS)
        self.markup = pick.choice(["none", "none", "bold", "class", "th", "colspan"])
        self.rounded = self.amounts == "cents" and pick.random() < 0.1
        self.fault = pick.choices(list(FAULTS), list(FAULTS.values()))[0]
        self.size = pick.randint(4, 7)
        paged = self.fault != "none" or "page" in self.totals or pick.random() < 0.3
        length = pick.randint(self.size + 2, 3 * self.size) if paged else pick.randint(4, 14)
        self.size = self.size if paged else length
        self.faulty_page = pick.randint(2, max(2, -(-length // self.size)))
        # Without a count, nothing on any page shows that a row has left an earlier one.
        self.pager = pick.choice(["span", "count"] + ([] if self.fault == "removed" else ["bare"]))
        self.names = pick.sample([f"{one} {two}" for one in FIRST for two in SECOND], length + 1)
        self.records = [self._record(at) for at in range(length)]
        self.trap = pick.choices(["none", "sum", "name", "bold", "twin"], [6, 2, 1, 1, 1])[0]
        self._set_trap()
        self.group = self._groups()
        self.text, self.control = self.records[1].label, self.locale.onward if paged else None
        self.sums, self.requests, self.has_struck = [self._sum()], 0, False

    def __str__(self):
        shown = ("language", "layout", "extra", "amounts", "totals", "markup", "rounded", "fault", "pager", "trap")
        return " ".join(f"{name}={getattr(self, name)}" for name in shown)

    def _record(self, at):
        pick = self.random
        most, unit = {"cents": (250_000, 1), "whole": (3000, 100), "round": (12, 1000), "small": (6, 100)}[self.amounts]
        cents = pick.randint(1, most) * unit * (-1 if self.signed and pick.random() < 0.25 else 1)
        mark = pick.choice([*MARKS, "struck"]) if pick.random() < 0.06 else ""
        note = pick.choice(["", "web", "phone", "shop"])
        return Line(self.names[at], cents, pick.randint(1, 9), 5000 - 7 * at, mark, note=note)

    def _set_trap(self):
        at = self.random.randrange(2, len(self.records))
        row, above = self.records[at], self.records[at - 2 : at]
        if self.trap == "sum":
            row.cents = sum(each.cents for each in above)
        elif self.trap == "name":
            row.label = self.random.choice(["Total", self.locale.total, f"{self.locale.total} Oil"])
        elif self.trap == "bold":
            row.bold = True
        elif self.trap == "twin":
            row.label, row.cents, row.count = above[1].label, above[1].cents, above[1].count

    def _groups(self):
        """Returns each record's group, by its number."""
        sizes = self.random.choices([1, 2, 3, 4], [1, 3, 3, 2], k=len(self.records))
        groups = [group for group, size in enumerate(sizes) for _ in range(size)]
        return {record.number: group for record, group in zip(self.records, groups, strict=False)}

    def _sum(self):
        return Decimal(sum(record.cents for record in self.records)) / 100

    def _total(self, records, label):
        off = self.rounded and len(records) > 2  # The site adds up exact amounts, and shows each one rounded.
        return Line(label, sum(each.cents for each in records) + off, sum(each.count for each in records))

    def _lines(self, page):
        """Returns the page's records, with the totals that stand before and after each."""
        records, locale, kind = self.records, self.locale, self.totals
        shown, lines = records[(page - 1) * self.size : page * self.size], []
        for record in shown:
            number = self.group.get(record.number, 0)
            group = [each for each in records if self.group.get(each.number, 0) == number]
            outer = [each for each in records if self.group.get(each.number, 0) // 2 == number // 2]
            half = records[: len(records) // 2 + 1]
            before = [
                (kind in ("top", "headings") and record is records[0], records, locale.total),
                (kind == "headings" and record is group[0], group, f"{locale.subtotal} {'ABCDEFGHIJKLMNOP'[number]}"),
            ]
            after = [
                (kind in ("groups", "groups and total", "nested") and record is group[-1], group, locale.subtotal),
                (kind == "nested" and record is outer[-1], outer, f"{locale.total} {'ABCDEFGH'[number // 2]}"),
                (kind == "middle" and record is half[-1], half, locale.subtotal),
                (kind == "pages" and record is shown[-1], shown, locale.subtotal),
                (kind == "each page" and record is shown[-1], records, locale.total),
                (kind in ("bottom", "groups and total", "nested") and record is records[-1], records, locale.total),
            ]
            lines += [self._total(*total) for here, *total in before if here]
            lines += [record, *(self._total(*total) for here, *total in after if here)]
        return lines

    def _amount(self, cents):
        digits = f"{abs(cents) / 100:,.{2 if self.amounts == 'cents' else 0}f}"
        digits = digits.translate({ord(","): self.locale.group, ord("."): self.locale.point})
        return ("-" if cents < 0 else "") + (self.locale.money.format(digits) if self.money else digits)

    def _cells(self, line):
        amount = self._amount(line.cents)
        amount = f"<s>{self._amount(line.cents + 1700)}</s> {amount}" if line.mark == "struck" else amount + line.mark
        name = f"<a href=/record/{line.number}>{line.label}</a>" if self.linked and line.number else line.label
        own = {"id": f"R-{line.number}", "date": f"2024-03-{line.number % 28 + 1:02}", "note": line.note}
        own["age"] = self.locale.age.format(5010 - line.number + self.requests)
        cells = {"name": name} | {key: text if line.number else "" for key, text in own.items() if key in self.extra}
        return cells | ({"count": str(line.count)} if "count" in self.extra else {}) | {"amount": amount}

    def _row(self, line):
        markup = ("bold" if line.bold else "none") if line.number else self.markup
        cells = {key: f"<b>{text}</b>" if markup == "bold" else text for key, text in self._cells(line).items()}
        look = " class=k" if markup == "class" else ""
        if self.layout == "cards":
            return f"<li{look}>{''.join(f'<div class={key}>{text}</div>' for key, text in cells.items())}</li>"
        if self.layout == "grid":
            return f"<div role=row{look}>{''.join(f'<span role=cell>{text}</span>' for text in cells.values())}</div>"
        label, *rest = cells.values()
        empty = rest.count("") if markup == "colspan" else 0
        first = f"<th>{label}" if markup == "th" else f"<td colspan={empty + 1}>{label}"
        return f"<tr{look}>{first}{''.join(f'<td>{text}' for text in rest[empty:])}"

    def _list(self, rows, message=""):
        names = list(self._cells(self.records[0]))
        if self.layout == "cards":
            return f"<ul>{rows}{f'<li>{message}</li>' if message else ''}</ul>"
        if self.layout == "grid":
            head = "".join(f"<span role=columnheader>{name}</span>" for name in names)
            return f"<div role=table><div role=row>{head}</div>{rows}{message}</div>"
        rows += f"<tr><td colspan={self.random.choice([1, len(names)])}>{message}" if message else ""
        return f"<table><thead><tr>{''.join(f'<th>{name}' for name in names)}<tbody>{rows}</table>"

    def __call__(self, seen):
        page, self.requests = int(seen.query.get("page", 1)), self.requests + 1
        once = self.fault in ("added", "removed") or self.fault.endswith("once")
        fault = self.fault.split()[0] if page == self.faulty_page and not (once and self.has_struck) else "none"
        self.has_struck |= fault != "none"
        if fault == "500":
            return html(self.locale.error, 500)
        if fault in ("added", "removed"):
            new = [self._record(-1), *self.records]
            self.records = new if fault == "added" else self.records[1:]
            self.sums.append(self._sum())
        count = len(self.records)
        place = {"a": (page - 1) * self.size + 1, "b": min(page * self.size, count), "n": count}
        says = "" if self.pager == "bare" else getattr(self.locale, self.pager).format(**place)
        onward = f"<a href=?page={page + 1}>{self.locale.onward}</a>" if page * self.size < count else ""
        if fault in ("message", "blank"):
            body = self._list("", self.locale.error if fault == "message" else "")
        else:
            body = self._list("".join(map(self._row, self._lines(page))))
        style = "<style>.k { font-weight: 700; background: #eee } span[role] { margin: 4px }</style>"
        return f"<html lang={self.language}>{style}<main>{body}<nav><span>{says}</span> {onward}</nav></main>"
