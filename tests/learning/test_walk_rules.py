"""The rules of a walk that need no browser."""

import tomllib
from collections import Counter
from random import Random

import pytest

from webuncertainty.cli import main
from webuncertainty.core.pages.changes import describe_changes
from webuncertainty.core.pages.observation import Line, Observation
from webuncertainty.core.pages.rendering import render
from webuncertainty.core.pages.site_map import merge_patterns, url_pattern
from webuncertainty.core.writes.guesses import link_kind
from webuncertainty.core.writes.requests import Request
from webuncertainty.learning.hiding import Hider
from webuncertainty.learning.links import link_risk
from webuncertainty.learning.mapping import SeenKind
from webuncertainty.learning.moves import MIX, choose, moves_on
from webuncertainty.learning.proposals import PatternProposal, propose
from webuncertainty.learning.site_file import write_map
from webuncertainty.learning.state import WalkState
from webuncertainty.tools import terminal
from webuncertainty.tools.migrations.pages import parse_page
from webuncertainty.tools.site_profiles.profile import load_profile

SITE = "https://shop.example"


def page(*lines, path="/", **fields):
    lines = [Line(each) if isinstance(each, str) else each for each in lines]
    return Observation(SITE + path, fields.pop("title", ""), lines, **fields)


@pytest.mark.parametrize(
    ("path", "pattern"),
    [
        ("", "/"),
        ("/orders/17/lines?page=2#top", "/orders/*/lines"),
        ("/catalogue/steel-kettle_10/", "/catalogue/*/"),
        ("/blog/how-we-work", "/blog/*"),
        ("/account/change-password", "/account/change-password"),
        ("/api/v2/users/ada@shop.example", "/api/v2/users/*"),
        ("/src/README.md", "/src/*"),
        ("/shop/view.php;jsessionid=A1", "/shop/view.php"),
        ("/docs#/user/getUserKeys", "/docs#/user/*"),
        ("/getUserList.do", "/getUserList.do"),
        ("/#/runs/0f3a?tab=1", "/#/runs/*"),
        ("/%3C/page%3E/{{TOKEN}}/b%C3%BCcher", "/*/*/*/bücher"),
    ],
)
def test_url_patterns(path, pattern):
    assert url_pattern(SITE + path) == pattern == url_pattern(SITE + pattern)


def test_folders_with_the_same_pages_below_them_are_one_kind():
    below = ("issues", "pulls", "wiki", "settings", "releases")
    patterns = [f"/ada/{name}/{each}" for name in ("lamp", "book") for each in below]
    kinds = merge_patterns([*patterns, "/ada/lamp", "/user/settings", "/admin/settings"])
    assert set(kinds.values()) == {*(f"/ada/*/{each}" for each in below), "/ada/*", "/user/settings", "/admin/settings"}


@pytest.mark.parametrize(
    "link",
    [
        *(f"{name} > /x" for name in ("Log Out", "Se déconnecter", "Cerrar sesión", "Выйти", "退出登录", "Çıkış yap")),
        *(
            f"{name} > /x"
            for name in ("로그아웃", "Wyloguj się", "Supprimer", "Mark all as read", "Del\u00adete", "Add one")
        ),
        *(
            f"Ada > {path}"
            for path in ("/sign_out", "/auth/logoutUser", "/%64elete/3", "/i?op=del", "/#/items/3/remove")
        ),
        *(
            f"Ada > {path}"
            for path in ("/cart/add/3", "/?add-to-cart=3", "/vote/3", "/locale/de", "/i?sesskey=a", "/?logout")
        ),
    ],
)
def test_links_that_may_change_state(link):
    name, path = link.split(" > ")
    assert link_risk(name, SITE + path)


@pytest.mark.parametrize(
    "link",
    [
        "Order history > /orders/?sort=date",
        "Closed > /issues?state=closed",
        "Delivery > /delivery",
        "Add a new address > /addresses/add/",
        "New issue > /lamp/issues/new",
        "Edit > /items/3/edit",
        "Starred > /ada?tab=stars",
        "Settings > /user/settings",
        "Next > /search?q=delete&page=2",
        "Why the list does not update after an import > /issues/4",
    ],
)
def test_links_that_only_read(link):
    name, path = link.split(" > ")
    assert link_risk(name, SITE + path) == ""


def test_a_models_verdict_is_shared_by_records_and_not_by_operations():
    kinds = [link_kind(SITE + path) for path in ("/i/1?task=show", "/i/2?task=show", "/i/1?task=zap", "/i/1?zap")]
    assert kinds[0] == kinds[1] and len(set(kinds)) == 3
    assert link_kind(f"{SITE}/issue3") == link_kind(f"{SITE}/issue4") != link_kind(f"{SITE}/zap3")


def test_the_mix_of_actions_and_the_preference_for_what_has_just_appeared():
    lines = [Line(f"Link {name}", n, "link", href=f"{SITE}/{name}") for n, name in enumerate("abcdefghij")]
    lines += [Line("Menu", 20, "hoverable"), Line("Note", 21, "textbox"), Line("Size", 22, "combobox", options=["S"])]
    lines += [Line("Password", 23, "textbox", ["type=password"]), Line("Off", 24, "button", ["disabled"])]
    shown, random = page(*lines), Random(0)

    def shares(of):
        counts = Counter(of(choose(list(moves_on(lines)), shown, {}, random)) for _ in range(1500))
        return {name: count / 1500 for name, count in counts.items()}

    assert shares(lambda move: move.op) == pytest.approx(MIX, abs=0.025)
    lines[3].mark = "new"
    by_element = shares(lambda move: move.line.id)
    assert by_element[3] == pytest.approx(0.77, abs=0.04) and not {23, 24} & by_element.keys()


def test_the_page_diff_reads_as_a_description():
    box, field = Line("Gift", 1, "checkbox", ["unchecked"]), Line("Note", 2, "textbox")
    before = page(box, field, "Saved 3 minutes ago", "Your cart is empty")
    focused = page(box, Line("Note", 2, "textbox", ["focused"]), "Saved 4 minutes ago", "Your cart is empty")
    assert describe_changes(before, focused) == []
    after = page(Line("Gift", 1, "checkbox", ["checked"]), field, "Saved just now", Line("Paper", 3, "combobox"))
    assert describe_changes(before, after) == [
        'The checkbox "Gift" is now checked.',
        'The page now shows the field "Paper".',
        'It no longer shows the text "Your cart is empty".',
    ]
    links = [Line(f"Order {n}", n, "link") for n in range(1, 9)]
    other = page(
        "# Orders", "You have 8 orders.", *links, path="/orders?page=1&q=", title="Orders | Shop", document="b"
    )
    assert describe_changes(before, other) == [
        'The page "Orders" opens at /orders?page=1.',
        'It shows the text "You have 8 orders.".',
        'It shows the links "Order 1", "Order 2", "Order 3", "Order 4" etc.',
    ]
    assert describe_changes(page(*links), page(*links[::-1])) == ["The same items come in another order."]


@pytest.mark.parametrize("seed", range(20))
def test_a_rendered_page_is_read_back(seed):
    random = Random(seed)

    def text():
        return " ".join(
            random.choices(["a", 'say "b"', "in", "value=", "é", "options:", "(x)"], k=random.randint(1, 4))
        )

    lines = [
        Line(
            text(), n, "combobox", ["required"], random.choice([None, text()]), random.choice([[], ["S", "M"]]), text()
        )
        for n in range(5)
    ]
    read = parse_page(render(page("# Top", *lines, title="T", status=404), 4000))
    assert (read.url, read.title, read.status) == (f"{SITE}/", "T", 404)
    assert [(each.id, each.text, each.value) for each in read.lines[1:]] == [(e.id, e.text, e.value) for e in lines]


@pytest.mark.parametrize(
    "text",
    [
        "Your key: sk-proj-{}abcdefgh",
        "https://shop.example/reset?reset_token={}x&next=/",
        "postgres://app:{}@db/shop",
        "eyJhbGciOiJIUzI1NiJ9.{}.c2ln",
        "Access token\n{}77",
        "New token. Copy it now, as it is shown once.\n{}-2f9-x1",
        "-----BEGIN PRIVATE KEY-----\n{}aaaaaaaaaaaaaaaa\n-----END PRIVATE KEY-----",
        "Feed: /calendar/{}4k2j9x7q1m5z8w/basic",
    ],
)
def test_recognisable_secrets_are_hidden(text):
    assert "canary" not in Hider().text(text.format("canary"))


def test_a_known_secret_is_hidden_where_it_is_cut_short():
    hider = Hider()
    hider.add_session({"cookies": [{"name": "sid", "value": "canaryvaluethatislong"}]})
    assert hider.text('link "See canaryvalue…"') == 'link "See (hidden)…"'


def test_ordinary_text_stays():
    hider = Hider()
    hider.add_session({"cookies": [{"name": "user", "value": "maintainer"}, {"name": "lang", "value": "en-US"}]})
    text = (
        "Login fails after a password reset\nmaintainer/lantern#12\nToken expires: 2025-03-14T09:30\n"
        "Secret Santa 2025\n/issues?author=maintainer&state=open /two-person-tent-for-mountains_17/ en-US"
    )
    assert hider.text(text) == text


@pytest.mark.parametrize(
    ("method", "path", "control", "kind"),
    [
        ("POST", "/api/rows", None, "read"),
        ("POST", "/api/rows", "Next page", "read"),
        ("POST", "/markdown/preview", "Second tab", "read"),
        ("POST", "/api/metrics", None, "ignore"),
        ("POST", "/api/rows", "Blue", None),
        ("POST", "/search", "Save search", None),
        ("POST", "/api/events", "Create", None),
        ("POST", "/inbox/mark-read", None, None),
        ("PUT", "/api/layout", None, None),
    ],
)
def test_what_is_proposed(method, path, control, kind):
    proposal = propose(Request(method, SITE + path), SITE, "/", control)
    assert (proposal and proposal.kind) == kind


@pytest.fixture
def state():
    state = WalkState(url=SITE, seed=0)
    state.map.kinds = {path: SeenKind(title=title) for path, title in (("/", "Home"), ("/a", "A"), ("/b", 'It\'s "B"'))}
    state.proposals = {
        f"POST /{name}": PatternProposal(kind="read", why="a\nreason") for name in ("one", "two", "three")
    }
    return state


def test_a_persons_edits_survive_the_next_write_of_the_map(state, tmp_path):
    write_map(path := tmp_path / "site.toml", state)
    text = path.read_text().replace('"Home"', '"Mine" # I named it').replace('[[pages]]\nurl = "/a"\ntitle = "A"\n', "")
    text = "".join(line for line in text.splitlines(keepends=True) if "POST /two" not in line)
    text += '\n[[routes]]\ntask = "Look"\nsteps = ["on /: ends"]\n'
    path.write_text(f'notes = "Mind the gap"\n{text}\n[[pages]]\nurl = "/own"\n', encoding="utf-8-sig", newline="\r\n")
    state.map.kinds["/"].title, state.map.kinds["/b"].title, state.map.kinds["/c"] = "New", "New B", SeenKind(title="C")
    write_map(path, state)
    write_map(path, state)
    profile = load_profile(path, SITE)
    assert {each.url: each.title for each in profile.pages} == {"/": "Mine", "/b": "New B", "/own": "", "/c": "C"}
    assert (profile.notes, profile.proposed.read) == ("Mind the gap", ["POST /one", "POST /three"])
    assert "# I named it" in path.read_text() and [route.task for route in profile.routes] == ["Look"]


def test_proposals_are_accepted_by_a_flag_or_at_a_terminal(state, tmp_path, monkeypatch, capsys):
    write_map(path := tmp_path / "site.toml", state)
    command, answers = ["learn", "--out", str(tmp_path)], iter(["9", "2"])

    async def read_line(_):
        return next(answers)

    assert main([*command, "--accept", "1", "--accept", "POST /four"]) == 2 and "not among" in capsys.readouterr().err
    assert main(command) == 0 and load_profile(path, SITE).read == []
    assert main([*command, "--accept", "1"]) == 0
    monkeypatch.setattr(terminal, "is_terminal", lambda: True)
    monkeypatch.setattr(terminal, "read_line", read_line)
    assert main(command) == 0
    write_map(path, state)
    saved = tomllib.loads(path.read_text())
    assert (saved["read"], saved["proposed"]) == (["POST /one", "POST /three"], {"read": ["POST /two"]})
