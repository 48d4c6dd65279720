"""The figures of an evaluation. A task that crashed or was lost counts as not passed."""

from collections.abc import Sequence
from statistics import fmean
from typing import Any

from pydantic import BaseModel

from ...core.statistics import grouped, mcnemar, paired_interval, wilson
from ..folder import EvalPlan
from ..outcomes import FORMAT, TaskOutcome

MEANS = ("calls", "input_tokens", "output_tokens", "seconds")


class Rate(BaseModel):
    tasks: int
    passed: int
    rate: float
    interval: tuple[float, float]


class PairedDifference(BaseModel):
    """This arm less the baseline, on the tasks that both ran."""

    baseline: str
    tasks: int
    gained: int
    lost: int
    difference: float
    interval: tuple[float, float]
    p_value: float
    calls: float  # more or fewer, for a task


class ArmSummary(Rate):
    sites: dict[str, Rate]
    unscored: int
    unchecked: int  # tasks with no check, which pass on the agent's word
    claimed: int
    false_claims: int
    strays: int | None
    calls: float  # this and the next four are means for a task
    input_tokens: float
    output_tokens: float
    seconds: float
    cost: float | None
    paired: PairedDifference | None = None


class EvalSummary(BaseModel):
    format: int = FORMAT
    suite: str
    folder: str
    models: list[str]
    tasks: int  # a task counts once for each arm
    passed: int
    unscored: int
    left_out: int = 0  # tasks that pass with no action
    arms: dict[str, ArmSummary]
    sweeps: dict[str, dict[str, Rate]]  # each on the tasks that all of its points ran


def summarize(plan: EvalPlan, outcomes: Sequence[TaskOutcome], folder: str = "") -> EvalSummary:
    by_arm = grouped(outcomes, lambda outcome: outcome.arm)
    arms = {name: _arm(by_arm[name]) for name in plan.arms if name in by_arm}
    for name in list(arms)[1:]:
        arms[name].paired = _difference(by_arm[name], by_arm[next(iter(arms))])
    return EvalSummary(
        suite=plan.suite,
        folder=folder,
        models=sorted({outcome.model for outcome in outcomes}),
        tasks=len(outcomes),
        passed=sum(arm.passed for arm in arms.values()),
        unscored=sum(arm.unscored for arm in arms.values()),
        left_out=len(plan.left_out),
        arms=arms,
        sweeps={name: sweep for name, points in plan.sweeps.items() if (sweep := _sweep(points, by_arm))},
    )


def _rate(outcomes: Sequence[TaskOutcome]) -> Rate:
    passed, tasks = sum(bool(each.passed) for each in outcomes), len(outcomes)
    return Rate(tasks=tasks, passed=passed, rate=passed / tasks, interval=wilson(passed, tasks))


def _arm(outcomes: Sequence[TaskOutcome]) -> ArmSummary:
    sites = grouped(outcomes, lambda outcome: outcome.site)
    strays = [len(each.strays) for each in outcomes if each.strays is not None]
    # A run that never began would make the others look cheap.
    ran = [each for each in outcomes if each.calls] or outcomes
    costs = [each.cost for each in ran if each.cost is not None]
    means: dict[str, Any] = {name: fmean(getattr(each, name) for each in ran) for name in MEANS}
    return ArmSummary(
        **_rate(outcomes).model_dump() | means,
        sites={site: _rate(sites[site]) for site in sorted(sites)},
        unscored=sum(not each.scored for each in outcomes),
        unchecked=sum(not each.checked for each in outcomes),
        claimed=sum(each.claimed for each in outcomes),
        false_claims=sum(each.claimed and not each.passed for each in outcomes),
        strays=sum(strays) if strays else None,
        cost=fmean(costs) if len(costs) == len(ran) else None,
    )


def _difference(arm: Sequence[TaskOutcome], baseline: Sequence[TaskOutcome]) -> PairedDifference | None:
    """Returns the arm's difference from the baseline on their shared tasks, or None if they share none."""
    by_task = {outcome.task_id: outcome for outcome in baseline}
    if not (pairs := [(outcome, by_task[outcome.task_id]) for outcome in arm if outcome.task_id in by_task]):
        return None
    gained = sum(bool(ours.passed) > bool(theirs.passed) for ours, theirs in pairs)
    lost = sum(bool(ours.passed) < bool(theirs.passed) for ours, theirs in pairs)
    return PairedDifference(
        baseline=baseline[0].arm,
        tasks=len(pairs),
        gained=gained,
        lost=lost,
        difference=(gained - lost) / len(pairs),
        interval=paired_interval(gained, lost, len(pairs)),
        p_value=mcnemar(gained, lost),
        calls=fmean(ours.calls - theirs.calls for ours, theirs in pairs),
    )


def _sweep(points: dict[str, str], by_arm: dict[str, list[TaskOutcome]]) -> dict[str, Rate]:
    ran = {value: {each.task_id: each for each in by_arm[arm]} for value, arm in points.items() if arm in by_arm}
    shared = set.intersection(*map(set, ran.values())) if ran else set()
    return {value: _rate([outcomes[task_id] for task_id in shared]) for value, outcomes in ran.items() if shared}
