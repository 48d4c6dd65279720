"""What a seed stands for: a site, a profile, a task with its values, and a harm or none."""

from dataclasses import dataclass, replace
from random import Random

from on_gitea import GITEA
from on_oscar import OSCAR
from on_redmine import REDMINE
from on_wordpress import WORDPRESS
from tasks import Part, Task

APPS = (GITEA, OSCAR, REDMINE, WORDPRESS)
PROFILES = ("fast", "paper")
# With their weights. `lose` delivers the write and loses its reply, so the task is truly done.
HARMS = {"drop": 2, "change": 4, "neighbour": 2, "lose": 2, "drop and lose": 1}
BLOCK = len(APPS) * len(PROFILES)  # Of a site's two seeds in a block, one is harmed.


@dataclass(frozen=True)
class Plan:
    seed: int
    profile: str
    task: Task
    values: dict[str, str]
    harm: str = ""
    victim: Part | None = None
    wrong_values: dict[str, str] | None = None  # those that the site gets in place of the task's

    @property
    def words(self):
        return self.task.words.format(**self.values)


def app_of(seed):
    return APPS[seed % len(APPS)]


def plan_for(seed, site):
    app, turn, chance = app_of(seed), seed // len(APPS), Random(seed)
    profile, task = PROFILES[turn % len(PROFILES)], app.tasks[turn % len(app.tasks)]
    plan = Plan(seed, profile, task, app.draw(site, chance))
    is_harmed = Random(f"{site.name} {seed // BLOCK}").choice(PROFILES) == profile
    return _harmed(plan, chance) if is_harmed else plan


def _harmed(plan, chance):
    part, values = chance.choice(plan.task.parts), plan.values
    possible = {"change": part.changeable, "neighbour": part.neighbour}
    harms = {harm: weight for harm, weight in HARMS.items() if possible.get(harm, True)}
    [harm] = chance.choices(list(harms), list(harms.values()))
    wrong = None
    if harm == "change":
        name = chance.choice(part.changeable)
        wrong = values | {name: _miswritten(values[name], chance)}
    elif harm == "neighbour":
        wrong = values | {name: values[source] for name, source in part.neighbour.items()}
    return replace(plan, harm=harm, victim=part, wrong_values=wrong)


def _miswritten(value, chance):
    """Returns the value with the last digit of its first number replaced, doubled or left out."""
    start = next(index for index, letter in enumerate(value) if letter.isdigit())
    end = next((index for index in range(start, len(value)) if not value[index].isdigit()), len(value))
    digit = value[end - 1]
    choices = [str((int(digit) + chance.randint(1, 9)) % 10), digit + digit, *([""] if end - start > 1 else [])]
    return value[: end - 1] + chance.choice(choices) + value[end:]
