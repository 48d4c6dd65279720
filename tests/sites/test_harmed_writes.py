"""A few seeds of benchmarks/harm: `verified` against the databases of real sites, behind a proxy that harms writes."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

pytestmark = [pytest.mark.sites, pytest.mark.timeout(1800)]
BENCHMARK = Path(__file__).parents[2] / "benchmarks/harm"
# By seed: its harm, then `verified`, and `arrived` of its write.
EXPECTED = {
    "gitea": {0: ("", True, None), 8: ("drop", False, None)},
    # In seed 9 a page that the run had not seen names the record, so the write is not taken for missing.
    "oscar": {5: ("", True, None), 73: ("neighbour", False, None), 9: ("drop and lose", False, None)},
    "redmine": {2: ("change", False, None), 10: ("lose", True, True), 66: ("drop and lose", False, False)},
    "wordpress": {15: ("", True, None), 215: ("neighbour", False, None)},
}


@pytest.mark.parametrize("site", EXPECTED)
def test_a_run_is_verified_only_if_the_database_has_its_write(site, tmp_path):
    command = [sys.executable, BENCHMARK, tmp_path, "--seeds", *map(str, EXPECTED[site])]
    finished = subprocess.run(command, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stdout + finished.stderr
    rows = [json.loads(line) for line in (tmp_path / "results.jsonl").read_text().splitlines()]
    assert {row["seed"]: (row["harm"], row["verified"], row["writes"][0]["arrived"]) for row in rows} == EXPECTED[site]
    for row in rows:
        assert (row["site"], row["as_planned"], row["arrivals"]) == (site, True, [1])
        assert (row["truly_done"], row["status"]) == ((True, "done") if row["verified"] else (False, "failed"))
