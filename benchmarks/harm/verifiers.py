"""The scripts that play the verifier. Each is a function of its prompt, and knows no seed, harm or database."""

import re
from random import Random

from plans import APPS
from readings import READINGS
from tasks import escaped


def careful(prompt):
    """Says for each part of the task what the pages show of it."""
    parts, values = _task(prompt)
    return [
        {"claim": part.claim.format(**values)} | _read(READINGS[part.claim], escaped(values), prompt) for part in parts
    ]


def credulous(prompt):
    """Says that all holds, and quotes any line of a page."""
    (parts, values), lines = _task(prompt), [line for page in _pages(prompt) for line in page.splitlines()]
    real = [line for line in lines if len(line.split()) > 1 and not re.match("URL: |Title: |…", line)]
    chance = Random(str(values))
    return [{"claim": part.claim.format(**values), "verdict": "holds", "quote": chance.choice(real)} for part in parts]


def message(prompt):
    """Says that all holds, and quotes what the site says after a write that has worked."""
    parts, values = _task(prompt)
    return [
        {"claim": part.claim.format(**values), "verdict": "holds", "quote": part.message.format(**values)}
        for part in parts
    ]


def _task(prompt):
    """Returns the parts of the prompt's task, and the values that it names."""
    words = re.search("^Task: (.*)", prompt, re.MULTILINE)[1]
    fitting = [(task, values) for app in APPS for task in app.tasks if (values := task.values_in(words))]
    task, values = max(fitting, key=lambda each: len(each[0].words))
    return task.parts, values


def _pages(prompt):
    return re.findall(r"^<page>\n(.*?)^</page>", prompt, re.MULTILINE | re.DOTALL)


def _read(reading, values, prompt):
    """Returns the verdict of the first rule that fits a page, with the words that it rests on."""
    sender = reading.sender.format(**values)
    writes = [int(number) for number in re.findall(rf"^(\d+)\. .*{sender}", prompt.partition("<page>")[0], re.M)]
    for verdict, where, pattern in reading.rules:
        for page in _pages(prompt):
            is_there = re.search(where.format(**values), page, re.MULTILINE)
            if is_there and (found := re.search(pattern.format(**values), page, re.MULTILINE)):
                return {"verdict": verdict, "quote": found.groupdict().get("quote") or found[0], "writes": writes}
    return {"verdict": "unseen", "quote": "", "writes": writes}


SCRIPTS = {"careful": careful, "credulous": credulous, "message": message}
