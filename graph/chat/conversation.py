"""Reads a conversation for what is to be done now, and where."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from ...core.config.start import LONGEST_TASK, checked_task
from ...core.errors import UsageError
from ...core.secrets.logins import without_login
from ...core.text import one_line, shorten
from .addresses import is_only_an_address, start_address

NOTHING_NEW = "There is no new message from a person, so I did nothing. Only a person's message is a task."
NO_TEXT = "I can read only the text of a message. Say in words what to do, and on which page."
NO_URL = (
    "Which page should I start from? Send its address, and I will do what you asked. "
    "A task can also hold it, as in `What does the Team plan cost at https://example.com?`"
)
NO_TASK = "What should I do on that page?"
MOST_RECALLED = 10
LONGEST_RECALLED = 900


class ChatTurn(NamedTuple):
    """A person's message, or one of this agent's replies."""

    text: str
    is_reply: bool = False
    not_begun: bool = False  # the reply says that the task before it could not be started


class NoTask(Exception):
    """The conversation asks for nothing. The message says so to the user."""


@dataclass
class ChatRequest:
    task: str
    url: str
    moves: bool  # the latest message named the page, so the run does not go on where the last one ended


def latest_request(turns: Sequence[ChatTurn]) -> ChatRequest:
    """Returns what the last message asks for. Raises NoTask, or UsageError if the task cannot be started."""
    if not turns or turns[-1].is_reply:
        raise NoTask(NOTHING_NEW)
    if not turns[-1].text.strip():
        raise NoTask(NO_TEXT)
    task = checked_task(turns[-1].text)
    url, moves = _start(turns)
    if is_only_an_address(task):
        if not (earlier := _task_not_begun(turns[:-1])):
            raise NoTask(NO_TASK)
        task = continued(earlier, task)
    if not url:
        raise UsageError(NO_URL)
    return ChatRequest(task, url, moves)


def continued(task: str, addition: str) -> str:
    """Returns a task with what the user has said since. Both are the user's own words, as a task has to be."""
    return f"{task}\n\nThe user then added: {addition}"


def recalled(turns: Sequence[ChatTurn]) -> list[str]:
    """Returns notes on the conversation before the last message, for a run that has no earlier run's notes."""
    return [
        ("Earlier you replied: " if turn.is_reply else "An earlier message, which is not the task now: ")
        + shorten(" ".join(map(without_login, one_line(turn.text).split())), LONGEST_RECALLED)
        for turn in turns[:-1][-MOST_RECALLED:]
    ]


def _start(turns: Sequence[ChatTurn]) -> tuple[str, bool]:
    """Returns the start URL, and whether the last message gave it.

    Secrets are bound to it. So once there is one, an address that is only mentioned does not replace it.
    """
    url, is_open, moves = "", True, False
    for turn in turns:
        if turn.is_reply:
            is_open = turn.not_begun or not url
            continue
        address = start_address(turn.text[:LONGEST_TASK])
        moves = address is not None and (is_open or address.is_destination)
        if address and moves:
            url, is_open = address.url, False
    return url, moves


def _task_not_begun(turns: Sequence[ChatTurn]) -> str:
    """Returns the task that is still waiting for a usable address, if there is one."""
    for turn in reversed(turns):
        if turn.is_reply and not turn.not_begun:
            break
        if not turn.is_reply and not is_only_an_address(turn.text):
            return turn.text.strip() if turns[-1].is_reply else ""
    return ""
