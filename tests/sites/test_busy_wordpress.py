"""WordPress's block editor on a processor that Chromium slows down."""

import pytest
from sites.test_seeded_clicks import WordPressAdmin, saved_session
from support.browsing import browsing

from webuncertainty.evals.sites import WordPress

pytestmark = [pytest.mark.sites, pytest.mark.timeout(900)]


async def test_the_first_view_of_the_editor_has_its_data(tmp_path):
    with WordPress() as site:
        ((title,),) = site.query("select post_title from wp_posts where ID = 4")
        session = saved_session(WordPressAdmin, site, tmp_path)
        async with browsing(tmp_path, session=session, load_timeout=90) as user:
            await user.browser.driver.tabs.current.cdp.send("Emulation.setCPUThrottlingRate", {"rate": 10})
            await user.browser.open(f"{site.url}/wp-admin/post.php?post=4&action=edit")
            assert title in user.text
            assert user.line('combobox "Author"')  # These two wait for data that the editor asks for late.
            assert user.line('button "Categories"')
