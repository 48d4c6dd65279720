import json
import os

import pytest

from webuncertainty import UsageError
from webuncertainty.cli import main
from webuncertainty.evals.evaluation import check_ready
from webuncertainty.evals.formats import Sources, load_tasks
from webuncertainty.evals.suites import load_suite

ROWS = [
    {"task": "Find the price, in euros", "url": "https://shop.test/a", "answer": "12"},
    {"task": "Say hello", "url": "https://shop.test/b"},
]
CLEAN = 'task,url,answer\n"Find the price, in euros",https://shop.test/a,12\nSay hello,https://shop.test/b,\n'
SAME = {
    "semi.csv": "task;url;answer\r\nFind the price, in euros;https://shop.test/a;12\r\nSay hello;shop.test/b;\r\n",
    "t.tsv": "URL\tTask\tAnswer\nhttps://shop.test/a\tFind the price, in euros\t12\nhttps://shop.test/b\tSay hello\n",
    "title.csv": "\ufeffOur tasks,,\n,,\n" + CLEAN + ",,\n\n",
    "list.json": json.dumps(ROWS, indent=2),
    "wrapped.json": json.dumps({"Tasks": [ROWS[0] | {"answer": 12}, ROWS[1] | {"answer": None}]}),
    "lines.jsonl": "\n\n".join(map(json.dumps, ROWS)),
}
ARENA = {
    "task_id": 7,
    "sites": ["gitlab", "reddit"],
    "intent": "Post it",
    "start_url": "__GITLAB__/explore |AND| __REDDIT__",
    "storage_state": "./.auth/gitlab.reddit_state.json",
    "eval": {"eval_types": ["url_match"], "reference_url": "__REDDIT__/f/news"},
}


@pytest.fixture
def load(tmp_path):
    def load(name, text, **sources):
        (tmp_path / name).write_bytes(text if isinstance(text, bytes) else text.encode())
        return load_tasks(tmp_path / name, Sources(**sources))

    return load


@pytest.mark.parametrize("name", SAME)
def test_a_file_as_people_save_it_reads_like_the_clean_one(load, name):
    clean = load("clean.csv", CLEAN)
    assert [(task.id, task.text, task.checks.expected) for task in clean] == [
        ("1", "Find the price, in euros", "12"),
        ("2", "Say hello", None),
    ]
    assert load(name, SAME[name]) == clean


@pytest.mark.parametrize(
    ("name", "text", "said"),
    [
        (
            "a.csv",
            "task,url\nOne,https://a.test\n,https://a.test\nThree,ftp://a\n",
            "line 3: The task is empty.*line 4:",
        ),
        ("a.csv", "task,url\nOne, two,https://a.test\n", "line 2: it has more cells than the header"),
        ("a.csv", 'task,url\n"One,https://a.test\n', "line 2 is not valid CSV"),
        ("a.csv", "question,link\nOne,https://a.test\n", "no header that names the columns task and url"),
        ("a.csv", "task,url,expected\nOne,https://a.test,1\n", "goes under answer, not expected"),
        ("a.csv", "id,task,url\nx,One,a.test\nx,Two,a.test\n", "the id 'x' is used 2 times"),
        ("a.csv", "task,url\n", "holds no tasks"),
        ("a.csv", "task,url\nКупи чайник,a.test\n".encode("cp1251"), "neither UTF-8"),
        ("a.jsonl", '{"task": "One", "url": "a.test"}\n{"task": \n[1]\n', "line 2: it is not valid JSON.*line 3"),
        ("a.json", '[{"task": "One"}]', "item 1: it has no url"),
        ("a.json", json.dumps([ARENA | {"eval": {"eval_types": ["url_match"]}}]), "anything would pass"),
    ],
)
def test_every_bad_row_is_named(load, name, text, said):
    with pytest.raises(UsageError, match=said):
        load(name, text)


@pytest.mark.parametrize("column", ["readonly", "ReadOnly", "Read only?", "read.only"])
def test_read_only_counts_however_it_is_spelt(load, column):
    in_json = json.dumps([{"task": "One", "url": "a.test", column: True}])
    for name, text in (("a.csv", f"Task:,URL *,{column}\nOne,a.test,yes\n"), ("a.json", in_json)):
        assert [(task.may_write, task.settings) for task in load(name, text)] == [(False, {"writes": "deny"})]


@pytest.mark.parametrize(
    ("column", "proper"),
    [
        *((name, "answer") for name in ("Expected Output", "groundTruth", "Correct answer", "Gold", "anwser")),
        *((name, "read_only") for name in ("is_read_only", "No writes", "May write", "read_olny", "Dry run")),
    ],
)
def test_a_column_that_looks_like_a_check_stops_the_file(load, column, proper):
    with pytest.raises(UsageError, match=f"line 2: .* goes under {proper}, not "):
        load("a.csv", f"task,url,{column}\nOne,a.test,yes\n")


def test_any_other_column_that_holds_something_is_named(load, caplog):
    (task,) = load("a.csv", "task,url,Soll,Result,\nOne,a.test,12,,stray\n")
    assert task.checks.expected is None
    assert "nothing is done with soll, column 5." in caplog.text


def test_a_field_under_two_spellings_is_refused(load):
    with pytest.raises(UsageError, match="gives read_only twice"):
        load("a.json", json.dumps([{"task": "One", "url": "a.test", "readOnly": True, "read_only": False}]))


def test_a_webarena_task_needs_its_sites_and_logins(load, tmp_path):
    with pytest.raises(UsageError, match="--site gitlab=URL --site reddit=URL"):
        check_ready(load("arena.json", json.dumps([ARENA])))
    sites = {"gitlab": "http://code.test:8023/", "reddit": "http://forum.test"}
    (task,) = load("arena.json", json.dumps([ARENA]), addresses=sites, auth=tmp_path)
    assert (task.site, task.url) == ("multi", "http://code.test:8023/explore")
    assert (task.checks.url, task.hosts) == ("http://forum.test/f/news", ["code.test:8023", "forum.test:80"])
    assert "http://forum.test" in task.text
    (tmp_path / "gitlab_state.json").write_text('{"cookies": []}')
    with pytest.raises(UsageError, match=r"reddit_state\.json is missing"):
        check_ready([task])


@pytest.mark.parametrize("call", ["__import__('os').getcwd()", "reddit_get_post_url(open('x'))", "print('a')", "1 +"])
def test_a_page_check_can_call_only_the_five_helpers(load, call):
    check = {"url": f"func:{call}", "required_contents": {"must_include": ["x"]}}
    with pytest.raises(UsageError, match="five helpers"):
        load("arena.json", json.dumps([ARENA | {"eval": {"eval_types": ["program_html"], "program_html": [check]}}]))


def test_webvoyager_in_both_forms(load, tmp_path):
    references = {"Maps": {"answers": [{"id": 3, "type": "golden", "ans": "Two miles"}]}}
    (tmp_path / "reference_answer.json").write_text(json.dumps(references))
    entry = {"web_name": "Maps", "id": "Maps--3", "ques": "How far?", "web": "https://maps.test/"}
    (task,) = load("voyager.jsonl", json.dumps(entry))
    assert (task.site, task.checks.screenshots, task.checks.reference) == ("Maps", True, "The right answer: Two miles")

    (folder := tmp_path / "subset").mkdir()
    check = {"eval_types": ["string_match"], "reference_answers": {"fuzzy_match": "Two miles"}}
    for id in ("Maps--10", "Maps--3"):
        config = {"task_id": id, "sites": None, "intent": "How far?", "start_url": "https://maps.test/", "eval": check}
        (folder / f"{id}.json").write_text(json.dumps(config))
    assert [(task.id, task.site, task.checks.answer.fuzzy_match) for task in load_suite(str(folder))] == [
        ("Maps--3", "Maps", ["Two miles"]),
        ("Maps--10", "Maps", ["Two miles"]),
    ]


@pytest.mark.parametrize(
    ("flags", "said"),
    [
        (["nothing.csv"], "neither a file nor a suite"),
        (["practice", "--only", "jira"], "matches no task"),
        (["practice", "--arm", "best"], "There is no arm 'best'"),
        (["practice", "--arm", "tua=3"], "did you mean 'tau'"),
        (["practice", "--sweep", "tau=3,30"], "tau: Input should be less"),
        (["practice", "--sweep", "w_puct"], "give its values"),
        (["practice", "--writes", "ask"], "cannot stop to ask"),
        (["practice", "--workers", "0"], "whole number"),
        (["practice", "--site", "jira=http://a.test"], "NAME is one of"),
        (["practice", "--langsmith", "runs"], "LANGSMITH_API_KEY"),
        (["practice"], "OPENAI_API_KEY"),
    ],
)
def test_a_wrong_call_starts_nothing(flags, said, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    assert main(["eval", *flags]) == 2
    assert said in capsys.readouterr().err
    assert not list(tmp_path.iterdir())


@pytest.mark.slow
def test_a_pipe_that_is_not_utf_8_gets_the_whole_list(agent):
    (agent.folder / "t.csv").write_text("task,url\nGreet Zoë,https://shop.test\n", encoding="utf-8")
    listed = agent.cli("eval", "t.csv", "--list", env=os.environ | {"PYTHONIOENCODING": "ascii"}, encoding="utf-8")
    assert (listed.returncode, listed.stdout.split("\t")[-1]) == (0, "Greet Zoë\n")
