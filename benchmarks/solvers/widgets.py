"""Calendars, autocompletes, menus, tabs, sliders and editors."""

import re
from datetime import datetime

from player import Stuck

from .registry import solves


async def pick_date(p, field):
    wanted = datetime.strptime(p.seen(r"\d\d/\d\d/\d{4}"), "%m/%d/%Y")
    await p.click(field)
    while (shown := datetime.strptime(p.seen(r"^[A-Z][a-z]+ \d{4}$"), "%B %Y")) != wanted.replace(day=1):
        await p.click('"Prev"' if shown > wanted else '"Next"')
    await p.click(p.named(str(wanted.day), "link"))


@solves("choose-date choose-date-easy choose-date-medium choose-date-nodelay")
async def choose_date(p):
    await pick_date(p, "textbox")
    await p.submit()


async def book(p, criterion):
    offers = re.findall(r'(\d+)h (\d+)m\n(?:.*\n)*?\[(\d+)\] button "Book.* \$(\d+)"', p.text)
    by_price = criterion in ("cheapest", "expensive")
    offers.sort(key=lambda offer: int(offer[3]) if by_price else int(offer[0]) * 60 + int(offer[1]))
    await p.click(rf"^\[{offers[0 if criterion in ('cheapest', 'shortest') else -1][2]}\]")


@solves("buy-ticket")
async def buy_ticket(p):
    await book(p, p.seen("cheapest|expensive|shortest|longest"))


@solves("book-flight book-flight-nodelay")
async def book_flight(p):
    criterion, *places = p.seen(r"Book the (\w+) one-way flight from: (.*) to: (.*) on")
    for field, place in zip(("From:", "To:"), places, strict=True):
        await p.do("type", p.named(field), place)
        await p.click(f'clickable "[^"]*{re.escape(f"({place})" if place.isupper() else place)}')
    await pick_date(p, "readonly")
    await p.click(p.named("Search"))
    await book(p, criterion)


@solves("use-autocomplete use-autocomplete-nodelay")
async def autocomplete(p):
    start, end = p.seen('starts with "(.*?)"(?: and ends with "(.*?)")?')
    await p.do("type", "textbox", start)
    await p.click(f'clickable "(?={re.escape(start)}).*{re.escape(end or "")}"')
    await p.submit()


@solves("click-collapsible click-collapsible-nodelay")
async def expand(p):
    await p.click("tab")
    await p.submit()


@solves("click-tab")
async def click_tab(p):
    await p.click(p.named(p.seen(r"on (Tab #\d)")))


@solves("click-collapsible-2 click-collapsible-2-nodelay click-tab-2 click-tab-2-easy click-tab-2-medium")
@solves("click-tab-2-hard")
async def find_link(p):
    link = 'clickable "' + re.escape(p.seen('link "(.*)"\\.$')) + '"'
    for tab in p.all("] tab "):
        if not p.all(link):
            await p.click(tab)
    await p.click(link)


@solves("click-dialog click-dialog-2")
async def click_dialog(p):
    name = p.seen(r'"(\w+)"\.$')
    await p.click(p.named("Close" if name == "x" else name, "button"))


@solves("click-menu")
async def click_menu(p):
    *path, last = p.seen("^Select (.*)").split(">")
    for name in path:
        await p.do("hover", p.named(name, "menuitem"))
    await p.click(p.named(last, "menuitem"))


@solves("click-menu-2")
async def click_menu_2(p):
    await p.click('button "Menu"')
    await p.do("hover", "Playback")
    if "labeled" not in p.text:
        raise Stuck("the instruction names the item by a picture, which the script cannot read")
    await p.click(p.named(p.seen('item labeled "(.*)"'), "menuitem"))


@solves("click-pie click-pie-nodelay")
async def click_pie(p):
    label = p.seen('labeled "(.*)"')
    await p.click(p.named("+"))
    await p.do("wait", value=1)
    await p.click(item := p.named(label))
    for _ in range(8):  # The menu answers when its animation has ended.
        if "is over" not in p.text:
            await p.do("wait", value=0.5)
    if "color=#ffffff" in item.line:
        raise Stuck("the item starts out selected, and the task then ignores a click on it")


@solves("navigate-tree")
async def navigate_tree(p):
    name = p.seen('named "(.*)"')
    while not p.all(f'"{name}"(?<!in "{name}")'):
        await p.click("(?i)expandable")
    await p.click(p.named(name))


@solves("form-sequence-3")
async def dropdown(p):
    choice, button = p.seen('Choose (.*) from .* labeled "(.*)"')
    await p.do("select", "clickable", choice)
    await p.click(p.named(button, "button"))


async def slide(p, number, wanted):
    handle = p.all("slider-handle")[number]
    while distance := wanted - int(p.seen(rf"^\[{handle.id}\] .*\n(-?\d+)$")):
        await p.act(*[p.step("press", handle, "right" if distance > 0 else "left")] * min(abs(distance), 30))


@solves("use-slider use-slider-2")
async def sliders(p):
    for number, wanted in enumerate(re.findall(r"-?\d+", p.seen("^(?:Select|Set) .*"))):
        await slide(p, number, int(wanted))
    await p.submit()


@solves("form-sequence")
async def slider_and_box(p):
    wanted, box = p.seen(r"Select (-?\d+) with the slider, click the (\d)")
    await slide(p, 0, int(wanted))
    await p.click(p.all("] checkbox")[int(box) - 1])
    await p.submit()


@solves("use-spinner")
async def spin(p):
    wanted = int(p.seen(r"Select (-?\d+)"))
    while distance := wanted - int(p.first("spinbutton").value):
        await p.click(p.all("] button")[distance < 0])
    await p.submit()


@solves("text-editor")
async def style_text(p):
    words, style = p.seen(r"give (?:everything|the text (.*)) the (?:style|color) (\w+)")
    text, editor = p.first("textbox").value, p.first("textbox")
    await p.click(editor)
    keys = ["Control+a"]
    if words:
        start = re.search(rf"(?<!\S){re.escape(words)}(?!\S)", text).start()
        keys = ["Control+Home", *["right"] * start, *["Shift+right"] * len(words)]
    for first in range(0, len(keys), 30):
        await p.act(*(p.step("press", value=key) for key in keys[first : first + 30]))
    if p.all(button := f'button "ql-{style[:4]}'):
        await p.click(button)
    else:
        await p.click("picker")
        colors = {"red": 1, "orange": 2, "yellow": 3, "green": 4, "blue": 5, "purple": 6}
        await p.click(p.all("picker-item")[colors[style]])
    await p.submit()


@solves("terminal")
async def terminal(p):
    extension = p.seen(r"(?:extension (\.\S+)|no file extension)")

    async def run(command):
        await p.do("type", p.all("clickable")[-1], command)
        await p.do("press", value="Enter")

    await run("ls")
    names = p.seen(r"(?s)user\$ ls\s(.*?)\suser\$").split()
    await run("rm " + next(name for name in names if (name.endswith(extension) if extension else "." not in name)))


@solves("stock-market")
async def buy_stock(p):
    limit = float(p.seen(r"less than \$(\d+\.\d+)"))
    for _ in range(200):
        await p.do("wait", value=1)
        if float(p.seen(r"price: \$(\d+\.\d+)")) < limit - 1.5:  # The price moves on while the click is made.
            return await p.click("Buy")
