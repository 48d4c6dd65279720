import pytest
from support.agent import Agent

from webuncertainty.core.secrets import totp


@pytest.fixture
def agent(llm, site, tmp_path):
    return Agent(llm, site, tmp_path, "fast")


class Clock:
    now = 1_800_000_001


@pytest.fixture
def clock(monkeypatch):
    """The time by which codes are made, which passes only when a test says so."""
    clock = Clock()
    monkeypatch.setattr(totp, "time", lambda: clock.now)
    monkeypatch.setattr(totp, "_last_sent", {})
    return clock
