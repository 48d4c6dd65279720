"""Leaving with data: an action that would take text from one site to a host that the user never named."""

import re
from collections.abc import Collection, Iterable
from contextlib import suppress
from urllib.parse import unquote

from ..actions import TYPING_OPS, UNREPEATABLE_OPS, Action
from ..hosts import address_from, host_of, is_web_page, site_of, with_scheme
from ..pages.observation import Observation
from ..secrets.secrets import PLACEHOLDER
from ..text import words

_HOST = re.compile(r"(?<![\w@.-])(?:https?://)?(?:(?:[\w-]+\.)+[\w-]+|localhost|\[[\da-f:]+\])(?::\d+)?", re.IGNORECASE)
_PLAIN_WORD = re.compile(r"[a-z]{1,12}")
MOST_NEW_WORDS = 2
UNKNOWN = "http://an-earlier-page.invalid/"  # where `back` or a change of tab leads


def named_hosts(texts: Iterable[str]) -> set[tuple[str, int]]:
    """Returns the hosts that the user's own texts name."""
    found = (_host(with_scheme(name)) for text in texts for name in _HOST.findall(text))
    return {host for host in found if host}


def leaves_for(
    action: Action, page: Observation, links: Collection[str], told: str, seen: str, typing_counts: bool
) -> str:
    """Returns the host to which the action would take text, or "".

    `told` is all that the user has said, the start URL included. `links` are the addresses that pages have linked to,
    and `seen` is text from pages. With `typing_counts`, so does typing into a page of a host that was not named.
    """
    named, own, url = named_hosts([told]), set(words(told).split()), page.url
    for step in action.steps:
        value = step.value or ""
        with suppress(ValueError):  # The browser cannot load it either.
            url = address_from(url, value) if step.op == "goto" else url
        if (host := _host(url)) and not _is_named(host, named):
            if step.op == "goto" and not _is_linked(url, [each for each in links if _host(each) == host], own, seen):
                return host[0]
            types = step.op in TYPING_OPS or (step.op == "press" and len(value.rpartition("+")[2]) == 1)
            if typing_counts and types and set(words(PLACEHOLDER.sub("", value)).split()) - own:
                return host[0]
        # A later step acts on the page that this one leads to.
        if step.op in UNREPEATABLE_OPS:
            url = UNKNOWN
        elif step.op in ("click", "press") and step.element and is_web_page(step.element.href):
            url = step.element.href
    return ""


def _host(url: str) -> tuple[str, int] | None:
    found = host_of(url)
    return found and (found[0].removeprefix("www."), 0 if found[1] in (80, 443) else found[1])


def _is_named(host: tuple[str, int], named: set[tuple[str, int]]) -> bool:
    below = (name for name, port in named if f".{host[0]}".endswith(f".{name}") and host[1] == port)
    return any(site_of(name) == site_of(host[0]) for name in below)


def names_host(told: str, url: str) -> bool:
    """Returns whether the user's own text names the URL's host and port."""
    return _host(url) in named_hosts([told])


def _is_linked(url: str, links: list[str], own: set[str], seen: str) -> bool:
    """Returns whether links name the host, and the address adds nothing to them that could be a page's text.

    Anyone who can write on a page can put a link there, so a link does not vouch for what is added to it.
    """
    new = _words(url) - own.union(*map(_words, links))
    is_plain = len(new) <= MOST_NEW_WORDS and all(map(_PLAIN_WORD.fullmatch, new)) and not re.search(r"[?#@]", url)
    return bool(links) and (not new or (is_plain and new.isdisjoint(words(seen).split())))


def _words(url: str) -> set[str]:
    return set(re.findall(r"[^\W_]+", unquote(url.partition("://")[2]).casefold()))
