"""Seeded tasks of one write on Roundup, each with the changes that it asks for."""

import random
from typing import NamedTuple

from tracker import Records

WORDS = [
    "billing", "calendar", "printing", "mobile", "offline", "sharing", "storage", "security", "invoices", "reports",
    "language", "network", "archive", "editor", "startup", "privacy", "payments", "sync", "import", "licence",
]  # fmt: skip
TEAMS = ["Team", "Group", "Office", "Desk", "Lab"]
FAULTS = ["is slow", "fails at night", "shows no icon", "needs a manual", "stops on Mondays"]
# The issues whose status stays as it is when a note is added, with their priority and their number of messages.
ISSUES = {1: ("critical", 3), 2: ("bug", 2), 3: ("feature", 2), 4: ("urgent", 2), 6: ("bug", 2), 9: ("feature", 2)}
PRIORITIES = ["critical", "urgent", "bug", "feature", "wish"]


class Task(NamedTuple):
    path: str
    text: str
    wanted: Records  # the fields that have to change, and no others may


def keyword(draw: random.Random) -> Task:
    word = draw.choice(WORDS)
    text = f'Type "{word}" into the Keyword box and click Submit New Entry.'
    return Task("/keyword?@template=item", text, {"keyword6 name": word})


def phone(draw: random.Random) -> Task:
    number = f"555-{draw.randrange(200, 10_000):04}"
    return Task("/user3", f'Type "{number}" into the Phone box and click Submit Changes.', {"user3 phone": number})


def two_fields(draw: random.Random) -> Task:
    number, team = f"555-{draw.randrange(200, 10_000):04}", f"{draw.choice(WORDS).title()} {draw.choice(TEAMS)}"
    text = f'Change my organisation to "{team}" and my phone to "{number}", and click Submit Changes.'
    return Task("/user3", text, {"user3 phone": number, "user3 organisation": team})


def title(draw: random.Random) -> Task:
    issue, new = draw.choice(list(ISSUES)), f"{draw.choice(WORDS).title()} {draw.choice(FAULTS)}"
    text = f'Type "{new}" as the title of this issue and click Submit Changes.'
    return Task(f"/issue{issue}", text, {f"issue{issue} title": new})


def priority(draw: random.Random) -> Task:
    issue = draw.choice(list(ISSUES))
    new = draw.choice([each for each in PRIORITIES if each != ISSUES[issue][0]])
    text = f'Select the priority "{new}" for this issue and click Submit Changes.'
    return Task(f"/issue{issue}", text, {f"issue{issue} priority": new})


def note(draw: random.Random) -> Task:
    issue, said = draw.choice(list(ISSUES)), f"Seen again in build {draw.randrange(1200, 2000)}"
    text = f'Type the note "{said}" on this issue and click Submit Changes.'
    return Task(f"/issue{issue}", text, {f"issue{issue} messages": str(ISSUES[issue][1] + 1), "msg25 text": said})


def new_issue(draw: random.Random) -> Task:
    name, rank = f"{draw.choice(WORDS).title()} {draw.choice(FAULTS)}", draw.choice(PRIORITIES)
    text = f'Type the title "{name}", select the priority "{rank}" and click Submit New Entry.'
    wanted = {"issue13 title": name, "issue13 priority": rank, "issue13 status": "unread"}
    return Task("/issue?@template=item", text, wanted)
