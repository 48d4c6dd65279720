"""The folder that keeps installed applications and their seeded data between runs."""

import hashlib
import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from filelock import FileLock

from .commands import SiteError, run


def cache_folder() -> Path:
    if chosen := os.environ.get("WEBUNCERTAINTY_SITES"):
        folder = Path(chosen).expanduser()
    elif sys.platform != "win32" and os.geteuid() == 0:
        # `nobody` runs some of the sites, and cannot enter root's home.
        folder = Path(tempfile.gettempdir(), "webuncertainty-sites")
    else:
        folder = Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache", "webuncertainty", "sites")
    folder.mkdir(mode=0o755, parents=True, exist_ok=True)
    # Programs are run from here, and anyone can take a name in the temp folder first.
    if sys.platform != "win32" and {folder.lstat().st_uid, folder.stat().st_uid} != {os.geteuid()}:
        raise SiteError(f"{folder} belongs to another user. Set WEBUNCERTAINTY_SITES to a folder of your own.")
    return folder.resolve()


def cached(name: str, recipe: object, build: Callable[[Path], None]) -> Path:
    """Returns the folder that `build` creates, built once for each recipe however many processes ask at once."""
    folder = cache_folder() / f"{name}-{hashlib.sha256(repr(recipe).encode()).hexdigest()[:10]}"
    # A virtual environment cannot be renamed into place, so a marker tells a finished build from a cut one.
    finished = folder.with_suffix(".done")
    with FileLock(folder.with_suffix(".lock")):
        if not (finished.exists() and folder.exists()):
            finished.unlink(missing_ok=True)
            shutil.rmtree(folder, ignore_errors=True)
            build(folder)
            finished.touch()
    return folder


def python_environment(name: str, *pip_arguments: str, python: Path | None = None) -> Path:
    """Returns a virtual environment of the application's own, so that its pins never meet ours."""
    interpreter = python or Path(sys.executable).resolve()

    def build(folder: Path) -> None:
        run(interpreter, "-m", "venv", folder, umask=0o022)
        run(program(folder), "-m", "pip", "install", "--quiet", "--no-input", *pip_arguments, umask=0o022)

    return cached(name, (str(interpreter), pip_arguments), build)


def program(environment: Path, name: str = "python") -> Path:
    """Returns a program of a virtual environment."""
    return environment / (f"Scripts/{name}.exe" if sys.platform == "win32" else f"bin/{name}")


def package_file(environment: Path, name: str) -> Path:
    """Returns a file or folder, given from `site-packages`, that a package has put into a virtual environment."""
    return next(environment.glob(f"{'Lib' if sys.platform == 'win32' else 'lib/*'}/site-packages/{name}"))
