"""`eval world`: the three accuracies, the command, and the capture of the practice tasks' states."""

import json
import random

import pytest
from aiohttp import web

from webuncertainty import Settings
from webuncertainty.cli import main
from webuncertainty.core.errors import WebUncertaintyError
from webuncertainty.core.secrets.secrets import Secrets
from webuncertainty.core.statistics import wilson
from webuncertainty.evals.practice.routes import PracticeRoute, RouteMove
from webuncertainty.evals.tasks import Task
from webuncertainty.evals.world.capture import follow, practice_states
from webuncertainty.evals.world.judges import shared_words
from webuncertainty.evals.world.metrics import Scored, accuracies, chance
from webuncertainty.tools.browser.opening import open_browser
from webuncertainty.tools.files import lock_folder

PAGE = '<page>\nURL: http://shop.test/\n[1] link "A"\n[2] link "B"\n[3] link "C"\n</page>'
A, B, C = (f'click link "{name}"' for name in "ABC")
OUTCOMES = {A: "The kettles show", B: "The lamps show", C: "The lamps show"}
STATES = [
    {"id": "kettle", "task": "Buy a kettle", "page": PAGE, "right": A, "wrong": [B, C]},
    {"id": "lamp", "task": "Buy a lamp", "page": PAGE, "right": B, "wrong": [A, C]},
]


def rates(figures):
    return [figures[name]["rate"] for name in ("pair", "state", "task")]


def test_the_three_accuracies_count_no_tie_as_a_win():
    rows = [("a", 5, [1, 2]), ("a", 5, [5, 2]), ("b", 3, [0]), ("c", 1, [2, 0, 0])]
    figures = accuracies([Scored(id=id, right=right, wrong=wrong) for id, right, wrong in rows])
    assert rates(figures.model_dump()) == [6 / 8, 2 / 4, 1 / 3] and figures.tied == 1 / 8


def test_random_scores_come_out_at_chance():
    draw = random.Random(0).random
    states = [Scored(id=str(n // 2), right=draw(), wrong=[draw() for _ in range(1 + n % 3)]) for n in range(6000)]
    assert rates(accuracies(states).model_dump()) == pytest.approx(rates(chance(states).model_dump()), abs=0.02)


def test_copies_of_a_state_within_a_task_do_not_narrow_the_interval():
    states = [Scored(id=str(n), right=n % 2, wrong=[0.5]) for n in range(10)]
    figure = accuracies(states * 7).state
    assert figure.count == 70 and (figure.low, figure.high) == pytest.approx(wilson(5, 10))


def test_the_word_judge_prefers_the_tasks_words_and_no_padding():
    scores = [shared_words("Buy the red kettle", text) for text in ("Red kettles", "Red kettles and lamps", "The lamp")]
    assert scores[0] > scores[1] > scores[2] == 0 == shared_words("", "")
    assert shared_words("东京的天气", "东京") > shared_words("东京的天气", "大阪")


@pytest.fixture
def evaluate(llm, tmp_path, capsys):
    (tmp_path / "states.jsonl").write_text("\r\n".join(map(json.dumps, STATES)) + "\r\n\r\n", "utf-8-sig")
    llm.always(("Prediction", lambda call: {"changes": [OUTCOMES[call.line("Action to predict: ")]]}))

    def evaluate(*flags):
        files = ["--states", str(tmp_path / "states.jsonl"), "--out", str(tmp_path / "out")]
        code = main(["eval", "world", *files, "--role-model", f"world=dreamer@{llm.base_url}", "--json", *flags])
        printed = capsys.readouterr()
        return code, json.loads(printed.out) if code == 0 else printed.err

    return evaluate


def test_a_served_model_is_scored_beside_the_baselines_and_a_new_judge_asks_it_nothing(evaluate, llm):
    _, summary = evaluate("--judge", "words")
    rows = summary["accuracies"]["all"]
    assert (summary["tasks"], summary["passed"], rates(rows["model"])) == (2, 1, [3 / 4, 1 / 2, 1 / 2])
    assert rates(rows["nothing changes"]) == [0, 0, 0] and rates(rows["chance"]) == [1 / 2, 1 / 3, 1 / 3]

    llm.always(("Rating", lambda call: {"score": 9 * (call.line("Task: ").split()[-1] in call.line("Predicted"))}))
    _, judged = evaluate("--model", "judge", "--base-url", llm.base_url, "--workers", "2")
    assert judged["judge"] == "judge" and judged["accuracies"] == summary["accuracies"]
    assert len(llm.asked("Prediction")) == 3
    assert not any("click" in call.user for call in llm.asked("Rating") if "result of" not in call.user)


def test_a_folder_in_use_is_refused_before_any_call(evaluate, llm, tmp_path):
    with lock_folder(tmp_path / "out", "a test"):
        code, error = evaluate("--judge", "words")
    assert code == 2 and "is in use by an evaluation" in error and not llm.calls
    assert evaluate("--judge", "words")[0] == 0


@pytest.mark.slow
def test_only_a_limit_that_was_given_bounds_the_calls(evaluate, tmp_path):
    many = [STATES[0] | {"task": f"Buy {n}", "page": PAGE.replace("test/", f"test/{n}")} for n in range(70)]
    (tmp_path / "states.jsonl").write_text("\n".join(map(json.dumps, many)))
    assert "max_calls 2" in evaluate("--judge", "words", "--max-calls", "2")[1]
    assert evaluate("--judge", "words")[1]["usage"]["calls"] == 208 > Settings().max_calls


def test_an_outage_loses_no_reply(evaluate, llm):
    llm.add(("Prediction", {"changes": [OUTCOMES[A]]}), ("Prediction", web.json_response({}, status=401)))
    code, error = evaluate("--judge", "words")
    assert code == 1 and "To go on" in error
    assert evaluate("--judge", "words")[1]["usage"]["calls"] == 2


@pytest.mark.parametrize(
    ("line", "message"),
    [
        ("{", "line 1: Invalid JSON"),
        (json.dumps(STATES[0] | {"wrong": []}), "line 1: wrong: List should have at least 1 item"),
        (json.dumps(STATES[0] | {"wrong": [A]}), "the right action is also among the wrong ones"),
        ("", "holds no states"),
    ],
)
def test_a_bad_file_of_states_names_its_line(evaluate, tmp_path, line, message):
    (tmp_path / "states.jsonl").write_text(line)
    code, error = evaluate("--judge", "words")
    assert code == 2 and message in error and not (tmp_path / "out").exists()


@pytest.mark.slow
async def test_a_capture_performs_no_wrong_action_and_refuses_a_page_off_the_route(site, tmp_path):
    site["/"] = "<a href=/form>Form</a> <a href=/help>Help</a>"
    site["/form"] = "<form method=post action=/save><button>Save</button><button name=x>Erase</button></form>"
    save = RouteMove("/form", right='click button "Save"', write=True, slips=['click button "Erase"'])
    moves = [RouteMove("/", right='click link "Form"', wrong=['click link "Help"']), save]
    task = Task(id="t", site="s", text="Save", url=site.url)
    async with open_browser(Settings(), Secrets([]), tmp_path) as browser:
        await browser.open(site.url)
        first, second = await follow(browser, task, PracticeRoute("t", "", [], moves), tmp_path)
        with pytest.raises(WebUncertaintyError, match="is not the page of its move 1"):
            await follow(browser, task, PracticeRoute("t", "", [], moves), tmp_path)
    assert (second.done, second.wrong) == ([first.right], ['click button "Erase"'])
    assert not site.writes and (tmp_path / second.screenshot).read_bytes().startswith(b"\xff\xd8")


@pytest.mark.sites
@pytest.mark.timeout(900)
def test_every_practice_task_gives_states_whose_pages_show_their_actions():
    states = practice_states([], Settings())
    assert len({state.id for state in states}) == 43
    for state in states:
        assert all(action.split('"')[1] in state.page for action in state.actions)
