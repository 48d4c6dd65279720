"""The model is shown what a person sees, whatever the markup says, and acts on what it was shown."""

import pytest
from aiohttp import web
from browser.test_reading import pdf

from webuncertainty.prompts.turn import Move

UTF8 = "<meta charset=utf-8>"


def body(user):
    return user.text.splitlines()[2:-1]


def names(user):
    return [line.split('"')[1] for line in user.lines()]


async def test_struck_text_is_marked(user):
    shown = {
        "It is <del>not</del> cancelled": "It is ~~not~~ cancelled",
        "<s>66</s><b>49</b>": "~~66~~ 49",
        "<span class=old><i>€</i>80 <b>netto</b></span>€70": "~~€80 netto~~ €70",
        "<span class=crossed>９００円</span>７００円": "~~９００円~~ ７００円",
        "<s style=text-decoration:none>Kept</s>": "Kept",
        "<span class=old>Gone <b style=display:inline-block>New</b></span>": "~~Gone~~ New",
        "<label><input type=radio>Plan <s>9</s>7</label>": '[1] radio "Plan ~~9~~ 7" unchecked',
        "<a href=/a class=old>Milk</a>": '[2] link "~~Milk~~"',
        "<div contenteditable title=Note>Due <s>May</s> June</div>": '[3] textbox "Note" value="Due ~~May~~ June"',
        "<table><tr class=old><td>Mug<td>4</table>": "| ~~Mug~~ | ~~4~~ |",
    }
    await user.visit(f"""{UTF8}<style>.old {{ text-decoration: line-through }} .crossed {{ position: relative }}
      .crossed::after {{ content: ""; position: absolute; inset: 50% 0 auto; border-top: 1px solid }}</style>
      {"".join(f"<div>{each}</div>" for each in shown)}""")
    assert body(user) == list(shown.values())
    await user.do("find", value="is ~~not~~ cancelled")
    assert "match 1 of 1" in user.said


async def test_raised_text_is_set_apart(user):
    shown = {
        "<table><tr><td>410<td>425<sup>1</sup><td>431</table>": "| 410 | 425^1 | 431 |",
        "<sup>2</sup>300 and 10<sup><i>-</i>3</sup>": "^2 300 and 10^-3",
        "$19<span style=vertical-align:top;font-size:60%>99</span>": "$19^99",
        "7<span style=position:relative;top:-.5em;font-size:75%>4</span>": "7^4",
        "101<sub>2</sub> H<sub>2</sub>O Acme<sup>®</sup>": "101_2 H2O Acme®",
        "1<span style=vertical-align:top>2</span>": "12",
    }
    await user.visit(UTF8 + "".join(f"<div>{each}</div>" for each in shown))
    assert body(user) == list(shown.values())


async def test_rows_are_read_in_the_order_of_the_screen(user):
    # Each list has its rows in the document as c, a, b.
    lists = {
        "order": "& { display: grid } .c { order: 1 }",
        "rows": "& { display: grid } .a { grid-row: 1 } .b { grid-row: 2 } .c { grid-row: 3 }",
        "reverse": "& { display: flex; flex-direction: column-reverse } .a { order: 1 } .c { align-self: end }",
        "top": "& { position: relative; height: 60px } div { position: absolute } .b { top: 20px } .c { top: 40px }",
        "transform": "div { height: 20px; translate: 0 -20px } .c { translate: 0 40px }",
        "wrapped": "& { height: 60px } span { position: absolute } .b * { top: 320px } .c * { top: 340px }",
        "cards": "& { display: grid; grid-template-columns: 1fr 1fr } .c { order: 1 }",
    }
    rows = "".join(f"<div role=row class={row}><span role=gridcell>{{0}} {row}</span></div>" for row in "cab")
    await user.visit(
        "".join(
            f"<style>#{name} {{ {css} }}</style><div role=grid id={name}>{rows.format(name)}</div>"
            for name, css in lists.items()
        )
        + "<div style='display:grid;grid:auto auto/auto-flow 1fr'><p>1<p>2<p>3<p>4</div>"
        + "<div dir=rtl style=display:flex><p>5<p>6</div><p style=position:fixed;top:0;right:0>7"
    )
    assert body(user) == [*(f"{name} {row}" for name in lists for row in "abc"), *"1234567"]


@pytest.mark.slow
async def test_the_screen_counts_for_more_than_the_indexes_of_a_grid(user):
    row = "<div role=row aria-rowindex={} style=order:{}><div role=gridcell aria-colindex=1>{}</div></div>"
    rows = "".join(row.format(index, ord(name), name) for index, name in enumerate("cab", 1))
    await user.visit(f"<div role=grid style=display:grid>{rows}</div>")
    assert body(user) == list("abc")


async def test_a_label_names_the_widget_that_stands_in_for_its_field(user):
    hidden = "style='position:absolute;width:1px;height:1px;clip:rect(0 0 0 0)'"
    await user.visit(f"""{UTF8}
      <p><label for=a>Land</label><select id=a {hidden}><option>Peru</select>
        <span><span role=combobox aria-labelledby=shown><span id=shown>Peru</span></span></span>
      <p><label>Größe <select hidden><option>XL</select><span onclick=0>XL</span></label>
      <div><label for=c>色</label><div role=combobox><select id=c hidden></select>選択</div></div>
      <p><label for=d>Coupon</label><input id=d {hidden}><button>Delete</button>""")
    assert body(user) == [
        '[1] combobox "Land" value="Peru"',
        '[2] clickable "Größe" value="XL"',
        '[3] combobox "色" value="選択"',
        "Coupon",
        '[4] button "Delete"',
    ]


async def test_an_option_is_shown_and_chosen_by_its_group(user, site):
    await user.visit("""<form method=post><select name=city aria-label=City>
      <optgroup label=Maine><option value=Portland>Portland<option value=ba>Bangor</optgroup>
      <optgroup label=Oregon><option value=or>Portland</optgroup><optgroup label=Recent><option value=ba>Bangor
      </optgroup><optgroup label=Closed disabled><option>Salem</select><button>Save</button></form>""")
    assert user.line("City").endswith('options: "Maine > Portland", "Bangor", "Oregon > Portland", "Bangor"')
    assert '"Maine > Portland", "Oregon > Portland"' in await user.fails("select", "City", "Portland")
    await user.act(user.step("select", "City", "Oregon > Portland"), user.step("click", "Save"))
    assert [write.form for write in site.writes] == [{"city": "or"}]


async def test_no_control_is_named_by_a_style_class(user):
    box = "peer border-input data-[state=checked]:bg-primary"
    await user.visit(f"""<style>button {{ padding: 9px }} .flex {{ display: flex }} .rounded {{ border-radius: 4px }}
        .next {{ float: none }} .bin {{ background: url(/bin.png) }}</style>
      <p><button role=checkbox id=t class="{box}"></button><label for=t>Terms</label>
      <p><button role=switch class="{box}"></button> Nachtmodus</p>
      <button role=checkbox class="peer border-input"></button><button class="group flex rounded"></button>
      <button class="inline-flex items-center"></button>
      <button class="size-9 shrink-0"></button><button class="bin p-2"></button><button class=next></button>
      <button class="h-9 [&_.icon-x]:hidden"><svg class="lucide lucide-pen h-4" height=9></svg></button>""")
    assert names(user) == ["Terms", "Nachtmodus", "", "", "", "", "bin", "next", "lucide-pen"]


@pytest.mark.parametrize(
    "row",
    ["<li><b>{0}</b> {1}</li>", "<b>{0}</b>{1}<br>", "<h3>{0}</h3><p>{1}</p>", "<table><tr><td>{0}<td>{1}</table>"],
    ids=["item", "flat", "headed", "row"],
)
@pytest.mark.slow_except("item")
async def test_a_notice_beside_a_button_does_not_lose_it_but_another_row_in_its_place_does(user, site, row):
    button = """<button id={0} onclick="fetch('/add/' + id, {{method: 'POST'}})">Add</button>"""
    rows = "".join(row.format(name, button.format(name)) for name in ("Kettle", "Mug"))
    name = "(Kettle.previousElementSibling ?? Kettle.parentElement.previousElementSibling)"
    await user.visit(f"""{rows}<p><a href=# onclick="Mug.before('Nur noch 2')">Check</a>
      <a href=# onclick="{name}.innerText += ' Pro'">Sort</a>""")
    await user.act(user.step("click", "Check"), user.step("click", 'Add" in "Mug'))
    assert not user.effect.failed, user.said
    await user.act(user.step("click", "Sort"), user.step("click", 'Add" in "Kettle'))
    assert "no longer on the page" in user.said
    assert [write.path for write in site.writes] == ["/add/Mug"]


async def test_an_id_in_quotes_is_an_id(user):
    await user.visit("""<button onclick="out.append('button ')">Open</button>
      <p>Page <span id=one>1</span><p id=out></p>
      <script>onclick = (event) => event.target === one && out.append('text ')</script>""")
    for step in (["click", "1"], ["Click", "[1]"], ["click", "", "1"]):
        await user.act(Move(steps=[step], confidence=1).steps[0].model_copy(update={"name": None}))
    assert await user.js("out.textContent") == "button button text "
    steps = Move(steps=[["hover", "4"], ["press", "4"], ["find", "4"]], confidence=1).steps
    assert [(step.target, step.value) for step in steps] == [(4, None), (None, "4"), (None, "4")]


@pytest.mark.parametrize(
    ("part", "damaged"),
    [(b"/Length", b"/Filter/X/Length"), (b"/Length", b"/Filter 7/Length")],
    ids=["filter", "no name"],
)
@pytest.mark.slow_except("filter")
async def test_a_damaged_pdf_is_kept_and_told_as_unreadable(user, site, part, damaged):
    content = pdf("Total due: 42").replace(part, damaged)
    site["/bill.pdf"] = lambda _: web.Response(body=content, content_type="application/pdf")
    await user.visit("<a href=/bill.pdf>Bill</a>")
    await user.do("click", "Bill")
    assert "could not be read" in user.text
    assert (user.folder / "downloads/bill.pdf").read_bytes() == content
