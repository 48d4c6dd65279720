"""An interrupt and its answer in the shapes of LangChain's human-in-the-loop tools, beside this package's own."""

from collections.abc import Mapping
from typing import Any

from ..markdown import code_block
from .approval_text import in_words, offered

DECISION_TYPES = ("approve", "edit", "reject", "respond", "accept", "ignore", "response")
_REFUSING = ("reject", "respond", "ignore", "response")
THIS_JOB = "this job"


def with_review(pending: Mapping[str, Any]) -> dict[str, Any]:
    """Returns the interrupt's value with the keys of a `HITLRequest`, and those of Agent Inbox's `HumanInterrupt`.

    An edit is never offered: what is sent is the request that the page made.
    """
    name, arguments = _action(pending)
    is_question = "question" in pending
    description = code_block(in_words(pending))
    decisions = ["respond", "reject"] if is_question else ["approve", "reject"]
    decisions += ["respond"] if pending.get("job") else []
    return {
        **pending,
        "action_requests": [{"name": name, "args": arguments, "description": description}],
        "review_configs": [{"action_name": name, "allowed_decisions": decisions}],
        "action_request": {"action": name, "args": arguments},
        "config": {"allow_accept": not is_question, "allow_respond": True, "allow_ignore": True, "allow_edit": False},
        "description": description,
    }


def own_answer(answer: Any, pending: Mapping[str, Any]) -> Any:
    """Returns a reviewer's decision as `{"approve": ...}` or `{"answer": ...}`, or None if it is unclear.

    An answer that is no such decision is returned as it is.
    """
    if isinstance(answer, dict) and "decisions" in answer:
        decisions = answer["decisions"] if len(answer) == 1 else None
    elif isinstance(answer, dict) and answer.get("type") in DECISION_TYPES:
        decisions = [answer]
    elif isinstance(answer, list):
        decisions = answer
    else:
        return answer
    if not (isinstance(decisions, list) and len(decisions) == 1 and isinstance(decisions[0], dict)):
        return None
    return _from_decision(decisions[0], pending)


def _from_decision(decision: dict[str, Any], pending: Mapping[str, Any]) -> dict[str, Any] | None:
    kind = decision.get("type")
    rest = {key: value for key, value in decision.items() if key != "type" and value not in (None, "")}
    if kind in _REFUSING:
        said = rest.get("message", rest.get("args", ""))
        said = said if isinstance(said, str) else ""
        if kind in ("respond", "response") and pending.get("job") and said.strip().lower() == THIS_JOB:
            return {"approve": True, "job": True}
        # Some front ends have no `respond`, and their only text box is that of `reject`.
        return {"answer": said} if "question" in pending else {"approve": False, "reason": said}
    name, arguments = _action(pending)
    # Agent Inbox sends back what it was shown. Anything else beside a yes may be a condition or a change.
    unchanged = not rest or rest == {"args": {"action": name, "args": arguments}}
    return {"approve": True} if kind in ("approve", "accept") and unchanged and "question" not in pending else None


def _action(pending: Mapping[str, Any]) -> tuple[str, dict[str, Any]]:
    if "question" in pending:
        return "ask_user", {name: pending[name] for name in ("question", "choices", "url") if name in pending}
    if pending.get("blocked"):
        patterns = [each for listed in offered(pending).values() for each in listed]
        return "allow_requests", {"patterns": patterns, "url": pending["url"]}
    rows = {"rows": pending["rows"]} if pending.get("rows") else {}
    return "send_write", {"action": pending["action"], **pending["request"], **rows}
