"""A stand-in model for batches. It has no script: it reads the row from the task, and acts on the page it is shown."""

import csv
import json
import re

from .scripted import do, go_on, impossible, predict, quoting, score

STRING = re.compile(r'"(?:[^"\\]|\\.)*"')


def cells_in(call):
    return [json.loads(text) for text in STRING.findall(call.line("Task: "))]


def conditions(has_condition=False, has_derived_value=False, decided_by=()):
    reply = {"has_condition": has_condition, "has_derived_value": has_derived_value, "decided_by": list(decided_by)}
    return "Conditions", reply


def play(llm, button, next_steps, sender=None, **flags):
    """The task is done once `button`, or else `sender`, has sent a write. `next_steps` gets the call and the cells."""

    def analysis(call):
        *earlier, latest = call.user.split("Writes that have left the browser")
        written = latest.partition("\n\n")[0] if earlier else ""
        own = [line for line in written.splitlines() if (sender or f'click button "{button}"') in line]
        if any(line.endswith(": SENT") for line in own):
            return quoting(delivered=["write"])[1]
        refused = "Writes that were refused" in call.user or any(
            "sign" not in line.partition("saying")[2] for line in own
        )
        return (impossible("It was not accepted") if refused else go_on())[1]

    def candidates(call):
        steps = next_steps(call, *cells_in(call))
        return do(*steps, **flags if steps[-1]["target"] == button else {})[1]

    plan = "Plan", {"subgoals": ["Take the next step"]}
    llm.always(("Analysis", analysis), plan, ("Candidates", candidates), predict(), score(9, done=True))
    llm.always(conditions())


def save_rows(path, header, rows):
    with path.open("w", newline="", encoding="utf-8") as file:
        csv.writer(file).writerows([header, *rows])
    return path


def results_in(folder):
    with (folder / "results.csv").open(newline="", encoding="utf-8") as file:
        return list(csv.DictReader(file))
