"""Runs the programs that install and seed a site, as `nobody` where they refuse root."""

import os
import subprocess
import sys
from pathlib import Path
from typing import Any

from ...core.errors import WebUncertaintyError


class SiteError(WebUncertaintyError, RuntimeError):
    """A site could not be installed, seeded or started."""


def run(*command: str | Path, **options: Any) -> str:
    """Returns the output of a command, or raises with the end of it if the command fails."""
    shown = " ".join(map(str, command))
    try:
        output: dict[str, Any] = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
        done = subprocess.run(command, encoding="utf-8", errors="replace", **output | options)
    except OSError as error:
        raise SiteError(f"Could not run `{shown}`: {error}") from error
    if done.returncode:
        raise SiteError(f"`{shown}` exited with status {done.returncode}:\n{done.stdout[-3000:]}")
    return done.stdout


def debian_versions(name: str, *packages: str) -> str:
    """Returns the versions of a site's Debian packages, or raises with the command that installs them."""
    try:
        listed = run("dpkg-query", "--show", "--showformat=${db:Status-Status} ${Version}\n", *packages)
    except SiteError:
        listed = ""
    if listed.split()[::2] != ["installed" for _ in packages]:
        raise SiteError(f"{name} needs Debian's packages: apt-get install --no-install-recommends {' '.join(packages)}")
    return listed


def without_root() -> dict[str, Any]:
    """Returns the `subprocess` options that turn root into `nobody`, and none for any other user."""
    if sys.platform == "win32" or os.geteuid():
        return {}
    import pwd

    nobody = pwd.getpwnam("nobody")
    return {"user": nobody.pw_uid, "group": nobody.pw_gid, "extra_groups": []}


def hand_over(folder: Path) -> None:
    """Gives a folder to the user that `without_root` names."""
    if sys.platform != "win32" and (account := without_root()):
        for path in [*folder.rglob("*"), folder]:
            os.chown(path, account["user"], account["group"], follow_symlinks=False)
