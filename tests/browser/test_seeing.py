"""What the model is shown of lists, grids, late pages and files that a script makes."""

import base64

import pytest
from aiohttp import web
from browser.test_reading import pdf
from support.browsing import slowly

from webuncertainty.core.text import estimate_tokens


@pytest.mark.parametrize(
    ("items", "move"),
    [
        ("<li>Ant<li>Bee<li>Cat", "list.append(list.firstChild)"),
        ("<a href=/a>Ant</a><a href=/b>Bee</a><a href=/c>Cat</a>", "list.append(list.firstChild)"),
        ("<li style=order:1>Ant<li style=order:2>Bee<li style=order:3>Cat", "list.firstChild.style.order = 4"),
    ],
    ids=["texts", "links", "by style"],
)
@pytest.mark.slow_except("texts")
async def test_a_new_order_is_told(user, items, move):
    await user.visit(f'<ul id=list style=display:grid>{items}</ul><button onclick="{move}">Rotate</button>')
    await user.do("click", "Rotate")
    assert 'The order changed: "Ant" now comes after "Cat".' in user.said
    assert user.text.index("Bee") < user.text.index("Ant")


@pytest.mark.parametrize(
    "show",
    [
        "window.open(url)",
        "window.open(url); setTimeout(() => webkitURL.revokeObjectURL(url), 300)",
        "location = url",
        "document.body.append(Object.assign(document.createElement('iframe'), {src: url}))",
    ],
    ids=["new tab", "revoked", "same tab", "frame"],
)
@pytest.mark.slow_except("new tab")
async def test_a_pdf_that_a_script_makes_is_read_and_kept(user, show):
    content = pdf("Total due: 42")
    await user.visit(f"""<button onclick="
      const bytes = Uint8Array.from(atob('{base64.b64encode(content).decode()}'), (each) => each.charCodeAt());
      const url = webkitURL.createObjectURL(new Blob([bytes], {{type: 'application/pdf'}}));
      {show}">Invoice</button>""")
    await user.do("click", "Invoice")
    assert "PDF page 1 of 1\nTotal due: 42" in user.text.replace(" (new)", "")
    assert "Downloaded" in user.said
    await user.do("find", value="Total due")
    assert [path.read_bytes() for path in (user.folder / "downloads").iterdir()] == [content]


@pytest.mark.parametrize("waiting", ["", "Loading…"])
@pytest.mark.slow_except("")
async def test_an_application_that_is_slow_to_start_is_waited_for(user, waiting):
    await user.visit(f"""<div id=root onclick=0 style=height:99vh>{waiting}</div>
      <script>setTimeout(() => (root.innerHTML = "<h1>Home</h1>"), 1700)</script>""")
    assert "Home" in user.text


async def test_an_application_that_shows_its_menu_first_is_waited_for(user):
    await user.visit("""<div id=root></div><script type=module>root.innerHTML = "<p>Menu<p>Loading...";
      setTimeout(() => (root.lastChild.textContent = "40 runs"), 1700)</script>""")
    assert "40 runs" in user.text


@pytest.mark.slow
async def test_an_application_that_loads_its_code_piece_by_piece_is_waited_for(user, site):
    user.options.settle_timeout = 2
    load = "document.head.append(Object.assign(document.createElement('script'), {{src: '/{}.js'}}))"
    for number in range(6):
        source = load.format(number + 1) if number < 5 else "document.body.append('Ready')"
        site[f"/{number}.js"] = slowly(web.Response(text=source, content_type="text/javascript"), 0.5)
    await user.visit(f"<p>Menu</p><script>{load.format(0)}</script>")
    assert "Ready" in user.text


@pytest.mark.parametrize(
    ("pager", "way_on"),
    [
        ("1 <a href=?p=2>2</a> <a href=?p=3>3</a>", 'link "2"'),
        ("<p>Page 1 of 9</p><button>Next ›</button>", 'button "Next'),
        ("".join(f"<button>{number}</button>" for number in range(1, 40)), 'button "2"'),
    ],
    ids=["numbers", "next", "many buttons"],
)
async def test_the_way_to_the_next_page_is_shown_below_a_long_list(user, pager, way_on):
    user.options.page_tokens = 1500
    rows = "".join(f"<tr><td><a href=/order/{n}>{n}</a><td>An order of several things" for n in range(100, 200))
    await user.visit(f"<table>{rows}</table>{pager}<p style=margin-top:99px>{'Small print. ' * 9}")
    assert user.line(way_on)
    assert "| 199 |" not in user.text
    assert "Small print" not in user.text
    assert estimate_tokens(user.text) <= 1500


async def test_no_control_is_named_by_a_generated_class(user):
    names = {
        'class="css-fqly08"': "",
        'class="sc-bdVaJa kXyZab close"': "close",
        'class="Toolbar_trash__3xK9a"': "Toolbar_trash",
        'class="jss41 svelte-1x2y3z" id=":r1:"': "",
        'class="css-1abc2d" data-testid="DeleteIcon"': "DeleteIcon",
        'class="card__close x1a2b3c4"': "card__close",
        'class="menu__toggle extra"': "menu__toggle extra",
    }
    await user.visit("".join(f"<button {each} style=padding:9px></button>" for each in names))
    assert [line.split('"')[1] for line in user.lines()] == list(names.values())


async def test_a_grid_in_pieces_reads_as_whole_rows_in_order(user):
    def piece(row, top, *cells):
        role = "gridcell" if row > 1 else "columnheader"
        inside = "".join(
            f"<b role={role} aria-colindex={column} style=margin:30px>{text}</b>" for column, text in cells
        )
        return f"<div role=row aria-rowindex={row} style='position:absolute;top:{top}px'>{inside}</div>"

    part = "<div style='position:relative;height:{}px;width:120px;overflow:hidden;white-space:nowrap'>{}</div>"
    head = part.format(20, piece(1, 0, (1, "Run"))) + part.format(20, piece(1, 0, (2, "Loss"), (3, "Time")))
    pinned = part.format(40, piece(3, 20, (1, "b")) + piece(2, 0, (1, "a")))
    rest = part.format(40, piece(3, 20, (3, "9 s")) + piece(2, 0, (3, "4 s"), (2, "0.1")))
    await user.visit(
        f"<div role=grid style='display:grid;grid-template-columns:120px 120px'>{head}{pinned}{rest}</div>"
    )
    assert user.text.splitlines()[2:-1] == ["| Run | Loss | Time |", "| a | 0.1 | 4 s |", "| b | | 9 s |"]


async def test_scrolling_picks_a_pane_that_moves_that_way(user):
    await user.visit("""<div id=tall style="height:400px;overflow:hidden auto"><div id=wide style="width:300px;
      overflow:auto hidden"><p style="width:900px;height:900px"><button>Cell</button></div></div>""")
    await user.do("scroll", value="right")
    await user.do("scroll", "Cell", "down")
    assert await user.js("[wide.scrollLeft, tall.scrollTop]") == [270, 360]


async def test_a_download_that_never_begins_is_told_as_failed_and_not_waited_for(user):
    await user.visit("<a href=/missing download>Export</a>")
    await user.do("click", "Export")
    assert "The download of" in user.said
    assert "has not answered" not in user.said
    assert not list(user.folder.glob("downloads/*"))


async def test_an_open_menu_comes_before_the_full_screen_that_it_covers(user):
    user.options.page_tokens = 300
    links = "".join(f"<a href=/{n}>Link {n}</a> " for n in range(200))
    await user.visit(
        f"{links}<div style='position:absolute;inset:0 50% 50% 0;background:#eee'><button>Columns</button>"
    )
    assert user.line("Columns")
