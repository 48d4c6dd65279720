"""Time-based one-time codes (RFC 6238), from a seed in the forms in which sites show it."""

import base64
import hashlib
import re
from time import time
from urllib.parse import parse_qsl, urlsplit

from pyotp.totp import TOTP

from ..text import digest

SHORTEST_SEED = 16  # letters of base32
ALGORITHMS = {"SHA1": hashlib.sha1, "SHA256": hashlib.sha256, "SHA512": hashlib.sha512}
# Between two digits of a code that is spaced out, or that a row of boxes sends as one field each.
_BETWEEN_DIGITS = (
    r"(?:[ +-]|%20|%2C"
    r"|&[^=&\s]{1,80}="
    r'|"?\s?,\s?(?:"[^"]{1,80}"\s?:\s?)?"?'
    r"|\r\n--[^\r\n]+\r\nContent-Disposition:[^\r\n]+\r\n\r\n)?"
)
# Servers take a code once for each account, so this is shared by all the runs of a process.
_last_sent: dict[str, int] = {}


class Totp:
    """An account's codes. It remembers those that it has given, so that they can be scrubbed and renewed."""

    def __init__(self, text: str) -> None:
        """`text` is base32 or an `otpauth://` URI. Raises ValueError, which never quotes it."""
        given = _parameters(text.strip())
        self.seed = re.sub(r"[\s=-]", "", given.get("secret", "")).upper()
        if not re.fullmatch(r"[A-Z2-7]+", self.seed):
            raise ValueError("it is neither an otpauth:// URI with a secret, nor base32 (the letters A-Z and 2-7)")
        if len(self.seed) < SHORTEST_SEED or len(self.seed) % 8 in (1, 3, 6):
            raise ValueError(f"no seed has {len(self.seed)} characters, so a part of it is missing")
        algorithm = given.get("algorithm", "SHA1").upper().replace("-", "")
        if algorithm not in ALGORITHMS:
            raise ValueError(f"its algorithm is not one of {', '.join(ALGORITHMS)}")
        digits, self.period = _number(given, "digits", 6, range(6, 11)), _number(given, "period", 30, range(1, 121))
        # PyOTP refuses the 80-bit seeds that many sites give out. HMAC pads its key with zeros, so no code changes.
        key = base64.b32decode(self.seed + "=" * (-len(self.seed) % 8)).ljust(20, b"\0")
        self._otp = TOTP(base64.b32encode(key).decode(), digits=digits, digest=ALGORITHMS[algorithm])
        self._account = digest(self.seed, self.period)
        self.given: dict[str, int] = {}  # each code's time step

    @property
    def margin(self) -> float:
        """The seconds that a code must have left to be typed."""
        return self.period / 6

    def current(self) -> str:
        step = int(time() // self.period)
        code = self._otp.generate_otp(step)
        self.given[code] = step
        return code

    def seconds_to_wait(self) -> float:
        """Returns how long it is until the current code is one that was not sent and is not about to expire."""
        step, elapsed = divmod(time(), self.period)
        left = self.period - elapsed
        return left + 0.05 if left < self.margin or _last_sent.get(self._account) == step else 0

    def seconds_left(self, code: str) -> float:
        return (self.given[code] + 1) * self.period - time()

    def note_sent(self, code: str) -> None:
        _last_sent[self._account] = self.given[code]

    def was_sent(self, code: str) -> bool:
        return _last_sent.get(self._account, -1) >= self.given[code]


def code_pattern(code: str) -> str:
    """Returns a pattern for a code as pages show and send it: whole, in parts, or as a number without its zeros."""
    number = code.lstrip("0")
    as_number = rf"|(?<![\d.]){number}(?![\d.])" if 4 <= len(number) < len(code) else ""
    return _BETWEEN_DIGITS.join(code) + as_number


def _parameters(text: str) -> dict[str, str]:
    """PyOTP's own parser refuses URIs that authenticator apps take, such as those with a short seed or two issuers."""
    if "://" not in text:
        return {"secret": text}
    if not text.lower().startswith("otpauth://totp"):
        raise ValueError("only a URI that starts with otpauth://totp/ gives time-based codes")
    given = {name.lower(): value for name, value in parse_qsl(urlsplit(text, allow_fragments=False).query)}
    if "encoder" in given:
        raise ValueError("it names an encoder, and only codes of digits can be made")
    return given


def _number(given: dict[str, str], name: str, default: int, allowed: range) -> int:
    text = given.get(name, str(default))
    if not text.isdecimal() or int(text) not in allowed:
        raise ValueError(f"its {name} must be a number from {allowed[0]} to {allowed[-1]}")
    return int(text)
