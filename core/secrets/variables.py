"""Reads the `ENV_NAME[@HOST]` of `--secret`, `--totp` and `--basic-auth`. No error quotes a value."""

import re
from collections.abc import Mapping

from ..errors import UsageError
from ..hosts import host_of, parse_host, with_scheme
from .logins import Login, origin_of, url_variable


def read(flag: str, spec: str, environment: Mapping[str, str]) -> tuple[str, str]:
    """Returns the variable's name and value."""
    name = spec.partition("@")[0]
    expanded_by_the_shell = name not in environment and spec in environment.values()
    if expanded_by_the_shell or not re.fullmatch(r"[A-Za-z_]\w*", name):
        raise UsageError(f"{flag} takes the name of an environment variable, never its value")
    if not environment.get(name):
        # A seed that was pasted in place of the name is a valid name too.
        shown = "" if re.fullmatch(r"[A-Za-z2-7]{16,}", name) and flag == "--totp" else f" {name}"
        raise UsageError(f"{flag}{shown}: that environment variable is not set")
    return name, environment[name]


def hosts(spec: str, start_url: str) -> list[str]:
    """Returns the patterns of the hosts that the value is for: the one named, or else the start URL's."""
    variable, _, named = spec.partition("@")
    patterns = [named]
    if not named:
        if (start := host_of(start_url)) is None:
            raise ValueError(f"with no start URL, name its host, as in {variable}@example.com")
        name = f"[{start[0]}]" if ":" in start[0] else start[0]
        # A site on port 80 usually moves to https before it asks for a password.
        patterns = [f"{name}:{port}" for port in ((80, 443) if start[1] == 80 else start[1:])]
    parse_host(patterns[0])
    return patterns


def login(spec: str, start_url: str, environment: Mapping[str, str]) -> Login:
    name, _, host = spec.partition("@")
    origin = origin_of(with_scheme(host) if host else start_url)
    if origin and name == url_variable(origin) and not environment.get(name):
        raise UsageError(
            f"This run's URL came with a login for {origin}, which is never stored: "
            f"set the environment variable {name} to USER:PASSWORD"
        )
    username, separator, password = read("--basic-auth", spec, environment)[1].rstrip("\r\n").partition(":")
    if origin is None:
        raise UsageError(f"--basic-auth {name}: name the one origin that it is for, as in {name}@https://example.com")
    if not separator:
        raise UsageError(f"--basic-auth {name}: that environment variable has to hold USER:PASSWORD")
    return Login(origin, username, password)
