"""Files that a site hands over: downloads are saved, and a PDF is also shown as its text."""

import asyncio
import base64
import io
import shutil
import time
from collections import defaultdict
from collections.abc import Awaitable, Callable, Coroutine
from contextlib import suppress
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote, unquote, urlsplit

from playwright.async_api import CDPSession, Download, Page
from playwright.async_api import Error as PlaywrightError

from ....core.writes.requests import Request
from ...background import Tasks, wait_until
from .. import page_scripts
from ..launch import first_line
from .downloads import DownloadFolder

MOST_PDF_PAGES = 200
MOST_PDF_BYTES = 50_000_000
EXPECTED_WITHIN = 5
POLL_SECONDS = 0.1
FRAME_SECONDS = 5
NOT_BEGUN = "a file that the server has not begun to send"
Cancel = Callable[[], Coroutine[Any, Any, object]]


class Documents:
    def __init__(self, folder: Path, notify: Callable[[str], None], scrub: Callable[[str], str]) -> None:
        self.folder, self._notify, self._scrub = DownloadFolder(folder), notify, scrub
        self.saving = Tasks()
        self.count = 0
        self.refusing = False  # downloads are cancelled, and nothing is saved
        self.unwanted_from: Page | None = None  # the same, for one tab
        self.begun_at = 0.0
        self._expected_until = self._aborted_at = 0.0
        self._asked = self._notice_due = False
        self._printed: set[int] = set()

    def expect(self, coming: bool) -> None:
        """Notes that a download is about to begin. The browser reports it only a moment after the page has settled."""
        if coming:
            self._expected_until = time.monotonic() + EXPECTED_WITHIN

    def on_asked(self, at: float) -> None:
        """Notes that a page has asked for a download. The browser reports nothing until the server answers."""
        if at > self.begun_at:
            self._asked = self._notice_due = at > self._aborted_at
            self.count += 1
            self.expect(self._asked)

    def on_aborted(self, request: Request) -> None:
        """Stops expecting a download whose request the gate has aborted, which the browser does not report."""
        if request.method == "GET" and request.kind in ("Document", "Other"):
            self._expected_until = 0 if self._asked else self._expected_until
            self._asked, self._aborted_at = False, time.monotonic()

    @property
    def expected(self) -> bool:
        return time.monotonic() < self._expected_until

    def on_download(self, download: Download) -> None:
        self._begin(download.suggested_filename, download.save_as, download.cancel, download.page is self.unwanted_from)

    def on_print(self, name: str, save_as: Callable[[Path], Awaitable[None]], copy: str = "") -> None:
        """Saves a printout as a download. A page that prints the same `copy` again, as at each load, adds no file."""
        if not (copy and hash(copy) in self._printed):
            self._printed.add(hash(copy))
            self._begin(name, save_as, partial(asyncio.sleep, 0))

    async def follow(self, cdp: CDPSession, owns: Callable[[str], Awaitable[bool]]) -> None:
        """Copies the run's downloads from an attached browser, which saves them in its user's own folder."""
        ends: defaultdict[str, asyncio.Future[str]] = defaultdict(asyncio.Future)

        async def copy(guid: str, path: Path) -> None:
            if not (source := await ends[guid]):
                raise OSError("it was cancelled")
            await asyncio.to_thread(shutil.copyfile, source, path)

        async def on_begin(event: dict[str, Any]) -> None:
            if await owns(event["frameId"]):
                cancel = partial(cdp.send, "Browser.cancelDownload", {"guid": event["guid"]})
                self._begin(event["suggestedFilename"], partial(copy, event["guid"]), cancel)

        def on_progress(event: dict[str, Any]) -> None:
            if event["state"] != "inProgress" and not ends[event["guid"]].done():
                ends[event["guid"]].set_result(event.get("filePath", ""))

        cdp.on("Browser.downloadWillBegin", on_begin)
        cdp.on("Browser.downloadProgress", on_progress)
        await cdp.send("Browser.setDownloadBehavior", {"behavior": "default", "eventsEnabled": True})

    def _begin(
        self, name: str, save_as: Callable[[Path], Awaitable[None]], cancel: Cancel, unwanted: bool = False
    ) -> None:
        self._expected_until, self._asked, self.begun_at = 0, False, time.monotonic()
        self.count += 1
        self.saving.start(cancel() if self.refusing or unwanted else self._save(self._scrub(name), save_as))

    async def _save(self, name: str, save_as: Callable[[Path], Awaitable[None]]) -> None:
        path = await asyncio.to_thread(self.folder.begin, name)
        try:
            await save_as(path)
            whole = await asyncio.to_thread(self.folder.finish, path)
        except (PlaywrightError, OSError) as error:
            await asyncio.to_thread(self.folder.abandon, path)
            self._notify(f"The download of {path.name} failed: {first_line(error)}")
        else:
            self._notify(f"Downloaded {whole.name}")

    async def wait(self, seconds: float) -> None:
        """Waits until that long after the latest download began, so that a slow one holds up only its own step."""
        if self._asked and self._notice_due:
            self._notice_due = False
            self._notify("A download was asked for, and the server has not answered yet. It is waited for at the end")
        if self.saving.running and (left := self.begun_at + seconds - time.monotonic()) > 0:
            await self.saving.wait(left)
            for path in sorted(self.folder.writing):
                self._notify(f"The download of {path.name} has not finished. It goes on, and is waited for at the end")

    async def finish(self, seconds: float) -> None:
        """Waits for every download that is under way or has been asked for."""
        await wait_until(lambda: not (self._asked or self.saving.running), seconds, POLL_SECONDS)

    async def unfinished(self) -> list[str]:
        """Returns the names of the downloads that failed or are under way, those of an earlier process included."""
        return await asyncio.to_thread(self.folder.unfinished) + ([NOT_BEGUN] if self._asked else [])

    @staticmethod
    def is_pdf(headers: dict[str, str]) -> bool:
        inline = not headers.get("content-disposition", "").lower().startswith("attachment")
        return inline and headers.get("content-type", "").lower().startswith("application/pdf")

    async def read_pdf(self, url: str, content: bytes) -> str:
        """Saves the PDF as a download and returns its text, since Chromium's viewer has none to observe."""
        if self.refusing:
            self.count += 1
            return "This PDF was not read."
        name = unquote(urlsplit(url).path.rpartition("/")[2]).removesuffix(".pdf") or "document"
        path = await asyncio.to_thread(self.folder.keep, self._scrub(f"{name}.pdf"), content)
        self._notify(f"Downloaded {path.name}")
        return await asyncio.to_thread(_pdf_text, content)

    async def show_blob_pdfs(self, page: Page, tabs: list[Page]) -> None:
        """Saves each `blob:` PDF that the page shows, and replaces its viewer with its text."""
        for viewer in [frame for frame in page.frames if frame.url.startswith("blob:")]:
            if not await page_scripts.call(viewer, "showsPdf"):
                continue
            url, text = viewer.url.partition("#")[0], "This PDF could not be read: the page that made it has gone."
            for maker in (frame for tab in tabs for frame in tab.frames if frame.url and frame is not viewer):
                with suppress(PlaywrightError, TimeoutError):
                    if found := await page_scripts.call(maker, "pdfAt", url, timeout=FRAME_SECONDS):
                        text = await self.read_pdf(quote(found[0]), base64.b64decode(found[1]))
                        break
            await page_scripts.call(viewer, "showInPlaceOfPdf", text)


def readable_headers(headers: list[dict[str, str]]) -> list[dict[str, str]]:
    kept = [header for header in headers if not header["name"].lower().startswith("content-")]
    return [*kept, {"name": "Content-Type", "value": "text/plain; charset=utf-8"}]


def _pdf_text(content: bytes) -> str:
    from pypdf import PdfReader

    if len(content) > MOST_PDF_BYTES:
        return f"This PDF is over {MOST_PDF_BYTES // 1_000_000} MB, and was not read."
    try:
        pages = PdfReader(io.BytesIO(content)).pages
        texts = [
            f"PDF page {number} of {len(pages)}\n{page.extract_text().strip() or '(no text; perhaps a scan)'}"
            for number, page in enumerate(pages[:MOST_PDF_PAGES], 1)
        ]
    except Exception as error:  # noqa: BLE001 - a damaged file makes pypdf raise errors of every kind
        return f"This PDF could not be read: {error}"
    if len(pages) > MOST_PDF_PAGES:
        texts.append(f"Only the first {MOST_PDF_PAGES} pages were read.")
    return "\n\n".join(texts)
