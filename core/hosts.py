"""Which URLs may be visited."""

import ipaddress
import re
from collections.abc import Sequence
from functools import cache
from urllib.parse import urljoin, urlsplit

import idna
from publicsuffixlist import PublicSuffixList

DEFAULT_PORTS = {"http": 80, "https": 443, "ws": 80, "wss": 443}


def parse_host(text: str) -> tuple[str, int | None]:
    """Returns the name and port of `HOST[:PORT]`. A whole URL is taken for its host."""
    try:
        parts = urlsplit(text.strip() if "://" in text else f"//{text.strip()}")
        name, port = _ascii((parts.hostname or "").rstrip(".")), parts.port
    except ValueError:
        name, port = "", None
    if not re.fullmatch(r"(\*\.)?[\w.:-]+", name):
        raise ValueError(f"{text!r} is not HOST or HOST:PORT")
    return name, port


def _ascii(name: str) -> str:
    # Python's own codec follows an older standard than browsers do: it would take faß.de for fass.de.
    if name.isascii():
        return name
    wildcard = "*." if name.startswith("*.") else ""
    return wildcard + idna.encode(name.removeprefix(wildcard), uts46=True).decode()


def host_of(url: str) -> tuple[str, int] | None:
    """Returns where a URL connects to, or None if it is not a web address."""
    scheme, separator, _ = url.partition("://")
    if not separator or scheme.lower() not in DEFAULT_PORTS:
        return None
    try:
        # Browsers end the host at a backslash, and urlsplit does not.
        name, port = parse_host(url.replace("\\", "/"))
    except ValueError:
        return None
    return name, port or DEFAULT_PORTS[scheme.lower()]


def is_web_page(url: str) -> bool:
    return url.lower().startswith("http") and host_of(url) is not None


def host_matches(url: str, pattern: str) -> bool:
    found = host_of(url)
    if found is None:
        return False
    name, port = parse_host(pattern)
    named = found[0].endswith(name[1:]) if name.startswith("*.") else found[0] == name
    return named and port in (None, found[1])


def is_allowed(url: str, allow: Sequence[str]) -> bool:
    return any(host_matches(url, pattern) for pattern in allow) if allow else host_of(url) is not None


def same_site(one: str, other: str) -> bool:
    """Returns whether two URLs have one registrable domain, by the public suffix list."""
    first, second = host_of(one), host_of(other)
    if first is None or second is None:
        return False
    return first[0] == second[0] or site_of(first[0]) == site_of(second[0])


def site_of(name: str) -> str:
    """Returns a host name's registrable domain. An address, or a name that has none, stands for itself."""
    return name if is_address(name) else _public_suffixes().privatesuffix(name) or name


def is_address(host: str) -> bool:
    """Returns whether browsers take a host for an IP address."""
    return ":" in host or host.rpartition(".")[2].isdecimal()


@cache
def _public_suffixes() -> PublicSuffixList:
    return PublicSuffixList()


def with_scheme(url: str) -> str:
    """Returns `example.com/a` as a URL. Local names get http, since they seldom have a certificate."""
    url = url.strip()
    if re.match(r"[a-zA-Z][\w+.-]*:(?!\d+([/?#]|$))", url):
        return url
    return f"{'http' if is_local(f'http://{url}') else 'https'}://{url}"


def address_from(page_url: str, value: str) -> str:
    """Returns the URL that a `goto` with this value loads from that page."""
    return urljoin(page_url, value) if value.startswith(("/", "./", "../", "?", "#")) else with_scheme(value)


def is_local(url: str) -> bool:
    name = (host_of(url) or ("", 0))[0]
    try:
        return is_private_address(name)
    except ValueError:
        return "." not in name or name.endswith((".localhost", ".local", ".internal", ".lan"))


def is_private_address(text: str) -> bool:
    """Returns whether an IP address is loopback, private, link-local or otherwise not public. Raises ValueError."""
    address = ipaddress.ip_address(text)
    return not (getattr(address, "ipv4_mapped", None) or address).is_global
