"""What a name stands for on real pages, and which numbers last through a redraw."""

import pytest

from webuncertainty.core.actions import Action, Step
from webuncertainty.core.pages.names import fitting, parse_name

EDIT = "<button>Edit</button>"
LONG = "A description that is long enough to fill all the context that a line can show"
# Only the second record of each has a button, and its number stands after a long text.
LISTS = {
    "table": "<table>{}</table>|<tr><td>{long}<td>Row {n}<td>{edit}",
    "items": "<ul>{}</ul>|<li>{long} Row {n} {edit}",
    "plain": "<section>{}</section>|<div>{long} Row {n} {edit}</div>",
    "cells": "<div>{}</div>|<div style=display:flex><div>{long}</div><div>Row {n}</div><div>{edit}</div></div>",
    "cards": "<div>{}</div>|<div class=card><div class=t>Row {n}</div><p>{long}</p><div class=f>{edit}</div></div>",
    "headings": "<section>{}</section>|<h3>Row {n}</h3><p>{long}</p>{edit}",
    "labels": "<ul>{}</ul>|<li><label><input type=checkbox> Row {n}</label> {edit}",
    "menus": "<div>{}</div>|<article><b>Row {n}</b><ul><li><a href=/v{n}>View</a><li>{edit}</ul></article>",
}


def named(user, given, op="click"):
    return fitting(user.browser.page, op, parse_name(given))


async def show(user, body):
    await user.browser.driver.page.evaluate("body => document.body.innerHTML = body", body)
    await user.browser.driver.look()


def listed(shape, numbers, editable):
    frame, row = LISTS[shape].split("|")
    return frame.format("".join(row.format(long=LONG, n=n, edit=EDIT if n in editable else "") for n in numbers))


async def test_the_words_after_in_have_to_be_in_the_elements_own_record(user):
    await user.visit("<h1>Start</h1>")
    for shape in LISTS:
        await show(user, "<h1>Invoices</h1>" + listed(shape, [7, 8, 9], [8]))
        found = [len(named(user, f'"Edit" in "{within}"')) for within in ("row 7", "row 8", "row 9", "Invoices")]
        assert found == [0, 1, 0, 1], shape
        await show(user, listed(shape, [170, 17, 1.17, 71], [170, 17, 1.17]))
        assert named(user, '"Edit" in "17"') == named(user, "Edit")[1:2], shape
        assert not named(user, '"Edit" in "Row 71"'), shape
        await show(user, "<p>Found for Row 7</p>" + listed(shape, [8], [8]))
        assert (len(named(user, '"Edit" in "Row 7"')), len(named(user, '"Edit" in "Row 8"'))) == (0, 1), shape


async def test_a_dialog_hides_what_lies_behind_it_and_a_bar_does_not(user):
    page = "<button>Save</button><p>Note</p><p style=height:2000px></p><button>Save</button><p>Note</p>"
    await user.visit(page + "<div style='position:fixed;inset:0 0 auto;height:90px;background:tan'>Cookies</div>")
    assert "covered" in user.text and len(named(user, "Save")) == 2
    inside = "<b>Sure?</b><p onclick='window.hit=1'>Note</p><button>Save</button>"
    veil = "<div style='position:fixed;inset:0;background:#0008'></div>"
    for dialog in (f"{veil}<div style='position:fixed;inset:30%;background:#fff'>{inside}</div>", f"<dialog>{inside}"):
        await show(user, page + dialog)
        await user.js("window.hit = 0, document.querySelector('dialog')?.showModal()")
        await user.browser.driver.look()
        assert named(user, "Save") == named(user, '"Save" in "Sure?"') == [user.browser.page.lines[-1]]
        await user.browser.attempt(Action(steps=[Step(op="click", value="Note", whole=True)]))
        assert await user.js("window.hit") == 1


async def test_a_text_is_clicked_only_where_it_is_whole_and_in_one_place(user):
    await user.visit("""<script>onclick = (event) => window.hit = event.target.closest('[id]').id</script>
      <div id=a><span>PP</span> <span>Priya Patel</span> <span>@ppatel</span></div>
      <div id=b><i style=color:gray>LW</i> Lee Wu <small>@lwu</small></div><div id=c><b>An</b>n Roe</div>
      <div id=d>Delete <b>all</b></div><div id=e>Twice</div><div id=f>Twice</div><div id=g>Lee Wung</div>""")
    wanted = {"Priya Patel": "a", "Lee Wu": "b", "Ann Roe": "c", "Delete": 0, "all": 0, "Priya": 0, "Twice": 0}
    for text, place in wanted.items():
        await user.js("window.hit = 0")
        await user.browser.attempt(Action(steps=[Step(op="click", value=text, whole=True)]))
        assert await user.js("window.hit") == place, text


async def test_a_wrapper_counts_as_the_one_control_in_it(user):
    await user.visit("<div role=tab><a href=/a>Files</a></div><div role=tab>Help</div><a href=/h>Help</a>")
    assert [line.role for line in named(user, "Files")] == ["link"]
    assert len(named(user, "Help")) == 2


async def test_a_word_that_is_drawn_as_an_icon_is_no_part_of_a_name(user):
    await user.visit("<button><i class=material-icons>add</i> Add Currency</button><button>add Card</button>")
    assert [len(named(user, each)) for each in ("Add Currency", "add Add Currency", "Currency", "Card")] == [1, 1, 0, 0]


PILL = "<div class=knob style='width:36px;height:20px;border-radius:10px;background:gray;cursor:pointer'></div>"


async def test_a_box_is_named_by_its_column_and_its_row(user):
    await user.visit("<h1>Start</h1>")
    shapes = [
        ("<table>{}</table>", "<tr>{}", "<th>{}", "<td>{}"),
        ("<div>{}</div>", "<div style=display:flex>{}</div>", *["<div style=width:90px>{}</div>"] * 2),
        ("<div style='display:grid;grid:auto-flow/90px 90px 90px;width:270px'>{}</div>", "{}", *["<div>{}</div>"] * 2),
    ]
    for frame, row, title, cell in shapes:
        for box in ("<input type=checkbox name=on>", "<button role=switch aria-checked=false>&nbsp;</button>", PILL):
            rows = ["".join(map(title.format, ["Event", "Email", "Push"]))]
            rows += ["".join(map(cell.format, [event, box, box])) for event in ("Comments", "Mentions")]
            await show(user, frame.format("".join(map(row.format, rows))))
            boxes = list(user.browser.page.elements.values())
            assert [(line.text, line.context) for line in boxes[1:3]] == [("Push", "Comments"), ("Email", "Mentions")]
            assert named(user, '"Email" in "Mentions"') == [boxes[2]], user.text
    await show(user, "<table><tr><th>User<th>Admin<tr><td>Ann<td><input type=checkbox aria-label=Ann></table>")
    assert 'column="Admin"' in user.line("checkbox")
    await show(user, f"<div><div><div>Spell check</div><div>Marks wrong words.</div></div><div>{PILL}</div></div>")
    assert user.line('"Spell check" value="knob"')
    await show(user, f"<div><div>Spell check</div><div>{PILL}</div></div>")
    assert user.text.count("Spell check") == 1 and named(user, "Spell check")


async def test_the_title_of_a_row_has_a_number_and_a_row_only_if_it_may_do_something(user):
    await user.visit("""<style>tr, .row, .link { cursor: pointer }</style><table>
      <tr><td><a>INV-1</a><td>Acme<tr onclick=''><td><a>INV-2</a><td>Bolt<tr><td>INV-3<td>Core</table>
      <div class=row><span class=link>Fix the typo</span> <span>#53</span></div>""")
    names = [line.text for line in user.browser.page.elements.values()]
    assert names == ["INV-1", "| INV-2 | Bolt |", "INV-2", "| INV-3 | Core |", "Fix the typo"]


async def test_an_icon_is_told_where_it_sets_a_row_apart(user):
    icon = "<svg width=9 height=9 class=icon-{}></svg>".format
    rows = [f"<li>{icon(state)}<a href=/{state}>Issue</a> {icon('more')} today" for state in ("open", "closed")]
    await user.visit(f"<ul>{''.join(rows)}</ul><ul>{rows[0] * 2}</ul>")
    states = [line.states for line in user.browser.page.elements.values()]
    assert states == [['icon="icon-open"'], ['icon="icon-closed"'], [], []]


async def test_a_new_route_is_not_marked_line_by_line(user):
    draw = "out.innerHTML = Array.from({length: 20}, () => `<p>${Math.random()}`).join('')"
    await user.visit(f'<button onclick="{draw}">Next</button><div id=out></div>')
    await user.do("click", "Next")
    assert user.text.count("(new)") == 20
    await user.do("click", "Next")
    assert "(new)" not in user.text and user.said == "Most of the page has been replaced."


REDRAWN = """<h1>People</h1><div id=app></div><script>
  const rowsOf = (names) => names.map((name) => `<li><span>${name}</span> <button>Edit</button></li>`).join('');
  function redraw(names) { app.innerHTML = `<button>Add</button><p>${names.length}</p><ul>${rowsOf(names)}</ul>` }
  function reuse(names) { names.forEach((name, index) => app.querySelectorAll('span')[index].textContent = name) }
  redraw(['Ann', 'Bob', 'Cy'])</script>"""


@pytest.mark.parametrize("draw", ["redraw", "reuse"])
async def test_a_number_stays_with_its_record_and_never_passes_to_another(user, draw):
    await user.visit(REDRAWN)
    owners, add = {}, user.id('"Add"')

    async def numbers(names):
        await user.js(f"{draw}({names})")
        await user.browser.driver.look()
        edits = [line.id for line in named(user, "Edit")]
        assert [owners.setdefault(*pair) for pair in zip(edits, names, strict=True)] == names
        assert user.id('"Add"') == add
        return edits

    ann, bob, cy = await numbers(["Ann", "Bob", "Cy"])
    assert await numbers(["Cy", "Ann", "Bob"]) == [cy, ann, bob]
    assert (await numbers(["Ann", "Bob", "Dee"]))[:2] == [ann, bob]
    await numbers(["Anna", "Bob 2", "Ed"])
    if draw == "redraw":
        twins = await numbers(["Ed", "Flo", "Flo"])
        assert (await numbers(["Ed", "Flo"]))[1] not in twins
        await user.js("app.firstChild.onclick = () => redraw(['Ed', 'Flo'])")
        await user.do("click", '"Add"')
        assert "(new)" not in user.text and "No longer" not in user.said
