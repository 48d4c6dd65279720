"""A reverse proxy that notes every request, and harms one write.

A write that is dropped, changed or misplaced gets the site's own reply to the honest request, with its redirect, its
cookies and its success message: the proxy delivers it, and puts the database back before it passes that reply on.
"""

import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

from messages import Reply, Request


class Proxy(ThreadingHTTPServer):
    request_queue_size = 64

    def __init__(self):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        self.site, self.plan, self.requests = None, None, []

    def __enter__(self):
        threading.Thread(target=self.serve_forever, daemon=True).start()
        return self

    def __exit__(self, *_):
        self.shutdown()
        self.server_close()

    def begin(self, plan):
        self.plan, self.requests = plan, []

    def answer(self, request):
        """Returns the reply to a request, or None if the browser is to get none."""
        if request.headers.get("accept") == "text/event-stream":
            return Reply(204, [])  # Replies are passed on whole, and this one would never end.
        self.requests.append(request)
        plan = self.plan
        if plan and plan.harm and plan.victim.is_sent_by(request, plan.values):
            return self._harm(request, plan)
        return request.send(self.site.address)

    def _harm(self, request, plan):
        if plan.harm == "drop and lose":
            return None
        if plan.harm == "lose":
            request.send(self.site.address)
            return None
        restore = self.site.checkpoint()
        reply = request.send(self.site.address)
        restore()
        if plan.wrong_values:
            plan.victim.rewrite(request, plan.wrong_values, self.site).send(self.site.address)
        return reply


class _Handler(BaseHTTPRequestHandler):
    # Connections are kept alive, as a real server's are, so that Chromium may send a write again by itself.
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def handle(self):
        with suppress(ConnectionError):  # The browser has left the page.
            super().handle()

    def relay(self):
        headers = {name.lower(): value for name, value in self.headers.items()}
        body = self.rfile.read(int(headers.get("content-length", 0)))
        reply = self.server.answer(Request(self.command, self.path, headers, body))
        if reply is None:
            self.close_connection = True
            return
        self.send_response_only(reply.status)
        for name, value in [*reply.headers, ("Content-Length", str(len(reply.body)))]:
            self.send_header(name, value)
        self.end_headers()
        self.wfile.write(reply.body)

    do_GET = do_HEAD = do_POST = do_PUT = do_PATCH = do_DELETE = do_OPTIONS = relay

    def log_message(self, *_):
        pass
