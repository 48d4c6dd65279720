"""Real widgets that hide a labelled list and take its place, judged by what the server got."""

import pytest
from sites.npm import page_with
from support.browsing import browsing

pytestmark = [pytest.mark.sites, pytest.mark.timeout(600)]
JQUERY = "import $ from 'jquery'; window.jQuery = $;"
WIDGETS = {
    "select2": (
        f"{JQUERY} import 'select2/dist/css/select2.css'; require('select2')(window, $); $('select').select2()",
        *("select2@4.0.13", "jquery@3.7.1"),
    ),
    "choices": (
        "import Choices from 'choices.js'; import 'choices.js/public/assets/styles/choices.css';"
        "document.querySelectorAll('select').forEach((list) => new Choices(list))",
        "choices.js@11.1.0",
    ),
    "slim-select": (
        "import SlimSelect from 'slim-select'; import 'slim-select/styles';"
        "document.querySelectorAll('select').forEach((select) => new SlimSelect({select}))",
        "slim-select@2.12.1",
    ),
}
CITIES = """<optgroup label=Maine><option value=ba>Bangor<option value=me>Portland</optgroup>
  <optgroup label=Oregon><option value=or>Portland<option value=sa>Salem</optgroup>"""
FORM = f"""<form method=post style=width:400px>
  <div><label for=a>Abflug</label><select id=a name=from style=width:200px>{CITIES}</select></div>
  <div><label for=b>Ankunft</label><select id=b name=to style=width:200px>{CITIES}</select></div>
  <button>Save</button></form>"""


@pytest.mark.parametrize("widget", WIDGETS)
async def test_the_label_names_the_widget_and_an_option_is_chosen_by_its_group(tmp_path, site, widget):
    async with browsing(tmp_path, site) as user:
        await user.visit(page_with(site, FORM, *WIDGETS[widget]))
        assert "Bangor" in user.line('combobox "Ankunft"')
        await user.do("select", 'combobox "Abflug"', "Salem")
        if widget == "select2":
            assert "Oregon > Portland" in await user.fails("select", 'combobox "Ankunft"', "Portland")
            await user.do("select", 'combobox "Ankunft"', "Oregon > Portland")
        await user.do("click", '"Save"')
    assert [write.form for write in site.writes] == [{"from": "sa", "to": "or" if widget == "select2" else "ba"}]
