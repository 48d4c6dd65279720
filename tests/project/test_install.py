"""The installed package, outside the checkout, beside a project's own `graph.py` and `tools.py`."""

import json
import os
import re
import shlex
import subprocess
import sys
import tomllib
import zipfile
from pathlib import Path

import pytest
from support.providers import Anthropic
from support.scripted import click, do, done, fill, score, subgoal, write

from webuncertainty.evals.sites.cache import python_environment
from webuncertainty.tools import installation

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
    assert re.findall(rf"""{installers}(?: -[\w-]+)* [\\'"]*webuncertainty(?!\S* @ ).*""", text) == []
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


GIT = {"url": "https://code.example/w.git", "vcs_info": {"vcs": "git", "requested_revision": "v1"}}
FROM_GIT = "@ git+https://code.example/w.git@v1'"
RECEIPT = '[tool]\nrequirements = [{ name = "webuncertainty", extras = ["mcp"] }, { name = "langchain-groq" }]'
PIPX = json.dumps({"main_package": {"package_or_url": "webuncertainty[mcp]@ git+https://code.example/w.git"}})


@pytest.mark.parametrize(
    ("origin", "installer", "files", "command"),
    [
        (None, "pip", {}, 'pip install ".[google]" in a clone of the project'),
        ({"url": "file:///my%20clone", "dir_info": {}}, "pip", {}, "py -m pip install '/my clone[google]'"),
        ({"url": "file:///w", "dir_info": {"editable": True}}, "uv", {}, "--python py --editable '/w[google]'"),
        (GIT, "pip", {}, f"py -m pip install 'webuncertainty[google] {FROM_GIT}"),
        (GIT, "uv", {"uv-receipt.toml": RECEIPT}, f"--with langchain-groq 'webuncertainty[mcp,google] {FROM_GIT}"),
        (GIT, "pip", {"pipx_metadata.json": PIPX}, f"pipx install --force 'webuncertainty[mcp,google] {FROM_GIT}"),
    ],
)
def test_the_command_for_an_extra_fits_the_installation(tmp_path, monkeypatch, origin, installer, files, command):
    for name, text in files.items():
        (tmp_path / name).write_text(text)
    recorded = {"direct_url.json": origin and json.dumps(origin), "INSTALLER": installer}
    monkeypatch.setattr(installation, "_recorded", recorded.get)
    monkeypatch.setattr(sys, "prefix", str(tmp_path))
    monkeypatch.setattr(sys, "executable", "py")
    assert installation.install_command("google").endswith(command)


@pytest.mark.slow
@pytest.mark.timeout(1800)
@pytest.mark.parametrize("tool", ["uv", "pipx"])
def test_a_tool_installs_it_from_git_and_doctors_advice_leads_to_a_run(order_form, tmp_path, tool):
    folder = Path(sys.executable).parent if tool == "uv" else python_environment("pipx", "pipx") / "bin"
    homes = {name: str(tmp_path / "tools") for name in ("UV_TOOL_DIR", "PIPX_HOME", "PIPX_MAN_DIR")}
    homes |= {name: str(tmp_path / "bin") for name in ("UV_TOOL_BIN_DIR", "PIPX_BIN_DIR")}
    (tmp_path / "path").mkdir()
    (tmp_path / "path" / tool).symlink_to(folder / tool)
    homes |= {"PATH": f"{tmp_path / 'path'}{os.pathsep}{os.environ['PATH']}", "PIP_NO_COMPILE": "0"}
    homes |= {"UV_PYTHON": str(Path(sys.executable).resolve()), "UV_PYTHON_DOWNLOADS": "never"}
    command = tmp_path / "bin/webuncertainty"
    with Anthropic() as server:
        variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
        options = {"cwd": tmp_path, "env": variables | homes | server.environment}
        call(*(["uv", "tool"] if tool == "uv" else ["pipx"]), "install", f"git+{ROOT.as_uri()}", **options)
        first = subprocess.run([command, "doctor", "--json"], text=True, capture_output=True, **options)
        [failed] = [check for check in json.loads(first.stdout)["checks"] if check["status"] == "failed"]
        advice = shlex.split(failed["detail"].partition("needs an extra: run ")[2])
        assert (first.returncode, advice[0]) == (1, tool)
        call(*advice, **options)
        server.add(do(click("Help")), *write(fill("Item", "lamp"), click("Buy")), done("Bought"))
        assert "Ready" in call(command, "doctor", **options)
        flags = "--url", order_form.url, "--writes", "auto", "--json"
        result = json.loads(call(command, "run", "Buy a lamp", *flags, **options))
    assert (result["status"], [seen.form for seen in order_form.writes]) == ("done", [{"item": "lamp"}])
