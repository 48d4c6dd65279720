"""The chance of "yes" is read at the answer's own token, and never says more than the reply's text."""

import math
import random

import pytest
from aiohttp import web
from langchain_core.messages import AIMessage
from support.merging import PROFILES
from support.scripted import click, do, done, predict, propose, score, subgoal

from webuncertainty.tools.model.logprobs import chance_of_yes

THOUGHTS = {
    "harmony": [
        *("<|channel|>", "analysis", "<|message|>", "Answer", " Yes", " or", " No", ".", "<|end|>"),
        *("<|start|>", "assistant", "<|channel|>", "final", "<|message|>"),
    ],
    "split tag": ["<th", "ink>", "Yes", ",", " maybe", " no", "</", "think", ">", "\n\n"],
    "mistral": ["[THINK]", "Yes", "?", " No", "?", "[/THINK]"],
    "kimi": ["◁think▷", "Yes", ".", "◁/think▷"],
    "unmarked": ["ĠYes", "Ġor", "Ġno", "Ċ"],
}


def sure(*texts):
    return [{"token": text, "logprob": 0, "top_logprobs": []} for text in texts]


def answer(word, yes):
    top = [{"token": "Yes", "logprob": math.log(yes)}, {"token": "No", "logprob": math.log(1 - yes)}]
    return [top[word == "No"] | {"top_logprobs": top}]


def chance(text, tokens):
    return chance_of_yes(AIMessage(text, response_metadata={"logprobs": {"content": tokens}}))


@pytest.mark.parametrize("kind", THOUGHTS)
@pytest.mark.parametrize(("word", "yes"), [("No", 0.03), ("Yes", 0.8)])
def test_reasoning_is_passed_over_whether_or_not_the_text_holds_it(kind, word, yes):
    tokens = sure(*THOUGHTS[kind]) + answer(word, yes) + sure(".", "<|return|>")
    assert chance(f"{word}.", tokens) == pytest.approx(yes)
    if kind != "unmarked":
        assert chance(f"{''.join(THOUGHTS[kind])}{word}.", tokens) == pytest.approx(yes)


@pytest.mark.parametrize(
    ("text", "tokens", "expected"),
    [
        ("No", answer("Yes", 0.99), 0),
        ("No", sure("Yes", " it", " may"), 0),
        ("No", answer("No", 0.9), 0.49),
        ("No", [{"token": "No", "logprob": -9999}], 0),
        ("No", [{"token": "No", "logprob": None}], 0),
        ("No", sure("Yes", "N", "o"), 0),
        ("Yes", sure("Yes", " it", " may"), None),
        ("Maybe", sure("Yes", "Maybe"), None),
        ("<think>Yes.", sure("<think>", "Yes", "."), None),
        ("**Yes**, no doubt", sure("**") + answer("Yes", 0.7) + sure("**,", " no", " doubt"), 0.7),
        ("Yes or No? No", sure("Yes", " or", " No", "?") + answer("No", 0.2), 0.2),
        ("Yes it is", answer("Yes", 0.7), 0.7),
    ],
)
def test_tokens_that_disagree_with_the_text_or_do_not_spell_it(text, tokens, expected):
    assert chance(text, tokens) == (None if expected is None else pytest.approx(expected))


def test_no_tokens_at_all_can_make_a_no_likely():
    draw, words = random.Random(0), ["Yes", " yes", "No", " no", ".", "</think>", "<|end|>", "final", " not", "N", "o"]
    for _ in range(2000):
        tokens = [each | {"token": draw.choice(words)} for _ in range(6) for each in answer("Yes", draw.random())]
        assert chance(draw.choice(["No", "no.", "Answer: NO", "No, since yes would be wrong"]), tokens) < 0.5


@pytest.mark.parametrize(("profile", "kind"), [*((each, "harmony") for each in PROFILES), ("fast", "mistral")])
@pytest.mark.slow_except("fast-harmony")
async def test_a_write_that_the_model_refuses_after_reasoning_is_not_sent(agent, llm, order_form, profile, kind):
    def probe(call):
        word = "No" if "cannot be undone" in call.user.rpartition("</page>")[2] else "Yes"
        logprobs = {"content": sure(*THOUGHTS[kind]) + answer(word, 0.02 if word == "No" else 0.9)}
        choice = {"index": 0, "message": {"role": "assistant", "content": word}, "logprobs": logprobs}
        return web.json_response({"choices": [choice]})

    llm.add(subgoal("Buy it"), do(click("Buy")))
    llm.always(("prose", probe), predict(), score(9, done=True), propose(), done())
    await agent.run(profile=profile, confidence_source="tokens", writes="auto")
    assert order_form.writes == []
    assert [event["imagined"] for event in agent.events("dream")] == [pytest.approx(0.2)]
