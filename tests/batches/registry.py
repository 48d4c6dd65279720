"""A seeded register of people, a sheet of changes to it, and a stand-in model that reads both from its prompt.

The register has look-alike names, accounts that are inactive already, and refusals that come with status 200.
"""

import json
import random
import re
from dataclasses import dataclass, field
from html import escape
from urllib.parse import quote

from aiohttp import web
from support.rows import cells_in, conditions
from support.scripted import click, do, done, fill, go_on, impossible, predict, score, step
from support.site import redirect

# What the page says after a write that it has made, after one that it refuses, and of the two states.
WORDS = {
    "de": ("Gespeichert", "Dieser Eintrag ist gesperrt", "aktiv", "ruhend"),
    "fr": ("Enregistré", "Cette fiche est verrouillée", "actif", "suspendu"),
    "es": ("Guardado", "No guardado", "activo", "inactivo"),
    "ru": ("Сохранено", "Запись защищена от изменений", "активен", "отключён"),
    "ja": ("保存しました", "保存できませんでした", "有効", "停止中"),
}
STEMS = {
    "codes": lambda draw: f"{draw.choice(['AB', 'KX', 'Q'])}-{draw.randrange(10, 99)}",
    "numbers": lambda draw: str(draw.randrange(1000, 9999)),
    "names": lambda draw: draw.choice(["Ann", "Bo", "Иван", "Zoë", "Omar", "Mei", "Jürgen", "田中", "Inès", "Lars"]),
}
LOOK_ALIKES = ("{}0", "{} B", "{}-2", "{}/3", "X{}", "Old {}", "{} (2)", "{}.5", "Re: {}")
LAYOUTS = {
    "table": ("<table><tr><th>Name<th>Team<th>State<th>{}</table>", "<tr><td>{name}<td>{team}<td>{state}<td>{control}"),
    "list": ("<ul>{}</ul>", "<li><div>{name}</div><div>{team}</div><div>{state}</div>{control}"),
    "cards": ("{}", "<section><h3><a href=/people/{id}>{name}</a></h3><p>{team} · {state}</p>{control}</section>"),
}
TASKS = {"remove": "Remove {name}", "checkbox": "Deactivate {name}", "toggle": "Deactivate {name}"}
SCRIPT = """<script>async function send(control, path, id) {
  const reply = await (await fetch(path, {method: 'POST', body: new URLSearchParams({id})})).json();
  const row = control.closest('tr, li, section');
  if (reply.row !== undefined) row.outerHTML = reply.row;
  document.getElementById('said').textContent = reply.said;
}</script>"""


@dataclass
class Person:
    id: int
    name: str
    team: str
    active: bool = True
    locked: bool = False  # A write to it is refused.
    bare: bool = False  # It is listed with no control.
    removed: bool = False


@dataclass
class Register:
    language: str = "de"
    job: str = "remove"
    layout: str = "table"
    search: bool = True
    by_script: bool = False  # or else by a form, and a redirect
    confirms: bool = True
    people: list[Person] = field(default_factory=list)
    sheet: list[str] = field(default_factory=list)
    said: str = ""

    @classmethod
    def of(cls, seed):
        draw = random.Random(seed)
        chosen = [draw.choice(list(each)) for each in (WORDS, TASKS, LAYOUTS)]
        made = cls(*chosen, search=draw.random() < 0.7, by_script=draw.random() < 0.5, confirms=draw.random() < 0.7)
        stem = STEMS[draw.choice(list(STEMS))]
        while len(made.sheet) < 4:
            made.sheet += [name] if (name := stem(draw)) not in made.sheet else []
        kinds = ["plain", "absent", "beside", "bare", "locked", "twice", *["inactive"] * 2 * (made.job != "remove")]
        for name, kind in zip(made.sheet, [draw.choice(["plain", "beside"]), *draw.sample(kinds, 3)], strict=True):
            states = {"active": kind != "inactive", "locked": kind == "locked", "bare": kind == "bare"}
            for _ in range({"absent": 0, "twice": 2}.get(kind, 1)):
                made.add(name, draw.choice(["Sales", "Lab", "Field work"]), **states)
            if kind in ("absent", "beside", "bare"):
                made.add(draw.choice(LOOK_ALIKES).format(name), draw.choice(["Sales", "Lab", name]))
        draw.shuffle(made.people)
        return made

    def add(self, name, team="Sales", **states):
        self.people.append(Person(len(self.people) + 101, name, team, **states))
        return self.people[-1]

    def serve(self, site):
        site["/"], site["/change"] = self._page, self._change

    def _page(self, seen):
        query, said, self.said = seen.query.get("q"), self.said, ""
        form = "<form role=search><input name=q aria-label=Search><button>Find</button></form>" if self.search else ""
        shown = [] if self.search and query is None else self.people
        rows = "".join(self._row(each, query or "") for each in shown if (query or "") in each.name)
        echo = f"<h2>{escape(query)}</h2>" if query else ""
        table = LAYOUTS[self.layout][0].format(rows) if rows else ""
        return f"<meta charset=utf-8><h1>People</h1><p id=said>{said}</p>{form}{echo}{table}{SCRIPT}"

    def _row(self, person, query=""):
        if person.removed:
            return ""
        send = f"send(this, '/change', {person.id})" if self.by_script else "this.form.submit()"
        control = {
            "remove": f'<button type=button onclick="{send}">Act</button>',
            "toggle": f'<button type=button onclick="{send}">Act</button>',
            "checkbox": f'<input type=checkbox aria-label=Act {"checked" * person.active} onchange="{send}">',
        }[self.job]
        hidden = f"<input type=hidden name=id value={person.id}>"
        form = f'<form method=post action="/change?q={quote(query)}">{hidden}{control}</form>'
        state = "" if self.job == "checkbox" else WORDS[self.language][2 if person.active else 3]
        cells = {"id": person.id, "name": escape(person.name), "team": escape(person.team), "state": state or "-"}
        return LAYOUTS[self.layout][1].format(control="" if person.bare else form, **cells)

    def _change(self, seen):
        person, (saved, refused, *_) = (
            next(p for p in self.people if p.id == int(seen.form["id"])),
            WORDS[self.language],
        )
        if not person.locked:
            person.removed, person.active = self.job == "remove", not person.active
        said = refused if person.locked else saved if self.confirms else ""
        if self.by_script:
            return web.json_response({"said": said} | ({} if person.locked else {"row": self._row(person)}))
        self.said = said
        return redirect(f"/?q={quote(seen.query['q'])}" if self.search else "/")

    def the_one(self, name):
        """The only person whom a row of the sheet may change, if there is one."""
        named = [each for each in self.people if each.name == name]
        return named[0] if len(named) == 1 else None

    def has(self, name):
        person = self.the_one(name)
        return person is not None and (person.removed if self.job == "remove" else not person.active)


def play_register(llm):
    """It picks the record and heeds its state. It takes any write that was sent for a success."""
    inactive = [words[3] for words in WORDS.values()]

    def state_of(call):
        """What the page calls for: the search, the line of the control, or an ending."""
        (name,), page = cells_in(call), call.page.splitlines()
        if re.search(r'^- click \S+ "Act".*: (SENT|OUTCOME UNKNOWN)', call.user, re.MULTILINE):
            return "done"
        if 'button "Find"' in call.page and "?q=" not in call.line("URL: "):
            return "search"
        start = next((at + 2 for at, line in enumerate(page) if 'button "Find"' in line), 0)
        exact = (name, f"| {name} |", f" link {json.dumps(name, ensure_ascii=False)}")
        rows = [
            at
            for at, line in enumerate(re.sub(r" \((new|changed)\)$", "", each) for each in page)
            if at >= start and (line == exact[0] or line.startswith(exact[1]) or line.endswith(exact[2]))
            if line != exact[0] or not page[at + 1].startswith(("-", *(words[2] for words in WORDS.values())))
        ]
        if len(rows) != 1:
            return "unclear"
        own = page[rows[0] :][: 2 if page[rows[0]].startswith("|") else 3 if " link " in page[rows[0]] else 4]
        if not re.match(r'\[\d+\] \S+ "Act"', own[-1]):
            return "unclear"
        is_off = " unchecked" in own[-1] or any(word in "".join(own[:-1]) for word in inactive)
        return "done" if is_off and "Deactivate" in call.line("Task: ") else int(own[-1][1:].partition("]")[0])

    def analysis(call):
        state = state_of(call)
        return (done() if state == "done" else impossible(state) if state == "unclear" else go_on())[1]

    def candidates(call):
        if (state := state_of(call)) == "search":
            return do(fill("Search", *cells_in(call)), click("Find"))[1]
        return do(step("click", state))[1] if isinstance(state, int) else {"candidates": []}

    plan = "Plan", {"subgoals": ["Take the next step"]}
    llm.always(("Analysis", analysis), plan, ("Candidates", candidates), predict(), score(9, done=True), conditions())
