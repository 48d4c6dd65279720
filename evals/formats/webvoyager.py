"""WebVoyager's tasks, and the file of reference answers that comes with them."""

from pathlib import Path
from typing import Any

from pydantic import BaseModel, TypeAdapter

from ...core.config.start import checked_task, checked_url
from ...core.validation import validating
from ...tools.tables.files.text import read_json
from ..tasks import Checks, Task
from .own import server_of

USUAL_REFERENCES = "reference_answer.json"
KINDS = {"golden": "The right answer", "possible": "One possible answer, which may be out of date"}


class Entry(BaseModel):
    web_name: str
    id: str
    ques: str
    web: str


class Reference(BaseModel, coerce_numbers_to_str=True):
    id: str
    type: str
    ans: str


class SiteReferences(BaseModel):
    answers: list[Reference]


def read_references(path: Path | None, beside: Path) -> dict[str, str]:
    """Returns what the judge is told, by task id."""
    if path is None and not (path := beside.with_name(USUAL_REFERENCES)).exists():
        return {}
    with validating(f"{path} is not WebVoyager's references"):
        sites = TypeAdapter(dict[str, SiteReferences]).validate_python(read_json(path))
    return {
        f"{site}--{each.id}": f"{KINDS.get(each.type.strip(), KINDS['possible'])}: {each.ans}"
        for site, references in sites.items()
        for each in references.answers
    }


def convert(fields: dict[str, Any], references: dict[str, str]) -> Task:
    entry = Entry.model_validate(fields)
    url = checked_url(entry.web, [])
    return Task(
        id=entry.id,
        site=entry.web_name,
        text=checked_task(entry.ques),
        url=url,
        checks=Checks(screenshots=True, reference=references.get(entry.id, "")),
        hosts=[server_of(url)],
    )
