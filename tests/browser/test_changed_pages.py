"""A return shows what the server says now, or fails. Only a list of our own visits is taken back."""

import pytest
from aiohttp import web
from support.site import html, redirect

COUNTER = "<button onclick='out.textContent++'>More</button><p id=out>0</p>"
NEWS = {
    "a notice": ("", "<p>Sold out</p>"),
    "a price in a link": ("<a href=/buy>Buy for $10</a>", "<a href=/buy>Buy for $12</a>"),
    "a notice that is a link": ("", "<a href=/mug>Sold out</a>"),
    "a price after a link": ("<a href=/mug>Mug</a><p>$4", "<a href=/mug>Mug</a><p>$5"),
    "an offer that went": ("<a href=/offer>Half price today</a>", ""),
}


class Shop:
    """Its product pages list the others that a cookie says were viewed."""

    def __init__(self, site, offer=""):
        self.offer, self.prices = lambda viewed: offer, {"Kettle": 24, "Mug": 4, "Pan": 31}
        for name in self.prices:
            site[f"/{name.lower()}"] = lambda seen, name=name: self.product(name, seen)

    def product(self, name, seen):
        cookies = dict(pair.split("=") for pair in seen.headers.get("Cookie", "").split("; ") if pair)
        viewed = [each for each in cookies.get("viewed", "").split("-") if each not in ("", name)]
        cards = "".join(f"<li><a href=/{each.lower()}>{each}</a><p>${self.prices[each]}" for each in viewed)
        reply = html(f"""<title>{name}</title><h1>{name}</h1>{self.offer(viewed)}{COUNTER}
          {"<h2>Recently viewed</h2>" * bool(cards)}<ul>{cards}</ul>""")
        reply.set_cookie("viewed", "-".join([name, *viewed]), httponly=True)
        reply.set_cookie("sid", str(int(cookies.get("sid", 0)) + 1))
        return reply


async def tour(user, *names):
    return [await user.browser.open(f"{user.site.url}/{name}") for name in names]


@pytest.mark.parametrize("earlier", [(), ("pan",)], ids=["a new list", "a longer list"])
@pytest.mark.slow_except("a new list")
async def test_a_list_of_our_own_visits_is_taken_back(user, site, earlier):
    Shop(site)
    await tour(user, *earlier, "kettle")
    once, text = await user.do("click", "More"), await user.js("document.body.innerText")
    await tour(user, "mug")
    assert await user.go_to(once) == "cookies"
    assert await user.js("document.body.innerText") == text
    sessions = [int(seen.headers["Cookie"].partition("sid=")[2].split(";")[0]) for seen in site.requests("/kettle")[1:]]
    assert sessions == sorted(set(sessions)), "an outdated credential was sent"
    await tour(user, "pan")
    assert user.line('link "Mug"')


async def test_history_takes_such_a_list_back_too(user, site):
    Shop(site)
    _, kettle, _ = await tour(user, "pan", "kettle", "mug")
    tab = user.browser.driver.page
    assert await user.go_to(kettle) == "cookies"
    assert await tab.locator("li a").all_inner_texts() == ["Pan"]


@pytest.mark.parametrize(("old", "new"), NEWS.values(), ids=NEWS)
@pytest.mark.slow_except("a notice")
async def test_news_is_not_hidden(user, site, old, new):
    shop = Shop(site, old)
    await tour(user, "mug")
    [kettle] = await tour(user, "kettle")
    await user.do("click", "More")
    shop.offer = lambda _: new
    assert await user.go_to(kettle) is None


@pytest.mark.parametrize("news", ["a price in a link", "a notice that is a link", "a price after a link"])
@pytest.mark.slow_except("a price after a link")
async def test_news_that_depends_on_the_same_cookie_is_not_hidden(user, site, news):
    Shop(site).offer = lambda viewed: NEWS[news]["Mug" in viewed]
    site["/kettle"] = lambda seen, page=site.routes["/kettle"]: _without_the_list(page(seen))
    kettle, _ = await tour(user, "kettle", "mug")
    assert await user.go_to(kettle) is None


def _without_the_list(reply):
    reply.text = reply.text.partition(COUNTER)[0]
    return reply


async def test_a_price_within_the_list_is_not_hidden(user, site):
    shop = Shop(site)
    _, kettle, _ = await tour(user, "pan", "kettle", "mug")
    shop.prices["Pan"] = 35
    assert await user.go_to(kettle) is None


@pytest.mark.parametrize("caching", ["no-cache", "max-age=600"])
@pytest.mark.parametrize("fetched", [False, True], ids=["in the page", "fetched"])
@pytest.mark.slow
async def test_the_browsers_cache_hides_no_new_price(user, site, caching, fetched):
    price, headers = ["$10"], {"Cache-Control": caching}
    script = "<script>fetch('/price').then((reply) => reply.text()).then((text) => cost.append(text))</script>"
    site["/price"], site["/reviews"] = lambda _: web.Response(text=price[0], headers=headers), "Reviews"
    page = "<p id=cost>{}</p><a href=/reviews>Reviews</a>"
    start = await user.visit(lambda _: html(page.format(script if fetched else price[0]), **headers))
    await user.do("click", "Reviews")
    assert await user.go_to(start) == "history"
    await user.do("click", "Reviews")
    price[0] = "$12"
    assert await user.go_to(start) is None


@pytest.mark.slow
async def test_the_answer_to_a_write_is_not_asked_for_again(user, site):
    site["/save"], site["/help"] = lambda _: redirect("/saved"), "Help"
    site["/saved"] = lambda _: ("Saved." if len(site.requests("/saved")) == 1 else "") + "<a href=/help>Help</a>"
    await user.visit("<form method=post action=/save><button>Save</button></form>")
    saved = await user.do("click", "Save")
    for _ in range(2):
        await user.do("click", "Help")
        assert await user.go_to(saved) == "history"
    assert (len(site.writes), len(site.requests("/saved"))) == (1, 1)
