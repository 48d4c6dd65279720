"""Systems that are not Linux, as far as Linux can stand in for them."""

import json
import os
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path

import psutil
import pytest

from webuncertainty.tools.browser.launch import find_browser

ROOT = Path(__file__).parents[2]
# Under Wine, Python cannot start with a file as its standard output or error.
WINE = ["bash", "-c", 'exec wine "$@" > >(cat) 2> >(cat >&2)', "wine"]
STARTUP = Path(__file__).with_name("startup")


class System:
    """Runs Python in the test's folder, with `startup/sitecustomize.py`. Paths have to be relative to that folder."""

    def __init__(self, folder, python, **variables):
        self.folder, self.python = folder, python
        self.variables = os.environ | {"PYTHONUTF8": "0", "PYTHONWARNDEFAULTENCODING": "1"} | variables

    def cli(self, *arguments, status=0):
        command = [*self.python, "-m", "webuncertainty", *arguments]
        ended = subprocess.run(command, cwd=self.folder, env=self.variables, input=b"", capture_output=True)
        logs = b"".join(path.read_bytes() for path in self.folder.glob("stderr-*.log"))
        said = (ended.stdout + ended.stderr + logs).decode(errors="replace")
        assert ended.returncode == status and "Traceback" not in said, said
        return ended.stdout.decode()

    def json(self, *arguments, status=0):
        return json.loads(self.cli(*arguments, "--json", status=status))


@pytest.fixture
def without_posix(tmp_path):
    """This Python, without the modules and calls that Windows lacks, and with ASCII as its default encoding."""
    path = os.pathsep.join(filter(None, [str(STARTUP), os.environ.get("PYTHONPATH")]))
    return System(tmp_path, [sys.executable], PYTHONPATH=path, LC_ALL="C", PYTHONCOERCECLOCALE="0")


@pytest.fixture
def wine(tmp_path):
    """Windows' own Python and Playwright under Wine, attached to this machine's Chromium.

    `WINDOWS_PYTHON` names a `python.exe` that has this package's dependencies, with the `mcp` and `studio` extras.
    Wine 8 needs `winecfg -v win10` and two more things. `WINDOWS_NODE` has to name the `node.exe` of Node.js 20, since
    Playwright's own is too new for it. And it lacks `bcryptprimitives.dll`, which pydantic loads: one that forwards
    `ProcessPrng` to `advapi32.SystemFunction036` will do.
    """
    if not (python := os.environ.get("WINDOWS_PYTHON")):
        pytest.skip("WINDOWS_PYTHON names no python.exe")
    (packages := tmp_path / ".packages").mkdir()
    (packages / "webuncertainty").symlink_to(ROOT)
    (packages / "webuncertainty.egg-info").write_text("Name: webuncertainty\nVersion: 0\n")
    profile = tmp_path / ".browser"
    flags = ["--headless", "--no-sandbox", "--disable-background-networking", "--disable-component-update"]
    flags += ["--no-first-run", "--disable-sync", "--remote-debugging-port=0", f"--user-data-dir={profile}"]
    browser = psutil.Popen([find_browser(None, ""), *flags, "about:blank"], stderr=subprocess.DEVNULL)
    try:
        while not (port := "".join(path.read_text() for path in profile.glob("DevToolsActivePort")).split()):
            assert browser.poll() is None
            time.sleep(0.1)
        variables = {"PYTHONPATH": f"Z:{STARTUP};Z:{packages}", "WEBUNCERTAINTY_CDP_URL": f"http://127.0.0.1:{port[0]}"}
        if node := os.environ.get("WINDOWS_NODE"):  # in place of Playwright's own, which may be too new for Wine
            variables["PLAYWRIGHT_NODEJS_PATH"] = f"Z:{node}"
        yield System(tmp_path, [*WINE, python], WINEDEBUG="-all", LC_ALL="C.UTF-8", **variables)
    finally:
        browser.terminate()
        browser.wait()
        # Wine detaches the processes that it starts, so a server's are known only by this test's folder.
        for process in psutil.process_iter(["cwd", "name"]):
            if process.info["cwd"] == str(tmp_path) and process.info["name"] in ("python.exe", "node.exe"):
                with suppress(psutil.NoSuchProcess):
                    process.kill()


@pytest.fixture(params=["without_posix", "wine"])
def system(request):
    return request.getfixturevalue(request.param)
