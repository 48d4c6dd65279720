"""A run that takes all five branches, both planners, and drops one write before it sends another."""

from support.scripted import click, do, done, dreamt, fill, go_on, option, predict, propose, score, subgoal

MARKUP = "<img src=/leak onerror=\"document.title='broken'\"></template></script><b id=injected>{{ 7 * 7 }}</b>"
TASK = f"Order the blue kettle {MARKUP}"
ANSWER = f"Order 1042 {MARKUP}"
PRICE = {"scripted": (2.0, 10.0)}


def links(*names):
    return " ".join(f'<a href="/{name}">{name}</a>' for name in names)


def build(site):
    shown = MARKUP.replace("<", "&lt;")
    site["/"] = "<h1>Shop</h1>" + links("Offers", "Kitchen", "Garden")
    site["/Offers"] = "<body bgcolor=red><h1>No offers</h1>"
    site["/Kitchen"] = "<h1>Kitchen</h1>" + links("Pans", "Cups", "Water")
    site["/Pans"], site["/Cups"] = "<h1>Pans</h1>", "<h1>Cups</h1>"
    site["/Water"] = "<h1>Water</h1>" + links("Jugs", "Kettle")
    site["/Jugs"] = "<h1>Jugs</h1>"
    kettle = f"""<body bgcolor=blue><h1>Blue kettle {shown}</h1>
        <form method=post action=/subscribe><button>Subscribe</button></form>
        <form method=post action=/order><input name=note aria-label=Note><button>Order {shown}</button></form>"""
    site["/Kettle"] = lambda _: kettle + ("<p>On its way to you</p>" if site.writes else "")
    site["/order"] = "<body bgcolor=lime><h1>Order 1042 is placed</h1>"


def choices(**confidences):
    return propose(*(option(click(name), confidence=each) for name, each in confidences.items()))


def finding():
    return [
        go_on(0.7),
        ("Subgoal", {"subgoal": "Find the kettle"}),
        choices(Offers=0.45, Kitchen=0.4, Garden=0.4),
        score(2, reason="There are no offers"),
        score(7),
        choices(Pans=0.9, Water=0.85, Cups=0.8),
        score(3),
        score(8),
        choices(Jugs=0.9),
        score(3),
        choices(Kettle=0.9),
        score(10, done=True, notes=[MARKUP]),
    ]


def ordering():
    return [
        *subgoal("Order it", "Read the number"),
        choices(Subscribe=0.3),
        predict("A newsletter begins."),
        score(1, reason="Nobody asked for a newsletter"),
        *subgoal("Order it by the other form"),
        do(fill("Note", MARKUP), click("Order")),
        *dreamt(),
        score(9, done=True),
        done(ANSWER, 0.85, evidence=["Order 1042 is placed"]),
    ]
