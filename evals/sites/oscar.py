"""The Oscar shop and its staff dashboard."""

import shutil
from pathlib import Path

from .cache import python_environment
from .commands import run
from .server import DATA, DatabaseServer

REQUIREMENTS = (
    "django-oscar==4.2.1",
    "django==5.2.20",
    "django-haystack==3.4.0",
    "django-treebeard==7.0.3",
    "sorl-thumbnail==12.11.0",
    "whoosh==2.7.4",
)


class Oscar(DatabaseServer):
    name = "oscar"
    ready_path = "/catalogue/"
    database = "shop.db"
    username = "customer@shop.test"
    staff_username = "staff@shop.test"
    password = "practice-password"

    def _install(self) -> Path:
        return python_environment(self.name, *REQUIREMENTS) / "bin/python"

    def _environment(self) -> dict[str, str]:
        return super()._environment() | {"DJANGO_SETTINGS_MODULE": "settings"}

    def _seed(self) -> None:
        shutil.copytree(DATA / "oscar", self._home, dirs_exist_ok=True, ignore=shutil.ignore_patterns("__pycache__"))
        run(self._program, "-m", "django", "migrate", **self._process_options())
        run(self._program, "seed.py", self.username, self.staff_username, self.password, **self._process_options())
        run(self._program, "-m", "django", "rebuild_index", "--noinput", **self._process_options())

    def _command(self) -> list[str | Path]:
        # `--insecure` means only that static files are served although DEBUG is off.
        options = ["--noreload", "--insecure", "--skip-checks"]
        return [self._program, "-m", "django", "runserver", *options, f"127.0.0.1:{self._port}"]
