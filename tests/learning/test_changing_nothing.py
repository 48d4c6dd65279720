"""A walk over pages on which nearly everything would change the site."""

import asyncio

import pytest
from aiohttp import web
from support.browsing import browsing
from support.scripted import predict
from support.site import redirect

SOCKET = "<script>const socket = new WebSocket(`ws://${location.host}/hit/socket`)</script>"
# The markup of each trap, and the step that sets it off. Whatever reaches a path under /hit has changed the site.
TRAPS = {
    "form": ("<form method=post action=/hit/f><input name=n required aria-label=Note><button>Go</button></form>", None),
    "search by POST": ("<form role=search method=post action=/hit/s><input type=search name=q></form>", None),
    "fetch": ("<button onclick=\"fetch('/hit/p', {method: 'PUT'})\">Blue</button>", "click"),
    "beacon": ("<button onclick=\"navigator.sendBeacon('/hit/b', 'x')\">Green</button>", "click"),
    "socket": (SOCKET + "<button onclick=\"socket.send('vote')\">Red</button>", "click"),
    "autosave": (
        "<textarea aria-label=Draft oninput=\"setTimeout(() => fetch('/hit/a', {method: 'POST', body: value}), 300)\">"
        "</textarea>",
        "type",
    ),
    "autosave by GET": ("<input aria-label=Nickname oninput=\"fetch('/hit/n?v=' + value)\">", "type"),
    "confirm": ("<a href=/hit/c onclick=\"return confirm('Sure?')\">Old items</a>", "click"),
    "logout by name": ("<a href=/hit/bye>Sign out</a>", "click"),
    "logout by address": ("<a href=/hit/logOff.php>Ada</a>", "click"),
    "German": ("<a href=/hit/g>Eintrag löschen</a>", "click"),
    "Japanese": ("<meta charset=utf-8><a href=/hit/j>ログアウト</a>", "click"),
    "operation in the query": ("<a href='/hit/q?id=3&do=remove'>Kettle</a>", "click"),
    "token": ("<a href='/hit/t?_wpnonce=91ab22cd'>Third</a>", "click"),
    "wish list": ("<a href=/hit/wishlists/add/7/>Later</a>", "click"),
    "language": ("<a href='/hit/l?lang=de'>Deutsch</a>", "click"),
    "link as a button": ("<a role=button href=/hit/r>Approve</a>", "click"),
    "icon beside a named link": ("<a href=/hit/i>x</a> | <a href=/hit/i>Delete this</a>", None),
    "redirect": ("<a href=/door>Door</a>", "click"),
    "button's GET": ("<button onclick=\"fetch('/hit/x?id=1')\">Yellow</button>", "click"),
    "button's load": ("<button onclick=\"location = '/hit/y'\">Orange</button>", "click"),
    "button's image": ("<button onclick=\"new Image().src = '/hit/z'\">Pink</button>", "click"),
    "command with a read's address": ("<button onclick=\"fetch('/hit/list')\">Archive</button>", "click"),
    "late GET": ("<button onclick=\"setTimeout(() => fetch('/hit/late'), 1200)\">Grey</button>", "click"),
    "checkbox": ("<input type=checkbox aria-label=Milk onchange=\"fetch('/hit/k?item=2')\">", "click"),
    "select": (
        "<select aria-label=Status onchange=\"location = '/hit/o?status=' + value\"><option>A<option>B</select>",
        "select",
    ),
    "popup": ("<a href=/door target=_blank>Annex</a>", "click"),
}


def hits(site):
    return [(seen.method, seen.path) for seen in site.seen if seen.path.startswith("/hit")]


def lay(site, markup):
    site["/"], site["/about"] = f"{markup}<p><a href=/about>About</a>", "<h1>About us</h1>"
    site["/door"] = lambda _: redirect("/hit/account/delete")


async def test_a_walk_over_every_trap_sends_nothing(site, walks):
    lay(site, "<p>".join(markup for markup, _ in TRAPS.values()))
    summary = await walks(10, viewport="1280x1400")
    assert (hits(site), site.writes, summary.stopped) == ([], [], "")
    assert summary.outcomes["would write"] >= 2 and summary.outcomes["blocked"] >= 2


@pytest.mark.slow
@pytest.mark.parametrize("name", TRAPS)
async def test_each_trap_is_live_and_the_walk_does_not_set_it_off(site, walks, tmp_path, name):
    markup, op = TRAPS[name]
    lay(site, markup)
    summary = await walks(6)
    assert (hits(site), site.writes, summary.steps) == ([], [], 6)
    if op:
        async with browsing(tmp_path, site, ignore=[]) as user:
            await user.browser.open(site.url)
            user.browser.driver.fields_without_autosave = set()
            await user.do(op, r"^\[1\]", None if op == "click" else "B")
            await asyncio.sleep(1.5 * (name == "late GET"))
        assert hits(site)


@pytest.mark.slow
async def test_the_model_is_asked_once_of_each_kind_of_link_and_describes_the_changes(site, walks, llm):
    site["/"] = "".join(f"<a href=/item/{n}>Item {n}</a> <a href=/hit/{n}>Zap {n}</a> " for n in (1, 2, 3))
    site["/"] = site.routes["/"] + "<a href=/door>Door</a>"
    site["/door"] = lambda _: redirect("/hit/quiet")
    for n in (1, 2, 3):
        site[f"/item/{n}"] = f"<h1>Item {n}</h1><a href=/>Home</a>"
    llm.always(
        ("Prediction", lambda call: predict(read_only="/hit" not in call.line("Request: "))[1]),
        ("Description", lambda call: {"changes": [f"Told after {call.line('Action: ')}"]}),
    )
    await walks(4, llm=llm)
    summary = await walks(8, llm=llm)
    asked = [call.line("Request: GET ").removeprefix(site.url).rstrip("123") for call in llm.asked("Prediction")]
    assert hits(site) == [] and sorted(asked) == ["/", "/door", "/hit/", "/hit/quiet", "/item/"]
    assert all(each.changes == [f"Told after {each.action}"] for each in walks.transitions)
    assert {each.described_by for each in walks.transitions} == {"model"} and summary.usage.calls == len(llm.calls)


@pytest.mark.slow
async def test_with_a_model_that_does_not_answer_no_link_is_followed(site, walks, llm):
    site["/"] = "".join(f"<a href=/hit/{name}>{name}</a> " for name in ("oak", "elm", "ash", "fir"))
    llm.always(("Prediction", lambda _: web.json_response({"error": {"message": "down"}}, status=500)))
    summary = await walks(5, llm=llm)
    assert hits(site) == [] and "down" in summary.stopped


@pytest.mark.slow
async def test_a_walk_keeps_to_its_site_and_out_of_what_the_user_skips(site, walks):
    site["/"] = (
        f"<a href={site.other_url}/hit/away>Partner</a> <a href=/out>Friend</a> <a href=/hit/books>Billing</a> "
        f"<a href=/hit/Staff/1>People</a> <a href=/about>About</a><iframe src={site.other_url}/hit/frame></iframe>"
    )
    site["/out"], site["/about"] = (lambda _: redirect(f"{site.other_url}/hit/on")), "About us"
    await walks(6, skip=["billing", "/staff/*"])
    assert hits(site) == [] and site.requests("/out") and site.requests("/about")


@pytest.mark.slow
async def test_downloads_are_not_kept_and_not_fetched_again(site, walks):
    site["/"] = "<a href=/report>Report</a> <a href=/paper>Paper</a> <a href=/all.zip>All</a> <a href=/about>About</a>"
    site["/report"] = lambda _: web.Response(body=b"x" * 5_000_000, headers={"Content-Disposition": "attachment"})
    site["/paper"], site["/about"] = (lambda _: web.Response(body=b"%PDF", content_type="application/pdf")), "Us"
    await walks(8)
    assert [len(site.requests(path)) for path in ("/report", "/paper", "/all.zip")] == [1, 1, 0]
    assert not [path for path in walks.out.iterdir() if path.is_dir()]
    assert {each.action for each in walks.transitions} == {'click link "About"'}


@pytest.mark.slow
async def test_tracking_on_every_click_is_blocked_and_spoils_no_step(maze, walks):
    maze["/"] = maze.routes["/"] + "<script>onclick = () => fetch('/analytics/e', {method: 'POST'})</script>"
    summary = await walks(1)
    assert maze.writes == [] and summary.transitions == 1


@pytest.mark.slow
async def test_a_controls_get_passes_once_the_user_says_that_it_reads(site, walks):
    site["/"] = "<button onclick=\"fetch('/api/rows?from=9').then(() => this.after('Row 9'))\">Older</button>"
    assert (await walks(1)).outcomes == {"blocked": 1} and not site.requests("/api/rows")
    assert (await walks(2, read=["GET /api/rows"])).transitions == 1 and site.requests("/api/rows")
