"""Real grids, virtual lists and admin lists, judged by the application's own data."""

import re

import pytest
from sites.libraries import REACT
from sites.npm import page_with
from support.browsing import browsing

from webuncertainty.evals.practice.hosting import log_in
from webuncertainty.evals.sites import MLflow, Wagtail

pytestmark = [pytest.mark.sites, pytest.mark.timeout(1200)]
READS = ["POST */search", "POST */search-datasets", "POST */traces/metrics"]
AG_GRID = """
import { AllCommunityModule, createGrid, ModuleRegistry } from "ag-grid-community";
ModuleRegistry.registerModules([AllCommunityModule]);
const months = Array.from({ length: 24 }, (_, month) => ({
  headerName: `Month ${month}`, valueGetter: ({ data }) => data.number * 100 + month,
}));
createGrid(document.getElementById("grid"), {
  columnDefs: [{ field: "number", pinned: "left", width: 500 }, ...months],
  rowData: Array.from({ length: 300 }, (_, index) => ({ number: (index * 7) % 300 + 1 })),
});
"""
VIRTUAL_LISTS = {
    "react-window@2.5.7": """
import { createRoot } from "react-dom/client";
import { List } from "react-window";
const Row = ({ index, style }) => <div style={style} onClick={() => fetch(`/open?row=${index}`)}>Row {index}.</div>;
createRoot(document.getElementById("list")).render(
  <List rowComponent={Row} rowCount={2000} rowHeight={25} rowProps={{}} style={{ height: 500 }} />);
""",
    "vue-virtual-scroller@2.0.0-beta.8": """
import "vue-virtual-scroller/dist/vue-virtual-scroller.css";
import { createApp, h } from "vue";
import { RecycleScroller } from "vue-virtual-scroller";
const items = Array.from({ length: 2000 }, (_, id) => ({ id }));
const row = ({ item }) => h("div", { onClick: () => fetch(`/open?row=${item.id}`) }, `Row ${item.id}.`);
createApp(() => h(RecycleScroller, { items, itemSize: 25, style: "height: 500px" }, row)).mount("#list");
""",
}


def rows(user, first_header):
    """The table in view, as a dict for each row."""
    lines = [re.sub(r" \((new|changed)\)$", "", line) for line in user.text.splitlines() if line.startswith("|")]
    table = [[cell.strip() for cell in line.split("|")[1:-1]] for line in lines]
    header = next(row for row in table if first_header in row)
    return [dict(zip(header, row, strict=True)) for row in table[table.index(header) + 1 :]]


async def read_across(user, key):
    """The rows in view, in order, with the columns from every sideways scroll."""
    whole = {}
    for _ in range(30):
        for row in rows(user, key):
            whole.setdefault(row[key], {}).update(row)
        await user.do("scroll", value="right")
        if "Nothing scrolled" in user.said:
            return list(whole.values())
    raise AssertionError("the grid has no right end")


async def test_mlflows_runs(tmp_path):
    with MLflow() as mlflow:
        async with browsing(tmp_path, read=READS, load_timeout=90) as user:
            await user.browser.open(mlflow.url)
            assert "Welcome to MLflow" in user.text
            assert not user.lines(r'"[^"]*css-')
            await user.browser.driver.page.goto("about:blank")
            await user.browser.open(mlflow.runs_url + "?orderByKey=metrics.%60accuracy%60")
            assert not user.lines(r'"[^"]*css-')
            await user.do("click", 'button "Columns"')
            await user.do("click", r'checkbox" in "Metrics')
            await user.do("press", value="Escape")
            stored = mlflow.query("select name, key, value from runs join latest_metrics using (run_uuid)")
            best_first = [name for name, key, _ in sorted(stored, key=lambda each: -each[2]) if key == "accuracy"]

            assert "more columns: scroll right" in user.text
            seen = (await read_across(user, "Run Name"))[:10]
            assert [row["Run Name"] for row in seen] == best_first[:10]
            shown = {(row["Run Name"], key): text for row in seen for key, text in row.items()}
            assert all(float(shown[name, key]) == value for name, key, value in stored if name in best_first[:10])

            for way in ("bottom", "up"):
                await user.do("scroll", value=way)
            names = [row["Run Name"] for row in rows(user, "Run Name")]
            assert len(names) >= 10
            assert names == best_first[best_first.index(names[0]) :][: len(names)]


async def test_ag_grid_sorted_and_scrolled(tmp_path, site):
    async with browsing(tmp_path, site, page_tokens=12000) as user:
        page = page_with(site, "<div id=grid style=height:400px></div>", AG_GRID, "ag-grid-community@36.3.0")
        await user.visit(page)
        await user.do("click", value="Number")
        await user.do("wait", value="1")
        sorted_ = await user.browser.refresh()
        seen = await read_across(user, "Number")
        months = [{"Number": str(n)} | {f"Month {m}": str(n * 100 + m) for m in range(24)} for n in range(1, 9)]
        assert seen[:8] == months
        assert await user.go_to(sorted_)
        assert rows(user, "Number")[0]["Month 0"] == "100"


@pytest.mark.parametrize("library", VIRTUAL_LISTS)
async def test_a_virtual_list(tmp_path, site, library):
    framework = REACT if library.startswith("react") else ["vue@3.5.13"]
    async with browsing(tmp_path, site) as user:
        await user.visit(page_with(site, "<div id=list></div>", VIRTUAL_LISTS[library], library, *framework))
        seen = set()
        for way in ("down", "down", "down", "up", "down"):
            numbers = [int(number) for number in re.findall(r'^\[\d+\] \w+ "Row (\d+)\."', user.text, re.MULTILINE)]
            assert numbers == list(range(numbers[0], numbers[-1] + 1))
            seen |= set(numbers)
            await user.do("scroll", value=way)
        assert seen >= set(range(70))
        await user.do("find", value="Row 777.")
        await user.do("click", r'"Row 777\."')
        assert [each.query for each in site.requests("/open")] == [{"row": "777"}]


async def test_djangos_admin_shows_the_way_to_its_next_page(tmp_path):
    with Wagtail() as wagtail:
        async with browsing(tmp_path) as user:
            await user.browser.driver.page.context.add_cookies(log_in(wagtail, wagtail.username)["cookies"])
            await user.browser.open(wagtail.url + "/django-admin/pages/book/")
            assert "left out: scroll down" in user.text
            for page, first in ((2, 101), (3, 201)):
                assert "250 books" in user.text
                await user.do("click", f'link "{page}"')
                assert [(rows(user, "Title")[0]["Title"],)] == wagtail.query(
                    "select title from pages_book where id = ?", first
                )
