"""Pages that show a list in the ways that sites do, and a way to collect from them."""

import csv
import json
from html import escape

from support.browsing import User

# Rows 4 and 5, which the first two pages share between them, are equal. So are 1 and 2.
NAMES = ["Ann", "Bo", "Bo", "Cy", "Di", "Di", "Ed", "Flo", "Gus", "Hal", "Ida", "Jo"]
ROWS = [[name, f"${ord(name[0]) * 21:,}.50"] for name in NAMES]
SIZE = 5


def table(rows, header=("Name", "Unit price")):
    body = "".join(f"<tr>{''.join(f'<td>{escape(cell)}' for cell in row)}" for row in rows)
    return f"<table><thead><tr>{''.join(f'<th>{name}' for name in header)}<tbody>{body}</table>"


def number(seen):
    return int(seen.query.get("page") or seen.form.get("page") or 1)


def part(page, rows=ROWS):
    return rows[(page - 1) * SIZE : page * SIZE]


def paged(pager=lambda page, last: f'<a href="?page={page + 1}">Next</a>' if not last else "", rows=ROWS):
    def page(seen):
        shown = min(number(seen), -(-len(rows) // SIZE))
        return table(part(shown, rows)) + f"<nav>{pager(number(seen), shown * SIZE >= len(rows))}</nav>"

    return page


def scripted(script, body="", rows=ROWS):
    """A table whose script has all the `rows`, `show` to replace those in view, and `add`."""
    return f"""{table([])}{body}<script>const rows = {json.dumps(rows)}, body = document.querySelector("tbody");
      const html = (some) => some.map((row) => `<tr><td>${{row.join("<td>")}}`).join("");
      const show = (some) => body.innerHTML = html(some);
      const add = (some) => body.insertAdjacentHTML("beforeend", html(some));
      let page = 1; const part = () => rows.slice((page - 1) * {SIZE}, page * {SIZE}); show(part());
      {script}</script>"""


def rows_of(path):
    with open(path, encoding="utf-8", newline="") as file:  # noqa: PTH123
        return list(csv.DictReader(file))


async def collect(user: User, text, control=None):
    """Returns the new table's entry and rows."""
    await user.do("collect", control, text)
    tables = user.browser.driver.tables
    entry = tables.entries()[-1]
    return entry, rows_of(tables.path(entry.name))


def cells(rows, *names):
    return [[row[name] for name in names or ("name", "unit_price")] for row in rows]
