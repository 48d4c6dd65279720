"""A cookie as Playwright takes it, from the forms in which browsers, their extensions and other drivers save one."""

from datetime import UTC, datetime
from typing import Any

from pydantic import AliasChoices, BaseModel, ConfigDict, Field, ValidationError, field_validator

from ....core.errors import UsageError
from ....core.hosts import is_address
from ....core.names import respelt, spelling

SAME_SITE = {"strict": "Strict", "lax": "Lax", "none": "None", "norestriction": "None", "unspecified": None, "": None}
EXPIRY = ("expires", "expirationDate", "expiry")
NETSCAPE_COLUMNS = ("domain", "subdomains", "path", "secure", "expires", "name", "value")
HTTP_ONLY = "#HttpOnly_"


class Cookie(BaseModel):
    model_config = ConfigDict(coerce_numbers_to_str=True, alias_generator=lambda name: name.replace("_", ""))

    name: str
    value: str
    url: str = ""
    domain: str = ""
    path: str = ""
    expires: datetime | None = Field(default=None, validation_alias=AliasChoices(*EXPIRY))
    session: bool = False
    secure: bool = False
    http_only: bool = False
    host_only: bool | None = None
    same_site: str | None = None

    @field_validator("expires", mode="before")
    @classmethod
    def _lasts_the_session(cls, given: Any) -> Any:
        return None if str(given).strip().lower() in ("-1", "-1.0", "0", "0.0", "", "session") else given

    @field_validator("same_site")
    @classmethod
    def _is_a_policy(cls, given: str | None) -> str | None:
        if spelling(given or "") not in SAME_SITE:
            raise ValueError(f"{given!r} is not Strict, Lax or None")
        return SAME_SITE[spelling(given or "")]


def playwright_cookie(saved: Any) -> dict[str, Any]:
    """Returns a saved cookie in Playwright's form. Raises UsageError, which never quotes the cookie's value."""
    if not isinstance(saved, dict):
        raise UsageError("it is not a JSON object")
    known = [*EXPIRY, *(name.replace("_", "") for name in Cookie.model_fields)]
    try:
        cookie = Cookie.model_validate({key: each for key, each in respelt(saved, known).items() if each is not None})
    except ValidationError as error:
        problem = error.errors()[0]
        name = next((key for key in saved if spelling(key) == spelling(str(problem["loc"][0]))), problem["loc"][0])
        raise UsageError(f"{name}: {problem['msg'].removeprefix('Value error, ')}") from None
    made = {"name": cookie.name, "value": cookie.value, "secure": cookie.secure, "httpOnly": cookie.http_only}
    made |= _scope(cookie) | _partition(saved)
    if cookie.expires and not cookie.session:
        made["expires"] = cookie.expires.replace(tzinfo=cookie.expires.tzinfo or UTC).timestamp()
    # Firefox saves None for a cookie that named no policy, and Chromium drops such a cookie unless it is secure.
    if cookie.same_site and (cookie.secure or cookie.same_site != "None"):
        made["sameSite"] = cookie.same_site
    return made


def netscape_cookies(text: str) -> list[dict[str, Any]]:
    """Returns the cookies of a `cookies.txt`, or none if the text is not one."""
    cookies = []
    for line in text.splitlines():
        if line.strip() and (line.startswith(HTTP_ONLY) or not line.startswith("#")):
            cells = line.removeprefix(HTTP_ONLY).split("\t")
            if len(cells) != len(NETSCAPE_COLUMNS):
                return []
            cookie = dict(zip(NETSCAPE_COLUMNS, cells, strict=True))
            cookies.append(cookie | {"httpOnly": line.startswith(HTTP_ONLY), "hostOnly": cells[1].upper() != "TRUE"})
    return cookies


def _scope(cookie: Cookie) -> dict[str, str]:
    if not (domain := cookie.domain.strip()):
        if not cookie.url:
            raise UsageError("it has no domain")
        return {"url": cookie.url}
    if cookie.host_only is not None:
        host = domain.removeprefix(".")
        domain = host if cookie.host_only or is_address(host) else f".{host}"
    return {"domain": domain, "path": cookie.path or "/"}


def _partition(saved: dict[str, Any]) -> dict[str, Any]:
    if isinstance(key := saved.get("partitionKey"), dict):
        saved = {"partitionKey": key.get("topLevelSite"), "_crHasCrossSiteAncestor": key.get("hasCrossSiteAncestor")}
    return {name: saved[name] for name in ("partitionKey", "_crHasCrossSiteAncestor") if saved.get(name) is not None}
