"""Chooses the pages that are loaded anew. All are addresses that the run has loaded by GET, or links on those."""

from collections.abc import Iterable, Sequence
from urllib.parse import urlsplit

from ..hosts import same_site
from ..pages.observation import Line, stable_url
from ..values.formats import same_value
from ..writes import guesses
from ..writes.record import Write
from .pages import FreshPage, PageLoad
from .sought import Changes, changes_among, entered_by

MOST_PAGES = 24
MOST_BESIDE = 2  # pages from before the first write, from after the last, and behind links


def since_sign_in(loads: Iterable[PageLoad], writes: Sequence[Write]) -> list[PageLoad]:
    """Returns the run's own loads, without those that a later sign-in has made incomparable."""
    first = min(changes_among(writes), default=len(writes))
    signed_in = max((at + 1 for at, write in enumerate(writes[:first]) if write.sign_in), default=0)
    return [load for load in loads if load.writes_before >= signed_in and not load.anew]


def usual_addresses(loads: Sequence[PageLoad], writes: Sequence[Write], changes: Changes) -> list[str]:
    """Returns the pages that the changes were sent from and led to, those seen since, and some from the way there."""
    own, of_any = own_addresses(loads, changes), {*own_addresses(loads, changes_among(writes))}
    others = [load for load in loads if load.url not in of_any]
    later = [load.url for load in others if load.writes_before > min(changes)][::-1][:MOST_BESIDE]
    way = [load.url for load in others if load.writes_before <= min(changes)]
    beside = [*later, *way[::-1][:MOST_BESIDE], *way[:1]]
    return [*may_be_loaded(own, writes)[: MOST_PAGES - len(beside)], *may_be_loaded(beside, writes)]


def own_addresses(loads: Sequence[PageLoad], changes: Changes) -> list[str]:
    loaded = {load.url for load in loads}
    return [url for write in reversed(changes.values()) for url in (write.landed, write.page) if url and url in loaded]


def may_be_loaded(addresses: Iterable[str | None], writes: Sequence[Write]) -> list[str]:
    """Returns each address once, without those whose GET was a write or looks as if it could act once more."""
    spent = {each.url for write in writes for each in write.requests if each.method == "GET"}
    distinct = dict.fromkeys(filter(None, addresses))
    return [url for url in distinct if url.partition("#")[0] not in spent and not _may_act(url)]


def _may_act(url: str) -> bool:
    parts = urlsplit(url)
    return guesses.address_risk(url) == guesses.HAS_TOKEN or guesses.ends_or_destroys(f"{parts.path} {parts.query}")


def further_addresses(pages: Sequence[FreshPage], links: Sequence[Line], changes: Changes) -> list[str]:
    """Returns where links lead that may show what the pages do not. `links` are those that the run has seen.

    Those are a new link that an entered value names, and one to the list that a write was sent to.
    """
    found = []
    for at, write in changes.items():
        values = entered_by(write)
        if not all(any(page.line_with(value, at) for page in pages) for value in values):
            new = (page.page.lines[index] for page in pages for index in page.new_lines(at))
            named = (line for line in new if line.href and any(same_value(line.text, each) for each in values))
            longest_first = sorted(named, key=lambda line: -len(line.text))
            found += [line.href for line in longest_first if _only_shows(line, write, values)]
        # A list may set a filter in the session, so it is left alone if the form's own page has taken the values.
        if not any(page.has_sign_of(at, write) if values else page.tells_of(at, write) for page in pages):
            every = (line for line in (*links, *(line for page in pages for line in page.page.lines)) if line.href)
            lists = [line for line in every if _is_above(line.href, write) and _only_shows(line, write, [])]
            found += sorted((line.href for line in lists), key=len)[-1:]
    known = {stable_url(url).partition("#")[0] for page in pages for url in (page.address, page.page.url)}
    return [url for url in found if stable_url(url).partition("#")[0] not in known]


def _only_shows(link: Line, write: Write, values: Sequence[str]) -> bool:
    by_name = not values and guesses.name_risk(link.text, link.href)  # A record's title may be any words.
    return same_site(link.href, write.page) and not (by_name or guesses.address_risk(link.href))


def _is_above(url: str, write: Write) -> bool:
    """Returns whether the address is that of one of the write's requests, or a beginning of it.

    A site's home page is the beginning of them all, so it counts only for one that is right below it.
    """
    start, is_home = url.rstrip("/") + "/", not urlsplit(url).path.strip("/")
    below = [each.endpoint[len(start) :] for each in write.main_requests if f"{each.endpoint}/".startswith(start)]
    return any(not is_home or "/" not in rest.strip("/") for rest in below)
