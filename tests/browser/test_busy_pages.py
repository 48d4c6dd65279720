"""A page that is slow because it is working, or because its server is, is waited for. Its click keeps its write."""

import asyncio
import time

import pytest
from aiohttp import web
from support.browsing import slowly

from webuncertainty.core.actions import ground
from webuncertainty.core.writes.hold import Hold

BURN = "burn = (ms) => { for (const end = performance.now() + ms; performance.now() < end; ); }"
# Each is the body of a function that calls `then` after about `ms` of work.
WORK = {
    "messages": """const {port1, port2} = new MessageChannel();
      port1.onmessage = () => (burn(5), (ms -= 5) > 0 ? port2.postMessage(0) : then()); port2.postMessage(0)""",
    "timers": "(function on() { burn(15); (ms -= 15) > 0 ? setTimeout(on) : then() })()",
    "frames": "(function on() { burn(60); (ms -= 60) > 0 ? requestAnimationFrame(on) : then() })()",
    "one task": "setTimeout(() => (burn(ms), setTimeout(then, 200)))",
}


def working(how):
    return f"<script>{BURN}; function work(ms, then) {{ {WORK[how]} }}</script>"


async def held_by(user, name):
    hold = await user.browser.attempt(ground([user.step("click", name)], user.browser.page))
    assert isinstance(hold, Hold), hold.said
    return [request.url.rpartition("/")[2] for request in hold.requests]


@pytest.mark.parametrize("how", WORK)
@pytest.mark.slow_except("messages")
async def test_a_working_page_is_waited_for_and_its_click_keeps_its_write(user, site, how):
    user.options.settle_timeout, site["/data"] = 0.4, "40 runs"
    await user.visit(f"""{working(how)}<p id=out></p>
      <button onclick="work(900, () => fetch('/draft', {{method: 'POST'}}))">Create</button>
      <script>onload = () => work(900, async () => out.append(await (await fetch('/data')).text()))</script>""")
    assert "40 runs" in user.text
    assert await held_by(user, "Create") == ["draft"]
    assert not site.writes


@pytest.mark.slow
async def test_a_click_whose_handler_takes_long_is_done_once(user, site):
    await user.visit(f"""<script>{BURN}</script>
      <button onclick="burn(4500); fetch('/draft', {{method: 'POST'}})">Create</button>""")
    await user.do("click", "Create")
    assert len(site.writes) == 1


@pytest.mark.slow
async def test_a_page_that_always_works_is_waited_for_once(user):
    await user.visit(f"""{working("frames")}<button onclick="this.append('!')">Go</button>
      <script>work(1e9)</script>""")
    start = time.monotonic()
    await user.do("click", "Go")
    assert user.line("Go!")
    assert time.monotonic() - start < 10


ANIMATIONS = {
    "canvas": "document.body.append(document.createElement('canvas')); work(1e9)",
    "ticker": "setInterval(() => (burn(10), out.replaceChildren(Date.now())), 16)",
}


@pytest.mark.parametrize("script", ANIMATIONS.values(), ids=ANIMATIONS)
@pytest.mark.slow
async def test_an_animation_that_leaves_no_idle_time_is_not_waited_out(user, script):
    start = time.monotonic()
    await user.visit(f"""{working("frames")}<button onclick="this.append('!')">Go</button><p id=out></p>
      <script>{script}</script>""")
    await user.do("click", "Go")
    assert user.line("Go!")
    assert time.monotonic() - start < 10


@pytest.mark.parametrize("how", WORK)
@pytest.mark.slow
async def test_a_click_keeps_its_write_beside_a_light_animation(user, how):
    await user.visit(f"""{working(how)}<canvas></canvas><p id=out></p>
      <button onclick="work(900, () => fetch('/draft', {{method: 'POST'}}))">Create</button>
      <script>(function on() {{ out.replaceChildren(Date.now()); requestAnimationFrame(on) }})()</script>""")
    assert await held_by(user, "Create") == ["draft"]


@pytest.mark.parametrize("script", ["for (;;);", "setTimeout(() => { for (;;); }, 100)"], ids=["at once", "later"])
@pytest.mark.slow
async def test_a_hung_tab_is_waited_for_once(user, script):
    await user.visit(f"<button onclick='{script}'>Hang</button>")
    user.options.load_timeout, start = 12, time.monotonic()
    await user.act(user.step("click", "Hang"))
    assert "stopped responding" in user.said
    assert time.monotonic() - start < 22


async def in_two_parts(_):
    async def parts():
        yield b"40 "
        await asyncio.sleep(1)
        yield b"runs"

    return web.Response(body=parts())


SHOW = "fetch('/data').then((reply) => reply.text()).then((text) => out.replaceChildren(text))"


@pytest.mark.parametrize(
    ("data", "script", "limit"),
    [
        (slowly("40 runs", 1), SHOW, 0.6),
        (in_two_parts, SHOW, 5),
        (slowly("40 runs", 0.7), f"(async () => {{ for (const path of 'abc') await fetch(path); {SHOW} }})()", 0.8),
        (slowly("40 runs", 2), f"out.innerHTML = '<progress>'; {SHOW}", 0.4),
    ],
    ids=["slow reply", "slow body", "one after another", "spinner"],
)
@pytest.mark.slow_except("slow reply")
async def test_the_first_view_has_the_data_of_a_slow_server(user, site, data, script, limit):
    user.options.settle_timeout, site["/data"] = limit, data
    site["/a"] = site["/b"] = site["/c"] = slowly("", 0.7)
    await user.visit(f"<h1>Läufe</h1><p id=out></p><script>{script}</script>")
    assert "40 runs" in user.text


@pytest.mark.slow
async def test_a_request_that_was_slow_once_is_waited_for_again(user, site):
    await user.visit(f'<button onclick="{SHOW}">Load</button><p id=out></p>')
    user.options.settle_timeout, site["/data"] = 0.3, slowly("Old", 1)
    await user.do("click", "Load")
    await asyncio.sleep(3.5)
    user.options.settle_timeout, site["/data"] = 5, slowly("40 runs", 0.5)
    await user.do("click", "Load")
    assert "40 runs" in user.text
