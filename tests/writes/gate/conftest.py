import pytest
from writes.gate.agent import agent_on


@pytest.fixture
async def agent(tmp_path_factory, site):
    async with agent_on(tmp_path_factory.mktemp("run"), site) as agent:
        yield agent
