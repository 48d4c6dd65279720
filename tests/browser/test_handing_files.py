"""Files that come and go by other ways than a link and an input: pickers, drops and printing."""

import pytest
from aiohttp import web
from pypdf import PdfReader
from support.browsing import slowly

SEND = "send = async (file) => fetch('/up/' + file.name, {method: 'POST', body: await file.text()})"
RECEIPT = "<title>Receipt</title><p>Paid 42</p>"
PRINTS = {
    "the page": f"document.write('{RECEIPT}'); document.close(); print()",
    "swapped in": f"const was = document.body.innerHTML; document.body.innerHTML = '{RECEIPT}'; print();"
    "document.body.innerHTML = was",
    "a frame": "const frame = document.body.appendChild(document.createElement('iframe')); frame.hidden = true;"
    "frame.onload = () => (frame.contentWindow.print(), frame.remove()); frame.src = '/receipt'",
    "a popup": f"const tab = window.open(); tab.document.write('{RECEIPT}'); tab.document.close(); tab.print();"
    "tab.close()",
    "on load": "window.open('/closing', '', 'noopener')",
    "and leaves": f"document.body.innerHTML = '{RECEIPT}'; print(); location = '/thanks'",
}


def downloads(user):
    return {path.name: path for path in user.folder.glob("downloads/*")}


def text_of(path):
    return " ".join(" ".join(page.extract_text() for page in PdfReader(path).pages).split())


async def test_a_file_that_is_written_through_a_picker_is_downloaded(user):
    await user.visit("""<button onclick="save()">Export</button><button onclick="pipe()">Stream</button><script>
      async function save() {
        const file = await (await showSaveFilePicker({suggestedName: 'a.csv'})).createWritable();
        await file.write('a,b\\n'); await file.write(new Blob(['1,2xx'], {type: 'text/csv'}));
        await file.write({type: 'write', position: 0, data: new Uint8Array([65])}); await file.truncate(7);
        await file.close();
      }
      async function pipe() {
        const handle = await showSaveFilePicker({types: [{accept: {'text/plain': ['.txt']}}]});
        await new Response('piped').body.pipeTo(await handle.createWritable());
      }</script>""")
    await user.do("click", "Export")
    await user.do("click", "Stream")
    saved = {name: path.read_text() for name, path in downloads(user).items()}
    assert saved == {"a.csv": "A,b\n1,2", "download.txt": "piped"}


async def test_a_file_is_uploaded_through_a_picker_or_dropped(user, site, tmp_path):
    (file := tmp_path / "cv.txt").write_text("Ada")
    user.options.upload = [file]
    await user.visit(f"""<script>{SEND}</script>
      <button onclick="showOpenFilePicker().then(([handle]) => handle.getFile()).then(send)">Open</button>
      <p ondragover="return false" ondrop="send(event.dataTransfer.files[0])">Hierher ziehen</p>
      <p ondrop="send(event.dataTransfer.files[0])">Closed</p>""")
    await user.do("upload", "Open", "cv.txt")
    await user.do("upload", "Hierher", "cv.txt")
    assert "takes no dropped file" in await user.fails("upload", "Closed", "cv.txt")
    assert [(write.path, write.body) for write in site.writes] == [("/up/cv.txt", "Ada")] * 2
    assert [tab.page.url for tab in user.browser.driver.tabs.open] == [f"{site.url}/"]


@pytest.mark.slow
async def test_a_file_is_dropped_where_a_click_opens_no_chooser(user, site, tmp_path):
    (file := tmp_path / "cv.txt").write_text("Ada")
    user.options.upload = [file]
    site["/frame"] = f"""<p tabindex=0>Anywhere</p><script>{SEND}; document.ondragover = () => false;
      document.ondrop = (event) => event.dataTransfer.items[0].webkitGetAsEntry().file(send)</script>"""
    await user.visit("<h1>Files</h1><iframe src=/frame></iframe>")
    await user.do("upload", "Anywhere", "cv.txt")
    assert [write.body for write in site.writes] == ["Ada"]


@pytest.mark.parametrize("script", PRINTS.values(), ids=PRINTS)
@pytest.mark.slow_except("swapped in")
async def test_what_a_page_prints_is_saved_as_a_pdf(user, site, script):
    site["/receipt"], site["/thanks"] = RECEIPT, "Thanks"
    site["/closing"] = f"{RECEIPT}<script>onafterprint = () => close(); print()</script>"
    await user.visit(f'<button onclick="go()">Print</button><script>function go() {{ {script} }}</script>')
    await user.do("click", "Print")
    assert [text_of(path) for path in downloads(user).values()] == ["Paid 42"]
    assert "Downloaded Receipt.pdf" in user.said
    assert len(user.browser.driver.tabs.open) == 1


@pytest.mark.parametrize("step", [("save_pdf",), ("press", None, "Control+p")], ids=["op", "keys"])
@pytest.mark.slow_except("op")
async def test_the_page_is_saved_as_a_pdf_with_its_print_styles_and_what_was_typed(user, site, step):
    site["/print.css"] = lambda seen: slowly(web.Response(text="nav { display: none }", content_type="text/css"), 0.3)(
        seen
    )
    await user.visit("""<title>Order 7</title><link rel=stylesheet media=print href=print.css><nav>Menu</nav>
      <p>For</p><input aria-label=Name><div><template shadowrootmode=open>Paid</template></div>
      <img src=/missing onerror="fetch('/seen', {method: 'POST'})">""")
    await user.do("type", "Name", "Ada")
    await user.do(*step)
    assert sorted(text_of(downloads(user)["Order 7.pdf"]).split()) == ["Ada", "For", "Paid"]
    assert not site.writes
