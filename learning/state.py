"""All that a walk has to remember to go on later. It is `walk.json`, and holds no secret."""

from collections import Counter

from pydantic import BaseModel

from ..core.pages.site_map import PageKind
from ..core.results.result import Usage
from .mapping import SiteMap
from .proposals import Proposal

FORMAT = 1


class WalkState(BaseModel):
    format: int = FORMAT
    url: str
    seed: int
    steps: int = 0
    seconds: float = 0
    outcomes: Counter[str] = Counter()  # how many steps ended in each way
    signed_in: bool | None = None  # whether the start page first offered no way to sign in
    map: SiteMap = SiteMap()
    tries: Counter[str] = Counter()  # by the key of a move
    cleared: set[str] = set()  # the kinds of link that the model has said only read
    barred: dict[str, str] = {}  # the kinds of link that are not followed again, and why
    skipped: dict[str, str] = {}  # for the user: the kinds of link that were left alone, and why
    proposals: dict[str, Proposal] = {}  # by pattern
    offered: set[str] = set()  # the patterns that have been put into site.toml, and may have been removed there
    written: dict[str, PageKind] = {}  # the map as it was last written, to tell a person's edits by
    usage: Usage = Usage()
