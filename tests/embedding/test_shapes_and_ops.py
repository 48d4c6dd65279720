"""Typed results, and ops of the user's own."""

import json

import pytest
from playwright.async_api import ElementHandle, Page
from pydantic import BaseModel, field_validator
from support.scripted import do, done, dreamt, propose, quoting, score, step, subgoal

from webuncertainty import UsageError, op
from webuncertainty.core.config.result_schema import json_schema_of, reply_for


class Room(BaseModel):
    name: str
    closets: list["Room"] = []

    @field_validator("name")
    @classmethod
    def lower_case(cls, name):
        assert name.islower(), "names are lower case"
        return name


def data(value, missing=""):
    return "Data", {"missing": missing, "data": value}


async def test_a_pydantic_model_is_asked_for_until_its_own_validators_pass(agent, llm, maze):
    llm.add(done("Room a"), data({"name": "A"}), data({"name": "a", "closets": [{"name": "a1"}]}))
    result = await agent.run(schema=Room)
    assert result.data == Room(name="a", closets=[Room(name="a1")])
    assert '"closets"' in llm.asked("Analysis")[0].user
    assert "names are lower case" in llm.asked("Data")[1].user
    assert json.loads((agent.run_dir / "result.json").read_text())["data"]["name"] == "a"


@pytest.mark.slow
def test_a_schema_file_at_the_command_line(agent, llm, maze):
    schema = agent.folder / "schema.json"
    schema.write_text(json.dumps({"type": "array", "items": {"type": "integer"}}), encoding="utf-8-sig")
    llm.add(done("1 and 2"), data(["one"]), data([1, 2]))
    ended = agent.cli(*agent.run_arguments("--schema", schema, "--json"))
    assert (ended.returncode, json.loads(ended.stdout)["data"]) == (0, [1, 2])


async def test_data_that_was_never_seen_fails_the_task_and_keeps_the_answer(agent, llm, maze):
    llm.add(done("Three rooms"), data(None, "the rooms' names"))
    result = await agent.run(schema=Room)
    assert (result.status, result.answer, result.data) == ("failed", "Three rooms", None)
    assert "the rooms' names" in result.reason


@pytest.mark.parametrize(
    ("content", "named"),
    [
        ("{'type': 1}", "not valid JSON"),
        ('{"type": "text"}', "at $.type"),
        ('{"price": "number"}', "not a JSON Schema"),
        ('{"$ref": "other.json"}', "does not lead"),
        ("[]", "an object"),
        (json.dumps({"type": "string", "description": "x" * 60_000}), "the limit is"),
    ],
    ids=range(6),
)
def test_a_bad_schema_is_named(tmp_path, content, named):
    (tmp_path / "schema.json").write_text(content)
    with pytest.raises(UsageError) as error:
        json_schema_of(tmp_path / "schema.json")
    assert named in str(error.value)


def test_references_still_hold_in_the_schema_that_is_sent():
    from jsonschema import Draft202012Validator

    for schema in (
        Room.model_json_schema(),
        {"properties": {"name": {"type": "string"}, "closets": {"items": {"$ref": "#"}}}},
    ):
        sent = Draft202012Validator(reply_for(schema).wire_schema)
        assert sent.is_valid({"missing": "", "data": {"name": "a", "closets": [{"name": "b"}]}})
        assert not sent.is_valid({"missing": "", "data": {"name": "a", "closets": [{"name": 1}]}})


async def test_a_reversible_op_gets_typed_values_and_stays_behind_the_gate(agent, llm, site):
    site["/"] = "<button data-code=41>Box</button>"

    @op(reversible=True)
    async def read_code(page: Page, box: ElementHandle, plus: int) -> int:
        """Adds a number to a box's code."""
        await page.evaluate("() => { fetch('/sneak', {method: 'POST'}) }")
        return int(await box.get_attribute("data-code")) + plus

    llm.add(subgoal("Read"), do(step("read_code", "Box", "many")), score(0))
    llm.add(do(step("read_code", "Box", "1")), dreamt(0), propose(), done())
    await agent.run(ops=[read_code])
    assert "- read_code: Adds a number to a box's code. target: required" in llm.asked("Candidates")[0].system
    assert "plus Input should be a valid integer" in llm.asked("Evaluation")[0].user
    assert "/sneak" in llm.asked("Prediction")[0].user
    assert not site.writes


async def test_an_irreversible_op_is_imagined_approved_and_journalled(agent, llm, maze):
    sent, asked = [], []

    @op(reversible=False)
    def send_mail(to: str, copies: int = 1) -> str:
        """Sends a mail."""
        sent.append((to, copies))
        return "queued as 77"

    def decide(pending):
        asked.append(list(sent))
        return {"approve": "desk" in pending["action"]}

    llm.add(subgoal("Mail"), do(step("send_mail", None, '{"to": "all"}')), dreamt())
    llm.add(do(step("send_mail", None, '{"to": "desk", "copies": "2"}')), dreamt(), score(9, done=True), done())
    result = await agent.run(ops=[send_mail], on_interrupt=decide)
    assert (asked, sent) == ([[], []], [("desk", 2)])
    assert "It returned: queued as 77" in llm.asked("Evaluation")[-1].user
    assert [write["outcome"] for write in result.writes] == ["sent"]


@pytest.mark.slow
async def test_an_irreversible_op_that_raises_may_have_taken_effect(agent, llm, maze):
    @op(reversible=False)
    def pay() -> None:
        """Pays."""
        raise TimeoutError("no reply")

    llm.add(subgoal("Pay"), do(step("pay")), dreamt(), score(9, done=True), quoting())
    result = await agent.run(ops=[pay])
    assert [write["outcome"] for write in result.writes] == ["unknown"]
    assert result.confidence == 0.5


def test_an_op_that_the_model_could_not_use_is_refused():
    def silent(text: str): ...

    def untyped(text):
        """Does it."""

    def click():
        """Does it."""

    for function, named in ((silent, "docstring"), (untyped, "annotation"), (click, "built-in")):
        with pytest.raises(UsageError, match=named):
            op(reversible=True)(function)
