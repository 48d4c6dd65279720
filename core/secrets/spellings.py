"""The ways in which a page, a URL or a request may spell a secret."""

import base64
import html
import json
import re
from collections.abc import Iterator
from html.entities import codepoint2name
from urllib.parse import quote

SHORTEST_BASE64 = 8
_ENTITIES = codepoint2name | {ord("'"): "apos"}


def spellings_of(value: str) -> str:
    """Returns a pattern for the value as typed, or with any of its characters escaped for a URL, HTML or JSON."""
    typed = "".join(_piece(piece) for piece in re.findall(r"\s+|\S", value.strip()))
    return "|".join([typed, *_in_base64(value.encode(errors="surrogateescape"))])


def _piece(piece: str) -> str:
    if not piece.isspace():
        return _any_of(_forms(piece))
    # Pages fold, wrap and re-encode white space, so any run of it will do.
    escaped = {form.lower() for space in f"{piece} \t\n\r\xa0" for form in _forms(space) if not form.isspace()}
    return rf"(?:\s|{_any_of(escaped | {'+', '%2b'})})+"


def _forms(piece: str) -> set[str]:
    percent = "".join(f"%{byte:02X}" for byte in piece.encode(errors="surrogateescape"))
    forms = {piece, percent, percent.replace("%", "%25"), html.escape(piece), json.dumps(piece)[1:-1]}
    if not (piece.isascii() and piece.isalnum()):
        code = ord(piece)
        forms |= {f"&#{code};", f"&#{code:03};", f"&#x{code:x};", f"\\u{code:04x}", f"\\x{code:02x}", f"\\{piece}"}
        forms |= {f"&{_ENTITIES[code]};"} if code in _ENTITIES else set()
        forms |= {piece.upper(), quote(json.dumps(piece)[1:-1], safe="")}
    return forms


def _in_base64(value: bytes) -> Iterator[str]:
    """Yields patterns for the value in base64: alone, and at each of its three offsets in a text like `user:pass`."""
    spellings = [base64.b64encode(value).decode().rstrip("=")]
    for offset in range(3):
        # The characters at both ends also hold bits of the neighbours.
        inner = base64.b64encode(bytes(offset) + value).decode()[(0, 2, 3)[offset] : (offset + len(value)) * 4 // 3]
        if len(inner) >= SHORTEST_BASE64:
            spellings.append(inner)
    for spelling in spellings:
        yield "".join({"+": r"(?:[+ -]|%2B)", "/": r"(?:[/_]|%2F)"}.get(letter, letter) for letter in spelling)


def _any_of(forms: set[str]) -> str:
    return "(?:" + "|".join(re.escape(form) for form in sorted(forms, key=lambda form: (-len(form), form))) + ")"
