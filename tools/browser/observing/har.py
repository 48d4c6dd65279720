"""The requests that got a reply, as a HAR file. Playwright's own recorder would put secrets and cookies on disk."""

import asyncio
import json
import re
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager, suppress
from datetime import UTC, datetime
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl, urljoin, urlsplit

from playwright.async_api import Error as PlaywrightError
from playwright.async_api import Response

from ....core.writes.redacted import HIDDEN
from ...background import Tasks
from ...files import write_private
from ..driver import Driver

LONGEST_BODY = 200_000
LAST_REPLIES_SECONDS = 1
_CREDENTIAL = re.compile(r"cookie|auth(?!ority)|token|secret|session|csrf|xsrf|api-?key", re.IGNORECASE)
Entry = dict[str, Any]


@asynccontextmanager
async def recording(driver: Driver) -> AsyncIterator[None]:
    """Writes the file at the end. What an earlier browser of the run wrote there is kept."""
    entries: list[Entry] = []
    reading, scrub, context = Tasks(), driver.secrets.scrub, driver.launched.context

    def on_response(response: Response) -> None:
        with suppress(PlaywrightError):  # A service worker's request has no frame.
            if driver.launched.exclusive or any(tab.page is response.frame.page for tab in driver.tabs.open):
                entries.append(entry := _entry(response, scrub))
                reading.start(_complete(entry, response, scrub))

    async def save() -> None:
        new, entries[:] = list(entries), []
        await asyncio.to_thread(_save, driver.folder / "network.har", new)

    context.on("response", on_response)
    driver.save_har = save
    try:
        yield
        await reading.wait(LAST_REPLIES_SECONDS)
        reading.check()
    finally:
        context.remove_listener("response", on_response)
        reading.cancel()
        await save()


def _entry(response: Response, scrub: Callable[[str], str]) -> Entry:
    request, timing = response.request, response.request.timing
    url, body, waited = scrub(request.url), request.post_data_buffer or b"", max(timing["responseStart"], 0)
    unknown = {"httpVersion": "", "cookies": [], "headersSize": -1, "bodySize": -1}
    sent = {
        "method": request.method,
        "url": url,
        "headers": _headers(request.headers, scrub),
        "queryString": _pairs(parse_qsl(urlsplit(url).query, keep_blank_values=True)),
    }
    if body:
        sent["postData"] = {"mimeType": request.headers.get("content-type", ""), **_text(body, scrub)}
    location = response.headers.get("location")
    received = {
        "status": response.status,
        "statusText": scrub(response.status_text),
        "headers": _headers(response.headers, scrub),
        "content": {"size": -1, "mimeType": response.headers.get("content-type", "")},
        "redirectURL": scrub(_absolute(location, request.url)) if location else "",
    }
    started = datetime.fromtimestamp(timing["startTime"] / 1000, UTC) if timing["startTime"] > 0 else datetime.now(UTC)
    return {
        "startedDateTime": started.isoformat(timespec="milliseconds"),
        "time": waited,
        "request": sent | unknown,
        "response": received | unknown,
        "cache": {},
        "timings": {"send": 0, "wait": waited, "receive": 0},
    }


async def _complete(entry: Entry, response: Response, scrub: Callable[[str], str]) -> None:
    """Adds what comes later than the reply's head: the headers as they were really sent, and a JSON body."""
    entry["request"]["headers"] = _headers(await response.request.all_headers(), scrub)
    if "json" in entry["response"]["content"]["mimeType"]:
        body = await response.body()
        entry["response"]["content"] |= {"size": len(body), **_text(body, scrub)}


def _absolute(location: str, base: str) -> str:
    try:
        return urljoin(base, location)
    except ValueError:
        return location


def _text(body: bytes, scrub: Callable[[str], str]) -> dict[str, str]:
    if len(body) > LONGEST_BODY:
        return {"text": "", "comment": f"{len(body)} bytes were left out"}
    return {"text": scrub(body.decode(errors="replace"))}


def _headers(headers: dict[str, str], scrub: Callable[[str], str]) -> list[dict[str, str]]:
    return _pairs([(name, HIDDEN if _CREDENTIAL.search(name) else scrub(value)) for name, value in headers.items()])


def _pairs(pairs: list[tuple[str, str]]) -> list[dict[str, str]]:
    return [{"name": name, "value": value} for name, value in pairs]


def _save(path: Path, entries: list[Entry]) -> None:
    if path.exists() and not entries:  # A kept browser may end while another writes the file.
        return
    earlier = json.loads(path.read_bytes())["log"]["entries"] if path.exists() else []
    entries.sort(key=lambda entry: entry["startedDateTime"])
    creator = {"name": "webuncertainty", "version": version("webuncertainty")}
    write_private(path, json.dumps({"log": {"version": "1.2", "creator": creator, "entries": earlier + entries}}))
