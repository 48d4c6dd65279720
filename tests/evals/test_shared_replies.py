"""The proxy through which the arms of the real model's benchmark get the same sample for the same question."""

import json
import runpy
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from urllib.error import HTTPError
from urllib.request import Request

import pytest

from webuncertainty.evals.sites.server import direct

sharing = runpy.run_path(str(Path(__file__).parents[2] / "benchmarks/real_model/shared_replies.py"))["sharing"]


class Model:
    """Repeats its prompt with the seed that it was given."""

    def __init__(self):
        self.seen = []

    def __call__(self, request):
        self.seen.append(request)
        if "too long" in request["messages"]:
            raise HTTPError("", 400, "", {}, None)
        return json.dumps([request["messages"], request["seed"]])


def ask(url, arm, prompt):
    with direct.open(Request(url, json.dumps({"user": arm, "messages": prompt}).encode())) as response:
        return json.load(response)


def test_arms_share_a_sample_and_an_arm_that_asks_again_gets_another(tmp_path):
    with sharing(model := Model(), tmp_path) as url, ThreadPoolExecutor() as threads:
        first, same = threads.map(lambda arm: ask(url, arm, "Buy"), ["full", "plain"])
        again, other = ask(url, "full", "Buy"), ask(url, "full", "Sell")
        assert first == same != again == ask(url, "plain", "Buy") and other[0] == "Sell"
    assert len(model.seen) == 3 and not any("user" in each for each in model.seen)


def test_a_restart_asks_nothing_again_though_the_site_has_another_port(tmp_path):
    with sharing(Model(), tmp_path) as url:
        _, seed = ask(url, "full", "On 127.0.0.1:4001/a")
    with sharing(model := Model(), tmp_path) as url:
        assert ask(url, "full", "On 127.0.0.1:5002/a") == ["On 127.0.0.1:5002/a", seed] and not model.seen


def test_the_models_refusal_is_passed_on_and_not_kept(tmp_path):
    with sharing(Model(), tmp_path) as url, pytest.raises(HTTPError, match="400"):
        ask(url, "full", "too long")
    assert not list(tmp_path.iterdir())
