"""A storage state as one table of entries, each under the key by which a browser tells it from the others."""

from typing import Any
from urllib.parse import urlsplit

STORES = ("localStorage", "sessionStorage", "indexedDB")
Entries = dict[tuple[str, ...], dict[str, Any]]


def entries_of(state: dict[str, Any]) -> Entries:
    """Returns the cookies, the stored items and the databases."""
    entries: Entries = {_cookie_key(cookie): cookie for cookie in state.get("cookies", [])}
    for origin in state.get("origins", []):
        entries |= {(store, origin["origin"], each["name"]): each for store in STORES for each in origin.get(store, [])}
    return entries


def _cookie_key(cookie: dict[str, Any]) -> tuple[str, ...]:
    url = urlsplit(cookie.get("url", ""))
    domain, path = cookie.get("domain") or url.hostname or "", cookie.get("path") or url.path[: url.path.rfind("/") + 1]
    return "cookie", domain.lower(), path or "/", cookie["name"], cookie.get("partitionKey", "")


def state_of(entries: Entries) -> dict[str, Any]:
    cookies, origins = [], {}
    for (store, origin, *_), entry in entries.items():
        if store == "cookie":
            cookies.append(entry)
        else:
            origins.setdefault(origin, {"origin": origin, "localStorage": []}).setdefault(store, []).append(entry)
    return {"cookies": cookies, "origins": list(origins.values())}
