"""Sends requests to llama.cpp's server, each on a slot that has been given the most similar earlier prompt.

The server's own cache lends a prompt to one slot at a time, so every other slot would read the system text again.
"""

import json
import queue
import threading
from collections import defaultdict
from os.path import commonprefix
from pathlib import Path
from typing import Any
from urllib.request import Request
from uuid import uuid4

from webuncertainty.evals.sites.server import direct

KEPT = 16  # prompts for each system text. Each takes about 100 MB.


class PrefixCache:
    def __init__(self, url: str, slots: int, folder: Path) -> None:
        """`folder` is the server's `--slot-save-path`."""
        self._url, self._folder, self._free = url, folder, queue.SimpleQueue[int]()
        self._saved: defaultdict[str, list[tuple[str, str]]] = defaultdict(list)  # a prompt and its file
        self._files = threading.Lock()
        for slot in range(slots):
            self._free.put(slot)

    def complete(self, request: dict[str, Any]) -> str:
        """Returns the body of the chat completion."""
        system, prompt = request["messages"][0]["content"], "".join(each["content"] for each in request["messages"])
        slot = self._free.get()
        try:
            with self._files:
                if not self._saved[system]:
                    self._restore(slot, prompt)
                    self._post("/v1/chat/completions", request | {"id_slot": slot, "max_tokens": 1})
                    self._save(slot, system, prompt)
                self._restore(slot, prompt)
            reply = self._post("/v1/chat/completions", request | {"id_slot": slot})
            with self._files:
                self._save(slot, system, prompt)
            return reply
        finally:
            self._free.put(slot)

    def _restore(self, slot: int, prompt: str) -> None:
        if saved := [each for kept in self._saved.values() for each in kept]:
            _, file = max(saved, key=lambda each: len(commonprefix([each[0], prompt])))  # noqa: RUF071 - no paths
            self._post(f"/slots/{slot}?action=restore", {"filename": file})

    def _save(self, slot: int, system: str, prompt: str) -> None:
        self._post(f"/slots/{slot}?action=save", {"filename": (file := uuid4().hex)})
        self._saved[system].append((prompt, file))
        if len(self._saved[system]) > KEPT:
            (self._folder / self._saved[system].pop(0)[1]).unlink()

    def _post(self, path: str, body: dict[str, Any]) -> str:
        request = Request(self._url + path, json.dumps(body).encode(), {"Content-Type": "application/json"})
        with direct.open(request) as response:
            return response.read().decode()
