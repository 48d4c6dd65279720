"""The manual's examples run, its links and flags exist, and its reference matches the source."""

import asyncio
import json
import re
import runpy
from pathlib import Path

import pytest
from playwright.async_api import BrowserType, async_playwright
from support.scripted import click, foresee, last_turn, option, turn

from webuncertainty import Result, Settings
from webuncertainty.cli import COMMANDS, main
from webuncertainty.tools.browser.launch import find_browser

ROOT = Path(__file__).parents[2]
MANUAL = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]
LINKING = [*MANUAL, ROOT / "CHANGELOG.md", *sorted(ROOT.glob("notebooks/*.ipynb"))]
FLAG = re.compile(r"(?<![\w-])--[a-z][a-z-]*[a-z]\b")
OTHER_PROGRAMS = ("python", "pytest", "pip", "make", "langgraph", ".venv/", "--remote-debugging-port")


def examples(page):
    return re.findall(r"^```python\n(.*?)^```", page.read_text(), re.MULTILINE | re.DOTALL)


def shopper(call):
    buying = call.line("Task: ").startswith("Buy") and "Last action" not in call.user
    return (turn(option(click("Buy")), subgoals=["Buy"]) if buying else last_turn())[1]


@pytest.fixture
def any_chromium(monkeypatch):
    """Lets an example's plain `launch()` work on a machine that has Chrome and not Playwright's own browser."""
    launch = BrowserType.launch

    def launch_found(self, **options):
        found = find_browser(Settings().browser_path, self.executable_path)
        return launch(self, **{"executable_path": found} | options)

    monkeypatch.setattr(BrowserType, "launch", launch_found)


async def on_a_new_page(function):
    async with async_playwright() as playwright:
        await function(await (await playwright.chromium.launch()).new_page())


@pytest.mark.usefixtures("any_chromium")
@pytest.mark.parametrize("page", [page for page in MANUAL if examples(page)], ids=lambda page: page.name)
def test_the_python_examples_run(page, llm, order_form, tmp_path, monkeypatch, shared_browser):
    monkeypatch.setattr("asyncio.run", shared_browser.loop.run_until_complete)  # so that sync calls can share it
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("OPENAI_BASE_URL", llm.base_url)
    monkeypatch.setenv("OPENAI_API_KEY", "scripted")
    llm.always(("Turn", shopper), foresee(), ("Data", {"data": {"name": "kettle", "price": 12}}))
    names = {"__name__": "__main__"}
    for example in examples(page):
        earlier, orders = set(tmp_path.glob("runs/*/result.json")), len(order_form.requests("/buy"))
        exec(compile(example.replace("https://example.com", order_form.url), str(page), "exec"), names)
        assert not llm.problems
        written = set(tmp_path.glob("runs/*/result.json")) - earlier
        statuses = {json.loads(path.read_text())["status"] for path in written}
        if "guard(" in example:  # It runs no agent, so its result is the one order that it permits.
            if "buy" in names:
                asyncio.run(on_a_new_page(names["buy"]))
            assert len(order_form.requests("/buy")) == orders + 1, example
        elif "evals.sites" not in example:
            assert statuses == {"done"}, example


@pytest.mark.parametrize("page", LINKING, ids=lambda page: page.name)
def test_links_lead_to_a_file_and_a_heading(page):
    for path, anchor in re.findall(r'(?:\]\(|src="|srcset=")(?!http)([^)"#\s]*)#?([^)"\s]*)[)"]', page.read_text()):
        target = page.parent / path if path else page
        assert target.exists(), path
        headings = re.findall(r"^#+ (.*)", target.read_text(), re.MULTILINE) if anchor else [""]
        assert anchor in [re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings]


def test_the_readme_links_to_every_page():
    assert [page.name for page in MANUAL[1:] if f"(docs/{page.name})" not in MANUAL[0].read_text()] == []


def code_in(page):
    """Returns each line of the page's shell blocks, and each span of code in its prose."""
    text = page.read_text().replace("\\\n", " ")
    blocks = re.findall(r"^```sh\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    prose = re.sub(r"^```.*?^```", "", text, flags=re.MULTILINE | re.DOTALL)
    return "".join(blocks).splitlines() + re.findall(r"`([^`]+)`", prose)


def flags_of(command, capsys):
    def helped(flag):
        with pytest.raises(SystemExit):
            main([command, flag])
        return capsys.readouterr().out

    text = helped("--help")
    text = helped("--help-all") if "--help-all" in text else text
    return {flag for line in re.findall(r"^  (-.*?)(?:  |$)", text, re.MULTILINE) for flag in FLAG.findall(line)}


def test_the_commands_and_flags_that_are_named_exist(capsys):
    flags = {command: flags_of(command, capsys) for command in COMMANDS}
    flags["COMMAND"] = set().union(*flags.values())
    unknown = []
    for page in MANUAL:
        for code in code_in(page):
            words = code.rpartition("webuncertainty ")[2].split() or [""]
            if "webuncertainty " in code or words[0] in flags:
                known = flags[words[0]]
            elif any(word.startswith(OTHER_PROGRAMS) for word in words):
                continue
            else:
                known = flags["COMMAND"]
            unknown += [(page.name, flag) for flag in FLAG.findall(code) if flag not in known]
    assert unknown == []


def test_every_field_of_the_result_is_described():
    page = (ROOT / "docs/results.md").read_text()
    assert [name for name in Result.model_fields if f"`{name}`" not in page] == []


def test_the_generated_parts_are_current():
    for page, text in runpy.run_path(str(ROOT / "docs/generate.py"))["pages"]().items():
        assert page.read_text("utf-8") == text, "run python docs/generate.py"
