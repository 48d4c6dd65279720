"""Names and passwords for HTTP authentication, each for one origin."""

import base64
import re
from dataclasses import dataclass, field
from urllib.parse import unquote

from ..hosts import host_of, is_web_page, with_scheme
from ..text import digest

# As a browser reads it: up to the last @ before the path.
_USERINFO = re.compile(r"(?<=://)([^/\\?#]*)@")
_HAS_PLACEHOLDER = re.compile(r"\{\{\w+\}\}")


@dataclass(frozen=True)
class Login:
    origin: str
    username: str
    password: str = field(repr=False)

    @classmethod
    def in_url(cls, url: str) -> "Login | None":
        """Returns the login before the URL's host. One with a secret's placeholder is left to the browser."""
        found = _userinfo(url := with_scheme(url))
        if found is None or (origin := origin_of(url)) is None:
            return None
        username, _, password = found[1].partition(":")
        return cls(origin, unquote(username), unquote(password)) if username or password else None

    @property
    def pair(self) -> str:
        return f"{self.username}:{self.password}"

    @property
    def header(self) -> str:
        return "Basic " + base64.b64encode(self.pair.encode(errors="surrogateescape")).decode()

    @property
    def spec(self) -> str:
        """The `basic_auth` setting that a later process needs, which is all that a run keeps of a URL's login."""
        return f"{url_variable(self.origin)}@{self.origin}"

    @property
    def origins(self) -> list[str]:
        """Its origin, and for a site on port 80 also the https one, to which it usually moves before it asks."""
        upgraded = re.fullmatch(r"http://(.*):80", self.origin)
        return [self.origin, *([f"https://{upgraded[1]}:443"] if upgraded else [])]


def origin_of(url: str) -> str | None:
    """Returns the scheme, host and port of a web page's URL, in one spelling."""
    if not is_web_page(url) or (host := host_of(url)) is None or "*" in host[0]:
        return None
    name = f"[{host[0]}]" if ":" in host[0] else host[0]
    return f"{url.partition(':')[0].lower()}://{name}:{host[1]}"


def url_variable(origin: str) -> str:
    """Returns the variable that stands in for a URL's login. Each origin has its own, so none is sent another's."""
    return f"BASIC_AUTH_{digest(origin)[:12].upper()}"


def without_login(url: str) -> str:
    found = _userinfo(url)
    return url[: found.start()] + url[found.end() :] if found else url


def with_login_of(start_url: str, url: str) -> str:
    """Returns the URL with whatever stands before the start URL's host, if both have one origin."""
    found = _USERINFO.match(start_url, start_url.find("://") + 3)
    same = found and origin_of(url) == origin_of(start_url) and not _USERINFO.match(url, url.find("://") + 3)
    return url.replace("://", f"://{found[0]}", 1) if found and same else url


def _userinfo(url: str) -> re.Match[str] | None:
    found = _USERINFO.match(url, url.find("://") + 3)
    return found if found and not _HAS_PLACEHOLDER.search(found[1]) else None
