"""One script for both profiles: the fast profile's merged replies are put together from each role's own."""

import inspect

import pytest
from support.scripted import Endpoint, as_turn

PROFILES = ["paper", "fast"]
TAU = 6


def in_turns(rounds, size, quick):
    """Profiles and seeds. The profiles take turns by round, and all is slow but one seed of each."""
    return [
        pytest.param(PROFILES[seed // size % 2], seed, marks=[] if seed in (quick, quick + size) else pytest.mark.slow)
        for seed in range(rounds * size)
    ]


def action_in(call):
    return call.line("Action: ") or call.line("Last action: ")


def is_imagined(call):
    return call.schema == "Foresight" or bool(call.line("Predicted: "))


class Merging(Endpoint):
    scores_reads = False  # for a test in which what the model takes for a read may not pass as one

    def __init__(self):
        super().__init__()
        self._parts = []
        self.always(("Turn", self._turn), ("Foresight", self._foresight))
        self.always(("Verification", {"checks": []}))  # A test that is about the look at the site scripts its own.

    def asked(self, schema):
        """The calls that a role answered, by itself or within a merged reply."""
        return [call for call in self.calls if call.schema == schema or (schema, call) in self._parts]

    async def _foresight(self, call):
        prediction = await self._part("Prediction", call)
        scored = not prediction["read_only"] or self.scores_reads
        return prediction | (await self._part("Evaluation", call) if scored else {"score": 0})

    async def _turn(self, call):
        return as_turn(await self._merged(call))

    async def _merged(self, call):
        reply = {"status": "continue", "uncertainty": 0.2}
        if call.line("Current subgoal: ") and not action_in(call):
            return reply | await self._part("Candidates", call)
        if action_in(call):
            reply |= await self._part("Evaluation", call)
            if reply["score"] < TAU or "the server refused it" in call.line("- Its write"):
                return reply
        if reply.get("subgoal_done", True):
            reply |= await self._part("Analysis", call)
            if reply["status"] != "continue" or reply.get("question"):
                return reply
            reply |= await self._part("Plan", call)
        return reply | await self._part("Candidates", call)

    async def _part(self, schema, call):
        queue = self._queues[schema]
        self._parts.append((schema, call))
        assert queue or schema in self._standing, f"the script has no more {schema}:\n{call.user}"
        content = queue.popleft() if queue else self._standing[schema]
        while callable(content):
            content = content(call)
            content = await content if inspect.isawaitable(content) else content
        return content
