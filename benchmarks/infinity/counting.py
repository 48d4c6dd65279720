"""The proxy that keeps an episode's requests and replies, and the figures that are counted from them."""

import json
import os
import threading
from collections import Counter

import httpx2
from protocol import MOST_CALLS, PREFIX_PRICE
from race.serving import ModelServer, forward, messages_text, refusal, repeated, reply_text, request_text


class CountingProxy(ModelServer):
    def __init__(self, base_url, folder):
        super().__init__()
        self._base_url, self._folder, self._lock = base_url, folder, threading.Lock()
        self.calls, self.outage = 0, ""

    def complete(self, body):
        with self._lock:
            if self.calls == MOST_CALLS:
                return refusal(f"An episode may make {MOST_CALLS} calls")
            self.calls += 1
            call = self._folder / f"{self.calls:02}"
        call.with_suffix(".request").write_text(json.dumps(body))
        try:
            status, content = forward(self._base_url, body, os.environ.get("WEBUNCERTAINTY_API_KEY"))
        except httpx2.HTTPError as error:
            status, content = refusal(repr(error))
        call.with_suffix(".reply" if status == 200 else ".error").write_bytes(content)
        self.outage = "" if status == 200 else content.decode(errors="replace")[:300]
        return status, content


def figures(folder):
    """Returns an episode's calls and characters. A call that got an error is not counted, and any other is."""
    paths = [path for path in sorted(folder.glob("*.request")) if not path.with_suffix(".error").exists()]
    bodies = [json.loads(path.read_bytes()) for path in paths]
    replies = [reply_text(path.read_bytes()) for path in folder.glob("*.reply")]
    counted = Counter(calls=len(bodies), output=sum(map(len, replies)))
    for prefix, as_text in (("", request_text), ("messages ", messages_text)):
        texts = list(map(as_text, bodies))
        total, again = sum(map(len, texts)), repeated(texts)
        counted[f"{prefix}input"], counted[f"{prefix}new"] = total, total - again
        counted[f"{prefix}priced"] = total - again + again * PREFIX_PRICE
    return counted
