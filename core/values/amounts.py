"""Numbers and amounts as people spell them: `$1,234.50`, `1.234,50 €`, `(12.00)`, `15%`, `12 kg`."""

import re
from collections import Counter
from collections.abc import Iterable
from contextlib import suppress
from decimal import Decimal
from functools import cache, lru_cache
from itertools import product
from typing import NamedTuple

MOST_DIGITS = 15  # what a float holds exactly; a longer run of digits is an id
LONGEST = 40
SPACES = " \xa0\u2009\u202f'\u2019"  # each may group digits
_LOCALES = ((".", ",", "en"), (".", ",", "en_IN"), (",", ".", "de"))  # with the decimal mark and the group mark
_AMOUNT = re.compile(
    rf"(?P<sign>[-+])? ?(?P<before>[^\d\s.,(+-][^\d(+-]*?)?? ?(?P<inner>[-(])?(?P<digits>[.,]?\d(?:[\d.,{SPACES}]*\d)?)"
    r"(?:[eE](?P<exponent>[-+]\d\d?))?(?:[.,]-)?\)?(?P<minus>-)?\s?(?P<after>\D*)"
)
_CODE = re.compile(r"\D*(?<![.,])0\d.*|[A-Z]{3}-?\d+")  # as `007` and `TOP-10` are
# Not NFKC, which would make a digit of a footnote mark. The range holds the full-width forms.
PLAIN_FORMS = str.maketrans("\u2212\u2013\u066a\u066b\u066c\xa0\u202f", "--%.,  ", "\u200e\u200f\u061c") | {
    code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)
}
_SYMBOL = re.compile(
    r"(?:[A-Z]{1,3} ?)?[$£¥¢₠-₿฿￥]|\$US|(?:kr|Fr|Rs|Rp|\u0440\u0443\u0431|грн)\.?|zł|Kč|Ft|lei|円|元|원"
)
_AMBIGUOUS_UNITS = {*"CGHKST", "dec", "dr", "pm", "rd", "st"}  # as in `1.2K`, `3 dec`, `50 dr` and `3rd`


class Amount(NamedTuple):
    value: Decimal
    unit: str = ""
    mark: str = ""  # the decimal mark that its spelling proves
    doubtful: bool = False  # as `1,234` is, which is one or a thousand by the language


def number_readings(digits: str) -> dict[str, Decimal]:
    """Returns the value of unsigned digits, by each decimal mark under which they are grouped correctly."""
    marks = _fitting_marks(re.sub(r"(?!^0)\d", "1", digits))
    return {mark: Decimal(re.sub(rf"[^\d{mark}]", "", digits).replace(mark, ".")) for mark in marks}


def parse_amount(text: str, decimal_mark: str = ".") -> Amount | None:
    """Returns the amount that is the whole text. `decimal_mark` settles only a spelling that is doubtful."""
    if len(text) > LONGEST:
        return None
    text = text.translate(PLAIN_FORMS)
    bracketed = text.startswith("(") and text.endswith(")")
    found = _AMOUNT.fullmatch(text[1:-1] if bracketed else text)
    if not found or text.count("(") != text.count(")") or _CODE.fullmatch(text):
        return None
    before, after, values = found["before"], found["after"], number_readings(found["digits"])
    if not values or (before and not is_currency(before)) or (after and not (is_currency(after) or after in _units())):
        return None
    mark = decimal_mark if decimal_mark in values else next(iter(values))
    if values[mark] >= 10**MOST_DIGITS:
        return None
    value = values[mark].scaleb(int(found["exponent"] or 0))
    negative = bracketed or found["sign"] == "-" or found["inner"] or found["minus"]
    unit = " ".join(filter(None, (before, after)))
    return Amount(-value if negative else value, unit, mark if len(values) == 1 else "", len({*values.values()}) > 1)


def proven_mark(amounts: Iterable[Amount | None]) -> str:
    """Returns the decimal mark that most of the amounts prove, or "" if none proves one."""
    marks = Counter(amount.mark for amount in amounts if amount and amount.mark)
    return marks.most_common(1)[0][0] if marks else ""


@lru_cache(maxsize=1024)
def is_currency(unit: str) -> bool:
    from babel.core import get_global

    return bool(_SYMBOL.fullmatch(unit)) or unit in get_global("all_currencies")


@lru_cache(maxsize=1024)
def _fitting_marks(shape: str) -> tuple[str, ...]:
    """Returns the decimal marks that fit a shape such as `1,111.11`. Babel is too slow to ask for each cell."""
    from babel.numbers import parse_decimal

    if not re.fullmatch(rf"[.,]?\d+(?:[.,{SPACES}]\d+)*", shape):
        return ()
    fitting = []
    for mark, group, locale in _LOCALES:
        with suppress(ValueError, ArithmeticError):
            parse_decimal(shape if group in shape else re.sub(f"[{SPACES}]", group, shape), locale, strict=True)
            fitting.append(mark)
    return tuple(dict.fromkeys(fitting))


@cache
def _units() -> set[str]:
    """Returns CLDR's symbols and English names of units. Any other word may change the value, as `CR` does."""
    from babel import Locale
    from babel.units import format_unit

    spelt = product((1, 2), Locale("en").unit_display_names, ("long", "short"))
    units = {format_unit(count, unit, width, locale="en").lstrip("12 ") for count, unit, width in spelt}
    return (units | {"KB", "KiB", "MiB", "GiB", "TiB", "l", "ml"}) - _AMBIGUOUS_UNITS
