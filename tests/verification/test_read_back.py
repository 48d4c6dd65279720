"""Replays and the rows of a batch are read back with no model, and a row is entered again only if the site lacks it."""

import pytest
from support.verifiers import looking_for

from webuncertainty import areplay

ROWS = [("Ada", "Bern"), ("Bodil", "Graz"), ("Cyrus", "Lyon"), ("Dinah", "Turku"), ("Edgar", "Porto")]
BY_SCRIPT = "<button>Next</button>"


def outcomes(result):
    return [(row.status, row.verified) for row in result.results]


DONE, REFUTED, UNKNOWN = ("done", True), ("failed", False), ("unknown", None)


@pytest.mark.slow
@pytest.mark.parametrize(("harm", "verified"), [("", True), ("changed", False)], ids=["kept", "changed"])
async def test_a_replay_has_to_show_its_values_where_the_recorded_ones_showed(club, agent, llm, harm, verified):
    club.script()
    llm.add(looking_for(["Town: Bern"]))
    await club.add_ada()
    club.harm["Bodil"] = harm
    result = await areplay(
        agent.run_dir, {"Ada": "Bodil", "Bern": "Graz"}, writes="auto", runs_dir=agent.folder / "runs"
    )
    assert (result.verified, result.usage.calls, result.status) == (verified, 0, "done" if verified else "failed")
    assert club.names == ["Ada", "Bodil"] and (verified or '"Graz"' in result.reason)


@pytest.mark.slow
@pytest.mark.parametrize("lands_on", ["/", "own"])
async def test_rows_whose_replies_are_lost_are_settled_and_entered_once(club, lands_on):
    club.lands_on, club.harm = lands_on, {"Bodil": "lost", "Dinah": "dropped and lost"}
    result = await club.batch(ROWS)
    assert outcomes(result) == [DONE, DONE, DONE, REFUTED, DONE] and "did not arrive" in result.results[3].reason
    assert [row.usage.calls for row in result.results[1:]] == [0] * 4
    assert outcomes(await club.batch(ROWS)) == [DONE] * 5
    assert club.names == ["Ada", "Bodil", "Cyrus", "Edgar", "Dinah"]


@pytest.mark.slow
async def test_a_row_that_turns_up_after_it_was_found_missing_is_not_entered_again(club):
    club.harm["Bodil"] = "dropped and lost"
    assert outcomes(await club.batch(ROWS[:2])) == [DONE, REFUTED]
    club.members.append({"name": "Bodil", "town": "Graz", "kind": "Full", "state": "active"})
    assert outcomes(await club.batch(ROWS[:2])) == [DONE, DONE] and club.names == ["Ada", "Bodil"]


@pytest.mark.slow
async def test_a_row_that_the_page_spoke_of_and_no_list_shows_has_failed_and_is_not_entered_again(club):
    club.harm["Cyrus"] = "dropped and queued"
    for _ in range(2):
        result = await club.batch(ROWS[:3])
        assert outcomes(result) == [DONE, DONE, REFUTED] and "Es wartet auf Freigabe" in result.results[2].reason
    assert len(club.site.writes) == 3


@pytest.mark.slow
@pytest.mark.parametrize("why", ["next page", "filtered", "namesake"])
async def test_a_list_that_need_not_show_the_row_settles_nothing(club, why):
    name = "Ada" if why == "namesake" else "Cyrus"
    rows = [(*ROWS[0], "Guest"), (*ROWS[1], "Guest"), (name, "Lyon", "Former" if why == "filtered" else "Guest")]
    club.per_page, task = 4 if why == "next page" else None, "Add {name} from {town} as {kind}"
    club.pager = BY_SCRIPT
    await club.batch(rows[:2], task)
    club.harm[name] = "dropped and lost" if why == "namesake" else "lost"
    for _ in range(2):
        assert outcomes(await club.batch(rows, task)) == [DONE, DONE, UNKNOWN]
    assert len(club.site.requests("/members")) == 3


@pytest.mark.slow
async def test_a_row_is_looked_for_on_every_page_of_a_list(club):
    club.per_page, club.harm = 3, {"Cyrus": "lost", "Edgar": "dropped and lost"}
    club.lands_on = "own"
    assert outcomes(await club.batch(ROWS)) == [DONE, DONE, DONE, DONE, REFUTED]
    assert outcomes(await club.batch(ROWS)) == [DONE] * 5 and club.names == [name for name, _ in ROWS]


@pytest.mark.slow
async def test_a_list_with_the_newest_first_settles_a_row_although_it_has_pages(club):
    club.per_page, club.newest_first, club.harm = 3, True, {"Cyrus": "dropped and lost"}
    club.pager = BY_SCRIPT
    assert outcomes(await club.batch(ROWS[:3])) == [DONE, DONE, REFUTED]
    assert outcomes(await club.batch(ROWS[:3])) == [DONE] * 3 and club.names == ["Ada", "Bodil", "Cyrus"]


@pytest.mark.slow
async def test_a_change_that_enters_no_value_has_to_show_on_the_rows_own_record(club):
    club.members += [{"name": name, "town": "", "kind": "Full", "state": "active"} for name, _ in ROWS]
    club.harm = {"Cyrus": "lost", "Edgar": "dropped and lost", "Vic": "neighbour"}
    rows = [("Ada",), ("Bodil",), ("Cyrus",), ("Edgar",), ("Vic",)]
    result = await club.batch(rows, "Suspend {name}")
    assert outcomes(result)[:4] == [DONE, DONE, DONE, REFUTED] and result.results[4].verified is not True


@pytest.mark.slow
async def test_a_replay_whose_recorded_change_showed_nowhere_loads_no_list(club, agent):
    club.lands_on, club.site["/new"] = "/thanks", club.site.routes["/new"] + "<a href=/>All members</a>"
    club.site["/"] = "<p>This page lists nobody.</p>"
    club.script()
    await club.add_ada()
    result = await areplay(agent.run_dir, {"Ada": "Bodil"}, writes="auto", runs_dir=agent.folder / "runs")
    assert (result.status, result.verified, len(club.site.requests("/"))) == ("done", None, 1)


@pytest.mark.slow
async def test_a_row_that_turns_up_reworded_is_not_entered_again(club):
    club.harm["Bodil"] = "dropped and lost"
    assert outcomes(await club.batch(ROWS[:2])) == [DONE, REFUTED]
    club.members.append({"name": "BODIL (new)", "town": "Graz", "kind": "Full", "state": "active"})
    await club.batch(ROWS[:2])
    assert club.names == ["Ada", "BODIL (new)"]
