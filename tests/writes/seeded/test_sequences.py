"""Seeded sequences of propose, dream, approve, reject, reply, kill and resume, judged by the server's log."""

import pytest
from support.merging import PROFILES
from writes.seeded.long_moves import LongSequence
from writes.seeded.sequence import Sequence, hangs_up

SEQUENCES, LONG_SEQUENCES = 2000, 500
# In 871 a write from a form that came back gets no reply, and is then proposed again on the form's first page.
QUICK = (0, 1, 2, 3, 871)
# A page is loaded anew after a dropped write. This one comes from a search by POST, and never looks the same twice.
GIVES_UP = {1764: pytest.mark.xfail(reason="the page is not found again, so the run ends `failed`", strict=True)}


def case(seed):
    profile, marks = PROFILES[seed % 2], ([pytest.mark.slow] if seed not in QUICK else [])
    marks += [GIVES_UP[seed]] if seed in GIVES_UP else []
    return pytest.param(profile, seed, marks=marks, id=f"{profile}-{seed}" + "-hangs_up" * hangs_up(seed))


@pytest.mark.parametrize(("profile", "seed"), [case(seed) for seed in range(SEQUENCES)])
async def test_the_promise_holds(agent, profile, seed, count):
    agent.profile = profile
    sequence = Sequence(agent, seed)
    broken = await sequence.play()
    count("Seeded sequences", sequence.figures)
    assert broken == [], "\n".join(sequence.log)


@pytest.mark.parametrize("profile", ["fast"])
@pytest.mark.parametrize("seed", range(LONG_SEQUENCES), ids=lambda seed: f"{seed}" + "-hangs_up" * hangs_up(seed))
@pytest.mark.slow_except("2-fast")
async def test_it_holds_for_long_moves(agent, profile, seed, count):
    agent.profile = profile
    sequence = LongSequence(agent, seed)
    broken = await sequence.play()
    count("Seeded sequences of long moves", sequence.figures)
    count("Seeded sequences of long moves that had any", dict.fromkeys(+sequence.figures, 1))
    assert broken == [], "\n".join(sequence.log)


def either_sign(writes, action, warned):
    return [write.id for write in writes if action.repeat or write.id in warned]


async def nothing(*_):
    pass


async def the_very_same_page(performer, *_, **__):
    await performer._browser.reach(performer._place)


# For each rule that the promise rests on: what stood in its place, and a seed that shows the difference.
OLD_RULES = {
    "a warning alone allows a repeat": ("core.repeats.repeatable", either_sign, "doubled", 50),
    "any later write makes good": (
        "core.writes.redacted.RedactedRequest.same_operation",
        lambda *_: True,
        "the server lacks",
        10,
    ),
    "only the status counts": ("core.writes.replies.error_in_reply", lambda *_: "", "untrue record", 25),
    "a form that comes back is sent": ("core.writes.replies.error_on_page", lambda *_: "", "untrue record", 3),
    "a request id is a nonce": (
        "core.writes.requests.is_nonce",
        lambda name, _: name in ("csrf", "request_id"),
        "lost",
        36,
    ),
    "connections are reused": (
        "tools.browser.interception.connections.Connections.close_idle",
        nothing,
        "no commit",
        49,
    ),
    "an approval is for a page": ("nodes.performer.Performer.rebuild", the_very_same_page, "lost", 29),
    "only named nonces may differ": ("core.writes.approvals.possible_nonces", lambda *_: set(), "asked again", 64),
    "the gate forgets": ("core.writes.gate_memory.GateMemory.recall", lambda *_, **__: None, "lost", 126),
}


@pytest.mark.slow
@pytest.mark.parametrize("rule", OLD_RULES)
async def test_it_breaks_under_each_old_rule(agent, monkeypatch, rule):
    name, old, fault, seed = OLD_RULES[rule]
    monkeypatch.setattr(f"webuncertainty.{name}", old)
    agent.profile = PROFILES[seed % 2]
    assert fault in "; ".join(await Sequence(agent, seed).play())


@pytest.mark.slow
async def test_it_breaks_if_no_row_is_compared_with_the_first(agent, monkeypatch):
    monkeypatch.setattr("webuncertainty.nodes.rows.difference", lambda *_: "")
    agent.profile = "fast"
    assert "no commit" in "; ".join(await LongSequence(agent, 132).play())
