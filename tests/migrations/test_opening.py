"""What opening a released run folder does to its files: reading changes none, and locking migrates them safely."""

import json
import os
import tarfile

import pytest
from migrations.make_released import FOLDER

from webuncertainty.cli.report import write_report
from webuncertainty.core.errors import UsageError
from webuncertainty.tools import files, recordings
from webuncertainty.tools.migrations import run_folder as migration
from webuncertainty.tools.migrations.writes import with_writes
from webuncertainty.tools.run_folder import RunFolder
from webuncertainty.tools.run_writes import account_in, account_of

FILES = ("writes.jsonl", "events.jsonl", "pages.jsonl", "path.jsonl", "views.jsonl", "calls.jsonl")
BUY = 'type textbox "Item" with "kettle", then click button "Buy"'


@pytest.fixture(params=["fast-finished", "second-finished"])
def old(request, tmp_path):
    with tarfile.open(FOLDER / f"{request.param}.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path / "run"


def contents(path):
    return {each: each.read_bytes() for each in path.rglob("*") if each.is_file()}


def as_read(path):
    return {name: list(RunFolder(path).lines(name)) for name in FILES}


def stored_format(path):
    return json.loads((path / "run.json").read_text())["format"]


def test_reading_a_read_only_folder_changes_nothing(old, monkeypatch, tmp_path):
    before = contents(old)
    monkeypatch.setattr(os, "access", lambda *_: False)  # Modes do not bind the superuser.
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    assert "1 change sent." in write_report(old).read_text("utf-8")
    assert recordings.recording_of(RunFolder(old), {"kettle": "lamp"}).moves[-1].action.steps[0].value == "lamp"
    assert contents(old) == before


def test_a_folder_that_is_in_use_is_read_and_not_migrated(old):
    with files.lock_folder(old, "a run"):
        before = contents(old)
        with pytest.raises(UsageError, match="in use"):
            RunFolder(old).lock()
        assert account_in(old).headline == "1 change sent." and contents(old) == before


@pytest.mark.parametrize("written", range(6))
def test_a_migration_that_is_cut_short_loses_nothing(old, monkeypatch, written):
    expected, left = as_read(old), iter(range(written))

    def write_until_killed(*arguments, **options):
        if next(left, None) is None:
            raise KeyboardInterrupt
        files.write_private(*arguments, **options)

    with monkeypatch.context() as patch, pytest.raises(KeyboardInterrupt):
        patch.setattr(migration, "write_private", write_until_killed)
        patch.setattr("webuncertainty.tools.run_folder.write_private", write_until_killed)
        RunFolder(old).lock()
    assert (stored_format(old), as_read(old)) == (1, expected)
    RunFolder(old).lock().release()
    assert (stored_format(old), as_read(old)) == (2, expected)
    assert os.name == "nt" or {(old / name).stat().st_mode & 0o077 for name in FILES} == {0}


def test_a_damaged_line_is_kept_and_reported(old):
    for name in ("writes.jsonl", "events.jsonl", "pages.jsonl"):
        files.append_line(old / name, '[]\n{"kind": "commit"}')
    RunFolder(old).lock().release()
    assert "left out of: events.jsonl, pages.jsonl, writes.jsonl" in write_report(old).read_text("utf-8")
    assert account_in(old).headline == "1 change sent."


def test_a_newer_format_is_refused(old):
    (old / "run.json").write_text('{"format": 3}')
    with pytest.raises(UsageError, match="newer version"):
        RunFolder(old)


@pytest.mark.parametrize(
    ("event", "why", "said"),
    [
        ({"node": "dream", "reason": "Not sent, since its predicted outcome is wrong: No"}, "a wrong result", "No"),
        ({"node": "approve", "approved": False, "reason": "Not sent: the user said no: Later"}, "“Later”", ""),
        ({"node": "simulate", "reason": "Not sent: the same write was already sent. Set repeat"}, "already", ""),
    ],
)
def test_a_write_that_only_the_events_tell_of_is_listed(event, why, said):
    held = {"node": "simulate", "action": BUY, "held": {"requests": [], "dialog": ""}}
    events = [{"node": "analyze", "url": "http://shop.test/"}, held, event | {"action": BUY, "score": 0}]
    [change] = account_of([], with_writes(events, []), None).changes
    assert (change.kind, change.page, change.values) == ("unsent", "http://shop.test/", [("Item", "kettle")])
    assert why in change.why and change.model_said == said
