"""The one browser that all contestants use. Each has a home folder of its own, in which Playwright would find none."""

from functools import cache

from playwright.sync_api import sync_playwright

from webuncertainty import Settings
from webuncertainty.tools.browser.launch import find_browser


@cache
def browser_path():
    with sync_playwright() as playwright:
        return find_browser(Settings().browser_path, playwright.chromium.executable_path)
