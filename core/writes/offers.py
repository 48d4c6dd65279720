"""The patterns that one question offers for the requests which a site makes by itself, and how they are sorted."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from typing import Any, Literal

from pydantic import BaseModel

from ..text import shorten
from .families import covers_any, expected_paths, families, plain_path
from .redacted import RedactedRequest
from .requests import NEVER_READS

Sort = Literal["read", "routine", "ignore", "write"]  # The last is no setting: such a request stays blocked.
SETTINGS: tuple[Sort, ...] = ("read", "routine", "ignore")
HEADINGS: dict[Sort, str] = {
    "read": "They only read, so they pass:",
    "routine": "Routine: they change something harmless, so they pass and are journalled:",
    "ignore": "Ignored: the browser answers them itself, and they never leave:",
    "write": "They may change your data, so they stay blocked unless you pick them:",
}
MOST_EXPECTED, MOST_NAMED = 40, 4


class Opinion(BaseModel):
    sort: Sort
    does: str = ""
    dispensable: bool = False  # The task's outcome does not depend on it.


class Offer(BaseModel):
    pattern: str
    sort: Sort = "read"
    may_be: list[Sort] = list(SETTINGS)
    seen: list[RedactedRequest] = []  # each with its own `read_pattern`
    expected: list[str] = []  # paths that only the site's scripts have named
    opinion: Opinion | None = None

    @property
    def is_family(self) -> bool:
        return all(each.read_pattern != self.pattern for each in self.seen)

    @property
    def words(self) -> str:
        """What it covers."""
        if not self.is_family:
            return f"Seen as {self.seen[0].describe(60)}"
        seen = list(dict.fromkeys(plain_path(each.read_pattern) for each in self.seen))
        ending = self.pattern.partition("/*")[2]
        parts = [f"Any POST there whose path ends in {ending}." if ending else "Any POST to this path."]
        parts += [f"Seen: {_listed(seen)}."] if seen else ["It has not been sent yet."]
        parts += [f"The site's scripts name {_listed(self.expected) if ending else 'it'}."] if self.expected else []
        return " ".join(parts)

    def shown(self) -> dict[str, Any]:
        said = self.opinion and (self.opinion.does or self.opinion.sort)
        return self.model_dump(include={"pattern", "sort", "may_be"}) | {"words": self.words, "opinion": said or ""}


def _listed(paths: Sequence[str]) -> str:
    return ", ".join(paths[:MOST_NAMED]) + (f" and {len(paths) - MOST_NAMED} more" if paths[MOST_NAMED:] else "")


def exact_offer(request: RedactedRequest, sort: Sort = "read") -> Offer:
    may_read = request.as_request().real_method not in NEVER_READS
    return Offer(pattern=request.read_pattern, sort=sort, may_be=list(SETTINGS[0 if may_read else 1 :]), seen=[request])


def in_families(exact: Sequence[Offer], posted: Collection[str], writes: Sequence[RedactedRequest]) -> list[Offer]:
    """Returns the offers joined into families where they can be, and then what the site's scripts may go on to send."""
    plain = [each for each in exact if each.sort == "read" and plain_path(each.pattern)]
    seen = [plain_path(each.pattern) for each in plain]
    expected = [each for each in expected_paths(posted, seen) if each not in seen]
    # An endpoint that names its operations in the body may have others that write.
    writes = [*writes, *(each.seen[0] for each in exact if each not in plain)]
    groups = families([*seen, *expected], writes)
    alone = [path for path in expected if not any(path in members for members in groups.values())]
    groups |= {f"POST {path}": [path] for path in alone if not covers_any(f"POST {path}", writes)}
    wider = [
        Offer(
            pattern=pattern,
            may_be=["read"],
            seen=[each.seen[0] for each in plain if plain_path(each.pattern) in members],
            expected=[path for path in members if path in expected],
        )
        for pattern, members in groups.items()
    ]
    rest = [each for each in exact if not any(each.seen[0] in family.seen for family in wider)]
    return [*(each for each in wider if each.seen), *rest, *[each for each in wider if not each.seen][:MOST_EXPECTED]]


def sorted_by(offers: Sequence[Offer], opinions: Mapping[int, Opinion]) -> list[Offer]:
    """Returns the offers as the opinions, by index, sort them. What was not seen is offered only as a read."""
    result: list[Offer] = []
    for at, offer in enumerate(offers):
        opinion = opinions.get(at)
        stays_whole = opinion.sort == "read" if opinion else bool(offer.seen)
        for each in [offer] if stays_whole or not offer.is_family else map(exact_offer, offer.seen):
            sort = opinion.sort if opinion and opinion.sort in (*each.may_be, "write") else each.sort
            result.append(each.model_copy(update={"opinion": opinion, "sort": sort}))
    return sorted(result, key=lambda each: list(HEADINGS).index(each.sort))


def lines_of(shown: Sequence[Mapping[str, Any]]) -> Iterator[str]:
    """Yields the offers of a question under their headings, numbered throughout."""
    for at, offer in enumerate(shown):
        if not at or offer["sort"] != shown[at - 1]["sort"]:
            yield HEADINGS[offer["sort"]]
        yield f"  {at + 1}. {offer['pattern']}"
        yield f"     {shorten(offer['words'], 240)}"
        if offer["opinion"]:
            yield f"     The model's opinion: {offer['opinion']}"
