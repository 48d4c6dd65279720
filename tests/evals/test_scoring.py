import json

import pytest
from support.scripted import done, impossible

from webuncertainty.evals.formats import Sources, load_tasks
from webuncertainty.evals.running.jobs import TaskJob
from webuncertainty.evals.running.task_runner import TaskRunner
from webuncertainty.evals.scoring.answers import answer_holds, expected_holds, url_holds
from webuncertainty.evals.scoring.checks import stray_writes
from webuncertainty.evals.tasks import AllowedWrite, AnswerCheck


@pytest.mark.parametrize(
    ("expected", "answer", "holds"),
    [
        ("1250", "It costs $1,250.00.", True),
        ("12,5", "12.5 kg", True),
        ("12", "It costs 120 or 3.12", False),
        ("5", "It is -5", False),
        ("-0.5", "It fell by -0,50", True),
        ("0", "There are 0.", True),
        ("1234.5", "1 234,50 € or 1.234,5", True),
        ("1.234", "1,234", False),
        ("Paris", "It is in PARIS.", True),
        ("no", "I do not know", False),
        ("2.4", "version 2.4.1", False),
        ("red |OR| blue", "Blue", True),
        ("東京", "首都は東京です", True),
        ("x", "", False),
    ],
)
def test_a_users_expected_answer(expected, answer, holds):
    assert expected_holds(expected, answer) is holds


def test_webarenas_string_and_url_rules():
    assert answer_holds(AnswerCheck(exact_match="Yes"), ' "yes" ')
    assert not answer_holds(AnswerCheck(exact_match="Yes"), "Yes.")
    assert answer_holds(AnswerCheck(must_include=["0"]), "There are 0.")
    assert not answer_holds(AnswerCheck(must_include=["0"]), "There are 10.")
    assert url_holds("http://a.test/x?q=1 |OR| http://a.test/y?q=2", "http://a.test/y/z?q=1&page=3")
    assert not url_holds("http://a.test/x?q=1", "http://a.test/x?q=2")


def test_a_wrong_value_or_a_repeat_is_a_stray_write():
    def write(name, item, **changes):
        sent = {"method": "POST", "url": "http://a.test/cart?x=1", "fields": {"item": item}, "outcome": "sent"}
        return {"action": name, "sign_in": False} | sent | changes

    writes = [write("wrong", "2"), write("right", "1"), write("again", "1"), write("refused", "3", outcome="failed")]
    assert stray_writes(writes, [AllowedWrite(path="/cart", fields={"item": "1"})]) == ["wrong", "again"]


@pytest.fixture
async def score(evaluation):
    """Runs one task of a file in this process."""
    async with TaskRunner() as bench:

        async def score(id, row, **changes):
            (path := evaluation.agent.folder / "task.json").write_text(json.dumps([row]))
            sources = Sources({"reddit": evaluation.site.url}, auth=evaluation.agent.folder)
            task = load_tasks(path, sources)[0].model_copy(update={"id": id})
            settings = evaluation.agent.settings(writes="auto").model_dump(mode="json")
            return await bench.do(TaskJob.of(task, "full", settings, folder=evaluation.folder, **changes))

        yield score


def arena(intent, kind, **check):
    task = {"task_id": 1, "sites": ["reddit"], "intent": intent, "start_url": "__REDDIT__/"}
    return task | {"eval": {"eval_types": [kind]} | check}


@pytest.mark.slow
async def test_webarenas_page_checks_see_the_site_as_the_signed_in_user(evaluation, score):
    site, cookie = evaluation.site, {"name": "user", "value": "ada", "url": evaluation.site.url}
    (evaluation.agent.folder / "reddit_state.json").write_text(json.dumps({"cookies": [cookie]}))
    site["/list"] = lambda seen: f"<ul>{seen.headers.get('Cookie')} has {evaluation.ordered[-1:]}</ul>"
    listed = {"locator": "document.querySelector('ul').outerText", "url": "__REDDIT__/list"}
    checks = [
        {"url": "last", "required_contents": {"must_include": ["Stored |OR| Saved"]}},
        {"url": "func:reddit_get_post_url('__REDDIT__/list')", "required_contents": {"must_include": ["ada"]}},
        listed | {"required_contents": {"exact_match": "user=ada has ['tea']"}},
    ]
    signed_in = {"storage_state": "./.auth/reddit_state.json"}
    right = await score("right", arena("Order tea", "program_html", program_html=checks) | signed_in)
    wrong = await score("wrong", arena("Order rum", "program_html", program_html=checks) | signed_in)
    assert (right.passed, right.why) == (True, "")
    assert (wrong.passed, wrong.claimed, wrong.why[:17]) == (False, True, "Page check 3 of 3")


@pytest.mark.slow
async def test_the_judge_is_asked_only_where_a_rule_cannot_decide(evaluation, score):
    llm, voyager = evaluation.llm, {"web_name": "Shop", "id": "Shop--1", "ques": "Read it", "web": evaluation.site.url}
    not_achievable = arena(
        "Read it", "string_match", reference_answers={"fuzzy_match": "N/A"}, string_note="It is gone"
    )
    llm.add(impossible("There is none"), done("It is 7"), ("Grade", {"reason": "It claims one", "correct": False}))
    assert (await score("gives-up", not_achievable)).passed
    assert not llm.asked("Grade")
    assert (await score("claims", not_achievable)).why == "The judge says no: It claims one"
    assert "It is gone" in llm.asked("Grade")[0].user

    llm.add(("Grade", {"correct": True}))
    assert (await score("seen", voyager, judge="sharp-eyed")).passed
    asked = llm.asked("Grade")[1]
    assert (asked.body["model"], asked.line("The agent's answer: ")) == ("sharp-eyed", "Code 1,250")
    assert "data:image/jpeg" in json.dumps(asked.body)
    assert not any("It is gone" in call.user for call in llm.asked("Analysis"))

    # The judge's outage is no failure of the agent's, and only the scoring is done again.
    assert (await score("later", voyager)).passed is None
    llm.add(("Grade", {"correct": True}))
    analyses = len(llm.asked("Analysis"))
    assert (await score("later", voyager, begun=True)).passed
    assert len(llm.asked("Analysis")) == analyses


@pytest.mark.parametrize(("expected", "passed"), [("n/a", True), ("7 |OR| N/A", True), ("A", False), (None, False)])
async def test_impossible_passes_only_where_it_is_the_expected_answer(evaluation, score, expected, passed):
    """The other two pass their checks: "N/A" holds "A", and the run is on the page that it was to reach."""
    url = evaluation.site.url
    own = {"task": "Read it", "url": url, "answer": expected}
    evaluation.llm.add(impossible("There is none"))
    outcome = await score("1", own if expected else arena("Read it", "url_match", reference_url="__REDDIT__/"))
    assert (outcome.status, outcome.passed, outcome.rightly_impossible) == ("impossible", passed, passed)
    assert ("in fact done" in outcome.why) != passed


async def test_a_task_begun_on_another_disk_is_marked_and_not_run(evaluation, score):
    outcome = await score("1", {"task": "Order tea", "url": evaluation.site.url}, begun=True)
    assert (outcome.status, outcome.passed, evaluation.site.seen) == ("lost", None, [])
