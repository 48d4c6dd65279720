"""Ordinary sheets made from a seed. None of them has a total."""

import random

FIRST = ["Ann", "Bo", "Cy", "Di", "Ed", "Flo", "Gus", "Hal", "Ida", "Jo", "Kim", "Lee", "Max", "Ned", "Oz", "Pia"]
THINGS = [
    "Bolts",
    "Nuts",
    "Washers",
    "Hinges",
    "Paint",
    "Glue",
    "Rope",
    "Tape",
    "Nails",
    "Wire",
    "Sand",
    "Tiles",
    "Pipes",
    "Locks",
    "Lamps",
    "Hooks",
]
KINDS = ["Steel", "Red", "Small", "Spare", "Heavy duty", "Outdoor"]
ROUND = [5, 10, 15, 20, 25, 30, 50, 100, 250]
LENGTHS = {3: 5, 4: 5, 5: 5, 6: 5, 7: 5, 8: 5, 12: 5, 20: 5, 50: 3, 100: 1, 500: 0.3}
SHAPES = {
    "stock": "thing count",
    "prices": "thing price",
    "round prices": "thing round",
    "order": "thing count price",
    "invoice": "thing count round amount",
    "expenses": "date thing skewed note",
    "payments": "person round note",
    "scores": "person count",
    "numbered": "number person count",
    "hours": "person hours",
    "timesheet": "date person hours note",
    "contacts": "person email? phone? age",
    "members": "person email age",
    "budget": "thing skewed note",
    "balances": "person signed",
}


def ordinary_sheet(seed):
    """Returns the name of a shape and its rows. A cell whose column ends in `?` is often empty, as a note is."""
    pick = random.Random(seed)
    shape, length = pick.choice(list(SHAPES)), pick.choices(list(LENGTHS), list(LENGTHS.values()))[0]
    most, empty = pick.choice([5, 20, 100]), pick.choice([0.1, 0.25, 0.5])
    words = pick.choice([[1], [2], [2], [1, 2, 2, 2, 3]])  # in a label

    def row(number):
        count, price, size = pick.randint(1, most), pick.choice(ROUND), pick.choice(words)
        thing = " ".join([*pick.sample(KINDS, size - 1), pick.choice(THINGS)]).capitalize()
        cells = {
            "number": number,
            "person": " ".join([pick.choice(FIRST), *(f"{name}son" for name in pick.sample(FIRST, size - 1))]),
            "thing": thing,
            "count": count,
            "round": price,
            "amount": count * price,
            "price": f"{pick.randint(100, 9999) / 100:.2f}",
            "skewed": round(pick.lognormvariate(4, 1.2)) + 1,
            "signed": pick.randint(-most, most) * 5,
            "hours": pick.randint(1, 16) / 2,
            "age": pick.randint(18, 80),
            "date": f"2025-03-{pick.randint(1, 28):02}",
            "email": f"{pick.choice(FIRST).lower()}@x.test",
            "phone": f"+44 20 7946 0{pick.randint(100, 999)}",
            "note": "" if pick.random() < empty else pick.choice(["ok", "call back", "rush"]),
        }
        names = SHAPES[shape].split()
        return ["" if name[-1] == "?" and pick.random() < empty else str(cells[name.rstrip("?")]) for name in names]

    return shape, [row(number) for number in range(1, length + 1)]
