"""Checks of an answer or a final URL that need no model. WebArena's follow its scorer, quirks included."""

import re
import unicodedata
from decimal import Decimal
from urllib.parse import parse_qs, urlparse

from ...core.values.amounts import number_readings
from ..tasks import AnswerCheck, Contents

EITHER = " |OR| "
# What NLTK's word tokenizer, which WebArena uses, sets apart as a word of its own.
_APART = re.compile(
    r"""[;@#$%&?!*()\[\]{}<>"«»“”‘’„`\u2012-\u2015]|--|''|\.{2,}|[:,](?!\d)"""  # noqa: RUF001
    r"""|\.(?=[\])}>"'»”’\s]*$)|(?<=[^'\s])'(?:s|m|d|ll|re|ve)?(?=[\s,;:?!)]|\.?$)|(?<!\w)'(?=\w)"""  # noqa: RUF001
    # After a number, a full stop ends a sentence unless a lower-case word follows.
    r"""|(?<=\d)\.(?=\s+[^\sa-z;:,.!?]|[)\]"'])"""
)
_NUMBER = re.compile(r"(?:(?<![\w)])-)?(?<![\d.])(?:\d{1,3}(?:[ '’]\d{3})+(?!\d)|\d+)(?:[.,]\d+)*")  # noqa: RUF001


def cleaned(text: str) -> str:
    text = text.strip()
    return (text[1:-1] if text[:1] == text[-1:] and text[:1] in ("'", '"') else text).lower()


def answer_holds(check: AnswerCheck, answer: str) -> bool:
    """Returns whether the answer passes the check, apart from `fuzzy_match`, which the judge decides."""
    # Upstream cleans an answer twice, so two layers of quotes come off.
    answer = cleaned(cleaned(answer))
    if check.exact_match is not None and answer != cleaned(check.exact_match):
        return False
    wanted = [cleaned(phrase) for phrase in check.must_include]
    if len(wanted) == 1 and len(wanted[0]) == 1:
        return wanted[0] in _APART.sub(r" \g<0> ", answer).split()
    return all(phrase in answer for phrase in wanted)


def contents_hold(required: Contents, found: str) -> bool:
    if required.exact_match is not None:
        return cleaned(found) == cleaned(required.exact_match)
    found = cleaned(found)
    return all(any(cleaned(each) in found for each in phrase.split(EITHER)) for phrase in required.must_include)


def url_holds(reference: str, url: str) -> bool:
    """Returns whether the URL holds some reference's host and path, and each parameter has some reference's value."""
    found = urlparse(url.rstrip("/"))
    references = [urlparse(each.rstrip("/")) for each in reference.split(EITHER)]
    wanted: dict[str, set[str]] = {}
    for each in references:
        for name, values in parse_qs(each.query).items():
            wanted.setdefault(name, set()).update(values)
    query = parse_qs(found.query)
    within = any(each.netloc + each.path in found.netloc + found.path for each in references)
    return within and all(values.intersection(query.get(name, [])) for name, values in wanted.items())


def expected_holds(expected: str, answer: str) -> bool:
    """Returns whether the answer holds a user's expected words, or for a number the same number however written."""
    answer = _plain(answer)
    return any(_holds(_plain(each), answer) for each in expected.split(EITHER) if each.strip())


def _plain(text: str) -> str:
    text = unicodedata.normalize("NFKC", text).casefold().translate(str.maketrans("‘’“”−–", "''\"\"--"))  # noqa: RUF001
    return " ".join(text.split())


def _holds(expected: str, answer: str) -> bool:
    if _NUMBER.fullmatch(expected) and (wanted := _value(expected)) is not None:
        return wanted in map(_value, _NUMBER.findall(answer))
    expected = expected.removesuffix(".") or expected
    # Only scripts that put spaces between words have word boundaries to respect.
    before = r"(?<![^\W\u2e80-\uffff])(?<!\d[.,])" if re.match(r"[^\W\u2e80-\uffff]", expected[0]) else ""
    after = r"(?![^\W\u2e80-\uffff])" if re.match(r"[^\W\u2e80-\uffff]", expected[-1]) else ""
    after += r"(?![.,]\d)" if expected[-1].isdecimal() else ""
    return bool(re.search(before + re.escape(expected) + after, answer))


def _value(number: str) -> Decimal | None:
    """Returns the number's value, if it has one. Where languages differ, as on 1,234, it is read as English."""
    readings = number_readings(number.removeprefix("-"))
    value = readings.get(".", readings.get(","))
    return -value if value and number.startswith("-") else value
