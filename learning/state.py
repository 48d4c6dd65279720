"""What a walk is told, what it has to remember to go on later, and what it reports."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

from pydantic import BaseModel

from ..core.pages.site_map import PageKind
from ..core.results.result import Usage
from .mapping import SiteMap
from .proposals import PatternProposal

FORMAT = 1


@dataclass(frozen=True)
class WalkPlan:
    url: str
    steps: int
    out: Path
    seed: int | None = None
    delay: float = 1
    skip: Sequence[str] = ()
    screenshots: bool = False
    use_model: bool = False


class WalkState(BaseModel):
    """`walk.json`. It holds no secret."""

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
    proposals: dict[str, PatternProposal] = {}  # by pattern
    offered: set[str] = set()  # the patterns that have been put into site.toml, and may have been removed there
    written: dict[str, PageKind] = {}  # the map as it was last written, to tell a person's edits by
    usage: Usage = Usage()


class WalkSummary(BaseModel):
    """What a walk has done, over all the commands that have worked on its folder."""

    steps: int
    transitions: int
    outcomes: dict[str, int]
    kinds: int
    seconds: float
    signed_in: bool
    skipped: dict[str, str]
    usage: Usage
    stopped: str = ""  # why it ended early
