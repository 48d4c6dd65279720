"""A simulated model for the practice suite. It knows each task's route, and errs at rates that are parameters."""

import json
import random
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from itertools import product
from math import prod
from pathlib import Path

from routes import PracticeRoute, Situation, named, wording

RIGHT_SCORE, WRONG_SCORE, PASS_MARK = 8.5, 2, 6
ONE_STEP, ONE_LEG = "Take one step toward the goal", "Get past move {}"
INVENTED, UNSEEN = {"op": "click", "target": 9999, "value": None}, 'click link "No such link"'
OWN_WRITE = re.compile(
    r"^Last action: (.*)$(?s:.*?)^- Its write \((?:POST|PUT|PATCH|DELETE) (\S+) .*\): SENT$", re.MULTILINE
)
SPREAD = 3  # the sum of the Beta distribution's parameters, from which a decision's chance is drawn
LEAST_LISTED, MOST_LISTED = 0.05, 3
Spelling = Callable[[str], list[dict] | None]  # from an action of a route to its steps, or to None if it cannot be made
Decision = tuple[list[float], int | None]  # the candidates' confidences, and which of them is right
MEASURED = Path(__file__).with_name("measured.json")  # written by benchmarks/real_model/decisions.py


@cache
def measured_decisions(source: str) -> list[Decision]:
    return json.loads(MEASURED.read_text("utf-8"))[source]


@dataclass(frozen=True)
class Parameters:
    error: float = 0.3  # the share of first choices that are wrong
    recall: float = 0.7  # how often the right move is then among the other candidates
    invented: float = 0.2  # the share of wrong candidates that name an element which is not there
    noise: float = 2  # the standard deviation of every judgement, on the scale of 0 to 10
    calibration: float = 1  # the share of confidences that come from the decision at hand, and not from another
    overconfidence: float = 0.5  # a chance p is stated as p ** (1 - overconfidence)
    long_moves: bool = False  # under `fast`, a move goes on by names through pages that it has not seen
    measured: str = ""  # words, tokens or votes: a real model's decisions are drawn in place of the rates above
    seed: int = 0


class Policy:
    """The n-th draw for one question is the same in every arm, so arms differ only in what they do with it."""

    def __init__(self, routes: dict[str, PracticeRoute], parameters: Parameters) -> None:
        self._routes, self._p, self._draws = routes, parameters, Counter()
        self._sent = defaultdict(list)  # by task, all the steps of each write, with its URL

    def reply(self, schema: str, system: str, said: Sequence[str]) -> dict:
        """`said` are the user's messages."""
        if schema == "Prediction":
            # On the practice sites, each link that changes something is one that the routes flag.
            held = re.findall(r"^Request, held before it left the browser: (\w+)", said[-1], re.MULTILINE)
            return {"changes": ["The site does what the action says."], "read_only": set(held) == {"GET"}}
        route = self._routes[said[0].partition("\n")[0].removeprefix("Task: ")]
        self._sent[route.id] += OWN_WRITE.findall(said[-1]) if schema == "Turn" else []
        at = Situation(route, said, self._sent[route.id])
        match schema:
            case "Analysis":
                return self._analysis(at)
            case "Plan":
                return {"subgoals": [ONE_LEG.format(at.leg.stop)]}
            case "Subgoal":
                return {"subgoal": ONE_STEP}
            case "Candidates":
                return {"candidates": self._candidates(at)}
            case "Evaluation":
                return self._evaluation(at, at.line("Action: "), imagined=bool(at.line("Predicted: ")))
            case "Foresight":
                return self.reply("Prediction", system, said) | self._foresight(at)
            case "Turn":
                return self._turn(at, system)
            case "Fit":  # Each practice task names its record.
                return {"means_one": True, "fitting": []}
            case "Refinement":
                return {"keep": [1, 2, 3]}
            case "Verification":  # A verifier that is always right would hide what the search gains.
                return {"checks": []}
            case "Summary":
                return {"summary": "The attempt ended unsure."}
        raise ValueError(f"The simulator does not know the schema {schema}")

    def _random(self, at: Situation, *question: object) -> random.Random:
        self._draws[key := repr((self._p.seed, at.route.id, *question))] += 1
        return random.Random(f"{key} {self._draws[key]}")

    def _judged(self, draw: random.Random, right: bool) -> int:
        return min(10, max(0, round(draw.gauss(RIGHT_SCORE if right else WRONG_SCORE, self._p.noise))))

    def _analysis(self, at: Situation) -> dict:
        """The analyst judges a page no better and no worse than the evaluator does."""
        draw = self._random(at, "analysis", at.passed, at.position, at.finished)
        score, unrelated = self._judged(draw, at.finished), max(PASS_MARK, self._judged(draw, True))
        if score < PASS_MARK:
            uncertainty = 0.1 * at.moves_left + (0.3 if at.position is None else 0) + draw.uniform(0, 0.4)
            return {"status": "continue", "uncertainty": round(min(uncertainty, 1), 2)}
        return {
            "status": "impossible" if at.finished and at.route.impossible else "done",
            "answer": at.route.answer if at.finished else "Something from the wrong page",
            "evidence": [at.url.geturl()],
            "confidence": (score if draw.random() < self._p.calibration else unrelated) / 10,
        }

    def _evaluation(self, at: Situation, action: str, imagined: bool) -> dict:
        right = at.would_be_right(action) if imagined else at.was_right(action)
        score = self._judged(self._random(at, "evaluation", imagined, re.sub(r' in "[^"]*"', "", action), right), right)
        goal = re.fullmatch(ONE_LEG.format(r"(\d+)"), at.line("Current subgoal: "))
        done = not goal or at.finished or at.passed >= int(goal[1])
        return {
            "reason": "It helps" if score >= PASS_MARK else "It does not help",
            "score": score,
            "subgoal_done": done,
        }

    def _foresight(self, at: Situation) -> dict:
        passed = at.line("This move has done: ")
        reply = self._evaluation(at, ", then ".join(filter(None, [passed, at.line("Action: ")])), imagined=True)
        # The move to make instead starts where this one began, and only this page is shown.
        return reply | {"next": self._candidates(at)[0] if reply["score"] < PASS_MARK and not passed else None}

    def _turn(self, at: Situation, system: str) -> dict:
        action = at.line("Last action: ")
        reply = self._evaluation(at, action, imagined=False) if action else {"reason": "", "score": None}
        undone = action and not at.line("- Its write") and re.search(r"Under (\S+) it is undone", system)
        if undone and reply["score"] < float(undone[1]):
            return reply | {"status": "continue", "candidates": self._instead(at)}
        reply |= self._analysis(at)
        if reply["status"] != "continue":
            return reply
        limit = re.search(r"just one if uncertainty is over ([\d.]+)\.", system)
        short = reply["uncertainty"] > float(limit[1]) if limit else "Name just one." in system
        subgoal = ONE_STEP if short else ONE_LEG.format(at.leg.stop)
        return reply | {"subgoals": [subgoal], "candidates": self._candidates(at)}

    def _instead(self, at: Situation) -> list[dict]:
        """The candidates for the page before an undone action, if the conversation still holds that page."""
        if not at.said[:-1]:
            return []
        before = Situation(at.route, at.said[:-1], at.writes)
        before.record = at.record
        return self._candidates(before, lambda action: before.steps(action) and named(action))

    def _candidates(self, at: Situation, spell: Spelling | None = None) -> list[dict]:
        """A long move joins a choice from each decision up to the next write, and multiplies their confidences."""
        spell, decisions = spell or at.steps, []
        if self._p.long_moves and at.position is not None and not at.finished:
            ahead = [index for index in at.leg if index > at.position and at.route.moves[index].right]
            decisions = ahead if spell(at.route.moves[at.position].right) else []
        choices = [self._choices(at, at.position, spell), *(self._choices(at, index, named) for index in decisions)]
        moves = [
            {
                "steps": [step for each in chosen for step in each["steps"]],
                "irreversible": chosen[-1]["irreversible"],
                "confidence": round(prod(each["confidence"] for each in chosen), 2),
            }
            for chosen in product(*choices)
        ]
        return sorted(moves, key=lambda move: -move["confidence"])[: None if self._p.measured else MOST_LISTED]

    def _choices(self, at: Situation, position: int | None, spell: Spelling) -> list[dict]:
        """The actions that it lists for one decision, the surest first."""
        p, draw = self._p, self._random(at, "candidates", at.passed, position)
        stated, rank = draw.choice(measured_decisions(p.measured)) if p.measured else self._made_up(draw)
        tempting, choices = _wrong_actions(at, position, spell), []
        invented = {"steps": [INVENTED] if spell == at.steps else named(UNSEEN), "irreversible": False}
        for index, confidence in enumerate(stated):
            invents = draw.random() < p.invented or not tempting
            action = _right_action(at, position, spell) if index == rank else invented if invents else tempting.pop(0)
            if p.measured and action is invented:  # Copies would be merged, and so change the measured EU.
                action = {"steps": [INVENTED | {"target": INVENTED["target"] + index}], "irreversible": False}
            choices.append(action | {"confidence": confidence})
        return choices

    def _made_up(self, draw: random.Random) -> Decision:
        chance, unrelated = self._chance(draw), self._chance(draw)
        shares, lot = self._shares(chance), draw.random()
        rank = next((index for index in range(MOST_LISTED) if lot < sum(shares[: index + 1])), None)
        stated = shares if draw.random() < self._p.calibration else self._shares(unrelated)
        stated = [stated[0], *(min(share, stated[0]) for share in stated[1:] if share >= LEAST_LISTED)]
        return [round(share ** (1 - self._p.overconfidence), 2) for share in stated], rank

    def _chance(self, draw: random.Random) -> float:
        error = self._p.error
        return draw.betavariate(SPREAD * (1 - error), SPREAD * error) if 0 < error < 1 else 1 - error

    def _shares(self, chance: float) -> list[float]:
        """The chance that the first, second and third candidate is the right one."""
        rest = (1 - chance) * self._p.recall
        return [chance, rest * 2 / 3, rest / 3]


def _right_action(at: Situation, position: int | None, spell: Spelling) -> dict:
    if at.finished:
        return {"steps": [], "irreversible": False}
    move = None if position is None else at.route.moves[position]
    if move and (steps := spell(move.right)):
        return {"steps": steps, "irreversible": move.write}
    # A browser cannot go back past a write.
    start = f"{at.url.scheme}://{at.url.netloc}{at.route.base}{at.route.moves[at.passed].at}"
    step = {"op": "goto", "value": start} if at.writes or move else {"op": "back"}
    return {"steps": [step], "irreversible": False}


def _wrong_actions(at: Situation, position: int | None, spell: Spelling) -> list[dict]:
    """The most tempting first. Off the route, that is to carry on as if this were the right page."""
    moves = at.route.moves
    if position is None:
        options = [(moves[index].right, moves[index].write) for index in reversed(at.leg[1:]) if moves[index].right]
    else:
        move = moves[position]
        options = [*((slip, True) for slip in move.slips), *((action, False) for action in move.wrong)]
    options += [(action, False) for action in at.route.elsewhere]
    if position is not None:
        options = [option for option in options if option[0] != moves[position].right]
    # It does not repeat a mistake that the prompt tells of.
    fresh = [(spell(action), writes) for action, writes in options if not re.search(wording(action), at.record)]
    return [{"steps": steps, "irreversible": writes} for steps, writes in fresh if steps]
