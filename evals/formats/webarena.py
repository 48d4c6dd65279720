"""WebArena's task format, which WebArena-Verified, the 129-task form of WebVoyager and the practice suite vary."""

import json
import re
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from ...core.config.start import checked_task, checked_url
from ...core.errors import UsageError
from ..scoring.pages import check_page_check
from ..tasks import NOT_ACHIEVABLE, AllowedWrite, AnswerCheck, Checks, PageCheck, StateCheck, Task
from .own import server_of

SITES = ("shopping", "shopping_admin", "gitlab", "reddit", "map", "wikipedia", "homepage")
WITH_ACCOUNTS = ("shopping", "shopping_admin", "gitlab", "reddit")
PRACTICE_SITES = ("gitea", "mlflow", "oscar", "redmine", "roundup", "wagtail", "wordpress")
PLACEHOLDER = re.compile("__({})__".format("|".join(name.upper() for name in SITES + PRACTICE_SITES)))


class Eval(BaseModel):
    eval_types: list[Literal["string_match", "url_match", "program_html", "server_state"]]
    reference_answers: dict[Literal["exact_match", "must_include", "fuzzy_match"], Any] | None = None
    reference_url: str | None = None
    url_note: Literal["GOLD in PRED"] = "GOLD in PRED"
    program_html: list[PageCheck] | None = None
    string_note: str | None = None
    server_state: list[StateCheck] = []
    allowed_writes: list[AllowedWrite] | None = None


class Config(BaseModel, coerce_numbers_to_str=True):
    task_id: str
    intent: str
    sites: list[str] | None = None
    start_url: str = ""
    start_urls: list[str] = []
    storage_state: str | None = None
    account: str | None = None


def convert(fields: dict[str, Any], addresses: Mapping[str, str], auth: Path) -> Task:
    """Returns a config as a task. A placeholder whose address is not given stays in it, and `unplaced` finds it."""
    fields = json.loads(filled(json.dumps(fields), addresses))
    config = Config.model_validate(fields)
    sites, urls = config.sites or [], config.start_urls or config.start_url.split(" |AND| ")
    urls = [url if PLACEHOLDER.match(url) else checked_url(url, []) for url in urls]
    checks, may_write, allowed = _checks(fields.get("eval"))
    hosted = next((site for site in sites if site in PRACTICE_SITES), None)
    if checks.state and not hosted:
        raise UsageError(f"server_state works only on the practice sites: {', '.join(PRACTICE_SITES)}")
    homes = {name: filled(name, addresses) for site in sites if PLACEHOLDER.fullmatch(name := f"__{site.upper()}__")}
    others = urls[1:] + [home for home in homes.values() if len(homes) > 1 and not any(home in url for url in urls)]
    logins = [auth / f"{site}_state.json" for site in sites if site in WITH_ACCOUNTS and checks.verified]
    column = sites[0] if sites else config.task_id.rpartition("--")[0] or server_of(urls[0])
    return Task(
        id=config.task_id,
        site="multi" if len(sites) > 1 else column,
        text=checked_task(config.intent) + (f"\nThe task also concerns: {' , '.join(others)}" if others else ""),
        url=urls[0],
        checks=checks,
        sessions=[path.absolute() for path in logins or _logins(config.storage_state, auth)],
        hosts=[] if hosted else sorted({server_of(url) for url in [*urls, *homes.values()]}),
        addresses=homes,
        hosted=hosted,
        account=config.account,
        may_write=may_write,
        allowed_writes=allowed,
        settings={"har": True} if checks.verified else {},
    )


def _logins(storage_state: str | None, auth: Path) -> list[Path]:
    """Returns the login files: upstream's joint one, such as gitlab.reddit_state.json, or else one for each site."""
    if not storage_state:
        return []
    path = auth / Path(storage_state).name
    sites = path.name.removesuffix("_state.json").split(".")
    return [path] if path.exists() or set(sites) - set(WITH_ACCOUNTS) else [auth / f"{s}_state.json" for s in sites]


def filled(text: str, addresses: Mapping[str, str]) -> str:
    """Returns JSON text with the placeholders of these sites replaced by their URLs."""
    for site, url in addresses.items():
        text = text.replace(f"__{site.upper()}__", json.dumps(url.rstrip("/"), ensure_ascii=False)[1:-1])
    return text


def unplaced(task: Task) -> set[str]:
    """Returns the sites whose address the task needs and was not given."""
    texts = [task.url, task.text, task.checks.model_dump_json(), *task.addresses.values()]
    named = PLACEHOLDER.findall(" ".join(texts))
    return {name.lower() for name in named} - {task.hosted or ""}


def _checks(given: Any) -> tuple[Checks, bool, list[AllowedWrite] | None]:
    """Returns the checks, whether the task writes, and the writes that it allows if they are known."""
    if isinstance(given, list):
        kinds = [str(each.get("expected", {}).get("task_type")) for each in given if isinstance(each, dict)]
        writes = "mutate" in map(str.lower, kinds)
        return Checks(verified=True), writes, None if writes else []
    if not isinstance(given, dict):
        raise UsageError("it has no eval")
    spec = Eval.model_validate(given)
    needed = {"string_match": "reference_answers", "url_match": "reference_url"}
    for kind in spec.eval_types or ["eval_types"]:
        if not getattr(spec, needed.get(kind, kind)):
            raise UsageError(f"eval: {needed.get(kind, kind)} is empty, so anything would pass")
    checks = Checks(
        answer=_answer(spec) if "string_match" in spec.eval_types else None,
        url=spec.reference_url if "url_match" in spec.eval_types else None,
        pages=(spec.program_html or []) if "program_html" in spec.eval_types else [],
        state=spec.server_state if "server_state" in spec.eval_types else [],
    )
    for check in checks.pages:
        check_page_check(check)
    writes = bool(checks.pages or checks.state)
    return checks, writes, spec.allowed_writes if writes or spec.allowed_writes else []


def _answer(spec: Eval) -> AnswerCheck:
    check = AnswerCheck.model_validate({**(spec.reference_answers or {}), "why_impossible": spec.string_note or ""})
    if isinstance(check.fuzzy_match, str) and check.fuzzy_match != NOT_ACHIEVABLE:
        check.fuzzy_match = [check.fuzzy_match]
    if check.exact_match is None and not check.must_include and not check.fuzzy_match:
        raise UsageError("eval: reference_answers is empty, so anything would pass")
    return check
