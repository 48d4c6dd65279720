"""Picks out the GETs that are held like writes. By the specification every GET is safe, so this only adds care."""

from collections.abc import Collection, Iterable
from urllib.parse import parse_qsl, urlsplit

from ...core.hosts import same_site
from ...core.pages.observation import Locator, Observation, stable_url
from ...core.pages.site_map import ANY
from ...core.writes import guesses
from ...core.writes.operations import calls
from ...core.writes.record import Write
from ...core.writes.requests import Request
from .attribution import FLAGGED, Attribution
from .paused import Paused

DATA_KINDS = ("Document", "XHR", "Fetch")


def why_held(paused: Paused, cause: Attribution, earlier: Iterable[Write], typed: Collection[str]) -> str:
    """Returns why a GET that an action caused is taken for a command, or "". `typed` is text that the run has typed."""
    request, url = paused.request, paused.request.url
    if paused.follows in cause.sent or not url.startswith("http"):
        return ""  # The server has sent the browser on from a commit.
    is_link = request.kind == "Document" and stable_url(url) == cause.link.partition("#")[0]
    if cause.flagged and (cause.committing or cause.probing):
        has_sent = any(each.request.method != "GET" or each.request.kind in DATA_KINDS for each in cause.sent)
        only_waits = request.kind == "Document" and cause.has_written
        if is_link or not (has_sent or only_waits):
            return FLAGGED
    if url == cause.page_url.partition("#")[0]:
        return ""  # The page has been loaded by this very request.
    is_own = same_site(url, cause.page_url)
    if request.kind not in DATA_KINDS and (guesses.is_asset(url) or not is_own):
        return ""
    by_script = cause.command == guesses.DESTROYS and is_own and not (cause.sent or paused.follows)
    if cause.command and (is_link or by_script):
        return cause.command
    if any(_has_operation_of(request, write) for write in earlier):
        return "it has the operation of an earlier write"
    # Another site's address is full of keys and ids that are none of the user's.
    if not is_own and request.kind != "Document":
        return "" if guesses.is_telemetry(url, cause.page_url) else guesses.named_risk(url, typed)
    # The path that the page itself is at says nothing more in a link to its next page.
    here = (each for each in urlsplit(cause.page_url).path.split("/") if not guesses.ends_or_destroys(each))
    return guesses.address_risk(url, {*typed, *here})


def _has_operation_of(request: Request, write: Write) -> bool:
    for each in [] if write.leaves_for else write.main_requests:
        if each.method == "GET" and guesses.link_kind(each.url) == guesses.link_kind(request.url):
            return True
        if (each.endpoint, each.operation) == (request.endpoint, request.operation) and calls(request)[0].named_by:
            return True
    return False


def command_in(control: Locator | None, page: Observation) -> str:
    """Returns what in a control's name says that its GET is a command, or ""."""
    if control is None:
        return ""
    if not control.href:
        return guesses.DESTROYS if guesses.ends_or_destroys(control.name) else ""
    if not (why := guesses.name_risk(control.name, control.href)) or _leads_back(control.href, page.url):
        return ""

    def place(url: str) -> tuple[str, str]:
        return guesses.link_kind(url), url.partition("?")[2]

    is_record = not place(control.href)[1] and place(control.href)[0].endswith(ANY)
    if is_record and len(words := control.name.split()) > guesses.LONGEST_COMMAND:  # It is the record's title.
        why = guesses.name_risk(words[0], control.href)
    # In a list of records each link has its own title, and one of them may well be "Delete old backups".
    alike = (line for line in page.elements.values() if line.href and place(line.href) == place(control.href))
    titles = {line.text for line in alike if not guesses.name_risk(line.text, line.href)}
    return why if len(titles) < 2 else ""


def _leads_back(url: str, page_url: str) -> bool:
    """Returns whether a link, such as "Cancel", leads to this page or one above it, and at most sorts or filters."""
    there, here = (each.partition("#")[0].partition("?")[0].rstrip("/") + "/" for each in (url, page_url))
    names = (name for name, _ in parse_qsl(urlsplit(url).query))
    return here.startswith(there) and all(
        guesses.SEARCHES.search(guesses.words_of(each)) or guesses.asks_to_read(each) for each in names
    )
