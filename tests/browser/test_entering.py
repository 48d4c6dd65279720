"""Reading values back, editing a part of a text, and secrets in each op."""

import pytest
from support.browsing import browsing

from webuncertainty.core.secrets.secrets import Secret, Secrets

FORM = "<form method=post action=/save>{}<button>Save</button></form>"
KEYS_ONLY = "onbeforeinput='return (event.data ?? \"\").length < 2'"
DASHES = 'oninput=\'this.value = this.value.replace(/\\W/g, "").replace(/..(?=.)/g, "$&-")\''


async def saved(user, *steps):
    await user.act(*steps, user.step("click", '"Save"'))
    assert not user.effect.failed, user.said
    (write,) = user.site.writes
    return write.form


async def test_the_model_is_told_only_of_fields_that_hold_something_else(user):
    await user.visit(
        FORM.format("""<input name=a aria-label=A><input name=b aria-label=B maxlength=3>
        <input name=c aria-label=C oninput="setTimeout(() => this.value = this.value.toUpperCase())">
        <input name=d aria-label=D type=password maxlength=3>
        <select name=e aria-label=E onchange="this.selectedIndex = 0"><option>S<option>L</select>""")
    )
    steps = [user.step("type", f'"{name}"', "tulip") for name in "ABCD"]
    form = await saved(user, *steps, user.step("select", '"E"', "L"))
    assert form == {"a": "tulip", "b": "tul", "c": "TULIP", "d": "tul", "e": "S"}
    assert [line for line in user.effect.said if "holds" in line] == [
        'textbox "B" now holds "tul", not "tulip"',
        'textbox "C" now holds "TULIP", not "tulip"',
        'textbox "D" holds what was entered changed, or only in part. It is secret, and is not shown',
        'combobox "E" now holds "S", not "L"',
    ]


async def test_fields_that_want_keys_get_them_and_a_tag_is_not_made_twice(user):
    passes_on = "oninput='this.value = this.value.slice(-1); this.value && this.nextSibling.focus()'"
    tags = """<p><b id=made></b><input name=tag aria-label=Tags
      oninput="const all = this.value.split(','); this.value = all.pop(); made.append(...all)"></p>"""
    boxes = "".join(f"<input name=d{n} aria-label=D{n} {passes_on}>" for n in range(3))
    await user.visit(FORM.format(f"{tags}<input name=k aria-label=K {KEYS_ONLY}>{boxes}"))
    await user.do("type", '"Tags"', "red,blue")
    assert await user.js("made.textContent") == "red"
    form = await saved(user, user.step("type", '"K"', "tulip"), user.step("type", '"D0"', "482"))
    assert form == {"tag": "blue", "k": "tulip", "d0": "4", "d1": "8", "d2": "2"}
    assert "holds" not in user.said


async def test_a_password_that_the_cursor_moves_on_to_is_not_read_back(user):
    await user.visit("""<input aria-label=A maxlength=2 oninput="this.value[1] && this.nextSibling.focus()"><input
      type=password aria-label=B value=tulip77>""")
    await user.do("type", '"A"', "abc")
    assert 'now holds "ab", not "abc"' in user.said
    assert "tulip" not in user.said


@pytest.mark.slow
async def test_a_line_break_submits_nothing(user, site):
    sends = "onkeydown='event.key == \"Enter\" && document.forms[0].submit()'"
    await user.visit(
        FORM.format(f"""<input id=a aria-label=A><textarea id=b aria-label=B {sends}></textarea>
        <div id=c contenteditable aria-label=C {sends}></div><p onclick="a.focus()">Cell</p>""")
    )
    for op, pattern in [(op, name) for op in ("type", "insert") for name in ('"A"', '"B"', '"C"')] + [("type", "Cell")]:
        await user.act(user.step(op, pattern, "\n"))
        await user.do(op, pattern, "x\ny")
    assert not site.writes
    assert await user.js("[a.value, b.value]") == ["x yx yx y", "x\ny\nx\ny"]
    assert "takes one line" in user.said


async def test_a_long_text_is_not_typed_key_by_key(user):
    await user.visit("<textarea id=a aria-label=A onkeydown='window.keys = (window.keys ?? 0) + 1'></textarea>")
    await user.do("type", '"A"', text := "word " * 4000)
    assert await user.js("[a.value, keys]") == [text, 1]


@pytest.mark.parametrize("field", ["<input value={} ", "<input type=email value={} ", "<textarea "])
@pytest.mark.slow_except("<input value={} ")
async def test_a_phrase_in_a_plain_field_is_replaced(user, field):
    text = "ann@mail.ann.example"
    await user.visit(
        FORM.format(field.format(text) + "name=a aria-label=A>" + (f"{text}</textarea>" if "area" in field else ""))
    )
    assert "2 times" in await user.fails("select_text", '"A"', "ann")
    assert "does not hold" in await user.fails("select_text", '"A"', "bob")
    form = await saved(user, user.step("select_text", '"A"', "mail.ann"), user.step("insert", None, "post"))
    assert form == {"a": "ann@post.example"}
    assert "holds" not in user.said


@pytest.mark.slow
async def test_a_selection_is_a_state_that_going_back_restores(user):
    start = await user.visit(FORM.format("<input name=a aria-label=A value='😀 one two'><input name=b aria-label=B>"))
    selected = await user.do("select_text", '"A"', "one")
    assert 'selection="one"' in user.line('"A"')
    assert await user.go_to(start) == "fields"
    assert await user.go_to(selected) == "replay"
    form = await saved(user, user.step("type", '"B"', "x"), user.step("insert", '"A"', "1"))
    assert form == {"a": "😀 1 two", "b": "x"}


@pytest.mark.slow
async def test_a_new_browser_performs_an_edit_again(user, site, tmp_path):
    await user.visit("<div id=a contenteditable aria-label=A>Call <a href=/call><b>555-0100</b></a> now</div>")
    await user.act(user.step("select_text", '"A"', "Call 555-0100"), user.step("insert", '"A"', "Call 555-0199"))
    async with browsing(tmp_path, site) as other:
        assert await other.go_to(user.effect.place) == "replay"
        assert await other.js("a.innerHTML") == 'Call <a href="/call"><b>555-0199</b></a> now'


async def test_select_takes_no_part_of_a_label(user):
    await user.visit("<select id=a aria-label=A><option value=1>20<option value=2>500<option>Not active</select>")
    for wanted in ("50", "2", "active"):
        assert "no option" in await user.fails("select", '"A"', wanted)
    assert await user.js("a.value") == "1"


async def test_a_secret_works_in_each_op_and_never_shows(site, tmp_path):
    secret, said = "tulip77", []
    secrets = Secrets([Secret("KEY", f"127.0.0.1:{site.port}", secret), Secret("FAR", "localhost:1", "crocus88")])
    fields = f"""<select name=a aria-label=A><option>none<option>{secret}</select>
      <input name=b aria-label=B value="was {secret} here"><input name=c aria-label=C><input name=d aria-label=D>
      <input name=e aria-label=E {DASHES}><p onclick="window.clicked = true">Row {secret}</p>"""
    steps = [
        *[("select", '"A"', "{{KEY}}"), ("select_text", '"B"', "{{KEY}}"), ("insert", '"B"', "x")],
        *[("insert", '"C"', "{{KEY}}"), ("press", '"D"', "{{KEY}}"), ("type", '"E"', "{{KEY}}")],
        *[("click", None, "Row {{KEY}}"), ("find", None, "Row {{KEY}}")],
    ]
    async with browsing(tmp_path, site, secrets=secrets) as user:
        await user.visit(FORM.format(fields))
        for step in steps:
            await user.do(*step)
            said += [user.said, user.text]
        for op, pattern, _ in steps:
            assert "may only be used on" in await user.fails(op, pattern, "{{FAR}}")
        assert await user.js("clicked")
        # A screenshot would show the reformatted secret, which no scrubbing finds.
        assert await user.js("getComputedStyle(document.forms[0].e).webkitTextSecurity") == "disc"
        assert await saved(user) == {"a": secret, "b": "was x here", "c": secret, "d": secret, "e": "tu-li-p7-7"}
        said.append(str(user.effect.sent))
    assert 'Found "Row {{KEY}}"' in "".join(said)
    assert "other spacing or punctuation" in "".join(said)
    assert secret not in "".join(said).replace("-", "")
