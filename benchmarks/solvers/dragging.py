"""Dragging, sorting and resizing."""

import re

from .pictures import AREA, blobs, centre, fits, pixels, shapes
from .registry import solves

WAYS = {"left": "-20,0", "right": "20,0", "up": "0,-20", "down": "0,20"}


async def drag_to(p, element, point):
    x, y = element.middle
    await p.do("drag", element, f"{point[0] - x},{point[1] - y}")


@solves("drag-circle drag-single-shape")
async def nudge(p):
    await p.do("drag", "at=", WAYS[p.seen("(left|right|up|down) then")])
    await p.submit()


@solves("drag-box")
async def into_box(p):
    await p.do("drag", p.named("s"), p.named("L").id)
    await p.submit()


async def move(p, item, place):
    """A sortable list gives way only once the pointer is past the middle of the row."""
    (x, y), (to_x, to_y) = item.middle, p.all("draggable")[place].middle
    await drag_to(p, item, (to_x + 3 * ((to_x > x) - (to_x < x)), to_y + 3 * ((to_y > y) - (to_y < y))))


@solves("drag-items drag-items-grid")
async def reorder(p):
    name, where = p.seen(r"^Drag (.*?) ((?:to|up|down|left|right) .*)")
    items = p.all("draggable")
    now, width = [item.name for item in items].index(name), 3 if len(items) == 9 else 1
    if step := re.match("up|down|left|right", where):
        place = now + {"up": -width, "down": width, "left": -1, "right": 1}[step[0]]
    elif width == 1:
        place = 0 if "top" in where else len(items) - 1 if "bottom" in where else int(re.search(r"\d", where)[0]) - 1
    else:
        place = 4 + 3 * (("bottom" in where) - ("top" in where)) + ("right" in where) - ("left" in where)
    await move(p, items[now], place)


@solves("drag-sort-numbers")
async def sort_numbers(p):
    for place in range(len(p.all("draggable"))):
        rest = p.all("draggable")[place:]
        if (least := min(rest, key=lambda item: int(item.name))) is not rest[0]:
            await move(p, least, place)
    await p.submit()


@solves("drag-shapes drag-shapes-2")
async def sort_shapes(p):
    words = p.seen("^Drag all (.*?) into")
    outlines = sorted(blobs(pixels(await p.screenshot(), AREA)), key=len, reverse=True)
    boxes = [centre(outline) for outline in outlines if len({point.imag for point in outline}) > 40]
    inside = sorted((box.real, box.imag) for box in boxes)
    for shape, traits in await shapes(p):
        if fits(traits, words) or len(inside) > 1:
            await drag_to(p, shape, inside[not fits(traits, words)])
    await p.submit()


@solves("resize-textarea")
async def resize(p):
    side, size = p.seen(r"the (width|height) is (\w+)")
    offset = 15 if size == "larger" else -15
    await p.do("drag", p.all("draggable")[side == "height"], f"{offset},0" if side == "width" else f"0,{offset}")
    await p.submit()


@solves("daily-calendar")
async def add_event(p):
    length, unit, name, start = p.seen(r'a ([\d.]+) (\w+) event named "(.*)", between (\w+)')
    slots, first = round(float(length) / (30 if unit == "mins" else 0.5)), {"8AM": 16, "12PM": 24, "4PM": 32}[start]
    for slot in range(first, first + 9 - slots):
        await p.do("find", value=f"{(slot // 2 - 1) % 12 + 1}{'am' if slot < 24 else 'pm'}")
        if not any("covered" in p.first(f'"hh-{each} ').line for each in range(slot, slot + slots)):
            await p.do("drag", f'"hh-{slot} ', f"0,{20 * (slots - 1) + 2}")
            await p.do("type", "textbox", name)
            return await p.click("Create")
