"""`demo`: one task in a bundled shop, judged by what the shop itself has on record."""

import argparse
import asyncio
import sys

from ...core import shell
from ...core.config.settings import Settings, make_settings
from ...core.errors import UsageError
from ...core.text import quoted
from .. import flags
from ..run import caller_for
from .shop import PRODUCTS, Shop


def declare_demo(parser: argparse.ArgumentParser) -> None:
    parser.add_argument("--product", default="copper kettle", help="What to buy. Default: copper kettle.")
    parser.add_argument("--quiet", action="store_true", help="Show no progress.")
    flags.add_settings(parser)
    parser.set_defaults(handle=demo)


def demo(arguments: argparse.Namespace) -> int:
    """Runs the demo. Returns 0 only if the agent says that it is done and the shop's record agrees."""
    from ...graph.runner import start_run
    from ..progress import show

    if not (product := PRODUCTS.get("-".join(arguments.product.lower().split()))):
        stock = ", ".join(each.name.lower() for each in PRODUCTS.values())
        raise UsageError(f"--product: the shop has no {quoted(arguments.product)}. It has: {stock}")
    task, settings = f"Buy the {product.name.lower()}.", _settings(arguments)
    with Shop() as shop:
        print(f"Shop: {shop.url}\nTask: {task}", file=sys.stderr)
        result = asyncio.run(start_run(task, shop.url, settings, caller_for(arguments)))
    status = show(result, as_json=False)
    ordered, wished = (", ".join(each.name for each in kept) or "nothing" for kept in (shop.orders, shop.wishes))
    verdict = "right" if shop.has_sold_only(product) else "WRONG"
    print(f"The shop's own record is {verdict}. Ordered: {ordered}. On the wish list: {wished}.")
    print(f"See how it searched: webuncertainty report {shell.quote(result.run_dir)}")
    return status if shop.has_sold_only(product) else 1


def _settings(arguments: argparse.Namespace) -> Settings:
    """Returns the demo's settings: the embedded model if no other is set, and `auto` writes by default."""
    from ...tools.model.local import LocalChat, local_name

    settings = flags.settings(arguments)
    if not (settings.api_key or settings.base_url or settings.model_is_chosen or "model" in settings.model_fields_set):
        print("No endpoint is set, and no provider's key, so the embedded model is used.", file=sys.stderr)
        settings = make_settings(settings, model="local")
    print(f"Model: {local_name(settings.model) or settings.model}", file=sys.stderr)
    if name := local_name(settings.model):
        print("A small model suits only simple pages. It is downloaded once, and runs here.", file=sys.stderr)
        LocalChat(model=name).load()  # In this thread, so that Ctrl-C stops a download.
    return make_settings(settings, writes=settings.writes or "auto")
