"""The tests here run against a server that keeps its connections alive."""

import pytest
from support.agent import Agent


@pytest.fixture
def profile():
    return "fast"


@pytest.fixture
def agent(llm, site, tmp_path, profile):
    return Agent(llm, site, tmp_path, profile)
