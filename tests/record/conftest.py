"""Every test here runs under both profiles, against a server that keeps its connections alive."""

import pytest
from safety.merging import PROFILES, Merging
from support.running import Agent


@pytest.fixture(params=PROFILES)
def profile(request):
    return request.param


@pytest.fixture
def llm():
    with Merging() as endpoint:
        yield endpoint


@pytest.fixture
def agent(llm, site, tmp_path, profile):
    return Agent(llm, site, tmp_path, profile)
