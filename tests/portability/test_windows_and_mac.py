"""The code that differs by system, and what Linux can be made to do as those systems do."""

import asyncio
import json
import os
import subprocess
import sys
from pathlib import Path, PureWindowsPath

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from support.browsing import browsing
from support.scripted import done

from webuncertainty.core import shell
from webuncertainty.tools import files
from webuncertainty.tools.browser import launch
from webuncertainty.tools.browser.acting.keying import as_shortcut
from webuncertainty.tools.file_names import unreserved
from webuncertainty.tools.subprocesses import allow_subprocesses


class WindowsSelectorLoop(asyncio.SelectorEventLoop):
    _make_subprocess_transport = asyncio.BaseEventLoop._make_subprocess_transport


def on_a_selector_loop(work):
    with asyncio.Runner(loop_factory=WindowsSelectorLoop) as runner:
        return runner.run(work)


def test_a_loop_that_cannot_start_programs_is_given_the_means():
    async def start(code):
        pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
        return await asyncio.create_subprocess_exec(sys.executable, "-S", "-c", f"import sys; {code}", **pipes)

    async def work():
        with pytest.raises(NotImplementedError):
            await start("")
        allow_subprocesses()
        echo = await start("sys.stdout.buffer.write(sys.stdin.buffer.read()); sys.exit('over')")
        out, err = await echo.communicate(sent := os.urandom(2_000_000))
        assert (out == sent, err.strip(), echo.returncode) == (True, b"over", 1)
        (waiting := await start("input()")).kill()
        assert await waiting.wait() != 0

    on_a_selector_loop(work())


async def test_a_loop_that_can_is_left_alone():
    allow_subprocesses()
    assert "subprocess_exec" not in vars(asyncio.get_running_loop())


@pytest.mark.slow
def test_a_run_launches_its_browser_on_such_a_loop(agent, llm, maze):
    llm.add(done("Three rooms"))
    assert on_a_selector_loop(agent.run()).answer == "Three rooms"


def test_only_a_letters_shortcut_becomes_command_on_a_mac():
    assert as_shortcut(["Control", "Shift", "z"]) == ["ControlOrMeta", "Shift", "z"]
    for keys in (["Control", "Enter"], ["Control"], ["ControlLeft", "c"], ["Control", "Meta", "f"], ["a"]):
        assert as_shortcut(keys) == keys


@pytest.mark.slow
@pytest.mark.own_browser
async def test_control_a_selects_all_under_playwrights_rules_for_a_mac(tmp_path, site, monkeypatch, browser_path):
    """Playwright takes the system from Node.js and from the browser's user agent, and sends a Mac's edit commands."""
    (tmp_path / "mac.js").write_text("Object.defineProperty(process, 'platform', {value: 'darwin'})")
    monkeypatch.setenv("NODE_OPTIONS", f"--require {json.dumps(str(tmp_path / 'mac.js'))}")
    monkeypatch.setattr(launch, "FLAGS", [*launch.FLAGS, "--user-agent=Mozilla/5.0 (Macintosh)"])
    selection = "[note.selectionStart, note.selectionEnd]"
    async with browsing(tmp_path, site, browser_path=browser_path) as user:
        await user.visit("<textarea id=note aria-label=Note></textarea>")
        await user.do("type", "Note", "Some text")
        await user.browser.driver.page.keyboard.press("Control+a")
        assert await user.js(selection) == [0, 0]  # So these are a Mac's rules.
        await user.do("press", "Note", "Control+a")
        assert await user.js(selection) == [0, 9]


@pytest.mark.parametrize(
    ("word", "quoted"),
    [
        (r"C:\runs\a-1", r"C:\runs\a-1"),
        (r"C:\My runs\Ann's", '"C:\\My runs\\Ann\'s"'),
        ("1 POST /a?b=1&c=* {email}", '"1 POST /a?b=1&c=* {email}"'),
        ("POST /$(calc)'x’", "'POST /$(calc)''x’’'"),
        ("POST /a”;calc", "'POST /a”;calc'"),
    ],
)
def test_a_printed_word_suits_powershell(word, quoted):
    assert shell.quote(word, windows=True) == quoted


@settings(derandomize=True, max_examples=25)
@given(
    st.lists(
        st.sampled_from([r"C:\a\b.exe", r"C:\My tools\Ann's", r"\\host\share", "#1", "a&b"]), min_size=1, max_size=3
    )
)
def test_a_command_of_windows_paths_is_split_into_those_paths(words):
    assert shell.split(subprocess.list2cmdline(words), windows=True) == words


def test_a_name_that_windows_reserves_is_changed_there_and_nowhere_else():
    for name in ("aux.csv", "NUL", "Com1.tar.gz", "con .txt", "notes.", "notes "):
        changed = unreserved(name, windows=True)
        assert name != changed == unreserved(changed, windows=True) and unreserved(name, windows=False) == name
    assert [unreserved(name, windows=True) for name in ("console.txt", "com10")] == ["console.txt", "com10"]


def test_a_file_that_is_open_elsewhere_is_replaced_once_it_is_closed(tmp_path, monkeypatch):
    def replace(source, target, really=Path.replace):
        if busy:
            raise busy.pop()
        return really(source, target)

    busy = [PermissionError()] * 2
    monkeypatch.setattr(Path, "replace", replace)
    monkeypatch.setattr(files, "WINDOWS", True)
    files.write_private(tmp_path / "usage.json", "a\nb")
    assert [path.read_bytes() for path in tmp_path.iterdir()] == [b"a\nb"]


def test_a_network_shares_host_is_in_the_path_for_sqlite():
    uri = files.read_only_uri(PureWindowsPath(r"\\no-such-server\share\my run\t.sqlite"))
    assert uri == "file:////no-such-server/share/my%20run/t.sqlite?mode=ro"
