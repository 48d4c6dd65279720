"""`--help` shows the common flags, and `--help-all` every flag by topic."""

import re
import subprocess
import sys
from importlib.metadata import version

import pytest

from webuncertainty.cli import flags, main
from webuncertainty.core.config.options import GROUPS, Options


@pytest.fixture
def helped(capsys):
    def helped(*arguments):
        with pytest.raises(SystemExit) as ended:
            main(arguments)
        assert ended.value.code == 0
        return capsys.readouterr().out

    return helped


def listed(text):
    return set(re.findall(r"^  (--[\w-]+)", text, re.MULTILINE)) - {"--help-all"}


def test_run_shows_a_dozen_flags(helped):
    names = "url json quiet model base-url writes permit dry-run allow secret max-cost headed session"
    assert listed(helped("run", "--help")) == {f"--{name}" for name in names.split()}


def test_help_all_has_every_setting_under_its_topic(helped):
    sections = {part.partition(":")[0]: listed(part) for part in helped("run", "--help-all").split("\n\n")}
    for group in GROUPS:
        names = (name.replace("result_schema", "schema").replace("_", "-") for name in group.model_fields)
        assert sections[group.__doc__] == {f"--{name}" for name in names}
    assert set(flags.COMMON) <= Options.model_fields.keys()


@pytest.mark.parametrize("command", ["run", "resume", "replay", "batch", "eval", "mcp", "demo", "observe", "login"])
def test_help_counts_the_flags_that_it_leaves_out(helped, command):
    short, whole = helped(command, "--help"), helped(command, "--help-all")
    assert len(listed(short)) <= 15 and listed(short) < listed(whole)
    assert f"Show {len(listed(whole) - listed(short))} more flags" in short


def test_the_version_is_the_packages(helped):
    assert helped("--version").strip() == version("webuncertainty")


def test_a_flag_that_help_leaves_out_is_read(capsys):
    assert main(["run", "Look", "--url", "http://127.0.0.1/", "--tau", "11"]) == 2
    assert "tau: Input should be less than or equal to 10" in capsys.readouterr().err


@pytest.mark.parametrize("flag", ["--help", "--help-all"])
def test_help_imports_no_slow_library(flag):
    command = [sys.executable, "-X", "importtime", "-m", "webuncertainty", "run", flag]
    imports = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "argparse" in imports and not re.search(r"langgraph|langchain|playwright|openai", imports)
