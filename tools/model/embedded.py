"""Short questions to an embedded model, counted and logged like any other call."""

from collections.abc import Sequence
from typing import Any

from langchain_core.messages import BaseMessage

from .faults import Fault
from .local.grammars import json_grammar, quote_grammar
from .messages import Prompt
from .questions import RoleModel

Turns = Sequence[tuple[str, str]]
LONGEST_QUOTE = 40  # tokens
MOST_LOGGED = 8


class Embedded(RoleModel):
    """Asks an in-process model, so nothing is retried. Each method's `name` is the kind of question, for the log."""

    async def weigh(self, name: str, turns: Turns, choices: Sequence[str]) -> list[float]:
        """Returns the chance of each choice. They add up to 1."""
        reply = await self._ask(name, turns, choices=[self.clean(choice) for choice in choices])
        return reply.response_metadata["probabilities"]

    async def quote(self, name: str, turns: Turns, passages: Sequence[str], wholes: Sequence[str] = ()) -> str:
        """Finishes the quotation that the last turn opens, with words from one passage or one of the wholes."""
        grammar = quote_grammar(map(self.clean, passages), wholes)
        return (await self._ask(name, turns, grammar=grammar, max_tokens=LONGEST_QUOTE)).text.removesuffix('"')

    async def write(self, name: str, turns: Turns, limit: int) -> str:
        """Returns the likeliest free text, of at most `limit` tokens."""
        return (await self._ask(name, turns, max_tokens=limit)).text

    async def fill(self, name: str, turns: Turns, schema: dict[str, Any]) -> str:
        """Returns JSON that fits the schema, unless it was cut off."""
        return (await self._ask(name, turns, grammar=json_grammar(schema))).text

    async def _ask(self, name: str, turns: Turns, **how: Any) -> BaseMessage:
        turns = [(kind, self.clean(text)) for kind, text in turns]
        last = max(place for place, (kind, _) in enumerate(turns) if kind == "human")
        opening, case = ("\n\n".join(text for _, text in part) for part in (turns[:last], turns[last:]))
        chat = self.endpoint.chat.bind(temperature=0, **how)
        try:
            exchange, [reply] = await self.call(chat, turns, Prompt(opening, case), name)
        except Fault as fault:
            raise self.outage("failed", str(fault)) from None
        if "choices" in how:
            ranked = sorted(zip(reply.response_metadata["probabilities"], how["choices"], strict=True), reverse=True)
            exchange.reply = "\n".join(f"{chance:.3f} {choice}" for chance, choice in ranked[:MOST_LOGGED])
        self.log(exchange)
        return reply
