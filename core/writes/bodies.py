"""Request bodies as names and values."""

import hashlib
import json
import re
from contextlib import suppress
from email import message_from_bytes, policy
from itertools import islice
from typing import Any, NamedTuple

Fields = list[tuple[str, str]]
MOST_EMBEDDED = 50
_JSON_START = re.compile(r'\{\s*["}]|\[\s*["{]')


def flatten(document: Any) -> Fields:
    """Returns JSON as fields with dotted names. It does not recurse, since a page may nest deeper than Python can."""
    fields: Fields = []
    stack = [("", document)]
    while stack:
        name, value = stack.pop()
        if isinstance(value, dict | list) and value:
            items = value.items() if isinstance(value, dict) else enumerate(value)
            stack += reversed([(f"{name}.{key}" if name else str(key), inner) for key, inner in items])
        else:
            fields.append((name or "body", value if isinstance(value, str) else json.dumps(value)))
    return fields


def embedded(text: str) -> Fields:
    """Returns the fields of JSON inside other text, as Socket.IO and SignalR send it. That text is the field `body`."""
    documents, around, end = [], "", 0
    for found in islice(_JSON_START.finditer(text), MOST_EMBEDDED):
        if (start := found.start()) >= end:
            with suppress(ValueError, RecursionError):
                document, stop = json.JSONDecoder().raw_decode(text, start)
                documents.append(document)
                around, end = around + text[end:start], stop
    around += text[end:]
    return (flatten(documents) if documents else []) + ([("body", around)] if around else [])


def unfolded(fields: Fields) -> Fields:
    """Returns the fields, with any value that is itself JSON taken apart, as rich-text editors send their documents."""
    leaves: Fields = []
    for name, value in fields:
        try:
            leaves += flatten({name: json.loads(value)}) if _JSON_START.match(value) else [(name, value)]
        except (ValueError, RecursionError):
            leaves.append((name, value))
    return leaves


class Part(NamedTuple):
    name: str
    text: str  # of a file, its name
    checksum: str = ""  # of a file's content


def parts(body: bytes, content_type: str) -> list[Part]:
    """Returns the parts of a multipart form."""
    header = f"Content-Type: {content_type}\r\n\r\n".encode(errors="replace")
    found = []
    for part in message_from_bytes(header + body, policy=policy.HTTP).iter_parts():
        name = str(part.get_param("name", "", header="content-disposition"))
        payload, filename = part.get_payload(decode=True), part.get_filename()
        content = payload if isinstance(payload, bytes) else b""
        if filename is None:
            found.append(Part(name, content.decode(errors="backslashreplace")))
        else:
            found.append(Part(name, f"file {filename}" if filename else "", checksum(content) if content else ""))
    return found


def checksum(content: bytes) -> str:
    return hashlib.sha256(content).hexdigest()[:12]
