"""A site profile: a TOML file with what a person has said about one site, and what has been learnt of it."""

import re
import tomllib
from pathlib import Path
from typing import Any, TypeVar

from pydantic import BaseModel

from ...core.config.options import SafetyOptions
from ...core.errors import UsageError
from ...core.hosts import host_of
from ...core.pages.site_map import PageKind
from ...core.validation import reading_toml, validating
from ...core.writes.patterns import parse
from ..files import config_folder
from ..migrations import read_patterns
from .routes import Route

LARGEST_FILE = 1_000_000
LONGEST_NOTES = 4000
PATTERNS = ("read", "routine", "ignore")
Safety = TypeVar("Safety", bound=SafetyOptions)


class Proposed(BaseModel, extra="forbid"):
    """Patterns that `learn` suggests. They have no effect until a person accepts them."""

    read: list[str] = []
    ignore: list[str] = []


class SiteProfile(BaseModel, validate_assignment=True):
    path: Path
    exists: bool = False
    read: list[str] = []
    routine: list[str] = []
    ignore: list[str] = []
    notes: str = ""
    proposed: Proposed = Proposed()
    pages: list[PageKind] = []
    routes: list[Route] = []

    def applied_to(self, options: Safety) -> Safety:
        patterns = {name: [*getattr(options, name), *getattr(self, name)] for name in PATTERNS}
        return options.model_copy(update=patterns | {"site": self.path})


def default_path(url: str) -> Path:
    """Returns the profile for the URL's host, in the user's configuration folder."""
    name, port = host_of(url) or ("", 80)
    stem = re.sub(r"[^\w.-]", "-", name) + ("" if port in (80, 443) else f"_{port}")
    return config_folder() / "sites" / f"{stem}.toml"


def check_profile(options: SafetyOptions, url: str, can_ask: bool = False) -> None:
    """Raises UsageError for a wrong profile. A missing one is wrong too, unless the run can make it."""
    asks = options.writes == "ask" or (can_ask and not options.writes)
    load_profile(options.site, url, may_be_new=asks or options.dry_run or options.remember)


def load_profile(path: Path | None, url: str, may_be_new: bool = True) -> SiteProfile:
    """Reads the file, or with none the URL's default one. Raises UsageError with the line and the cause."""
    named, path = path is not None, path or default_path(url)
    with reading_toml(path):
        try:
            with path.open("rb") as file:
                content = file.read(LARGEST_FILE + 1)
        except FileNotFoundError:
            if named and not may_be_new:
                makes_it = "A run with --remember, or one that can ask you, makes it"
                raise UsageError(f"site: there is no file {path}. {makes_it}") from None
            return SiteProfile(path=path)
        if len(content) > LARGEST_FILE:
            raise UsageError(f"{path} is too large for a site profile: the limit is {LARGEST_FILE:,} bytes")
        table = tomllib.loads(text := content.decode("utf-8-sig"))
    profile = SiteProfile(path=path, exists=True)
    for key, value in table.items():
        _take(profile, key, value, text)
    profile.read, profile.routine = read_patterns(profile.read, profile.routine)
    return profile


def _take(profile: SiteProfile, written: str, value: Any, text: str) -> None:
    """Sets one key of the profile, whose file has that text. Raises UsageError with the line and the cause."""

    def where(pattern: str = "") -> str:  # The TOML reader keeps no positions.
        start = found.start() if (found := re.search(rf"(?m)^[ \t\[\"']*{re.escape(written)}\b", text)) else 0
        quoted = re.compile(rf"[\"']{re.escape(pattern)}[\"']").search(text, start) if pattern else None
        line = text.count("\n", 0, quoted.start() if quoted else start) + 1
        return f"{profile.path}, line {line}"

    key, texts = written.lower(), [value] if isinstance(value, str) else value
    if key in ("proposed", "pages", "routes"):
        with validating(where()):
            return setattr(profile, key, value)
    if key not in (*PATTERNS, "notes"):
        keys = "It has read, routine, ignore, notes, proposed, pages and routes"
        hint = "Give permits with --permit" if key.startswith("permit") else keys
        raise UsageError(f"{where()}: a site profile has no {key}. {hint}")
    if not isinstance(texts, list) or not all(isinstance(each, str) for each in texts):
        raise UsageError(f"{where()}: {key} has to be a text or a list of texts")
    if key == "notes":
        profile.notes = "\n".join(texts).strip()
        if len(profile.notes) > LONGEST_NOTES:
            raise UsageError(f"{where()}: notes can have at most {LONGEST_NOTES:,} characters")
        return
    for pattern in texts:
        try:
            parse(pattern)
        except ValueError as error:
            raise UsageError(f"{where(pattern)}: {key} {pattern!r}: {error}") from None
    getattr(profile, key).extend(texts)
