"""The look at the site after an `each`. Its verifier believes anything, so only the count of the rows can object."""

import json

import pytest
from support.scripted import foresee, last_turn, move, moving
from support.site import redirect
from support.verifiers import check, lines_in

from webuncertainty.core.actions import Row, Step
from webuncertainty.core.loops import Loop
from webuncertainty.core.pages.observation import Line, Observation
from webuncertainty.core.verification.pages import FreshPage, PageLoad
from webuncertainty.core.verification.rows import sent_rows
from webuncertainty.core.writes.edits import Edit
from webuncertainty.core.writes.record import Write

URL = "https://desk.test/"


def doubted(before, after, count=3, value=""):
    loop = Loop(id="l", steps=[Step(op="wait")], rows=[{"id": str(n + 1), "kind": "Bug"} for n in range(count)])
    edits = [Edit(field="State", after=value)] if value else []
    changes = {n: Write(state="sent", page=URL, row=Row(loop="l", index=n), edits=edits) for n in range(count)}
    then, now = (Observation(URL, "", lines) for lines in (before, after))
    [rows], pages = (
        sent_rows(changes, {"l": loop}),
        [FreshPage(URL, now, [PageLoad(url=URL, writes_before=0, page=then)])],
    )
    rows.count_on(pages)
    return [row + 1 for row in rows.doubted(pages)]


def table(states, more=False):
    rows = [Line(f"| {n} | Bug | {state} | {n % 3 + 1} |", table=1) for n, state in states.items()]
    return rows + ([Line("Next", 1, "link", href=f"{URL}?page=2")] if more else [])


OPEN = dict.fromkeys(range(1, 6), "Offen")


@pytest.mark.parametrize(
    ("after", "value", "expected"),
    [
        (table(OPEN | {1: "Zu", 2: "Zu", 3: "Zu"}), "Zu", []),
        (table(OPEN | {1: "Zu", 3: "Zu", 4: "Zu"}), "", [2]),
        (table(OPEN | {1: "Zu", 2: "Weg", 3: "Zu"}), "Zu", [2]),
        (table({4: "Offen", 5: "Offen"}), "Zu", []),
        (table({3: "Offen", 4: "Offen"}), "Zu", [3]),
        (table({4: "Offen", 5: "Offen"}, more=True), "Zu", [1, 2, 3]),
        ([*table({4: "Offen", 5: "Offen"}), Line("Next", 1, "button")], "Zu", []),
        ([*table({7: "Offen", 8: "Offen", 1: "Zu"}), Line("Next", 1, "button")], "Zu", [2, 3]),
    ],
)
def test_a_row_counts_if_its_own_line_has_changed_or_has_left_the_list(after, value, expected):
    assert doubted(table(OPEN), after, value=value) == expected


def test_a_row_that_was_never_on_a_list_has_not_left_it():
    assert doubted(table({1: "Offen", 5: "Offen"}), table({5: "Offen"})) == [2, 3]


@pytest.mark.parametrize(("by_hand", "expected"), [(None, [1]), (f"{URL}i/2", []), (f"{URL}i/22", [1])])
def test_a_row_that_was_cut_off_after_its_first_write_is_left_until_another_is_about_it(by_hand, expected):
    loop = Loop(id="l", steps=[Step(op="wait")], rows=[{"id": "1"}, {"id": "2"}])
    points = [(0, 0, "sent"), (0, 1, "sent"), (1, 0, "unknown")]
    writes = [
        Write(state=state, page=f"{URL}i/{n + 1}", row=Row(loop="l", index=n, step=at)) for n, at, state in points
    ]
    writes += [Write(state="sent", page=by_hand)] if by_hand else []
    [rows] = sent_rows(dict(enumerate(writes)), {"l": loop})
    assert rows.left(writes, {"l": loop}) == expected


@pytest.mark.slow
@pytest.mark.parametrize(("ignored", "stops_at", "verified"), [(0, 0, True), (9, 0, None), (0, 9, None)])
async def test_verified_needs_every_row_and_the_prompt_has_the_loop_once(agent, llm, site, ignored, stops_at, verified):
    states = dict.fromkeys(range(1, 15), "open")

    def listing(seen):
        start = int(seen.query.get("from", 1))
        rows = "".join(f"<tr><td>{n}<td>{states[n]}" for n in range(start, start + 5) if n in states)
        more = f"<a href='/?from={start + 5}'>Next</a>" if start + 5 in states else ""
        return f"<table><tr><th>Id<th>State{rows}</table>{more}"

    def issue(seen):
        number = int(seen.path[3:])
        if seen.method == "POST":
            states[number] = "open" if number == ignored else seen.form["state"]
            return redirect("/thanks")
        form = "<form method=post><label>State <input name=state></label><button>Save</button></form>"
        return f"<h1>Issue {number} is {states[number]}</h1>{form if number != stops_at else ''}"

    def believing(call):
        return {"checks": [check("holds", next(line for line in lines_in(call) if "| shut" in line), writes=[1])]}

    site.routes |= {f"/i/{n}": issue for n in states} | {"/": listing, "/thanks": "Thanks"}
    steps = ["goto", "/i/{id}"], ["type", "State", "shut"], ["click", "Save"]
    llm.add(moving(move(["each", json.dumps([{"id": n} for n in states])], *steps, write="yes")))
    llm.always(foresee(), last_turn(), ("Verification", believing))
    result = await agent.run(profile="fast")
    [call] = llm.asked("Verification")
    assert result.verified is verified and call.user.count("Sent from") == 1
    assert verified or 'of 14 rows: "9"' in result.reason
    assert ("Issue 9 is open" in call.user) is (verified is None)
