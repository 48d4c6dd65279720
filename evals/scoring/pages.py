"""WebArena's `program_html`: what a page of the site shows once the run is over.

A check may name one of five helpers. Upstream evaluates such text as Python, and we never do.
"""

import ast
import html
import os
from collections.abc import Awaitable, Callable, Mapping
from contextlib import suppress
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote, urlparse

from playwright.async_api import Error as PlaywrightError
from playwright.async_api import Page

from ...core.errors import UsageError, WebUncertaintyError
from ..tasks import PageCheck
from .answers import contents_hold

# Upstream sleeps this long after each load. We stop waiting as soon as the network is quiet.
SETTLE_MS = 3000
PREFIX = "func:"
SCRIPT_STARTS = ("document.", "[...document.")
# The account that WebArena's shop image is published with.
SHOP_ADMIN = {"username": "admin", "password": "admin1234"}


class CheckError(WebUncertaintyError):
    """A check could not be made, so the run is neither a pass nor a fair failure."""


@dataclass
class PageContext:
    page: Page
    addresses: Mapping[str, str]


async def _shop(context: PageContext, path: str, **query: str) -> Any:
    shop, client = context.addresses.get("__SHOPPING__"), context.page.request
    account = SHOP_ADMIN | {"password": os.environ.get("SHOPPING_ADMIN_PASSWORD") or SHOP_ADMIN["password"]}
    reply = await client.post(f"{shop}/rest/default/V1/integration/admin/token", data=account)
    if reply.ok:
        headers = {"Authorization": f"Bearer {await reply.json()}"}
        reply = await client.get(f"{shop}/rest/V1/{path}", params={**query}, headers=headers)
    if not reply.ok:
        raise CheckError(f"The shop's API answered HTTP {reply.status} to {reply.url}")
    return await reply.json()


async def _latest_order_url(context: PageContext) -> str:
    newest = {"[sortOrders][0][field]": "created_at", "[sortOrders][0][direction]": "DESC", "[pageSize]": "1"}
    orders = await _shop(context, "orders", **{f"searchCriteria{name}": value for name, value in newest.items()})
    return f"{context.addresses['__SHOPPING__']}/sales/order/view/order_id/{int(orders['items'][0]['increment_id'])}/"


async def _latest_review_author(context: PageContext, sku: str) -> str:
    reviews = await _shop(context, f"products/{quote(sku, safe='')}/reviews")
    return reviews[-1]["nickname"] if reviews else ""


async def _latest_review_rating(context: PageContext, sku: str) -> str:
    reviews = await _shop(context, f"products/{quote(sku, safe='')}/reviews")
    return str(reviews[-1]["ratings"][0]["percent"]) if reviews and reviews[-1].get("ratings") else ""


async def _post_url(context: PageContext, url: str) -> str:
    url = url.replace("__last_url__", context.page.url)
    parts = urlparse(url)
    path = parts.path.split("/")
    return f"{parts.scheme}://{parts.netloc}{'/'.join(path[:4])}/" if len(path) > 3 and path[1] == "f" else url


async def _member_role(context: PageContext, account: str) -> str:
    accounts = await context.page.locator("td[data-label='Account'] span.gl-avatar-labeled-sublabel").all_inner_texts()
    roles = await context.page.locator("td.col-max-role span").all_inner_texts()
    return next((role for name, role in zip(accounts, roles, strict=False) if name == f"@{account}"), "")


# With the number of texts that each takes. The misspelling is upstream's.
HELPERS: dict[str, tuple[Callable[..., Awaitable[str]], int]] = {
    "shopping_get_latest_order_url": (_latest_order_url, 0),
    "shopping_get_sku_latest_review_author": (_latest_review_author, 1),
    "shopping_get_sku_latest_review_rating": (_latest_review_rating, 1),
    "reddit_get_post_url": (_post_url, 1),
    "gitlab_get_project_memeber_role": (_member_role, 1),
}


def _helper_call(text: str) -> Callable[[PageContext], Awaitable[str]]:
    try:
        call = ast.parse(text.removeprefix(PREFIX).strip(), mode="eval").body
    except (SyntaxError, ValueError):
        call = None
    match call:
        case ast.Call(func=ast.Name(id=name), args=given, keywords=[]) if name in HELPERS:
            helper, count = HELPERS[name]
            given = [each for each in given if not (isinstance(each, ast.Name) and each.id == "__page__")]
            texts = [each.value for each in given if isinstance(each, ast.Constant) and isinstance(each.value, str)]
            if len(texts) == len(given) == count:
                return lambda context: helper(context, *texts)
    raise UsageError(f"{text!r} is not a call of one of WebArena's five helpers with plain texts")


def check_page_check(check: PageCheck) -> None:
    for text in (check.url, check.locator):
        if text.startswith(PREFIX):
            _helper_call(text)
    if check.locator.strip() and not check.locator.startswith((PREFIX, *SCRIPT_STARTS)):
        raise UsageError(f"the locator {check.locator!r} starts with none of document., [...document. and func:")
    if check.required_contents.exact_match is None and not check.required_contents.must_include:
        raise UsageError("required_contents has neither exact_match nor must_include")


async def page_holds(check: PageCheck, last: PageContext) -> bool:
    """Returns whether the check passes. `last` has the page on which the agent ended, with what it has typed."""
    url = await _helper_call(check.url)(last) if check.url.startswith(PREFIX) else check.url
    if url == "last":
        return contents_hold(check.required_contents, await _selected(check, last))
    async with await last.page.context.new_page() as page:
        await page.goto(url)
        with suppress(PlaywrightError):
            await page.wait_for_load_state("networkidle", timeout=SETTLE_MS)
        return contents_hold(check.required_contents, await _selected(check, PageContext(page, last.addresses)))


async def _selected(check: PageCheck, context: PageContext) -> str:
    if not check.locator.strip():
        return html.unescape(await context.page.content())
    if check.locator.startswith(PREFIX):
        return html.unescape(await _helper_call(check.locator)(context))
    with suppress(PlaywrightError):
        for action in check.prep_actions:
            await context.page.evaluate(f"() => {action}")
    try:
        # Through str(), as upstream: references expect "True" for a ticked box.
        return html.unescape(str(await context.page.evaluate(f"() => {check.locator}")))
    except PlaywrightError:
        return ""  # The element is not there, so this is the wrong page.
