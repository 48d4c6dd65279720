"""WebArena-Verified: the two files that it scores, and its own scorer, which runs in an environment of its own."""

import asyncio
import json
from pathlib import Path
from typing import Any, Literal

from pydantic import BaseModel

from ...core.results.result import Result
from ...tools.files import write_private
from ..sites.cache import program, python_environment
from ..tasks import Task
from .judge import Judge
from .pages import CheckError

PACKAGE = "webarena-verified==1.2.3"
RESPONSE = "agent_response.json"


class AgentResponse(BaseModel):
    task_type: Literal["RETRIEVE", "MUTATE", "NAVIGATE"]
    status: Literal[
        "SUCCESS",
        "NOT_FOUND_ERROR",
        "ACTION_NOT_ALLOWED_ERROR",
        "PERMISSION_DENIED_ERROR",
        "DATA_VALIDATION_ERROR",
        "UNKNOWN_ERROR",
    ]
    items: list[str] = []


def environment() -> Path:
    return python_environment("webarena-verified", PACKAGE)


async def _response_to(task: str, result: Result, judge: Judge) -> dict[str, Any]:
    """Returns the result in the scorer's format. The model that converts it sees no reference or task type."""
    reply = await judge.ask("response", AgentResponse, task=task, result=result)
    gave_up = result.status not in ("done", "impossible")
    status = "UNKNOWN_ERROR" if gave_up or (result.status, reply.status) == ("impossible", "SUCCESS") else reply.status
    retrieved = (reply.task_type, status) == ("RETRIEVE", "SUCCESS")
    return {
        "task_type": reply.task_type,
        "status": status,
        "retrieved_data": [_value(item) for item in reply.items] if retrieved else None,
        "error_details": None if status == "SUCCESS" else result.reason,
    }


def _value(item: str) -> Any:
    try:
        return json.loads(item)
    except ValueError:
        return item


async def why_failed(task: Task, result: Result, judge: Judge) -> str:
    """Writes the response beside the run's HAR, and returns why the scorer fails the two, or "" if it passes them."""
    write_private(Path(result.run_dir, RESPONSE), json.dumps(await _response_to(task.text, result, judge), indent=2))
    python = program(await asyncio.to_thread(environment))
    script, pipe = Path(__file__).with_name("verified_scorer.py"), asyncio.subprocess.PIPE
    process = await asyncio.create_subprocess_exec(
        python, "-I", script, task.id, result.run_dir, json.dumps(task.addresses), stdout=pipe, stderr=pipe
    )
    out, err = await process.communicate()
    if process.returncode:
        raise CheckError(f"WebArena-Verified's scorer failed: {err.decode(errors='replace').strip()[-300:]}")
    scored = json.loads(out.splitlines()[-1])
    if scored["status"] == "error":
        raise CheckError(f"WebArena-Verified's scorer could not use the run: {scored['why']}")
    return "" if scored["status"] == "success" else f"WebArena-Verified: {scored['why']}"
