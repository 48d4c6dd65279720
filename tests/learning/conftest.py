import json

import pytest

from webuncertainty import Settings
from webuncertainty.learning import walk
from webuncertainty.learning.transitions import read_transitions


class Walks:
    """Walks the test's site in this process, always into the same folder."""

    def __init__(self, site, folder):
        self.site, self.folder, self.out = site, folder, folder / "walk"

    async def __call__(self, steps, path="/", llm=None, seed=0, skip=(), screenshots=False, delay=0, **settings):
        settings |= {"model": "scripted", "base_url": llm.base_url, "model_retries": 0} if llm else {}
        plan = walk.WalkPlan(self.site.url + path, steps, self.out, seed, delay, skip, screenshots, use_model=bool(llm))
        return await walk.learn(plan, Settings(**settings), lambda _: None)

    def session(self, **cookies):
        listed = [{"name": name, "value": value, "url": self.site.url} for name, value in cookies.items()]
        (path := self.folder / "session.json").write_text(json.dumps(listed))
        return path

    @property
    def transitions(self):
        return read_transitions(self.out)

    @property
    def profile(self):
        return self.out / "site.toml"


@pytest.fixture
def walks(site, tmp_path, shared_browser, monkeypatch):
    async def leave_the_window_alone(_):
        """The browser is shared with later tests."""

    if shared_browser.enabled:
        monkeypatch.setattr(walk, "hide_toolbar", leave_the_window_alone)
    return Walks(site, tmp_path)
