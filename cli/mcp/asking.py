"""An approval or a question as an MCP form, which the client shows to its user and not to its model."""

from typing import Any

from mcp.server.mcpserver import Context
from mcp.types import ElicitRequestFormParams, ElicitResult

from ...core import shell
from ...core.results.result import Result
from ...core.text import one_line, shorten
from ...core.writes.approval_text import in_words, offered
from ...core.writes.offers import SETTINGS

Answer = dict[str, Any] | None

# Some clients sort a form's fields by key or title. In any order the approval is first, and `trust` is last.
APPROVE = {
    "type": "boolean",
    "title": "Approve: send it",
    "description": "To refuse, submit this unticked.",
    "default": False,
}
REASON = {"type": "string", "title": "If not, why not? The agent is told."}
REMEMBER = {
    "read": "It only reads: remember that for this site",
    "routine": "It is routine, like a sign-in: always allow it on this site",
}
AS_SORTED = {
    "approve": APPROVE | {"title": "Accept the sorting"},
    "remember": {"type": "boolean", "title": "Remember it for this site", "default": True},
}
JOB = "Approve this job: also allow the steps that are listed, and no others"
ALL_WRITES = "Trust the agent: also allow the rest of this task's writes"
BLOCK = "block"
OTHER = {"type": "string", "title": "Or say it in your own words"}
QUESTION = {"type": "object", "properties": {"answer": {"type": "string", "title": "Answer"}}, "required": ["answer"]}


def shows_forms(context: Context) -> bool:
    """Returns whether the client can show a form.

    An older client declares elicitation with no mode, which means forms.
    """
    elicitation = context.client_capabilities and context.client_capabilities.elicitation
    return elicitation is not None and (elicitation.form is not None or elicitation.url is None)


def form_for(pending: dict[str, Any], all_writes: str) -> ElicitRequestFormParams:
    if "question" in pending:
        lines, schema = [*in_words(pending), f"  On page: {pending['url']}"], _question_fields(pending.get("choices"))
    elif pending.get("blocked"):
        fields = AS_SORTED | {name: _sort_field(name, each) for name, each in _by_field(pending).items()}
        lines, schema = in_words(pending), {"type": "object", "properties": fields, "required": ["approve"]}
    else:
        boxes = {"job": JOB} if pending.get("job") else {}
        boxes |= {key: REMEMBER[key] for key in offered(pending)}
        boxes |= {"trust": all_writes}
        fields = {"approve": APPROVE, "reason": REASON}
        fields |= {key: {"type": "boolean", "title": title, "default": False} for key, title in boxes.items()}
        lines, schema = in_words(pending), {"type": "object", "properties": fields, "required": ["approve"]}
    return ElicitRequestFormParams(message="\n".join(lines), requested_schema=schema)


def _question_fields(choices: list[str] | None) -> dict[str, Any]:
    """With choices no field is required, since the user fills in either."""
    if not choices:
        return QUESTION
    fields = {"answer": {"type": "string", "title": "Choose one", "enum": choices}, "other": OTHER}
    return {"type": "object", "properties": fields}


def _by_field(pending: dict[str, Any]) -> dict[str, dict[str, Any]]:
    return {f"sort_{number:02}": each for number, each in enumerate(pending.get("offers", []), 1)}


def _sort_field(name: str, offer: dict[str, Any]) -> dict[str, Any]:
    sort = BLOCK if offer["sort"] == "write" else offer["sort"]
    title = f"Sort {name[-2:]}: {shorten(one_line(offer['pattern']), 200)}"
    return {"type": "string", "title": title, "enum": [*offer["may_be"], BLOCK], "default": sort}


def _as_sorted(filled: dict[str, Any], pending: dict[str, Any]) -> Answer:
    sorts = {each["pattern"]: filled.get(name, each["sort"]) for name, each in _by_field(pending).items()}
    chosen = {name: [pattern for pattern, sort in sorts.items() if sort == name] for name in SETTINGS}
    return {"approve": filled["approve"], "remember": filled.get("remember", True) is True, **chosen}


def answer_from(reply: object, pending: dict[str, Any]) -> Answer:
    """Returns the answer in a form that was submitted, and otherwise None, which leaves the run waiting.

    The protocol's `decline` means that the user said no. But clients also send it for a form that they never showed,
    and a server cannot tell the two apart. So only what was filled in counts as the user's word.
    """
    filled = (reply.content or {}) if isinstance(reply, ElicitResult) and reply.action == "accept" else {}
    if "question" in pending:
        answer = filled.get("other") or filled.get("answer")
        return None if answer is None else {"answer": str(answer)}
    if not isinstance(filled.get("approve"), bool):
        return None
    if pending.get("blocked"):
        return _as_sorted(filled, pending)
    remembered = {key: True for key in offered(pending) if filled.get(key) is True}
    if "routine" in remembered:
        remembered.pop("read", None)  # One write cannot be both, and a routine one is at least journalled.
    return {
        "approve": filled["approve"],
        **remembered,
        "job": filled.get("job") is True,
        "all": filled.get("trust") is True,
        "reason": str(filled.get("reason") or ""),
    }


def at_a_terminal(result: Result) -> str:
    """Returns what the calling model is to do about a write that is waiting, or "" if none is."""
    if not result.pending or "question" in result.pending or result.pending.get("dry_run"):
        return ""
    return (
        "The user may have declined the form, or their client may not have shown it. Ask them. They can see the "
        f"request and decide at a terminal, with: webuncertainty resume {shell.quote(result.run_dir)}\n"
        "With --approve, that command sends it at once. It is for the user alone: never run it yourself."
    )


def with_how(result: Result) -> Result:
    """Returns the result, with `pending.how` saying how to go on from an MCP client and not from a graph."""
    if not result.pending or result.pending.get("dry_run"):
        return result
    how = at_a_terminal(result) or "Put the question to the user, and pass their answer to `resume`."
    return result.model_copy(update={"pending": result.pending | {"how": how}})
