"""Every run here is made under both profiles. `paper` is left to the slow suite."""

import pytest
from support.agent import Agent


def pytest_generate_tests(metafunc):
    if "profile" in metafunc.fixturenames:
        metafunc.parametrize("profile", [pytest.param("paper", marks=pytest.mark.slow), "fast"])


@pytest.fixture
def agent(llm, site, tmp_path, profile):
    llm.scores_reads = True
    return Agent(llm, site, tmp_path, profile)
