"""`collect` on real grids, virtual lists and applications, judged by the data that each was given."""

import json

import pytest
from sites.libraries import REACT
from sites.npm import page_with
from sites.test_grids import AG_GRID, READS
from support.browsing import browsing
from tables.lists import cells, collect

from webuncertainty.evals.practice.hosting import log_in
from webuncertainty.evals.sites import MLflow, Roundup, Wagtail

pytestmark = [pytest.mark.sites, pytest.mark.timeout(1200)]
# Each row comes three times in a row, so only their positions tell them apart.
PEOPLE = [{"name": f"Person {at // 3}", "pay": f"${at // 3 * 7:,}.25"} for at in range(600)]
HEAD = f"""import {{ createRoot }} from "react-dom/client";
const people = {json.dumps(PEOPLE)}, place = document.getElementById("list");
const show = (app) => createRoot(place).render(app);
const Fields = ({{ of }}) => <><b className="name">{{of.name}}</b> <i className="pay">{{of.pay}}</i></>;
"""
MUI = (
    "@mui/x-data-grid@9.17.0",
    "@mui/material@9.6.0",
    "@mui/system@9.6.0",
    "@emotion/react@11.14.0",
    "@emotion/styled@11.14.1",
)
# By name: the packages, the script and the control for the next page.
LISTS = {
    "react-window": (
        ["react-window@2.5.7"],
        """import { List } from "react-window";
        const Row = ({ index, style }) => <div style={style}><Fields of={people[index]} /></div>;
        show(<List rowComponent={Row} rowCount={600} rowHeight={25} rowProps={{}} style={{ height: 500 }} />);""",
        None,
    ),
    "vue-virtual-scroller": (
        ["vue-virtual-scroller@2.0.0-beta.8", "vue@3.5.13"],
        """import "vue-virtual-scroller/dist/vue-virtual-scroller.css";
        import { createApp, h } from "vue";
        import { RecycleScroller } from "vue-virtual-scroller";
        const items = people.map((person, id) => ({ ...person, id }));
        const row = ({ item }) => [h("b", { class: "name" }, item.name), h("i", { class: "pay" }, item.pay)];
        createApp(() => h(RecycleScroller, { items, itemSize: 25, style: "height: 500px" }, row)).mount(place);""",
        None,
    ),
    "react-virtuoso, endless, with uneven rows": (
        ["react-virtuoso@4.18.21"],
        """import { useState } from "react";
        import { Virtuoso } from "react-virtuoso";
        function App() {
          const [count, setCount] = useState(100);
          const more = () => fetch("/").then(() => setTimeout(() => setCount((count) => count + 100), 200));
          const row = (at, person) => <p style={{ margin: 0, height: 20 + (at * 37) % 50 }}><Fields of={person} /></p>;
          return <Virtuoso useWindowScroll data={people.slice(0, count)} endReached={more} itemContent={row} />;
        }
        show(<App />);""",
        None,
    ),
    "MUI X Data Grid, paged and virtual": (
        MUI,
        """import { DataGrid } from "@mui/x-data-grid";
        const columns = [{ field: "name", headerName: "Name", width: 200 }, { field: "pay", headerName: "Pay" }];
        const rows = people.map((each, id) => ({ ...each, id }));
        show(<div style={{ height: 500 }}><DataGrid columns={columns} rows={rows} /></div>);""",
        "Go to next page",
    ),
    "Tabulator": (
        ["tabulator-tables@6.5.3"],
        """import "tabulator-tables/dist/css/tabulator.css";
        import { TabulatorFull } from "tabulator-tables";
        const columns = [{ title: "Name", field: "name" }, { title: "Pay", field: "pay" }];
        new TabulatorFull(place, { data: people, height: 500, columns });""",
        None,
    ),
    "DataTables, paged, with a fixed header": (
        ["datatables.net-dt@3.1.2"],
        """import "datatables.net-dt/css/dataTables.dataTables.css";
        import DataTable from "datatables.net-dt";
        const columns = [{ title: "Name", data: "name" }, { title: "Pay", data: "pay" }];
        const table = place.appendChild(document.createElement("table"));
        new DataTable(table, { data: people, columns, order: [], pageLength: 50, scrollY: 300 });""",
        '"Next"',
    ),
    "AG Grid, loading blocks as it scrolls": (
        ["ag-grid-community@36.3.0"],
        """import { AllCommunityModule, createGrid, ModuleRegistry } from "ag-grid-community";
        ModuleRegistry.registerModules([AllCommunityModule]);
        const getRows = ({ startRow, endRow, successCallback }) => fetch("/").then(() => setTimeout(
          () => successCallback(people.slice(startRow, endRow), endRow >= 600 ? 600 : -1), 200));
        place.style.height = "500px";
        const columnDefs = [{ field: "name" }, { field: "pay" }];
        createGrid(place, { columnDefs, rowModelType: "infinite", datasource: { getRows } });""",
        None,
    ),
}


@pytest.mark.parametrize("name", LISTS)
async def test_a_library(tmp_path, site, name):
    packages, script, control = LISTS[name]
    async with browsing(tmp_path, site) as user:
        await user.visit(page_with(site, "<div id=list></div>", HEAD + script, *packages, *REACT))
        entry, rows = await collect(user, "Person 2", control)
    assert (cells(rows, "name", "pay"), entry.incomplete) == ([list(each.values()) for each in PEOPLE], "")
    assert "could not return" not in user.said


async def test_ag_grid_that_draws_only_the_rows_and_columns_in_view(tmp_path, site):
    async with browsing(tmp_path, site) as user:
        await user.visit(page_with(site, "<div id=grid style=height:700px></div>", AG_GRID, "ag-grid-community@36.3.0"))
        entry, rows = await collect(user, "1501")
    numbers = [(index * 7) % 300 + 1 for index in range(300)]
    expected = [{"number": str(n)} | {f"month_{m}": str(n * 100 + m) for m in range(24)} for n in numbers]
    assert (rows, entry.incomplete) == ([row | {"_url": site.url + "/"} for row in expected], "")


async def test_djangos_admin_which_has_only_page_numbers(tmp_path):
    with Wagtail() as wagtail:
        async with browsing(tmp_path) as user:
            await user.browser.driver.page.context.add_cookies(log_in(wagtail, wagtail.username)["cookies"])
            await user.browser.open(wagtail.url + "/django-admin/pages/book/")
            titles = wagtail.query("select title from pages_book order by id")
            entry, rows = await collect(user, titles[0][0], 'link "2"')
    assert ([(row["title"],) for row in rows], entry.incomplete) == (titles, "")


async def test_roundups_issues_in_groups_within_a_layout_table(tmp_path):
    with Roundup() as roundup:
        async with browsing(tmp_path) as user:
            await user.browser.open(roundup.url + "/issue?@columns=id,title&@group=priority&@sort=id&@pagesize=7")
            stored = roundup.query(
                "select cast(i.id as text), _title, _name from _issue i join _priority p on p.id = _priority "
                "order by _order, i.id"
            )
            entry, rows = await collect(user, stored[0][1], 'link "next')
    assert (cells(rows, "id", "title", "section"), entry.incomplete) == (list(map(list, stored)), "")


async def test_mlflows_runs_which_are_read_by_post(tmp_path):
    with MLflow() as mlflow:
        async with browsing(tmp_path, read=READS, load_timeout=90) as user:
            await user.browser.open(mlflow.runs_url)
            names = [name for (name,) in mlflow.query("select name from runs order by start_time desc")]
            entry, rows = await collect(user, names[0])
    assert (sorted(row["run_name"] for row in rows), entry.incomplete) == (sorted(names), "")


async def test_150_000_rows(tmp_path, site):
    def page(seen):
        first = int(seen.query.get("from", 0))
        rows = "".join(f"<tr><td>{at}<td>${at:,}.10" for at in range(first, first + 7500))
        onward = f"<a href=?from={first + 7500}>Next</a>" if first + 7500 < 150_000 else ""
        return f"{onward}<table style=table-layout:fixed;width:400px><tr><th>ID<th>Sum{rows}</table>"

    async with browsing(tmp_path, site) as user:
        await user.visit(page)
        entry, _ = await collect(user, "$5.10", "Next")
        totals = user.browser.driver.tables.select("select count(distinct id), sum(sum) from t1").rows
    assert (entry.count, entry.incomplete, totals) == (150_000, "", [[150_000, sum(range(150_000)) + 15_000]])
