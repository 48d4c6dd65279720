"""A reader that has only the earlier view and the changes must arrive at the present view."""

import random
import re
from dataclasses import replace
from itertools import count

from webuncertainty.core.pages.observation import Line, Observation
from webuncertainty.core.pages.rendering import render
from webuncertainty.core.pages.since import OTHER_PAGE, SAME_PAGE, render_since
from webuncertainty.core.text import quoted

BUDGET = 1200
RUN = re.compile(r'… (\d+) lines as before, (\[\d+\]|".*") to (\[\d+\]|".*")')


def unmarked(view):
    return [re.sub(r" \((new|changed)\)$", "", line) for line in view.splitlines()]


def number_of(line):
    return int(found[1]) if (found := re.match(r"\[(\d+)\] ", line)) else None


def is_among(number, ranges):
    pairs = re.findall(r"\[(\d+)\](?: to \[(\d+)\])?", ranges)
    return number is not None and any(int(low) <= number <= int(high or low) for low, high in pairs)


def with_states(line, states):
    return re.sub(r'^(\[\d+\] \w+ "[^"]*"(?: checked)?)', lambda found: " ".join([found[1], *states]), line)


def applied(earlier, changes):
    old, lines, told = unmarked(earlier), [], {}
    labels = [f"[{number_of(line)}]" if number_of(line) else quoted(line, 40) for line in old]
    for line in unmarked(changes):
        if run := RUN.fullmatch(line):
            assert labels.count(run[2]) == labels.count(run[3]) == 1
            lines += (copied := old[labels.index(run[2]) : labels.index(run[3]) + 1])
            assert len(copied) == int(run[1])
        elif note := re.fullmatch(r"(?:Now|No longer) (covered|focused|shown): (.*)", line):
            told[note[1]] = note[2]
        elif line not in (SAME_PAGE, OTHER_PAGE):
            lines.append(line)
    if SAME_PAGE in changes:
        then, now = set(map(number_of, old)), set(map(number_of, lines))
        assert {number for number in then | now if is_among(number, told.get("shown", ""))} == then - now
    for index, line in enumerate(lines):
        states = [
            state
            for state in ("focused", "covered")
            if (is_among(number_of(line), told[state]) if state in told else f" {state}" in line)
        ]
        lines[index] = with_states(re.sub(" (focused|covered)", "", line), states)
    return lines


def record(chance, numbers):
    name = chance.choice(
        ["Paid", f"Invoice {chance.randrange(99)}", "A title long enough to be cut where it differs 1"]
    )
    name += chance.choice(["", "2"])
    controls = [Line(each, next(numbers), "button", context=name) for each in ("Edit", "Send")[: chance.randrange(3)]]
    return [Line(name), *controls]


def page_of(records, top=0, document="one", states=()):
    lines = [line for each in records for line in each]
    placed = [
        replace(line, away=min(index - top, 0) + max(index - top - 30, 0), states=[*line.states, *states])
        for index, line in enumerate(lines)
    ]
    return Observation("http://shop.test/", "Shop", placed, document, cover="Sure?" if states else "")


def edited(chance, records, numbers):
    records = [[replace(line, mark=chance.choice(["", "", "new"])) for line in each] for each in records]
    for _ in range(chance.randrange(4)):
        place, other = chance.randrange(len(records)), chance.randrange(len(records))
        match chance.choice(["add", "remove", "move", "tick", "focus", "reverse"]):
            case "add":
                records.insert(place, record(chance, numbers))
            case "remove":
                del records[place : place + 3]
            case "move":
                records.insert(other - 1, records.pop(place))
            case "reverse":
                records[place:other] = records[place:other][::-1]
            case kind:
                records[place][-1].states = ["checked" if kind == "tick" else "focused"]
    return records


def test_the_earlier_view_and_the_changes_give_the_present_view():
    shortened = 0
    for seed in range(80):
        chance, numbers = random.Random(seed), count(1)
        records = [record(chance, numbers) for _ in range(chance.randrange(30, 70))]
        earlier, page = (
            page_of(each, chance.choice([0, 0, 25]), chance.choice("aaaab"), chance.choice([(), (), ("covered",)]))
            for each in (records, edited(chance, records, numbers))
        )
        if changes := render_since(earlier, page, BUDGET):
            shortened += 1
            assert applied(render(earlier, BUDGET), changes) == unmarked(render(page, BUDGET)), seed
    assert shortened > 50


def links(first, last, word="Section"):
    return [Line(f"{word} {number}", number, "link") for number in range(first, last + 1)]


def test_a_dialog_costs_its_own_lines_and_one_for_all_that_it_covers():
    earlier, page = page_of([links(1, 60)]), page_of([links(1, 60)], states=["covered"])
    page.lines += [Line("Sure?"), Line("Yes", 61, "button")]
    assert render_since(earlier, page, 4000).splitlines()[3:-1] == [
        'Covered elements lie under: "Sure?"',
        SAME_PAGE,
        "… 59 lines as before, [1] to [59]",
        '[60] link "Section 60" covered',
        "Sure? (new)",
        '[61] button "Yes" (new)',
        "Now covered: [1] to [60]",
    ]
    assert "Now covered: nothing\nNo longer shown: [61]" in render_since(page, earlier, 4000)


def test_two_documents_share_their_header_only_where_its_numbers_are_the_same():
    earlier = page_of([links(1, 40), links(41, 60, "Order")])
    changes = render_since(earlier, page_of([links(1, 40), links(41, 60, "Customer")], document="two"), 4000)
    assert OTHER_PAGE in changes and "… 39 lines as before, [1] to [39]" in changes and "(changed)" not in changes
    shifted = [replace(line, id=line.id + 1) for line in earlier.lines]
    assert render_since(earlier, page_of([shifted], document="two"), 4000) is None


def test_a_short_page_is_shown_whole():
    assert render_since(page_of([links(1, 20)]), page_of([links(1, 20)]), 4000) is None
