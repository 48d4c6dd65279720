"""Secret values: typed through a placeholder, on their own host only, and scrubbed from all that comes back."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from typing import Protocol
from urllib.parse import quote

from ..errors import StepError, UsageError
from ..hosts import host_matches
from . import variables
from .logins import Login, origin_of
from .spellings import spellings_of
from .totp import Totp, code_pattern

PLACEHOLDER = re.compile(r"\{\{(\w+)\}\}")
HIDDEN = "(hidden)"
SHORTEST = 4
SHORTEST_PASSWORD = 6
LONGEST_WORD = 12


class SecretOptions(Protocol):
    secret: list[str]
    totp: list[str]
    basic_auth: list[str]


@dataclass(frozen=True)
class Secret:
    name: str
    host: str
    value: str = field(repr=False)
    totp: Totp | None = field(default=None, repr=False)  # if the value is a seed, whose current code is typed


class Secrets:
    def __init__(self, secrets: Sequence[Secret] = (), logins: Sequence[Login] = ()) -> None:
        self.all = list(secrets)
        self.codes = {secret.name: secret.totp for secret in secrets if secret.totp}
        self.logins = {origin: login for login in logins for origin in login.origins}
        self._reformatted: list[Secret] = []
        self._compile()

    def _compile(self) -> None:
        typed = [(each.value, _placeholder(each.name)) for each in (*self.all, *self._reformatted) if not each.totp]
        longest_first = sorted([*typed, *((each, HIDDEN) for each in self._never_typed())], key=lambda x: -len(x[0]))
        forms = [(spellings_of(value), stand_in) for value, stand_in in longest_first]
        forms += [(code_pattern(code), _placeholder(name)) for name, totp in self.codes.items() for code in totp.given]
        self._stand_ins = [stand_in for _, stand_in in forms]
        # Placeholders match first and stay, so scrubbing twice changes nothing.
        known = "|".join(map(re.escape, self._stand_ins))
        spellings = "|".join(f"({pattern})" for pattern, _ in forms)
        self._pattern = re.compile(f"{known}|{spellings}", re.IGNORECASE) if forms else None

    def _never_typed(self) -> Iterator[str]:
        for totp in self.codes.values():
            yield from (totp.seed, " ".join(re.findall(".{1,4}", totp.seed)))
        for login in self.logins.values():
            if login.password:
                yield login.pair
            # Alone, a password such as `admin` would blot out the page's own words and links.
            if len(login.password.strip()) >= (LONGEST_WORD if login.password.isalpha() else SHORTEST_PASSWORD):
                yield login.password

    @classmethod
    def of(
        cls, options: SecretOptions, start_url: str, environment: Mapping[str, str], login: Login | None = None
    ) -> "Secrets":
        """Returns the secrets, seeds and logins that the settings name. `login` is one that came in a URL."""
        secrets = [each for spec in options.secret for each in _secrets("--secret", spec, start_url, environment)]
        seeds = [each for spec in options.totp for each in _secrets("--totp", spec, start_url, environment)]
        if both := {each.name for each in secrets} & {each.name for each in seeds}:
            raise UsageError(f"{min(both)} is given to both --secret and --totp, and its seed must never be typed")
        specs = [spec for spec in options.basic_auth if not (login and spec == login.spec)]
        logins = [variables.login(spec, start_url, environment) for spec in specs]
        return cls([*secrets, *seeds], [*logins, login] if login else logins)

    def has_values_of(self, other: "Secrets") -> bool:
        ours, theirs = ([(each.name, each.host, each.value) for each in one.all] for one in (self, other))
        return ours == theirs and self.logins == other.logins

    def login_for(self, url: str) -> Login | None:
        return self.logins.get(origin_of(url) or "") if self.logins else None

    def codes_in(self, text: str) -> list[Totp]:
        """Returns the accounts whose one-time code has its placeholder in the text."""
        return [self.codes[name] for name in PLACEHOLDER.findall(text) if name in self.codes]

    def also_scrub(self, name: str, spelling: str) -> None:
        """Adds another spelling of a secret to scrub, such as the one that an input mask gave it."""
        known = any(secret.name == name and not secret.totp for secret in self.all)
        if known and len(spelling.strip()) >= SHORTEST and self.scrub(spelling) == spelling:
            self._reformatted.append(Secret(name, "", spelling))
            self._compile()

    def named_in(self, text: str) -> bool:
        return any(secret.name in PLACEHOLDER.findall(text) for secret in self.all)

    def scrub(self, text: str, mask: str = "") -> str:
        """Returns the text with each secret's placeholder, or else `mask`, in its place."""

        def stand_in(found: re.Match[str]) -> str:
            return mask or self._stand_ins[found.lastindex - 1] if found.lastindex else found[0]

        return self._pattern.sub(stand_in, text) if self._pattern else text

    def reveal(self, text: str, url: str, *, in_url: bool = False) -> str:
        """Returns the text with its placeholders filled in, for use on the page at `url`."""

        def value(found: re.Match[str]) -> str:
            named = [secret for secret in self.all if secret.name == found[1]]
            if not named:
                return found[0]
            if not any(host_matches(url, secret.host) for secret in named):
                raise StepError(f"{found[0]} may only be used on {' or '.join(secret.host for secret in named)}")
            if named[0].totp:
                code = named[0].totp.current()
                self._compile()
                return code
            return quote(named[0].value, safe="", errors="surrogateescape") if in_url else named[0].value

        return PLACEHOLDER.sub(value, text)


def _placeholder(name: str) -> str:
    return "{{" + name + "}}"


def _secrets(flag: str, spec: str, start_url: str, environment: Mapping[str, str]) -> list[Secret]:
    """Returns the value of `ENV_NAME[@HOST]`, once for each host that it may be typed on."""
    name, value = variables.read(flag, spec, environment)
    try:
        if len(value.strip()) < SHORTEST:
            raise ValueError(f"a value under {SHORTEST} characters cannot be told from page text")
        hosts, totp = variables.hosts(spec, start_url), Totp(value) if flag == "--totp" else None
    except ValueError as error:
        raise UsageError(f"{flag} {name}: {error}") from None
    return [Secret(name, host, value, totp) for host in hosts]
