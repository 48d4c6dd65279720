"""The floor: one task by bare Playwright, with the selectors given. URL BROWSER STEPS_AS_JSON FLAG..."""

import json
import sys

from playwright.sync_api import sync_playwright

url, executable, steps, *flags = sys.argv[1:]
with sync_playwright() as playwright:
    page = playwright.chromium.launch(executable_path=executable, args=flags).new_page(
        viewport={"width": 1280, "height": 800}
    )
    page.goto(url)
    for op, css, value in json.loads(steps):
        target = page.locator(css).first
        if op == "click":
            target.click()
            page.wait_for_load_state()
        elif op == "type":
            target.fill(value)
        else:
            target.select_option(label=value)
    page.wait_for_load_state("networkidle")
