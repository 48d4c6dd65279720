"""Families of requests, such as `POST /api/*/filter`: the same last step of a path, under several collections.

A family is only offered. It rests on the site's own addresses, and not on what their words mean.
"""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from itertools import takewhile

from .guesses import may_write
from .patterns import SEGMENT, parse
from .redacted import RedactedRequest

# A call of an HTTP client's `post`, with the path as it stands in the script.
_POSTED = re.compile(r"""\.post\(\s*(["'`])(/[\w./${}-]{1,120})\1""", re.IGNORECASE)
_PLACEHOLDER = re.compile(r"\$?\{\w*\}")
_WORD = re.compile(r"[\w.%-]+")
_WITHOUT_OPERATION = re.compile(r"(?:\S+=(?:true|false) ?)*(?:\{\S*\})?")


def posted_in(script: str) -> set[str]:
    """Returns the paths that a script names as those of a POST. They may lack a prefix that its client adds."""
    return {_PLACEHOLDER.sub(SEGMENT, found[2]) for found in _POSTED.finditer(script)}


def plain_path(pattern: str) -> str:
    """Returns the path of a pattern for a POST to the run's own host, or "" if its body names the operation."""
    parsed = parse(pattern)
    is_plain = parsed.method == "POST" and parsed.url.startswith("/") and _WITHOUT_OPERATION.fullmatch(parsed.body)
    return parsed.url if is_plain else ""


def expected_paths(posted: Collection[str], seen: Iterable[str]) -> list[str]:
    """Returns the posted paths under the prefix that the seen ones show, without those that are named like a change."""
    prefixes = Counter(
        path.removesuffix(max(fitting, key=len))
        for path in seen
        if (fitting := [each for each in posted if path.endswith(each)])
    )
    named = [each for each in sorted(posted) if _WORD.fullmatch(_last(each)) and not may_write(_last(each))]
    return [prefix + each for prefix, _ in prefixes.most_common(1) for each in named]


def families(paths: Iterable[str], writes: Sequence[RedactedRequest]) -> dict[str, list[str]]:
    """Returns the paths of each family, by its pattern. None of them covers one of the writes."""
    groups: dict[tuple[str, str], list[str]] = defaultdict(list)
    for path in dict.fromkeys(paths):
        if _WORD.fullmatch(last := _last(path)) and not may_write(last) and path.count("/") > 1:
            groups[path.split("/")[1] if path.count("/") > 2 else "", last].append(path)
    found = {f"POST {_shared_start(members)}/*/{last}": members for (_, last), members in groups.items() if members[1:]}
    return {pattern: members for pattern, members in found.items() if not covers_any(pattern, writes)}


def covers_any(pattern: str, requests: Iterable[RedactedRequest]) -> bool:
    """Returns whether a POST among the requests goes to an address of the pattern."""
    posts = (each for each in requests if (each.acts_as or each.as_request().real_method) == "POST")
    return any(parse(pattern).matches_url(each.as_request()) for each in posts)


def _last(path: str) -> str:
    return path.rpartition("/")[2]


def _shared_start(paths: Sequence[str]) -> str:
    columns = zip(*(path.split("/")[:-2] for path in paths), strict=False)
    return "/".join(column[0] for column in takewhile(lambda column: len(set(column)) == 1, columns))
