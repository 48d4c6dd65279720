import sqlite3
from contextlib import closing

import pytest
from tables.lists import rows_of

from webuncertainty.core.errors import StepError
from webuncertainty.core.text import estimate_tokens
from webuncertainty.tools.tables import database
from webuncertainty.tools.tables.catalog import describe
from webuncertainty.tools.tables.store import Tables
from webuncertainty.tools.tables.table import Table

FOREVER = "with recursive n(i) as (select 1 union all select i + 1 from n) "


@pytest.fixture
def tables(tmp_path):
    tables = Tables(tmp_path)
    rows = [[str(at), "007", "$0.10", "Ann" if at % 2 else "=Bo"] for at in range(1, 1001)]
    tables.add_collected(Table(["id", "zip", "price", "order"], rows), "https://shop.test", "")
    return tables


def test_sums_are_exact_and_ids_sort_as_numbers(tables):
    sql = 'select "order", sum(price * 3) as total, avg(price), max(id), min(zip) from t1 where id > 99 group by 1;'
    entry = tables.query(sql)
    assert (entry.name, entry.grounded, tables.files()[-1]) == ("t2", True, str(tables.path("t2")))
    assert rows_of(tables.path("t2")) == [
        {"order": "'=Bo", "total": "135.3", "avg_price": "0.1", "max_id": "1000", "min_zip": "007"},
        {"order": "Ann", "total": "135", "avg_price": "0.1", "max_id": "999", "min_zip": "007"},
    ]
    running = "select sum(total) over (order by total rows 1 preceding), value from t2, json_each('[1]')"
    assert tables.select(running).rows == [[135, 1], [270.3, 1]]
    assert not tables.query("with x as (select 42) select count(*) from x").grounded
    assert tables.query("select count(*) from T1").grounded


@pytest.mark.parametrize(
    ("sql", "said"),
    [
        ("select cost from t1", "no such column: cost"),
        ('select "cost" from t1', "no such column: cost"),
        ('select sum("order") from t1', "got the text 'Ann'"),
        ("select * from t9", "no such table: t9"),
    ],
)
def test_an_error_comes_with_the_columns(tables, sql, said):
    with pytest.raises(StepError, match=rf'{said}.* t1\(id, zip, price, "order"\)'):
        tables.query(sql)
    assert len(tables.entries()) == 1


def test_nothing_but_the_tables_can_be_read_and_nothing_can_be_changed(tables, tmp_path):
    with closing(sqlite3.connect(tmp_path / "other.db")) as other:
        other.execute("create table private (a)")
    before = {path: path.read_bytes() for path in tmp_path.rglob("*.*")}
    for sql in (
        f"attach '{tmp_path}/other.db' as other",
        f"vacuum into '{tmp_path}/copy.db'",
        f"select load_extension('{tmp_path}/none')",
        f"select readfile('{tmp_path}/other.db')",
        "select * from pragma_database_list",
        "select sql from sqlite_master",
        "pragma hard_heap_limit = 0",
        "select 1; drop table t1",
        "with x as (select 1) delete from t1",
        "create temp table x (a)",
        "-- nothing",
    ):
        with pytest.raises(StepError, match=r"only one SELECT|no such function"):
            tables.query(sql)
    assert {path: path.read_bytes() for path in tmp_path.rglob("*.*")} == before


def test_the_caps_on_time_memory_and_rows(tables, monkeypatch):
    monkeypatch.setattr(database, "QUERY_MEMORY", 20_000_000)
    monkeypatch.setattr(database, "MOST_ROWS", 5000)
    with pytest.raises(StepError, match=r"ran for over 0\.1 s"):
        tables.select(FOREVER + "select count(*) from n", seconds=0.1)
    with pytest.raises(StepError, match="over 20 MB of memory"):
        tables.select(FOREVER + "select i, zeroblob(10000) || i from n order by 2")
    with pytest.raises(StepError, match="over the limit of 5,000 rows"):
        tables.select(FOREVER + "select i from n")


def test_downloads_become_tables_under_their_stems(tables, tmp_path):
    (tmp_path / "downloads").mkdir()
    files = {"Orders (2).csv": "a;b\n1;2,5\n", "t2.json": '[{"a": 1}]', "bad.csv": "a,b\n1,2,3\n", "note.pdf": ""}
    for name, text in files.items():
        (tmp_path / "downloads" / name).write_text(text)
    assert tables.select("select b from orders_2 join file_t2 using (a)").rows == [[2.5]]
    headings = [each.heading for each in describe(Tables(tmp_path).current())]
    assert len(headings) == 4
    assert "bad.csv is no table: line 2: it has more cells than the header" in headings[2]


def test_what_the_model_is_told_stays_short_and_names_every_table(tables):
    wide = tables.query("select *, hex(zeroblob(500)) from t1")
    entries = [wide.model_copy(update={"name": f"t{number}"}) for number in range(1, 41)]
    told = describe(entries)
    assert all(each.heading.startswith(f"t{at}") and "1,000 rows" in each.heading for at, each in enumerate(told, 1))
    assert told[-1].rows
    assert sum(estimate_tokens(" ".join([each.heading, *each.details, *each.rows])) for each in told) < 4000
