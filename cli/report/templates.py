"""Fills the templates. Every value is escaped, and a page's policy lets only its own script run."""

import base64
import hashlib
import json
import re
import unicodedata
from datetime import UTC, datetime
from functools import cache
from importlib.resources import files
from pathlib import Path
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup, escape

from ...core import shell
from ...core.results.account import COUNTED_AS, HEADINGS
from ...core.results.look import VERDICTS
from ...core.results.wording import capitalized, counted
from ...core.writes import offers
from ...core.writes.redacted import without_tokens

STYLES = ("theme.css", "report.css", "changes.css", "tree.css", "figures.css")
_ADDRESS = re.compile(r"(?:https?://(?:[^/?#]*@)?)?([^/?#]*)(.*)", re.DOTALL)
_JOINTS = re.compile(r'([“”]|(?<!\w)"|"(?!\w)| [→|=] |\n)')
_URL_PASSWORD = re.compile(r"(://[^\s/?#:@]*:)[^\s/?#]+@")


def fill(template: str, scripts: tuple[str, ...], **values: Any) -> str:
    """Returns a page that holds its styles and its scripts."""
    first, last = _asset("theme.js"), "".join(map(_asset, ("page.js", *scripts)))
    hashes = [base64.b64encode(hashlib.sha256(script.encode()).digest()).decode() for script in (first, last)]
    assets = {"style": Markup("".join(map(_asset, STYLES))), "scripts": (Markup(first), Markup(last)), "hashes": hashes}
    return _environment().get_template(template).render(**assets, **values)


@cache
def _asset(name: str) -> str:
    return (files(str(__package__)) / "assets" / name).read_text("utf-8")


@cache
def _environment() -> Environment:
    environment = Environment(
        loader=PackageLoader(str(__package__), "assets"),
        autoescape=True,
        undefined=StrictUndefined,
        finalize=_printed,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {
        "two": lambda value: f"{value:.2f}".replace("-", "\N{MINUS SIGN}"),
        "short": lambda value: f"{round(value, 1):g}".replace("-", "\N{MINUS SIGN}"),
        "grouped": lambda value: f"{value:,}",
        "percent": lambda share: f"{100 * min(max(share, 0), 1):.2f}%",
        "dollars": lambda cost: "unknown" if cost is None else f"${cost:,.{2 if cost >= 1 else 4}f}",
        "duration": _duration,
        "indented": _indented,
        "clock": lambda seconds: f"{int(seconds // 60)}:{seconds % 60:04.1f}",
        "moment": lambda time: datetime.fromtimestamp(time, UTC),
        "counted": counted,
        "capitalized": capitalized,
        "in_order": _in_order,
        "address": _address,
        "quote": shell.quote,
        "file_name": lambda path: Path(path).name,
    }
    environment.globals |= {
        "HEADINGS": HEADINGS,
        "COUNTED_AS": COUNTED_AS,
        "VERDICTS": VERDICTS,
        "SORTS": offers.HEADINGS,
    }
    return environment


def _printed(value: Any) -> Any:
    if isinstance(value, Markup) or not isinstance(value, str):
        return value
    return _URL_PASSWORD.sub(r"\1(hidden)@", without_tokens(value)).encode(errors="replace").decode()


def _in_order(text: str) -> Markup:
    """Returns a sentence of ours with each right-to-left piece set apart, so that `old → new` keeps its direction."""

    def set_apart(piece: str) -> Markup:
        is_reversed = any(unicodedata.bidirectional(each) in ("R", "AL", "RLO", "RLE", "RLI") for each in piece)
        return Markup("<bdi>{}</bdi>").format(piece) if is_reversed else escape(piece)

    return Markup().join(map(set_apart, _JOINTS.split(_printed(text))))


def _address(url: str, home: str = "") -> str:
    """Returns the URL without its scheme and password, and without its host if that is `home`'s."""
    (host, rest), (own, _) = (_ADDRESS.findall(each)[0] for each in (url, home))
    return rest if host == own and len(rest) > 1 else host + rest


def _duration(seconds: float) -> str:
    minutes, rest = divmod(round(seconds), 60)
    return f"{minutes} min {rest} s" if minutes else f"{seconds:.1f} s"


def _indented(value: Any) -> str:
    """Returns a reply or the result's data as JSON that can be read. A reply that is no JSON stays as it came."""
    try:
        return json.dumps(json.loads(value) if isinstance(value, str) else value, indent=2, ensure_ascii=False)
    except (ValueError, RecursionError):
        return value
