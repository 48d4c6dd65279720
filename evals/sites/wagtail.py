"""A Wagtail site, with Wagtail's admin and Django's."""

import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

from .cache import python_environment
from .commands import run
from .server import DATA, DatabaseServer

REQUIREMENTS = ("wagtail==8.1.1", "django==5.2.20")


class Wagtail(DatabaseServer):
    name = "wagtail"
    ready_path = "/admin/login/"
    database = "site.db"
    username = "editor"
    password = "practice-password"

    def _install(self) -> Path:
        return python_environment(self.name, *REQUIREMENTS) / "bin/python"

    def _environment(self) -> dict[str, str]:
        return super()._environment() | {"DJANGO_SETTINGS_MODULE": "settings"}

    def _seed(self) -> None:
        shutil.copytree(DATA / "wagtail", self._home, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))
        run(self._program, "-m", "django", "makemigrations", "pages", **self._process_options())
        run(self._program, "-m", "django", "migrate", **self._process_options())
        run(self._program, "seed.py", self.username, self.password, **self._process_options())

    def _command(self) -> list[str | Path]:
        # Wagtail builds its previews and its links to live pages from the site's stored port.
        with closing(sqlite3.connect(self._home / self.database)) as database, database:
            database.execute("update wagtailcore_site set port = ?", (self._port,))
        # `--insecure` means only that static files are served although DEBUG is off.
        options = ["--noreload", "--insecure", "--skip-checks"]
        return [self._program, "-m", "django", "runserver", *options, f"127.0.0.1:{self._port}"]
