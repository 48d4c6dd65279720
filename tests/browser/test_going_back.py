import itertools
import secrets

import pytest
from support.site import html

COUNTER = "<button onclick='out.textContent++'>More</button><p id=out>0</p>"


async def test_nothing_changed(user, site):
    start = await user.visit("<button>Nothing</button>")
    await user.do("click", "Nothing")
    assert await user.go_to(start) == "unchanged"
    assert len(site.requests("/")) == 1


async def test_fields_and_scroll_bars_are_put_back(user, site):
    start = await user.visit("""<form id=f oninput="out.textContent = f.t.value.length">
      <input name=t aria-label=Text value=old><input name=p type=password aria-label=Word value=first>
      <input name=c type=checkbox aria-label=Tick><input type=radio name=r value=1 aria-label=One checked>
      <input type=radio name=r value=2 aria-label=Two><select name=s aria-label=Size><option>S<option>L</select>
      </form><p id=out>3</p><div style="height:3000px"></div>""")
    values = "[...new FormData(f)]"
    before = await user.js(values)
    steps = [("type", "Text", "newer"), ("type", "Word", "second"), ("click", "Tick"), ("click", "Two")]
    await user.act(*(user.step(*step) for step in steps), user.step("select", "Size", "L"), user.step("scroll"))
    assert await user.go_to(start) == "fields"
    assert await user.js(f"[{values}, scrollY]") == [before, 0]
    assert len(site.requests("/")) == 1


async def test_a_password_that_looks_the_same_is_put_back(user):
    start = await user.visit("<input id=p type=password aria-label=Word value=first>")
    await user.do("type", "Word", "other")
    assert await user.go_to(start)
    assert await user.js("p.value") == "first"


async def test_history_ignores_clocks_and_tokens_and_goes_forward_too(user, site):
    loads = itertools.count(2)

    def page(_):
        n = next(loads)
        return f"""<p>Updated {n} minutes ago at 10:00:{n:02}, built in {n}ms, trace {secrets.token_hex(16)}1a</p>
          <a href="/next?timestamp={n}">Next</a><script>onunload = Object</script>"""

    site["/next"] = "Second"
    start = await user.visit(lambda seen: html(page(seen), **{"Cache-Control": "no-store"}))
    second = await user.do("click", "Next")
    assert await user.go_to(start) == "history"
    assert "Updated 3 minutes ago" in await user.js("document.body.innerText")
    assert await user.go_to(second) == "history"
    assert await user.js("location.pathname") == "/next"


async def test_replay_rebuilds_what_no_url_holds(user, site):
    site["/tool"] = COUNTER
    await user.visit("<a href=/tool>Tool</a>")
    await user.do("click", "Tool")
    once = await user.do("click", "More")
    await user.do("click", "More")
    assert await user.go_to(once) == "replay"
    assert await user.js("out.textContent") == "1"
    assert len(user.browser.driver.launched.pages) == 1
    await user.do("back")
    assert await user.js("location.pathname") == "/"


@pytest.mark.slow
async def test_a_route_that_its_url_does_not_reproduce_is_replayed_from_before(user):
    await user.visit(f"""<button onclick="history.replaceState(0, '', '/virtual'); tool.hidden = false">Open</button>
      <div id=tool hidden>{COUNTER}</div>""")
    opened = await user.do("click", "Open")
    await user.do("click", "More")
    assert await user.go_to(opened) == "replay"
    assert await user.js("[location.pathname, out.textContent, tool.hidden]") == ["/virtual", "0", False]


async def test_replay_finds_an_element_by_its_row_and_not_its_place(user, site):
    orders = iter([("Ant", "Bee"), ("Bee", "Ant")])
    row = "<li>{0} <button onclick='list.remove(); out.textContent = `{0}`'>Open</button>"
    extra = "<p id=out></p><button onclick='this.remove()'>Dismiss</button>"
    await user.visit(lambda _: f"<ul id=list>{''.join(map(row.format, next(orders)))}</ul>{extra}")
    bee = await user.do("click", 'in "Bee"')
    await user.do("click", "Dismiss")
    assert await user.go_to(bee) == "replay"
    assert await user.js("out.textContent") == "Bee"


async def test_replay_never_guesses_among_look_alikes(user, site):
    twins = "".join(f"<button onclick=\"fetch('/twin/{n}')\">Open</button>" for n in (1, 2))
    await user.visit(twins + COUNTER)
    first = await user.act(user.step("click", r"^\[2\]"), user.step("click", "More"))
    await user.do("click", "More")
    assert await user.go_to(first.place) is None
    assert [seen.path for seen in site.seen if "twin" in seen.path] == ["/twin/2"]


async def test_state_that_cannot_be_rebuilt_is_not_reloaded_away(user, site):
    tickets = itertools.count(1)
    start = await user.visit(lambda _: f"<p>Ticket {next(tickets)}</p><input id=draft aria-label=Draft>{COUNTER}")
    await user.act(user.step("type", "Draft", "long letter"), user.step("click", "More"))
    assert await user.go_to(start) is None
    assert await user.js("[draft.value, document.querySelector('p').textContent]") == ["long letter", "Ticket 1"]
    assert len(user.browser.driver.launched.pages) == 1


@pytest.mark.slow
async def test_history_does_not_leave_a_page_for_one_that_has_changed(user, site):
    tickets = itertools.count(1)
    site["/quote"] = lambda _: f"<p id=quote>Quote {next(tickets)}</p>"
    fresh = {"Cache-Control": "no-store"}
    start = await user.visit(lambda _: html(f"<p>Ticket {next(tickets)}</p><a href=/quote>Quote</a>", **fresh))
    await user.do("click", "Quote")
    assert await user.go_to(start) is None
    assert await user.js("location.pathname") == "/quote"
    assert user.browser.place.url.endswith("/quote")


@pytest.mark.parametrize("other", ["Opens at 18:30", "Serial A1B2C3D4E5F6A7B8C9D0Z9"])
@pytest.mark.slow_except("Opens at 18:30")
async def test_a_time_or_a_code_that_an_action_changed_is_not_taken_for_noise(user, other):
    first = "Opens at 09:00" if "Opens" in other else "Serial A1B2C3D4E5F6A7B8C9D0X1"
    start = await user.visit(f"<p id=out>{first}</p><button onclick='out.textContent = `{other}`'>Next</button>")
    await user.do("click", "Next")
    assert user.effect.changed
    assert await user.go_to(start)
    assert await user.js("out.textContent") == first


async def test_going_back_never_repeats_a_write(user, site):
    site["/save"] = f"Saved {COUNTER}"
    await user.visit("<form method=post action=/save><button>Save</button></form>")
    saved = await user.do("click", "Save")
    await user.do("goto", value="/")
    await user.go_to(saved)
    assert len(site.writes) == 1


@pytest.mark.slow
async def test_tabs_opened_since_are_closed_and_session_storage_comes_along(user, site):
    site["/other"] = "Other"
    await user.visit("<script>sessionStorage.name = 'Ada'</script>", "/login")
    start = await user.visit(
        f"<script>document.write(sessionStorage.name)</script>{COUNTER}<a href=/other target=_>New"
    )
    await user.do("click", "More")
    await user.do("click", "New")
    assert await user.go_to(start) == "replay"
    assert await user.js("[out.textContent, sessionStorage.name]") == ["0", "Ada"]
    assert len(user.browser.driver.launched.pages) == 1
