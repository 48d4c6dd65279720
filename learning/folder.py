"""A walk's folder. A kill at any moment loses at most the step that was under way."""

from ..core.errors import UsageError
from ..core.hosts import host_of
from ..core.pages.site_map import merge_patterns
from ..tools.files import append_json, json_lines, write_picture
from ..tools.job_folder import JobFolder
from .site_file import write_map
from .state import WalkState
from .transitions import TRANSITIONS, Transition

SITE_FILE, STATE = "site.toml", "walk.json"


class WalkFolder(JobFolder):
    job, contents = "a walk or run", (SITE_FILE, STATE, TRANSITIONS, f".{SITE_FILE}.lock", "screenshots")

    def state(self, url: str, seed: int | None) -> WalkState:
        """Returns the state of the walk so far, or of a new one. Raises UsageError if the folder is another's."""
        if (state := self.read(STATE, WalkState)) is None:
            for other in ("run.json", TRANSITIONS):
                if (self.path / other).exists():
                    raise UsageError(f"{self.path} has a {other} that no walk wrote: give another --out")
            return WalkState(url=url, seed=seed or 0)
        if host_of(state.url) != host_of(url):
            raise UsageError(f"{self.path} holds a walk of {state.url}: give another --out for another site")
        state.seed = state.seed if seed is None else seed
        return state

    def save(self, state: WalkState, transition: Transition | None = None) -> None:
        # The state goes first, so that a step is never recorded twice.
        self.write(STATE, state, indent=None)
        if transition is not None:
            append_json(self.path / TRANSITIONS, transition.line())

    def save_picture(self, name: str, picture: bytes) -> str:
        write_picture(self.path / "screenshots" / name, picture)
        return f"screenshots/{name}"

    def publish(self, state: WalkState) -> None:
        """Brings `site.toml` up to date."""
        write_map(self.path / SITE_FILE, state)
        self.save(state)

    def finish(self, state: WalkState) -> int:
        """Gives each transition the kind that the whole walk has shown its page to be of. Returns their number."""
        kinds, entries = merge_patterns(state.map.kinds), list(json_lines(self.path / TRANSITIONS))
        for entry in entries:
            entry["kind"] = kinds.get(kind := entry.get("kind", ""), kind)
        self.save(state)
        self.write_lines(TRANSITIONS, entries)
        self.publish(state)
        return len(entries)
