"""Every row and every digit of a collected list is accounted for, or the table says that it is not."""

import pytest
from support.scripted import do, quoting, score, step, subgoal
from support.site import html
from tables.lists import cells, collect, number


def grid(rows, header="Name|Amount"):
    """Returns a table of rows such as `Ann|10`, whose cells are HTML."""
    body = "".join(row if row.startswith("<tr") else f"<tr><td>{row.replace('|', '<td>')}" for row in rows)
    return f"<table><thead><tr><th>{header.replace('|', '<th>')}<tbody>{body}</table>"


def asked(user, sql):
    return user.browser.driver.tables.select(sql).rows


def cards(*items):
    return "<ul>" + "".join(f"<li><h3>{name}</h3><p class=amount>{amount}</p>" for name, amount in items) + "</ul>"


TOTALS = {
    "plain": grid(["Ann|10", "Bo|20", "Subtotal|30", "Cy|30", "Di|40", "Subtotal|70", "Total|100"]),
    "above": grid(["総計||100", "東||45", "Ann|a|20", "Bo|b|25", "西||55", "Cy|c|50", "Di|d|5"], "Name|Shop|Amount"),
    "amid": grid(["Ann|2,50 €", "Bo|7,50 €", "<b>Välisumma</b>|<b>10,00 €</b>", "Cy|60,00 €", "Di|30,00 €"]),
    "spanning": grid(["1|Ann|5", "2|Bo|5", "3|Cy|10", "4|Di|80", "<tr><td colspan=2>Razem<td>100"], "#|Name|Amount"),
    "cards": cards(("Ann", "$11"), ("Bo", "$22"), ("Cy", "<b>$27</b>"), ("Di", "$40"), ("Toplam", "<b>$100</b>")),
}


@pytest.mark.slow_except("plain")
@pytest.mark.parametrize("shape", TOTALS)
async def test_totals_are_left_out(user, shape):
    await user.visit(TOTALS[shape])
    entry, _ = await collect(user, "Cy")
    assert asked(user, "select sum(amount), count(*) from t1") == [[100, 4]]
    assert (entry.doubt, entry.incomplete) == ("", "")


@pytest.mark.slow
async def test_a_record_that_is_named_like_a_total_and_equals_one_is_kept(user):
    await user.visit(grid(["R-1|Shell|10", "R-2|Esso|20", "R-3|Total|30"], "Ref|Name|Amount"))
    entry, rows = await collect(user, "Esso")
    assert (cells(rows, "name"), entry.doubt) == ([["Shell"], ["Esso"], ["Total"]], "")


async def test_a_row_that_may_be_a_total_is_kept_and_the_result_doubts_a_sum_from_an_earlier_query(agent, llm, site):
    site["/"] = grid(["Ann|a|40", "Bo|b|61", "Razem||900"], "Name|Shop|Amount")
    queries = [step("query", None, sql) for sql in ("select sum(amount) from t1", "select date('2020-02-02')")]
    llm.add(subgoal("Add up"), do(step("collect", None, "Bo"), *queries), score(9, done=True), quoting("1,001"))
    result = await agent.run()
    assert result.confidence == 0.5
    assert '"Razem 900"' in result.reason
    assert "DOUBT" in llm.calls[-1].user


MARKED = {
    "sup": (grid(["Ann|410", "Bo|425<sup>1</sup>", "Cy|431"]), "1"),
    "linked": (grid(["Ann|410 zł", "Bo|425 zł<sup><a href=/note>[12]</a></sup>", "Cy|431 zł"]), "[12]"),
    "styled": (grid(["Ann|410", "Bo|425<span style=position:relative;top:-5px;font-size:9px>2</span>", "Cy|431"]), "2"),
    "struck": (grid(["Ann|410", "Bo|<s>660</s><b>425</b>", "Cy|431"]), "~~660~~"),
    "card": (cards(("Ann", "$410"), ("Bo", "<del>$660</del> <ins>$425</ins>"), ("Cy", "$431")), "~~$660~~"),
}


@pytest.mark.slow_except("sup")
@pytest.mark.parametrize("shape", MARKED)
async def test_a_mark_is_set_apart_from_its_number(user, shape):
    page, mark = MARKED[shape]
    await user.visit(page)
    entry, rows = await collect(user, "Cy")
    assert asked(user, "select amount from t1") == [[410], [425], [431]]
    assert (cells(rows, "amount_mark"), entry.doubt) == ([[""], [mark], [""]], "")


@pytest.mark.slow
@pytest.mark.parametrize("cell", ["$19<sup>99</sup>", "10<sup>3</sup>", "<s>19</s>"])
async def test_a_mark_that_may_change_its_number_is_doubted(user, cell):
    await user.visit(grid(["Ann|5|3 m<sup>2</sup>", f"Bo|{cell}|4 m<sup>2</sup>"], "Name|Amount|Area"))
    entry, rows = await collect(user, "Bo")
    assert cells(rows, "area") == [["3 m^2"], ["4 m^2"]]
    assert "may change its value" in entry.doubt


ICONS = {
    "font": ('<i class="fa fa-check"></i>', '<i class="fa fa-times"></i>'),
    "shared class first": ('<i class="fa-duotone fa-check"></i>', '<i class="fa-duotone fa-ban"></i>'),
    "drawn": tuple(f'<svg class="h-4 w-4" width=9 height=9><path d="M0 {at}L9 9"/></svg>' for at in (0, 5)),
    "picture": ("<img src=/on.png>", "<img src=/off.png>"),
}


@pytest.mark.slow_except("font")
@pytest.mark.parametrize("kind", ICONS)
async def test_two_icons_are_two_values(user, kind):
    yes, no = ICONS[kind]
    await user.visit(grid([f"Ann|{yes}", f"Bo|{no}", f"Cy|{yes}"], "Name|Paid"))
    await collect(user, "Cy")
    assert asked(user, "select group_concat(name) from t1 group by paid order by 1") == [["Ann,Cy"], ["Bo"]]


NAMES = ["Ann", "Bo", "Cy", "Di", "Ed", "Flo", "Gus", "Hal", "Ida"]
PEOPLE = [f"{name}|{100 + at * at}" for at, name in enumerate(NAMES)]


def page_of(rows, page, says="", header="Name|Amount"):
    says = says.format(a=page * 3 - 2, b=min(page * 3, len(rows)), n=len(rows))
    onward = f"<a href=?page={page + 1}>On</a>" if page * 3 < len(rows) else ""
    return f"{grid(rows[page * 3 - 3 : page * 3], header)}<nav><span>{says}</span> {onward}</nav>"


@pytest.mark.slow
@pytest.mark.parametrize("says", ["{a}-{b} of {n}", "Wyniki: {n}", "{n}件中 {a}~{b}件"], ids=str)
async def test_a_list_that_loses_a_row_midway_is_read_again(user, says):
    rows = PEOPLE.copy()

    def page(seen):
        if number(seen) == 2 and len(rows) == len(PEOPLE):
            del rows[0]
        return page_of(rows, number(seen), says)

    await user.visit(page)
    entry, collected = await collect(user, "Cy", "On")
    assert (cells(collected, "name"), entry.incomplete) == ([[name] for name in NAMES[1:]], "")


@pytest.mark.slow
async def test_a_list_that_took_a_form_to_show_is_not_read_again_without_it(user):
    def page(seen):
        if seen.method == "GET" and "ours" not in seen.query:
            return "<form method=post><button>Ours</button></form>" + page_of(PEOPLE[::-1], number(seen), "{n} rows")
        return page_of(PEOPLE[number(seen) > 1 :], number(seen), "{n} rows").replace("?page", "?ours&page")

    await user.visit(page)
    await user.do("click", "Ours")
    entry, rows = await collect(user, "Cy", "On")
    assert "from 9 to 8" in entry.incomplete
    assert rows[0]["name"] == "Ann"


FAILURES = {
    "across": grid(["<tr><td colspan=2>Could not load"]),
    "one cell": grid(["Lataus epäonnistui"]) + "<a href=?page=3>On</a>",
    "beside": grid([]) + "<p>読み込めません</p>",
    "500": "",
}


@pytest.mark.slow
@pytest.mark.parametrize("how_often", ["once", "always"])
@pytest.mark.parametrize("failure", FAILURES)
async def test_a_page_that_fails_is_read_again_or_the_list_is_incomplete(user, site, failure, how_often):
    def page(seen):
        tries = sum(number(each) == 2 for each in site.seen)
        if number(seen) != 2 or (tries > 1 and how_often == "once"):
            return page_of(PEOPLE, number(seen))
        return html("Oops", 500) if failure == "500" else FAILURES[failure]

    await user.visit(page)
    entry, rows = await collect(user, "Cy", "On")
    is_whole = cells(rows, "name") == [[name] for name in NAMES]
    assert (is_whole, bool(entry.incomplete)) == ((True, False) if how_often == "once" else (False, True))


@pytest.mark.slow
async def test_an_empty_page_after_a_short_one_is_the_end(user):
    def page(seen):
        rows = PEOPLE[:4][number(seen) * 3 - 3 :][:3] or ["<tr><td colspan=2>Keine Treffer"]
        return f"{grid(rows)}<a href=?page={number(seen) + 1}>On</a>"

    await user.visit(page)
    entry, rows = await collect(user, "Cy", "On")
    assert (len(rows), entry.incomplete) == (4, "")


KEYS = {"number": "{at}|{name}", "code": "{name}|T-{at}", "link": "<a href=/{at}>{name}</a>|", "none": "{name}|"}


@pytest.mark.slow
@pytest.mark.parametrize("key", KEYS)
async def test_a_pushed_row_whose_age_has_changed_is_counted_once(user, site, key):
    def page(seen):
        has_grown = any(number(each) > 1 for each in site.seen)
        people = [*([(50, "New", 0)] if has_grown else []), *((40 - 3 * at, name, 1) for at, name in enumerate(NAMES))]
        ages = (f"vor {len(site.seen) + 50 - at} Sekunden" for at, _, _ in people)
        rows = [f"{KEYS[key].format(at=at, name=name)}|{amount}|{next(ages)}" for at, name, amount in people]
        return page_of(rows, number(seen), header="A|B|Amount|Alter")

    await user.visit(page)
    entry, _ = await collect(user, "Cy", "On")
    assert asked(user, "select sum(amount) from t1") == [[len(NAMES)]]
    assert (entry.incomplete, entry.doubt) == ("", "")


@pytest.mark.slow_except("Page 1 of 1")
@pytest.mark.parametrize("says", ["Page 1 of 1", "Sivu 1 / 1", "Page 1 of 2", ""], ids=str)
async def test_a_control_of_something_else_does_not_outweigh_the_pager(user, says):
    picker = "<header><button aria-label='Next range'>&gt;</button></header>"
    await user.visit(f"<main>{picker}<section>{grid(PEOPLE)}<nav>{says}</nav></section></main>")
    entry, _ = await collect(user, "Cy")
    assert bool(entry.incomplete) == (says in ("Page 1 of 2", ""))


@pytest.mark.slow_except("numbers")
@pytest.mark.parametrize("kind", ["numbers", "words"])
async def test_a_pager_in_a_row_of_the_table_is_no_column(user, kind):
    def page(seen):
        now = number(seen)
        links = {"numbers": [(at, at) for at in (1, 2, 3)], "words": [(now - 1, "Takaisin"), (now + 1, "Lisää")]}[kind]
        shown = (text if at in (0, now, 4) else f"<a href=?page={at}>{text}</a>" for at, text in links)
        pager = f"<tr><td colspan=2><table><tr>{''.join(f'<td>{each}' for each in shown)}</table>"
        return grid([pager, *PEOPLE[now * 3 - 3 : now * 3], pager][kind == "numbers" :])

    await user.visit(page)
    target = int(user.lines('link "(2|Lisää)"')[-1][1:].partition("]")[0])
    await user.act(user.step("collect", None, "Cy").model_copy(update={"target": target}))
    [entry] = user.browser.driver.tables.entries()
    assert ([column.name for column in entry.columns], entry.count) == (["name", "amount", "_url"], 9)


@pytest.mark.slow_except("readable")
@pytest.mark.parametrize("sheet", ["readable", "unreadable"])
async def test_no_column_is_named_by_a_utility_class(user, sheet):
    style = "<style>.rounded-xl { border-radius: 9px } .p-4 { padding: 1rem } .italic { font-style: italic }</style>"
    card = """<div class="shadow p-4"><svg class=size-4 width=9 height=9><path d="M0 0L9 9"/></svg>
      <div class="rounded-xl p-4"><h3>{}</h3><p class="rounded-xl p-4">Shop</p><p class=price>${}</p></div></div>"""
    listed = "".join(card.format(*row.split("|")) for row in PEOPLE)
    await user.visit(f"{style if sheet == 'readable' else ''}<main>{listed}</main>")
    _, rows = await collect(user, "Cy")
    assert list(rows[2].items())[:-1] == [("title", "Cy"), ("text", "Shop"), ("price", "$104")]
