"""Seeded sequences of propose, dream, approve, reject, reply, kill and resume, judged by the server's log."""

import pytest
from safety.merging import PROFILES
from safety.sequence import Sequence
from support.lending import ONE_BROWSER

pytestmark = ONE_BROWSER
SEQUENCES, QUICK = 2000, 8


@pytest.mark.parametrize(
    ("profile", "seed"),
    [pytest.param(PROFILES[seed % 2], seed, marks=[pytest.mark.slow] * (seed >= QUICK)) for seed in range(SEQUENCES)],
)
async def test_the_promise_holds(agent, profile, seed, count):
    agent.profile = profile
    sequence = Sequence(agent, seed)
    broken = await sequence.play()
    count("Seeded sequences", sequence.figures)
    assert broken == [], "\n".join(sequence.log)
