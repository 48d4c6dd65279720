"""What a route keeps of a run, and which routes and map lines a task is shown."""

from urllib.parse import quote, quote_plus

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from webuncertainty.core.actions import Action, Step
from webuncertainty.core.pages.observation import Locator
from webuncertainty.core.pages.site_map import PageKind
from webuncertainty.core.replay.recording import RecordedAction, RecordedOutcome
from webuncertainty.core.text import estimate_tokens
from webuncertainty.core.values.mentions import mentions
from webuncertainty.tools.site_profiles.recall import MOST_ROUTES, TOKENS, is_for, recall
from webuncertainty.tools.site_profiles.routes import Route, route_of, was_followed

HOME = "https://tracker.test"


def on(op, role, name, value=None, href="", context=""):
    return Step(op=op, value=value, element=Locator(role=role, name=name, href=href and HOME + href, context=context))


def move(*steps, to, write=None, sign_in=False):
    outcome = RecordedOutcome(url=to if "://" in to else HOME + to, seconds=0, write=write)
    return RecordedAction(subgoal="", action=Action(steps=steps), outcome=outcome, sign_in=sign_in)


def test_a_route_has_the_sites_labels_and_none_of_the_values():
    route = route_of(
        'Open an issue titled "Print a single note" for Ada Quill (ada@example.org), due 30 June 2030, as urgent.',
        HOME + "/login",
        [
            move(on("type", "textbox", "User", "ada"), on("click", "button", "Go"), to="/", write="a", sign_in=True),
            move(Step(op="scroll", value="down"), to="/"),
            move(on("click", "link", "Issues 21", href="/issues"), to="/issues?state=open&csrf_token=abc"),
            move(
                on("type", "textbox", "Title", "Print a single note"),
                on("click", "radio", "urgent"),
                on("press", "textbox", "Title", "Enter", context="Ada Quill"),
                to="/issues/26/print-a-single-note",
                write="b",
            ),
        ],
    )
    assert route.task == "Open an issue titled … for … (…), due …, as …."
    assert route.steps == [
        'on /: click link "Issues …"',
        'on /issues?state=open: type textbox "Title", click radio "…", press textbox "Title" Enter (a write)',
        "ends on /issues/*/*",
    ]


@pytest.mark.parametrize(
    ("steps", "to", "value"),
    [
        ([on("click", "link", "Copper kettle", href="/items/17")], "/items/17", "kettle"),
        ([Step(op="goto", value=HOME + "/search?q=kettle")], "/search?q=kettle", "kettle"),
        ([Step(op="goto", value="https://me:kettle@other.test/")], "https://other.test/", "me:"),
        ([on("select", "combobox", "Kind", "kettle | pan")], "/kinds/kettle", "kettle"),
        ([on("upload", "button", "File", "kettle.png")], "/files/kettle.png", "kettle"),
        ([Step(op="click", value="kettle")], "/", "kettle"),
        ([Step(op="find", value="kettle"), Step(op="query", value="select 'kettle'")], "/", "kettle"),
        ([on("click", "checkbox", "kettle")], "/", "kettle"),
        ([on("type", "textbox", "Name", "Kettle Smith")], "/#/people/kettle", "kettle"),
        ([on("type", "textbox", "Name", "kettle"), on("click", "button", "Create kettle")], "/", "kettle"),
    ],
)
def test_no_way_of_giving_a_value_leaves_it_in_the_route(steps, to, value):
    assert value not in route_of("Get the kettle", HOME, [move(*steps, to=to)]).line().lower()


def test_a_sentence_that_was_typed_does_not_hide_the_sites_own_words():
    typed = on("type", "textbox", "Comment", "The issues page and its comment box are slow")
    assert route_of("Comment", HOME + "/issues", [move(typed, to="/issues")]).steps == [
        'on /issues: type textbox "Comment"',
        "ends on /issues",
    ]


def test_tabs_numbered_fields_and_relative_addresses_are_the_sites_own():
    moves = [
        move(Step(op="goto", value="/products"), to="/products"),
        move(on("click", "link", "Edit", href="/edit/38"), to="/edit/38"),
        move(on("click", "link", "Stock", href="/edit/38#stock"), on("type", "textbox", "rows-0-count", "25"), to="/"),
    ]
    assert route_of("Set the stock to 25", HOME, moves).model_dump() == {
        "task": "Set the stock to …",
        "steps": [
            "on /: goto /products",
            'on /products: click link "Edit"',
            'on /edit/*: click link "Stock", type textbox "rows-0-count"',
            "ends on /",
        ],
    }


WORD = st.text("bcdfgjkqvxzÉßЖ0123456789", min_size=3, max_size=9)


@settings(derandomize=True, max_examples=150, deadline=None)
@given(st.lists(WORD, min_size=1, max_size=5), st.sampled_from([" ", "-", "@", ". ", "/", "'"]))
def test_a_typed_value_is_nowhere_in_the_route_wherever_the_site_repeats_it(parts, joint):
    value = joint.join(parts)
    slug = quote("-".join(parts).lower())
    moves = [
        move(on("type", "textbox", "Name", value), to=f"/search?q={quote_plus(value)}"),
        move(on("click", "button", f"Add {value.upper()} now"), to=f"/people/{slug}/edit"),
    ]
    line = route_of(f"Add {value} to the people", HOME, moves).line()
    assert not mentions(line, value) and slug not in line and quote_plus(value) not in line
    assert "/people/*/edit" in line


ROUTES = [
    Route(task="Close the issue about …", steps=['on /issues/*: click button "Close" (a write)', "ends on /issues/*"]),
    Route(task="Create the milestone …", steps=['on /milestones/new: type textbox "Title"', "ends on /milestones"]),
    Route(task="Set my biography to …", steps=['on /settings: type textbox "Biography"', "ends on /settings"]),
]
PAGES = [PageKind(url="/milestones", title="Milestones"), PageKind(url="/stars", title="Starred repositories")]


def test_a_task_is_shown_what_shares_its_words():
    assert recall("Delete the milestones of last year", ROUTES, PAGES) == ([ROUTES[1]], ['/milestones "Milestones"'])
    assert recall("What is the weather in the south?", ROUTES, PAGES) == ([], [])


@settings(derandomize=True, max_examples=30, deadline=None)
@given(st.lists(st.integers(1, 400), max_size=40), st.lists(st.integers(1, 400), max_size=40))
def test_what_is_shown_keeps_to_the_budget(route_sizes, page_sizes):
    routes = [Route(task="orders", steps=["order " * size]) for size in route_sizes]
    shown = recall("List the orders", routes, [PageKind(url="/orders", forms=["a " * size]) for size in page_sizes])
    lines = [*(route.line() for route in shown.routes), *shown.pages]
    assert estimate_tokens("\n".join(lines)) <= TOKENS and len(shown.routes) <= MOST_ROUTES
    assert bool(shown.pages) == bool(page_sizes)


def test_a_route_is_blamed_for_its_own_kind_of_task_or_if_it_was_followed():
    assert is_for(ROUTES[0], "Close the issue about printing") and not is_for(ROUTES[0], "Count the issues")
    assert was_followed(ROUTES[0], ROUTES[0]) and not was_followed(ROUTES[0], ROUTES[1])
