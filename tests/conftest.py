import os

import pytest
from support.running import Agent
from support.scripted import Endpoint
from support.site import Site


@pytest.fixture(autouse=True)
def no_outside_settings(monkeypatch):
    """A developer's own keys and settings never reach a test."""
    for name in list(os.environ):
        ours = name.startswith("WEBUNCERTAINTY_") and name not in (
            "WEBUNCERTAINTY_SITES",
            "WEBUNCERTAINTY_BROWSER_PATH",
        )
        if ours or name.startswith(("OPENAI_", "LANGSMITH_", "LANGCHAIN_")):
            monkeypatch.delenv(name)


@pytest.fixture
def site():
    with Site() as site:
        yield site


@pytest.fixture
def llm():
    with Endpoint() as endpoint:
        yield endpoint


@pytest.fixture
def agent(llm, site, tmp_path):
    return Agent(llm, site, tmp_path)
