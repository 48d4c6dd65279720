"""Compares a request with what was typed, since a page can show one text and send another."""

import html
import re
from collections import defaultdict
from collections.abc import Sequence
from datetime import UTC, date, datetime
from decimal import Decimal
from typing import NamedTuple

from ..actions import TYPING_OPS, Step
from ..pages.observation import Locator
from ..text import quoted, words
from ..values.amounts import number_readings
from . import bodies
from .guesses import NOT_SENT
from .requests import Request

SHOWN = 80
_NUMBER = re.compile(r"\s*[^\w\s-]?\s*(-?\d[\d.,' ]*)\s*[^\w\s]?\s*")
_TAG = re.compile(r"</?(?:(b|i|u|s|a|em|strong|span|code|sub|sup|mark)|[a-z][\w-]*)(?:\s[^<>]*)?/?>", re.IGNORECASE)
_ISO_DATE = re.compile(r"\d{4}-\d\d-\d\d")


class Typed(NamedTuple):
    field: Locator
    text: str
    whole: bool  # nothing else should be in the field
    in_form: bool = True  # the field belongs to the form or dialog that is sent


def typed_in(steps: Sequence[Step]) -> list[Typed]:
    """Returns what the steps typed last into each field. Passwords are left out, since a page may hash them."""
    typed: dict[str, Typed] = {}
    for step in steps:
        if step.op == "press":  # A key may have edited the text, or made a tag of it.
            last = str(step.element) if step.element else next(reversed(typed), "")
            if (step.value or "").lower() not in ("tab", "enter"):
                typed.pop(last, None)
        elif step.op in TYPING_OPS and step.element and not step.element.password:
            typed.pop(str(step.element), None)
            typed[str(step.element)] = Typed(step.element, step.value or "", step.op == "type")
    return [each for each in typed.values() if words(each.text)]


def edits_in(steps: Sequence[Step]) -> list[Step]:
    """Returns the steps that typed text which a page may save by itself: not a password, a search or a confirmation."""
    return [
        step
        for step in steps
        if step.op in TYPING_OPS and step.element and words(step.value or "") and not _is_incidental(step.element)
    ]


def _is_incidental(field: Locator) -> bool:
    searches = field.role in ("combobox", "searchbox") or NOT_SENT.search(f"{field.name} {field.field}")
    return bool(field.password or searches)


def carries(request: Request, texts: Sequence[str]) -> list[str]:
    """Returns those of the typed texts that are in the request, whatever their markup."""
    sent = [f" {words(text)} " for text in _texts([*request.query, *request.fields])] if texts else []
    # A long text may have been inserted in the middle of a word.
    wanted = {text: each if len(each := words(text)) > 12 else f" {each} " for text in texts}
    return [text for text, part in wanted.items() if any(part in each for each in sent)]


def compare(typed: Sequence[Typed], fields: bodies.Fields, page_text: str) -> dict[str, str]:
    """Returns for each field that should have been sent how the request differs from its text, or "" if it does not.

    Spacing, punctuation, letter case, markup and the formats of numbers and dates are no difference.
    """
    texts = _texts(fields)
    known = set(words(" ".join([page_text, *(each.text for each in typed)])).split())
    found = {}
    for each in typed:
        name = each.field.field
        named = [value for field, value in fields if name and value and name in (field, field.rpartition(".")[2])]
        if named and each.whole and each.field.role != "combobox":
            same = any(_same(each.text, text) for text in _texts([(name, value) for value in named]))
            found[str(each.field)] = "" if same else _garbled(each, named[0])
        elif any(_same(each.text, text) for text in texts) or (each.in_form and not _is_incidental(each.field)):
            found[str(each.field)] = _difference(each, texts, known)
    return found


def _difference(typed: Typed, texts: list[str], known: set[str]) -> str:
    if any(_same(typed.text, text) for text in texts):
        return ""
    wanted = words(typed.text)
    holders = [text for text in texts if (f" {wanted} " if typed.whole else wanted) in f" {words(text)} "]
    # More text around it is no difference if it is the page's own, or the syntax of a query.
    if any(not typed.whole or set(words(text).split()) <= known or re.search(r"[{(=]", text) for text in holders):
        return ""
    if holders:
        return _garbled(typed, holders[0])
    return f"{quoted(typed.text, SHOWN)} was typed into {typed.field}, and is not in the request"


def _garbled(typed: Typed, sent: str) -> str:
    return f"{quoted(typed.text, SHOWN)} was typed into {typed.field}, and the request has {quoted(sent, SHOWN)}"


def _texts(fields: bodies.Fields) -> list[str]:
    """Returns each value as it stands and without its markup. The blocks of an editor's document are one value."""
    texts, documents = [], defaultdict(list)
    for name, value in bodies.unfolded(fields):
        if block := re.fullmatch(r"(.*?)\.\d+\.(?:.*\.)?(?:text|insert)", name):
            documents[block[1]].append(value)
        else:
            texts += {value, html.unescape(_TAG.sub(lambda tag: "" if tag[1] else " ", value))}
    return texts + [glue.join(blocks) for blocks in documents.values() for glue in (" ", "")]


def _same(typed: str, sent: str) -> bool:
    digits = [re.sub(r"\D", "", text) for text in (typed, sent)]
    if not re.search(r"[^\W\d]|\d[.,]\d{1,2}\b", typed + sent) and len(digits[0]) >= 7 and digits[0] == digits[1]:
        return True  # A phone, card or account number in a mask.
    if sent.startswith("+") and len(digits[0]) >= 7 and re.fullmatch(rf"\d{{1,3}}{digits[0].lstrip('0')}", digits[1]):
        return True
    if _NUMBER.fullmatch(typed) and _NUMBER.fullmatch(sent) and _amounts(typed) & _amounts(sent):
        return True
    return words(typed) == words(sent) or _same_date(typed, sent)


def _amounts(text: str) -> set[Decimal]:
    """Returns what the text may mean, with a point or a comma before its decimals."""
    digits = re.sub(r"^0+(?=\d)", "", re.sub(r"[^\d.,]", "", text))
    return {-each if "-" in text else each for each in number_readings(digits).values()}


def _same_date(typed: str, sent: str) -> bool:
    parts, sent_parts = ([int(part) for part in re.findall(r"\d{1,13}", text)] for text in (typed, sent))
    if not re.fullmatch(r"\d{1,4}([-/.])\d{1,2}\1\d{1,4}(?:[T ].*)?|\d{1,2}:\d\d", typed.strip()) or len(sent) > 40:
        return False
    if all(sent_parts.count(part) >= parts.count(part) for part in parts):
        return True
    try:
        day = date.fromisoformat(typed.strip()[:10])
        if sent.isdecimal():
            moment = datetime.fromtimestamp(int(sent[:10]), UTC)
        else:
            moment = datetime.fromisoformat(sent) if _ISO_DATE.match(sent) and "T" in sent else None
    except ValueError:
        return False
    return moment is not None and abs((moment.date() - day).days) <= 1  # Midnight here may be another day in UTC.
