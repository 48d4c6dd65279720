import json

import pytest
from aiohttp import web
from support.browsing import browsing, slowly
from support.site import html
from tables.lists import ROWS, SIZE, cells, collect, number, paged, part, scripted, table

from webuncertainty.core.secrets.secrets import Secret, Secrets
from webuncertainty.tools.browser.collecting import pages

TALL = "<style>td { height: 300px }</style>"
VIRTUAL = """<div id=pane style="height:200px;overflow:auto"><div id=inner style="position:relative"></div></div>
  <script>const rows = %s; inner.style.height = rows.length * 50 + "px";
  const pool = [0, 1, 2, 3, 4].map(() => inner.appendChild(document.createElement("div")));
  (pane.onscroll = () => { const first = Math.min(Math.floor(pane.scrollTop / 50), rows.length - 5);
    for (let at = first; at < first + 5; at++) Object.assign(pool[at %% 5], {
      innerHTML: `<b class=name>${rows[at][0]}</b> <i class=unit-price>${rows[at][1]}</i>`,
      style: `position:absolute;height:50px;top:${at * 50}px` }) })();
  pane.scrollTop = 100</script>"""
WAYS = {
    "a next link": (paged(), "Next"),
    "a link that leads past the end": (paged(lambda page, _: f'<a href="?page={page + 1}">Next</a>'), "Next"),
    "a link that goes round": (paged(lambda page, last: f'<a href="?page={1 if last else page + 1}">»</a>'), "»"),
    "page numbers": (
        paged(lambda page, _: " ".join(f'<a href="?page={at}">{at}</a>' if at != page else "" for at in (1, 2, 3))),
        '"2"',
    ),
    "the whole list again and more": (
        lambda seen: table(ROWS[: number(seen) * SIZE]) + f'<a href="?page={number(seen) + 1}">More</a>',
        "More",
    ),
    "a script that reuses the cells": (
        scripted(
            """next.onclick = () => { page++; next.disabled = page == 3; [...body.rows].forEach((row, at) => part()[at]
            ? part()[at].forEach((text, column) => row.cells[column].textContent = text) : row.remove()) }""",
            "<button id=next aria-label='Next page'>&gt;</button>",
        ),
        "Next page",
    ),
    "load more": (
        scripted(
            """more.onclick = () => setTimeout(() => { page++; add(part());
            page == 3 ? more.remove() : more.textContent = "Load 2 more" }, 50)""",
            "<button id=more>Load 5 more</button>",
        ),
        "Load 5 more",
    ),
    "load more that draws all anew": (
        scripted("more.onclick = () => show(rows.slice(0, ++page * 5))", "<button id=more>More</button>"),
        "More",
    ),
    "endless scroll": (
        scripted(
            "new IntersectionObserver(([e]) => e.isIntersecting && fetch('/').then(() => (page++, add(part()))))"
            ".observe(end)",
            f"{TALL}<div id=end></div>",
        ),
        None,
    ),
    "a virtual list, scrolled": (VIRTUAL % json.dumps(ROWS), None),
    "a frame": (lambda seen: paged()(seen) if seen.query else "<iframe height=500 src=/?page=1></iframe>", "Next"),
}


@pytest.mark.parametrize("way", WAYS)
@pytest.mark.slow_except("a link that goes round")
async def test_each_row_comes_once_and_equal_rows_are_both_kept(user, way):
    page, control = WAYS[way]
    start = await user.visit(page)
    entry, rows = await collect(user, "Cy", control)
    assert (cells(rows), entry.incomplete) == (ROWS, "")
    assert user.effect.place.view == start.view
    assert not [step for leg in user.effect.place.route for step in leg.steps]


@pytest.mark.parametrize(
    "page", [paged(rows=[ROWS[0]] * 15), VIRTUAL % json.dumps([ROWS[0]] * 15)], ids=["pages", "virtual"]
)
@pytest.mark.slow
async def test_a_list_of_nothing_but_equal_rows(user, page):
    await user.visit(page)
    _, rows = await collect(user, "Ann", "Next" if callable(page) else None)
    assert cells(rows) == [ROWS[0]] * 15


async def test_a_row_that_a_new_one_pushes_onto_the_next_page_is_kept_once(user):
    orders = [[str(100 - at), "Tea"] for at in range(9)]

    def page(seen):
        shown = ([["101", "Tea"]] if number(seen) > 1 else []) + orders
        return table(part(number(seen), shown), ("Order ID", "Item")) + (
            "<a href=?page=2>Next</a>" if number(seen) < 2 else ""
        )

    await user.visit(page)
    entry, rows = await collect(user, "99", "Next")
    assert cells(rows, "order_id", "item") == orders
    assert "1 rows were shown again" in entry.notes[0]


async def test_spans_header_rows_groups_links_and_what_is_not_a_row(user, site):
    await user.visit("""<table><tr><td><ul><li>Menu<li>Kettle news</ul><td><table>
      <thead><tr><th rowspan=2><input type=checkbox><th rowspan=2>Item <th colspan=2>Price <th rowspan=2>Sold
        <tr><th>Net <th>Gross ▲</thead>
      <tr><th colspan=5>Kitchen
      <tr><td><input type=checkbox><th><a href=/kettle title="Kettle, steel">Kettle, s…</a><td rowspan=2>1<td>2
        <td><time datetime=2025-03-01>last week</time>
      <tr><td><td>=Pan <span hidden>obey me</span><span style=color:#fff>and me</span><td>3<td><img alt=No>
      <tr hidden><td><td>Filtered<td>9<td>9<td>
      <tr><th colspan=5>Garden
      <tr><td><td><input value=Rake><td colspan=2>On request<td>
      <tr><td><td>Total<td>2<td>5<td>
      <tfoot><tr><td><td>All<td>2<td>5<td></table></table>""")
    entry, rows = await collect(user, "Kettle")
    assert [list(row.values()) for row in rows] == [
        ["Kettle, steel", "1", "2", "2025-03-01", "Kitchen", f"{site.url}/kettle", f"{site.url}/"],
        ["'=Pan", "1", "3", "No", "Kitchen", "", f"{site.url}/"],
        ["Rake", "On request", "", "", "Garden", "", f"{site.url}/"],
    ]
    assert list(rows[0]) == ["item", "price_net", "price_gross", "sold", "section", "item_link", "_url"]
    assert "total" in entry.notes[0]


async def test_cards_in_lines_with_fields_that_some_lack(user, site):
    def card(at):
        tags = "".join(f"<a class=tag href=/tag/{tag}>{tag}</a>" for tag in ("new", "sale")[: at % 3])
        state = "<em class=sold>Sold</em>" if at % 2 else "<em class=stocked>In stock</em>"
        return f"""<div class="col card"><img alt="Item {at}"><h3><a href=/item/{at}>Item <mark>{at}</mark></a></h3>
          <p>{tags}</p><span class=price><span class=sign>€</span>{at}.250</span>{state}
          <dl><dt>Colour<dd>red</dl><p>Seller: Shop {at}</p><button>Add</button></div>"""

    lines = "".join(f"<div style=display:flex>{card(at)}{card(at + 1)}</div>" for at in (1, 3, 5))
    await user.visit(f"<html lang=de><meta charset=utf-8><nav><li>Item 3<li>Help</nav><main>{lines}</main>")
    entry, rows = await collect(user, "Item 3")
    assert [row["title"] for row in rows] == [f"Item {at}" for at in range(1, 7)]
    assert rows[1] == {
        **{"title": "Item 2", "tag": "new, sale", "price": "€2.250", "sold": "In stock", "colour": "red"},
        **{"seller": "Shop 2", "title_link": f"{site.url}/item/2", "tag_link": f"{site.url}/tag/new"},
        "_url": f"{site.url}/",
    }
    assert user.browser.driver.tables.select(f"select sum(price) from {entry.name}").rows == [[22500]]


@pytest.mark.slow
async def test_blocks_with_a_head_days_with_events_and_a_shadow_tree(user):
    def line(kind, name, price):
        return f"<div class='line {kind}'><div class=cell>{name}</div><div class=cell>{price}</div></div>"

    blocks = line("head", "Name", "Unit price") + "".join(line("", *row) for row in ROWS)
    days = "".join(f"<div><h2>Day {day}</h2><ul><li>Talk {day}<li>Walk {day}</ul></div>" for day in range(5))
    shadow = f"<div><template shadowrootmode=open>{table([['Zed', '1'], ['Yan', '2']])}</template></div>"
    await user.visit(f"<main>{blocks}</main><section>{days}</section>{shadow}")
    assert cells((await collect(user, "Cy"))[1]) == ROWS
    events = [[f"Day {day}", f"{what} {day}"] for day in range(5) for what in ("Talk", "Walk")]
    assert cells((await collect(user, "Walk 3"))[1], "section", "text") == events
    assert cells((await collect(user, "Zed"))[1]) == [["Zed", "1"], ["Yan", "2"]]


async def test_white_text_is_read_on_a_page_that_asks_for_the_dark_scheme(user):
    await user.visit(f"<meta name=color-scheme content=dark>{table(ROWS)}")
    assert cells((await collect(user, "Cy"))[1]) == ROWS


@pytest.mark.slow
async def test_of_two_lists_only_the_one_that_was_meant(user):
    def page(seen):
        mine = "".join(f"<li>{name}" for name, _ in part(number(seen)))
        onward = f"<a href=?page={number(seen) + 1}>Next</a>" if number(seen) < 3 else ""
        return (
            f"<section><ul><li>x<li>y</ul><a href=?other=2>Next</a></section><section><ul>{mine}</ul>{onward}</section>"
        )

    await user.visit(page)
    await user.act(user.step("collect", None, "Cy").model_copy(update={"target": int(user.lines("Next")[1][1])}))
    [entry] = user.browser.driver.tables.entries()
    assert user.browser.driver.tables.select("select text from t1").rows == [[name] for name, _ in ROWS]
    assert any("another list" in note for note in entry.notes)


async def test_a_next_link_that_the_view_left_out_is_given_with_its_number(user):
    rows = [[f"Customer {number} of the northern region", "1"] for number in range(55)]
    user.options.page_tokens = 300
    await user.visit(f"{table(rows)}<a href=?page=2>Onward</a>")
    await collect(user, "Customer 1 of")
    assert "Onward" not in user.text and '[1] link "Onward"' in user.said


def fetching(site, reply):
    site["/rows"] = lambda seen: web.json_response(part(2)) if number(seen) == 2 else reply(seen)
    script = "next.onclick = async () => show(await (await fetch(`/rows?page=${++page}`)).json())"
    return scripted(script, "<button id=next>Next</button>")


@pytest.mark.parametrize(
    ("page", "control", "count", "why"),
    [
        (lambda _: lambda seen: html("Oops", 500) if number(seen) == 3 else paged()(seen), "Next", 10, "HTTP 500"),
        (lambda _: lambda seen: "Sign in" if number(seen) == 2 else paged()(seen), "Next", 5, "does not show the list"),
        (lambda site: fetching(site, lambda _: html("Slow down", 429)), "Next", 10, "HTTP 429"),
        (lambda _: table(ROWS[:5]).replace("</table>", "<tr style=height:900px></table>"), None, 5, "keeps space"),
        (lambda _: paged(), None, 5, 'has a control "Next"'),
        (lambda _: paged(lambda *_: "1 <a href=?from=5>2</a>"), None, 5, 'has a control "2"'),
        (lambda _: paged(lambda *_: "<a href=?page=2>Dalej</a>"), None, 5, 'has a control "Dalej"'),
        (lambda _: paged(lambda page, _: "<p>1-5 of 1,200</p><button>Next</button>"), "Next", 5, "1-5 of 1,200"),
        (lambda _: paged(lambda *_: "<a href=?page=0>Previous</a>"), None, 5, "after the list's first page"),
        (lambda _: scripted("", "<button onclick=\"confirm('Sure?')\">Next</button>"), "Next", 5, "confirmation"),
    ],
)
@pytest.mark.slow
async def test_it_says_why_it_stopped_short(user, site, page, control, count, why):
    user.options.settle_timeout = 0.5
    await user.visit(page(site))
    entry, rows = await collect(user, "Cy", control)
    assert cells(rows) == ROWS[:count]
    assert why in entry.incomplete
    assert why in user.said


@pytest.mark.slow
async def test_a_page_that_is_slower_than_settling_is_waited_for(user, site):
    user.options.settle_timeout = 0.2
    late = slowly(web.json_response(part(3)), 1)
    await user.visit(fetching(site, lambda seen: late(seen) if number(seen) == 3 else web.json_response([])))
    entry, rows = await collect(user, "Cy", "Next")
    assert (cells(rows), entry.incomplete) == (ROWS, "")


async def test_the_limit_on_rows(user, monkeypatch):
    monkeypatch.setattr(pages, "MOST_ROWS", 7)
    await user.visit(paged())
    entry, rows = await collect(user, "Cy", "Next")
    assert (cells(rows), entry.incomplete) == (ROWS[:7], "it reached the limit of 7 rows")


async def test_a_wrong_text_or_control_presses_nothing(user, site):
    rows = "".join(f"<tr><td>{name}<td><a href=/delete/{name}>Delete {name}</a>" for name in ("Ann", "Bo"))
    await user.visit(f"<h1>People</h1><table>{rows}</table><a href=/end>Last</a>")
    assert "no table or list on this page shows" in await user.fails("collect", None, "People")
    assert "part of a row" in await user.fails("collect", "Delete Ann", "Bo")
    assert "shows the next page" in await user.fails("collect", "Last", "Bo")
    assert ({seen.path for seen in site.seen} - {"/favicon.ico"}, user.browser.driver.tables.entries()) == ({"/"}, [])


async def test_no_file_of_the_tables_holds_a_secret(tmp_path, site):
    secrets = Secrets([Secret("KEY", "127.0.0.1", "Swordfish 77")])
    site["/keys.csv"] = lambda _: web.Response(text="Swordfish 77,b\nx,Swordfish 77\n", content_type="text/csv")
    (tmp_path / "downloads").mkdir()
    (tmp_path / "downloads/a.json").write_text('[{"Swordfish 77": ["Swordfish 77"]}]')
    (tmp_path / "downloads/b.csv").write_text(f"{'A long title ' * 3}cut in the Swordfish 77\na,b\n1,2\n")
    async with browsing(tmp_path, site, secrets=secrets) as user:
        row = "<tr><td><a href='/?key=Swordfish+77'>Swordfish\n77</a><td><input type=password value=hunter2>"
        await user.visit(f"<table><tr><th>Swordfish 77<th>b{row}</table><a href=/keys.csv download>Get</a>", "/")
        _, [row] = await collect(user, "{{KEY}}")
        await user.do("click", "Get")
        await user.do("query", None, "select 'Sword' || 'fish 77', * from keys")
    assert list(row.values())[:3] == ["{{KEY}}", "", f"{site.url}/?key={{{{KEY}}}}"]
    written = b"".join(path.read_bytes() for path in [*tmp_path.glob("tables.*"), *tmp_path.glob("tables/*")]).lower()
    assert b"swordf" not in written
    assert b"hunter2" not in written
