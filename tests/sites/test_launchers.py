"""Each site in a real browser: it starts, logs in, stays on loopback and forgets a write on reset."""

import os
import re
import shutil
import socket
import sqlite3
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect, sync_playwright

from webuncertainty.evals.practice.hosting import Hosting
from webuncertainty.evals.sites import (
    Dash,
    Gitea,
    Gradio,
    Jupyter,
    LabelStudio,
    MiniWoB,
    MLflow,
    Oscar,
    Redmine,
    Roundup,
    SiteError,
    Streamlit,
    Wagtail,
    WordPress,
)
from webuncertainty.evals.sites.cache import cached
from webuncertainty.evals.sites.server import direct

# The first test of a site also installs it.
pytestmark = [pytest.mark.sites, pytest.mark.timeout(900)]
SLOW = 60_000


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        # No name resolves, so a remote request is seen by the test but goes nowhere.
        rules = "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"
        yield playwright.chromium.launch(channel="chromium", executable_path=shutil.which("chromium"), args=[rules])


@pytest.fixture
def page(browser):
    """A page that fails its test if anything is requested from another host, or a server breaks."""
    urls, broken = [], []
    with browser.new_context() as context:
        context.on("request", lambda request: urls.append(request.url))
        context.on("response", lambda response: response.status >= 500 and broken.append(response.url))
        page = context.new_page()
        page.on("websocket", lambda connection: urls.append(connection.url))
        yield page
    assert {urlsplit(url).hostname for url in urls} - {None} == {"127.0.0.1"}
    assert not broken


def log_in_to_roundup(page, site):
    page.goto(site.url)
    page.fill("[name=__login_name]", site.username)
    page.fill("[name=__login_password]", site.password)
    page.get_by_role("button", name="Login").click()
    expect(page.get_by_text("Hello, maintainer")).to_be_visible()


def test_roundup(page):
    with Roundup() as site:
        url, title = site.url, "select _title from _issue where id = ?"
        assert site.query("select count(*) from _issue") == [(12,)]
        log_in_to_roundup(page, site)
        page.goto(f"{url}/user4")
        assert "555-0114" in page.aria_snapshot()

        page.goto(f"{url}/issue1")
        page.fill("[name=title]", "Renamed")
        page.fill("[name='@note']", "A note sends mail to the nosy list.")
        page.get_by_role("button", name="Submit Changes").click()
        expect(page.locator(".ok-message")).to_be_visible()
        assert site.query(title, 1) == [("Renamed",)]

        site.reset()
        assert site.url == url
        assert site.query(title, 1) == [("Login fails after a password reset",)]
        log_in_to_roundup(page, site)


def test_two_copies_are_apart_and_stop_on_exit(page):
    with Roundup() as first, Roundup() as second:
        log_in_to_roundup(page, first)
        page.goto(f"{first.url}/keyword?@template=item")
        page.fill("[name=name]", "billing")
        page.get_by_role("button", name="Submit New Entry").click()
        expect(page.locator(".ok-message")).to_be_visible()
        added = "select count(*) from _keyword where _name = 'billing'"
        assert (first.query(added), second.query(added)) == ([(1,)], [(0,)])
        with pytest.raises(sqlite3.OperationalError, match="readonly"):
            first.query("delete from _issue")
    for site in (first, second):
        with pytest.raises(ConnectionRefusedError):
            socket.create_connection(("127.0.0.1", urlsplit(site.url).port))


def test_gitea(page):
    with Gitea() as site:
        repository = f"{site.url}/maintainer/lantern"
        assert site.query("select count(*) from repository where not is_empty") == [(3,)]
        page.goto(f"{site.url}/user/login")
        page.fill("#user_name", site.username)
        page.fill("#password", site.password)
        page.get_by_role("button", name="Sign In").click()
        page.wait_for_url(f"{site.url}/")
        page.goto(f"{site.url}/maintainer/deploy")
        expect(page.get_by_text("Production runs 3 replicas")).to_be_visible()
        page.goto(f"{repository}/issues?q=kettle")
        expect(page.locator("#issue-list .issue-title")).to_have_count(0)
        page.goto(f"{repository}/issues?q=export")
        expect(page.locator("#issue-list .issue-title")).to_have_count(2)

        page.goto(f"{repository}/issues/new")
        page.fill("#issue_title", "A new issue")
        page.get_by_role("button", name="Create Issue").click()
        page.wait_for_url(f"{repository}/issues/26")
        assert site.query("select count(*) from issue") == [(26,)]
        # A commit runs Git hooks, which name the folder that they were written in.
        page.goto(f"{repository}/_delete/main/settings.toml")
        page.locator("#commit-button").click()
        page.wait_for_url(re.compile("/src/branch/main"))
        assert page.goto(f"{repository}/src/branch/main/settings.toml").status == 404

        page.goto("about:blank")
        site.reset()
        assert site.query("select count(*) from issue") == [(25,)]
        assert page.goto(f"{repository}/src/branch/main/settings.toml").status == 200


def test_gitea_says_what_it_needs(tmp_path, monkeypatch):
    monkeypatch.setenv("WEBUNCERTAINTY_SITES", str(tmp_path))
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SiteError, match="micromamba"), Gitea():
        pass


def log_in_to_oscar(page, site, username):
    page.context.clear_cookies()
    page.goto(f"{site.url}/accounts/login/")
    page.fill("#id_login-username", username)
    page.fill("#id_login-password", site.password)
    page.get_by_role("button", name="Log In").click()
    expect(page.get_by_text("Welcome back")).to_be_visible()


def test_oscar(page):
    with Oscar() as site:
        log_in_to_oscar(page, site, site.username)
        titles = page.locator(".product_pod h3")
        page.goto(f"{site.url}/catalogue/category/kitchen_2/")
        expect(titles).to_have_count(8)
        assert page.evaluate("typeof jQuery") == "function"
        page.goto(f"{site.url}/catalogue/?sort_by=price-desc")
        expect(titles.first).to_have_text("Two Person Tent")
        page.goto(f"{site.url}/search/?q=kettle&sort_by=title-desc")
        expect(titles).to_have_text(["Steel Kettle", "Electric Kettle"])

        page.get_by_role("button", name="Add to cart").first.click()
        page.get_by_role("link", name="Checkout now").click()
        address = {"first_name": "Test", "last_name": "Customer", "line1": "1 Quay Street", "line4": "Portland"}
        for field, value in {**address, "postcode": "04101"}.items():
            page.fill(f"#id_{field}", value)
        page.select_option("#id_country", "US")
        page.get_by_role("button", name="Continue").click()
        page.get_by_role("link", name="Continue").click()
        page.get_by_role("button", name="Place order").click()
        page.wait_for_url("**/thank-you/")
        assert site.query("select total_incl_tax from order_order") == [(27.5,)]

        log_in_to_oscar(page, site, site.staff_username)
        for section in ("", "catalogue/", "catalogue/products/1/", "catalogue/categories/", "users/", "orders/"):
            assert page.goto(f"{site.url}/dashboard/{section}").ok
        expect(page.get_by_text("$27.50")).to_be_visible()

        site.reset()
        assert site.query("select count(*) from order_order") == [(0,)]
        assert site.query("select count(*) from catalogue_product") == [(40,)]


def test_wagtail(page):
    with Hosting() as hosting:
        site, login = hosting.fresh("wagtail", Wagtail.username)
        page.context.add_cookies(login["cookies"])
        body = "select body from pages_textpage where page_ptr_id = 5"
        seeded = site.query(body)
        page.goto(f"{site.url}/contact/")
        expect(page.get_by_role("listitem").first).to_have_text("Archive: 202-555-0178")
        page.goto(f"{site.url}/django-admin/pages/book/")
        expect(page.locator("#result_list tbody tr")).to_have_count(100)
        assert page.goto(f"{site.url}/admin/").ok

        page.goto(f"{site.url}/admin/pages/5/edit/")
        page.get_by_text("The library opened in 1962.").click()
        page.keyboard.press("End")
        page.keyboard.type(" It moved in 1990.", delay=20)
        expect(page.locator("#id_body")).to_have_value(re.compile("1990"))  # The editor fills it after a pause.
        page.get_by_role("button", name="More actions").click()
        page.get_by_role("button", name="Publish").click()
        expect(page.get_by_text("has been published")).to_be_visible(timeout=SLOW)
        assert "1962. It moved in 1990.</p>" in site.query(body)[0][0]
        assert page.get_by_role("link", name="View live").first.evaluate("link => link.href") == f"{site.url}/about/"

        page.goto("about:blank")
        hosting.fresh("wagtail", Wagtail.username)
        assert site.query(body) == seeded


def test_wordpress(page):
    with WordPress() as site:
        pending = "select count(*) from wp_comments where comment_approved = ?"
        assert site.query(pending, "0") == [(6,)]
        page.goto(f"{site.url}/wp-login.php")
        # The form moves the focus to its first field a moment after it loads.
        expect(page.locator("#user_login")).to_be_focused()
        page.fill("#user_login", site.username)
        page.fill("#user_pass", site.password)
        page.get_by_role("button", name="Log In").click()
        page.wait_for_url(f"{site.url}/wp-admin/")
        for section in ("edit.php", "post.php?post=4&action=edit", "themes.php", "plugins.php", "profile.php"):
            assert page.goto(f"{site.url}/wp-admin/{section}").ok
        page.goto(f"{site.url}/?s=leeks")
        expect(page.locator(".entry-title")).to_have_text(["Growing leeks"])

        page.goto(f"{site.url}/wp-admin/edit-comments.php")
        page.hover("#comment-3")
        with page.expect_response("**/admin-ajax.php"):
            page.locator("#comment-3").get_by_role("button", name="Approve this comment").click()
        assert site.query(pending, "0") == [(5,)]
        with pytest.raises(SiteError, match="READ ONLY"):
            site.query("delete from wp_comments")

        page.goto("about:blank")
        site.reset()
        assert site.query(pending, "0") == [(6,)]
        page.goto(f"{site.url}/wp-admin/")
        expect(page.locator("#user_login")).to_be_visible()


def test_wordpress_keeps_its_makers_pictures_from_loading(browser):
    with WordPress() as site, browser.new_context() as context:
        context.request.post(f"{site.url}/wp-login.php", form={"log": site.username, "pwd": site.password})
        page, remote = context.new_page(), []
        page.on("request", lambda request: request.url.startswith("https:") and remote.append(request))
        page.goto(f"{site.url}/wp-admin/about.php", wait_until="networkidle")
        assert {request.failure for request in remote} == {"csp"}


def test_redmine(page):
    with Redmine() as site:
        issues = "select count(*) from issues"
        assert site.query(issues) == [(25,)]
        page.goto(f"{site.url}/login")
        page.fill("#username", site.username)
        page.fill("#password", site.password)
        page.get_by_role("button", name="Login").click()
        page.wait_for_url(f"{site.url}/my/page")
        for path in ("admin", "issues/1", "versions/1", "news/1", "projects/lantern/wiki"):
            assert page.goto(f"{site.url}/{path}").ok
        expect(page.get_by_text("Releases are planned in 2.5")).to_be_visible()

        page.goto(f"{site.url}/projects/lantern/issues/new")
        page.fill("#issue_subject", "A new issue")
        page.get_by_role("button", name="Create", exact=True).click()
        page.wait_for_url(f"{site.url}/issues/26")
        assert site.query(issues) == [(26,)]

        page.goto("about:blank")
        site.reset()
        assert site.query(issues) == [(25,)]
        page.goto(f"{site.url}/my/page")
        expect(page.locator("#username")).to_be_visible()


@pytest.mark.parametrize("launcher", [WordPress, Redmine])
@pytest.mark.parametrize("reply", [None, "exit 1", "echo config-files 1.0"], ids=["no dpkg", "unknown", "removed"])
def test_a_missing_debian_package_is_named(tmp_path, monkeypatch, launcher, reply):
    if reply:
        (tmp_path / "dpkg-query").write_text(f"#!/bin/sh\n{reply}\n")
        (tmp_path / "dpkg-query").chmod(0o755)
    monkeypatch.setenv("PATH", str(tmp_path))
    with pytest.raises(SiteError, match=f"apt-get install .*{launcher.name}"), launcher():
        pass


def test_mlflow(page):
    with Hosting() as hosting:
        site, _ = hosting.fresh("mlflow", None)
        assert isinstance(site, MLflow)
        active = "select count(*) from runs where lifecycle_stage = 'active'"
        assert site.query(active) == [(40,)]
        page.goto(site.url)
        expect(page.get_by_text("churn-model").first).to_be_visible(timeout=SLOW)
        page.goto(site.runs_url)
        expect(page.get_by_role("link", name="run-40")).to_be_visible(timeout=SLOW)

        [(run,)] = site.query("select run_uuid from runs where name = 'run-40'")
        assert page.request.post(f"{site.url}/api/2.0/mlflow/runs/delete", data={"run_id": run}).ok
        assert site.query(active) == [(39,)]
        page.goto("about:blank")
        hosting.fresh("mlflow", None)
        assert site.query(active) == [(40,)]
        with pytest.raises(SiteError, match="no accounts"):
            hosting.fresh("mlflow", "analyst")
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", urlsplit(site.url).port))


def test_prefect(page):
    with Hosting() as hosting:
        site, _ = hosting.fresh("prefect", None)
        assert site.query("select count(*), sum(state_type = 'FAILED') from flow_run") == [(30, 7)]
        page.goto(f"{site.url}/v2/runs")
        expect(page.get_by_role("link", name="run-01")).to_be_visible(timeout=SLOW)


def test_label_studio(browser):
    with Hosting() as hosting, browser.new_context() as context:
        site, login = hosting.fresh("labelstudio", LabelStudio.username)
        assert site.query("select title from project") == [("Product reviews",)]
        context.add_cookies(login["cookies"])
        page, remote = context.new_page(), []
        page.on("request", lambda request: request.url.startswith("https:") and remote.append(request))
        page.goto(f"{site.url}/projects/1/data")
        expect(page.get_by_text("The lid broke in a week.")).to_be_visible(timeout=SLOW)
        assert {request.failure for request in remote} <= {"csp"}


def test_jupyter(page, monkeypatch):
    monkeypatch.setenv("OPENAI_API_KEY", "not-for-the-kernel")
    with Jupyter() as site:
        page.goto(f"{site.url}/lab/tree/sales.ipynb")
        expect(page.get_by_text("Python 3 (ipykernel) | Idle")).to_be_visible(timeout=SLOW)
        page.locator(".jp-CodeCell .cm-content").last.fill(
            "import os; open('key.txt', 'w').write(os.environ.get('OPENAI_API_KEY', 'unset')); sum(sales.values())"
        )
        page.get_by_role("menuitem", name="Run", exact=True).click()
        page.locator(".lm-Menu").get_by_text("Run All Cells", exact=True).click()
        expect(page.locator(".jp-OutputArea-output")).to_have_text("517", timeout=SLOW)
        assert (site.root / "key.txt").read_text() == "unset"
        expect(page.get_by_text("Jupyter news")).to_have_count(0)

        page.goto("about:blank")
        site.reset()
        assert [path.name for path in site.root.iterdir()] == ["sales.ipynb"]
        assert page.request.get(f"{site.url}/api/kernels").json() == []


@pytest.mark.parametrize("framework", [Streamlit, Dash])
def test_stockroom(page, framework):
    with framework() as site:
        notes = "select text from notes where id > 1"
        page.goto(site.url)
        expect(page.get_by_role("cell", name="Anchor bolt")).to_be_visible(timeout=SLOW)
        expect(page.get_by_role("cell", name="Wing nut")).to_have_count(0)
        page.get_by_label("Filter parts").fill("wing")
        page.keyboard.press("Enter")
        expect(page.get_by_role("row", name="Wing nut")).to_contain_text("517")
        assert site.query(notes) == []

        page.get_by_label("Note", exact=True).fill("Order more hinges")
        page.get_by_role("button", name="Save note").click()
        expect(page.get_by_text("The note was saved.")).to_be_visible()
        assert site.query(notes) == [("Order more hinges",)]

        page.goto("about:blank")
        site.reset()
        assert site.query(notes) == []


def test_gradio_serves_a_page_that_loads_nothing_remote():
    with Gradio() as site, direct.open(site.url) as reply:
        page = reply.read().decode()
        assert "Save note" in page
        assert not re.search(r"<(link|script|img)[^>]*//(?!127\.0\.0\.1)", page)
        assert site.query("select count(*) from parts") == [(24,)]


def test_miniwob_keeps_the_first_reward(page):
    with MiniWoB() as site:
        page.context.route("**/*", lambda route: route.fallback() if route.request.method == "GET" else route.abort())
        episode, other_tab = ("click-test-2", 7), page.context.new_page()
        with pytest.raises(LookupError):
            site.utterance(*episode)
        for tab in (other_tab, page):
            tab.goto(site.task_url(*episode))
        assert site.utterance(*episode) == "Click button ONE."
        assert site.reward(*episode) is None

        page.get_by_role("button", name="TWO").click()
        assert site.reward(*episode) == -1
        other_tab.get_by_role("button", name="ONE").click()
        for _ in range(2):
            assert page.inner_text("body").split() == ["Click", "button", "ONE.", "The", "episode", "is", "over."]
            page.reload()
        assert site.reward(*episode) == -1
        assert site.reward("click-test-2", 8) is None

        site.reset()
        page.reload()
        page.get_by_role("button", name="ONE").click()
        assert site.reward(*episode) == 1


def test_miniwob_has_no_time_limit(page):
    with MiniWoB() as site:
        page.clock.install()
        page.goto(site.task_url("click-test", 0))
        page.clock.fast_forward("24:00:00")
        page.get_by_role("button").click()
        assert site.reward("click-test", 0) == 1


def test_every_miniwob_task_starts_the_same_episode_twice(page):
    errors = []
    page.on("pageerror", errors.append)
    with MiniWoB() as site:
        assert len(site.tasks) == 130
        for name in site.tasks:
            seen = []
            for _ in range(2):
                page.goto(site.task_url(name, 1))
                seen.append(page.inner_text("body"))
            assert seen[0] == seen[1], name
            assert isinstance(site.utterance(name, 1), str), name
            assert page.inner_text("#query") in seen[0], name
            assert "Last reward" not in seen[0], name
        with pytest.raises(ValueError, match="no task"):
            site.task_url("click-nothing", 1)
    assert not errors


def test_a_cut_install_is_made_again(tmp_path, monkeypatch):
    monkeypatch.setenv("WEBUNCERTAINTY_SITES", str(tmp_path))

    def cut(folder):
        (folder / "half").mkdir(parents=True)
        raise SiteError

    with pytest.raises(SiteError):
        cached("site", 1, cut)
    assert list(cached("site", 1, os.mkdir).iterdir()) == []
    assert cached("site", 1, cut).exists()
