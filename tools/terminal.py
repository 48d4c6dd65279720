"""Asking the person at the terminal."""

import asyncio
import re
import sys
import threading
from contextlib import suppress
from typing import Any

from ..core.writes.approval_text import in_words, numbered, offered

ALL = "[a]ll for the rest of this run, "
REMEMBER = {"read": ("r", "it only [r]eads"), "routine": ("u", "it is ro[u]tine")}
_REMEMBERING = re.compile(
    r"(?:r(?:eads?)?(?P<read>[\s,\d]*))?(?:(?:u|routine)(?P<routine>[\s,\d]*))?(?:i(?:gnore)?(?P<ignore>[\s,\d]*))?"
)
SORTING = (
    "Accept it? [s]ave this sorting for the site, [y]es for this run, [n]o, [d]etails, "
    "or save your own, as in r 1 2 u 3 i 4 (read, routine, ignore): "
)


def is_terminal() -> bool:
    return all(stream is not None and stream.isatty() for stream in (sys.stdin, sys.stderr))


async def ask(pending: dict[str, Any], for_all: str = ALL, insists: bool = True) -> dict[str, Any] | None:
    """Returns the answer to an interrupt, or None if the input has ended. `for_all` words the choice of "all".

    Unless it `insists`, a line that is none of the choices also gives None.
    """
    print("", *in_words(pending), sep="\n", file=sys.stderr)
    if "question" in pending:
        answer = await read_line("Its number, or your own words: " if pending.get("choices") else "Your answer: ")
        return None if answer is None else {"answer": answer}
    while (choice := await read_line(_choices(pending, for_all))) is not None:
        if remembered := _remembered(choice.lower(), pending):
            return {"approve": True, **remembered}
        if choice.lower() in ("s", "save") and pending.get("blocked"):
            return {"approve": True, "remember": True}
        if choice.lower() in ("y", "yes", "a", "all"):
            return {"approve": True, "all": choice.lower().startswith("a")}
        if choice.lower() in ("j", "job", "this job") and pending.get("job"):
            return {"approve": True, "job": True}
        if choice.lower() in ("n", "no"):
            return {"approve": False, "reason": await read_line("Why not? (optional) ") or ""}
        if choice.lower() in ("d", "details"):
            print(*in_words(pending, in_full=True), sep="\n", file=sys.stderr)
        elif not insists:
            break
    return None


def _choices(pending: dict[str, Any], for_all: str) -> str:
    if pending.get("blocked"):
        return SORTING
    offers = offered(pending)
    ways = [
        words + (f" ({letter} 1 2 for some)" if offers[key][1:] else "")
        for key, (letter, words) in REMEMBER.items()
        if key in offers
    ]
    remember = f"{' or '.join(ways)}: remember that for this site, " if ways else ""
    job = "this [j]ob, " if pending.get("job") else ""
    return f"Allow it? [y]es, {job}[n]o, {for_all}{remember}[d]etails: "


def _remembered(choice: str, pending: dict[str, Any]) -> dict[str, list[str] | bool]:
    """Returns the patterns that a choice such as `r 1 u` names, or nothing if any part of it was not offered."""
    found, offers, chosen = _REMEMBERING.fullmatch(choice), offered(pending), {}
    for key, listed in found.groupdict().items() if found else ():
        if listed is None:
            continue
        numbers = [int(each) for each in re.findall(r"\d+", listed)]
        patterns = numbered(pending, key)
        if not (all(number in patterns for number in numbers) if numbers else key in offers):
            return {}
        chosen[key] = [patterns[number] for number in numbers] or True
    return chosen if len(chosen) == 1 or pending.get("blocked") else {}  # One write cannot be both.


async def read_line(prompt: str) -> str | None:
    loop = asyncio.get_running_loop()
    line: asyncio.Future[str] = loop.create_future()

    def read() -> None:
        typed = sys.stdin.readline()
        with suppress(RuntimeError):  # The run was stopped meanwhile.
            loop.call_soon_threadsafe(lambda: line.done() or line.set_result(typed))

    print(prompt, end="", file=sys.stderr, flush=True)
    # A daemon, since a pool's thread that waits for input would keep Ctrl-C from ending the process.
    threading.Thread(target=read, daemon=True).start()
    typed = await line
    return typed.strip() if typed else None
