"""The floor: one task by bare Playwright, with the selectors given. URL BROWSER STEPS_AS_JSON FLAG..."""

import json
import sys

from playwright.sync_api import sync_playwright


def perform(page, op, css, value):
    target = page.locator(css).first
    if op == "click":
        target.click()
        page.wait_for_load_state()
    elif op == "type":
        target.fill(value)
    else:
        target.select_option(label=value)


url, executable, steps, *flags = sys.argv[1:]
with sync_playwright() as playwright:
    page = playwright.chromium.launch(executable_path=executable, args=flags).new_page(
        viewport={"width": 1280, "height": 800}
    )
    page.goto(url)
    *first, last = json.loads(steps)
    for step in first:
        perform(page, *step)
    # Each task ends with a write, which MiniWoB++ reports by an XHR.
    with page.expect_response(lambda reply: reply.request.method == "POST" or reply.request.resource_type == "xhr"):
        perform(page, *last)
