"""Serves simulated policies as an OpenAI-compatible endpoint on loopback. A request's model names its policy."""

import json
import threading
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from policy import Parameters, Policy
from routes import load_routes


@contextmanager
def simulated(models: Mapping[str, Parameters]) -> Iterator[str]:
    """Yields the base URL."""
    routes, lock = load_routes(), threading.Lock()
    policies = {name: Policy(routes, parameters) for name, parameters in models.items()}

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            request = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            texts = [each["content"] for each in request["messages"]]
            schema = request["response_format"]["json_schema"]["name"]
            with lock:
                text = json.dumps(policies[request["model"]].reply(schema, texts[0], texts[1::2]))
            usage = {"prompt_tokens": sum(map(len, texts)) // 4, "completion_tokens": len(text) // 4}
            choice = {"index": 0, "message": {"role": "assistant", "content": text}, "finish_reason": "stop"}
            reply = {"model": request["model"], "choices": [choice]}
            body = json.dumps(reply | {"usage": usage | {"total_tokens": sum(usage.values())}}).encode()
            self.send_response(200)
            self.send_header("Content-Type", "application/json")
            self.send_header("Content-Length", str(len(body)))
            self.end_headers()
            self.wfile.write(body)

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/v1"
        finally:
            server.shutdown()
