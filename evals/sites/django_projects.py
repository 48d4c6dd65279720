"""The sites that are Django projects: the Oscar shop with its staff dashboard, and Wagtail with two admins."""

from pathlib import Path

from .server import PASSWORD, DatabaseServer


class DjangoServer(DatabaseServer):
    """A Django project, whose files are in `data/NAME`."""

    shared_data = ("common",)
    password = PASSWORD

    def _environment(self) -> dict[str, str]:
        return super()._environment() | {"DJANGO_SETTINGS_MODULE": "settings"}

    def _command(self) -> list[str | Path]:
        # `--insecure` means only that static files are served although DEBUG is off.
        options = ["--noreload", "--insecure", "--skip-checks"]
        return [self._program, "-m", "django", "runserver", *options, f"127.0.0.1:{self._port}"]


class Oscar(DjangoServer):
    name = "oscar"
    requirements = (
        "django-oscar==4.2.1",
        "django==5.2.20",
        "django-haystack==3.4.0",
        "django-treebeard==7.0.3",
        "sorl-thumbnail==12.11.0",
        "whoosh==2.7.4",
    )
    ready_path = "/catalogue/"
    database = "shop.db"
    username = "customer@shop.test"
    staff_username = "staff@shop.test"

    def _seed(self) -> None:
        self._copy_data()
        self._run("-m", "django", "migrate")
        self._run("seed.py", self.username, self.staff_username, self.password)
        self._run("-m", "django", "rebuild_index", "--noinput")


class Wagtail(DjangoServer):
    name = "wagtail"
    requirements = ("wagtail==8.1.1", "django==5.2.20")
    ready_path = "/admin/login/"
    database = "site.db"
    username = "editor"

    def _seed(self) -> None:
        self._copy_data()
        self._run("-m", "django", "makemigrations", "pages")
        self._run("-m", "django", "migrate")
        self._run("seed.py", self.username, self.password)

    def _command(self) -> list[str | Path]:
        # Wagtail builds its previews and its links to live pages from the site's stored port.
        self.execute("update wagtailcore_site set port = ?", [self._port])
        return super()._command()
