"""Builds the map of a site from the pages that a walk reaches."""

import re
from collections import Counter
from collections.abc import Collection, Mapping, Sequence
from random import Random
from urllib.parse import parse_qsl, urlsplit

from pydantic import BaseModel

from ..core.pages.changes import title_parts
from ..core.pages.observation import Line, Observation
from ..core.pages.site_map import ANY, PageKind, merge_patterns, url_pattern
from ..core.secrets.secrets import HIDDEN
from ..core.text import as_data, quoted, shorten
from ..core.writes.redacted import RedactedRequest
from .survey import Form

MOST_KINDS = 2000
MOST_ENTRIES = 100
MOST_EXAMPLES = 4
MOST_FORMS, MOST_FIELDS = 4, 8
UNREACHED = 99
ENOUGH_UNTRIED = 8


class SeenForm(BaseModel):
    fields: list[str] = []
    sends: str = ""


class SeenKind(BaseModel):
    title: str
    urls: list[str] = []  # some addresses from which the walk may start again
    depth: int = UNREACHED  # actions from the start page
    way: str = ""  # the last of those actions
    parent: str = ""  # the kind of page on which it was taken
    steps: int = 0  # taken on this kind of page
    untried: list[str] = []  # the keys of the moves that it offered when it was last seen, and that were new then
    forms: dict[str, SeenForm] = {}  # by the name of the button


class SiteMap(BaseModel):
    kinds: dict[str, SeenKind] = {}
    searches: set[str] = set()  # patterns that end in a text which was searched for

    def has_url(self, url: str) -> bool:
        kind = self.kinds.get(url_pattern(url))
        return kind is not None and url in kind.urls

    def kind_of(self, url: str) -> str:
        pattern = url_pattern(url)
        return _with_any_end(pattern) if pattern in self.searches else pattern

    def note_search(self, url: str, text: str) -> None:
        """Notes where a search for the text has led, since some sites put it into the path."""
        pattern = url_pattern(url)
        if pattern.rstrip("/").lower().endswith(f"/{text}") and text not in urlsplit(url).query.lower():
            self.searches.add(pattern)

    def visit(self, page: Observation, forms: Sequence[Form], typed: Collection[str]) -> SeenKind:
        """Adds a page and returns its kind. What was `typed` on the way is left out of the title."""
        pattern = self.kind_of(page.url)
        in_url = " ".join([*(value for _, value in parse_qsl(urlsplit(page.url).query)), urlsplit(page.url).path])
        searched = url_pattern(page.url) != pattern or "?" in page.url
        typed = [text for text in typed if searched and text in in_url.lower()]
        title = _without(page.title, typed)
        kind = self.kinds.get(pattern) or SeenKind(title=title)
        if len(self.kinds) < MOST_KINDS:
            self.kinds[pattern] = kind
        if ANY in pattern:  # What two records' titles share is the kind's.
            kind.title = " | ".join(part for part in title_parts(kind.title) if part in title_parts(title))
        reloadable = HIDDEN not in page.url and "{{" not in page.url and not typed
        if reloadable and page.url not in kind.urls and len(kind.urls) < MOST_EXAMPLES:
            kind.urls.append(page.url)
        for form in forms:
            names = [_name(page.elements[each]) for each in form.fields]
            button = _name(page.elements[form.buttons[-1]]) if form.buttons else ""
            if names and len(kind.forms) < 4 * MOST_FORMS:
                kind.forms.setdefault(button, SeenForm()).fields = list(dict.fromkeys(filter(None, names)))
        return kind

    def connect(self, origin: str, way: str, kind: SeenKind) -> None:
        """Notes that an action on one kind of page led to another, and keeps the shortest way."""
        if (parent := self.kinds.get(origin)) is not None and parent.depth + 1 < kind.depth:
            kind.depth, kind.way, kind.parent = parent.depth + 1, way, origin

    def add_write(self, pattern: str, button: Line, request: RedactedRequest, typed: Collection[str]) -> None:
        """Notes what a control would have sent: the method, the address and the names of the fields."""
        names = [name for name, value in request.fields.items() if value != HIDDEN and not _holds(name, typed)]
        for text in typed:
            self.note_search(request.url, text)
        sends = f"{request.method} {self.kind_of(request.url)}" + (f" with {_few(names)}" if names else "")
        if pattern in self.kinds:
            self.kinds[pattern].forms.setdefault(_name(button), SeenForm()).sends = sends

    def restart_url(self, tries: Mapping[str, int], random: Random) -> str | None:
        """Draws a page to go on from. A kind counts for more the more moves it has that were never made."""
        kinds = [kind for kind in self.kinds.values() if kind.urls]
        # A corner with endless addresses under one title must not take the whole walk.
        spent, alike = Counter(), Counter(kind.title for kind in kinds)
        for kind in kinds:
            spent[kind.title] += kind.steps
        untried = [min(sum(key not in tries for key in kind.untried), ENOUGH_UNTRIED) for kind in kinds]
        weights = [(0.2 + n) / (1 + spent[k.title]) / alike[k.title] for n, k in zip(untried, kinds, strict=True)]
        return random.choice(random.choices(kinds, weights)[0].urls) if kinds else None

    def entries(self) -> list[PageKind]:
        """Returns the map, nearest pages first. A form that many pages have is listed on the nearest."""
        merged, entries, listed = merge_patterns(self.kinds), {}, set()
        counts = Counter(part for kind in self.kinds.values() for part in set(title_parts(kind.title)))
        site_name = {part for part, count in counts.items() if count > max(len(self.kinds) / 2, 1)}
        for pattern, kind in sorted(self.kinds.items(), key=lambda each: (each[1].depth, each[0])):
            reach = f"{kind.way} on {merged[kind.parent]}" if kind.way else ""
            title = shorten(" | ".join(part for part in title_parts(kind.title) if part not in site_name), 60)
            entry = entries.setdefault(merged[pattern], PageKind(url=merged[pattern], title=title, reach=reach))
            for button, form in sorted(kind.forms.items(), key=lambda each: (not each[1].sends, -len(each[1].fields))):
                if (key := (button, tuple(form.fields))) not in listed and len(entry.forms) < MOST_FORMS:
                    listed.add(key)
                    entry.forms = [*entry.forms, _form_line(button, form)]
        return list(entries.values())[:MOST_ENTRIES]


def _with_any_end(pattern: str) -> str:
    return re.sub(r"[^/]+(?=/?$)", ANY, pattern)


def _holds(text: str, typed: Collection[str]) -> bool:
    return _without(text, typed) != _without(text, ())


def _without(title: str, typed: Collection[str]) -> str:
    for text in typed:
        title = re.sub(rf"(?<!\w){re.escape(text)}(?!\w)", "…", title, flags=re.IGNORECASE)
    return as_data(shorten(title, 150))


def _name(line: Line) -> str:
    return as_data(shorten(line.text or line.field_name, 30)).rstrip(" *:")


def _few(names: Sequence[str]) -> str:
    shown = ", ".join(as_data(shorten(name, 30)) for name in names[:MOST_FIELDS])
    return f"{shown}, …" if len(names) > MOST_FIELDS else shown


def _form_line(button: str, form: SeenForm) -> str:
    parts = [button and quoted(button), form.fields and f"({_few(form.fields)})", form.sends and f"sends {form.sends}"]
    return " ".join(part for part in parts if part)
