"""Finds, in a message, the page to start from."""

import re
from typing import NamedTuple

from ...core.hosts import is_web_page, with_scheme

# A name without a scheme needs one of these endings, so that `README.md` and `setup.py` stay file names.
_ENDINGS = (
    "com|org|net|edu|gov|info|io|dev|ai|co|eu|us|uk|ca|au|nz|ie|de|at|ch|fr|be|nl|es|pt|it|se|no|dk|fi|cz|jp|cn|kr|br"
    "|mx|localhost|test|example"
)
_PATH = r"[^\s<>\"`“”«»，。、；！？（）「」]"  # noqa: RUF001
_ADDRESS = re.compile(
    rf"https?://{_PATH}+"
    rf"|(?<![\w@./\\-])(?:www(?:\.[\w-]+){{2,}}|(?:[\w-]+\.)+(?:{_ENDINGS})|localhost|\d{{1,3}}(?:\.\d{{1,3}}){{3}}(?=[:/]))"
    rf"(?![\w@-]|\.\w)(?::\d+)?(?:[/?#]{_PATH}*)?",
    re.IGNORECASE,
)
_LEADS_THERE = re.compile(
    r"(?:^|\b(?:at|on|open|visit|browse|url:?|(?:go|navigate|browse|(?:sign|log) ?in) ?to))"
    r"\s*(?:\[[^\]]*\]\()?[<\[(\"'`*]*$",
    re.IGNORECASE,
)
_LEAD_LENGTH = 200
_FILLERS = re.compile(
    r"\b(?:it|s|is|at|on|the|url|page|site|website|address|link|here|use|try|please|sorry|oh|ok|go|to|open|visit|start"
    r"|from|this|that|one|i|meant|instead)\b|\W",
    re.IGNORECASE,
)
_CLOSING = {")": "(", "]": "[", "}": "{"}


class Address(NamedTuple):
    url: str
    is_destination: bool  # the words lead there, as in "go to", so it is no mere value to type


def start_address(text: str) -> Address | None:
    """Returns the first address that the words lead to, else the first with a scheme, else the first."""
    ranked = []
    for found in _ADDRESS.finditer(text):
        if is_web_page(url := with_scheme(written := _without_punctuation(found[0]))):
            before = text[max(found.start() - _LEAD_LENGTH, 0) : found.start()].strip()
            leads = bool(_LEADS_THERE.search(before)) or is_only_an_address(text)
            ranked.append((not leads, url != written, len(ranked), Address(url, leads)))
    return min(ranked)[-1] if ranked else None


def is_only_an_address(text: str) -> bool:
    """Returns whether the message names a page and asks for nothing."""
    rest, addresses = _ADDRESS.subn(" ", text)
    return addresses > 0 and not _FILLERS.sub("", rest)


def _without_punctuation(address: str) -> str:
    """Returns the address without what ends its sentence, or closes a bracket that was opened before it."""
    address = address.partition("](")[0]  # A Markdown link whose text is an address.
    while (last := address[-1]) in ".,;:!?'*’" or (  # noqa: RUF001
        last in _CLOSING and address.count(last) > address.count(_CLOSING[last])
    ):
        address = address[:-1]
    return address
