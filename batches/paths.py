"""What a batch has learnt from its rows: their paths, and how to sign in. From that, how the next row begins."""

import json
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Any

from ..core.actions import TICKED_ROLES
from ..core.config.options import BOUNDS
from ..core.errors import UsageError
from ..core.replay.parameters.cells import with_cells
from ..core.replay.recording import Recording
from ..core.replay.starting import SignIn, sign_in_length, without_links, without_sign_in
from ..core.secrets.logins import with_login_of
from ..core.values.formats import same_value
from ..tools.files import write_private
from ..tools.migrations import with_moves
from ..tools.recordings import recorded_path
from ..tools.run_folder import RunFolder
from .answering import allowed_actions
from .conditions import Sharing
from .jobs import RUNS, SESSION, RowStart
from .results import RowResult
from .template import Template, Values
from .witnesses import EarlierRow, add_witnesses

SIGN_IN = "sign_in.json"
MOST_PATHS = 16
MOST_MISSES = 3
MOST_VARIANTS = 3


@dataclass
class _Path:
    values: Values
    url: str
    recording: Recording
    same_bounds: bool  # as this command's, so that what passed as a read then would pass now
    misses: int = 0  # rows in a row that followed it, and that the agent had to finish

    @property
    def is_allowed(self) -> bool:
        return any(move.allowed for move in self.recording.writes)


def _changes(recording: Recording) -> int:
    """Returns how many writes a path makes, and how many boxes it ticks or clears."""
    steps = (step for move in recording.moves if not move.sign_in for step in move.action.steps)
    return len(recording.writes) + sum(bool(step.element and step.element.role in TICKED_ROLES) for step in steps)


def _outlines(recording: Recording) -> list[object]:
    return [move.outline for move in recording.writes]


class Paths:
    """Rows may need different paths, as when a cell ticks a box. So each row that the agent does adds one."""

    def __init__(self, folder: Path, template: Template, url: str, settings: dict[str, Any]) -> None:
        self._folder, self._template, self._url = folder, template, url
        self._bounds = {name: settings[name] for name in (*BOUNDS, "writes")}
        self._paths: list[_Path] = []  # the latest first
        self._followed: dict[str, _Path] = {}  # by the key of a row that is under way
        self._sign_in: SignIn | None = None
        with suppress(OSError, ValueError, AttributeError):  # Without it, the next row signs in.
            self._sign_in = SignIn.model_validate(with_moves(json.loads((folder / SIGN_IN).read_bytes())))

    def __bool__(self) -> bool:
        return bool(self._paths)

    @property
    def any_allowed(self) -> bool:
        return any(path.is_allowed for path in self._paths)

    def learn(self, result: RowResult, values: Values, is_news: bool = True) -> None:
        """Takes a row's path if it is a new one, and with `is_news` its session if it has signed in."""
        followed, done = self._followed.pop(result.key, None), result.status == "done"
        if followed and done and not followed.recording.reads:
            followed.misses = followed.misses + 1 if result.usage.calls else 0
        self._paths = [path for path in self._paths if path.misses < MOST_MISSES]
        is_new = done and result.guides and not (followed and followed.recording.reads and not result.wrote)
        if not is_new and not (result.signed_in and is_news):
            return
        try:
            run = RunFolder(self._folder / RUNS / result.key)
        except UsageError:  # The user has removed it.
            return
        recording = recorded_path(run, self._template.plain(values), for_new_values=True)
        allowed = allowed_actions(run.path)
        for move in recording.moves:
            move.allowed = bool(move.outcome.write) and str(move.action) in allowed
        if result.signed_in and is_news:
            self._share_session(run, SignIn.of(run.spec.id, run.spec.url, recording), values)
        # A row that found a part of its work done is no model for the others.
        is_shortcut = followed is not None and _changes(recording) < _changes(followed.recording)
        # A row that no model had a part in adds nothing to its path, unless it is the first to be allowed.
        is_copy = bool(self._paths) and not result.usage.calls and (self.any_allowed or not allowed)
        if is_new and recording.complete and recording.moves and not (is_shortcut or is_copy):
            path = _Path(values, run.spec.url, recording, self._bounds.items() <= run.spec.settings.items())
            self._paths = [path, *self._paths][:MOST_PATHS]

    def _share_session(self, run: RunFolder, sign_in: SignIn | None, values: Values) -> None:
        """Keeps the run's session for other rows, unless its sign-in typed a cell and so may be that row's own."""
        sign_in = sign_in or (self._sign_in and self._sign_in.model_copy(update={"id": run.spec.id}))
        typed = [step.value for move in (sign_in.moves if sign_in else []) for step in move.action.steps if step.value]
        own = [*values.values(), *self._template.words(values)]
        if sign_in is None or any(same_value(text, cell) for text in typed for cell in own):
            self._sign_in = None
            return (self._folder / SIGN_IN).unlink(missing_ok=True)
        if (saved := run.path / SESSION).exists():
            write_private(self._folder / SESSION, saved.read_text("utf-8"))
        write_private(self._folder / SIGN_IN, sign_in.model_dump_json())
        self._sign_in = sign_in

    def starts(
        self, key: str, values: Values, sharing: Sharing, other_cells: list[str], earlier: Sequence[EarlierRow]
    ) -> list[RowStart]:
        """Returns how the row begins, and how it begins again if the session has ended."""
        sign_in, session = self._sign_in, self._sign_in.id if self._sign_in else ""
        shared = (path for path in self._paths if sharing.allows(path.values, values))
        ordered = sorted(shared, key=lambda path: (path.recording.reads, not path.is_allowed))
        bound = ((path, with_cells(path.recording, self._template.cells(path.values, values))) for path in ordered)
        certain = ((path, recording) for path, recording in bound if recording.complete and not recording.doubt)
        if not (fitting := list(islice(certain, 1 + MOST_VARIANTS))):
            return [RowStart(url=self._url, session=session)]
        (path, recording), *others = fitting
        self._followed[key], recording.other_cells = path, other_cells
        # A path that was itself a replay has been read back on fewer pages than the one that it followed.
        alike = (each for each in fitting if _outlines(each[1]) == _outlines(recording))
        source, widest = max(alike, key=lambda each: len({line.page.url for line in each[1].expected_lines}))
        add_witnesses(widest, source.values, values, earlier)
        recording.expected_lines = widest.expected_lines
        for _, other in others:
            for move, variant in zip(recording.writes, other.writes, strict=False):
                if variant.outline == move.outline:
                    move.variants.append(variant)
        if sign_in is None or any(each.move < sign_in_length(recording.moves) for each in recording.parameters):
            return [self._start(*without_links(recording, path.url, path.same_bounds))]
        rest, url = without_links(*without_sign_in(recording, path.url), path.same_bounds)
        signed_in = self._start(rest.model_copy(update={"sign_in_controls": sign_in.controls}), url, session)
        return [signed_in, self._start(sign_in.before(rest, url), sign_in.url)]

    def _start(self, recording: Recording, url: str, session: str = "") -> RowStart:
        return RowStart(url=with_login_of(self._url, url), recording=recording, session=session)
