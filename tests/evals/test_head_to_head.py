"""What benchmarks/infinity counts, on requests whose figures can be worked out by hand."""

import json
import subprocess
import sys
from pathlib import Path

import pytest

BENCHMARK = Path(__file__).parents[2] / "benchmarks/infinity"
REPLY = {"content": "abc", "tool_calls": [{"function": {"name": "go", "arguments": "{}"}}]}  # 8 characters


def store(folder, requests, **episode):
    folder.mkdir(parents=True)
    for number, (schema, *texts) in enumerate(requests, 1):
        body = {"messages": [{"content": text} for text in texts], "response_format": schema}
        (folder / f"{number:02}.request").write_text(json.dumps(body))
        (folder / f"{number:02}.reply").write_text(json.dumps({"choices": [{"message": REPLY}]}))
    (folder / "episode.json").write_text(json.dumps({"passed": True, "status": "done", "verified": True} | episode))


@pytest.mark.slow
def test_another_schema_breaks_the_prefix_and_only_tasks_that_both_played_are_added_up(tmp_path):
    first, second = "a" * 98, "b" * 49
    store(tmp_path / "webuncertainty/one", [(1, first), (2, first, second)], passed=False)
    store(tmp_path / "browser-use/one", [(1, first), (1, first, second)])
    store(tmp_path / "browser-use/two", [(1, first)])
    printed = subprocess.run([sys.executable, BENCHMARK, "table", tmp_path], capture_output=True, text=True).stdout
    rows = {label: cells for label, *cells in (line[2:-2].split(" | ") for line in printed.splitlines())}
    assert rows["passed"] == ["0", "1", "0.00", "as many: missed"]
    assert rows["calls"][:2] == ["2", "2"] and rows["input characters"][:2] == ["250", "250"]
    assert rows["of those, no repeated prefix"][:2] == ["250", "150"]
    assert rows["input, with a repeated prefix at a tenth"] == ["250", "160", "1.56", "0.8 or less: missed"]
    assert rows["messages only: no repeated prefix"][:2] == ["148", "148"]
    assert rows["output characters"] == ["16", "16", "1.00", "1.0 or less: met"]
    assert rows["said done, and did not pass"][:2] == ["1", "0"]
