"""Every test here runs under both profiles, against a server that keeps its connections alive."""

import pytest
from support.agent import Agent


def pytest_generate_tests(metafunc):
    """`paper` is left to the slow suite, unless the test itself names the cases that are not slow."""
    slow = [pytest.mark.slow] if not metafunc.definition.get_closest_marker("slow_except") else []
    metafunc.parametrize("profile", [pytest.param("paper", marks=slow), "fast"])


@pytest.fixture
def agent(llm, site, tmp_path, profile):
    return Agent(llm, site, tmp_path, profile)
