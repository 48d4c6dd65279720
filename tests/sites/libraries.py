"""A form around each real widget. Save posts what the library itself holds, whatever the screen shows."""

import json
from pathlib import Path

from sites.npm import bundled, page_with, serve

REACT = ("react@19.3.1", "react-dom@19.3.1")
PACKAGES = {
    "draft": ("draft-js@0.11.7", "react@16.14.0", "react-dom@16.14.0"),
    "tiptap": ("@tiptap/core@3.35.3", "@tiptap/pm@3.35.3", "@tiptap/starter-kit@3.35.3"),
    "lexical": ("lexical@0.53.0", *(f"@lexical/{part}@0.53.0" for part in ("html", "link", "list", "rich-text"))),
    "tinymce": ("tinymce@8.11.1",),
    "codemirror5": ("codemirror@5.65.20",),
    "codemirror6": ("codemirror@6.0.2", "@codemirror/lang-yaml@6.1.3"),
    "monaco": ("monaco-editor@0.58.0",),
    "inputmask": ("inputmask@5.0.10",),
    "imask": ("imask@7.6.1",),
    "ace": ("ace-builds@1.45.2",),
    "quill": ("quill@2.0.3",),
    "sortable": ("sortablejs@1.15.7",),
    "react_select": ("react-select@5.10.2", *REACT),
    "mui_date": (
        *("@mui/x-date-pickers@9.19.0", "@mui/material@9.6.0", "@mui/system@9.6.0", "dayjs@1.11.23"),
        *("@emotion/react@11.14.0", "@emotion/styled@11.14.1", *REACT),
    ),
}
FORM = """<title>Edit</title><form method=post action=/save style="width: 800px"
  onsubmit="this.text.value = held(); this.stored.value = window.stored?.() ?? ''">
<p><button>Save</button></p><div><label for=widget>Body</label><div id=widget></div></div>
<input type=hidden name=text><input type=hidden name=stored></form>"""


def form_with(site, library, start):
    """The HTML of a form whose widget, labelled Body, holds `start`."""
    source = (Path(__file__).parent / "widgets" / f"{library}.jsx").read_text(encoding="utf-8")
    body = f"{FORM}<script>const start = {json.dumps(start)}</script>"
    if library == "monaco":
        serve(site, bundled('import "monaco-editor/editor/editor.worker.js"', *PACKAGES[library]), "/worker")
    return page_with(site, body, source, *PACKAGES[library])
