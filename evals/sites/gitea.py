"""The Gitea code host."""

import base64
import shutil
import tomllib
from datetime import UTC, datetime, timedelta
from pathlib import Path
from string import Template
from typing import Any

import httpx2

from .cache import cached
from .commands import SiteError, run
from .server import DATA, PASSWORD, DatabaseServer

PACKAGE = "gitea=1.25.5"
FIRST_DAY = datetime(2025, 3, 1, 9, tzinfo=UTC)


class Gitea(DatabaseServer):
    name = "gitea"
    refuses_root = True
    ready_path = "/api/healthz"
    database = "data/gitea.db"
    username = "maintainer"
    other_username = "tester"
    password = PASSWORD

    def _install(self) -> Path:
        if installed := shutil.which("gitea"):
            # It can be replaced by a version that cannot read the seeded database.
            self._version = Path(installed).stat().st_size
            return Path(installed).absolute()
        return cached(self.name, PACKAGE, _install_from_conda_forge) / "bin/gitea"

    def _command(self) -> list[str | Path]:
        template = Template((DATA / "gitea/app.ini").read_text("utf-8"))
        settings = template.substitute(home=self._home, port=self._port, url=self.url)
        # Written in place, so that the file keeps its owner: Gitea adds its secrets to it.
        (self._home / "app.ini").write_text(settings, "utf-8")
        return [self._program, *self._places(), "web"]

    def _places(self) -> list[str | Path]:
        return ["--work-path", self._home, "--config", self._home / "app.ini"]

    def _seed(self) -> None:
        self._command()
        self._own_home()
        self._run(*self._places(), "migrate")
        for user in (self.username, self.other_username):
            account = ["--username", user, "--password", self.password, "--email", f"{user}@lantern.test"]
            self._run(*self._places(), "admin", "user", "create", *account, "--must-change-password=false")
        with self._serving():
            for repository in tomllib.loads((DATA / "gitea/content.toml").read_text("utf-8"))["repositories"]:
                self._add_repository(repository)
            self._run(*self._places(), "manager", "flush-queues")
        self._backdate_issues()

    def _add_repository(self, repository: dict[str, Any]) -> None:
        self._api("POST", "/user/repos", {key: repository[key] for key in ("name", "description", "private")})
        base = f"/repos/{self.username}/{repository['name']}"
        files = [
            {"operation": "create", "path": path, "content": base64.b64encode(text.encode()).decode()}
            for path, text in repository["files"].items()
        ]
        self._api("POST", f"{base}/contents", {"message": "Add the first files", "files": files})
        if "issues" in repository:
            # Only a collaborator can be assigned an issue, or label one.
            self._api("PUT", f"{base}/collaborators/{self.other_username}", {"permission": "write"})
            labels = {label["name"]: self._api("POST", f"{base}/labels", label)["id"] for label in repository["labels"]}
            for issue in repository["issues"]:
                self._add_issue(base, issue, labels)

    def _add_issue(self, base: str, issue: dict[str, Any], labels: dict[str, int]) -> None:
        (author, body), *comments = issue["messages"]
        fields = {"title": issue["title"], "body": body, "assignees": issue.get("assignees", [])}
        fields["labels"] = [labels[name] for name in issue["labels"]]
        path = f"{base}/issues/{self._api('POST', f'{base}/issues', fields, author)['number']}"
        for author, body in comments:
            self._api("POST", f"{path}/comments", {"body": body}, author)
        if issue.get("closed"):
            self._api("PATCH", path, {"state": "closed"})

    def _backdate_issues(self) -> None:
        """Spreads the issues over days: made within one second, they would sort by chance."""
        day = int(timedelta(days=1).total_seconds())
        self.execute("update issue set created_unix = ? + (id - 1) * ?", (int(FIRST_DAY.timestamp()), day))
        self.execute("update issue set updated_unix = created_unix + 7200")
        self.execute("update issue set closed_unix = updated_unix where is_closed")
        self.execute("update comment set created_unix = id + (select created_unix from issue where id = issue_id)")
        self.execute("update comment set updated_unix = created_unix")

    def _api(self, method: str, path: str, body: dict[str, Any], user: str | None = None) -> Any:
        url, login = f"{self.url}/api/v1{path}", (user or self.username, self.password)
        reply = httpx2.request(method, url, json=body, auth=login, timeout=60, trust_env=False)
        if not reply.is_success:
            raise SiteError(f"Gitea refused {method} {path}: {reply.text}")
        return reply.json() if reply.content else None


def _install_from_conda_forge(folder: Path) -> None:
    if not (micromamba := shutil.which("micromamba")):
        raise SiteError("Gitea needs `gitea` on PATH, or `micromamba` on PATH to install it from conda-forge.")
    channel = ["--override-channels", "--channel", "conda-forge"]
    run(micromamba, "create", "--yes", "--quiet", "--prefix", folder, *channel, PACKAGE, umask=0o022)
