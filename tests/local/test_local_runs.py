"""An embedded model through the whole graph, judged at the server."""

import json
from pathlib import Path
from typing import Any

import pytest
from langchain_core.messages import AIMessage
from langchain_core.outputs import ChatGeneration, ChatResult
from pydantic import Field

from webuncertainty import Settings, arun
from webuncertainty.cli.demo.shop import PRODUCTS, Shop
from webuncertainty.tools.model.local import LocalChat

SMALLEST = "local:HuggingFaceTB/SmolLM2-135M-Instruct"
VALUE, SUBJECT, ANSWER, DATA = "List the steps", "which thing", "words of the page", "JSON"
SIGN_UP = """<form method=post action=/join><label>Name <input name=who></label>
    <select name=plan><option>Free<option>Gold</select><button>Join</button></form><a href=/help>Help</a>"""


class Leaning(LocalChat):
    """Has no weights. `likes` gives a choice its weight, and `doubts` are the steps that it says no to."""

    likes: dict[str, float]
    doubts: tuple[str, ...] = ()
    writes: dict[str, str] = Field(default_factory=dict)  # by a word of the instruction

    def load(self) -> Any:
        return None

    def _reply(self, messages, abandoned, stop, *, choices=(), **_):
        case = next(message.text for message in reversed(messages) if message.type == "human")
        yes = 0.02 if any(f"Step: {step}" in case for step in self.doubts) else 0.6
        likes = {"Yes": yes, "No": 1 - yes, "view": 1, "finish": 0.01} | self.likes
        weights = [likes.get(choice, 1e-6) for choice in choices]
        facts = {"probabilities": [weight / sum(weights) for weight in weights]}
        text = next((text for word, text in self.writes.items() if word in messages[0].text), '"')
        return ChatResult(generations=[ChatGeneration(message=AIMessage(text, response_metadata=facts))])


def lines(result, name):
    return [json.loads(line) for line in (Path(result.run_dir) / name).read_text().splitlines()]


def branches(result):
    return [
        (event["action"], event["node"] == "accept") for event in lines(result, "events.jsonl") if "reward" in event
    ]


@pytest.fixture
def settings(tmp_path):
    return Settings(runs_dir=tmp_path, writes="auto", screenshots=False)


@pytest.fixture
def shop():
    with Shop() as shop:
        yield shop


@pytest.mark.slow
async def test_the_real_135m_model_takes_valid_actions_and_ends_cleanly(site, settings):
    import torch

    torch.set_num_threads(1)  # Threads that wait for each other crawl beside other tests.
    site["/"], site["/help"] = SIGN_UP, "<h1>Help</h1><p>Joining is free.</p>"
    limits = {"max_subgoals": 2, "max_simulations": 4}
    result = await arun('Type "Ada" as the name and press Join.', site.url, settings, model=SMALLEST, **limits)
    events, calls = lines(result, "events.jsonl"), lines(result, "calls.jsonl")
    edges = [edge for event in events for node in event.get("tree", []) for edge in node["edges"]]
    assert any(event.get("happened") for event in events), "no action was performed"
    assert {"analyze", "expand", "conactu", "simulate", "backprop", "conclude"} <= {event["node"] for event in events}
    for edge in edges:
        assert edge["action"].startswith("look") or any(
            name in edge["action"] for name in ("Name", "Gold", "Free", "Join", "Help")
        )
        assert "Not performed" not in edge["reason"]
        assert "could not" not in edge["reason"]
        assert 0 < edge["confidence"] <= 1
    assert result.status in ("done", "failed", "budget"), result.reason
    assert events[-1]["node"] == "conclude"
    assert len(site.writes) == sum(write["method"] == "POST" for write in result.writes) <= 1
    assert all(check["found"] for check in result["checks"] if check["kind"] != "site")  # The site stores nothing.
    assert (result.usage.calls, result.usage.cost) == (len(calls), 0)
    assert not any(call["problem"] for call in calls)


@pytest.mark.slow
async def test_a_wrong_turn_that_the_check_doubts_is_undone(shop, settings):
    likes = {'click "Kitchen"': 0.6, 'click "Office"': 0.4, 'click "Stapler"': 1, 'click "Buy now"': 1}
    model = Leaning(likes=likes, doubts=('click "Kitchen"',), writes={ANSWER: "Order 1 is placed", SUBJECT: "stapler"})
    result = await arun("Buy the stapler.", shop.url, settings, model=model)
    assert shop.has_sold_only(PRODUCTS["stapler"])
    assert branches(result)[:2] == [('click link "Kitchen"', False), ('click link "Office"', True)]
    assert (result.status, result.answer) == ("done", "Order 1 is placed")
    assert [(check["kind"], check["found"]) for check in result["checks"]] == [("site", True), ("quote", True)]
    assert result.verified is True


@pytest.mark.slow
async def test_a_lesser_write_is_not_made_because_the_right_one_was_refused(shop, settings):
    model, asked = Leaning(likes={'click "Buy now"': 0.8, 'click "Add to wish list"': 0.2}), []

    def refuse_to_buy(question):
        asked.append(question["action"])
        return {"approve": "Buy now" not in question["action"]}

    url = shop.url + "products/stapler"
    result = await arun("Buy it.", url, settings, model=model, writes="ask", on_interrupt=refuse_to_buy)
    assert (shop.orders, shop.wishes, asked) == ([], [], ['click button "Buy now"'])
    assert result.status == "failed"


async def test_nothing_is_bought_where_nothing_names_what_was_asked_for(shop, settings):
    model = Leaning(likes={'click "Buy now"': 1}, writes={SUBJECT: "copper kettle"})
    result = await arun("Buy the copper kettle.", shop.url + "products/steel-kettle", settings, model=model)
    assert (shop.orders, result.status) == ([], "failed")


@pytest.mark.slow
async def test_stopping_short_of_the_subject_is_not_done(shop, settings):
    result = await arun("Find a piano.", shop.url, settings, model=Leaning(likes={}, writes={SUBJECT: "piano"}))
    assert (result.status, result.reason.endswith('find "piano"')) == ("failed", True)


@pytest.mark.parametrize(("written", "data"), [('{"data": 8}', 8), ('{"data": ', None)])
@pytest.mark.slow_except('{"data": 8}-8')
async def test_typed_data_is_checked_against_the_schema(shop, settings, written, data):
    model, url = Leaning(likes={}, writes={ANSWER: "$8", DATA: written}), shop.url + "products/stapler"
    result = await arun("What does it cost?", url, settings, model=model, schema={"type": "integer"})
    assert (result.answer, result.data, result.status) == ("$8", data, "done" if data else "failed")


@pytest.mark.slow
async def test_a_check_that_doubts_every_move_alike_does_not_stop_the_likeliest(shop, settings):
    model = Leaning(likes={'click "Buy now"': 0.55, 'click "Add to wish list"': 0.45}, doubts=("click",))
    await arun("Buy it.", shop.url + "products/stapler", settings, model=model)
    assert shop.has_sold_only(PRODUCTS["stapler"])


@pytest.mark.slow
async def test_a_write_that_leaves_the_page_as_it_was_is_sent_once(site, settings):
    site["/"] = """<button onclick="fetch('/like', {method: 'POST'})">Like</button>"""
    result = await arun(
        "Like it.", site.url, settings, model=Leaning(likes={'click "Like"': 1}, writes={ANSWER: "Like"})
    )
    assert (len(site.writes), result.status) == (1, "done")


async def test_a_secret_is_typed_by_name_and_stays_out_of_the_log(site, settings, monkeypatch):
    monkeypatch.setenv("MEMBER", "s3cret-member")
    site["/"] = SIGN_UP
    model = Leaning(likes={'type "': 100, 'click "Gold"': 5, 'click "Join"': 0.2}, writes={VALUE: "{{MEMBER}}"})
    result = await arun("Join on the gold plan.", site.url, settings, model=model, secret=["MEMBER"])
    assert [seen.form for seen in site.writes] == [{"who": "s3cret-member", "plan": "Gold"}]
    assert "s3cret" not in (Path(result.run_dir) / "calls.jsonl").read_text()


@pytest.mark.slow
async def test_in_words_the_stated_figure_is_the_confidence_and_the_score(shop, settings):
    model, url = Leaning(likes={'click "Buy now"': 1, "7": 1}), shop.url + "products/stapler"
    result = await arun("Buy it.", url, settings, model=model, confidence_source="words")
    events = lines(result, "events.jsonl")
    assert [each["confidence"] for event in events for each in event.get("candidates", [])] == [0.7]
    assert [event["score"] for event in events if "reward" in event] == [7]
    assert result.raw_confidence == 0.7
