"""An OpenAI-compatible endpoint that gives `Verification` calls to the verifier, and all others to the actor."""

import json
import re
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import httpx2
from verifiers import SCRIPTS

from webuncertainty.core.text import estimate_tokens

PATIENCE = 3600  # seconds for a reply of another endpoint
VERDICT = re.compile(rb"verdict\W+(holds|fails|unseen)")


class Endpoint(HTTPServer):
    def __init__(self, verifier):
        """`verifier` is the name of a script, or the URL of another endpoint."""
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url, self.verifier = f"http://127.0.0.1:{self.server_port}/v1", verifier
        self.begin(None)

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def begin(self, actor):
        self.actor, self.verification_tokens = actor, []
        self.all_held = False  # in the verifier's last reply

    def complete(self, body):
        """Returns the status and the body of the reply."""
        schema, texts = body["response_format"]["json_schema"]["name"], [each["content"] for each in body["messages"]]
        prompt = "\n".join(texts[1:])
        if schema != "Verification":
            return 200, _completion(self.actor(schema, prompt))
        self.verification_tokens.append(estimate_tokens("\n".join(texts)))
        status, content = self._verification(body, prompt)
        self.all_held = set(VERDICT.findall(content)) == {b"holds"}
        return status, content

    def _verification(self, body, prompt):
        if self.verifier in SCRIPTS:
            return 200, _completion({"checks": SCRIPTS[self.verifier](prompt)})
        reply = httpx2.post(f"{self.verifier.rstrip('/')}/chat/completions", json=body, timeout=PATIENCE)
        return reply.status_code, reply.content


def _completion(reply):
    message = {"role": "assistant", "content": json.dumps(reply)}
    return json.dumps({"choices": [{"index": 0, "message": message, "finish_reason": "stop"}]}).encode()


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        status, content = self.server.complete(json.loads(self.rfile.read(int(self.headers["Content-Length"]))))
        self.send_response(status)
        self.send_header("Content-Type", "application/json")
        self.send_header("Content-Length", str(len(content)))
        self.end_headers()
        self.wfile.write(content)

    def log_message(self, *_):
        pass
