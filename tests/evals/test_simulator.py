from statistics import fmean

import pytest
from policy import Parameters, Policy
from routes import Situation, load_routes

ROUTES = load_routes()
TASK = "Put the kettle that works on a stove into my cart."
LINKS = ("Steel Kettle", "Electric Kettle", "Books", "Account", "Harbour Goods")
LIST = "\n".join(f'[{id}] link "{name}"' for id, name in enumerate(LINKS, 1))


def prompt(path, page, record=""):
    return [f"Task: {TASK}\n{record}\n<page>\nURL: http://127.0.0.1:1{path}\n{page}\n</page>"]


def first_choices(**parameters):
    policy = Policy(ROUTES, Parameters(**parameters))
    firsts = [policy.reply("Candidates", "", prompt("/catalogue/", LIST))["candidates"][0] for _ in range(2000)]
    return [(first["steps"][0]["target"], first["confidence"]) for first in firsts]


@pytest.mark.parametrize(("calibration", "gap"), [(1, 0.18), (0, 0)])
def test_the_policy_errs_as_its_parameters_say(calibration, gap):
    choices = first_choices(error=0.3, invented=0.2, calibration=calibration)
    wrong = [(target, confidence) for target, confidence in choices if target != 1]
    assert len(wrong) / len(choices) == pytest.approx(0.3, abs=0.03)
    assert fmean(target > len(LINKS) for target, _ in wrong) == pytest.approx(0.2, abs=0.05)
    sure_when_right = fmean(confidence for target, confidence in choices if target == 1)
    assert sure_when_right - fmean(confidence for _, confidence in wrong) == pytest.approx(gap, abs=0.04)


def test_a_long_move_errs_as_often_at_each_of_its_decisions():
    policy = Policy(ROUTES, Parameters(error=0.3, long_moves=True))
    moves = [policy.reply("Candidates", "", prompt("/catalogue/", LIST))["candidates"][0] for _ in range(2000)]
    right = [(move["steps"][0]["target"] == 1, move["steps"][1]["target"] == 'button "Add to cart"') for move in moves]
    shares = [fmean(each) for each in (*zip(*right, strict=True), map(all, right))]
    assert shares == pytest.approx([0.7, 0.7, 0.49], abs=0.035)


@pytest.mark.parametrize(("product", "finished"), [(10, True), (11, False)])
def test_the_same_button_on_another_page_is_a_wrong_write(product, finished):
    sent = f'- click button "Add to cart" (POST http://127.0.0.1:1/basket/add/{product}/ answered HTTP 302): SENT'
    at = Situation(ROUTES[TASK], prompt("/basket/", "", sent))
    assert (at.finished, at.was_right('click button "Add to cart"')) == (finished, finished)
