"""Holds what is said of the fresh pages against those pages. Nobody's word alone makes a check hold."""

from collections.abc import Sequence
from dataclasses import replace

from ..pages.observation import Observation
from ..pages.rendering import render
from ..results.evidence import SeenText, find_quotes, readings_of
from ..text import quoted, words
from ..writes.edits import Edit
from .findings import Claim, Findings, doubt
from .pages import FreshPage
from .sought import Changes, last_entered, shows, text_of

WHOLE_PAGE = 10_000_000  # tokens
UNCHANGED = "the pages have no sign of it"
NO_QUOTE = "no quote is new on a page that was loaded anew"


def weighed(claims: Sequence[Claim], pages: Sequence[FreshPage], changes: Changes) -> Findings:
    """Returns the claims as checks, and what they say of each write whose outcome is open.

    One holds only if its quote is on a fresh page, and that page has a sign of a write that the claim names.
    """
    sources, counted, checks = [_source(page.page) for page in pages], [], []
    for claim in claims:
        named = [at for at in claim.writes if at in changes]
        holders = [page for page, source in zip(pages, sources, strict=True) if _has(source, claim.quote)]
        proofs = [page for page in holders if any(page.has_sign_of(at, changes[at]) for at in named or changes)]
        if claim.verdict == "holds" and not (proofs if named else holders):
            claim = claim._replace(verdict="unseen")
        counted.append(claim._replace(quote=claim.quote if holders else "", writes=named))
        checks.append(counted[-1].as_check(next((page.address for page in (*proofs, *holders)), "")))
    signs = {at for at, write in changes.items() if any(page.has_sign_of(at, write) for page in pages)}
    if checks and all(check.found for check in checks):
        checks += [each.as_check() for each in (_near_misses(pages, changes) if signs else [doubt(UNCHANGED)])]
    outcomes = ((write, _arrived(at, counted, pages, at in signs)) for at, write in changes.items() if write.is_open)
    return Findings(checks=checks, arrived={write.id: each for write, each in outcomes if each is not None})


def _arrived(at: int, claims: Sequence[Claim], pages: Sequence[FreshPage], has_sign: bool) -> bool | None:
    """Returns whether a write has arrived, if both its claims and the pages say so."""
    own = [each for each in claims if at in each.writes] if any(each.writes for each in claims) else claims
    verdicts = {each.verdict for each in own}
    if has_sign:
        return True if verdicts == {"holds"} else None
    return False if "fails" in verdicts and any(page.before(at) for page in pages) else None


def without_model(quotes: Sequence[str], pages: Sequence[FreshPage], changes: Changes) -> Findings:
    """Returns whether the actor's quotes and all entered values are on the fresh pages. No check can fail.

    Without a model nothing says where a change has to show, so one that is not seen may still have been made.
    """
    claims = [Claim(f"The site shows {quoted(quote)}", "holds", quote) for quote in quotes]
    if not any(_is_news(quote, page, at) for quote in quotes for page in pages for at in changes):
        claims.append(doubt(NO_QUOTE))
    for at, edit in last_entered(changes):
        line = next(filter(None, (page.line_with(edit.after, at) for page in pages)), "")
        claims.append(Claim(_as_claim(edit), "holds" if line else "unseen", line, [at]))
    return weighed(claims, pages, changes)


def _near_misses(pages: Sequence[FreshPage], changes: Changes) -> list[Claim]:
    """Returns a doubt for each entered text that is on no page, where a new line has one much like it."""
    doubts = []
    for at, edit in last_entered(changes):
        is_shown = any(shows(text, edit.after) for page in pages for text in page.texts)
        if not is_shown and (line := next(filter(None, (page.near_miss(edit.after, at) for page in pages)), None)):
            doubts.append(Claim(_as_claim(edit), "unseen", line))
    return doubts


def _as_claim(edit: Edit) -> str:
    return f"{edit.field} is {quoted(edit.after)}"


def _is_news(quote: str, page: FreshPage, at: int) -> bool:
    before = page.before(at)
    return _has(_source(page.page), quote) and not (before and _has(_source(before), quote))


def _has(source: SeenText, quote: str) -> bool:
    return bool(words(quote)) and find_quotes([quote], [source])[0].found


def _source(page: Observation) -> SeenText:
    """Returns what can be quoted of a page. Its address is none of that, and neither are a list's unchosen options."""
    lines = [replace(line, options=[], away=0) for line in page.lines]
    shown = render(replace(page, url="", lines=lines, tabs=[], skipped=0), WHOLE_PAGE)
    return SeenText(url=page.url, text=shown, readings=[*readings_of(shown, lines), "\n".join(map(text_of, lines))])
