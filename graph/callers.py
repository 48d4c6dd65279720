"""Checks on what the caller of a graph hands it. A server's caller writes the context, and can write the state too."""

import os
import re
from pathlib import Path
from typing import Any

from langgraph.config import get_config

from ..core.config.bounds import for_caller
from ..core.config.options import Options
from ..core.config.providers import KEY_VARIABLES
from ..core.config.settings import Settings
from ..core.errors import UsageError
from ..core.hosts import is_allowed
from ..core.place import Place
from ..core.text import digest
from ..tools.browser.sign_in.saved import saved_among
from ..tools.files import write_private
from ..tools.model.keys import with_keys_of
from ..tools.run_folder import RunFolder

THREAD = ".thread"
_KEY_VARIABLE = re.compile(r"(OPENAI|LANGSMITH|LANGCHAIN|WEBUNCERTAINTY)_(\w+_)?(API|ADMIN)_KEY", re.IGNORECASE)


def settings_for(owner: Settings, context: object) -> Settings:
    """Returns the settings of one call. A context of another type is a parent graph's, and is ignored."""
    names = context.model_fields_set & Options.model_fields.keys() if isinstance(context, Options) else ()
    settings = for_caller(owner, {name: getattr(context, name) for name in sorted(names)})
    if owner.deployed and not owner.allow and (unbound := [each for each in owner.secret_specs if "@" not in each]):
        raise UsageError(f"A caller chooses the start URL, so the owner has to write {unbound[0]}@HOST or set allow")
    for name in ("session", "upload", "data"):
        if set(saved_among(getattr(settings, name))) - set(saved_among(getattr(owner, name))):
            raise UsageError(f"{name}: a caller cannot choose a session that `login` has saved. The graph's owner can")
    return guarding_keys(owner, settings)


def guarding_keys(owner: Settings, settings: Settings) -> Settings:
    """Returns `settings`, made unable to send a key of the owner's to another URL or to type it into a page."""
    keys = {value for name, value in os.environ.items() if value and _KEY_VARIABLE.fullmatch(name)}
    keys |= {value for name in KEY_VARIABLES if (value := os.environ.get(name))}
    for name in (each.partition("@")[0] for each in settings.secret_specs if each not in owner.secret_specs):
        if os.environ.get(name) in keys:
            raise UsageError(f"secret: {name} holds an API key, which goes only to the URL that it was set for")
    return with_keys_of(owner, settings)


def claim(folder: RunFolder) -> None:
    """Marks a new folder as the present thread's."""
    write_private(folder.path / THREAD, _thread())


def folder_in_state(owner: Settings, run_dir: str) -> RunFolder:
    """Returns the folder that the state names. On a deployed server it has to be one that this thread made."""
    path = Path(run_dir).resolve()
    if owner.deployed:
        # The place is checked too, since a caller can have any file downloaded into a run's folder.
        out = owner.out and owner.out.resolve()
        placed = path == out or path.parent in (out, owner.runs_dir.resolve())
        if not (placed and (path / THREAD).is_file() and (path / THREAD).read_text("utf-8") == _thread()):
            raise UsageError("run_dir: this thread made no such run")
    return RunFolder(path)


def carried_in_state(carried: dict[str, Any], settings: Settings) -> dict[str, Any]:
    """Returns what a follow-up may start from: the notes, and a place that the run may load."""
    place = Place.model_validate(carried["place"]) if carried.get("place") else None
    reachable = place and all(is_allowed(leg.url, settings.allow) for leg in place.route)
    return {"notes": carried.get("notes", []), "place": carried["place"] if reachable else None}


def _thread() -> str:
    return digest(str(get_config().get("configurable", {}).get("thread_id")))
