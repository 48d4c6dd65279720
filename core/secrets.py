"""Secret values: typed through a placeholder, on their own host only, and scrubbed from all that comes back."""

import base64
import html
import json
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from urllib.parse import quote

from .errors import StepError, UsageError
from .hosts import host_matches, host_of, parse_host

PLACEHOLDER = re.compile(r"\{\{(\w+)\}\}")
SHORTEST = 4


@dataclass(frozen=True)
class Secret:
    name: str
    host: str
    value: str = field(repr=False)


class Secrets:
    def __init__(self, secrets: Sequence[Secret] = ()) -> None:
        self.all = list(secrets)
        longest_first = sorted(self.all, key=lambda secret: -len(secret.value))
        self._names = [secret.name for secret in longest_first]
        # Placeholders match first and stay, so scrubbing twice changes nothing.
        known = "|".join(re.escape("{{" + name + "}}") for name in self._names)
        spellings = "|".join(f"({_spellings(secret.value)})" for secret in longest_first)
        self._pattern = re.compile(f"{known}|{spellings}", re.IGNORECASE) if self.all else None

    @classmethod
    def from_environment(cls, specs: Sequence[str], start_url: str, environment: Mapping[str, str]) -> "Secrets":
        """Each spec is `ENV_NAME`, bound to the start URL's host and port, or `ENV_NAME@HOST[:PORT]`."""
        secrets = []
        for spec in specs:
            name, _, host = spec.partition("@")
            if not re.fullmatch(r"[A-Za-z_]\w*", name):
                raise UsageError("--secret takes the name of an environment variable, never its value")
            if not environment.get(name):
                raise UsageError(f"--secret {name}: that environment variable is not set")
            if len(environment[name].strip()) < SHORTEST:
                raise UsageError(f"--secret {name}: a value under {SHORTEST} characters cannot be told from page text")
            try:
                parse_host(host := host or _bound_host(start_url))
            except ValueError as error:
                raise UsageError(f"--secret {name}: {error}") from None
            secrets.append(Secret(name, host, environment[name]))
        return cls(secrets)

    def scrub(self, text: str) -> str:
        if self._pattern is None:
            return text
        return self._pattern.sub(
            lambda found: "{{" + self._names[found.lastindex - 1] + "}}" if found.lastindex else found[0], text
        )

    def reveal(self, text: str, url: str, *, in_url: bool = False) -> str:
        """`text` with its placeholders filled in, for use on the page at `url`."""

        def value(found: re.Match[str]) -> str:
            named = [secret for secret in self.all if secret.name == found[1]]
            if not named:
                return found[0]
            if not any(host_matches(url, secret.host) for secret in named):
                raise StepError(f"{found[0]} may only be used on {' or '.join(secret.host for secret in named)}")
            return quote(named[0].value, safe="") if in_url else named[0].value

        return PLACEHOLDER.sub(value, text)


def _bound_host(url: str) -> str:
    name, port = host_of(url) or ("", 0)
    # A site on port 80 usually moves to https before it asks for a password.
    return (f"[{name}]" if ":" in name else name) + ("" if port == 80 else f":{port}")


def _spellings(value: str) -> str:
    """A pattern for the value as typed, or with any of its characters escaped for a URL, HTML or JSON."""
    pieces = []
    for piece in re.findall(r"\s+|\S", value.strip()):
        percent = "".join(f"%{byte:02X}" for byte in piece.encode())
        forms = {piece, percent, percent.replace("%", "%25"), html.escape(piece), json.dumps(piece)[1:-1]}
        if piece.isspace():
            forms |= {" ", "+" * len(piece), "%2B" * len(piece)}
        else:
            forms |= {f"&#{ord(piece)};", f"\\u{ord(piece):04x}", f"\\{piece}"}
        pieces.append("(?:" + "|".join(re.escape(form) for form in sorted(forms, key=len, reverse=True)) + ")")
    return "".join(pieces) + "|" + re.escape(base64.b64encode(value.encode()).decode().rstrip("="))
