"""Checks a call, and makes the folder of its run."""

import os
from typing import Any

from langchain_core.language_models import BaseChatModel

from ..core.config.settings import Settings
from ..core.config.start import checked_task, checked_url
from ..core.errors import UsageError
from ..core.replay.recording import Recording
from ..core.secrets.logins import Login, without_login
from ..core.secrets.secrets import Secrets
from ..tools import recordings, step_runs
from ..tools.browser.sign_in.storage import load_sessions
from ..tools.model.client import Models
from ..tools.model.keys import record_keys
from ..tools.model.meter import Meter
from ..tools.run_folder import RunFolder
from ..tools.site_profiles.profile import check_profile
from ..tools.tables.files.reading import read_tables
from ..tools.tables.store import Tables


def check_inputs(settings: Settings, url: str) -> None:
    """Raises UsageError if a file that the settings name is missing or unusable."""
    for name in ("upload", "data"):
        if missing := [path for path in getattr(settings, name) if not path.is_file()]:
            raise UsageError(f"{name}: {missing[0]} is not a file")
    load_sessions(settings.session)
    check_profile(settings, url)


def new_folder(
    task: Any,
    url: Any,
    settings: Settings,
    model: BaseChatModel | None,
    recording: Recording | None = None,
    by_steps: bool = False,
) -> RunFolder:
    """Checks the call and makes its folder. Raises UsageError before anything is made.

    A run `by_steps` gets its actions from another agent, and needs no model.
    """
    task, url = checked_task(task), checked_url(url, settings.allow)
    login, url = Login.in_url(url), without_login(url)
    check_inputs(settings, url)
    secrets = Secrets.of(settings, url, os.environ, login)
    Models(settings, Meter(settings), model, lazy=recording is not None or by_steps)
    # A run may be resumed from another folder.
    paths = {name: path.resolve() for name in ("user_data_dir", "site") if (path := getattr(settings, name))}
    files = {name: [path.absolute() for path in getattr(settings, name)] for name in ("upload", "data", "session")}
    given = {path: read_tables(path, secrets.scrub) for path in settings.data}
    stored = settings.model_copy(update=paths | files)
    if login and login.spec not in stored.basic_auth:
        stored.basic_auth = [*stored.basic_auth, login.spec]
    folder = RunFolder.create(secrets.scrub(task), secrets.scrub(url), stored)
    for path, tables in given.items():
        Tables(folder.path).add_file(path, tables, "data")
    record_keys(folder, settings)
    if recording:
        folder.save(recordings.NAME, recording)
    if by_steps:
        step_runs.note_told(folder, [])
    return folder
