import pytest
from support.browsing import slowly


async def test_a_cross_site_frame_with_the_submit_button_outside(user, site):
    site["/card"] = "<label>Card <input oninput=\"parent.postMessage(this.value, '*')\"></label>"
    await user.visit(f"""<p>Before</p><iframe src="{site.other_url}/card"></iframe>
      <form method=post action=/pay><input type=hidden name=card id=card><button>Pay</button></form>
      <script>onmessage = (event) => (card.value = event.data)</script>""")
    assert user.text.index("Before") < user.text.index('"Card"') < user.text.index('"Pay"')
    await user.act(user.step("type", '"Card"', "4242"), user.step("click", "Pay"))
    assert [write.form for write in site.writes] == [{"card": "4242"}]


@pytest.mark.slow
async def test_frames_within_frames_and_a_frame_that_navigates(user, site):
    site["/outer"] = f"<iframe src='{site.url}/inner'></iframe>"
    site["/inner"] = "<a href=/next>Next</a>"
    site["/next"] = "<form method=post action=/done><button>Finish</button></form>"
    await user.visit(f"<div style='height:1500px'></div><iframe src='{site.other_url}/outer' height=300></iframe>")
    await user.do("click", "Next")
    await user.do("click", "Finish")
    assert [write.path for write in site.writes] == ["/done"]


async def test_a_frame_under_an_overlay_of_its_parent(user, site):
    site["/inner"] = "<button onclick=\"fetch('/hit')\">Play</button>"
    await user.visit(f"""<iframe src='{site.other_url}/inner'></iframe>
      <div style="position:fixed;inset:0" onclick="fetch('/hit')">Subscribe first</div>""")
    assert 'covered by "Subscribe first"' in await user.fails("click", "Play")
    assert not site.requests("/hit")


WIDGET = "<label>Name <input></label><button onclick='window.got = this.previousSibling.control.value'><slot></slot>"


@pytest.mark.parametrize("mode", ["open", "closed"])
@pytest.mark.parametrize("declared", [False, True], ids=["scripted", "declarative"])
@pytest.mark.slow_except("scripted-closed", "declarative-open")
async def test_shadow_roots(user, mode, declared):
    inside = f"<template shadowrootmode={mode}>{WIDGET}</button></template>" * declared
    script = f"<script>host.attachShadow({{mode: '{mode}'}}).innerHTML = `{WIDGET}`</script>" if not declared else ""
    await user.visit(f"<my-form id=host>{inside}Send<b slot=nowhere>Unslotted</b></my-form>{script}")
    assert "Unslotted" not in user.text
    await user.act(user.step("type", '"Name"', "Ada"), user.step("click", 'button "Send"'))
    assert await user.js("window.got") == "Ada"


async def test_a_frame_in_a_closed_shadow_root(user, site):
    site["/inner"] = "<form method=post action=/done><input name=q aria-label=Query><button>Go</button></form>"
    await user.visit(f"""<div id=host></div><script>
      host.attachShadow({{mode: "closed"}}).innerHTML = "<iframe src='{site.other_url}/inner'></iframe>"</script>""")
    await user.act(user.step("type", "Query", "deep"), user.step("click", "Go"))
    assert [write.form for write in site.writes] == [{"q": "deep"}]


@pytest.mark.parametrize(
    "setup",
    [
        "doc.designMode = 'on'",
        "doc.open(); doc.write('<body contenteditable><p>Old draft</p>'); doc.close()",
        "doc.body.innerHTML = '<div contenteditable><p>Old</p><p>draft</p></div>'",
    ],
    ids=["design mode", "written", "editable div"],
)
@pytest.mark.slow_except("design mode")
async def test_a_rich_text_editor_in_a_frame(user, site, setup):
    await user.visit(f"""<iframe id=editor></iframe>
      <button onclick="fetch('/save', {{method: 'POST', body: editor.contentDocument.body.innerText}})">Save</button>
      <script>const doc = editor.contentDocument; {setup}</script>""")
    await user.do("type", "textbox", "Dear reader")
    assert 'value="Dear reader"' in user.line("textbox")
    await user.do("click", "Save")
    assert [write.body.strip() for write in site.writes] == ["Dear reader"]


async def test_a_sandboxed_frame_without_scripts_is_read_and_clicked(user, site):
    site["/inner"], site["/next"] = "<a href=/next>Open mail</a>", "Mail body"
    await user.visit("<iframe sandbox src=/inner></iframe>")
    await user.do("click", "Open mail")
    assert "Mail body" in user.text


@pytest.mark.slow
async def test_a_frame_that_never_loads_does_not_hide_the_page(user, site):
    user.options.settle_timeout = 0.5
    site["/ad"] = slowly("", 60)
    await user.visit(f"<iframe src='{site.other_url}/ad'></iframe><button onclick='window.hit = 1'>Go</button>")
    await user.do("click", "Go")
    assert await user.js("window.hit")
