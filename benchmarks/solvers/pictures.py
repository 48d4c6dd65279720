"""Colours and geometry. What the text does not say is read from the screenshot."""

import cmath
import re

from PIL import ImageColor

from .forms import answer
from .registry import solves

AREA = (0, 52, 160, 210)  # every task plays below its instruction
KINDS = {"rect": "rectangle", "polygon": "triangle", "circle": "circle"}


def rgb(text):
    return tuple(map(int, re.search(r"rgb\((\d+), (\d+), (\d+)", text).groups()))


def blobs(pixels):
    """The groups of pixels that touch."""
    pixels, found = set(pixels), []
    while pixels:
        found.append(edge := {pixels.pop()})
        while edge := {pixel + way for pixel in edge for way in (1, -1, 1j, -1j)} & pixels:
            pixels -= edge
            found[-1] |= edge
    return found


def pixels(picture, box, test=lambda color: min(color) < 150):
    """Where the colour passes the test, as complex numbers. By default that is wherever there is ink."""
    left, top, right, bottom = box
    return {complex(x, y) for y in range(top, bottom) for x in range(left, right) if test(picture.getpixel((x, y)))}


def centre(points):
    return sum(points) / len(points) + 0.5 + 0.5j


async def dots(p):
    """The middles of the filled dots in the drawing, the bluest first. Lines are too thin to count."""
    picture = await p.screenshot()
    ink = pixels(picture, p.first("at=").box)
    solid = {point for point in ink if all(point + x + y * 1j in ink for x in (-1, 0, 1) for y in (-1, 0, 1))}
    middles = [centre(blob) for blob in blobs(solid) if len(blob) > 5]
    return sorted(middles, key=lambda point: -picture.getpixel((int(point.real), int(point.imag)))[2])


def path(*points):
    return " ".join(f"{point.real:.1f},{point.imag:.1f}" for point in points)


async def shapes(p):
    """Each shape with the words that describe it."""
    described = []
    for shape in p.all("at="):
        kind, _, color = shape.name.partition(" ")
        traits = {KINDS[kind], "shape"} if color else {"digit", "number"} if kind.isdigit() else {"letter"}
        color = color or re.search(r"color=(\S+)", shape.line)[1]
        size = "large" if shape.box[3] - shape.box[1] > 15 else "small"
        described.append((shape, traits | {kind, color, size, "item"}))
    return described


def fits(traits, words):
    return all(word in traits or word.removesuffix("s") in traits for word in words.split())


@solves("click-shape")
async def click_shape(p):
    words = p.seen("^Click on an? (.*)")
    await p.click(max(await shapes(p), key=lambda found: fits(found[1], words))[0])


@solves("count-shape")
async def count_shapes(p):
    words = p.seen("^How many (.*) are there")
    await p.click(p.named(str(sum(fits(traits, words) for _, traits in await shapes(p))), "button"))


@solves("identify-shape")
async def identify(p):
    traits = (await shapes(p))[0][1]
    await p.click(*[button for button in p.all("button") if button.name.lower() in traits])


async def swatch(p):
    """The colour of the small box in the instruction."""
    picture = (await p.screenshot()).crop((0, 0, 160, 48))
    spots = [picture.crop((x, y, x + 6, y + 6)) for x in range(154) for y in range(42)]
    flat = [spot.getpixel((3, 3)) for spot in spots if all(high - low < 70 for low, high in spot.getextrema())]
    return max(flat, key=lambda color: distance(color, (255, 255, 0)))


def distance(one, other):
    return sum((a - b) ** 2 for a, b in zip(one, other, strict=True))


@solves("click-color")
async def click_color(p):
    sample = p.all("query-color")
    wanted = rgb(sample[0].name) if sample else ImageColor.getrgb(p.seen(r"^Click on the (\w+)"))
    await p.click(min(p.all('"color rgb'), key=lambda box: distance(rgb(box.name), wanted)))


@solves("click-shades")
async def click_shades(p):
    channel = ("red", "green", "blue").index(p.seen(r"shades of (\w+)"))
    await p.click(*(box for box in p.all("rgb") if rgb(box.name)[channel] == max(rgb(box.name))))
    await p.submit()


@solves("use-colorwheel use-colorwheel-2")
async def color_wheel(p):
    name = p.seen("^Select (.*) with")
    color = await swatch(p) if " " in name else ImageColor.getrgb(name)
    await p.do("type", "textbox", bytes(color).hex())
    await p.submit()


async def click_at(p, point):
    await p.do("click", value=path(point))
    await p.submit()


@solves("find-midpoint")
async def midpoint(p):
    await click_at(p, sum(await dots(p)) / 2)


@solves("circle-center")
async def circle_centre(p):
    ink = pixels(await p.screenshot(), p.first("at=").box, lambda color: min(color) < 225)
    outline = {point for point in ink if point.imag < 176}  # The button reaches into the drawing.
    across, top = [point.real for point in outline], min(point.imag for point in outline)
    radius = (max(across) - min(across) + 1) / 2
    await click_at(p, complex(min(across) + radius, top + radius))


@solves("right-angle")
async def right_angle(p):
    corner, end = await dots(p)
    turn = (end - corner) / abs(end - corner) * 25j
    await click_at(p, min(corner + turn, corner - turn, key=lambda point: abs(point - complex(*p.first("at=").middle))))


@solves("bisect-angle")
async def bisect(p):
    corner, *ends = await dots(p)
    reach = [abs(end - corner) for end in ends]
    await click_at(p, (ends[0] * reach[1] + ends[1] * reach[0]) / sum(reach))


@solves("draw-line")
async def draw_line(p):
    (dot,), way = await dots(p), 25j if "vertical" in p.text else 25
    await p.do("drag", value=path(dot - way, dot + way))
    await p.submit()


@solves("draw-circle")
async def draw_circle(p):
    (dot,) = await dots(p)
    await p.do("drag", value=path(*(dot + cmath.rect(18, step * cmath.tau / 24) for step in range(25))))
    await p.submit()


@solves("count-sides")
async def count_sides(p):
    points = pixels(await p.screenshot(), p.first("canvas").box)
    middle = centre(points)
    spokes = [cmath.polar(point - middle) for point in points]
    # A regular polygon's outline repeats once for each side.
    repeats = {n: abs(sum(cmath.rect(length**4, n * angle) for length, angle in spokes)) for n in range(3, 8)}
    await p.click(p.named(str(max(repeats, key=repeats.get)), "button"))


@solves("visual-addition")
async def count_blocks(p):
    blue = pixels(await p.screenshot(), AREA, lambda color: sum(color) > 400 and color[2] - color[0] > 60)
    await answer(p, sum(len(blob) > 30 for blob in blobs(blue)))


@solves("highlight-text highlight-text-2")
async def highlight(p):
    ink = pixels(await p.screenshot(), AREA)
    paragraphs = blobs({point.imag + gap for point in ink for gap in range(8)})
    paragraphs.sort(key=min)
    # The button is a block of ink too, and may come first.
    rows = paragraphs[int(p.seen(r"in the (\d?)") or 1) - 1 + bool(re.search(r"submit\.\n\[", p.text))]
    start = complex(min(point.real for point in ink if point.imag in rows) - 1, min(rows) + 3)
    await p.do("drag", value=path(start, complex(155, max(rows) - 11)))
    await p.submit()
