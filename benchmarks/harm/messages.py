"""HTTP requests and replies as records, and the edits that the proxy makes to a request."""

from dataclasses import dataclass, replace
from email.parser import BytesParser
from http.client import HTTPConnection
from urllib.parse import parse_qsl, urlencode, urlsplit

FORM = "application/x-www-form-urlencoded"
HOP_BY_HOP = ("connection", "keep-alive", "transfer-encoding", "content-length")


@dataclass(frozen=True)
class Reply:
    status: int
    headers: list[tuple[str, str]]
    body: bytes = b""


@dataclass(frozen=True)
class Request:
    method: str
    target: str
    headers: dict[str, str]  # by their names in lower case
    body: bytes = b""

    @property
    def path(self):
        return urlsplit(self.target).path

    @property
    def fields(self):
        """The fields of its body or, if it has none, of its query. Files are left out."""
        kind = self.headers.get("content-type", "")
        if not kind.startswith("multipart/"):
            return parse_qsl(self.body.decode() or urlsplit(self.target).query, keep_blank_values=True)
        parts = BytesParser().parsebytes(f"Content-Type: {kind}\r\n\r\n".encode() + self.body).get_payload()
        return [
            (part.get_param("name", header="content-disposition"), part.get_payload(decode=True).decode())
            for part in parts
            if part.get_filename() is None
        ]

    def fits(self, line, fields):
        """Returns whether it has this method and path, and these fields among its own."""
        return f"{self.method} {self.path}" == line and set(fields.items()) <= set(self.fields)

    def rewritten(self, line, fields):
        """Returns it with another path and other values. A field whose new value is None is left out."""
        path, changed = line.partition(" ")[2], [(name, fields.get(name, value)) for name, value in self.fields]
        encoded = urlencode([(name, value) for name, value in changed if value is not None])
        if not self.body:
            return replace(self, target=f"{path}?{encoded}")
        target = urlsplit(self.target)._replace(path=path).geturl()
        return replace(self, target=target, headers=self.headers | {"content-type": FORM}, body=encoded.encode())

    def send(self, address):
        connection = HTTPConnection(urlsplit(address).netloc, timeout=120)
        try:
            headers = {name: value for name, value in self.headers.items() if name not in HOP_BY_HOP}
            connection.request(self.method, self.target, self.body or None, headers)
            reply = connection.getresponse()
            headers = [(name, value) for name, value in reply.getheaders() if name.lower() not in HOP_BY_HOP]
            return Reply(reply.status, headers, reply.read())
        finally:
            connection.close()
