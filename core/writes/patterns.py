"""Patterns of requests, `[METHOD] URL_GLOB [BODY_GLOB]`, as `--read`, `--ignore` and `--permit` take them."""

import hashlib
import json
import re
from collections.abc import Collection, Sequence
from dataclasses import dataclass
from fnmatch import fnmatchcase, translate
from functools import lru_cache
from urllib.parse import quote, quote_plus, unquote

from .guesses import is_nonce
from .operations import Call, calls, shallowest
from .requests import NEVER_READS, SOCKET, Request

METHODS = {"GET", "HEAD", "OPTIONS", "POST", "PUT", "PATCH", "DELETE", "QUERY", SOCKET}
METHODS |= {"PROPFIND", "PROPPATCH", "REPORT", "SEARCH", "MKCOL", "COPY", "MOVE", "LOCK", "UNLOCK", "PURGE"}
SEGMENT = "{id}"
CHECKSUM = "sha256"
SERVED = "+served"
LONGEST_PATTERN = 4000
NAME = re.compile(r"[\w.@$%:-]+(?:\[[\w.-]*\])*")
_FIELD = re.compile(rf"(?:^|(?<=[\s&*]))({NAME.pattern})=")
_JSON_FIELD = re.compile(r'"([^"*?]+)"\s*:[\s*]*(?:"([^"]*)("?)|([^\s,{}\[\]"]+))')
_ONE_OF = re.compile(r"\\\{((?:[\w%:@]|\\[.~+-])+(?:\\\|(?:[\w%:@]|\\[.~+-])+)+)\\\}")  # {1|2}, once it is escaped
_FIELD_SET = re.compile(r'(?:^|\s)\{([^{}"\s]*)\}$')


@dataclass(frozen=True)
class Pattern:
    method: str  # "" for any
    url: str
    query: str
    body: str
    others_served: bool = False  # Each field that `body` does not name has to be as the page has served it.

    def matches(self, request: Request, served: Collection[str] = ()) -> bool:
        """`served` are the names of the fields that are sent as the page has served them."""
        fits = self.method in ("", request.real_method) and self.matches_url(request) and self._matches_body(request)
        return fits and not (self.others_served and self._unnamed(request).difference(served))

    def _unnamed(self, request: Request) -> set[str]:
        named = set(map(unquote, _FIELD.findall(self.body)))
        return {name for name, value in (*request.query, *request.fields) if not is_nonce(name, value)} - named

    def matches_url(self, request: Request) -> bool:
        address = request.endpoint.partition("://")[2]
        spellings = (request.endpoint, address, address[address.find("/") :], address.rpartition("/")[2])
        # The query is compared on its own, since `/delete?next=/search` must not pass for `*/search`.
        query_fits = fnmatchcase(request.url.partition("?")[2], self.query or "*")
        return query_fits and any(map(_url_expression(self.url).match, spellings))

    def names_host(self, url: str) -> bool:
        """Returns whether the URL glob starts with a host, other than `*`, that is this URL's."""
        host, slash, _ = self.url.split("://")[-1].partition("/")
        return bool(slash and host.strip("*")) and fnmatchcase(url.split("/")[2], host)

    def _matches_body(self, request: Request) -> bool:
        body = self.body
        if body in ("", "*") or body == f"{CHECKSUM}={checksum(request)}":
            return True
        if listed := _FIELD_SET.search(body):
            if set(filter(None, listed[1].split(","))) != field_names(request):
                return False
            body = body[: listed.start()]
        return not body or all(_matches_call(body, call, request, self.others_served) for call in calls(request))


@lru_cache(maxsize=1024)
def parse(text: str) -> Pattern:
    """Returns the pattern that a text spells. Raises ValueError with the cause."""
    words, method = text.split(), ""
    if not words or len(text) > LONGEST_PATTERN:
        raise ValueError(f"a pattern has from 1 to {LONGEST_PATTERN:,} characters")
    if words[0].upper() in METHODS and (len(words) > 1 or words[0].isupper()):
        method = words.pop(0).upper()
    elif len(words) > 1 and (re.fullmatch(r"[A-Z]+|-?[\d.]+", words[0]) or words[1].upper() in METHODS):
        raise ValueError(f"{words[0]!r} is not a method: a pattern is [METHOD] URL_GLOB [BODY_GLOB]")
    if not words:
        raise ValueError(f"a URL glob has to follow {method}, such as /api/search")
    if "://" in words[0] and not re.match(r"(?:https?|wss?|\w*\*\w*)://", words[0]):
        raise ValueError("its URL has to start with http://, https://, ws://, wss://, a host or a path")
    url, _, query = words[0].partition("?")
    others_served = words[1:][-1:] == [SERVED]
    return Pattern(method, url, query, " ".join(words[1 : -1 if others_served else None]), others_served)


def sort_reads(patterns: Sequence[str]) -> tuple[list[str], list[str], list[str]]:
    """Returns the `read` patterns that can be heeded, those for a PUT or PATCH, and those for a DELETE."""
    methods = {each: parse(each).method for each in patterns}
    reads = [each for each in patterns if methods[each] not in NEVER_READS]
    deleting = [each for each in patterns if methods[each] == "DELETE"]
    return reads, [each for each in patterns if each not in reads + deleting], deleting


def notices_about_reads(reads: Sequence[str]) -> list[str]:
    """Returns a notice for each `read` pattern that has no effect."""
    _, storing, deleting = sort_reads(reads)
    return [
        *(
            f"The read pattern {each!r} has no effect, since its method writes. It may be a routine one"
            for each in storing
        ),
        *(f"The read pattern {each!r} is dropped, since a DELETE never only reads" for each in deleting),
    ]


def checksum(request: Request) -> str:
    return hashlib.sha256(request.body).hexdigest()[:16]


def digest_of(value: str) -> str:
    """Returns the glob that a long value fits, and no other."""
    return f"{CHECKSUM}:{hashlib.sha256(value.encode(errors='replace')).hexdigest()[:16]}"


def escaped(value: str) -> str:
    """Returns a glob for the value that is one line, and has no sign that means something in a pattern."""
    text = re.sub(r"[*?\[=&|{+]", r"[\g<0>]", value)
    return re.sub(r"^ | $| (?= )|[^ -~\w]", "?", text)


def field_names(request: Request) -> set[str]:
    """Returns the `top_level_names` as a pattern's `{a,b}` lists them."""
    return {quote(re.sub(r"\d+", "0", name), safe="[]@$:") for name in top_level_names(request)}


def top_level_names(request: Request) -> set[str]:
    """Returns the names of the top-level fields, nonces aside."""
    documents = request.json if isinstance(request.json, list) else [request.json]
    if all(isinstance(each, dict) for each in documents):
        fields = [(name, "") for each in documents for name in each]
    else:
        fields = request.fields
    query = [(name, value) for name, value in request.query if value or not name.isdecimal()]  # Not a cache buster.
    return {name for name, value in [*query, *fields] if not is_nonce(name, value)}


@lru_cache(maxsize=1024)
def _url_expression(glob: str) -> re.Pattern[str]:
    expression = translate(glob).replace(re.escape(SEGMENT), "[^/]+")
    return re.compile(_ONE_OF.sub(lambda found: "(?:{})".format(found[1].replace(r"\|", "|")), expression))


def _matches_call(body: str, call: Call, request: Request, empty_if_missing: bool) -> bool:
    """Matches field by field wherever the body has fields, so that text inside another field cannot pass for one."""
    if [name for name, _ in request.fields] == ["body"] and call.graphql is None and not request.query:
        return fnmatchcase(request.text, body)
    before, *named = _FIELD.split(body)
    if named and not before.strip("*& "):
        globs = [re.sub(r"(?:&\**|\s)+$", "", glob) for glob in named[1::2]]
        wanted, sent = zip(map(unquote, named[::2]), globs, strict=True), dict(call.fields)
        if empty_if_missing:
            wanted = (each for each in wanted if each[0] in sent or "" not in each[1].split("|"))
        return all(_has_field(call, *each) for each in wanted)
    if in_json := _JSON_FIELD.findall(body):
        pairs = [(name, plain or (text if closed else f"{text}*")) for name, text, closed, plain in in_json]
        return fnmatchcase(request.text, body) and all(_has_field(call, *pair, nested=True) for pair in pairs)
    if operations := call.spellings:
        return all(_fits(body, ways) for ways in operations)
    return _fits(body, [request.text, *(value for _, value in request.fields)])


def _has_field(call: Call, name: str, glob: str, nested: bool = False) -> bool:
    """Returns whether the call has the field, and each field of that name has a value that fits."""
    if call.graphql and name.rpartition(".")[2] == "query" and all(_fits(glob, ways) for ways in call.spellings):
        return True
    found = [field for field in call.fields if name in (field[0], re.sub(r"^\d+\.", "", field[0]))]
    found = found or shallowest([field for field in call.fields if nested and field[0].endswith(f".{name}")])
    if call.graphql and name.rpartition(".")[2] == "query":  # A glob could fit a comment in the document.
        return bool(found) and all(glob in (escaped(value), digest_of(value)) for _, value in found)
    spellings = ([value, quote_plus(value), json.dumps(value)[1:-1]] for _, value in found)
    return bool(found) and all(digest_of(ways[0]) in glob.split("|") or _fits(glob, ways) for ways in spellings)


def _fits(glob: str, texts: list[str]) -> bool:
    return any(fnmatchcase(text, each) for each in {glob, *re.split(r"\|(?!\])", glob)} for text in texts)
