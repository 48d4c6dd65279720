"""A worker's own copies of the local sites. Each task finds its site as it was seeded."""

import re
from contextlib import ExitStack
from typing import Any
from urllib.parse import urlsplit

import httpx2

from ..sites import Gitea, LabelStudio, MiniWoB, MLflow, Oscar, Prefect, Redmine, Roundup, SiteError, Wagtail, WordPress
from ..sites.server import DatabaseServer

SITES = {
    site.name: site
    for site in (Gitea, LabelStudio, MiniWoB, MLflow, Oscar, Prefect, Redmine, Roundup, Wagtail, WordPress)
}
# The login form's path, its fields for the name and the password, and its other fields.
LOGINS = {
    "gitea": ("/user/login", "user_name", "password", {}),
    "labelstudio": ("/user/login/", "email", "password", {"persist_session": "on"}),
    "mediawiki": (
        "/index.php?title=Special:UserLogin",
        "wpName",
        "wpPassword",
        {"authAction": "login", "wpEditToken": "+\\"},
    ),
    "oscar": ("/accounts/login/", "login-username", "login-password", {"login_submit": "Log In"}),
    "redmine": ("/login", "username", "password", {}),
    "wordpress": ("/wp-login.php", "log", "pwd", {}),
    "roundup": ("/", "__login_name", "__login_password", {"@action": "Login"}),
    "wagtail": ("/admin/login/", "username", "password", {}),
}
_TOKEN = re.compile(r'name="(_csrf|csrfmiddlewaretoken|@csrf|authenticity_token|wpLoginToken)"[^>]*value="([^"]*)"')
# These change when a page is merely looked at.
_VOLATILE_TABLES = re.compile(
    r"django_session|analytics_.*|sqlite_.*|issue_user|notification|thumbnail_kvstore|wagtailadmin_editingsession"
)


class Hosting(ExitStack):
    def __init__(self) -> None:
        super().__init__()
        self._sites: dict[str, Any] = {}
        self._untouched: dict[str, object] = {}

    def site(self, name: str) -> Any:
        if name not in self._sites:
            self._sites[name] = self.enter_context(SITES[name]())
        return self._sites[name]

    def fresh(self, name: str, account: str | None) -> tuple[Any, dict[str, Any]]:
        """Returns the site as seeded, and a login state. Only a changed site is reset, since that takes seconds."""
        used, site = name in self._sites, self.site(name)
        if isinstance(site, MiniWoB):
            site.reset()
            return site, {"cookies": []}
        if used and self._untouched.get(name) != contents(site):
            site.reset()
        # A login of its own, since a session holds a half-done checkout, and an earlier task may have logged out.
        state = log_in(site, account) if account else {"cookies": []}
        self._untouched[name] = contents(site)
        return site, state


def contents(site: DatabaseServer) -> dict[str, list[tuple[Any, ...]]]:
    listing = "show tables" if isinstance(site, WordPress) else "select name from sqlite_master where type = 'table'"
    tables = [name for (name,) in site.query(listing)]
    return {name: site.query(f"select * from `{name}`") for name in tables if not _VOLATILE_TABLES.fullmatch(name)}


def log_in(site: DatabaseServer, account: str) -> dict[str, Any]:
    """Returns a Playwright storage state in which the account is signed in."""
    if site.name not in LOGINS:
        raise SiteError(f"{site.name} has no accounts, so a task on it cannot name {account!r}")
    path, name_field, password_field, others = LOGINS[site.name]
    url = site.url + path
    headers = {"Origin": "{0.scheme}://{0.netloc}".format(urlsplit(url)), "Referer": url}
    with httpx2.Client(follow_redirects=True, timeout=60, trust_env=False) as client:
        tokens = dict(_TOKEN.findall(client.get(url).text))
        fields = tokens | others | {name_field: account, password_field: site.password}
        reply = client.post(url, data=fields, headers=headers)
    if reply.is_error or f'name="{password_field}"' in reply.text:
        raise SiteError(f"{site.name} has no account {account!r}")
    cookies = client.cookies.jar
    return {"cookies": [{"name": c.name, "value": c.value, "domain": c.domain, "path": c.path} for c in cookies]}
