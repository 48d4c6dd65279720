"""Entering values into real widgets, judged by what the server got. The `slow` variants go 20 times in a row."""

import pytest
import pytest_asyncio
from sites.libraries import form_with
from support.browsing import User, browsing
from support.site import Site

pytestmark = [pytest.mark.asyncio(loop_scope="module"), pytest.mark.timeout(900)]
once = pytest.mark.sites
repeated = pytest.mark.parametrize(
    "rounds", [pytest.param(1, marks=once, id="once"), pytest.param(20, marks=pytest.mark.slow, id="20 times")]
)
RICH = ["draft", "tiptap", "lexical", "tinymce", "quill"]
CODE = ["codemirror5", "codemirror6", "monaco", "monaco?textarea", "ace"]
FORMATTED = (
    '<h2>Contact</h2><p>Call <b>our office</b> on 555-0100, or <a href="https://example.com/mail">write to us</a>'
    " today.</p><ul><li>Fax: <i>555-0177</i> 😀 only</li><li>Friday</li></ul><p>Bye</p>"
)
YAML = 'server:\n  hosts: ["a", "b"]\n  limits:\n    cpu: 2\nnew: (2'
LONG_YAML = "\n".join(
    f"job{number}:\n  note: 😀 {'long ' * (number % 40)}\n  port: {8000 + number}" for number in range(150)
)


class Form(User):
    async def open(self, library, start):
        name, _, query = library.partition("?")
        self.site["/"] = form_with(self.site, name, start)
        return await self.browser.open(f"{self.site.url}/?{query}")

    async def save(self, *steps):
        """What the server gets when Save follows the steps at once."""
        self.site.seen.clear()
        await self.act(*steps, self.step("click", '"Save"'))
        assert not self.effect.failed, self.said
        (write,) = self.site.writes
        return {name: value.replace("\r\n", "\n") for name, value in write.form.items()}

    @property
    def complaints(self):
        return [
            line for line in self.effect.said if line.startswith(("textbox", "combobox", "spinbutton", "The dragged"))
        ]


@pytest_asyncio.fixture(scope="module", loop_scope="module")
async def form(tmp_path_factory):
    with Site() as site:
        async with browsing(tmp_path_factory.mktemp("run")) as user:
            yield Form(user.browser, user.folder, site)


@repeated
@pytest.mark.parametrize("library", RICH)
async def test_type_replaces_rich_text(form, library, rounds):
    for _ in range(rounds):
        await form.open(library, "<p>We opened in 1962.</p><p>Ask for details.</p>")
        assert (await form.save(form.step("type", "textbox", "Hello.")))["text"] == "Hello."
        assert not form.complaints


@once
@pytest.mark.parametrize("library", RICH)
async def test_type_takes_several_lines_into_rich_text(form, library):
    await form.open(library, "<p>We opened in 1962.</p><p>Ask for details.</p>")
    text = "Dear Zoë,\n1 < 2 & 二 😀\nBye"
    assert (await form.save(form.step("type", "textbox", text)))["text"] == text
    assert not form.complaints


@repeated
@pytest.mark.parametrize("library", CODE)
async def test_type_replaces_code_exactly(form, library, rounds):
    for _ in range(rounds):
        await form.open(library, "old: 1")
        assert (await form.save(form.step("type", "textbox", YAML)))["text"] == YAML
        assert not form.complaints


@once
@pytest.mark.parametrize("text", ["new: 2", "", LONG_YAML], ids=["a line", "nothing", "450 lines"])
@pytest.mark.parametrize("library", CODE)
async def test_type_takes_any_length_of_code(form, library, text):
    await form.open(library, "old: 1")
    assert (await form.save(form.step("type", "textbox", text)))["text"] == text
    assert not form.complaints


@once
async def test_the_model_is_told_what_an_editor_added(form):
    await form.open("ace", "old: 1")  # It closes even a pasted bracket.
    assert (await form.save(form.step("type", "textbox", "(")))["text"] == "()"
    assert form.complaints == ['textbox "Body" now holds "()", not "("']


@once
@pytest.mark.parametrize("library", RICH + CODE)
async def test_an_editor_shows_its_label_and_its_formatting(form, library):
    await form.open(library, FORMATTED if library in RICH else YAML)
    rich = (
        r"## Contact\nCall **our office** on 555-0100, or [write to us](https://example.com/mail) today.\n- Fax: *555-"
    )
    assert (rich if library in RICH else r"\n␣␣limits:\n␣␣␣␣cpu: 2\nnew: (2") in form.line('textbox "Body"')


@once
@pytest.mark.parametrize("library", RICH + CODE)
async def test_a_phrase_is_replaced_and_the_rest_stays(form, library):
    start, old, new = (FORMATTED, "555-0100", "555-0199") if library in RICH else (LONG_YAML, "port: 8139", "port: 9")
    await form.open(library, start)
    before = (await form.save())["stored"]
    assert before.count(old) == 1
    await form.open(library, start)
    after = await form.save(form.step("select_text", "textbox", old), form.step("insert", "textbox", new))
    # TinyMCE itself makes the space before a link a no-break one, whoever types in that run of text.
    assert after["stored"].replace("or&nbsp;<a", "or <a") == before.replace(old, new)
    assert not form.complaints


@once
@pytest.mark.parametrize(
    ("phrase", "text", "old", "new"),
    [
        ("our office", "the desk", "our office", "the desk"),
        ("write to us", "send mail", "write to us", "send mail"),
        ("Fax: *555-0177* 😀 only", "Fax: 555-0188 😀 only", "555-0177", "555-0188"),
        ("Contact", "Reach us", "Contact", "Reach us"),
        (" today", "", " today", ""),
    ],
    ids=["all that is bold", "a whole link", "words around it", "a heading", "a deletion"],
)
@pytest.mark.parametrize("library", RICH)
async def test_a_replaced_phrase_keeps_its_own_formatting(form, library, phrase, text, old, new):
    await form.open(library, FORMATTED)
    before = (await form.save())["stored"]
    await form.open(library, FORMATTED)
    after = await form.save(form.step("select_text", "textbox", phrase), form.step("insert", None, text))
    assert after["stored"] == before.replace(old, new)
    assert not form.complaints


@once
@pytest.mark.parametrize("library", RICH + CODE)
async def test_insert_goes_to_the_end_and_then_on_from_the_cursor(form, library):
    await form.open(library, "<p>one</p><p>two</p>" if library in RICH else "one\ntwo")
    steps = [form.step("insert", "textbox", " and"), form.step("insert", "textbox", " three\nfour")]
    assert (await form.save(*steps))["text"].replace("\xa0", " ") == "one\ntwo and three\nfour"
    assert not form.complaints


@once
@pytest.mark.parametrize("library", ["draft", "tiptap", "lexical", "tinymce"])
async def test_a_selected_phrase_is_made_bold(form, library):
    await form.open(library, "<p>Closed on Sundays and holidays.</p>")
    await form.act(form.step("select_text", "textbox", "Sundays"), form.step("press", "textbox", "Control+b"))
    assert "on **Sundays** and" in form.line("textbox")


@once
@pytest.mark.parametrize("library", ["draft", "tinymce", "codemirror5", "monaco"])
async def test_going_back_replays_a_selection_and_an_edit(form, library):
    start = await form.open(library, "<p>one two three</p>" if library in RICH else "one two three")
    selected = await form.do("select_text", "textbox", "two")
    edited = await form.do("insert", "textbox", "2")
    assert await form.go_to(start)
    assert await form.go_to(edited) == "replay"
    assert await form.js("held()") == "one 2 three"
    assert await form.go_to(selected) == "replay"
    assert (await form.save(form.step("insert", "textbox", "zwei")))["text"] == "one zwei three"


@once
@pytest.mark.parametrize("library", CODE)
async def test_scroll_shows_more_of_long_code(form, library):
    await form.open(library, LONG_YAML)
    assert "port: 8149" not in form.text
    await form.do("scroll", "textbox", "bottom")
    assert "port: 8149" in form.text


@repeated
@pytest.mark.parametrize("library", ["inputmask", "imask"])
async def test_a_mask_gets_what_keys_would_give_it(form, library, rounds):
    for number in range(rounds):
        await form.open(library, "(301) 111-2222" * (number % 2))
        assert (await form.save(form.step("type", "textbox", "2025550147")))["text"] == "(202) 555-0147"
        assert form.complaints == ['textbox "Body" now holds "(202) 555-0147", not "2025550147"']


@once
@pytest.mark.parametrize(
    ("alias", "typed", "sent"),
    [("currency", "1250.5", "1,250.50"), ("99/99/9999", "05/03/2027", "05/03/2027"), ("aa-9999", "ab1234", "ab-1234")],
)
async def test_other_masks(form, alias, typed, sent):
    await form.open(f"inputmask?alias={alias}", "")
    assert (await form.save(form.step("type", "textbox", typed)))["text"] == sent


@repeated
@pytest.mark.parametrize("library", ["sortable", "sortable?animation=150", "sortable?animation=150&fallback"])
async def test_a_dragged_item_lands_where_it_was_dropped(form, library, rounds):
    for _ in range(rounds):
        await form.open(library, "A B C D")
        assert (await form.save(form.step("drag", '"A"', str(form.id('"D"')))))["text"] == "B C D A"
        assert not form.complaints


@once
@pytest.mark.parametrize(("item", "onto", "order"), [("D", "A", "D A B C"), ("A", "C", "B C A D")])
async def test_other_drags(form, item, onto, order):
    await form.open("sortable?animation=150", "A B C D")
    assert (await form.save(form.step("drag", f'"{item}"', str(form.id(f'"{onto}"')))))["text"] == order


@once
async def test_a_drop_waits_for_a_list_that_is_slow_to_make_room(form):
    await form.open("sortable", "A B C D E F G H")
    # SortableJS ignores the mouse for 30 ms after a swap. A busy machine's mouse is too slow to meet that pause.
    await form.js("const set = setTimeout; window.setTimeout = (call, ms) => set(call, ms === 30 ? 180 : ms); 0")
    assert (await form.save(form.step("drag", '"A"', str(form.id('"H"')))))["text"] == "B C D E F G H A"


@repeated
async def test_react_select_takes_the_whole_label(form, rounds):
    for _ in range(rounds):
        await form.open("react_select", "20|500|50")
        assert (await form.save(form.step("select", "combobox", "50")))["text"] == "50"
        assert not form.complaints


@once
async def test_react_select_takes_no_part_of_a_label(form):
    await form.open("react_select", "20|500")
    said = await form.fails("select", "combobox", "50")
    assert await form.js("held()") == ""
    assert 'the nearest is "500"' in said


@once
async def test_react_select_takes_several(form):
    await form.open("react_select?multiple", "Oak|Ash|Elm")
    assert (await form.save(form.step("select", "combobox", "Elm | Oak")))["text"] == "Elm|Oak"
    assert not form.complaints


@repeated
async def test_a_date_is_spread_over_its_segments(form, rounds):
    for number in range(rounds):
        await form.open("mui_date" + "?format=DD.MM.YYYY" * (number % 2), ("2027-02-05" if number % 4 < 2 else ""))
        assert (await form.save(form.step("type", 'spinbutton ".*Month"', "2028-01-31")))["text"] == "2028-01-31"
        assert not form.complaints


@once
@pytest.mark.parametrize("values", [{"Month": "1", "Day": "9", "Year": "2031"}, {"Month": "01/09/2031"}])
@pytest.mark.parametrize("start", ["2027-03-05", ""])
async def test_a_date_is_typed_as_it_is_shown(form, start, values):
    await form.open("mui_date", start)
    steps = [form.step("type", f'spinbutton ".*{name}"', value) for name, value in values.items()]
    assert (await form.save(*steps))["text"] == "2031-01-09"
    assert not form.complaints
