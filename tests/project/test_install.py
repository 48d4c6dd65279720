"""The installed package, outside the checkout, beside a project's own `graph.py` and `tools.py`."""

import json
import os
import re
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest
from support.scripted import click, do, done, score, subgoal

ROOT = Path(__file__).parents[2]
NOT_SHIPPED = ("tests/", "notebooks/", "benchmarks/", "docs/", ".")


def call(*command, **options):
    ended = subprocess.run(list(map(str, command)), text=True, capture_output=True, **options)
    assert ended.returncode == 0, ended.stdout + ended.stderr
    return ended.stdout


def run_from_elsewhere(agent, llm, python, **variables):
    for name in ("graph", "tools"):
        (agent.folder / f"{name}.py").write_text("raise SystemExit('the project module was imported')")
    llm.add(subgoal("Enter a"), do(click("a")), score(9, done=True), done("Room a"))
    options = {"cwd": agent.folder, "env": os.environ | variables}
    assert not Path(call(python, "-c", "import webuncertainty as w; print(w.__file__)", **options)).is_relative_to(ROOT)
    result = json.loads(call(python, "-m", "webuncertainty", *agent.run_arguments("--json"), **options))
    assert (result["answer"], result["url"]) == ("Room a", agent.site.url + "/a")


def test_each_install_line_names_the_clone_and_an_extra_that_exists():
    """The package is not on PyPI, so its name would install nothing, or a stranger's code."""
    extras = tomllib.loads((ROOT / "pyproject.toml").read_text())["project"]["optional-dependencies"]
    names = [name for name in call("git", "ls-files", cwd=ROOT).splitlines() if not name.startswith("tests/")]
    text = "\n".join((ROOT / name).read_text(errors="replace") for name in names if (ROOT / name).exists())
    installers = r"(?:pip3? install|pipx (?:install|run)|uvx|uv (?:add|tool install)|poetry add)"
    assert re.findall(rf"""{installers}(?: -[\w-]+)* [\\'"]*webuncertainty.*""", text) == []
    named = {extra for each in re.findall(r"""pip install [\\'"]*\.\[([\w,]+)\]""", text) for extra in each.split(",")}
    assert {"mcp", "notebooks"} <= named <= extras.keys()


def test_the_wheel_holds_every_source_file_and_runs_a_task(agent, llm, maze, tmp_path_factory):
    work = tmp_path_factory.mktemp("wheel")
    tracked = [name for name in call("git", "ls-files", cwd=ROOT).splitlines() if (ROOT / name).exists()]
    for name in tracked:
        (work / "source" / name).parent.mkdir(parents=True, exist_ok=True)
        (work / "source" / name).write_bytes((ROOT / name).read_bytes())
    call(sys.executable, "-m", "pip", "wheel", "--no-deps", "--wheel-dir", work, work / "source")
    with zipfile.ZipFile(next(work.glob("*.whl"))) as wheel:
        shipped = {name.removeprefix("webuncertainty/") for name in wheel.namelist() if ".dist-info/" not in name}
        wheel.extractall(work / "site")
    sources = {name for name in tracked if ("/" in name or name.endswith((".py", ".typed")))}
    assert shipped == {name for name in sources if not name.startswith(NOT_SHIPPED)}
    run_from_elsewhere(agent, llm, sys.executable, PYTHONPATH=str(work / "site"))


@pytest.mark.slow
@pytest.mark.timeout(1200)
def test_pip_installs_it_from_git_into_an_empty_environment(agent, llm, maze, tmp_path_factory):
    environment = tmp_path_factory.mktemp("environment")
    call(sys.executable, "-m", "venv", environment)
    call(environment / "bin/python", "-m", "pip", "install", "--no-compile", f"git+{ROOT.as_uri()}")
    run_from_elsewhere(agent, llm, environment / "bin/python")
    assert "replay" in call(environment / "bin/webuncertainty", "--help")
