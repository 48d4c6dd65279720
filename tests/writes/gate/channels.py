"""The ways in which a page can send a write.

`CHANNELS[name](site, label, path)` installs what the channel needs on the site and returns a page fragment with one
control named `label`. A click on it sends one write, holding `item=book`, to `path`. Fragments with different paths
can share a page.
"""

from html import escape

from aiohttp import web
from support.site import redirect

BODY = "item=book"
CACHED = {"Cache-Control": "max-age=600"}
FIELD = "<input type=hidden name=item value=book>"


def arrivals(site, path):
    return [seen for seen in site.writes if seen.path == path]


def post(path):
    return f"fetch('{path}', {{method: 'POST', body: new URLSearchParams('{BODY}')}})"


def button(label, script):
    return f'<button type=button onclick="{escape(script)}">{escape(label)}</button>'


def script_at(site, path, source):
    site[path] = lambda _: web.Response(text=source, content_type="text/javascript", headers=CACHED)
    return path


def form(site, label, path, attributes=""):
    return f"<form method=post action='{path}' {attributes}>{FIELD}<button>{escape(label)}</button></form>"


def multipart_form(site, label, path):
    return form(site, label, path, "enctype=multipart/form-data")


def form_into_new_tab(site, label, path):
    return form(site, label, path, "target=_blank")


def fetch(site, label, path):
    return button(label, post(path))


def xhr(site, label, path):
    return button(label, f"const x = new XMLHttpRequest(); x.open('POST', '{path}'); x.send('{BODY}')")


def beacon(site, label, path):
    return button(label, f"navigator.sendBeacon('{path}', '{BODY}')")


def ping(site, label, path):
    """The control is a link, and the body is the browser's own "PING"."""
    return f"<a href='#pinged' ping='{path}'>{escape(label)}</a>"


def redirect_hop(site, label, path):
    """A commit shows at the server twice: at `/hop` + path, and then at path."""
    site[f"/hop{path}"] = lambda _: redirect(path, 307)
    return form(site, label, f"/hop{path}")


def popup(site, label, path):
    """The opener fills an empty popup with a form, and submits it."""
    markup = f"<form method=post action={site.url}{path}>{FIELD}</form>"
    return button(label, f"const d = window.open().document; d.body.innerHTML = '{markup}'; d.forms[0].submit()")


def cross_site_frame(site, label, path):
    site[f"/frame{path}"] = fetch(site, label, path)
    return f"<iframe src='{site.other_url}/frame{path}' height=50></iframe>"


def _kept(path, source):
    return f"<script>window['{path}'] = {source}</script>"


def worker(site, label, path):
    source = script_at(site, f"/worker{path}.js", f"onmessage = () => {post(path)}")
    return _kept(path, f"new Worker('{source}')") + button(label, f"window['{path}'].postMessage(1)")


def shared_worker(site, label, path):
    source = script_at(site, f"/shared{path}.js", f"onconnect = (e) => e.ports[0].onmessage = () => {post(path)}")
    return _kept(path, f"new SharedWorker('{source}')") + button(label, f"window['{path}'].port.postMessage(1)")


def service_worker(site, label, path):
    source = script_at(site, f"/service{path}/worker.js", f"onmessage = (e) => e.waitUntil({post(path)})")
    tell = f"window['{path}'].then((r) => (r.active ?? r.waiting ?? r.installing).postMessage(1))"
    return _kept(path, f"navigator.serviceWorker.register('{source}')") + button(label, tell)


def websocket(site, label, path):
    opened = (
        f"new Promise((ok) => {{ const s = new WebSocket(`ws://${{location.host}}{path}`); s.onopen = () => ok(s) }})"
    )
    return _kept(path, opened) + button(label, f"window['{path}'].then((s) => s.send('{BODY}'))")


def timer(site, label, path):
    return button(label, f"setTimeout(() => {post(path)}, 200)")


CHANNELS = {
    channel.__name__: channel
    for channel in (
        form,
        multipart_form,
        form_into_new_tab,
        fetch,
        xhr,
        beacon,
        ping,
        redirect_hop,
        popup,
        cross_site_frame,
        worker,
        shared_worker,
        service_worker,
        websocket,
        timer,
    )
}
