"""What no source file may do, since it would fail on Windows or under another locale."""

import ast
import json
import re
import subprocess
import sys
import tomllib
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
PACKAGES = tomllib.loads((ROOT / "pyproject.toml").read_text("utf-8"))["tool"]["setuptools"]["packages"]
FOLDERS = sorted({name.split(".")[1] for name in PACKAGES if "." in name})
SOURCES = sorted([*ROOT.glob("*.py"), *(path for name in [*FOLDERS, ".ci"] for path in ROOT.glob(f"{name}/**/*.py"))])

POSIX_MODULES = {"curses", "fcntl", "grp", "pty", "pwd", "readline", "resource", "syslog", "termios", "tty", "uvloop"}
POSIX_ARGUMENTS = {"preexec_fn", "pass_fds", "start_new_session", "process_group"}
# Where a call's encoding stands, if it is not given by name.
ENCODING_AT = {"read_text": 0, "write_text": 1, "TextIOWrapper": 1, "FileHandler": 2}
BINARY_BY_DEFAULT = {"NamedTemporaryFile", "TemporaryFile"}
MODE = re.compile(r"[rwxabt+]{1,3}")


def faults(source, may_use_shlex=False):
    """Returns each fault with its line."""
    tree = ast.parse(source)
    found = [(node.lineno, f"{name} at import") for node in tree.body for name in _imported(node) & POSIX_MODULES]
    awaited = {node.value for node in ast.walk(tree) if isinstance(node, ast.Await)}
    for node in ast.walk(tree):
        if "shlex" in _imported(node) and not may_use_shlex:
            found.append((node.lineno, "shlex, and not core/shell.py"))
        if isinstance(node, ast.Call):
            found += [(node.lineno, each.arg) for each in node.keywords if each.arg in POSIX_ARGUMENTS]
            found += [(node.lineno, "no encoding")] * (node not in awaited and _lacks_encoding(node))
        if isinstance(node, ast.Constant) and re.search(r"%-[dmHIMSj]|^/(tmp|dev|proc|bin)(/|$)", str(node.value)):
            found.append((node.lineno, repr(node.value)))
    return found


def _imported(node):
    if isinstance(node, ast.Import):
        return {each.name.partition(".")[0] for each in node.names}
    return {node.module.partition(".")[0]} if isinstance(node, ast.ImportFrom) and not node.level else set()


def _lacks_encoding(call):
    is_method, named = isinstance(call.func, ast.Attribute), {each.arg: each.value for each in call.keywords}
    name = call.func.attr if is_method else getattr(call.func, "id", "")
    if "encoding" in named:
        return False
    if name in ENCODING_AT:
        return len(call.args) <= ENCODING_AT[name]
    if name in ("run", "Popen", "check_output"):
        return bool(named.keys() & {"text", "universal_newlines"})
    given = [each.value for each in [*call.args[:2], named.get("mode")] if isinstance(each, ast.Constant)]
    mode = next((each for each in given if isinstance(each, str) and MODE.fullmatch(each)), None)
    if name in ("open", "fdopen", *BINARY_BY_DEFAULT) and mode:
        return "b" not in mode
    # With no mode, `open` is a file's if it is the built-in, or a method that is given no argument.
    return name == "open" and not (is_method and call.args)


def test_no_source_file_needs_posix_or_the_locales_encoding():
    found = [
        f"{path.relative_to(ROOT)}:{line}: {fault}"
        for path in SOURCES
        if path != ROOT / "tools/kept/freezing.py"  # Windows keeps no browser.
        for line, fault in faults(path.read_text("utf-8"), path == ROOT / "core/shell.py")
    ]
    assert len(SOURCES) > 200 and not found, "\n".join(found)


@pytest.mark.parametrize(
    ("wrong", "right"),
    [
        ("import os, fcntl", "if sys.platform != 'win32':\n import fcntl"),
        ("from shlex import quote", "from .shlex import quote"),
        ("(folder / name).read_text()", "path.read_text('utf-8')"),
        ("path.write_text(text)", "path.write_text(text, encoding='utf-8')"),
        ("path.open()", "async def f(): await window.open()"),
        ("path.open('a', newline='')", "path.open('a+b')"),
        ("open(name)", "Image.open(name)"),
        ("NamedTemporaryFile(mode='w')", "NamedTemporaryFile()"),
        ("subprocess.run(c, text=True)", "subprocess.run(c, encoding='utf-8')"),
        ("Popen(c, preexec_fn=f)", "Popen(c)"),
        ("day.strftime('%-d')", "day.strftime('%d')"),
        ("Path('/tmp/x')", "Path('tmp/x')"),
    ],
)
def test_each_kind_of_fault_is_found(wrong, right):
    assert (len(faults(wrong)), faults(right)) == (1, [])


@pytest.mark.slow
@pytest.mark.timeout(900)
@pytest.mark.parametrize("platform", ["Windows", "Darwin"])
def test_every_call_exists_on_the_other_systems(platform):
    command = [sys.executable, "-m", "pyright", "--pythonplatform", platform, "--outputjson"]
    report = json.loads(subprocess.run(command, cwd=ROOT, capture_output=True).stdout)
    found = [f"{each['file']}: {each['message']}" for each in report["generalDiagnostics"]]
    assert report["summary"]["filesAnalyzed"] > 200 and not found, "\n".join(found)
