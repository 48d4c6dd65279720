"""Writes a walk's map and proposals into its site profile, and leaves what a person has changed there."""

from collections.abc import Collection
from pathlib import Path
from typing import Any

import tomlkit

from ..core.pages.site_map import PageKind
from ..core.text import one_line
from ..tools.site_profiles.editing import add_patterns, editing, key_in
from ..tools.site_profiles.profile import load_profile
from .state import WalkState

HEADING = """\
# A site profile that `webuncertainty learn` wrote. Use it with --site. Your edits are kept when the walk goes on.
# The patterns under [proposed] have no effect until you accept them, with `learn --out DIR --accept PATTERN`.
"""
LISTS = ("read", "ignore")


def write_map(path: Path, state: WalkState) -> None:
    profile, entries = load_profile(path, state.url), {entry.url: entry for entry in state.map.entries()}
    with editing(path, HEADING) as document:
        for pattern, proposal in state.proposals.items():
            if pattern not in {*state.offered, *profile.read, *profile.ignore}:
                listed = _proposed(document, proposal.kind)
                if pattern not in listed:
                    listed.add_line(pattern, comment=one_line(proposal.why))
        _update_pages(document, entries, state.written)
    state.offered, state.written = state.offered | state.proposals.keys(), entries


def _proposed(document: Any, name: str) -> Any:
    table = document.setdefault(key_in(document, "proposed"), tomlkit.table())
    return table.setdefault(name, tomlkit.array().multiline(True))


def _update_pages(document: Any, entries: dict[str, PageKind], written: dict[str, PageKind]) -> None:
    """Changes only what is still as the walk last wrote it."""
    pages, present = document.get(key := key_in(document, "pages")) or tomlkit.aot(), set()
    for index, table in reversed(list(enumerate(pages))):
        found = PageKind.model_validate(table.unwrap())
        present.add(found.url)
        old, new = written.get(found.url), entries.get(found.url)
        if old == found and new is None:
            del pages[index]
        elif old and new:
            for name in ("title", "reach", "forms"):
                if getattr(found, name) == getattr(old, name) != getattr(new, name):
                    table[name] = _item(getattr(new, name))
    for url, entry in entries.items():
        if url not in present and url not in written:
            pages.append({name: _item(value) for name, value in entry.model_dump(exclude_defaults=True).items()})
    if pages and not document.get(key):
        document[key] = pages


def _item(value: str | list[str]) -> Any:
    if isinstance(value, list):
        listed = tomlkit.array()
        listed.extend(map(_item, value))
        return listed.multiline(len(value) > 1)
    return tomlkit.string(value, literal='"' in value and "'" not in value and value.isprintable())


def proposed_in(path: Path) -> list[tuple[str, str]]:
    """Returns each pattern that waits to be accepted, after the name of its list."""
    proposed = load_profile(path, "").proposed
    return [(name, pattern) for name in LISTS for pattern in getattr(proposed, name)]


def accept(path: Path, chosen: Collection[tuple[str, str]]) -> None:
    """Moves proposed patterns into the lists that a run obeys."""
    with editing(path) as document:
        for name, pattern in chosen:
            _proposed(document, name).remove(pattern)
            add_patterns(document, name, [pattern])
