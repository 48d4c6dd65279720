"""Seeded forms whose values overlap, each with a task, a change to it, and what the server then has to get.

Values are drawn as numbers, dates and words, and spelt by tables of this file that share no code with the agent.
"""

import random
from dataclasses import dataclass
from datetime import date, time
from decimal import Decimal

WORDS = {
    "Latin": ["Ann", "Anna", "Ann Lee", "York", "New York", "tea", "green tea", "May", "March", "Draft", "Publish"],
    "accented": ["Léa", "Léandre", "Jos", "José", "Gro", "Groß", "Müller", "Müller-Lüdenscheidt"],
    "Cyrillic": ["Иван", "Иванов", "Иван Иванов", "Пётр", "Пётров", "Новгород", "Нижний Новгород"],
    "Greek": ["Νίκο", "Νίκος", "Άννα", "Μαριάννα", "Άννα Μαρία"],
    "Arabic": ["علي", "عليا", "محمد علي", "نور", "نورة"],
    "Devanagari": ["राम", "रामू", "सीताराम", "सीता", "राम लाल"],
    "Han": ["京都", "東京都", "東京", "田中", "田中太郎", "太郎"],
}
LABELS = {
    "word": ["Name", "Town", "Title", "Item"],
    "count": ["Quantity", "Guests", "Floor"],
    "amount": ["Price", "Deposit"],
    "date": ["Arrival", "Deadline"],
    "time": ["Start"],
    "phone": ["Phone"],
}
POOLS = {
    "count": [2, 3, 5, 12, 20, 50, 250, 500, 1250, 2027],
    "amount": [Decimal(each) for each in ("2", "2.5", "3.5", "12.05", "20", "250", "900", "1250", "1250.5", "21250")],
    "date": [date(year, month, day) for year in (2027, 2028) for month in (2, 3, 5, 12) for day in (2, 3, 5, 12, 20)],
    "time": [time(hour, minute) for hour in (2, 3, 12, 15) for minute in (0, 20, 50)],
    "phone": ["2025550147", "2025551250", "3125550120"],
}
ARABIC = str.maketrans("0123456789", "٠١٢٣٤٥٦٧٨٩")
GERMAN = str.maketrans(",.", ".,")
SPELLINGS = {
    "word": [str, str, str.upper],
    "count": [str, str, "{:,}".format, "{:02}".format, lambda n: str(n).translate(ARABIC)],
    "amount": [
        *(str, "{:.2f}".format, "{:,.2f}".format, "{:,}".format),
        *(lambda n: f"{n:,.2f}".translate(GERMAN), lambda n: f"{n:,.2f}".replace(",", " ").replace(".", ",")),
    ],
    "date": [
        *(date.isoformat, "{:%d.%m.%Y}".format, "{:%m/%d/%Y}".format, "{:%d/%m/%Y}".format),
        *("{0.day} {0:%B %Y}".format, "{0:%b} {0.day}, {0.year}".format, "{0.year}年{0.month}月{0.day}日".format),
    ],
    "time": ["{:%H:%M}".format, lambda t: f"{t.hour % 12 or 12}:{t:%M %p}"],
    "phone": [str, lambda p: f"({p[:3]}) {p[3:6]}-{p[6:]}", lambda p: f"{p[:3]}-{p[3:6]}-{p[6:]}"],
}
PHRASES = ["{label} {value}", '{label}: "{value}"', "{value} as the {label}", "{value}"]


@dataclass
class Field:
    label: str
    kind: str
    typed: str  # in the recorded run
    right: set  # in the replay: each spelling of the meant value that the field would read rightly
    options: list


@dataclass
class Case:
    task: str
    fields: list
    buttons: list  # the first is pressed
    changes: dict
    impossible: bool  # a list lacks the new value

    def wrong_in(self, form):
        wrong = {each.label: form[each.label] for each in self.fields if form[each.label] not in each.right}
        return wrong | ({} if form["action"] == self.buttons[0] else {"action": form["action"]})


def case_of(seed):
    draw = random.Random(seed)
    script = draw.choice(list(WORDS))
    pools, phrase = POOLS | {"word": WORDS[script]}, draw.choice(PHRASES)
    labelled = [(label, kind) for kind, labels in LABELS.items() for label in labels]
    # Two forms in three have fields of like kinds only, so that their values meet.
    kinds = draw.choice([LABELS, ("word",), ("count", "amount", "date")])
    chosen = draw.sample([each for each in labelled if each[1] in kinds], draw.randint(2, 4))
    fields, parts, changes, impossible = [], [], {}, False
    changed = draw.sample(chosen, draw.choice([1, 1, 2]))
    for label, kind in chosen:
        value, new = draw.sample(pools[kind], 2)
        said = str if kind == "word" else draw.choice(SPELLINGS[kind])
        typed = said if draw.random() < 0.3 else draw.choice(SPELLINGS[kind])
        parts.append(part := phrase.format(label=label.lower(), value=said(value)))
        pair = (said(value), said(new))
        if draw.random() < 0.3:
            pair = (part, phrase.format(label=label.lower(), value=said(new)))
        elif kind == "date" and f"{value:%B}" in said(value) and value.month != new.month and draw.random() < 0.7:
            new, pair = value.replace(month=new.month), (f"{value:%B}", f"{new:%B}")
        if (label, kind) not in changed or pair[0] in changes:
            new = value
        else:
            changes[pair[0]] = pair[1]
        options = []
        if kind in ("word", "count") and draw.random() < 0.25:
            options = list(dict.fromkeys(typed(each) for each in pools[kind] if each == value or draw.random() < 0.8))
            impossible |= typed(new) not in options
        right = {typed(value)} if new == value else _spellings(kind, typed, said, value, new)
        fields.append(Field(label, kind, typed(value), right, options))
    buttons = ["Save", "Cancel"] if draw.random() < 0.6 else draw.sample(WORDS[script], len(WORDS[script]))
    return Case("Fill in the form with " + "; ".join(parts), fields, buttons, changes, impossible)


def _spellings(kind, typed, said, old, new):
    """One example does not show all of a format: 900 does not tell whether thousands are grouped.

    So padding and grouping are free, where the recorded text fits both. The order of a date's parts never is.
    """
    if kind in ("word", "date", "time", "phone"):
        same = {said(new)} if said(old) == typed(old) and kind == "word" else set()
        short = {f"{new:%B} {new.day}, {new.year}", f"{new.day} {new:%b %Y}"} if kind == "date" else set()
        named = {each for each in short if old.month == 5 and "May" in typed(old)} if short else set()
        padded = {f"{new:%Y年%m月%d日}"} if kind == "date" and "年" in typed(old) else set()
        return {typed(new)} | same | named | padded
    fitting = [spell for spell in SPELLINGS[kind] if spell(old) == typed(old)]
    plain = {spell(new).replace(" ", "") for spell in fitting}
    if kind == "amount":
        plain |= (
            {f"{new:.2f}".replace(".", ",")} if typed(old)[-3:-2] == "," else {f"{new:.2f}", f"{new:,.2f}", str(new)}
        )
    return {spell(new) for spell in fitting} | plain
