"""The Roundup issue tracker, with its classic template."""

import json
import os
import shutil
import sys
import tomllib
from configparser import ConfigParser
from pathlib import Path

from .cache import python_environment
from .commands import SiteError, run, without_root
from .server import DATA, PASSWORD, DatabaseServer

SETTINGS = {
    "tracker_name": "Lantern tracker",
    "tracker_web": "http://127.0.0.1/tracker/",
    "mail_domain": "lantern.test",
    "mail_host": "127.0.0.1",
    # Mail goes to this file instead of a mail server.
    "mail_debug": "mail.log",
    # The default of three a minute would lock out a benchmark.
    "web_login_attempts_min": "0",
}


class Roundup(DatabaseServer):
    name = "roundup"
    refuses_root = True
    database = "tracker/db/db"
    username = "maintainer"
    password = PASSWORD

    def _install(self) -> Path:
        return python_environment(self.name, "roundup==2.6.0", python=_reachable_python()) / "bin/roundup-server"

    def _seed(self) -> None:
        admin = [self._program.with_name("roundup-admin"), "-i", "tracker"]
        settings = ",".join(f"{key}={value}" for key, value in SETTINGS.items())
        run(*admin, "install", "classic", "sqlite", settings, **self._process_options())
        run(*admin, "initialise", self.password, **self._process_options())
        # Passed by value, because `nobody` may be unable to read this package.
        script = (DATA / "roundup/seed.py").read_text("utf-8")
        content = tomllib.loads((DATA / "roundup/content.toml").read_text("utf-8")) | {"password": self.password}
        run(self._program.with_name("python"), "-c", script, input=json.dumps(content), **self._process_options())

    def _choose_port(self) -> None:
        super()._choose_port()
        # Roundup's server puts every tracker under its name.
        self.url += "/tracker"

    def _command(self) -> list[str | Path]:
        path = self._home / "tracker/config.ini"
        config = ConfigParser(interpolation=None)
        config.read(path, "utf-8")
        config["tracker"]["web"] = f"{self.url}/"
        with path.open("w", encoding="utf-8") as file:
            config.write(file)
        return [self._program, "-n", "127.0.0.1", "-p", str(self._port), "-t", "thread", f"tracker={path.parent}"]


def _reachable_python() -> Path:
    """Returns our interpreter, or the system's if ours lies where `nobody` cannot go, such as root's home."""
    for candidate in filter(None, (sys.executable, shutil.which("python3", path=os.defpath))):
        python = Path(candidate).resolve()
        try:
            run(python, "-c", "import sqlite3", cwd="/", **without_root())
        except SiteError:
            continue
        return python
    raise SiteError("Roundup refuses root, and `nobody` can run no Python here. Install the system's python3.")
