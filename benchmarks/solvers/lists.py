"""Rows that look alike: inboxes, feeds, menus, pages of results and a game."""

import re
from functools import cache

from .registry import solves

LINES = ((0, 1, 2), (3, 4, 5), (6, 7, 8), (0, 3, 6), (1, 4, 7), (2, 5, 8), (0, 4, 8), (2, 4, 6))


def read_request(p):
    """The sender, the kind of request, and its text or recipient. Some requests are free prose."""
    task = p.seen(r"^Title.*\n(.*)")
    senders = {row.line.split(' in "')[1].split()[0] for row in p.all('"trash" in')}
    plain = re.sub('".*"', "", task)
    names = [name for name in re.findall(r"[A-Z][a-z]+(?:[-A-Z][A-Za-z]+)?", plain)]
    told = [name for name in names if name in senders]
    recipient = re.findall(r"\b(?:to|[Ss]end|[Gg]ive|[Ff]orward) ([A-Z][\w-]+)\b(?!')", plain)
    sender = next((name for name in told if name not in recipient), told[0])
    if text := re.search('"(.*)"', task):
        return sender, "reply", text[1]
    if re.search("(?i)delete|trash|remove|rid of|erase", task):
        return sender, "trash", None
    if re.search("(?i)star|important", task):
        return sender, "star", None
    return sender, "forward", next(name for name in [*recipient, *names[::-1]] if name != sender or told == [name] * 2)


@solves("email-inbox email-inbox-delete email-inbox-forward email-inbox-forward-nl email-inbox-forward-nl-turk")
@solves("email-inbox-important email-inbox-nl-turk email-inbox-noscroll email-inbox-reply email-inbox-star-reply")
async def inbox(p):
    sender, kind, text = read_request(p)
    if text is None:
        return await p.click(f'"{kind}[^"]*" in "{sender} ')
    await p.click(f'clickable "{sender} ', f'"{kind.title()}"')
    await p.do("type", "textbox", text)
    await p.click("send")


@solves("social-media")
async def social(p):
    user, button = p.seen(r'user (@\w+), click on the "(.*)" button')
    if button.lower() in ("reply", "retweet", "like"):
        return await p.click(rf'"{button.lower()}" in "[^"@]*{user}\b')
    await p.click(rf'"more" in "[^"@]*{user}\b', f'clickable "{button}')


@solves("social-media-all social-media-some")
async def social_many(p):
    button, amount, user = p.seen(r'"(\w+)" button on (\w+) posts? by (@\w+)')
    found = p.all(rf'"{button.lower()}" in "[^"@]*{user}\b')
    await p.click(*found[: None if amount == "all" else int(amount)])
    await p.submit()


@solves("order-food")
async def order(p):
    if listed := re.search("each item: (.*)", p.text):
        dishes = listed[1].split(", ")
    else:
        count, kind = p.seen(r"Order (\d+) items that (?:are|contain) ([\w-]+)")
        dishes = [p.seen(rf"^(.*)\n.*\(image: {kind}\)")] * int(count)
    for dish in dishes:
        await p.click(rf'"\+" in "{re.escape(dish[:40])}')
    await p.click("Order!")


@solves("phone-book")
async def phone_book(p):
    name, field = p.seen(r"Find (.*) in the contact book and click on their (\w+)")
    while f"# {name}\n" not in p.text:
        await p.click('link ">"')
    await p.click(p.all("clickable")[("phone", "email", "address").index(field)])


@solves("search-engine")
async def search(p):
    words, place = p.seen(r'enter "(.*?)" and .* the (\d+)')
    page, row = divmod(int(place) - 1, 3)
    await p.do("type", "textbox", words)
    await p.click(p.named("Search", "button"))
    if page:
        await p.click(p.named(str(page + 1), "link"))
    await p.click(p.all("link")[row])


@solves("find-greatest")
async def greatest(p):
    cards = {}
    for card in p.all("clickable"):
        await p.click(card)
        cards[int(p.first(rf"^\[{card.id}\]").name)] = card.id
    if max(cards) != list(cards)[-1]:
        await p.click(rf"^\[{cards[max(cards)]}\]")
    await p.submit()


@solves("ascending-numbers")
async def ascending(p):
    # The numbers are covered once the first is clicked.
    for x, y in [p.named(str(number)).middle for number in range(1, 6)]:
        await p.click(min(p.all("at="), key=lambda shape: abs(complex(*shape.middle) - complex(x, y))))


@solves("grid-coordinate")
async def grid(p):
    x, y = map(int, p.seen(r"\((-?\d),(-?\d)\)"))
    await p.click(sorted(p.all("circle"), key=lambda point: point.middle)[(x + 2) * 5 + 2 - y])


@solves("hot-cold")
async def hot_cold(p):
    spots = [(x, y) for x in range(4, 156, 2) for y in range(4, 121, 2)]
    rings = {"HOT": (0, 5), "WARM": (5, 10), "COLD": (10, 40), "ICE COLD": (40, 999)}
    while True:
        x, y = spots[len(spots) // 2]
        await p.do("hover", "touch-area", f"{x},{y}")
        near, far = rings[p.seen('"(HOT|WARM|COLD|ICE COLD)"')]
        if not near:
            return await p.do("click", "touch-area", f"{x},{y}")
        spots = [spot for spot in spots if near - 1 <= abs(complex(spot[0] - x, spot[1] - y)) <= far + 1]


def _won(board, mark):
    return any(all(board[cell] == mark for cell in line) for line in LINES)


def _moves(board, mark):
    return {cell: board[:cell] + mark + board[cell + 1 :] for cell in range(9) if board[cell] == " "}


@cache
def _chance(board):
    """Of winning after our move, against an opponent who plays at random."""
    if _won(board, "x") or " " not in board:
        return float(_won(board, "x"))
    replies = _moves(board, "o").values()
    best = [0 if _won(reply, "o") else max(map(_chance, _moves(reply, "x").values()), default=0) for reply in replies]
    return (sum(best) / len(best) + min(best)) / 2


@solves("tic-tac-toe")
async def tic_tac_toe(p):
    while cells := p.all("ttt-"):
        moves = _moves("".join((re.findall("mark-(.)", cell.name) or " ")[0] for cell in cells), "x")
        await p.click(cells[max(moves, key=lambda cell: _chance(moves[cell]))])
