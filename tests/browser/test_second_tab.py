"""The tab in which a look at the site loads its pages. It is kept for the next look, which must not notice."""

import asyncio

import pytest

from webuncertainty.tools.browser.second_tab import load_anew, second_tab

TWENTY_FRAMES = """(async () => {
  for (let frame = 0; frame < 20; frame++) document.body.append(await new Promise(requestAnimationFrame));
})()"""


async def look(user, path):
    driver = user.browser.driver
    async with second_tab(driver):
        page = await load_anew(driver, user.site.url + path, [], keeps_alerts=True)
        return driver.page, [line.text for line in page.lines]


async def test_it_is_kept_blank_and_gets_the_session_storage_of_the_first_tab_anew(user, site):
    site["/who"] = "<script>document.write(sessionStorage.name ?? 'nobody')</script>"
    await user.visit("Hello")
    first, shown = await look(user, "/who")
    assert (first.url, shown) == ("about:blank", ["nobody"])
    await user.js("sessionStorage.name = 'Ada'")
    await user.browser.refresh()
    assert await look(user, "/who") == (first, ["Ada"])


@pytest.mark.slow_except("stores")
@pytest.mark.parametrize(
    "script",
    ["sessionStorage.list = 'kept'", "onbeforeunload = (event) => event.preventDefault()"],
    ids=["stores", "will not be left"],
)
async def test_one_that_cannot_be_emptied_is_closed(user, site, script):
    site["/list"] = f"<script>document.write(sessionStorage.list ?? 'fresh'); {script}</script>"
    await user.visit("Hello")
    for _ in range(2):
        tab, shown = await look(user, "/list")
        assert shown == ["fresh"] and tab.is_closed()
    assert user.browser.driver.take_notices() == []


@pytest.mark.slow_except("alone")
@pytest.mark.parametrize("has_popup", [False, True], ids=["alone", "with a popup"])
async def test_the_first_tab_draws_at_full_speed_after_a_look(user, site, has_popup):
    site["/list"] = "<script>sessionStorage.list = 'kept'</script>" if has_popup else "A list"
    await user.visit("<a href=/list target=_blank>Open</a>")
    if has_popup:
        await user.do("click", "Open")
        await user.do("switch_tab", value="1")
    await look(user, "/list")
    await user.visit("Hello")
    await asyncio.wait_for(user.js(TWENTY_FRAMES), 8)  # Behind another tab, each takes a second.
