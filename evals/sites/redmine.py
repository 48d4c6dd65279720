"""The Redmine project tracker."""

import shutil
from pathlib import Path

from .commands import debian_versions
from .server import PASSWORD, DatabaseServer

PACKAGES = ("redmine", "redmine-sqlite", "ruby-webrick")


class Redmine(DatabaseServer):
    name = "redmine"
    refuses_root = True
    ready_path = "/login"
    database = "redmine.db"
    username = "maintainer"
    other_username = "tester"
    password = PASSWORD

    def _install(self) -> Path:
        self._version = debian_versions(self.name, *PACKAGES)
        return Path("/usr/bin/ruby")

    def _environment(self) -> dict[str, str]:
        database = f"sqlite3:{self.database}?timeout=30000"
        return super()._environment() | {"DATABASE_URL": database, "SECRET_KEY_BASE": self._scratch.name}

    def _seed(self) -> None:
        # These are links to the system's own instance.
        theirs = shutil.ignore_patterns("instances", "database.yml", "Gemfile.lock")
        shutil.copytree("/usr/share/redmine", self._home, ignore=theirs, dirs_exist_ok=True)
        self._copy_data()
        self._run("bin/rake", "db:migrate")
        self._run("seed.rb", self.username, self.other_username, self.password)

    def _command(self) -> list[str | Path]:
        return [self._program, "serve.rb", str(self._port)]
