"""Prepares the one question about the requests that a site makes by itself, and says when it is due."""

from ..core.results.result import Ending
from ..core.state import Assessment, State, Update
from ..core.writes.families import plain_path
from ..core.writes.hold import needing_permits
from ..core.writes.offers import Offer, exact_offer, in_families, sorted_by
from ..core.writes.record import Write
from ..core.writes.redacted import RedactedRequest
from ..tools.browser.observing.scripts import posted_paths
from .context import Run

MOST_AT_ONCE = 40
LACKS_DATA = "The answer may be wrong, since it comes from a page whose requests for data were blocked"


async def before_stopping(state: State, run: Run, ending: Ending | None, assessed: Assessment) -> Update:
    """Returns the sorting that is due, if an ending or a question may be owed to blocked requests.

    An answer that is owed to them does not stand.
    """
    if not (ending or assessed.question) or not (blocked := run.blocked):
        return {}
    fresh = [each for each in blocked if each.pattern not in state.asked_about][:MOST_AT_ONCE]
    can_ask = run.write_mode == "ask" and bool(fresh)
    gives_up = ending is not None and ending.status in ("impossible", "failed")
    answers = ending is not None and _is_answer(ending, assessed.delivered)
    if not (any(each.setting == "read" for each in blocked) if answers else can_ask and (gives_up or not ending)):
        return {}
    said = (ending.answer or ending.reason) if ending else assessed.question
    stop = f"{'answers' if answers else 'gives up' if gives_up else 'asks the user'}: {said}"
    offers = await _offers(state, run, [each.offer for each in (fresh if can_ask else blocked[:MOST_AT_ONCE])], stop)
    # With no opinion, care is due where the run has come to nothing, or has only read.
    in_doubt = gives_up or (answers and not any(write.is_change for write in run.journal.writes))
    suspects = (each for each in offers if each.seen and (each.sort == "read" or not answers))
    if not any(not each.opinion.dispensable if each.opinion else in_doubt for each in suspects):
        return {}
    update = Update(blocked=fresh, offers=offers) if can_ask else Update()
    return update | ({"ending": Ending(status="failed", reason=LACKS_DATA)} if answers else {})


def _is_answer(ending: Ending, delivered: list[str]) -> bool:
    """Returns whether the ending reports information. A figure does, even if the model has not said so."""
    has_figure = not delivered and any(map(str.isnumeric, ending.answer))
    return ending.status == "done" and ("answer" in delivered or has_figure)


async def with_offers(state: State, run: Run, write: Write) -> Write:
    """Returns a write that the model takes for a read, with the site's other reads if the user is to be asked."""
    own = needing_permits(write.requests, write.page)
    if write.needed or run.write_mode != "ask" or run.bounds.dry_run or run.verdict(write).state != "held":
        return write
    if not all(each.read_pattern for each in own):
        return write
    held = {each.read_pattern: exact_offer(each) for each in own}
    others = [each.offer for each in run.blocked if each.setting == "read" and each.pattern not in held]
    exact = [*held.values(), *others][:MOST_AT_ONCE]
    offers = await _offers(state, run, exact)
    # "It only reads" is said of the held requests, whatever the model has made of them this time.
    kept = [each for each in offers if each.sort == "read" or each.pattern in held]
    return write.model_copy(update={"offers": [each.model_copy(update={"sort": "read"}) for each in kept]})


async def _offers(state: State, run: Run, exact: list[Offer], stop: str = "") -> list[Offer]:
    """Returns the offers in families, sorted. Unless the agent has come to a `stop`, none for a lone request."""
    may_join = any(plain_path(each.pattern) for each in exact)
    posted = await posted_paths(run.browser.driver.tabs.current.cdp) if may_join else set[str]()
    posted = {path for path in posted if run.record.scrub(path) == path}
    known = {*run.bounds.read, *run.bounds.routine, *run.bounds.ignore}
    offers = [each for each in in_families(exact, posted, _seen_writes(run)) if each.pattern not in known]
    if not stop and offers == exact[:1]:
        return []
    return sorted_by(offers, await run.policy.opinions(state, offers, stop))


def _seen_writes(run: Run) -> list[RedactedRequest]:
    """Returns the requests that this run has sent as writes, or has held and not taken for reads."""
    journal = run.journal
    held = [one for each in journal.decided if each.needed for one in each.requests]
    suggested = [each.pattern for each in journal.blocked.values() if each.setting == "read"]
    dropped = [each for each in journal.dropped if not any(map(each.fits, suggested))]
    return [*(one for each in (*journal.inherited, *journal.writes) for one in each.requests), *held, *dropped]
