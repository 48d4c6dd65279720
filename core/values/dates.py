"""Dates and times as people spell them: `31.01.2024`, `1/31/2024`, `5 de marzo de 2024`, `3:04 p.m.`."""

import re
from collections.abc import Iterator
from contextlib import suppress
from datetime import date, time
from functools import cache, lru_cache
from typing import NamedTuple

LONGEST = 70
ENGLISH = "en en_GB"
OTHER_LANGUAGES = "ar bg ca cs da de el es et fi fr he hi hr hu id it lt lv nb nl pl pt ro ru sk sl sr sv tr uk"
_YEAR, _DAY, _PART = r"(?P<y>\d{4})", r"(?P<d>\d\d?)(?P<th>st|nd|rd|th)?", r"(?:[-/]|\. ?)"
_WORD = r"[^\W\d_][^\s\d.,/:;()\"-]{1,15}"  # Not `\w`, which leaves out the vowel signs of Indic scripts.
_MONTH = rf"\b(?P<m>{_WORD})"
# By the order of their parts. 03/05/2027 fits two.
SHAPES = {
    order: re.compile(pattern, re.IGNORECASE)
    for order, pattern in {
        "ymd": rf"{_YEAR}(?:{_PART}|[年년] ?)(?P<m>\d\d?)(?:{_PART}|[月월] ?)(?P<d>\d\d?)[日일]?",
        "dmy": rf"(?P<d>\d\d?){_PART}(?P<m>\d\d?){_PART}{_YEAR}",
        "mdy": rf"(?P<m>\d\d?)[-/.](?P<d>\d\d?)[-/.]{_YEAR}",
        "day month year": rf"{_DAY}\.?[ -](?:of |de )?{_MONTH}\.?,?[ -](?:de )?{_YEAR}",
        "month day year": rf"{_MONTH}\.? {_DAY},? {_YEAR}",
        "year month day": rf"{_YEAR}\. {_MONTH}\.? {_DAY}",
        "day month": rf"{_DAY}\.?[ -](?:of )?\b(?P<m>[a-z]+)\b",
        "month day": rf"\b(?P<m>[a-z]+)\.? {_DAY}",
    }.items()
}
TIME = r"\d\d?(?::\d\d(?: ?[ap]m\b)?| ?[ap]m\b)"
_MOMENT = re.compile(
    r"(?P<day>.*?\d{4}.*?)(?:\.| ?[^\W\da-z]\.)?(?:(?:T|,? (?:\D{1,5} )??)"
    r"(?P<time>\d\d?(?::\d\d|(?= ?[ap]))[\d:.]*(?: ?[ap]\.?m\.?)?(?: ?(?:Z|UTC|GMT|[-+]\d\d:?\d\d))?|noon|midnight))?",
    re.IGNORECASE,
)


class DateReading(NamedTuple):
    value: date | tuple[int, int]  # a month and a day, if it has no year
    found: re.Match[str]
    months: tuple[str, ...] = ()  # the twelve names that its month is one of


def date_readings(text: str) -> Iterator[tuple[str, DateReading]]:
    """Yields each day that the text may be, with its convention: the order of its parts, or its month's language."""
    for order, shape in SHAPES.items():
        if found := shape.fullmatch(text):
            month, year = found["m"].casefold(), found.groupdict().get("y")
            if month.isdecimal():
                meanings = {order: (int(month), ())}
            else:  # With no year, too many words are a month somewhere: `2 pro`, `3 set`.
                meanings = _names(ENGLISH).get(month) or (_names(OTHER_LANGUAGES).get(month, {}) if year else {})
            for convention, (number, months) in meanings.items():
                with suppress(ValueError):
                    day = date(int(year or 2000), number, int(found["d"]))
                    yield convention, DateReading(day if year else (day.month, day.day), found, months)


@lru_cache(maxsize=4096)
def parse_time(text: str) -> time | None:
    """Returns the time of day in a text that has the shape of one."""
    from dateutil.parser import parse

    with suppress(ValueError, OverflowError):
        return parse({"noon": "12:00", "midnight": "0:00"}.get(text.lower(), text)).timetz()


def iso_readings(text: str) -> dict[str, str]:
    """Returns a whole date in ISO form, with its time if it has one, by each convention under which it is one."""
    if len(text) > LONGEST or not (found := _MOMENT.fullmatch(text)):
        return {}
    clock = ""
    if found["time"]:
        if (moment := parse_time(found["time"])) is None:
            return {}
        clock = " " + moment.isoformat("seconds").removesuffix("+00:00")
    days = dict(date_readings(found["day"]))
    weekday, _, rest = found["day"].partition(" ")
    if not days and (after := dict(date_readings(rest))) and _is_weekday(weekday.rstrip(".,").casefold()):
        days = after
    return {convention: f"{day.value}{clock}" for convention, day in days.items()}


def _is_weekday(word: str) -> bool:
    return word in _names(ENGLISH, "days") or word in _names(OTHER_LANGUAGES, "days")


@cache
def _names(locales: str, of: str = "months") -> dict[str, dict[str, tuple[int, tuple[str, ...]]]]:
    """Returns CLDR's names of months or days. Each gives, by language, its number and the names that it is among."""
    from babel import Locale

    names = {}
    for locale in map(Locale.parse, locales.split()):
        for width in ("wide", "abbreviated"):
            for context in ("format", "stand-alone"):
                given = sorted(getattr(locale, of)[context][width].items())
                series = tuple(name.rstrip(".").split()[-1] for _, name in given)  # Catalan has `de març`.
                for number, name in enumerate(series, 1):
                    names.setdefault(name.casefold(), {}).setdefault(locale.language, (number, series))
    return names
