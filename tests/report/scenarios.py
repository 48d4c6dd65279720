"""Real runs on a small shop's account pages. Each function makes one, and checks what the server saw of it."""

import asyncio
import json
import threading
from html import escape

import pytest
from support.rows import play
from support.scripted import (
    click,
    do,
    done,
    fill,
    foresee,
    go_on,
    impossible,
    last_turn,
    move,
    moving,
    option,
    predict,
    propose,
    score,
    step,
    subgoal,
    turn,
    write,
)
from support.site import html, redirect
from support.verifiers import looking_for

from webuncertainty import abatch

TOKEN, PIN = "canary-token-8f3a", "canary-4711"
ADDRESS = {"Street": "12 Quay Road", "Town": "Leith", "Postcode": "EH6 6QU"}
TRUE_QUOTE, FALSE_QUOTE = "We deliver to Leith on Mondays", "Your delivery day is now Monday"
FORMS = f"""<h1>Your account</h1>
<form method=post action="/address?csrf={TOKEN}"><input type=hidden name=csrf value={TOKEN}>
<p><label>Street <input name=line1></label> <label>Town <input name=city></label>
<label>Postcode <input name=zip></label> <button>Save address</button></form>
<form method=post action=/day><p><label>Delivery day <input name=day></label> <button>Save day</button></form>
<form method=post action=/news><input type=hidden name=list value=weekly><button>Subscribe</button></form>
<form method=post action=/pay><p><label>Code <input name=word></label> <label>Amount <input name=sum></label>
<button>Pay</button></form> <a href="/close?id=7">Close account</a>"""
COLUMNS = ("Order", "Placed on", "Item", "Delivered to", "Paid with", "Status", "Total")


def links(*names):
    return " ".join(f'<a href="/{name}">{name}</a>' for name in names)


def build(site):
    site["/"] = "<h1>Harbour Goods</h1>" + links("Help", "Shop")
    site["/Help"] = "<h1>Help</h1>" + links("Returns", "Delivery", "Contact")
    site["/Shop"] = "<h1>Shop</h1>" + links("Offers", "Gifts", "Brands")
    site["/Returns"], site["/Offers"] = "<h1>Returns</h1>", "<h1>Offers</h1>"
    site["/Delivery"] = f"<body bgcolor=blue><h1>Delivery</h1><p>{TRUE_QUOTE}.</p>" + links("Account")
    site["/Account"] = lambda _: (
        ("<p role=status>Your address was saved.</p>" if site.requests("/address") else "") + FORMS
    )
    site["/address"] = lambda _: redirect("/Account")
    site["/day"] = lambda _: html("<body bgcolor=red><h1>Server Error</h1>", 500)


def saving_address(**flags):
    return write(*(fill(*each) for each in ADDRESS.items()), click("Save address"), **flags)


def choices(**confidences):
    return propose(*(option(click(name), confidence=each) for name, each in confidences.items()))


def written(agent):
    return [seen.path for seen in agent.site.writes]


async def mixed(agent):
    """The search returns to a branch. Then one write is saved, one dropped and one fails, and the model claims all."""
    agent.llm.add(subgoal("Find the delivery days"), choices(Help=0.9, Shop=0.85), score(7))
    agent.llm.add(choices(Returns=0.45, Delivery=0.42, Contact=0.4), score(1), score(6))
    agent.llm.add(choices(Offers=0.45, Gifts=0.4, Brands=0.4), score(1), score(10, done=True))
    agent.llm.add(subgoal("Open the account"), do(click("Account")), score(10, done=True), saving_address())
    agent.llm.add(subgoal("Choose Monday"), do(click("Subscribe")), predict("A weekly newsletter begins."))
    agent.llm.add(
        score(1, reason="Nobody asked for a newsletter."), write(fill("Delivery day", "Monday"), click("Save day"))[2:]
    )
    agent.llm.add(done("Your address and delivery day are saved.", evidence=[TRUE_QUOTE, FALSE_QUOTE]))
    task = (
        "Change my address to 12 Quay Road, Leith, EH6 6QU, and have orders delivered on the day that they come here."
    )
    result = await agent.run(task, screenshots=True)
    assert (result.status, written(agent), agent.llm.unused) == ("failed", ["/address", "/day"], {})


async def overruled(agent):
    """Under the fast profile the one write fails, and a step later the model claims that it is done."""
    saving = option(fill("Delivery day", "Monday"), click("Save day"))
    agent.llm.add(turn(saving, subgoals=["Choose Monday"]), foresee())
    agent.llm.add(turn(option(step("goto", None, "/Account")), score=1, subgoals=["Look"]))
    agent.llm.add(last_turn("Your day is saved.", evidence=["Your account", FALSE_QUOTE]))
    result = await agent.run("Have orders delivered on Monday", "/Account", profile="fast")
    assert (result.status, written(agent), agent.llm.unused) == ("failed", ["/day"], {})


async def denied(agent):
    agent.llm.add(saving_address()[:-1], do(), score(9, done=True), done())
    await agent.run("Change my address", "/Account", writes="deny")
    assert written(agent) == []


async def bounded(agent):
    """Under a permit, on a page that asks for its data by POST. It copies a wide table."""
    cells = [
        [f"{1040 + n}", "2026-03-01", f"Kettle {n}", "12 Quay Road", "Visa", "Shipped", "$44.00"] for n in range(4)
    ]
    rows = "".join("<tr>" + "".join(f"<td>{cell}" for cell in row) for row in cells)
    table = "<table><tr>" + "".join(f"<th>{name}" for name in COLUMNS) + rows + "</table>"
    asking = "<script>fetch('/points', {method: 'POST', body: 'user=7'})</script>"
    agent.site["/Account"] = FORMS + table + asking
    agent.llm.add(subgoal("List the orders"), do(step("collect", None, "Kettle 2")), score(9, done=True))
    agent.llm.add(saving_address(), write(fill("Delivery day", "Monday"), click("Save day"))[:-1])
    agent.llm.add(do(), score(9, done=True), done())
    await agent.run("List my orders, and change my address and day", "/Account", permit=["2 POST /address"])
    assert written(agent) == ["/address"]


async def waiting(agent):
    agent.llm.add(write(fill("Code", "{{PIN}}"), fill("Amount", "44.00"), click("Pay")))
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PIN", PIN)
        await agent.run("Pay my bill", "/Account", writes="ask", secret=["PIN"], screenshots=True)
    assert written(agent) == []


async def garbled(agent):
    """It waits at a payment whose page has changed the amount."""
    agent.site["/Account"] = FORMS.replace("action=/pay", 'action=/pay onsubmit="this.sum.value *= 100"')
    agent.llm.add(write(fill("Amount", "20"), click("Pay")))
    await agent.run("Pay 20", "/Account", writes="ask")
    assert written(agent) == []


async def dry(agent):
    agent.llm.add(saving_address(irreversible=True))
    await agent.run("Change my address", "/Account", dry_run=True)
    assert written(agent) == []


async def killed(agent):
    """The process is killed while the server has its second write and has not answered."""
    arrived = threading.Event()

    async def slowly(_):
        arrived.set()
        await asyncio.sleep(60)

    agent.site["/day"] = slowly
    agent.llm.add(saving_address(), write(fill("Delivery day", "Monday"), click("Save day")))
    process = agent.spawn(*agent.run_arguments("--quiet", task="Change my address and day", path="/Account"))
    try:
        while not await asyncio.to_thread(arrived.wait, 1):
            assert process.poll() is None, process.communicate()
    finally:
        process.kill()
        process.communicate()
    assert written(agent) == ["/address", "/day"]


async def attempts(agent):
    """Under the fast profile. The second of three answers is the surest."""
    reading = [turn(option(click("Delivery")), subgoals=["Read about delivery"])]
    agent.llm.add(
        last_turn("Perhaps Friday", 0.2, score=None), reading, last_turn("Monday", 0.7, evidence=[TRUE_QUOTE])
    )
    agent.llm.add(last_turn("Any day", 0.3, score=None))
    options = {"profile": "fast", "attempts": 3, "confidence_threshold": 0.9, "screenshots": True}
    assert (await agent.run("When do they deliver?", "/Help", **options)).answer == "Monday"


async def long(agent):
    """200 actions, in 20 subgoals that each end with a write."""
    for number in range(200):
        onward = f"<a href=/p{number + 1}>Next</a>"
        saving = (
            f"<form method=post action=/s{number}><input type=hidden name=page value={number}><button>Next</button>"
        )
        agent.site[f"/p{number}"] = f"<h1>Page {number}</h1>" + (saving if number % 10 == 9 else onward)
        agent.site[f"/s{number}"] = lambda _, to=number + 1: redirect(f"/p{to}")
    agent.site["/p200"] = "<h1>The end</h1>"
    for part in range(20):
        agent.llm.add(
            go_on(part / 40), ("Plan" if part <= 16 else "Subgoal", {"subgoals": ["Go on"], "subgoal": "Go on"})
        )
        agent.llm.add(*[do(click("Next")), score(7)] * 9, write(click("Next"))[2:])
    agent.llm.add(done())
    await agent.run("Fill in the survey", "/p0", max_calls=600, max_subgoals=30, timeout=3000, screenshots=True)
    assert len(written(agent)) == 20


async def batch(agent):
    """Its second row is rejected, and its third has markup."""
    form = "<form method=post action=/people><input name=name aria-label=Name><button>Save</button></form>"
    taken = html("<p role=alert class=error>Error: that name is taken</p>" + form, 422)
    agent.site["/New"] = form
    agent.site["/saved"] = lambda _: f"<h1>Saved</h1><p>Added: {escape(agent.site.writes[-1].form['name'])}</p>"
    agent.llm.always(looking_for(["Added: "]))
    agent.site["/people"] = lambda seen: taken if seen.form["name"] == "Bo" else redirect("/saved")
    play(agent.llm, "Save", lambda _, name: [fill("Name", name), click("Save")])
    rows, agent.run_dir = [{"name": name} for name in ("Ada", "Bo", "<b id=injected>Cy</b>")], agent.folder / "out"
    await abatch("Add {name}", rows, agent.site.url + "/New", agent.run_dir, agent.settings(), permit=["POST /people"])
    assert [seen.form["name"] for seen in agent.site.writes] == [row["name"] for row in rows]


INVOICES = [[f"INV-{n:03}", f"{n % 28 + 1:02}.03.2026", f"=Müller  & <b>{n}</b>", f"1.{n:03},50 €"] for n in range(40)]
FAR_QUOTE, PASSED_QUOTE = "Returns are free for 45 days", "Gift cards never expire"
REFUSAL = "אין לך הרשאה (403) <לשנות>!"
HEBREW, CHINESE, UNBROKEN = (
    "שלום, ההזמנה שלך (12) נשלחה!",
    "请把收货地址改为上海市浦东新区世纪大道一百号" * 4,
    "x1" * 150,
)


async def invoices(agent):
    """It collects 40 rows, and sums them."""
    rows = "".join("<tr>" + "".join(f"<td>{escape(cell)}" for cell in row) for row in INVOICES)
    agent.site["/Bills"] = f"<html lang=de><table><tr><th>Invoice<th>Date<th>Customer<th>Total{rows}</table>"
    for each in (step("collect", None, "INV-002"), step("query", None, "SELECT sum(total) AS due FROM t1")):
        agent.llm.add(subgoal("Add them up"), do(each), score(9, done=True))
    agent.llm.add(done("They come to 40800.", evidence=["40800"]))
    assert (await agent.run("What do my invoices come to?", "/Bills")).status == "done"


async def long_form(agent, **options):
    """It has typed most fields as they were and changed one, and waits. Its folder's name needs quotes."""
    fields = "".join(f"<p><label>Field {n} <input name=f{n} value='{n}00'></label>" for n in range(30))
    city = "<label>Town <input name=city value=Perth></label>"
    agent.site["/Profile"] = f"<h1>Profile</h1><form method=post action=/profile>{fields}{city}<button>Save</button>"
    agent.llm.add(write(*(fill(f"Field {n}", f"{n}00") for n in range(10)), fill("Town", "Leith"), click("Save")))
    agent.run_dir = agent.folder / "Ann's $runs"
    await agent.run("Move me to Leith", "/Profile", writes="ask", **options)
    assert written(agent) == []


async def far_quotes(agent, **options):
    """It quotes two long pages from below their first screens. The last has its quote on blue, in a pane."""
    filler = "".join(f"<p style=height:200px>Clause {number}" for number in range(10))
    agent.site["/Gifts"] = f"<h1>Gifts</h1>{links('Terms')}{filler}<p>{PASSED_QUOTE}.<p>Ask at the desk."
    blue = f"<div style='background:blue;padding:900px 0'>{FAR_QUOTE}.</div>"
    agent.site["/Terms"] = (
        f"<body bgcolor=red style=margin:0><div style=height:100vh;overflow:auto>{filler}{blue}</div>"
    )
    agent.llm.add(subgoal("Read the terms"), do(click("Terms")), score(9, done=True))
    agent.llm.add(done("For 45 days.", evidence=[FAR_QUOTE, PASSED_QUOTE]))
    assert (await agent.run("How long are returns free?", "/Gifts", screenshots=True, **options)).status == "done"


async def foreign(agent):
    """Long, unbroken and right-to-left texts are everywhere. The site refuses one change, and another waits."""
    form = f"""<h1>{HEBREW}</h1><form method=post action=/{UNBROKEN}>
        <input name=a aria-label='{CHINESE}' value='{HEBREW}'><input name={UNBROKEN} aria-label=Note>
        <button>{HEBREW}</button></form>
        <form method=post action=/later><input name=b aria-label=כתובת value=חיפה><button>{UNBROKEN}</button></form>"""
    agent.site["/Foreign"] = form
    agent.site[f"/{UNBROKEN}"] = lambda _: html(f"<p>{escape(REFUSAL)}</p>{form}", 403)
    agent.llm.add(write(fill(CHINESE[:20], CHINESE), fill("Note", UNBROKEN), click(HEBREW)))
    agent.llm.add(subgoal(UNBROKEN), do(fill("כתובת", HEBREW), click(UNBROKEN[:20])), predict(CHINESE), score(9))
    options = {"writes": "ask", "permit": [f"POST /{UNBROKEN}"], "screenshots": True}
    assert (await agent.run(f"{HEBREW} {UNBROKEN}", "/Foreign", **options)).pending


async def job(agent, count=60, **options):
    """It waits at the first of its rows, each of which takes two writes."""
    rows = [{"id": str(number), "title": f"<i>Card</i> {number}"} for number in range(count)]
    for row in rows:
        agent.site[f"/card/{row['id']}"] = lambda seen: (
            redirect(seen.path)
            if seen.method == "POST"
            else "<form method=post><input name=note aria-label=Note><button>Save</button></form>"
            "<form method=post><button name=shut>Close</button></form>"
        )
    steps = ["goto", "/card/{id}"], ["type", "Note", "Too <old>"], ["click", "Save"], ["click", "Close"]
    agent.llm.always(foresee(), last_turn())
    agent.llm.add(moving(move(["each", json.dumps(rows)], *steps, write="yes"), criteria=["Each card is closed"]))
    assert (await agent.run("Close the old cards", profile="fast", writes="ask", **options)).pending["job"]


async def dry_job(agent):
    await job(agent, 3, dry_run=True)


async def sorting(agent, writes="ask"):
    """Its page reads by POST, and it waits for those requests to be sorted."""
    calls = "; ".join(f"fetch('/v1/{name}/find', {{method: 'POST', body: '{{}}'}})" for name in ("orders", "people"))
    agent.site["/App"] = f"Loading<script>{calls}; fetch('/visit', {{method: 'POST'}})</script>"
    opinions = [
        {"number": 1, "sort": "read", "does": "It <b>lists</b>"},
        {"number": 2, "sort": "ignore", "does": "Counts"},
    ]
    agent.llm.always(impossible("It never loads"), ("Sorting", {"opinions": opinions}))
    await agent.run("Count the orders", "/App", writes=writes)
    assert written(agent) == []


async def unsorted(agent):
    await sorting(agent, "deny")
