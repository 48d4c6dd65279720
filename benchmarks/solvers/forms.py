"""Buttons, boxes and fields."""

import re
from datetime import datetime

from .registry import solves


async def answer(p, text):
    await p.do("type", p.all("textbox")[-1], text)
    await p.submit()


@solves("click-button unicode-test click-link")
async def click_named(p):
    await p.click(p.named(p.seen(r'^Click on the .*?"(.+?)"'), "(button|clickable)"))


@solves("click-test click-test-2 click-test-transfer click-button-sequence")
async def click_in_turn(p):
    for name in re.findall("ONE|TWO", p.seen("^Click (.*)")) or [p.first("button").name]:
        await p.click(p.named(name))


@solves("click-checkboxes click-checkboxes-large click-checkboxes-transfer click-option")
async def tick(p):
    names = p.seen("^Select (.*) and click").split(", ")
    await p.act(*(p.step("click", p.named(name)) for name in names if name != "nothing"), p.step("click", "Submit"))


@solves("click-widget")
async def click_widget(p):
    kind = p.seen('"(.+)" widget')
    pattern = {"text": r'textbox "[^"]*"(?! multiline)', "textarea": "textbox .*multiline"}.get(kind, f"] {kind}")
    await p.click(pattern)


@solves("choose-list click-scroll-list")
async def choose(p):
    await p.do("select", "options:", p.seen("^Select (.*) from").replace(", ", " | "))
    await p.submit()


@solves("enter-text enter-text-dynamic enter-text-2")
async def enter_text(p):
    text = p.seen('^(?:Enter|Type) "(.*?)"')
    await answer(p, text.lower() if "all lower" in p.text else text.upper() if "all upper" in p.text else text)


@solves("enter-date")
async def enter_date(p):
    await answer(p, f"{datetime.strptime(p.seen('^Enter (.*) as'), '%m/%d/%Y'):%Y-%m-%d}")


@solves("enter-time")
async def enter_time(p):
    await answer(p, f"{datetime.strptime(p.seen('^Enter (.*) as'), '%I:%M %p'):%H:%M}")


@solves("enter-password")
async def enter_password(p):
    await p.do("type", "textbox", word := p.seen('password "(.*?)"'))
    await answer(p, word)


@solves("login-user login-user-popup")
async def log_in(p):
    values = p.seen('username "(.*?)" and the password "(.*?)"')
    for field, value in zip(p.all("textbox"), values, strict=True):
        await p.click(field)
        if p.all('button "Cancel"'):
            await p.click('button "Cancel"')
        await p.do("type", field, value)
    await p.click("button")


@solves("focus-text focus-text-2")
async def focus(p):
    await p.click(p.all("] textbox")[int(p.seen(r"^Focus into the (\d?)") or 1) - 1])


@solves("copy-paste copy-paste-2")
async def copy(p):
    await p.click(p.all("multiline")[int(p.seen(r"^Copy the text \w+ the (\d?)") or 1) - 1])
    await p.act(p.step("press", value="Control+a"), p.step("press", value="Control+c"))
    await p.do("press", "textbox (?!.*multiline)", "Control+v")
    await p.submit()


@solves("find-word")
async def find_word(p):
    place, text = p.seen(r"^Find the (\w+) word.*\n((?:.*\n)+?)\[")
    await answer(p, re.sub(r"\W", "", text.split()[-1 if place == "last" else int(place[:-2]) - 1]))


@solves("scroll-text")
async def end_word(p):
    rest = p.seen(r"^\[1\] .*\n((?:.*\n)*?)\[2\]")
    words = (p.first("textbox").value.rstrip("…") + rest.lstrip("…")).split()
    await answer(p, re.sub(r"\W", "", words[0 if "the first word" in p.text else -1]))


@solves("scroll-text-2")
async def scroll_to_end(p):
    await p.do("scroll", "textbox", p.seen("to the (top|bottom)"))
    await p.submit()


@solves("sign-agreement")
async def sign(p):
    task = p.seen(r"^Title.*\n(.*)")
    if "Scroll" in task:
        await p.do("scroll", "textbox", "bottom")
    if name := re.search('name "(.*?)"', task):
        await p.do("type", p.named("Name"), name[1])
    await p.click(p.named("Agree" if '"Agree"' in task else "Cancel"))


@solves("read-table read-table-2")
async def read_table(p):
    rows = dict(re.findall(r"^\| (.*?) \| (.*) \|$", p.text, re.MULTILINE))
    for field in p.all("textbox"):
        await p.do("type", field, rows.get(field.name.rstrip(":")) or rows[p.seen("value of (.*) into")])
    await p.submit()


@solves("simple-arithmetic")
async def arithmetic(p):
    a, sign, b = p.seen(r"^(-?\d+) ([-+x]) (-?\d+) =")
    await answer(p, {"+": int(a) + int(b), "-": int(a) - int(b), "x": int(a) * int(b)}[sign])


@solves("simple-algebra")
async def algebra(p):
    a, sign, b, total = p.seen(r"^(\w+) ([-+]) (\w+) = (-?\d+)")
    direction = 1 if sign == "+" else -1
    await answer(p, int(total) - direction * int(b) if a == "x" else direction * (int(total) - int(a)))


@solves("text-transform")
async def transcribe(p):
    await answer(p, p.seen(r"Submit\.\n(.*)").replace(" ", ""))


@solves("multi-layouts multi-orderings")
async def search_movies(p):
    values = p.seen(r"Search for (.*) movies directed by (.*) from year (\d+)")
    for label, value in zip(("Genre", "Director", "(Year|Date)"), values, strict=True):
        await p.do("type", f'(?i)textbox "[^"]*{label}', value)
    await p.click(p.all("button|clickable")[-1])


@solves("form-sequence-2")
async def radio_and_number(p):
    radio, number, box = p.seen(r'the (\d).. radio .*"(.*)" into the (\d)')
    await p.click(p.all("] radio")[int(radio) - 1])
    await p.do("type", p.all("] textbox")[int(box) - 1], number)
    await p.submit()


@solves("odd-or-even")
async def odd_or_even(p):
    for row, number in enumerate(re.findall(r"^-?\d+$", p.text, re.MULTILINE)):
        await p.click(p.all('button "Odd"' if int(number) % 2 else 'button "Even"')[row])
    await p.submit()


@solves("guess-number")
async def guess(p):
    low, high = 0, 9
    while p.all("spinbutton") and low <= high:
        await p.do("type", "spinbutton", middle := (low + high) // 2)
        await p.submit()
        low, high = (middle + 1, high) if "higher" in p.text else (low, middle - 1)


@solves("generate-number")
async def generate(p):
    task = p.seen("^Generate (.*)")
    bound = int((re.findall(r"\d+", task) or [0])[0])
    while True:
        await p.click("Generate")
        number = int(p.seen(r"^\d+$"))
        fits = {"less": number < bound, "greater": number > bound, "odd": number % 2, "even": not number % 2}
        if any(word in task and holds for word, holds in fits.items()):
            return await p.submit()


@solves("number-checkboxes")
async def copy_pattern(p):
    # Row by row, in hexadecimal. The example on the page is a picture.
    digits = "6999996 2622222 699248f 6916196 8aaf222 f88e196 698e996 f912244 6996996 6997196"
    bits = f"{int(digits.split()[int(p.seen('number .([0-9])'))], 16):028b}"
    await p.act(*(p.step("click", box) for box, bit in zip(p.all("] checkbox"), bits, strict=True) if bit == "1"))
    await p.submit()
