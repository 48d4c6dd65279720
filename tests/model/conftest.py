from contextlib import ExitStack

import pytest
from scripted import Scripted
from support.providers import SERVERS

from webuncertainty.core.config.settings import make_settings
from webuncertainty.tools.model import questions, retries
from webuncertainty.tools.model.client import Models
from webuncertainty.tools.model.endpoint import say_once
from webuncertainty.tools.model.meter import Meter


@pytest.fixture(autouse=True)
def short_waits(monkeypatch):
    monkeypatch.setattr(retries, "FIRST_WAIT", 0.001)
    say_once.cache_clear()


@pytest.fixture
def waits(monkeypatch):
    """The waits that the client chose, which it is then spared."""
    chosen, choose = [], questions.wait_after

    def wait_after(*args):
        wait = choose(*args)
        return None if wait is None else chosen.append(wait) or 0

    monkeypatch.setattr(questions, "wait_after", wait_after)
    monkeypatch.setattr("webuncertainty.tools.model.retries.FIRST_WAIT", 1)
    return chosen


@pytest.fixture
def endpoint(site):
    return Scripted(site)


@pytest.fixture
def connect(endpoint, models_for):
    """Makes a client of `endpoint`."""

    def connect(chat=None, scrub=str, **changes):
        return models_for(chat=chat, scrub=scrub, **{"model": "house-model", "base_url": endpoint.url} | changes)

    return connect


@pytest.fixture
def serve(monkeypatch):
    """Starts a provider's server, and sets the variables that its users set."""
    with ExitStack() as stack:

        def serve(name):
            server = stack.enter_context(SERVERS[name]())
            for variable, value in server.environment.items():
                monkeypatch.setenv(variable, value)
            return server

        yield serve


@pytest.fixture
async def models_for():
    """Makes a client from these settings and the environment, with its `meter` and `exchanges` attached."""
    made = []

    def models_for(settings=None, chat=None, scrub=str, **changes):
        settings, exchanges = settings or make_settings(**changes), []
        models = Models(settings, meter := Meter(settings), chat, exchanges.append, scrub)
        models.meter, models.exchanges = meter, exchanges
        made.append(models)
        return models

    yield models_for
    for models in made:
        await models.aclose()
