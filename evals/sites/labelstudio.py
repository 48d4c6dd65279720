"""Label Studio, with one account and one project."""

from pathlib import Path

from .cache import package_file
from .server import PASSWORD, DatabaseServer


class LabelStudio(DatabaseServer):
    name = "labelstudio"
    requirements = ("label-studio==1.23.2",)
    ready_path = "/user/login/"
    database = "label_studio.sqlite3"
    username = "annotator@example.com"
    password = PASSWORD

    def _environment(self) -> dict[str, str]:
        package = package_file(self._program.parent.parent, "label_studio")
        return super()._environment() | {
            "PYTHONPATH": str(package),
            "DJANGO_SETTINGS_MODULE": "core.settings.label_studio",
            "LABEL_STUDIO_BASE_DATA_DIR": str(self._home),
            "COLLECT_ANALYTICS": "false",
            "LATEST_VERSION_CHECK": "false",
            "SENTRY_DSN": "",
            "FRONTEND_SENTRY_DSN": "",
        }

    def _seed(self) -> None:
        self._copy_data()
        self._run("-m", "django", "migrate", "--no-input")
        self._run("seed.py", self.username, self.password)

    def _command(self) -> list[str | Path]:
        return [self._program, "serve.py", f"127.0.0.1:{self._port}"]
