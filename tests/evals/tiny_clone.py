"""A shopping list in the shape of WebArena-Infinity's apps: its state is in the page, which saves all of it at once."""

import json

SERVER = """
import http.server, json, os, sys

state = None

class Handler(http.server.SimpleHTTPRequestHandler):
    def do_PUT(self):
        global state
        state = self.rfile.read(int(self.headers["Content-Length"]))
        self.answer(b"{}")

    def do_GET(self):
        if self.path == "/about":
            self.answer(json.dumps({"host": server.socket.getsockname()[0], "variables": list(os.environ)}).encode())
        elif self.path == "/api/state":
            self.answer(state) if state else self.send_error(404)
        else:
            super().do_GET()

    def answer(self, body):
        self.send_response(200)
        self.end_headers()
        self.wfile.write(body)

print("Starting", flush=True)
# As the real ones do, it asks for an address that it must not get. This one is harmless if it does.
server = http.server.ThreadingHTTPServer(("127.0.0.2", int(sys.argv[sys.argv.index("--port") + 1])), Handler)
server.serve_forever()
"""
PAGE = """<title>List</title><p id="shown"></p><input aria-label="Item" id="item"><button id="add">Add</button>
<script>
const items = JSON.parse(localStorage.items || '["salt"]');
function save() {
  shown.textContent = "To buy: " + items.join(", ");
  fetch("/api/state", {method: "PUT", body: localStorage.items = JSON.stringify(items)}).catch(() => {});
}
add.onclick = () => { items.push(item.value); save(); };
save();
</script>"""
CHECKER = """
import os, time, requests

def verify(url):
    items = requests.get(url + "/api/state").json()
    print("Checking")
    return {}, f"It has {{items}}"
"""


def write_app(folder, tasks):
    """Writes an app with these tasks: by id, an instruction and the expression that its checker returns."""
    (folder / "real-tasks").mkdir(parents=True)
    (folder / "server.py").write_text(SERVER)
    (folder / "index.html").write_text(PAGE)
    entries = []
    for id, (instruction, holds) in tasks.items():
        (folder / f"real-tasks/{id}.py").write_text(CHECKER.format(holds))
        difficulty = "hard" if id.startswith("h") else "easy"
        entries.append(
            {"id": id, "difficulty": difficulty, "instruction": instruction, "verify": f"real-tasks/{id}.py"}
        )
    (folder / "real-tasks.json").write_text(json.dumps(entries))
    return folder


def adding(item):
    return f"Order {item}", f"items == ['salt', {item!r}]"
