import pytest
from support.browsing import slowly

AUTOCOMPLETE = """
<form method=post action=/save><label>City <input id=city autocomplete=off></label><input type=hidden name=code id=code>
<div id=rows style="position:absolute;background:white"></div><button>Save</button></form>
<script>
let timer;
city.oninput = () => { code.value = ""; clearTimeout(timer); timer = setTimeout(suggest, 300) };
async function suggest() {
  const names = (await (await fetch("/cities")).text()).split(",").slice(1);
  rows.replaceChildren(...names.map((name) => Object.assign(document.createElement("div"), { textContent: name })));
  LISTEN
}
const choose = (row) => { city.value = row.textContent; code.value = "#" + row.textContent; rows.replaceChildren() };
</script>"""


@pytest.mark.parametrize(
    "listen",
    [
        "for (const row of rows.children) row.addEventListener('click', () => choose(row))",
        "rows.onmousedown = (event) => choose(event.target)",
    ],
    ids=["own listeners", "one listener for the list"],
)
@pytest.mark.slow_except("own listeners")
async def test_late_rows_of_an_autocomplete_commit_on_click(user, site, listen):
    site["/cities"] = slowly(",Paris,Parma", 0.3)
    await user.visit(AUTOCOMPLETE.replace("LISTEN", listen))
    await user.do("type", '"City"', "Par")
    assert user.line('"Parma"').endswith("(new)")
    await user.do("click", '"Parma"')
    await user.do("click", '"Save"')
    assert [write.form for write in site.writes] == [{"code": "#Parma"}]


async def test_rows_that_only_the_document_listens_for_are_clicked_by_their_text(user, site):
    site["/cities"] = ",Paris,Parma"
    await user.visit(AUTOCOMPLETE.replace("LISTEN", "document.onclick = (event) => choose(event.target)"))
    await user.do("type", '"City"', "Par")
    await user.do("click", value="Parma")
    assert await user.js("code.value") == "#Parma"


COMBOBOX = """
<p>Pear is in season.</p><a href=/pear>Pear</a> <span onclick="window.wrong = true">Pear</span>
<div id=box role=combobox aria-label=Fruit aria-expanded=false tabindex=0>None</div><ul id=list role=listbox></ul>
<label>Note <input id=note></label>
<script>
box.onclick = () => setTimeout(() => {
  box.ariaExpanded = true;
  list.innerHTML = ["Apple", "Pear", "Pear tart"].map((name) => `<li ROLE>${name}`).join("");
  for (const row of list.children) row.onclick = () => {
    box.textContent = row.textContent; box.ariaExpanded = false; list.innerHTML = "" };
}, 100);
</script>"""


async def test_a_combobox_shows_its_options_once_open(user):
    await user.visit(COMBOBOX.replace("ROLE", "role=option"))
    assert not user.lines("option")
    await user.do("click", 'combobox "Fruit" collapsed')
    await user.do("click", 'option "Apple"')
    assert await user.js("box.textContent") == "Apple"
    assert 'value="Apple"' in user.line("combobox")


@pytest.mark.parametrize("role", ["role=option", ""])
@pytest.mark.slow_except("role=option")
async def test_select_works_a_scripted_combobox_and_later_steps_keep_their_ids(user, role):
    await user.visit(COMBOBOX.replace("ROLE", role))
    effect = await user.act(user.step("select", "combobox", "Pear"), user.step("type", '"Note"', "ripe"))
    assert not effect.failed
    assert await user.js("[box.textContent, note.value, window.wrong]") == ["Pear", "ripe", None]
    assert user.line("combobox").endswith("(changed)")


async def test_select_types_into_a_combobox_that_searches(user):
    await user.visit("""<input id=box role=combobox aria-label=Fruit><ul id=list></ul><script>
      box.oninput = () => { list.innerHTML = "<li role=option>Quince (Turkey)" };
      list.onclick = () => { window.chosen = list.textContent; list.innerHTML = "" }</script>""")
    await user.do("select", "combobox", "Quince")
    assert await user.js("chosen") == "Quince (Turkey)"


async def test_a_select_that_its_change_event_renders_again(user, site):
    await user.visit("""<form id=form method=post action=/save></form><script>
      function draw(size, color) {
        const options = (names, chosen) => names.map((name) => `<option ${name == chosen ? "selected" : ""}>${name}`);
        form.innerHTML = `<select name=size aria-label=Size>${options(["S", "M", "L"], size)}</select>
          <select name=color aria-label=Color>${options(["Red", "Blue"], color)}</select><button>Save</button>`;
      }
      form.onchange = () => draw(form.size.value, form.color.value);
      draw("S", "Red")</script>""")
    await user.act(user.step("select", "Size", "L"), user.step("select", "Color", "blue"), user.step("click", "Save"))
    assert [write.form for write in site.writes] == [{"size": "L", "color": "Blue"}]


async def test_multi_select_and_options_that_do_not_fit(user):
    await user.visit("""<select id=s multiple aria-label=Toppings><option selected>Ham<option>Olives, black
      <option>Olives, green<option>Corn<option disabled>Gold</select>""")
    await user.do("select", "Toppings", "Olives, black | Corn")
    chosen = "[...s.selectedOptions].map((option) => option.label)"
    assert await user.js(chosen) == ["Olives, black", "Corn"]
    assert "several options fit" in await user.fails("select", "Toppings", "Olives")
    assert 'no option "Gold"' in await user.fails("select", "Toppings", "Gold")
    assert "no option" in await user.fails("select", "Toppings", "Ham | ")
    assert await user.js(chosen) == ["Olives, black", "Corn"]


async def test_native_date_time_and_range_inputs(user, site):
    await user.visit("""<form method=post action=/save><label>Day <input type=date name=day></label>
      <label>At <input type=time name=at></label><label>Level <input type=range name=level max=10></label>
      <label>Count <input type=number name=count></label><button>Save</button></form>""")
    assert "YYYY-MM-DD" in await user.fails("type", '"Day" type=date', "March 4")
    assert "from 0 to 10" in await user.fails("type", '"Level" min=0 max=10', "70")
    values = {"Day": "2031-03-04", "At": "17:45", "Level": "7", "Count": "12"}
    await user.act(*(user.step("type", f'"{name}"', value) for name, value in values.items()))
    await user.do("click", "Save")
    assert site.writes[0].form == {name.lower(): value for name, value in values.items()}


async def test_a_read_only_field_with_a_calendar(user):
    await user.visit("""<label>Day <input id=day readonly></label>
      <table id=month hidden><tr><th>Mo<th>Tu<th>We<tr><td>7<td>8<td>9<tr><td>14<td>15<td>16</table><script>
      day.onfocus = () => (month.hidden = false);
      month.onclick = (event) => { day.value = "May " + event.target.textContent; month.hidden = true }</script>""")
    assert "a click may open a picker" in await user.fails("type", '"Day" readonly', "May 8")
    await user.do("click", '"Day"')
    await user.do("click", '"8"')
    assert await user.js("day.value") == "May 8"


@pytest.mark.parametrize(
    "markup",
    [
        "<input id=c type=checkbox style='display:none'><label for=c>I agree</label>",
        "<label><input id=c type=checkbox style='opacity:0;position:absolute'><i></i>I agree</label>",
        "<label><input id=c type=checkbox style='position:absolute;left:-9999px'>I agree</label>",
        "<label><input id=c type=checkbox hidden><i></i></label> I agree",
        "<input id=c type=checkbox hidden><label for=c>I agree to <a href=/terms>the long terms of sale</a></label>",
        "<span style='position:relative'><input id=c type=checkbox aria-label='I agree' "
        "style='opacity:0;position:absolute;inset:0;margin:0'><i></i></span>",
    ],
    ids=["undisplayed", "clear", "off screen", "switch with no words", "link in the label", "no label"],
)
@pytest.mark.slow_except("undisplayed", "link in the label")
async def test_a_styled_checkbox(user, markup):
    await user.visit("<style>i { display: inline-block; width: 16px; height: 16px; border: solid }</style>" + markup)
    await user.do("click", "checkbox .* unchecked")
    assert await user.js("c.checked")
    assert "I agree" in user.text
    assert user.line("checkbox").endswith(" checked (changed)")


@pytest.mark.parametrize(
    "row", ["<div>{}</div><input>", "<div><input><div>{}</div></div>", "<p>{}</p><p><input> *</p>"]
)
async def test_a_field_with_no_label_is_named_by_its_own_caption(user, row):
    await user.visit("".join(row.format(caption) for caption in ("Genre", "Director", "Year")))
    assert [line.text for line in user.browser.page.elements.values()] == ["Genre", "Director", "Year"]


async def test_words_before_a_form_do_not_name_its_field(user):
    await user.visit("<h2>List of issues</h2><form><input name=search><button>Go</button></form>")
    assert user.line('textbox "search"')


async def test_typing_replaces_text_and_reaches_key_listeners(user):
    await user.visit("""<input id=a aria-label=A value=old onkeyup="window.keyed = this.value">
      <textarea id=b aria-label=B>old</textarea><input aria-label=C disabled>""")
    await user.do("type", '"A"', "new text!")
    assert await user.js("[a.value, window.keyed]") == ["new text!", "new text!"]
    await user.do("type", '"A"', "")
    assert await user.js("[a.value, window.keyed]") == ["", ""]
    await user.do("type", '"B"', "one\n二 😀")
    assert await user.js("b.value") == "one\n二 😀"
    assert "disabled" in await user.fails("type", '"C"', "x")


async def test_a_code_typed_into_boxes_that_pass_the_focus_on(user):
    await user.visit(
        "".join(f"<input maxlength=1 aria-label=D{n} oninput='this.nextSibling?.focus()'>" for n in range(4))
    )
    await user.do("type", '"D0"', "4821")
    assert await user.js("[...document.querySelectorAll('input')].map((box) => box.value)") == list("4821")


async def test_the_browsers_own_validation_is_reported(user, site):
    await user.visit("<form method=post><label>Mail <input type=email required></label><button>Send</button></form>")
    await user.do("click", "Send")
    assert "would not submit the form: Mail" in user.said
    assert not site.writes


async def test_a_clear_field_laid_over_drawn_boxes(user):
    await user.visit(
        "<p>_ _ _ _<input id=code aria-label=Code style='opacity:0;position:absolute;left:0' value=Unseen>"
    )
    assert "Unseen" not in user.text
    await user.do("type", "Code", "4821")
    assert await user.js("code.value") == "4821"
