"""The Redmine project tracker."""

import shutil
from pathlib import Path

from .commands import debian_versions, run
from .server import DATA, DatabaseServer

PACKAGES = ("redmine", "redmine-sqlite", "ruby-webrick")


class Redmine(DatabaseServer):
    name = "redmine"
    refuses_root = True
    ready_path = "/login"
    database = "redmine.db"
    username = "maintainer"
    other_username = "tester"
    password = "practice-password"

    def _install(self) -> Path:
        self._versions = debian_versions(self.name, *PACKAGES)
        return Path("/usr/bin/ruby")

    def _recipe(self) -> object:
        return super()._recipe(), self._versions

    def _environment(self) -> dict[str, str]:
        database = f"sqlite3:{self.database}?timeout=30000"
        return super()._environment() | {"DATABASE_URL": database, "SECRET_KEY_BASE": self._scratch.name}

    def _seed(self) -> None:
        # These are links to the system's own instance.
        theirs = shutil.ignore_patterns("instances", "database.yml", "Gemfile.lock")
        shutil.copytree("/usr/share/redmine", self._home, ignore=theirs, dirs_exist_ok=True)
        shutil.copytree(DATA / self.name, self._home, dirs_exist_ok=True)
        self._own_home()
        run(self._program, "bin/rake", "db:migrate", **self._process_options())
        run(self._program, "seed.rb", self.username, self.other_username, self.password, **self._process_options())

    def _command(self) -> list[str | Path]:
        return [self._program, "serve.rb", str(self._port)]
