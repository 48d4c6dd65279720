"""A walk's folder. A kill at any moment loses at most the step that was under way."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from pydantic import ValidationError

from ..core.errors import UsageError
from ..core.hosts import host_of
from ..core.pages.site_map import merge_patterns
from ..tools.files import append_json, json_lines, lock_folder, write_picture, write_private
from . import transitions
from .site_file import write_map
from .state import FORMAT, WalkState
from .transitions import Transition


class WalkFolder:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.site_file, self._state, self.data = path / "site.toml", path / "walk.json", path / transitions.FILE

    @contextmanager
    def locked(self) -> Iterator[None]:
        """Makes the folder, private to the user, and keeps other walks out of it."""
        own = (self.site_file.name, self._state.name, self.data.name, ".site.toml.lock", "screenshots")
        lock = lock_folder(self.path, "a walk or run", own)
        try:
            yield
        finally:
            lock.release()

    def state(self, url: str, seed: int | None) -> WalkState:
        """Returns the state of the walk so far, or of a new one. Raises UsageError if the folder is another's."""
        if not self._state.exists():
            for other in (self.path / "run.json", self.data):
                if other.exists():
                    raise UsageError(f"{self.path} has a {other.name} that no walk wrote: give another --out")
            return WalkState(url=url, seed=seed or 0)
        try:
            state = WalkState.model_validate_json(self._state.read_bytes())
        except ValidationError:
            raise UsageError(f"{self._state} is damaged, or from a newer version: give another --out") from None
        if state.format > FORMAT:
            raise UsageError(f"{self.path} was written by a newer version: upgrade webuncertainty to go on with it")
        if host_of(state.url) != host_of(url):
            raise UsageError(f"{self.path} holds a walk of {state.url}: give another --out for another site")
        state.seed = state.seed if seed is None else seed
        return state

    def save(self, state: WalkState, transition: Transition | None = None) -> None:
        # The state goes first, so that a step is never recorded twice.
        write_private(self._state, state.model_dump_json())
        if transition is not None:
            append_json(self.data, transition.line())

    def save_picture(self, name: str, picture: bytes) -> str:
        write_picture(self.path / "screenshots" / name, picture)
        return f"screenshots/{name}"

    def publish(self, state: WalkState) -> None:
        """Brings `site.toml` up to date."""
        write_map(self.site_file, state)
        self.save(state)

    def finish(self, state: WalkState) -> int:
        """Gives each transition the kind that the whole walk has shown its page to be of. Returns their number."""
        kinds, lines = merge_patterns(state.map.kinds), []
        for entry in json_lines(self.data):
            kind = entry.get("kind", "")
            lines.append(json.dumps(entry | {"kind": kinds.get(kind, kind)}, ensure_ascii=False) + "\n")
        self.save(state)
        write_private(self.data, "".join(lines))
        self.publish(state)
        return len(lines)
