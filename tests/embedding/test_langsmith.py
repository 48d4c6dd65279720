"""The trace, as a LangSmith server on loopback receives it."""

import json
import os

import pytest
from aiohttp import web
from support.scripted import click, do, done, fill, last_turn, move, moving, score, subgoal, write
from support.site import Site
from support.verifiers import check, saying


@pytest.fixture
def langsmith():
    with Site() as server:
        server["/info"] = lambda _: web.json_response(
            {
                "batch_ingest_config": {
                    "use_multipart_endpoint": False,
                    "size_limit": 100,
                    "size_limit_bytes": 20_000_000,
                    "scale_up_nthreads_limit": 1,
                    "scale_up_qsize_trigger": 1000,
                    "scale_down_nempty_trigger": 4,
                }
            }
        )
        server["/runs/batch"] = lambda _: web.json_response({}, status=202)
        yield server


def variables(server, tracing):
    given = {"LANGSMITH_TRACING": tracing, "LANGSMITH_ENDPOINT": server.url, "LANGSMITH_API_KEY": "stub"}
    return os.environ | given | {"CANARY": "c4nary-7391"}


def spans_at(server):
    spans = {}
    for batch in server.requests("/runs/batch"):
        for span in (each for kind in ("post", "patch") for each in json.loads(batch.body).get(kind, [])):
            spans.setdefault(span["id"], {}).update({key: value for key, value in span.items() if value})
    return spans


def test_a_span_for_each_node_call_and_browser_action_and_no_secret(agent, llm, order_form, langsmith):
    order_form["/buy"] = lambda seen: f"Thanks for {seen.form['item']}"
    llm.add(
        subgoal("Try"), do(fill("Item", "{{CANARY}}")), score(1), write(fill("Item", "{{CANARY}}"), click("Buy"))[2:]
    )
    llm.always(done(), saying(check("fails")))
    ended = agent.cli(*agent.run_arguments("--secret", "CANARY"), env=variables(langsmith, "true"))
    assert ended.returncode == 1, (ended.stderr, llm.problems)
    assert order_form.writes[0].form == {"item": "c4nary-7391"}
    assert all("c4nary" not in batch.body for batch in langsmith.requests("/runs/batch"))
    spans = spans_at(langsmith)

    def path(span):
        return [*(path(spans[span["parent_run_id"]]) if "parent_run_id" in span else []), span["name"]]

    by_path = {"/".join(path(span)): span for span in spans.values()}
    search = "webuncertainty/mcts/mcts"
    inner = ("expand/actor", "expand/browser.go_back", "simulate/browser.try", "dream/world", "commit/browser.commit")
    assert {"webuncertainty/analyze/analyst", *(f"{search}/{each}" for each in inner)} <= by_path.keys()
    assert sum(span["run_type"] == "llm" for span in spans.values()) == len(llm.calls)

    def figures(name):
        return by_path[name]["extra"]["metadata"]

    assert (figures("webuncertainty/plan_explicit")["u_plan"], figures("webuncertainty/plan_explicit")["mode"]) == (
        0.2,
        "explicit",
    )
    assert {"eu", "au"} <= figures(f"{search}/conactu").keys()
    assert (figures(f"{search}/regenerate")["score"], figures(f"{search}/regenerate")["branch"]) == (1, "regenerate")
    assert {"webuncertainty/verify/evaluator", "webuncertainty/verify/browser.load_anew"} <= by_path.keys()
    assert figures("webuncertainty/conclude")["verified"] is figures("webuncertainty/verify")["verified"] is False
    assert figures("webuncertainty/verify")["checks"][0]["claim"] == "It is on the site"
    assert figures(f"{search}/expand")["input_tokens"] > 0


@pytest.mark.slow
def test_samples_a_hand_over_and_the_cost_of_each_model_are_traced(agent, llm, maze, langsmith):
    llm.add(*(moving(move(["click", room]), uncertainty=0.9) for room in "abcc"), last_turn(evidence=["Room c"]))
    flags = ["--profile", "fast", "--strong-model", "wise", "--confidence-source", "votes", "--samples", "3"]
    flags += ["--price", "scripted=[1,1]", "--price", "wise=[9,9]"]
    assert agent.cli(*agent.run_arguments(*flags), env=variables(langsmith, "true")).returncode == 0
    spans = spans_at(langsmith)
    calls = [
        (spans[each["parent_run_id"]]["name"], each["name"]) for each in spans.values() if each["run_type"] == "llm"
    ]
    assert sorted(name for node, name in calls if node == "expand") == ["actor", "actor", "strong"]
    figures = {each["name"]: each["extra"]["metadata"] for each in spans.values()}
    assert figures["expand"]["handovers"] == ["the model is unsure (EU 0.70, over 0.5)"]
    assert all(figures["conclude"]["models"][name]["cost"] > 0 for name in ("scripted", "wise"))


@pytest.mark.slow
def test_with_tracing_off_nothing_is_sent(agent, llm, maze, langsmith):
    llm.add(done())
    assert agent.cli(*agent.run_arguments(), env=variables(langsmith, "false")).returncode == 0
    assert langsmith.seen == []
