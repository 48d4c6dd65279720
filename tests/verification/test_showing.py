"""What the verifier is shown of the fresh pages, and what it is spared."""

from webuncertainty.core.pages.observation import Line, Observation
from webuncertainty.core.verification.pages import FreshPage, PageLoad
from webuncertainty.core.verification.showing import excerpts
from webuncertainty.core.writes.edits import Edit
from webuncertainty.core.writes.record import Write

URL = "https://desk.test/i/"
MENU = ["Home", "Boards", "Epics", "Labels", "Help"]


def issue(number, state):
    menu = [Line(name, at, "link") for at, name in enumerate([*MENU, f"Open {state}"])]
    texts = [f"# Issue {number}", "State", state, f"A long account of issue {number}", "Weight", f"{number}0 points"]
    return Observation(f"{URL}{number}", "Desk", [*menu, *map(Line, texts)])


def shown(states, seen_after, **fields):
    """The texts of the pages of issues 1 and 2. Each was seen with the state "new" after that many writes."""
    loads = [[PageLoad(url=f"{URL}{n}", writes_before=at, page=issue(n, "new"))] for n, at in enumerate(seen_after, 1)]
    pages = [FreshPage(f"{URL}{n}", issue(n, state), loads[n - 1]) for n, state in enumerate(states, 1)]
    changes = {n: Write(state="sent", page=f"{URL}{n + 1}", **fields) for n in range(2)}
    return [each.text for each in excerpts(pages[::-1], changes, "", 4000)][::-1]


def test_one_more_page_of_a_kind_has_only_its_news_and_none_has_the_menu():
    brief, whole = shown(["shut", "shut"], [0, 1])
    assert "# Issue 1\nState\nshut\n… " in brief and "points" not in brief and "20 points" in whole
    assert "Boards" not in brief + whole and (brief + whole).count("Open shut") == 1


def test_a_page_that_lacks_an_entered_value_is_shown_whole():
    assert "10 points" in shown(["lost", "shut"], [0, 1], edits=[Edit(field="State", after="shut")])[0]


def test_a_page_that_its_write_has_made_is_shown_whole():
    assert "10 points" in shown(["shut", "shut"], [1, 2])[0]
