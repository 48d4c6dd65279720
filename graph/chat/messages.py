"""Between LangChain's messages and the turns of a conversation."""

from collections.abc import Sequence
from typing import Any

from langchain_core.messages import AIMessage, BaseMessage, HumanMessage

from .conversation import ChatTurn

NAME = "webuncertainty"


def turns_in(messages: Sequence[BaseMessage]) -> list[ChatTurn]:
    """Returns what people have written and what this agent has replied. Other messages may repeat a page's text."""
    return [
        ChatTurn(_text(each), each.name == NAME, each.response_metadata.get("not_begun") is True)
        for each in messages
        if (each.name == NAME and each.type != "tool") or _is_from_a_person(each)
    ]


def reply_message(text: str, result: dict[str, Any] | None = None, not_begun: bool = False) -> AIMessage:
    """Returns a reply. Its metadata has the run's whole result, or None if no run ended."""
    return AIMessage(text, name=NAME, response_metadata={"result": result, "not_begun": not_begun})


def unread_attachments(messages: Sequence[BaseMessage]) -> str:
    """Returns a remark if the last person's message holds more than text, and else nothing."""
    last = next(filter(_is_from_a_person, reversed(messages)))
    has_more = any(block["type"] != "text" for block in last.content_blocks)
    return "I read only the text of your message, and not what was attached." if has_more else ""


def _is_from_a_person(message: BaseMessage) -> bool:
    # LangChain's middleware marks the human messages that it writes itself, such as summaries.
    return isinstance(message, HumanMessage) and message.name != NAME and "lc_source" not in message.additional_kwargs


def _text(message: BaseMessage) -> str:
    return "\n".join(block["text"] for block in message.content_blocks if block["type"] == "text")
