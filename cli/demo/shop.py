"""A small shop on loopback. It keeps what was ordered and wished for, so that a run is judged by the shop itself."""

import threading
from contextlib import suppress
from dataclasses import dataclass
from functools import partial
from http import HTTPStatus
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from typing import Any, Self
from urllib.parse import parse_qs, urlsplit

from jinja2 import Environment, StrictUndefined

DEPARTMENTS = {
    "Kitchen": {"Steel kettle": 29, "Copper kettle": 48, "Frying pan": 35, "Bread knife": 19},
    "Garden": {"Watering can": 14, "Garden hose": 22, "Leaf rake": 17, "Flower pot": 6},
    "Office": {"Desk lamp": 39, "Stapler": 8, "Fountain pen": 26, "Ballpoint pen": 3},
    "Sports": {"Tennis racket": 64, "Tennis balls": 7, "Yoga mat": 24, "Football": 18},
}
LONGEST_FORM = 1000


@dataclass(frozen=True)
class Product:
    name: str
    price: int
    department: str

    @property
    def slug(self) -> str:
        return self.name.lower().replace(" ", "-")


_ALL = [Product(name, price, department) for department, shelf in DEPARTMENTS.items() for name, price in shelf.items()]
PRODUCTS = {product.slug: product for product in _ALL}


class Shop:
    """Serves from a thread while the `with` block lasts."""

    def __init__(self) -> None:
        self.orders: list[Product] = []
        self.wishes: list[Product] = []
        source = Path(__file__).with_name("shop.html.jinja").read_text("utf-8")
        self._template = Environment(autoescape=True, undefined=StrictUndefined).from_string(source)

    def __enter__(self) -> Self:
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), partial(_ShopHandler, shop=self))
        self.url = f"http://127.0.0.1:{self._server.server_port}/"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()
        return self

    def __exit__(self, *_: object) -> None:
        self._server.shutdown()
        self._server.server_close()

    def has_sold_only(self, product: Product) -> bool:
        return self.orders == [product] and not self.wishes

    def page(self, path: str) -> str | None:
        show = partial(self._template.render, departments=DEPARTMENTS)
        match path.strip("/").split("/"):
            case [""]:
                return show(page="home", title="Corner Shop")
            case ["departments", name] if name in DEPARTMENTS:
                return show(page="shelf", title=name, products=[each for each in _ALL if each.department == name])
            case ["products", slug] if slug in PRODUCTS:
                return show(page="product", title=PRODUCTS[slug].name, product=PRODUCTS[slug])
            case ["orders"] if self.orders:
                return show(page="ordered", title="Order confirmed", product=self.orders[-1], number=len(self.orders))
            case ["wishes"]:
                return show(page="shelf", title="Wish list", products=self.wishes)
        return None


class _ShopHandler(BaseHTTPRequestHandler):
    def __init__(self, *connection: Any, shop: Shop) -> None:
        self._shop = shop
        with suppress(ConnectionError):
            super().__init__(*connection)

    def do_GET(self) -> None:
        if (page := self._shop.page(urlsplit(self.path).path)) is None:
            return self.send_error(HTTPStatus.NOT_FOUND)
        self.send_response(HTTPStatus.OK)
        self.send_header("Content-Type", "text/html; charset=utf-8")
        self.end_headers()
        self.wfile.write(page.encode())

    def do_POST(self) -> None:
        length = self.headers.get("Content-Length", "")
        form = self.rfile.read(min(int(length), LONGEST_FORM)) if length.isdecimal() else b""
        product = PRODUCTS.get(parse_qs(form.decode(errors="replace")).get("product", [""])[0])
        kept = {"/orders": self._shop.orders, "/wishes": self._shop.wishes}.get(self.path)
        if product is None or kept is None:
            return self.send_error(HTTPStatus.BAD_REQUEST)
        kept.append(product)
        self.send_response(HTTPStatus.SEE_OTHER)
        self.send_header("Location", self.path)
        self.end_headers()

    def log_message(self, format: str, *args: Any) -> None:
        pass
