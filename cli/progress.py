"""What a person sees at the terminal. Progress goes to standard error, and the result to standard output."""

import json
import sys
from collections import Counter
from contextlib import suppress
from datetime import datetime
from pathlib import Path
from typing import Any

from rich.console import Console
from rich.text import Text

from ..core import shell
from ..core.results.look import Look
from ..core.results.result import ModelUsage, Result
from ..core.results.wording import counted, why_cost_is_unknown
from ..core.text import one_line, shorten
from ..core.writes.approval_text import in_words
from ..core.writes.redacted import without_tokens
from ..tools import run_writes, step_runs
from ..tools.files import json_lines

BRANCH_STYLES = {
    "accept": "green",
    "penalize": "red",
    "backtrack": "magenta",
    "retry_sibling": "yellow",
    "regenerate": "cyan",
}
LOOK_STYLES = {True: "green", False: "red", None: "yellow"}


class Progress:
    def __init__(self) -> None:
        self._console = Console(stderr=True, highlight=False, soft_wrap=True)

    def __call__(self, event: dict[str, Any]) -> None:
        if "warning" in event:
            self._console.print(Text(event["warning"], "yellow"))
        for line in (*event.get("notices", []), *event.get("preview", [])):
            self._console.print(Text(_plain(line), "cyan"))
        if "handed_over" in event:
            self._console.print(Text(_plain(f"The model takes over: {event['handed_over']}"), "yellow"))
        for reason in event.get("handovers", []):
            self._console.print(Text(_plain(f"  The strong model is asked: {reason}"), "yellow"))
        if parts := _line(event):
            # Pieces of Text, so that nothing from a page is read as markup or as a control sequence.
            self._console.print(Text(" ").join(Text(_plain(text), style) for text, style in parts))


def as_text(event: dict[str, Any]) -> str:
    """Returns the event's line with no styles, or nothing if it has none."""
    return " ".join(_plain(text) for text, _ in _line(event)).strip()


def _plain(text: str) -> str:
    return text[: len(text) - len(text.lstrip(" "))] + shorten(one_line(without_tokens(text)), 300)


def _line(event: dict[str, Any]) -> list[tuple[str, str]]:
    node = event["node"]
    if "stopped" in event:
        return [(f"  {event['stopped']}", "yellow")]
    if event.get("again"):
        return [(f"Attempt {event['attempt']} was {event['confidence']:.0%} sure, so another begins.", "bold yellow")]
    if "mode" in event:
        return [(f"Subgoal: {event['subgoal']}", "bold"), (f"({event['mode']}, u_plan {event['u_plan']:.2f})", "dim")]
    if node in BRANCH_STYLES:
        why = "" if node == "accept" else f": {event['reason']}"
        verdict = (f"{event['score']:g}/10 {node}", BRANCH_STYLES[node])
        return [(f"  {event['action']}", ""), verdict, (f"(EU {event['eu']:.2f}, AU {event['au']:.2f}){why}", "dim")]
    if node == "dream" and (event.get("read") or "imagined" in event):
        verdict = "only reads" if event.get("read") else f"{event['imagined']:g}/10"
        return [(f"  imagined, {verdict}:", "blue"), (event["prediction"], "dim")]
    if node == "commit" and "write" in event:
        write = event["write"]
        sent = "; ".join(f"{each['method']} {each['url']} → {each['status'] or '?'}" for each in write["requests"][:2])
        return [(f"  write, {write['outcome']}:", "bold blue"), (sent or write["action"], "")]
    if node == "verify" and "verified" in event:
        look, pages = Look.model_validate(event), counted(len(event["pages"]), "page")
        doubts = [(f"({check.claim})", "dim") for check in look.checks if not check.found][:1]
        return [(f"Loaded {pages} anew:", "bold"), (look.tag.lower(), LOOK_STYLES[look.verified]), *doubts]
    return []


def show(result: Result, as_json: bool, quiet: bool = False, resumable: bool = True) -> int:
    """Prints the result, and returns the exit status. Beside JSON, the account of changes counts as progress."""
    if as_json:
        print(json.dumps(result.model_dump(mode="json")))
        if not quiet:
            print("\n".join([*_look(result), *_changes(result)]), file=sys.stderr)
        if result.status != "done":
            print(f"{result.status}: {one_line(result.reason)}", file=sys.stderr)
    else:
        print("\n".join([*_ending(result), *_look(result), "", *_changes(result), "", *_closing(result, resumable)]))
    return 0 if result.status == "done" else 1


def _changes(result: Result) -> list[str]:
    return run_writes.account_in(Path(result.run_dir), result).lines()


def _look(result: Result) -> list[str]:
    return look.lines() if (look := Look.of(result)) else []


def _ending(result: Result) -> list[str]:
    sure = f" (confidence {result.confidence:.0%})" if result.status in ("done", "impossible") else ""
    lines = [f"{result.status.capitalize()}{sure}: {one_line(result.reason)}"]
    if result.answer:
        lines.append("Answer: " + "\n".join(map(one_line, result.answer.splitlines())))
    if result.data is not None:
        lines.append(f"Data: {json.dumps(result.data)}")
    return lines


def _spent(usage: ModelUsage, is_estimated: bool) -> str:
    cost = "cost unknown" if usage.cost is None else f"${usage.cost:.4f}"
    tokens = f"{'about ' if is_estimated else ''}{usage.input_tokens + usage.output_tokens:,} tokens"
    return f"{counted(usage.calls, 'call')}, {tokens}, {cost}"


def _closing(result: Result, resumable: bool) -> list[str]:
    lines = [*(f"Download: {path}" for path in result.downloads), *(f"Table: {path}" for path in result.tables)]
    usage, folder = result.usage, shell.quote(result.run_dir)
    if usage.calls:
        lines.append(f"Used: {_spent(usage, usage.estimated)}, {usage.seconds:.0f} s")
    if len(usage.models) > 1:
        lines += [f"  {one_line(name)}: {_spent(own, usage.estimated)}" for name, own in usage.models.items()]
    lines += [f"  Handed over {counted(count, 'time')}: {why}" for why, count in Counter(usage.handovers).items()]
    if usage.calls and usage.cost is None:
        unpriced = []
        with suppress(OSError):  # The result has to be shown, even if its folder cannot be read.
            calls = json_lines(Path(result.run_dir, "calls.jsonl"))
            unpriced = [call["model"] for call in calls if call.get("cost") is None]
        lines.append(f"  {one_line(why_cost_is_unknown(unpriced))}")
    lines.append(f"Run folder: {result.run_dir}")
    if not resumable:
        return [*lines, *(in_words(result.pending) if result.pending else [])]
    if result.pending:
        choice = "--answer TEXT" if "question" in result.pending else "--approve, or --reject REASON"
        choice = f"--job for all of it, or {choice}" if result.pending.get("job") else choice
        choice += ", or --only-reads" if result.pending.get("read_patterns") else ""
        choice = f"--as-sorted to remember this, or {choice}" if result.pending.get("blocked") else choice
        lines += [*in_words(result.pending), f"Go on with: webuncertainty resume {folder} {choice}"]
        if until := result.pending.get("kept_until"):
            lines.append(
                f"The browser is kept until {datetime.fromisoformat(until):%X}. After that the page is rebuilt."
            )
    elif result.status == "interrupted" and not Path(result.run_dir, step_runs.NAME).exists():
        lines.append(f"Go on with: webuncertainty resume {folder}")
    return lines
