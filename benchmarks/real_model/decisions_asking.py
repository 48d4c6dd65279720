"""Puts one decision to the model in the agent's own prompts, and reads what each source makes of the replies."""

from collections.abc import Generator
from contextlib import suppress
from dataclasses import dataclass
from hashlib import sha256
from typing import Any

from decisions_design import SAMPLES
from decisions_set import Decision
from langchain_core.messages import AIMessage

from webuncertainty import prompts
from webuncertainty.core.actions import OPS, Action, Step, ground
from webuncertainty.core.config.options import Options
from webuncertainty.core.pages.rendering import render
from webuncertainty.core.state import State
from webuncertainty.core.uncertainty import conactu
from webuncertainty.core.votes import TEMPERATURE, tally
from webuncertainty.prompts.schemas import Candidates
from webuncertainty.tools.model.logprobs import chance_of_yes
from webuncertainty.tools.model.replies import BadReply, read_object
from webuncertainty.tools.model.schema import strict_schema

SOURCES = ("words", "tokens", "votes")
OPTIONS = Options()
NOTHING = ("secrets", "writes", "loops", "approved", "refusals", "tables", "failures", "site_notes", "memory")


@dataclass
class Reading:
    """The candidates that one source gives, the surest first."""

    confidences: list[float]
    right: list[bool]
    input_tokens: int
    output_tokens: int

    @property
    def eu(self) -> float:
        return round(conactu(self.confidences).eu, 9)

    @property
    def rank(self) -> int | None:
        """Which candidate is the first right one."""
        return self.right.index(True) if any(self.right) else None

    @property
    def is_right(self) -> bool:
        return any(self.right[:1])


def _texts(template: str, decision: Decision, **values: Any) -> tuple[str, str]:
    def untold(kind: str, entries: Any) -> list:
        return list(decision.done if kind == "did" else entries)

    values |= {name: [] for name in NOTHING} | {"opening": True, "untold": untold, "options": OPTIONS, "ops": OPS}
    values |= {"state": State(task=decision.text, subgoal=decision.text), "task_text": decision.text}
    values |= {"today": "Monday 2027-01-04", "page": prompts.Fenced(render(decision.page, OPTIONS.page_tokens))}
    return prompts.render(template, **values)


def ask(decision: Decision, model: Any) -> Generator[Any, Any, dict[str, Any]]:
    """Returns the samples of the actor's reply, and the answers to whether each candidate of the first is right."""
    seed, temperatures = int(sha256(decision.id.encode()).hexdigest()[:7], 16), [TEMPERATURE] * (SAMPLES - 1)
    actor, schema = _texts("actor", decision), strict_schema(Candidates)
    replies, probes = (yield from model.samples(actor, schema, [OPTIONS.temperature, *temperatures], seed)), []
    for action, _ in _surest(decision, replies["samples"][:1]):
        probes.append((yield from model.first_token(_texts("probe", decision, question="candidate", action=action))))
    return replies | {"probes": probes}


def _surest(decision: Decision, samples: list[str]) -> list[tuple[Action, float]]:
    rated = tally([_ballot(decision, each) for each in samples], decision.page)
    return sorted(rated, key=lambda each: -each[1])[: OPTIONS.candidates]


def _ballot(decision: Decision, reply: str) -> list[tuple[Action, float]]:
    """A reply that cannot be used names no move."""
    ballot = []
    with suppress(BadReply):
        for each in read_object(reply, Candidates).candidates:
            action = ground([Step(**step.model_dump()) for step in each.steps], decision.page)
            ballot.append((action.model_copy(update={"irreversible": each.irreversible}), each.confidence))
    return ballot


def _chance(token: dict[str, Any]) -> float | None:
    return chance_of_yes(AIMessage(token["token"], response_metadata={"logprobs": {"content": [token]}}))


def readings(decision: Decision, replies: dict[str, Any]) -> dict[str, Reading]:
    """Returns by source what the agent would have to go on. Votes read the prompt twice, the second time with `n`."""
    samples, probes, read, written = (replies[name] for name in ("samples", "probes", "read", "written"))
    stated = _surest(decision, samples[:1])
    chances = zip(stated, map(_chance, probes), strict=True)
    probed = [(action, said if chance is None else chance) for (action, said), chance in chances]
    rated = {
        "words": (stated, read, written[0]),
        "tokens": (
            sorted(probed, key=lambda each: -each[1]),
            read + sum(each["read"] for each in probes),
            written[0] + len(probes),
        ),
        "votes": (_surest(decision, samples), 2 * read, sum(written)),
    }
    return {
        source: Reading([each for _, each in listed], [decision.is_right(action) for action, _ in listed], *tokens)
        for source, (listed, *tokens) in rated.items()
    }
