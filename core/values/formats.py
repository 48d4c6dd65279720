"""Whether two spellings may be one number, date, time or phone number, and how to spell another value like one."""

import re
import unicodedata
from collections.abc import Mapping
from datetime import date, time
from decimal import Decimal
from functools import lru_cache
from typing import Any

from .amounts import number_readings
from .dates import SHAPES, TIME, DateReading, date_readings, parse_time

PHONE = r"\+?\(?\d{1,4}\)?(?:[ -]\(?\d{2,4}\)?){2,}"
SHORTEST_PHONE = 7


@lru_cache(maxsize=4096)
def readings(text: str) -> Mapping[str, Any]:
    """Returns what the text may mean, by convention. `1,250` is 1250 with a decimal point, and 1.25 with a comma."""
    text = text.strip()
    found: dict[str, Any] = {convention: day.value for convention, day in date_readings(text)}
    if len({*found.values()}) > 1 and "dmy" not in found:
        return {}  # `listopada` is November in Polish and October in Croatian.
    if re.fullmatch(TIME, text, re.IGNORECASE) and (moment := parse_time(text)):
        found["time"] = moment
    if re.match(r"-?\d", text):
        for mark, value in number_readings(text.removeprefix("-")).items():
            found[mark] = value.copy_negate() if text.startswith("-") else value
    is_phone = re.fullmatch(rf"\+?\d+|{PHONE}", text) and len(_digits(text)) >= SHORTEST_PHONE
    if is_phone and not any(shape.fullmatch(text) for shape in SHAPES.values()):
        found["digits"] = _digits(text)
    return found


def same_value(one: str, other: str) -> bool:
    """Returns whether two texts are equal but for letter case and spacing, or may spell one number, date or time."""
    folded = [" ".join(text.casefold().split()) for text in (one, other)]
    return folded[0] == folded[1] or bool({*readings(one).values()} & {*readings(other).values()})


def respell(old: str, entered: str, new: str) -> str | None:
    """Returns `new` in the form that `entered` gave to `old`, or None if that is not certain."""
    old, entered = old.strip(), entered.strip()
    olds, forms, news = readings(old), readings(entered), readings(new)
    shows_no_order = "dmy" in forms and forms["dmy"] == forms.get("mdy")  # as in 03/03/2027
    if not new or (old.split() == entered.split() and not shows_no_order):
        return new
    if old.casefold().split() == entered.casefold().split() and not shows_no_order:
        return _in_case_of(entered, new)
    spelt = set()
    for convention, value in olds.items():
        fitting = [form for form, each in forms.items() if each == value]
        # A plain number shows no decimal sign, and is taken to have a point if the task has.
        fitting = ["."] if convention == "." and "." in fitting else fitting
        meant = [news[convention]] if convention in news else news.values()
        spelt |= {_write(entered, form, each) for form in fitting for each in meant if type(each) is type(value)}
    return spelt.pop() if len(spelt) == 1 else None


def _write(like: str, form: str, value: Any) -> str | None:
    match value:
        case str():
            digits = iter(value)
            fits = len(value) == len(_digits(like))
            return re.sub(r"\d", lambda _: next(digits), like) if fits else value if like.isdecimal() else None
        case time():
            text = _time(like, value)
        case Decimal():
            text = _number(like, form, value)
        case _:
            text = _date(dict(date_readings(like))[form], value)
    digit = next(each for each in like if each.isdecimal())
    return text.translate({ord("0") + each: ord(digit) - unicodedata.digit(digit) + each for each in range(10)})


def _date(like: DateReading, value: date | tuple[int, int]) -> str:
    found, text = like.found, like.found.string
    year, month, day = (value.year, value.month, value.day) if isinstance(value, date) else (0, *value)
    width = 1 + (found["d"][0] == "0") if like.months else min(len(found["d"]), len(found["m"]))
    suffix = "th" if day in (11, 12, 13) else {1: "st", 2: "nd", 3: "rd"}.get(day % 10, "th")
    name = like.months[month - 1] if like.months else f"{month:0{width}}"
    parts = {"y": str(year), "m": name, "d": f"{day:0{width}}", "th": suffix}
    for part in sorted(filter(found.groupdict().get, parts), key=found.start, reverse=True):
        text = text[: found.start(part)] + parts[part] + text[found.end(part) :]
    return text


def _time(like: str, value: time) -> str:
    if like[-1].isdecimal():
        return f"{value:%H:%M}"
    minutes = f":{value.minute:02}" if ":" in like or value.minute else ""
    half = _in_case_of(like[-2:], "pm" if value.hour >= 12 else "am")
    return f"{value.hour % 12 or 12}{minutes}{' ' if ' ' in like else ''}{half}"


def _number(like: str, mark: str, value: Decimal) -> str:
    shown_whole, _, shown = like.removeprefix("-").partition(mark)
    whole, _, fraction = f"{abs(value):f}".partition(".")
    fraction = fraction.rstrip("0").ljust(len(shown) if len(shown) > 1 or shown == "0" else 0, "0")
    if group := re.search(r"\D", shown_whole):
        whole = f"{int(whole):,}".replace(",", group[0])
    elif shown_whole.startswith("0"):
        whole = whole.zfill(len(shown_whole))
    return ("-" if value < 0 else "") + whole + (mark + fraction if fraction else "")


def _in_case_of(like: str, text: str) -> str:
    if like.isupper() or like.islower():
        return text.upper() if like.isupper() else text.lower()
    return text.title() if like.istitle() and text.islower() else text


def _digits(text: str) -> str:
    return "".join(str(unicodedata.digit(each)) for each in text if each.isdecimal())
