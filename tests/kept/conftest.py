from contextlib import suppress

import psutil
import pytest
from kept.keeping import KeptRuns
from writes.gate.agent import until

from webuncertainty.tools.kept import keeper


@pytest.fixture(autouse=True)
async def kept(monkeypatch, no_outside_settings, shared_browser, tmp_path):
    """Keeps browsers, as the product does by default, and sees that no process of a test outlives it."""
    monkeypatch.delenv("WEBUNCERTAINTY_KEEP_BROWSER")
    monkeypatch.setenv("STARTED_BY_TEST", str(tmp_path))
    monkeypatch.setattr(shared_browser, "enabled", False)
    yield (runs := KeptRuns(str(tmp_path)))
    for ticket in tmp_path.rglob(".kept.json"):
        ticket.unlink()
    try:
        await until(lambda: not runs.processes() and not keeper._kept)
    finally:
        for process in runs.processes():
            with suppress(psutil.NoSuchProcess):
                process.kill()
