"""The WordPress blog and its admin pages, on a MariaDB of its own."""

import json
import shutil
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from .commands import debian_versions, run
from .server import PASSWORD, Server

PACKAGES = ("wordpress", "wordpress-theme-twentytwentyone", "php-cli", "php-mysql", "php-xml", "php-mbstring")
# The default log would add 96 MB to every copy.
MARIADB_OPTIONS = ("--no-defaults", "--innodb-log-file-size=4M")


class WordPress(Server):
    name = "wordpress"
    refuses_root = True
    ready_path = "/wp-login.php"
    username = "maintainer"
    other_username = "tester"
    password = PASSWORD

    def query(self, sql: str, *params: object) -> list[tuple[Any, ...]]:
        """Returns rows from the running application's own database."""
        return [tuple(row) for row in json.loads(self._run("query.php", sql, json.dumps(params)))]

    def execute(self, sql: str) -> None:
        """Changes the running application's database."""
        run("mariadb", *self._client_options, input=sql)

    def checkpoint(self) -> Callable[[], None]:
        """Returns a function that puts the database back as it is now, with no restart and so no new login."""
        emptying = "".join(f"delete from {table};" for (table,) in self.query("show tables"))
        rows = run("mariadb-dump", *self._client_options, "--no-create-info", "--compact")
        return partial(self.execute, f"set sql_mode = ''; begin; {emptying}\n{rows}\ncommit;")

    @property
    def _client_options(self) -> list[str]:
        return ["--no-defaults", f"--socket={self._home}/db.sock", "--user=root", "wordpress"]

    def _install(self) -> Path:
        self._version = debian_versions(self.name, *PACKAGES, "mariadb-server")
        return Path("/usr/bin/php")

    def _environment(self) -> dict[str, str]:
        return super()._environment() | {"SITE_URL": self.url}

    def _seed(self) -> None:
        # Links are followed, so that nothing the site changes lies outside the copy.
        shutil.copytree("/usr/share/wordpress", self._home / "site", ignore=shutil.ignore_patterns(".htaccess"))
        self._copy_data()
        create = ["mariadb-install-db", *MARIADB_OPTIONS, f"--datadir={self._home}/db"]
        run(*create, "--auth-root-authentication-method=normal", **self._process_options())
        with self._database():
            self._run("seed.php", self.username, self.other_username, self.password)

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
