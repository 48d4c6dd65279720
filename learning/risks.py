"""What a walk adds to the gate's guesses: the links that it leaves alone, and the controls that only read."""

import re
from urllib.parse import urlsplit

from ..core.pages.observation import Line
from ..core.writes.guesses import FILE, SEARCHES, address_risk, any_of, name_risk, words_of

TEXT_ROLES = ("textbox", "searchbox", "combobox")
TRACKS = any_of("log logs metrics stats collect events event errors perf vitals impression impressions csp presence")
_DOWNLOAD = re.compile(r"/(?:download|export|raw)s?(?:/|$)", re.IGNORECASE)


def link_risk(name: str, url: str) -> str:
    """Returns why following a link may change state, or ""."""
    return name_risk(name, url) or address_risk(url)


def is_search_field(line: Line) -> bool:
    named = SEARCHES.search(words_of(line.text)) or SEARCHES.fullmatch(words_of(line.field_name))
    return line.role == "searchbox" or (line.role in TEXT_ROLES and not line.options and bool(named))


def is_file(url: str) -> bool:
    return any(each.search(urlsplit(url).path) for each in (FILE, _DOWNLOAD))
