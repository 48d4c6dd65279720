"""Redraws the report's pictures: a run on the Oscar shop, with scripted model replies that make some mistakes."""

import asyncio
import io
import os
import sys
import tempfile
from pathlib import Path

from PIL import Image
from playwright.sync_api import sync_playwright

from webuncertainty import Settings
from webuncertainty.cli.report import write_report
from webuncertainty.evals.sites import Oscar
from webuncertainty.tools.browser.launch import find_browser

HERE = Path(__file__).parent
sys.path.insert(0, str(HERE.parents[1] / "tests"))

from support.agent import Agent  # noqa: E402
from support.scripted import Endpoint, click, do, done, fill, go_on, option, predict, propose, score, step, subgoal  # noqa: E402
from support.verifiers import check, saying  # noqa: E402

TASK = "Save 12 Harbour Road, Bristol, BS1 4RN as my address, and put a kettle that has a warranty in my cart."
ADDRESS = {"First name": "Sample", "Last name": "Buyer", "First line of address": "12 Harbour Road", "City": "Bristol"}
WIDTH = 1200
# Each picture: the row that is chosen in it, and the first and last element that it shows.
PICTURES = {
    "report": (None, "header", ".pair"),
    "steps": ('#timeline .step:has-text("Steel Kettle")', "#steps", "#uncertainty"),
}


def change(*steps: dict, expected: str, seen: str) -> list:
    return [do(*steps), predict(expected), score(9, reason="The task asks for it."), score(9, done=True, reason=seen)]


SCRIPT = [
    subgoal("Sign in"),
    change(
        fill("Email address", Oscar.username),
        fill("Password", "{{SHOP_PASSWORD}}"),
        click("Log In"),
        expected="The customer is signed in.",
        seen="The address form shows.",
    ),
    subgoal("Save the address", uncertainty=0.1),
    change(
        *(fill(*each) for each in ADDRESS.items()),
        fill("Post/Zip-code", "BS1 4RN"),
        step("select", "Country", "United Kingdom"),
        click("Save"),
        expected="The address is added to the address book.",
        seen="The address book lists it.",
    ),
    go_on(0.65),
    ("Subgoal", {"subgoal": "Find a kettle that has a warranty"}),
    do(fill("Search", "kettle"), step("press", "Search", "Enter")),
    score(7, reason="Two kettles are listed, but not their warranties."),
    propose(
        option(click("Add to cart"), confidence=0.86),
        option(click("Steel Kettle"), confidence=0.85),
        option(click("Electric Kettle"), confidence=0.8),
    ),
    predict("A kettle is added to the cart."),
    score(2, reason="It is not known yet whether this kettle has a warranty."),
    score(3, reason="This kettle's description names no warranty.", notes=["Steel Kettle: no warranty."]),
    score(10, done=True, reason="This kettle has a 2 year warranty."),
    subgoal("Add the Electric Kettle to the cart", uncertainty=0.15),
    change(click("Add to cart"), expected="One Electric Kettle is added to the cart.", seen="The shop confirms it."),
    done(
        "Your address is saved, and the Electric Kettle, with a 2 year warranty, is in your cart.",
        0.93,
        evidence=[
            "12 Harbour Road",
            "Has five temperatures and a 2 year warranty.",
        ],
        delivered=["write"],
    ),
    saying(
        check("holds", "12 Harbour Road", "The address book has 12 Harbour Road, Bristol, BS1 4RN"),
        check("holds", "Electric Kettle", "The cart holds a kettle that has a warranty"),
    ),
]


def photograph(report: Path) -> None:
    with sync_playwright() as playwright:
        path = find_browser(Settings().browser_path, playwright.chromium.executable_path)
        browser = playwright.chromium.launch(executable_path=path)
        for scheme in ("light", "dark"):
            page = browser.new_page(color_scheme=scheme, viewport={"width": WIDTH, "height": 1200})
            page.goto(report.as_uri())
            for name, (row, first, last) in PICTURES.items():
                if row:
                    page.locator(row).click()
                page.mouse.move(0, 0)
                page.evaluate("scrollTo(0, 0)")
                top, end = (page.locator(each).bounding_box() for each in (first, last))
                y = max(top["y"] - 16, 0)
                clip = {"x": 0, "y": y, "width": WIDTH, "height": end["y"] + end["height"] + 16 - y}
                shot = Image.open(io.BytesIO(page.screenshot(full_page=True, clip=clip)))
                shot.save(HERE / f"{name}-{scheme}.webp", quality=88, method=6)


if __name__ == "__main__":
    with Oscar() as shop, Endpoint() as llm:
        llm.add(*SCRIPT)
        os.environ["SHOP_PASSWORD"] = shop.password
        agent = Agent(llm, shop, Path(tempfile.mkdtemp()))
        options = {"screenshots": True, "viewport": "1024x640", "secret": ["SHOP_PASSWORD"]}
        approving = {"writes": "ask", "on_interrupt": lambda _: {"approve": True}}
        result = asyncio.run(agent.run(TASK, "/accounts/addresses/add/", **options, **approving))
    print(report := write_report(result.run_dir))
    photograph(report)
