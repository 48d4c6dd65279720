"""The WordPress blog and its admin pages, on a MariaDB of its own."""

import json
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from .commands import debian_versions, run
from .server import DATA, Server

PACKAGES = ("wordpress", "wordpress-theme-twentytwentyone", "php-cli", "php-mysql", "php-xml", "php-mbstring")
# The default log would add 96 MB to every copy.
MARIADB_OPTIONS = ("--no-defaults", "--innodb-log-file-size=4M")


class WordPress(Server):
    name = "wordpress"
    refuses_root = True
    ready_path = "/wp-login.php"
    username = "maintainer"
    other_username = "tester"
    password = "practice-password"

    def query(self, sql: str, *params: object) -> list[tuple[Any, ...]]:
        """Read from the running application's own database."""
        rows = run(self._program, "query.php", sql, json.dumps(params), **self._process_options())
        return [tuple(row) for row in json.loads(rows)]

    def _install(self) -> Path:
        self._versions = debian_versions(self.name, *PACKAGES, "mariadb-server")
        return Path("/usr/bin/php")

    def _recipe(self) -> object:
        return super()._recipe(), self._versions

    def _environment(self) -> dict[str, str]:
        return super()._environment() | {"SITE_URL": self.url}

    def _seed(self) -> None:
        # Links are followed, so that nothing the site changes lies outside the copy.
        shutil.copytree("/usr/share/wordpress", self._home / "site", ignore=shutil.ignore_patterns(".htaccess"))
        shutil.copytree(DATA / self.name, self._home, dirs_exist_ok=True)
        self._own_home()
        create = ["mariadb-install-db", *MARIADB_OPTIONS, f"--datadir={self._home}/db"]
        run(*create, "--auth-root-authentication-method=normal", **self._process_options())
        with self._database():
            run(self._program, "seed.php", self.username, self.other_username, self.password, **self._process_options())

    def _command(self) -> list[str | Path]:
        return [self._program, "-S", f"127.0.0.1:{self._port}", "-t", "site"]

    @contextmanager
    def _database(self) -> Iterator[None]:
        socket = self._home / "db.sock"
        places = [f"--datadir={self._home}/db", f"--socket={socket}"]
        with self._process(["/usr/sbin/mariadbd", *MARIADB_OPTIONS, *places, "--skip-networking"], socket.exists):
            yield

    @contextmanager
    def _serving(self) -> Iterator[None]:
        with self._database(), super()._serving():
            yield
