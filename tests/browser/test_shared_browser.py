"""The tests' shared browser hands nothing on from one run to the next."""

import pytest
from support.agent import browsers_of
from support.browsing import browsing

LEAVE = "document.cookie = 'a=1'; localStorage.a = sessionStorage.a = window.name = 1"
LEFT = "[document.cookie, localStorage.length, sessionStorage.length, window.name, history.length]"


@pytest.mark.parametrize("leaves_the_origin", [False, True])
@pytest.mark.slow_except("False")
async def test_a_second_run_on_the_same_site_starts_as_the_first_did(tmp_path_factory, site, leaves_the_origin):
    browsers = []
    for _ in range(2):
        async with browsing(tmp_path_factory.mktemp("run"), site) as user:
            await user.visit("Hello")
            assert await user.js(LEFT) == ["", 0, 0, "", 2]
            await user.js(LEAVE)
            if leaves_the_origin:
                await user.browser.open(site.other_url)
            browsers.append(user.browser.driver.launched.browser)
            assert browsers_of()
    assert browsers[0] is browsers[1]
