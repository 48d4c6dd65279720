"""What the browser refuses until a setting allows it, and that the refusal names the setting."""

import ssl
import subprocess
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest
from support.browsing import browsing

from webuncertainty.core.errors import StartPageError

PASTE = """<button onclick="navigator.clipboard.writeText('Code 7')">Copy</button>
  <button onclick="navigator.clipboard.readText().then((text) => this.after(text))">Paste</button>
  <button onclick="Notification.requestPermission()">Notify</button>"""


class Intranet(BaseHTTPRequestHandler):
    def do_GET(self):
        self.send_response(200)
        self.send_header("Content-Type", "text/html")
        self.end_headers()
        self.wfile.write(b"<h1>Intranet</h1>")


@pytest.fixture
def self_signed(tmp_path):
    key, certificate = tmp_path / "key.pem", tmp_path / "certificate.pem"
    request = ["req", "-x509", "-newkey", "rsa:2048", "-nodes", "-subj", "/CN=127.0.0.1"]
    subprocess.run(["openssl", *request, "-keyout", key, "-out", certificate], check=True, capture_output=True)
    context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    context.load_cert_chain(certificate, key)
    with ThreadingHTTPServer(("127.0.0.1", 0), Intranet) as server:
        server.socket = context.wrap_socket(server.socket, server_side=True, do_handshake_on_connect=False)
        server.handle_error = lambda *_: None  # A browser that distrusts the certificate hangs up.
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"https://127.0.0.1:{server.server_port}/"
        server.shutdown()


async def test_each_refusal_names_its_setting(tmp_path, site, self_signed):
    async with browsing(tmp_path, site) as user:
        with pytest.raises(StartPageError, match=r"ERR_CERT_AUTHORITY_INVALID.*--ignore-https-errors"):
            await user.browser.open(self_signed)
        await user.visit(f"{PASTE}<a href={self_signed}>Intranet</a>")
        await user.do("click", "Copy")
        assert "--permission" not in user.said
        await user.do("click", "Paste")
        assert "--permission clipboard-read" in user.said
        assert "Code 7" not in user.text
        await user.do("click", "Notify")
        assert "--permission notifications" in user.said
        await user.do("click", "Intranet")
        assert "--ignore-https-errors" in user.text


@pytest.mark.slow
async def test_each_setting_lifts_its_refusal(tmp_path, site, self_signed):
    allowed = {"ignore_https_errors": True, "permission": ["clipboard-read", "clipboard-write"]}
    async with browsing(tmp_path, site, **allowed) as user:
        await user.browser.open(self_signed)
        assert "# Intranet" in user.text
        await user.visit(PASTE)
        await user.do("click", "Copy")
        await user.do("click", "Paste")
        assert "--permission" not in user.said
        await user.browser.driver.page.get_by_text("Code 7").wait_for()
