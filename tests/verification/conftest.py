import pytest
from verification.members import Club


@pytest.fixture
def club(agent):
    return Club(agent)
