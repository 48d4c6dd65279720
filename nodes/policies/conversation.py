"""Requests as a conversation that only grows, so that a provider's cache serves all but its last message."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import TypeVar

from ...core.pages.observation import Observation
from ...core.text import estimate_tokens

T = TypeVar("T")


@dataclass(frozen=True)
class Conversation:
    """What the model has been shown and has replied. It is not stored: a new one opens with the state's notes."""

    messages: tuple[tuple[str, str], ...] = ()  # each of ours, with its reply
    tokens: int = 0
    page: Observation | None = None  # the last that was shown
    told: frozenset[tuple[str, str]] = frozenset()  # the entries of the record that it holds, each with its kind
    setting: tuple[int, ...] = ()  # whatever it is cut back for when that changes

    def continued(self, setting: tuple[int, ...], most_tokens: int) -> "Conversation":
        """Returns this conversation, or a new one if it is too long or its setting has changed."""
        return self if setting == self.setting and self.tokens <= most_tokens else Conversation(setting=setting)

    def with_exchange(self, said: str, reply: str, page: Observation, told: set[tuple[str, str]]) -> "Conversation":
        tokens = self.tokens + estimate_tokens(said) + estimate_tokens(reply)
        return Conversation((*self.messages, (said, reply)), tokens, page, frozenset(told), self.setting)

    def knowing(self, own: Mapping[str, Iterable[str]]) -> "Conversation":
        """Returns the conversation with the entries, by kind, that the model has written itself."""
        return replace(self, told=self.told | {(kind, entry) for kind, entries in own.items() for entry in entries})


@dataclass
class Untold:
    """The filter with which a template leaves out what a conversation holds already."""

    earlier: frozenset[tuple[str, str]] = frozenset()
    now: set[tuple[str, str]] = field(default_factory=set)

    def __call__(self, kind: str, entries: Iterable[T]) -> list[T]:
        new = [entry for entry in entries if (kind, str(entry)) not in self.earlier]
        self.now |= {(kind, str(entry)) for entry in new}
        return new
