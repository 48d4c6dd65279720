"""Sums over seeded lists, by `collect` and SQL: each is right, or the run's result doubts it.

`LIST_SEEDS=0:200` scores other seeds, and `-s` prints each case that is not both right and sure.
"""

import os
from collections import Counter
from decimal import Decimal

import pytest
from support.browsing import browsing
from tables.seeded_lists import SeededList

from webuncertainty.core.results.result import Ending
from webuncertainty.tools.browser.collecting import collection
from webuncertainty.tools.tables.doubts import with_missing_rows

SCORED = range(*map(int, os.environ.get("LIST_SEEDS", "700000:701000").split(":")))
CASES_A_FOLDER = 20


async def outcome(user, seed):
    case = SeededList(seed)
    await user.visit(case, f"/{seed}")
    collecting = user.step("collect", case.control and f'link "{case.control}"', case.text)
    tables = user.browser.driver.tables
    name = f"t{len(tables.entries()) + 1}"
    await user.act(collecting, user.step("query", None, f"select sum(amount) from {name}"))
    if user.effect.failed:
        print(seed, "error", case, user.said)
        return "error"
    entry = tables.entries()[-1]
    ending = with_missing_rows(Ending(status="done", reason="Added up", confidence=0.9), [entry])
    is_right = Decimal(entry.first_rows[0][0] or "NaN") in case.sums
    verdict = f"{'right' if is_right else 'wrong'}, {'doubted' if ending.confidence <= 0.5 else 'sure'}"
    if verdict != "right, sure":
        print(seed, verdict, case, entry.first_rows, case.sums, ending.reason)
    return verdict


@pytest.fixture
def outcomes(tmp_path, site, monkeypatch):
    monkeypatch.setattr(collection, "QUIET_SECONDS", 0.02)  # These pages have no scripts.

    async def count(seeds):
        counts = Counter()
        for start in range(0, len(seeds), CASES_A_FOLDER):
            (folder := tmp_path / str(start)).mkdir()
            async with browsing(folder, site) as user:
                counts.update([await outcome(user, seed) for seed in seeds[start : start + CASES_A_FOLDER]])
        print(dict(counts))
        return counts

    return count


async def test_a_few_lists_are_summed_right(outcomes):
    assert await outcomes([3, 9]) == {"right, sure": 2}


@pytest.mark.slow
@pytest.mark.parametrize("seed", [400468, 600487, 600789])
async def test_a_shift_is_noticed_among_equal_rows_and_totals_that_no_longer_add_up(outcomes, seed):
    assert (await outcomes([seed])).keys() <= {"right, sure", "wrong, doubted"}


@pytest.mark.slow
async def test_a_total_does_not_make_up_for_the_row_of_a_page_that_failed(outcomes):
    assert await outcomes([700293]) == {"right, sure": 1}


@pytest.mark.slow
@pytest.mark.timeout(3600)
async def test_each_sum_is_right_or_doubted_and_nine_in_ten_are_right(outcomes):
    counts = await outcomes(SCORED)
    assert counts["wrong, sure"] == 0
    assert counts["right, sure"] + counts["right, doubted"] >= 0.9 * len(SCORED)
