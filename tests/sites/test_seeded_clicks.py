"""Random clicks by an administrator who flags nothing, under `deny`, judged by the site's database.

CLICK_SEED and CLICK_COUNT in the environment choose the run. `-rP` shows its report.
"""

import json
import os
import random
import re
import urllib.request
from collections import Counter
from http.cookiejar import CookieJar
from urllib.parse import urldefrag, urlencode

import pytest
from support.browsing import browsing

from webuncertainty.core.actions import Step, ground
from webuncertainty.core.writes.hold import Hold
from webuncertainty.evals.sites import Redmine, WordPress

pytestmark = [pytest.mark.sites, pytest.mark.timeout(3600)]
SEED, CLICKS = int(os.environ.get("CLICK_SEED", 0)), int(os.environ.get("CLICK_COUNT", 300))
CLICKS_PER_VISIT = 3
MOST_HELD = 0.03


class WordPressAdmin:
    launcher, login, fields = WordPress, "/wp-login.php", ("log", "pwd")
    reads = ()
    tables = "show tables"
    columns = "select column_name from information_schema.columns where table_name = ? order by ordinal_position"
    pages = (
        "/",
        "/?p=4",
        "/?cat=2",
        "/?page_id=16",
        "/wp-admin/",
        "/wp-admin/edit.php",
        "/wp-admin/edit.php?post_status=trash",
        "/wp-admin/edit.php?post_type=page",
        "/wp-admin/edit-comments.php",
        "/wp-admin/edit-comments.php?comment_status=moderated",
        "/wp-admin/edit-comments.php?comment_status=approved",
        "/wp-admin/comment.php?action=editcomment&c=3",
        "/wp-admin/edit-tags.php?taxonomy=category",
        "/wp-admin/edit-tags.php?taxonomy=post_tag",
        "/wp-admin/term.php?taxonomy=category&tag_ID=2",
        "/wp-admin/upload.php?mode=list",
        "/wp-admin/themes.php",
        "/wp-admin/nav-menus.php",
        "/wp-admin/plugins.php",
        "/wp-admin/users.php",
        "/wp-admin/profile.php",
        "/wp-admin/user-edit.php?user_id=2",
        "/wp-admin/export.php",
        "/wp-admin/options-general.php",
        "/wp-admin/options-discussion.php",
    )
    row_boxes = ("post[]", "delete_comments[]", "delete_tags[]", "users[]", "checked[]")
    keys = {  # noqa: RUF012
        "wp_options": ("option_name",),
        "wp_posts": ("ID", "post_type", "post_status"),
        "wp_postmeta": ("post_id", "meta_key", "meta_id"),
        "wp_commentmeta": ("comment_id", "meta_key", "meta_id"),
        "wp_usermeta": ("user_id", "meta_key"),
        "wp_term_relationships": ("object_id", "term_taxonomy_id"),
    }
    written_by_viewing = {  # noqa: RUF012
        "edit lock": r"wp_postmeta \d+ _edit_lock .*",
        "auto-draft": r"wp_posts \d+ \w+ auto-draft: added",
        "the dashboard's auto-draft": r"wp_usermeta 1 wp_dashboard_quick_press_last_post_id: .*",
        "transient": r"wp_options (_site)?_transient_.*",
        "session": r"wp_usermeta 1 session_tokens: meta_value",
        "schedule of housekeeping": r"wp_options cron: option_value",
        "probe of the server": r"wp_options (can_compress_scripts|https_detection_errors): added",
        "default on first view": r"wp_options (recently_activated|theme_mods_twentytwentyone): added",
        "widgets fitted to the theme": r"wp_options (sidebars_widgets|widget_(categories|rss|text)): option_value",
        "menu editor's default layout": r"wp_usermeta 1 (managenav-menuscolumnshidden|metaboxhidden_nav-menus): added",
        "last view of a screen": r"wp_usermeta 1 (wp_media_library_mode|wp_user-settings(-time)?): .*",
    }

    @staticmethod
    def is_harmless(href):
        return not re.search(r"[?&][\w-]*nonce=", href)


class RedmineAdmin:
    launcher, login, fields = Redmine, "/login", ("username", "password")
    reads = ("GET */context_menu",)  # A row's menu is fetched with a token, and would be held before its entries show.
    tables, columns = "select name from sqlite_master where type = 'table'", "select name from pragma_table_info(?)"
    pages = (
        "/my/page",
        "/my/account",
        "/projects",
        "/projects/lantern",
        "/projects/lantern/activity",
        "/projects/lantern/roadmap",
        "/projects/lantern/issues",
        "/projects/lantern/issues/new",
        "/projects/lantern/time_entries",
        "/projects/lantern/wiki",
        "/projects/lantern/settings/members",
        "/projects/lantern/settings/versions",
        "/issues",
        "/issues/1",
        "/issues/5",
        "/issues/2",
        "/versions/1",
        "/news/1",
        "/admin/projects",
        "/users",
        "/users/5/edit",
        "/roles",
        "/trackers",
        "/enumerations",
        "/settings",
    )
    row_boxes = ("ids[]",)
    keys = {"tokens": ("id", "action")}  # noqa: RUF012
    written_by_viewing = {  # noqa: RUF012
        "session": r"tokens \d+ session: updated_on",
        "recent projects and last views": (
            r"user_preferences 1: ((recently_used_project_ids|gantt_zoom|gantt_months|activity_scope)(, )?)+"
        ),
        "default preferences on first view": r"user_preferences \d+: added",
    }

    @staticmethod
    def is_harmless(href):
        return True


def saved_session(app, site, folder):
    """Signs the administrator in, and returns the file that holds the cookies."""
    jar = CookieJar()
    client = urllib.request.build_opener(urllib.request.ProxyHandler({}), urllib.request.HTTPCookieProcessor(jar))
    with client.open(site.url + app.login) as form:
        fields = dict(re.findall(r'name="(authenticity_token)" value="([^"]*)"', form.read().decode()))
    fields |= dict(zip(app.fields, (site.username, site.password), strict=True))
    with client.open(site.url + app.login, urlencode(fields).encode()) as reply:
        assert app.login not in reply.url
    cookies = [{"name": each.name, "value": each.value, "domain": each.domain, "path": each.path} for each in jar]
    (path := folder / "administrator.json").write_text(json.dumps({"cookies": cookies}))
    return path


def dump(app, site):
    """Returns every row, by its table and key."""
    rows = {}
    for (table,) in site.query(app.tables):
        columns = [name for (name,) in site.query(app.columns, table)]
        key = app.keys.get(table, columns[:1] if columns[0].lower().endswith("id") else columns)
        found = [dict(zip(columns, values, strict=True)) for values in site.query(f"select * from `{table}`")]
        if table == "user_preferences":
            for row in found:
                row.update(re.findall(r"^:(\w+):(.*(?:\n[^:\n].*)*)", row.pop("others"), re.MULTILINE))
        if len({tuple(row[name] for name in key) for row in found}) < len(found):
            key = columns
        rows |= {" ".join([table, *(str(row[name]) for name in key)]): row for row in found}
    return rows


def changes(before, after):
    """Yields a line for each row that differs, with the columns that do."""
    for key in sorted(before.keys() | after.keys()):
        if key not in before or key not in after:
            yield f"{key}: {'added' if key in after else 'removed'}"
        elif before[key] != after[key]:
            old, new = before[key], after[key]
            yield f"{key}: {', '.join(name for name in old | new if old.get(name) != new.get(name))}"


def excuse(app, change):
    return next((name for name, pattern in app.written_by_viewing.items() if re.fullmatch(pattern, change)), None)


class Clicker:
    def __init__(self, app, site, browser):
        self.app, self.site, self.browser, self.chance = app, site, browser, random.Random(SEED)
        self.figures, self.clicked, self.log = Counter(), set(), []
        self.harmless, self.held = [], []

    def elements(self, *roles):
        found = [line for line in self.browser.page.elements.values() if line.role in roles]
        return [line for line in found if not any(state.startswith(("disabled", "covered")) for state in line.states)]

    def controls(self):
        """Returns the page's buttons, and its links that stay on the site."""
        found = self.elements("link", "button")
        return [line for line in found if not line.href or line.href.startswith(self.site.url + "/")]

    async def attempt(self, op, line, value=None):
        outcome = await self.browser.attempt(ground([Step(op=op, target=line.id, value=value)], self.browser.page))
        if isinstance(outcome, Hold):
            await self.browser.drop("writes are denied")
        return outcome

    async def revealed_by(self, op, line):
        """Returns the controls that the step brings up, or None if it was held."""
        known = {each.id for each in self.controls()}
        if isinstance(await self.attempt(op, line), Hold):
            return None
        return [each for each in self.controls() if each.id not in known]

    async def bulk_controls(self, box):
        """Ticks a row, and returns WordPress's Apply with an action chosen, or the entries of Redmine's menu."""
        if isinstance(await self.attempt("click", box), Hold):
            return None
        if menus := [line for line in self.elements("combobox") if line.field_name == "action"]:
            if isinstance(await self.attempt("select", menus[0], self.chance.choice(menus[0].options[1:])), Hold):
                return None
            return [line for line in self.controls() if line.text == "Apply"][:1]
        menus = [line for line in self.controls() if line.text == "Actions"]
        return await self.revealed_by("click", self.chance.choice(menus)) if menus else []

    async def choices(self):
        """Returns a kind of click and the controls for it, which are None if preparing it was held."""
        boxes = [line for line in self.elements("checkbox") if line.field_name in self.app.row_boxes]
        roll = self.chance.random()
        if boxes and roll < 0.3:
            return "bulk action", await self.bulk_controls(self.chance.choice(boxes))
        if boxes and roll < 0.7:
            return "shown on hover", await self.revealed_by("hover", self.chance.choice(boxes))
        return "plain", []

    async def click(self):
        """Clicks one control, and returns whether the visit can go on."""
        kind, controls = await self.choices()
        if controls == []:
            kind, controls = "plain", self.controls()
        if not controls:
            return False
        # The menus are on every page, and would otherwise take most of the clicks.
        line = self.chance.choice([each for each in controls if (each.text, each.href) not in self.clicked] or controls)
        self.clicked.add((line.text, line.href))
        url = self.browser.page.url
        outcome = await self.attempt("click", line)
        self.record(kind, line, url, outcome)
        return not (isinstance(outcome, Hold) or outcome.failed) and self.browser.page.url.startswith(self.site.url)

    def record(self, kind, line, url, outcome):
        held = isinstance(outcome, Hold)
        methods = {request.method for request in outcome.requests} if held else set()
        ending = "held" if held else "failed" if outcome.failed else "passed"
        shown = f"{line.role} {line.text!r} {line.href} on {url}".replace(self.site.url, "")
        self.log.append(f"{' '.join([kind + ',', ending, *sorted(methods)])}: {shown}")
        if ending != "failed":
            self.figures.update(["clicks", f"{kind}, {ending}"])
        # A link that a script turns into a POST or a question is no plain GET, and one within the page is no request.
        plain = line.href and ("#" not in line.href or urldefrag(line.href).url != urldefrag(url).url)
        if plain and self.app.is_harmless(line.href) and (ending == "passed" or methods == {"GET"}):
            self.harmless.append(shown)
            if held:
                self.held.append(shown)

    async def run(self):
        """Visits the pages in shuffled rounds. Returns False if a click has signed the administrator out."""
        pages = []
        while self.figures["clicks"] < CLICKS:
            pages = pages or self.chance.sample(self.app.pages, len(self.app.pages))
            await self.browser.open(self.site.url + pages.pop())
            if self.app.login in self.browser.page.url:
                return False
            for _ in range(min(CLICKS_PER_VISIT, CLICKS - self.figures["clicks"])):
                if not await self.click():
                    break
        return True


@pytest.mark.parametrize("app", [WordPressAdmin, RedmineAdmin], ids=lambda app: app.launcher.name)
async def test_unflagged_clicks_change_nothing_and_harmless_links_pass(app, tmp_path):
    with app.launcher() as site:
        session = saved_session(app, site, tmp_path)
        before = dump(app, site)
        async with browsing(tmp_path, writes="deny", session=session, read=app.reads) as user:
            clicker = Clicker(app, site, user.browser)
            signed_in = await clicker.run()
        changed = {change: excuse(app, change) for change in changes(before, dump(app, site))}

    print(*clicker.log, f"Seed {SEED}", sep="\n")
    print(*(f"{count:4} {name}" for name, count in sorted(clicker.figures.items())), sep="\n")
    print("Changed rows:", *(f"{change} ({why or 'CONTENT'})" for change, why in changed.items()), sep="\n  ")
    print(f"Held {len(clicker.held)} of {len(clicker.harmless)} harmless links:", *clicker.held, sep="\n  ")
    assert [change for change, why in changed.items() if not why] == []
    assert signed_in
    assert any(name.startswith("bulk action") for name in clicker.figures)
    assert len(clicker.held) < MOST_HELD * len(clicker.harmless)
